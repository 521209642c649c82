//! Standard output and standard error, either of which may be a closed pipe.

use std::env;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::Path;

use clap::ColorChoice;
use tflint_engine::{RunError, relative_path};

use crate::output::plain_line;

/// A reader that has seen enough is no failure, and does not change the verdict.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), RunError> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(RunError::new(format!(
            "cannot write the output: {}",
            error.kind()
        ))),
        _ => Ok(()),
    }
}

/// One line on standard error. Control characters are escaped, since a path may hold them.
pub fn tell(line: &str) {
    _ = writeln!(io::stderr(), "{}", plain_line(line));
}

pub fn seen_from(working_directory: &Path, error: RunError) -> RunError {
    RunError {
        path: error
            .path
            .as_deref()
            .map(|path| relative_path(path, working_directory)),
        ..error
    }
}

pub fn is_interactive(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && env::var_os("TERM").is_none_or(|it| it != "dumb")
}

pub fn uses_color(choice: ColorChoice, stream: &impl IsTerminal) -> bool {
    match choice {
        ColorChoice::Auto => {
            is_interactive(stream) && env::var_os("NO_COLOR").is_none_or(|it| it.is_empty())
        }
        choice => choice == ColorChoice::Always,
    }
}
