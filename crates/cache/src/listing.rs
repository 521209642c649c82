//! The checksums of a package's files.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use tflint_module::{Disk, Files, MAX_FILE_BYTES, classify, local_sources, normalize};
use walkdir::{DirEntry, WalkDir};

use crate::locked;

/// A clone's own settings may hold a credential.
const LEFT_OUT: [&str; 3] = [".git", ".hg", ".terraform"];

#[derive(Default, Serialize, Deserialize)]
pub struct Listing {
    /// By directory within the package, and then by file name.
    checksums: BTreeMap<PathBuf, BTreeMap<String, u32>>,
    /// The directories whose configuration has been compared, with all that it calls.
    #[serde(skip)]
    verified: Mutex<BTreeSet<PathBuf>>,
}

impl Listing {
    /// Copies a package. A link becomes what it leads to, unless that is outside the package.
    pub fn copy(from: &Path, to: &Path) -> io::Result<Listing> {
        let from = &from.canonicalize()?;
        let is_wanted = |entry: &DirEntry| {
            let real = entry.path().canonicalize().unwrap_or_default();
            let is_left_out = |name: &OsStr| LEFT_OUT.iter().any(|known| name == *known);
            real.strip_prefix(from)
                .is_ok_and(|inside| !inside.iter().any(is_left_out))
        };
        let mut listing = Listing::default();
        fs::create_dir_all(to)?;
        let walk = WalkDir::new(from).follow_links(true).into_iter();
        for entry in walk.filter_entry(is_wanted) {
            let entry = match entry {
                Ok(entry) => entry,
                // A link to nothing, or to a directory above it.
                Err(error) if error.path().is_some_and(Path::is_symlink) => continue,
                Err(error) => return Err(error.into()),
            };
            let relative = entry.path().strip_prefix(from).map_err(io::Error::other)?;
            if entry.file_type().is_file() && relative.to_str().is_some() {
                listing.copy_file(&entry, relative, to)?;
            }
        }
        Ok(listing)
    }

    fn copy_file(&mut self, entry: &DirEntry, relative: &Path, to: &Path) -> io::Result<()> {
        let directory = relative.parent().unwrap_or(Path::new(""));
        fs::create_dir_all(to.join(directory))?;
        let length = entry.metadata()?.len();
        if length > MAX_FILE_BYTES {
            // A check reads no more of it than its length.
            return fs::File::create(to.join(relative))?.set_len(length);
        }
        let bytes = fs::read(entry.path())?;
        fs::write(to.join(relative), &bytes)?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let files = self.checksums.entry(directory.to_owned()).or_default();
        files.insert(name, crc32fast::hash(&bytes));
        Ok(())
    }

    /// Whether every file is as it was stored.
    pub fn matches_package(&self, package: &Path) -> bool {
        self.checksums.iter().all(|(directory, files)| {
            let is_unchanged = |(name, checksum): (&String, &u32)| {
                read_checked(&package.join(directory).join(name), *checksum).is_some()
            };
            files.iter().all(is_unchanged) && !self.has_stray_configuration(package, directory)
        })
    }

    /// Whether the configuration of one module is as it was stored, and that of the modules which it calls.
    pub fn matches_module(&self, package: &Path, module: &Path) -> bool {
        let mut seen = BTreeSet::new();
        let mut waiting = vec![module.to_owned()];
        while let Some(directory) = waiting.pop() {
            if locked(&self.verified).contains(&directory) || !seen.insert(directory.clone()) {
                continue;
            }
            let Some(files) = self.checksums.get(&directory) else {
                continue;
            };
            if self.has_stray_configuration(package, &directory) {
                return false;
            }
            for (name, checksum) in files.iter().filter(|(name, _)| is_configuration(name)) {
                let path = package.join(&directory).join(name);
                let Some(text) = read_checked(&path, *checksum) else {
                    return false;
                };
                let called = local_sources(&text).map(|source| normalize(&directory.join(source)));
                waiting.extend(called);
            }
        }
        locked(&self.verified).extend(seen);
        true
    }

    fn has_stray_configuration(&self, package: &Path, directory: &Path) -> bool {
        let directory_on_disk = package.join(directory);
        let is_listed = |name: &str| self.checksums[directory].contains_key(name);
        let is_too_large = |name: &str| {
            let metadata = directory_on_disk.join(name).metadata();
            metadata.is_ok_and(|metadata| metadata.len() > MAX_FILE_BYTES)
        };
        let entries = Disk.list(&directory_on_disk).unwrap_or_default();
        entries
            .iter()
            .filter(|entry| !entry.is_directory)
            .filter_map(|entry| entry.name.to_str())
            .any(|name| is_configuration(name) && !is_listed(name) && !is_too_large(name))
    }
}

fn is_configuration(name: &str) -> bool {
    classify(OsStr::new(name)).is_some()
}

fn read_checked(path: &Path, checksum: u32) -> Option<Vec<u8>> {
    let bytes = Disk.read(path, MAX_FILE_BYTES).ok()?;
    (crc32fast::hash(&bytes) == checksum).then_some(bytes)
}
