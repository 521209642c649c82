//! Reads each directory once, however many roots use it.

use std::ffi::OsString;
use std::ops::{Index, IndexMut};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tflint_infer::{Ownership, Unresolved};
use tflint_module::{InstalledModules, Module, Trees};
use tflint_report::{RunError, guarded};
use tflint_settings::ModuleSettings;
use tflint_terragrunt::Added;

use crate::Loader;
use crate::batch::Interest;
use crate::links::Confined;
use crate::resolver::{CallSource, CallTarget, resolve};
use crate::terragrunt::LoadedUnit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct DirectoryId(usize);

pub(crate) struct Directory {
    pub module: Arc<Module>,
    pub settings: Arc<ModuleSettings>,
    pub interest: Interest,
    /// By call, where it leads for a root that has installed nothing.
    pub targets: Vec<CallTarget>,
    /// What `terraform init` has installed here.
    pub installed: Option<Arc<InstalledModules>>,
    /// Why its own settings or values could not be used.
    pub errors: Vec<RunError>,
    /// Whether a loaded module may read its state.
    pub is_producer: bool,
    /// The tfvars files that lie where its own would, and that turned out not to be.
    pub foreign_values: Vec<PathBuf>,
    /// Set if this is the directory as some Terragrunt units complete it.
    pub copy: Option<WorkingCopy>,
    /// Set if its files are those of a Terragrunt unit.
    pub unit: Option<LoadedUnit>,
}

pub(crate) struct WorkingCopy {
    /// An earlier copy of the same directory, if there is one.
    pub first: Option<DirectoryId>,
    pub ownership: Ownership,
    pub added: Added,
}

#[derive(Default)]
pub(crate) struct Directories {
    all: Vec<Directory>,
    by_path: FxHashMap<OsString, Result<DirectoryId, RunError>>,
    pub trees: Trees,
    has_computed_calls: bool,
}

impl Directories {
    /// Reads these directories and all that their calls lead to, unless they have been read.
    pub fn read(&mut self, loader: &Loader, mut wave: Vec<PathBuf>) {
        while !wave.is_empty() {
            wave.retain(|path| !self.by_path.contains_key(path.as_os_str()));
            wave.sort_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
            wave.dedup();
            let read = |path: &PathBuf| guarded(path, || read(loader, &self.trees, path)).flatten();
            let results: Vec<_> = wave.par_iter().with_max_len(1).map(read).collect();
            for (path, result) in std::mem::take(&mut wave).into_iter().zip(results) {
                let result = result.map(|directory| {
                    wave.extend(directory.called_paths().map(Path::to_owned));
                    self.add(directory)
                });
                self.by_path.insert(path.into(), result);
            }
        }
    }

    /// Adds one that no path leads to.
    pub fn add(&mut self, directory: Directory) -> DirectoryId {
        self.has_computed_calls |= directory.has_computed_calls();
        self.all.push(directory);
        DirectoryId(self.all.len() - 1)
    }

    pub fn has_computed_calls(&self) -> bool {
        self.has_computed_calls
    }

    pub fn ids(&self) -> impl Iterator<Item = DirectoryId> + use<> {
        (0..self.all.len()).map(DirectoryId)
    }

    pub fn find(&self, path: &Path) -> Option<DirectoryId> {
        self.by_path.get(path.as_os_str())?.as_ref().ok().copied()
    }

    /// Why a directory could not be read.
    pub fn failure(&self, path: &Path) -> Option<&RunError> {
        self.by_path.get(path.as_os_str())?.as_ref().err()
    }

    /// The directories that one calls by a local source.
    pub fn local_callees(&self, id: DirectoryId) -> impl Iterator<Item = DirectoryId> {
        self[id].targets.iter().filter_map(|target| match target {
            CallTarget::Local(path) => self.find(path),
            _ => None,
        })
    }
}

impl Directory {
    /// A module that calls nothing.
    pub fn new(module: Module, settings: Arc<ModuleSettings>) -> Directory {
        Directory {
            module: Arc::new(module),
            settings,
            interest: Interest::Callee,
            targets: Vec::new(),
            installed: None,
            errors: Vec::new(),
            is_producer: false,
            foreign_values: Vec::new(),
            copy: None,
            unit: None,
        }
    }

    pub fn called_paths(&self) -> impl Iterator<Item = &Path> {
        self.targets.iter().filter_map(CallTarget::path)
    }

    pub fn has_computed_calls(&self) -> bool {
        let mut targets = self.targets.iter();
        targets.any(|target| matches!(target, CallTarget::Unresolved(Unresolved::ComputedSource)))
    }
}

fn read(loader: &Loader, trees: &Trees, path: &Path) -> Result<Directory, RunError> {
    let module = Confined::new(loader.files, loader.settings.root(), path)
        .and_then(|files| Module::load_sharing(&files, trees, path, loader.settings.dialect()))
        .map_err(|error| unreadable(path, &error))?;
    Ok(with_calls(loader, module))
}

pub(crate) fn unreadable(path: &Path, error: &std::io::Error) -> RunError {
    RunError::at(
        path,
        format!("cannot read this directory: {}", error.kind()),
    )
}

/// The module with its settings, and with its calls resolved.
pub(crate) fn with_calls(loader: &Loader, module: Module) -> Directory {
    let path = &module.directory.clone();
    let mut directory = match loader.settings.for_module(path) {
        Ok(settings) => Directory::new(module, settings),
        Err(error) => Directory {
            errors: vec![error],
            ..Directory::new(module, loader.settings.without_tflint_file(path))
        },
    };
    let module = &directory.module;
    for call in &module.calls {
        let called = CallSource::written(module, call);
        let target = resolve(loader, &directory.settings, &module.directory, called, None);
        directory.targets.push(target);
    }
    if !module.calls.is_empty() {
        let data_directory = path.join(loader.settings.data_directory());
        directory.installed = InstalledModules::load(loader.files, &data_directory).map(Arc::new);
    }
    directory
}

impl Index<DirectoryId> for Directories {
    type Output = Directory;

    fn index(&self, id: DirectoryId) -> &Directory {
        &self.all[id.0]
    }
}

impl IndexMut<DirectoryId> for Directories {
    fn index_mut(&mut self, id: DirectoryId) -> &mut Directory {
        &mut self.all[id.0]
    }
}
