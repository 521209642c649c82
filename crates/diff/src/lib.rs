//! Compares what two versions of a module accept and return.

mod change;
mod git;
mod inputs;
mod interface;
mod outputs;
mod report;
mod resources;
mod side;

use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use tflint_engine::{STACK_BYTES, Settings};

use crate::report::Report;
use crate::side::Side;

const BREAKING_STATUS: u8 = 2;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The earlier version: a module directory or a git revision
    old: PathBuf,
    /// The later version: a module directory or a git revision
    new: PathBuf,
    /// The module's directory in a revision, from the working directory
    #[arg(long, value_name = "DIR", default_value = ".")]
    path: PathBuf,
    /// How to print the changes
    #[arg(long, short, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    #[value(alias = "default")]
    Text,
    Json,
}

/// Exits with 2 after a breaking change, and with 1 when the two sides could not be compared.
pub fn run(arguments: Arguments) -> ExitCode {
    let threads = rayon::ThreadPoolBuilder::new()
        .stack_size(STACK_BYTES)
        .build();
    let threads = threads.map_err(|error| format!("cannot start threads: {error}"));
    let outcome = threads.and_then(|threads| {
        let report = threads.install(|| compare(&arguments))?;
        print(&report, arguments.format)
            .map_err(|error| format!("cannot write the result: {error}"))?;
        Ok(report.is_breaking())
    });
    match outcome {
        Ok(true) => ExitCode::from(BREAKING_STATUS),
        Ok(false) => ExitCode::SUCCESS,
        Err(message) => {
            _ = writeln!(io::stderr(), "error: {message}");
            ExitCode::FAILURE
        }
    }
}

fn compare(arguments: &Arguments) -> Result<Report, String> {
    let here = Path::new(".")
        .canonicalize()
        .map_err(|error| format!("cannot read the working directory: {error}"))?;
    let settings =
        Settings::discover(&here, tflint_rules::all()).map_err(|error| error.to_string())?;
    let mut instances = Vec::new();
    let old = Side::read(&settings, &arguments.old, &arguments.path, &mut |old| {
        instances = resources::list(old);
    })?;
    let mut destroyed = Vec::new();
    let new = Side::read(&settings, &arguments.new, &arguments.path, &mut |new| {
        destroyed = resources::compare(&instances, new);
    })?;
    let mut changes = Vec::new();
    inputs::compare(&old.interface, &new.interface, &mut changes);
    outputs::compare(&old.interface, &new.interface, &mut changes);
    Ok(Report::new(old.label, new.label, changes, destroyed))
}

fn print(report: &Report, format: Format) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    let written = match format {
        Format::Text => report.write_text(&mut out),
        Format::Json => report.write_json(&mut out),
    };
    // A reader that has seen enough does not change the verdict.
    written.and_then(|()| out.flush()).or_else(|it| {
        if it.kind() == ErrorKind::BrokenPipe {
            Ok(())
        } else {
            Err(it)
        }
    })
}
