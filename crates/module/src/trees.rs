//! Parses a text once, however many modules hold a copy of it or a link to it.

use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};
use tflint_parser::FileKind;

use crate::model::{FileRole, SourceFile};

/// The first file with each text, by the hash of that text.
#[derive(Default)]
pub struct Trees(Mutex<FxHashMap<(FileKind, u64), Arc<SourceFile>>>);

impl Trees {
    pub(crate) fn file(
        &self,
        path: PathBuf,
        kind: FileKind,
        role: FileRole,
        bytes: Vec<u8>,
    ) -> Arc<SourceFile> {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (kind, FxBuildHasher.hash_one(&bytes));
        let twin = known().get(&key).cloned();
        if let Some(twin) = twin.filter(|it| it.text.as_bytes() == bytes) {
            return Arc::new(SourceFile {
                path,
                kind,
                role,
                text: twin.text.clone(),
                tree: twin.tree.clone(),
            });
        }
        let file = Arc::new(SourceFile::new(path, kind, role, bytes));
        known().insert(key, file.clone());
        file
    }
}
