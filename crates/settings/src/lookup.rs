//! Finds the TFLint configuration that is in force in a directory.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use tflint_module::normalize;
use tflint_report::RunError;
use tflint_rule_api::Rule;
use tflint_walk::repository_root;

use crate::tflint_file::TflintFile;

pub(crate) const FILE_NAMES: [&str; 2] = [".tflint.hcl", ".tflint.json"];

type Found = Result<Option<Arc<TflintFile>>, RunError>;

pub(crate) struct Lookup {
    rules: &'static [&'static Rule],
    /// What is looked for in each directory, in order.
    names: Vec<PathBuf>,
    /// For a module with no file in its repository.
    fallback: Found,
    by_directory: Mutex<FxHashMap<PathBuf, Found>>,
}

impl Lookup {
    pub fn nothing() -> Lookup {
        Lookup {
            rules: &[],
            names: Vec::new(),
            fallback: Ok(None),
            by_directory: Mutex::default(),
        }
    }

    /// The usual names, at last in `start` or the home directory.
    pub fn usual(
        start: &Path,
        root: &Path,
        home: Option<&Path>,
        rules: &'static [&'static Rule],
    ) -> Lookup {
        let mut lookup = Lookup {
            rules,
            names: FILE_NAMES.map(PathBuf::from).into(),
            ..Lookup::nothing()
        };
        let in_home = || home.map_or(Ok(None), |home| lookup.in_directory(home));
        lookup.fallback = lookup
            .nearest(start, root)
            .transpose()
            .or_else(|| in_home().transpose())
            .transpose();
        lookup
    }

    /// A file that the user named. With `--recursive`, a relative path is tried from each directory.
    pub fn named(
        path: &Path,
        start: &Path,
        is_recursive: bool,
        rules: &'static [&'static Rule],
    ) -> Lookup {
        let names = (is_recursive && path.is_relative())
            .then(|| path.to_owned())
            .into_iter()
            .collect();
        let fallback =
            TflintFile::read(&normalize(&start.join(path)), rules).map(|file| Some(Arc::new(file)));
        Lookup {
            rules,
            names,
            fallback,
            ..Lookup::nothing()
        }
    }

    /// The file of the directory in which the run starts.
    pub fn fallback(&self) -> Found {
        self.fallback.clone()
    }

    pub fn in_force(&self, directory: &Path, root: &Path) -> Found {
        if self.names.is_empty() {
            return self.fallback();
        }
        self.nearest(directory, root)?
            .map_or_else(|| self.fallback(), |file| Ok(Some(file)))
    }

    fn nearest(&self, directory: &Path, root: &Path) -> Found {
        let top = if directory.starts_with(root) {
            root.to_owned()
        } else {
            repository_root(directory)
        };
        let mut within = directory.ancestors().take_while(|it| it.starts_with(&top));
        within
            .find_map(|it| self.in_directory(it).transpose())
            .transpose()
    }

    fn in_directory(&self, directory: &Path) -> Found {
        let cache = || {
            self.by_directory
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        if let Some(known) = cache().get(directory) {
            return known.clone();
        }
        let path = self
            .names
            .iter()
            .map(|name| normalize(&directory.join(name)))
            .find(|it| it.exists());
        let found = path
            .map(|it| TflintFile::read(&it, self.rules).map(Arc::new))
            .transpose();
        cache().insert(directory.to_owned(), found.clone());
        found
    }
}
