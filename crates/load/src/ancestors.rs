//! What the directories above a module say about provider versions.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use tflint_infer::ruled_out_providers;
use tflint_module::{Entry, Files, Module, UnreadReason, classify};

use crate::Loader;

/// A module with no constraint of its own usually runs under the one above it, even when that is not being checked.
#[derive(Default)]
pub struct AncestorConstraints(Mutex<FxHashMap<PathBuf, Vec<String>>>);

impl AncestorConstraints {
    pub fn distant_providers(&self, loader: &Loader, module: &Module) -> Vec<String> {
        if module.resources.is_empty() {
            return Vec::new();
        }
        let above = module
            .directory
            .ancestors()
            .skip(1)
            .take_while(|it| it.starts_with(loader.settings.root()));
        above
            .flat_map(|directory| self.ruled_out_in(loader, directory))
            .collect()
    }

    fn ruled_out_in(&self, loader: &Loader, directory: &Path) -> Vec<String> {
        let cache = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = cache().get(directory) {
            return known.clone();
        }
        let module = Module::load(
            &RequirementsOnly(loader.files),
            directory,
            loader.settings.dialect(),
        );
        let ruled_out = module
            .map(|it| ruled_out_providers(&it, loader.settings.schemas()))
            .unwrap_or_default();
        cache().insert(directory.to_owned(), ruled_out.clone());
        ruled_out
    }
}

/// Shows a configuration file as empty unless it names providers, so that little needs parsing.
struct RequirementsOnly<'a>(&'a dyn Files);

impl Files for RequirementsOnly<'_> {
    fn list(&self, directory: &Path) -> io::Result<Vec<Entry>> {
        let entries = self.0.list(directory)?;
        let has_configuration = entries.iter().any(|it| classify(&it.name).is_some());
        if has_configuration {
            Ok(entries)
        } else {
            Err(ErrorKind::NotFound.into())
        }
    }

    fn read(&self, path: &Path, limit: u64) -> Result<Vec<u8>, UnreadReason> {
        let text = self.0.read(path, limit)?;
        let is_wanted = path.extension().is_some_and(|it| it == "hcl")
            || memchr::memmem::find(&text, b"required_providers").is_some();
        Ok(if is_wanted { text } else { Vec::new() })
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        self.0.resolve(path)
    }
}
