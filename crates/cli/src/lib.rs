//! The command line and output formats of tflint-rs.

pub mod output;
mod types;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use tflint_engine::{Checker, FixSearch, Recursion, Request, STACK_BYTES, Settings, Severity};
use tflint_module::Disk;

use crate::output::{Format, Printing};
use crate::types::{Inferred, Inputs, TypesFormat};

#[derive(Parser)]
enum Command {
    Check {
        #[arg(default_value = ".")]
        paths: Vec<PathBuf>,
        #[arg(long, default_value = "default")]
        format: Format,
    },
    Types {
        directory: PathBuf,
        #[arg(long)]
        any_input: bool,
        #[arg(long, default_value = "default")]
        format: TypesFormat,
    },
}

pub fn main() -> ExitCode {
    let command = Command::parse();
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
    pool.map_or(ExitCode::FAILURE, |pool| pool.install(|| run(command)).unwrap_or(ExitCode::FAILURE))
}

fn run(command: Command) -> io::Result<ExitCode> {
    let settings = Settings::plain(&std::env::current_dir()?);
    let mut out = BufWriter::new(io::stdout().lock());
    let status = match command {
        Command::Check { paths, format } => {
            let rules = tflint_rules::all();
            let request = Request { paths, recursion: Recursion::Subdirectories, fixes: FixSearch::Verified };
            let report = Checker::new(&settings, &Disk, rules).check(&request);
            let printing =
                Printing { working_directory: settings.working_directory(), root: settings.root(), rules, color: false };
            output::write(format, &report, &printing, &mut out)?;
            let _ = output::write_errors(format, &report, &printing, &mut io::stderr());
            let fails = report.diagnostics.iter().any(|it| it.severity >= Severity::Warning);
            if report.errors.is_empty() { 2 * u8::from(fails) } else { 1 }
        }
        Command::Types { directory, any_input, format } => {
            let inferred = Inferred::of(&settings, &directory, if any_input { Inputs::Any } else { Inputs::Given });
            inferred.write(format, &mut out)?;
            u8::from(!inferred.errors.is_empty())
        }
    };
    out.flush()?;
    Ok(ExitCode::from(status))
}
