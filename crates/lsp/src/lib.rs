//! The language server.

mod actions;
mod client;
mod diagnostics;
mod document;
mod editor;
mod hints;
mod hover;
mod ignore;
mod layout;
mod position;
mod server;
mod transport;
mod uri;
mod workspace;

use std::error::Error;
use std::io::Write;
use std::process::ExitCode;

use crate::server::Server;
use crate::transport::Inbox;

const NAME: &str = "tflint-rs";

/// Serves one client over standard input and output. As the protocol asks, it succeeds only after a `shutdown`.
pub fn run() -> ExitCode {
    serve().unwrap_or_else(|error| {
        _ = writeln!(
            std::io::stderr(),
            "error: cannot start the language server: {error}"
        );
        ExitCode::FAILURE
    })
}

fn serve() -> Result<ExitCode, Box<dyn Error>> {
    let threads = rayon::ThreadPoolBuilder::new()
        .stack_size(tflint_engine::STACK_BYTES)
        .build()?;
    let inbox = Inbox::start()?;
    Ok(threads.install(|| Server::new(inbox).serve()))
}
