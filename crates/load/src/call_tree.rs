//! Follows the calls below each root, with what the root hands down.

use std::ops::Index;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, format_smolstr};
use tflint_infer::{Ownership, ReleaseDemand, Unresolved};
use tflint_module::{CallId, Dialect, Module, ModuleSource, absent_submodule};

use crate::Loader;
use crate::directories::{Directories, DirectoryId};
use crate::resolver::{CallTarget, Installed, resolve};

/// The calls below all roots. Where two ways to a module hand down the same, they meet.
#[derive(Default)]
pub(crate) struct CallTree {
    visits: Vec<Visit>,
    ids: FxHashMap<Visit, VisitId>,
    /// By visit and call.
    steps: Vec<Vec<Step>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct VisitId(usize);

/// A directory as a root reaches it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Visit {
    pub directory: DirectoryId,
    pub ownership: Ownership,
    pub language: Language,
    manifest: Option<Manifest>,
}

/// What a module or one of its callers says of the tool that runs it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Language {
    pub dialect: Dialect,
    pub release: Option<ReleaseDemand>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Manifest {
    /// The directory that holds it.
    holder: DirectoryId,
    /// What the keys of the module's calls start with. `None` once no key does, which keeps the
    /// visits few where the ways are many.
    prefix: Option<SmolStr>,
}

/// Where a call leads.
pub(crate) enum Step {
    Visit(VisitId),
    Missing,
    Unresolved(Unresolved),
}

impl CallTree {
    pub fn add_root(&mut self, directories: &Directories, id: DirectoryId) -> VisitId {
        let copy = directories[id].copy.as_ref();
        let ownership = copy.map_or(Ownership::Local, |copy| copy.ownership);
        self.add(directories, id, ownership, Language::default(), None)
    }

    /// Follows every call, and reads the installed modules that it meets.
    pub fn expand(&mut self, loader: &Loader, directories: &mut Directories) {
        while self.steps.len() < self.visits.len() {
            let wave = self.visits[self.steps.len()..].to_vec();
            let targets: Vec<_> = wave
                .iter()
                .map(|visit| visit.targets(loader, directories))
                .collect();
            let remote = targets
                .iter()
                .flatten()
                .filter_map(|(target, _)| match target {
                    CallTarget::Remote(path) => Some(path.clone()),
                    _ => None,
                });
            directories.read(loader, remote.collect::<Vec<PathBuf>>());
            for (visit, targets) in wave.iter().zip(targets) {
                let step =
                    |(target, manifest)| self.step(loader, directories, visit, target, manifest);
                let steps = targets.into_iter().map(step).collect();
                self.steps.push(steps);
            }
        }
    }

    /// By call.
    pub fn steps(&self, id: VisitId) -> &[Step] {
        &self.steps[id.0]
    }

    /// The visit's own directory, then each that it calls, directly or not.
    pub fn directories_below(&self, start: VisitId) -> Vec<DirectoryId> {
        let mut seen = FxHashSet::default();
        let mut listed = FxHashSet::default();
        let mut below = Vec::new();
        let mut pending = vec![start];
        while let Some(id) = pending.pop() {
            if listed.insert(self[id].directory) {
                below.push(self[id].directory);
            }
            for step in self.steps(id) {
                if let Step::Visit(callee) = step
                    && seen.insert(*callee)
                {
                    pending.push(*callee);
                }
            }
        }
        below
    }

    fn step(
        &mut self,
        loader: &Loader,
        directories: &Directories,
        caller: &Visit,
        target: CallTarget,
        manifest: Option<Manifest>,
    ) -> Step {
        let (path, ownership) = match target {
            CallTarget::Local(path) => (path, caller.ownership),
            CallTarget::Remote(path) => (path, Ownership::Remote),
            CallTarget::Missing => return Step::Missing,
            CallTarget::Unresolved(reason) => return Step::Unresolved(reason),
        };
        match directories
            .find(&path)
            .filter(|id| directories[*id].module.has_configuration())
        {
            Some(id) => {
                Step::Visit(self.add(directories, id, ownership, caller.language, manifest))
            }
            None => Step::Unresolved(why_empty(loader, &path)),
        }
    }

    fn add(
        &mut self,
        directories: &Directories,
        id: DirectoryId,
        ownership: Ownership,
        language: Language,
        manifest: Option<Manifest>,
    ) -> VisitId {
        let directory = &directories[id];
        // A module that was initialised by itself goes by that, if its root was not.
        let has_own_manifest = ownership == Ownership::Local && directory.installed.is_some();
        let own_manifest = has_own_manifest.then(|| Manifest {
            holder: id,
            prefix: Some(SmolStr::default()),
        });
        let visit = Visit {
            directory: id,
            ownership,
            language: language.with(&directory.module),
            manifest: manifest
                .or(own_manifest)
                .filter(|_| !directory.targets.is_empty()),
        };
        *self.ids.entry(visit).or_insert_with_key(|visit| {
            self.visits.push(visit.clone());
            VisitId(self.visits.len() - 1)
        })
    }
}

impl Visit {
    /// By call, where it leads and what its callee sees of the manifest.
    fn targets(
        &self,
        loader: &Loader,
        directories: &Directories,
    ) -> Vec<(CallTarget, Option<Manifest>)> {
        let calls = directories[self.directory].module.call_ids();
        calls
            .map(|call| self.target(loader, directories, call))
            .collect()
    }

    fn target(
        &self,
        loader: &Loader,
        directories: &Directories,
        id: CallId,
    ) -> (CallTarget, Option<Manifest>) {
        let directory = &directories[self.directory];
        let call = &directory.module[id];
        let usual = || directory.targets[id.index()].clone();
        let Some(Manifest { holder, prefix }) = &self.manifest else {
            return (usual(), None);
        };
        let Some(modules) = &directories[*holder].installed else {
            return (usual(), None);
        };
        let key = prefix
            .as_ref()
            .map(|prefix| format!("{prefix}{}", call.name));
        let target = match call.source {
            ModuleSource::Remote(_) => {
                let installed = Installed {
                    modules,
                    key: key.as_deref(),
                };
                resolve(
                    loader,
                    &directory.settings,
                    &directory.module,
                    call,
                    Some(installed),
                )
            }
            _ => usual(),
        };
        let key = key.filter(|key| modules.has_calls_below(key));
        let manifest = Manifest {
            holder: *holder,
            prefix: key.map(|key| format_smolstr!("{key}.")),
        };
        (target, Some(manifest))
    }
}

impl Language {
    /// What holds in `module` when its caller hands this down.
    pub fn with(self, module: &Module) -> Language {
        Language {
            dialect: match self.dialect {
                Dialect::OpenTofu => Dialect::OpenTofu,
                Dialect::Terraform => module.dialect,
            },
            release: ReleaseDemand::of(module).or(self.release),
        }
    }
}

/// For a called directory that exists and gives no module.
fn why_empty(loader: &Loader, path: &Path) -> Unresolved {
    let submodule = absent_submodule(loader.files, loader.settings.root(), path);
    submodule.map_or(Unresolved::Unreadable, Unresolved::AbsentSubmodule)
}

impl Index<VisitId> for CallTree {
    type Output = Visit;

    fn index(&self, id: VisitId) -> &Visit {
        &self.visits[id.0]
    }
}
