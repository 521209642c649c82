//! The least that any checker must do: walk, read and parse every `.tf` file, on all cores.
//!
//! `scripts/bench.py` compares tflint-rs with it.

use std::error::Error;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{env, fs, thread};

use ignore::{DirEntry, WalkBuilder, WalkState};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Default)]
struct Counts {
    files: AtomicUsize,
    rejected: AtomicUsize,
    unread: AtomicUsize,
}

fn main() -> ExitCode {
    let (counts, top) = (
        Counts::default(),
        env::args_os().nth(1).unwrap_or_else(|| ".".into()),
    );
    let cores = thread::available_parallelism().map_or(1, usize::from);
    WalkBuilder::new(top)
        .standard_filters(false)
        .hidden(true)
        .threads(cores)
        .build_parallel()
        .run(|| {
            Box::new(|entry| {
                if let Err(error) = parse(entry, &counts) {
                    eprintln!("{error}");
                    counts.unread.fetch_add(1, Relaxed);
                }
                WalkState::Continue
            })
        });
    println!(
        "{} files, {} of them rejected",
        counts.files.into_inner(),
        counts.rejected.into_inner()
    );
    if counts.unread.into_inner() == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

fn parse(entry: Result<DirEntry, ignore::Error>, counts: &Counts) -> Result<(), Box<dyn Error>> {
    let entry = entry?;
    let path = entry.path();
    let is_file = || entry.file_type().is_some_and(|it| it.is_file()) || path.is_file();
    if path.extension().is_some_and(|it| it == "tf") && is_file() {
        let bytes = fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
        let is_accepted = str::from_utf8(&bytes).is_ok_and(tflint_parser::parse_floor);
        counts.files.fetch_add(1, Relaxed);
        counts
            .rejected
            .fetch_add(usize::from(!is_accepted), Relaxed);
    }
    Ok(())
}
