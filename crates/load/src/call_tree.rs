//! Follows the calls below each root, with what the root hands down.

use std::ops::Index;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, format_smolstr};
use tflint_infer::{EarlyCall, Ownership, ReleaseDemand, Unresolved};
use tflint_module::{CallId, Dialect, Module, absent_submodule};

use crate::Loader;
use crate::directories::{Directories, DirectoryId};
use crate::early::{EarlyEvaluations, EarlyId};
use crate::resolver::{CachedModule, CallSource, CallTarget, Installed, resolve};
use crate::roots::FoundRoot;

/// The calls below all roots. Where two ways to a module hand down the same, they meet.
#[derive(Default)]
pub(crate) struct CallTree {
    visits: Vec<Visit>,
    ids: FxHashMap<Visit, VisitId>,
    /// By visit and call.
    steps: Vec<Vec<Step>>,
    /// By visit.
    cached_calls: Vec<Vec<(CallId, Arc<CachedModule>)>>,
    early: EarlyEvaluations,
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
    /// The values that its computed sources go by, or those of the modules below it.
    early: Option<EarlyId>,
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
    pub fn add_root(
        &mut self,
        loader: &Loader,
        directories: &Directories,
        root: &FoundRoot,
    ) -> VisitId {
        let id = root.directory;
        let copy = directories[id].copy.as_ref();
        let visit = Visit {
            directory: id,
            ownership: copy.map_or(Ownership::Local, |copy| copy.ownership),
            language: Language::default(),
            manifest: None,
            early: self.early.of_root(loader, directories, id, &root.inputs),
        };
        self.add(directories, visit)
    }

    /// Follows every call, and reads the modules that only a manifest or an evaluation leads to.
    pub fn expand(&mut self, loader: &Loader, directories: &mut Directories) {
        while self.steps.len() < self.visits.len() {
            let wave = self.visits[self.steps.len()..].to_vec();
            let targets: Vec<_> = wave
                .iter()
                .map(|visit| visit.targets(loader, directories, &self.early))
                .collect();
            let paths = targets
                .iter()
                .flatten()
                .filter_map(|(target, _)| target.path());
            let unread = paths.filter(|path| directories.find(path).is_none());
            directories.read(loader, unread.map(Path::to_owned).collect());
            for (visit, targets) in wave.iter().zip(targets) {
                let mut steps = Vec::new();
                let mut cached_calls = Vec::new();
                let calls = directories[visit.directory].module.call_ids();
                for (call, (target, manifest)) in calls.zip(targets) {
                    steps.push(self.step(loader, directories, visit, call, &target, manifest));
                    if let CallTarget::Cached(cached) = target {
                        cached_calls.push((call, cached));
                    }
                }
                self.steps.push(steps);
                self.cached_calls.push(cached_calls);
            }
        }
    }

    /// By call.
    pub fn steps(&self, id: VisitId) -> &[Step] {
        &self.steps[id.0]
    }

    pub fn cached_calls(&self, id: VisitId) -> &[(CallId, Arc<CachedModule>)] {
        &self.cached_calls[id.0]
    }

    pub fn has_unread_call(&self, id: VisitId) -> bool {
        let mut steps = self.steps(id).iter();
        steps.any(|step| !matches!(step, Step::Visit(_)))
    }

    /// The visit itself, then each that it leads to, directly or not.
    pub fn visits_below(&self, start: VisitId) -> Vec<VisitId> {
        let mut seen = FxHashSet::default();
        let mut below = Vec::new();
        let mut pending = vec![start];
        while let Some(id) = pending.pop() {
            below.push(id);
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
        call: CallId,
        target: &CallTarget,
        manifest: Option<Manifest>,
    ) -> Step {
        let (path, ownership) = match target {
            CallTarget::Local(path) => (path, caller.ownership),
            CallTarget::Remote(path) => (path, Ownership::Remote),
            CallTarget::Cached(cached) => match &cached.directory {
                Ok(path) => (path, Ownership::Remote),
                Err(_) => return Step::Unresolved(Unresolved::NotInstalled),
            },
            CallTarget::Missing => return Step::Missing,
            CallTarget::Unresolved(reason) => return Step::Unresolved(reason.clone()),
        };
        let found = directories.find(path);
        let Some(id) = found.filter(|id| directories[*id].module.has_configuration()) else {
            return Step::Unresolved(why_empty(loader, path));
        };
        let evaluate = |caller| {
            self.early
                .of_callee(loader, directories, id, caller, call.index())
        };
        let visit = Visit {
            directory: id,
            ownership,
            language: caller.language,
            manifest,
            early: caller.early.and_then(evaluate),
        };
        Step::Visit(self.add(directories, visit))
    }

    /// `handed_down` holds only what comes from above.
    fn add(&mut self, directories: &Directories, handed_down: Visit) -> VisitId {
        let Visit {
            directory: id,
            ownership,
            language,
            manifest,
            early,
        } = handed_down;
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
            early,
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
        early: &EarlyEvaluations,
    ) -> Vec<(CallTarget, Option<Manifest>)> {
        let evaluated = self.early.map_or(&[][..], |id| early.calls(id));
        let calls = directories[self.directory].module.call_ids();
        calls
            .map(|call| self.target(loader, directories, call, evaluated.get(call.index())))
            .collect()
    }

    fn target(
        &self,
        loader: &Loader,
        directories: &Directories,
        id: CallId,
        evaluated: Option<&EarlyCall>,
    ) -> (CallTarget, Option<Manifest>) {
        let directory = &directories[self.directory];
        let module = &directory.module;
        let call = &module[id];
        let resolve_again = |installed: Option<Installed>| {
            let usual = &directory.targets[id.index()];
            let called = match usual {
                CallTarget::Unresolved(Unresolved::ComputedSource) => {
                    evaluated.and_then(CallSource::evaluated)
                }
                CallTarget::Cached(_) if installed.is_some() => CallSource::written(module, call),
                _ => return usual.clone(),
            };
            match resolve(
                loader,
                &directory.settings,
                &module.directory,
                called,
                installed,
            ) {
                // Another value may be given to `terraform init`.
                CallTarget::Missing => CallTarget::Unresolved(Unresolved::Unreadable),
                target => target,
            }
        };
        let Some(Manifest { holder, prefix }) = &self.manifest else {
            return (resolve_again(None), None);
        };
        let Some(modules) = &directories[*holder].installed else {
            return (resolve_again(None), None);
        };
        let key = prefix
            .as_ref()
            .map(|prefix| format!("{prefix}{}", call.name));
        let target = resolve_again(Some(Installed {
            modules,
            key: key.as_deref(),
        }));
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
