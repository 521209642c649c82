//! Terragrunt's units in the repository graph, and in a program.
//!
//! A unit's module, with what the unit adds to it, is a root. The unit's own files are one more
//! module, whose driver runs that root with the unit's inputs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use tflint_infer::{Callee, ModuleId, Ownership};
use tflint_module::{Module, SourceFile};
use tflint_report::{RunError, guarded};
use tflint_settings::CallModules;
use tflint_terragrunt::{Completion, Repository, Source, Unit, UnitCheck, UnitId};
use tflint_walk::{Walk, repository_root};

use crate::Loader;
use crate::batch::{Batch, Interest};
use crate::directories::{
    Directories, Directory, DirectoryId, WorkingCopy, unreadable, with_calls,
};
use crate::graph::{EdgeKind, RepositoryGraph};
use crate::links::Confined;
use crate::resolver::{CachedModule, CallSource, CallTarget, resolve_remote};
use crate::units::Units;

impl RepositoryGraph {
    pub(crate) fn add_terragrunt(&mut self, loader: &Loader, walk: &Walk) {
        let entries: Vec<PathBuf> = walk.terragrunt_files.iter().cloned().collect();
        let Some(first) = entries.first() else {
            return;
        };
        let top = top_of(loader, first);
        let environment = loader.environment();
        let repository = Arc::new(Repository::discover(&environment, &top, &entries));
        let modules: FxHashMap<UnitId, _> = repository
            .ids()
            .filter_map(|id| Some((id, self.add(&module_of(loader, repository.unit(id))?.0))))
            .collect();
        for (index, id) in repository.ids().enumerate() {
            let unit = repository.unit(id);
            let node = self.add_unit(&unit.entry_file().join(format!("{index:08}")), id);
            let producers = unit.producers.iter().map(|(_, producer)| producer);
            for module in producers.chain([&id]).filter_map(|id| modules.get(id)) {
                self.connect(node, EdgeKind::Call, *module);
            }
            let mut files = vec![unit.entry_file()];
            files.extend(unit.files.iter().map(|file| file.path.as_path()));
            files.extend(unit.data_files.iter().map(PathBuf::as_path));
            files.extend(unit.completion.copied_files());
            for path in files {
                let file = self.add(path);
                self.connect(node, EdgeKind::TerragruntFile, file);
            }
            for path in unit.generating_files() {
                let file = self.add(path);
                // A file's findings are merged only within one batch.
                let folder = path.parent().and_then(|folder| self.find(folder));
                for module in modules.get(&id).copied().into_iter().chain(folder) {
                    self.connect(module, EdgeKind::TerragruntFile, file);
                }
            }
        }
        self.terragrunt = repository;
    }
}

/// The repository that holds a unit, which need not be the one in which the run was started.
fn top_of(loader: &Loader, entry: &Path) -> PathBuf {
    let own = loader.settings.root();
    let own = loader.files.resolve(own).unwrap_or_else(|| own.to_owned());
    let nearest = repository_root(entry);
    if entry.starts_with(&own) {
        own
    } else if nearest != entry {
        nearest
    } else {
        // Without git nothing says where another project ends.
        entry.ancestors().last().unwrap_or(entry).to_owned()
    }
}

/// A unit in a program.
#[derive(Clone)]
pub struct LoadedUnit {
    pub unit: Arc<Unit>,
    /// Set if its module is the cache's to supply.
    pub cached: Option<Arc<CachedModule>>,
    /// Set if its module was read.
    pub module: Option<ModuleId>,
}

/// `None` for a source that is not known, or not to be followed.
fn target_of(loader: &Loader, unit: &Unit) -> Option<CallTarget> {
    match &unit.source {
        Source::Local(directory) => Some(CallTarget::Local(directory.clone())),
        Source::Remote { address, version } => {
            let settings = loader.settings.for_module(&unit.home()).ok()?;
            if settings.call_modules != CallModules::All || settings.ignores_module(address) {
                return None;
            }
            let called = CallSource {
                source: address,
                version: version.as_deref(),
            };
            Some(resolve_remote(loader, called, None))
        }
        Source::Unknown => None,
    }
}

/// `None` for a module that is not at hand.
fn module_of(loader: &Loader, unit: &Unit) -> Option<(PathBuf, Ownership)> {
    match target_of(loader, unit)? {
        CallTarget::Local(directory) => Some((directory, Ownership::Local)),
        remote => Some((remote.path()?.to_owned(), Ownership::Remote)),
    }
}

/// Lets each module that a unit may complete in a way that we cannot follow have any declaration.
pub(crate) fn allow_for_generated_files(
    loader: &Loader,
    batch: &Batch,
    directories: &mut Directories,
) {
    if batch.terragrunt.is_empty() {
        return;
    }
    let callees = directories
        .ids()
        .flat_map(|id| directories.local_callees(id));
    let called: FxHashSet<DirectoryId> = callees.collect();
    for id in directories.ids() {
        let Directory {
            module,
            copy,
            interest,
            ..
        } = &mut directories[id];
        let is_called = called.contains(&id) || *interest == Interest::Callee;
        if copy.is_none()
            && batch
                .terragrunt
                .may_complete(loader.files, module, is_called)
        {
            *module = Arc::new(Module::clone(module).with_unknown_files());
        }
    }
}

/// Where each unit that matters to a batch has its module.
#[derive(Default)]
pub(crate) struct WorkingCopies(FxHashMap<UnitId, DirectoryId>);

/// What one working copy is made of. Equal completions are one and the same.
struct Recipe<'a> {
    directory: PathBuf,
    ownership: Ownership,
    completion: &'a Completion,
    units: Vec<UnitId>,
}

impl WorkingCopies {
    /// Also returns why asked modules could not be read.
    pub fn read(
        loader: &Loader,
        batch: &Batch,
        directories: &mut Directories,
    ) -> (WorkingCopies, Vec<RunError>) {
        let recipes = recipes(loader, batch);
        let read =
            |recipe: &Recipe| guarded(&recipe.directory, || recipe.read(loader, directories));
        let results: Vec<_> = recipes.par_iter().with_max_len(1).map(read).collect();
        let interests: FxHashMap<&PathBuf, Interest> = match recipes.is_empty() {
            true => FxHashMap::default(),
            false => batch
                .modules
                .iter()
                .map(|(path, interest)| (path, *interest))
                .collect(),
        };
        let mut copies = WorkingCopies::default();
        let mut errors = Vec::new();
        let mut firsts = FxHashMap::default();
        let mut callees = Vec::new();
        for (recipe, result) in recipes.iter().zip(results) {
            let interest = interests.get(&recipe.directory).copied();
            let mut directory = match result.flatten() {
                Ok(directory) => directory,
                Err(error) => {
                    errors.extend((interest == Some(Interest::Asked)).then_some(error));
                    continue;
                }
            };
            if let Some(copy) = &mut directory.copy {
                copy.first = firsts.get(&recipe.directory).copied();
            }
            if recipe.ownership == Ownership::Local {
                directory.interest = interest.unwrap_or(Interest::Callee);
            }
            callees.extend(directory.called_paths().map(Path::to_owned));
            let id = directories.add(directory);
            firsts.entry(&recipe.directory).or_insert(id);
            copies.0.extend(recipe.units.iter().map(|unit| (*unit, id)));
        }
        directories.read(loader, callees);
        (copies, errors)
    }

    /// Adds each unit of the batch after the modules that it uses.
    pub fn add_units(
        &self,
        loader: &Loader,
        batch: &Batch,
        directories: &mut Directories,
        built: &mut Units,
    ) {
        let roots: FxHashMap<DirectoryId, ModuleId> = built
            .directories
            .iter()
            .copied()
            .zip((0..).map(ModuleId))
            .collect();
        let module_of = |unit: UnitId| {
            let id = *roots.get(self.0.get(&unit)?)?;
            // An empty directory is more likely a submodule that is not checked out.
            let files = &built.units[id.index()].module.files;
            let is_written =
                |file: &Arc<SourceFile>| file.role.is_configuration() && file.path.is_absolute();
            files.iter().any(is_written).then_some(id)
        };
        let mut checks = Vec::new();
        for &(id, interest) in &batch.units {
            let unit = batch.terragrunt.unit(id);
            let producers = unit.producers.iter();
            let producers =
                producers.filter_map(|(path, id)| Some((path.clone(), module_of(*id)?)));
            let check = UnitCheck {
                unit: unit.clone(),
                repository: batch.terragrunt.top().to_owned(),
                module: module_of(id),
                producers: producers.collect(),
            };
            checks.push((check, interest));
        }
        for (check, interest) in checks {
            let directory = own_directory(loader, &check, interest);
            let callees = used_modules(&check);
            built.add_driven(directories, directory, callees, Arc::new(check));
        }
    }
}

/// Those of the batch's units, and of the units whose outputs they read.
fn recipes<'a>(loader: &Loader, batch: &'a Batch) -> Vec<Recipe<'a>> {
    let repository = &batch.terragrunt;
    let mut needed = Vec::new();
    for (id, _) in &batch.units {
        needed.push(*id);
        needed.extend(repository.unit(*id).producers.iter().map(|(_, id)| *id));
    }
    needed.sort_unstable();
    needed.dedup();
    let mut recipes: Vec<Recipe> = Vec::new();
    let mut indexes = FxHashMap::default();
    for id in needed {
        let unit = repository.unit(id);
        let Some((directory, ownership)) = module_of(loader, unit) else {
            continue;
        };
        let key = (directory.clone(), ownership, Arc::as_ptr(&unit.completion));
        let index = *indexes.entry(key).or_insert(recipes.len());
        if index == recipes.len() {
            recipes.push(Recipe {
                directory,
                ownership,
                completion: &unit.completion,
                units: Vec::new(),
            });
        }
        recipes[index].units.push(id);
    }
    recipes
}

impl Recipe<'_> {
    fn read(&self, loader: &Loader, directories: &Directories) -> Result<Directory, RunError> {
        let path = &self.directory;
        let dialect = loader.settings.dialect();
        let completed = Confined::new(loader.files, loader.settings.root(), path)
            .and_then(|files| {
                self.completion
                    .load(&files, &directories.trees, path, dialect)
            })
            .map_err(|error| unreadable(path, &error))?;
        let copy = WorkingCopy {
            first: None,
            ownership: self.ownership,
            added: completed.added,
        };
        Ok(Directory {
            copy: Some(copy),
            ..with_calls(loader, completed.module)
        })
    }
}

fn own_directory(loader: &Loader, check: &UnitCheck, interest: Interest) -> Directory {
    let unit = LoadedUnit {
        unit: check.unit.clone(),
        cached: match target_of(loader, &check.unit) {
            Some(CallTarget::Cached(cached)) => Some(cached),
            _ => None,
        },
        module: check.module,
    };
    let module = check.unit.module();
    let settings = loader.settings.for_module(&module.directory);
    let settings =
        settings.unwrap_or_else(|_| loader.settings.without_tflint_file(&module.directory));
    Directory {
        interest,
        unit: Some(unit),
        ..Directory::new(module, settings)
    }
}

/// A module that is not at hand is listed as unavailable.
fn used_modules(check: &UnitCheck) -> Vec<Callee> {
    let producers = check.unit.producers.iter();
    let producers = producers.map(|(path, _)| check.producers.get(path).copied());
    let modules = [check.module].into_iter().chain(producers);
    modules
        .map(|module| module.map_or(Callee::Unavailable, Callee::Module))
        .collect()
}
