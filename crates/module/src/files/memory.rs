//! Files held in memory, alone or on top of others.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::ops::Bound;
use std::path::{Component, Path, PathBuf};

use super::disk::within_limit;
use super::{Entry, Files, normalize};
use crate::problem::UnreadReason;

/// A directory exists when a file lies under it. There are no links.
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles {
    contents: BTreeMap<PathBuf, Vec<u8>>,
}

impl MemoryFiles {
    pub fn insert(&mut self, path: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>) {
        self.contents.insert(normalize(&path.into()), bytes.into());
    }

    fn contains_file(&self, path: &Path) -> bool {
        self.contents.contains_key(&normalize(path))
    }

    /// One entry for each file at any depth, so a subdirectory repeats.
    fn entries_under(&self, directory: &Path) -> impl Iterator<Item = Entry> {
        let prefix = Some(normalize(directory))
            .filter(|path| path != Path::new("."))
            .unwrap_or_default();
        self.contents
            .range((Bound::Excluded(prefix.clone()), Bound::Unbounded))
            .map_while(move |(path, _)| path.strip_prefix(&prefix).ok())
            .filter_map(|rest| {
                let mut components = rest.components();
                let Component::Normal(name) = components.next()? else {
                    return None;
                };
                Some(Entry {
                    name: name.to_owned(),
                    is_directory: components.next().is_some(),
                    is_link: false,
                })
            })
    }
}

impl Files for MemoryFiles {
    fn list(&self, directory: &Path) -> io::Result<Vec<Entry>> {
        let mut entries: Vec<Entry> = self.entries_under(directory).collect();
        entries.dedup_by(|later, earlier| later.name == earlier.name);
        match (entries.is_empty(), self.contains_file(directory)) {
            (false, _) => Ok(entries),
            (true, true) => Err(ErrorKind::NotADirectory.into()),
            (true, false) => Err(ErrorKind::NotFound.into()),
        }
    }

    fn read(&self, path: &Path, limit: u64) -> Result<Vec<u8>, UnreadReason> {
        match self.contents.get(&normalize(path)) {
            Some(bytes) => within_limit(bytes.len() as u64, limit).map(|()| bytes.clone()),
            None if self.entries_under(path).next().is_some() => Err(UnreadReason::NotRegularFile),
            None => Err(UnreadReason::Io("no such file".to_owned())),
        }
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        (self.contains_file(path) || self.entries_under(path).next().is_some())
            .then(|| normalize(path))
    }
}

/// Unsaved text on top of other files.
pub struct Overlay<'a> {
    beneath: &'a dyn Files,
    /// By real path, so that every link to a file finds it.
    above: MemoryFiles,
}

impl<'a> Overlay<'a> {
    pub fn new(beneath: &'a dyn Files) -> Self {
        Self {
            beneath,
            above: MemoryFiles::default(),
        }
    }

    /// Neither the file nor its directory has to exist beneath.
    pub fn insert(&mut self, path: PathBuf, bytes: Vec<u8>) {
        self.above.insert(self.real_path(&path), bytes);
    }

    /// Resolves the links in as much of the path as exists.
    fn real_path(&self, path: &Path) -> PathBuf {
        let resolved = path.ancestors().find_map(|ancestor| {
            Some(
                self.beneath
                    .resolve(ancestor)?
                    .join(path.strip_prefix(ancestor).ok()?),
            )
        });
        normalize(resolved.as_deref().unwrap_or(path))
    }
}

impl Files for Overlay<'_> {
    fn list(&self, directory: &Path) -> io::Result<Vec<Entry>> {
        let Ok(mut entries) = self.above.list(&self.real_path(directory)) else {
            return self.beneath.list(directory);
        };
        match self.beneath.list(directory) {
            Ok(beneath) => entries.extend(beneath),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
        entries.sort_by(|left, right| left.name.cmp(&right.name));
        entries.dedup_by(|later, earlier| later.name == earlier.name);
        Ok(entries)
    }

    fn read(&self, path: &Path, limit: u64) -> Result<Vec<u8>, UnreadReason> {
        let real = self.real_path(path);
        if self.above.contains_file(&real) {
            self.above.read(&real, limit)
        } else {
            self.beneath.read(path, limit)
        }
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        self.beneath
            .resolve(path)
            .or_else(|| self.above.resolve(&self.real_path(path)))
    }
}
