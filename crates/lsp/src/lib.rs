//! The language server.

use std::process::ExitCode;

/// Serves one client over standard input and output.
pub fn run() -> ExitCode {
    ExitCode::FAILURE
}
