//! Files that start with the checksum of their contents.

use std::path::Path;
use std::{fs, io};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tflint_module::{Disk, Files};

use crate::{Cache, Miss};

/// The largest schema that we know packs into one megabyte.
const MAX_BYTES: u64 = 32 << 20;

pub fn read(path: &Path) -> Result<Vec<u8>, Miss> {
    if path.symlink_metadata().is_err() {
        return Err(Miss::NotFetched);
    }
    let mut bytes = Disk.read(path, MAX_BYTES).map_err(|_| Miss::Damaged)?;
    let (checksum, contents) = bytes.split_first_chunk().ok_or(Miss::Damaged)?;
    // The checksum of nothing is zero, which is also what a crash leaves in a file.
    if contents.is_empty() || u32::from_le_bytes(*checksum) != crc32fast::hash(contents) {
        return Err(Miss::Damaged);
    }
    bytes.drain(..size_of::<u32>());
    Ok(bytes)
}

pub fn read_record<T: DeserializeOwned>(path: &Path) -> Result<T, Miss> {
    postcard::from_bytes(&read(path)?).map_err(|_| Miss::Damaged)
}

pub fn encode(record: &impl Serialize) -> io::Result<Vec<u8>> {
    postcard::to_allocvec(record).map_err(io::Error::other)
}

impl Cache {
    pub(crate) fn write_sealed(&self, path: &Path, contents: &[u8]) -> io::Result<()> {
        let checksum = crc32fast::hash(contents).to_le_bytes();
        let bytes = [&checksum, contents].concat();
        if bytes.len() as u64 > MAX_BYTES {
            let message = format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20);
            return Err(io::Error::other(message));
        }
        let staging = self.staging()?;
        let staged = staging.path().join("entry");
        fs::write(&staged, bytes)?;
        staging.install(&staged, path)
    }
}
