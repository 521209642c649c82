//! Puts changed files on disk, each one whole or not at all.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use tflint_report::RunError;

use crate::FileChange;

pub(crate) const CHANGED_MEANWHILE: &str =
    "it changed while it was being checked; run the command again";

/// Writes one file. On an error it keeps its content.
pub fn write(change: &FileChange) -> Result<(), RunError> {
    Staged::new(change)?.commit()
}

/// Writes the files, and gives an error for each that was not written. Files that share a fix are written only if
/// all of them can be.
pub fn write_all(changes: &[FileChange]) -> Vec<RunError> {
    let mut sets: BTreeMap<usize, Vec<&FileChange>> = BTreeMap::new();
    changes
        .iter()
        .for_each(|change| sets.entry(change.set).or_default().push(change));
    sets.into_values()
        .flat_map(|set| write_together(&set))
        .collect()
}

fn write_together(changes: &[&FileChange]) -> Vec<RunError> {
    let staged: Vec<_> = changes.iter().map(|change| Staged::new(change)).collect();
    let mut has_failed = staged.iter().any(Result::is_err);
    let finish = |staged: Result<Staged, RunError>| {
        let result = staged.and_then(|staged| match has_failed {
            true => Err(unfixed(
                &staged.change.path,
                "it shares a fix with a file that cannot be written",
            )),
            false => staged.commit(),
        });
        has_failed |= result.is_err();
        result.err()
    };
    staged.into_iter().filter_map(finish).collect()
}

pub(crate) fn unfixed(path: &Path, reason: &str) -> RunError {
    RunError::at(path, format!("cannot fix this file: {reason}"))
}

/// The new content, in a file beside the real one that is removed unless it takes its place.
struct Staged<'a> {
    change: &'a FileChange,
    real: PathBuf,
    temporary: TempPath,
}

impl<'a> Staged<'a> {
    fn new(change: &'a FileChange) -> Result<Self, RunError> {
        Self::stage(change).map_err(|error| failure(change, &error))
    }

    fn stage(change: &'a FileChange) -> io::Result<Self> {
        let real = fs::canonicalize(&change.path)?;
        let metadata = writable_original(&real, &change.before)?;
        // Terraform skips hidden files, should it run at this moment.
        let created = tempfile::Builder::new()
            .prefix(".tflint-rs-")
            .tempfile_in(real.parent().unwrap_or(&real));
        let (mut file, temporary) = created.map_err(about_directory)?.into_parts();
        file.write_all(&change.after)?;
        copy_owner(&metadata, &file)?;
        file.set_permissions(metadata.permissions())?;
        file.sync_all()?;
        Ok(Staged {
            change,
            real,
            temporary,
        })
    }

    fn commit(self) -> Result<(), RunError> {
        let Staged {
            change,
            real,
            temporary,
        } = self;
        let replaced =
            writable_original(&real, &change.before).and_then(|_| Ok(temporary.persist(&real)?));
        replaced.map_err(|error| failure(change, &error))
    }
}

fn writable_original(path: &Path, expected: &[u8]) -> io::Result<Metadata> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other(CHANGED_MEANWHILE));
    }
    // Renaming over a file needs no right to it, and root may open any, so both are asked.
    if metadata.permissions().readonly() {
        return Err(ErrorKind::PermissionDenied.into());
    }
    let mut content = Vec::new();
    OpenOptions::new()
        .read(true)
        .write(true)
        .open(path)?
        .take(expected.len() as u64 + 1)
        .read_to_end(&mut content)?;
    if content == expected {
        Ok(metadata)
    } else {
        Err(io::Error::other(CHANGED_MEANWHILE))
    }
}

fn about_directory(error: io::Error) -> io::Error {
    match error.kind() {
        ErrorKind::PermissionDenied => io::Error::other("its directory is read-only"),
        kind => kind.into(),
    }
}

#[cfg(unix)]
fn copy_owner(original: &Metadata, file: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};

    let own = file.metadata()?;
    if (own.uid(), own.gid()) == (original.uid(), original.gid()) {
        return Ok(());
    }
    fchown(file, Some(original.uid()), Some(original.gid())).map_err(|_| {
        io::Error::other("its owner or group cannot be kept; run the command as its owner")
    })
}

#[cfg(not(unix))]
fn copy_owner(_original: &Metadata, _file: &File) -> io::Result<()> {
    Ok(())
}

fn failure(change: &FileChange, error: &io::Error) -> RunError {
    let other = error.to_string();
    let reason = match error.kind() {
        ErrorKind::PermissionDenied => "it is read-only",
        ErrorKind::ReadOnlyFilesystem => "its file system is read-only",
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "the disk is full",
        ErrorKind::NotFound => "it was removed while it was being checked",
        _ => &other,
    };
    unfixed(&change.path, reason)
}
