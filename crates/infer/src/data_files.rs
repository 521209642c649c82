//! The YAML, JSON and CSV files that a program has read, so that a value can say where in one it
//! is written.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use tflint_builtins::DataFormat;
use tflint_types::{Origin, Value};

use crate::program::Program;

/// No place in a module has this bit.
const DATA_BIT: u64 = 1 << 62;
const OFFSET_BITS: u32 = 24;

/// No more files than this are searched for a key.
const MAX_SEARCHED_FILES: usize = 64;

#[derive(Default)]
pub(crate) struct DataFiles(Mutex<Registry>);

#[derive(Default)]
struct Registry {
    paths: Vec<PathBuf>,
    indexes: FxHashMap<PathBuf, usize>,
}

/// A place in a data file.
#[derive(Clone, Debug)]
pub struct DataPlace {
    /// As the reader names it.
    pub path: PathBuf,
    pub text: SmolStr,
    pub offset: usize,
    /// Of the file's first byte.
    start: Origin,
}

pub(crate) fn is_data(origin: Origin) -> bool {
    origin.0 >> 62 == DATA_BIT >> 62
}

fn start_of(index: usize) -> Origin {
    Origin(DATA_BIT | (index as u64) << OFFSET_BITS)
}

impl DataFiles {
    /// The origin of the file's first byte.
    pub fn add(&self, path: &Path) -> Origin {
        let mut registry = self.registry();
        if let Some(index) = registry.indexes.get(path) {
            return start_of(*index);
        }
        let index = registry.paths.len();
        registry.paths.push(path.to_owned());
        registry.indexes.insert(path.to_owned(), index);
        start_of(index)
    }

    fn registry(&self) -> MutexGuard<'_, Registry> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Program<'_> {
    /// `None` unless the origin lies in a data file.
    pub fn data_place(&self, origin: Origin) -> Option<DataPlace> {
        if !is_data(origin) {
            return None;
        }
        let index = ((origin.0 - DATA_BIT) >> OFFSET_BITS) as usize;
        let path = self.data_files().registry().paths.get(index)?.clone();
        let text = self.environment.text(&path).ok()??;
        let start = start_of(index);
        let offset = text.floor_char_boundary((origin.0 - start.0) as usize);
        Some(DataPlace {
            path,
            text,
            offset,
            start,
        })
    }

    /// Each key of the file that holds `place`, with its offset.
    pub fn data_keys(&self, place: &DataPlace) -> Vec<(SmolStr, usize)> {
        let mut keys = Vec::new();
        if let Some(document) = self.document(place) {
            add_keys(&document, place.start, &mut keys);
        }
        keys
    }

    /// Whether the file, or one like it in its folder, has the key anywhere.
    pub fn has_data_key_near(&self, place: &DataPlace, key: &str) -> bool {
        let has_key = |place: &DataPlace| {
            place.text.contains(key) && self.data_keys(place).iter().any(|(name, _)| name == key)
        };
        let Some(folder) = place.path.parent() else {
            return has_key(place);
        };
        let entries = self.environment.files.list(folder).unwrap_or_default();
        let mut paths: Vec<PathBuf> = entries.iter().map(|it| folder.join(&it.name)).collect();
        paths.retain(|path| path.extension() == place.path.extension());
        paths.sort_unstable();
        let others = paths.iter().take(MAX_SEARCHED_FILES);
        let mut others = others.filter_map(|path| self.data_place(self.data_files().add(path)));
        has_key(place) || others.any(|other| has_key(&other))
    }

    fn document(&self, place: &DataPlace) -> Option<Value> {
        let format = match place.path.extension()?.to_str()? {
            "json" => DataFormat::Json,
            "csv" => DataFormat::Csv,
            _ => DataFormat::Yaml,
        };
        let decoded = self.environment.decoded(format, &place.text, place.start);
        decoded.ok()
    }
}

impl DataPlace {
    /// The number that is written here.
    pub(crate) fn digits(&self) -> &str {
        let rest = &self.text[self.offset..];
        let is_part = |it: char| it.is_ascii_alphanumeric() || "+-.".contains(it);
        &rest[..rest.find(|it| !is_part(it)).unwrap_or(rest.len())]
    }
}

fn add_keys(value: &Value, start: Origin, keys: &mut Vec<(SmolStr, usize)>) {
    for field in value.as_mapping().iter().flat_map(|it| &it.fields) {
        let offset = field.origin.0.saturating_sub(start.0) as usize;
        keys.push((field.name.clone(), offset));
    }
    value.for_each_part(|part| add_keys(part, start, keys));
}
