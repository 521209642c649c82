//! What the directories above a module say about provider versions.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use tflint_infer::ProviderVersions;
use tflint_module::{Entry, Files, Module, UnreadReason, classify};

use crate::Loader;

/// A module that nothing calls and that sets no upper bound usually runs under the one above it.
#[derive(Default)]
pub struct AncestorConstraints(Mutex<FxHashMap<PathBuf, Arc<ProviderVersions>>>);

impl AncestorConstraints {
    /// The nearest bound wins.
    pub(crate) fn bound(&self, loader: &Loader, directory: &Path, versions: &mut ProviderVersions) {
        let above = directory.ancestors().skip(1);
        for ancestor in above.take_while(|path| path.starts_with(loader.settings.root())) {
            if versions.external().all(|(_, allowed)| allowed.is_bounded()) {
                return;
            }
            versions.assume_bounds_of(&self.stated_in(loader, ancestor));
        }
    }

    fn stated_in(&self, loader: &Loader, directory: &Path) -> Arc<ProviderVersions> {
        let cache = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = cache().get(directory) {
            return known.clone();
        }
        let files = RequirementsOnly(loader.files);
        let module = Module::load(&files, directory, loader.settings.dialect());
        let stated = Arc::new(ProviderVersions::stated_by(&module.unwrap_or_default()));
        cache().insert(directory.to_owned(), stated.clone());
        stated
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
