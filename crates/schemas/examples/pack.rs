//! Writes a file in `data/` for each provider of a schema document. `regenerate.sh` runs it.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, schemas, versions] = &env::args().collect::<Vec<_>>()[..] else {
        return Err(
            "give the outputs of `terraform providers schema -json` and `terraform version -json`"
                .into(),
        );
    };
    let read = |path: &str| fs::read(path).map_err(|error| format!("{path}: {error}"));
    let versions: serde_json::Value = serde_json::from_slice(&read(versions)?)?;
    let version_of = |address: &str| {
        let mut parts = versions["provider_selections"][address]
            .as_str()?
            .split('.')
            .map(|part| part.parse().ok());
        Some((parts.next()??, parts.next()??, parts.next()??))
    };
    for (source, bytes) in
        tflint_schemas::pack_built_in(&read(schemas)?, version_of).map_err(|it| it.to_string())?
    {
        let name = source.rsplit('/').next().unwrap_or(&source);
        fs::write(
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("data/{name}.bin")),
            &bytes,
        )?;
        println!("{source}: {} bytes", bytes.len());
    }
    Ok(())
}
