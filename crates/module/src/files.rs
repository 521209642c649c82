//! The one door through which files are read.

mod disk;
mod memory;
mod names;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

pub use disk::Disk;
pub use memory::{MemoryFiles, Overlay};
pub use names::{
    ValuesPriority, automatic_priority, classify, is_data_file, is_shared_name, is_test_file,
    normalize, relative_path,
};
pub(crate) use names::{is_opentofu_file, opentofu_twin};

use crate::problem::UnreadReason;

/// The largest configuration or tfvars file that is read.
pub const MAX_FILE_BYTES: u64 = 8 << 20;

/// The disk, an editor's buffers over it, a git revision, or a test's strings.
pub trait Files: Sync {
    /// The entries of a directory, in any order.
    fn list(&self, directory: &Path) -> io::Result<Vec<Entry>>;

    /// Reads a regular file of at most `limit` bytes, and never blocks on a pipe or a device.
    fn read(&self, path: &Path, limit: u64) -> Result<Vec<u8>, UnreadReason>;

    /// The path with every link resolved, if it exists.
    fn resolve(&self, path: &Path) -> Option<PathBuf>;
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub name: OsString,
    /// True for a link to a directory as well.
    pub is_directory: bool,
    pub is_link: bool,
}

/// Refuses a file that git-crypt has not unlocked.
pub fn unless_encrypted(bytes: Vec<u8>) -> Result<Vec<u8>, UnreadReason> {
    match bytes.starts_with(b"\0GITCRYPT\0") {
        true => Err(UnreadReason::Encrypted),
        false => Ok(bytes),
    }
}
