//! The disk, with a memory of what was read from it.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use rustc_hash::FxHashMap;
use tflint_module::{Disk, Entry, Files, UnreadReason, classify};

/// Not every editor reports what other programs do to files, so we look for ourselves.
#[derive(Default)]
pub(crate) struct WatchedDisk(Mutex<Seen>);

#[derive(Default)]
struct Seen {
    files: FxHashMap<PathBuf, Option<Stamp>>,
    directories: FxHashMap<PathBuf, Vec<OsString>>,
    real_paths: FxHashMap<OsString, Option<PathBuf>>,
}

#[derive(PartialEq)]
struct Stamp {
    modified: Option<SystemTime>,
    bytes: u64,
}

pub(crate) enum DiskChange {
    /// These files, if any, were written.
    Contents(Vec<PathBuf>),
    /// A file has come or gone.
    Layout,
}

impl WatchedDisk {
    /// Notes the state of a file that is read some other way, unless it is noted already.
    pub fn watch(&self, path: &Path) {
        if !self.seen().files.contains_key(path) {
            let stamp = stamp(path);
            self.seen().files.insert(path.to_owned(), stamp);
        }
    }

    /// What has changed since it was read, or since the last call.
    pub fn changes(&self) -> DiskChange {
        let mut seen = self.seen();
        let mut has_moved = seen
            .directories
            .iter()
            .any(|(path, names)| terraform_names(&Disk.list(path)) != *names)
            || seen
                .real_paths
                .iter()
                .any(|(path, real)| real.is_none() && Path::new(path).exists());
        let mut written = Vec::new();
        for (path, known) in &mut seen.files {
            let now = stamp(path);
            has_moved |= now.is_some() != known.is_some();
            if now != *known {
                written.push(path.clone());
                *known = now;
            }
        }
        if has_moved {
            *seen = Seen::default();
            return DiskChange::Layout;
        }
        DiskChange::Contents(written)
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    path.metadata().ok().map(|it| Stamp {
        modified: it.modified().ok(),
        bytes: it.len(),
    })
}

/// Swap files and backups come and go all the time, and do not count.
fn terraform_names(entries: &io::Result<Vec<Entry>>) -> Vec<OsString> {
    let counts = |name: &&OsString| classify(name).is_some() || crate::is_hcl(Path::new(name));
    let mut names: Vec<OsString> = entries
        .iter()
        .flatten()
        .map(|it| &it.name)
        .filter(counts)
        .cloned()
        .collect();
    names.sort_unstable();
    names
}

impl Files for WatchedDisk {
    fn list(&self, directory: &Path) -> io::Result<Vec<Entry>> {
        let entries = Disk.list(directory);
        self.seen()
            .directories
            .entry(directory.to_owned())
            .or_insert_with(|| terraform_names(&entries));
        entries
    }

    fn read(&self, path: &Path, limit: u64) -> Result<Vec<u8>, UnreadReason> {
        self.watch(path);
        Disk.read(path, limit)
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        if let Some(known) = self.seen().real_paths.get(path.as_os_str()) {
            return known.clone();
        }
        let real = Disk.resolve(path);
        self.seen().real_paths.insert(path.into(), real.clone());
        real
    }
}
