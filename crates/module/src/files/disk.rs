//! The real file system.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::{Entry, Files, unless_encrypted};
use crate::problem::UnreadReason;

#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl Files for Disk {
    fn list(&self, directory: &Path) -> io::Result<Vec<Entry>> {
        fs::read_dir(or_current(directory))?
            .map(|entry| {
                let entry = entry?;
                let kind = entry.file_type()?;
                let is_directory = kind.is_dir() || (kind.is_symlink() && entry.path().is_dir());
                Ok(Entry {
                    name: entry.file_name(),
                    is_directory,
                    is_link: kind.is_symlink(),
                })
            })
            .collect()
    }

    fn read(&self, path: &Path, limit: u64) -> Result<Vec<u8>, UnreadReason> {
        // Opening a pipe blocks, so look before opening.
        let metadata = fs::metadata(path).map_err(|error| {
            if error.kind() != ErrorKind::PermissionDenied && path.is_symlink() {
                UnreadReason::DanglingLink
            } else {
                unread(error)
            }
        })?;
        if !metadata.is_file() {
            return Err(UnreadReason::NotRegularFile);
        }
        within_limit(metadata.len(), limit)?;

        let bytes = File::open(path)
            .and_then(|file| read_whole(file, metadata.len() as usize, limit))
            .map_err(unread)?;
        within_limit(bytes.len() as u64, limit)?;
        unless_encrypted(bytes)
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        fs::canonicalize(or_current(path)).ok()
    }
}

/// The stated length is no promise, since the file may be growing. Where it holds, one read shows that.
fn read_whole(mut file: File, stated: usize, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; stated + 1];
    let first = match file.read(&mut bytes) {
        Err(error) if error.kind() == ErrorKind::Interrupted => 0,
        other => other?,
    };
    bytes.truncate(first);
    if first != stated {
        file.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

pub(super) fn within_limit(bytes: u64, limit: u64) -> Result<(), UnreadReason> {
    if bytes > limit {
        Err(UnreadReason::TooLarge { bytes, limit })
    } else {
        Ok(())
    }
}

fn unread(error: io::Error) -> UnreadReason {
    UnreadReason::Io(error.to_string())
}

/// The parent of a bare file name is the empty path.
fn or_current(path: &Path) -> &Path {
    if path.as_os_str().is_empty() {
        Path::new(".")
    } else {
        path
    }
}
