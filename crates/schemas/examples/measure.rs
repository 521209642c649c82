//! Prints the times in `docs/providers.md`. With a schema file as its argument, also the time to read that.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;
use std::{env, fs};

use tflint_schemas::{Kind, Schemas};

fn timed<T>(what: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = black_box(work());
    println!("{:8.2} ms  {what}", start.elapsed().as_secs_f64() * 1000.0);
    result
}

fn main() -> Result<(), Box<dyn Error>> {
    let schemas = Schemas::default();
    for name in [
        "aws_instance",
        "aws_wafv2_web_acl",
        "aws_quicksight_dashboard",
    ] {
        let look_up = || {
            schemas
                .provider("hashicorp/aws")?
                .block(Kind::Resource, name)
                .map(|it| it.value())
        };
        timed(name, look_up).ok_or(name)?;
    }
    for source in ["hashicorp/aws", "hashicorp/google", "hashicorp/azurerm"] {
        let provider = schemas.provider(source).ok_or(source)?;
        let names: Vec<&str> = provider.type_names(Kind::Resource).collect();
        timed(
            &format!("all {} resources of {source}", names.len()),
            || {
                names
                    .iter()
                    .map(|name| provider.block(Kind::Resource, name).map(|it| it.value()))
                    .collect::<Vec<_>>()
            },
        );
    }
    if let Some(path) = env::args().nth(1) {
        let json = fs::read(&path)?;
        timed(&format!("{path}, {} bytes", json.len()), || {
            Schemas::default().add_json(&json)
        })?;
    }
    Ok(())
}
