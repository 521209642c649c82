//! A line on the terminal that shows a long run is alive.

use std::io::{self, Write};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use tflint_engine::Progress;

use crate::console::is_interactive;

const QUIET_TIME: Duration = Duration::from_secs(1);
const REFRESH_TIME: Duration = Duration::from_millis(100);
const ERASE_LINE: &str = "\r\x1b[K";

pub fn with_progress<T>(work: impl FnOnce(&Progress) -> T) -> T {
    let progress = &Progress::default();
    if !is_interactive(&io::stderr()) {
        return work(progress);
    }
    thread::scope(|scope| {
        // Dropping the sender ends the line, after a panic too.
        let (_running, stopped) = mpsc::channel::<()>();
        _ = thread::Builder::new().spawn_scoped(scope, move || show(progress, &stopped));
        work(progress)
    })
}

fn show(progress: &Progress, stopped: &Receiver<()>) -> io::Result<()> {
    let runs_after = |time| stopped.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
    if !runs_after(QUIET_TIME) {
        return Ok(());
    }
    loop {
        let line = match (
            progress.done.load(Ordering::Relaxed),
            progress.total.load(Ordering::Relaxed),
        ) {
            (_, 0) => format!("{ERASE_LINE}Checking..."),
            (done, total) => format!("{ERASE_LINE}Checking: {done} of {total} modules"),
        };
        io::stderr().write_all(line.as_bytes())?;
        if !runs_after(REFRESH_TIME) {
            return io::stderr().write_all(ERASE_LINE.as_bytes());
        }
    }
}
