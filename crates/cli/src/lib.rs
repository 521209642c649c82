//! The command line and output formats of tflint-rs.

mod arguments;
mod check;
mod console;
mod coverage;
mod explain;
mod fetch;
mod filter;
mod interrupt;
pub mod output;
mod progress;
mod types;

use std::ffi::OsString;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, thread};

use clap::CommandFactory;
use tflint_engine::{FixSearch, Recursion, Request, RunError, STACK_BYTES, Settings};

use crate::arguments::{Arguments, Command, requested_format};
use crate::console::print;
use crate::output::Format;

/// More threads than this only cost address space.
const MAX_THREADS: usize = 256;

/// TFLint's exit statuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Clean = 0,
    CouldNotRun = 1,
    Findings = 2,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> ExitCode {
        ExitCode::from(status as u8)
    }
}

pub fn main() -> ExitCode {
    // A panic is caught and reported without its text, which may quote a secret, unless a developer asks for it.
    if env::var_os("TFLINT_RS_PANICS").is_none() {
        panic::set_hook(Box::new(|_| {}));
    }
    let words: Vec<OsString> = env::args_os().collect();
    let outcome = match Command::parse(&words) {
        Ok(command) => panic::catch_unwind(AssertUnwindSafe(|| run(command)))
            .unwrap_or_else(|_| Err(internal_error())),
        Err(error) => return refuse(&error, requested_format(&words)).into(),
    };
    outcome.unwrap_or_else(|error| {
        check::give_up(error, requested_format(&words).unwrap_or_default()).into()
    })
}

fn run(command: Command) -> Result<ExitCode, RunError> {
    let status = match command {
        Command::Check(arguments) if arguments.init => {
            print(|out| writeln!(out, "Nothing to install: tflint-rs uses no plugins."))?;
            Status::Clean
        }
        Command::Check(arguments) => {
            start_threads(arguments.threads())?;
            rayon::scope(|_| check::run(&arguments))?
        }
        Command::Types(arguments) => {
            start_threads(None)?;
            rayon::scope(|_| types::run(&arguments))?
        }
        Command::Fetch(arguments) => {
            start_threads(None)?;
            rayon::scope(|_| fetch::run(&arguments))?
        }
        Command::Coverage(arguments) => {
            start_threads(None)?;
            rayon::scope(|_| coverage::run(&arguments))?
        }
        Command::Explain { rule } => explain::run(rule.as_deref())?,
        Command::Diff(arguments) => return Ok(tflint_diff::run(arguments)),
        Command::Lsp { .. } => {
            start_threads(None)?;
            let server = thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn(tflint_lsp::run);
            return server
                .map_err(no_threads)?
                .join()
                .map_err(|_| internal_error());
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "tflint-rs", &mut script);
            print(|out| out.write_all(&script))?;
            Status::Clean
        }
    };
    Ok(status.into())
}

/// Prints help, the version or a usage error. A program that reads our output still gets its document.
fn refuse(error: &clap::Error, format: Option<Format>) -> Status {
    _ = error.print();
    if !error.use_stderr() {
        return Status::Clean;
    }
    let text = error.to_string();
    let cause = text
        .trim_start_matches("error: ")
        .split("\n\n")
        .next()
        .unwrap_or_default();
    if let Some(format) = format {
        check::print_failure(
            RunError::new(cause.split_whitespace().collect::<Vec<_>>().join(" ")),
            format,
        );
    }
    Status::CouldNotRun
}

/// Without a count, rayon goes by `RAYON_NUM_THREADS`, else by the cores.
fn start_threads(count: Option<usize>) -> Result<(), RunError> {
    let builder = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES);
    builder
        .num_threads(count.unwrap_or(0).min(MAX_THREADS))
        .build_global()
        .map_err(no_threads)
}

fn no_threads(error: impl std::fmt::Display) -> RunError {
    RunError::new(format!("cannot start a thread: {error}"))
}

fn internal_error() -> RunError {
    RunError::new("internal error; this is a bug in tflint-rs, please report it")
}

/// For the paths of a command line, with no fixes.
fn request_for(settings: &Settings, paths: &[PathBuf]) -> Request {
    Request {
        paths: paths
            .iter()
            .map(|path| settings.start().join(path))
            .collect(),
        recursion: Recursion::Subdirectories,
        fixes: FixSearch::Skipped,
    }
}

fn working_directory() -> Result<PathBuf, RunError> {
    let directory = env::current_dir().and_then(|it| it.canonicalize());
    directory.map_err(|error| {
        RunError::new(format!(
            "cannot read the working directory: {}",
            error.kind()
        ))
    })
}
