//! Writes a file in `data/` for each provider of some schema documents. `regenerate.sh` runs it.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use tflint_schemas::{BuiltInPacker, ProviderVersion};

const USAGE: &str =
    "give files named NAME-VERSION.json, each from `terraform providers schema -json`";

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<String> = env::args().skip(1).collect();
    if paths.is_empty() {
        return Err(USAGE.into());
    }
    let mut packer = BuiltInPacker::default();
    for path in paths {
        let json = fs::read(&path).map_err(|error| format!("{path}: {error}"))?;
        packer
            .add(&json, |_| version_in(&path))
            .map_err(|error| format!("{path}: {error}"))?;
    }
    for (source, bytes) in packer.finish() {
        let name = source.rsplit('/').next().unwrap_or(&source);
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("data/{name}.bin"));
        fs::write(file, &bytes)?;
        println!("{source}: {} bytes", bytes.len());
    }
    Ok(())
}

fn version_in(path: &str) -> Option<ProviderVersion> {
    let (_, version) = path.strip_suffix(".json")?.rsplit_once('-')?;
    let mut numbers = version.split('.').map(|number| number.parse().ok());
    Some((numbers.next()??, numbers.next()??, numbers.next()??))
}
