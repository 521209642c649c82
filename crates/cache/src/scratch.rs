//! Temporary directories that a later run can tell have been abandoned.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use tempfile::TempDir;

const PREFIX: &str = "tflint-rs-fetch-";
const LOCK_NAME: &str = "in-use";

/// Only its owner can look inside, and it is removed when it is dropped.
pub struct Scratch {
    /// The system releases it however the process ends. It is closed first, so that Windows can remove it.
    _lock: File,
    directory: TempDir,
}

impl Scratch {
    pub fn new(parent: &Path) -> io::Result<Scratch> {
        fs::create_dir_all(parent)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let directory = builder.prefix(PREFIX).tempdir_in(parent)?;
        // The lock gets its name only once it is held. Without locks, nothing counts as abandoned.
        let unnamed = directory.path().join("new-lock");
        let lock = File::create(&unnamed)?;
        if lock.try_lock().is_ok() {
            fs::rename(&unnamed, directory.path().join(LOCK_NAME))?;
        }
        Ok(Scratch {
            _lock: lock,
            directory,
        })
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    /// Removes the scratch directories in `parent` whose process was killed.
    pub fn remove_abandoned(parent: &Path) {
        for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
            let lock = entry.path().join(LOCK_NAME);
            let is_ours = entry.file_name().to_string_lossy().starts_with(PREFIX);
            let is_free = || File::open(&lock).is_ok_and(|file| file.try_lock().is_ok());
            if is_ours && lock.is_file() && is_free() {
                _ = fs::remove_dir_all(entry.path());
            }
        }
    }

    /// Renames `staged` to `target`. What is in the way is moved here, and goes with this directory.
    pub(crate) fn install(&self, staged: &Path, target: &Path) -> io::Result<()> {
        if let Some(parent) = target.parent() {
            fs::create_dir_all(parent)?;
        }
        if staged.is_dir() || target.is_dir() {
            _ = fs::rename(target, self.path().join("replaced"));
        }
        fs::rename(staged, target)
    }
}
