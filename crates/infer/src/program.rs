//! Modules that call one another, and their analyses.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use smol_str::SmolStr;
use tflint_module::{FileId, Module, Place};
use tflint_schemas::Provider;

use crate::analyser::{analyse, trace};
use crate::analysis::{Analysis, Version};
use crate::environment::Environment;
use crate::providers::{self, Trust};
use crate::site::ModuleId;
use crate::trace::Trace;

/// A module, with what its surroundings say about it.
#[derive(Clone)]
pub struct Unit {
    pub module: Arc<Module>,
    /// What each of `module.calls` calls.
    pub callees: Vec<Callee>,
    /// Alternative sets of tfvars files. Within a set a later file wins; sets are never merged.
    pub value_sets: Vec<Vec<FileId>>,
    pub ownership: Ownership,
    /// Providers that the directories above it pin to a version that our schema does not describe.
    pub distant_providers: Vec<String>,
    pub focus: Focus,
}

/// Which of a module's declarations are evaluated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Focus {
    Everything,
    /// Its calls to these modules, what uses their outputs, and what either needs.
    CallsTo(Vec<ModuleId>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    Module(ModuleId),
    /// A remote module that is neither installed nor mapped, or one that could not be read.
    Unavailable,
    /// A local source that does not exist.
    Missing,
    /// A call that leads back to the caller.
    Cyclic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ownership {
    Local,
    /// Someone else's module, read to check the calls to it.
    Remote,
}

pub struct Program<'a> {
    pub environment: Environment<'a>,
    units: Vec<Unit>,
    analyses: Vec<OnceLock<Arc<Analysis>>>,
    /// By module, the last analysis that [`Program::with_units`] made stale.
    earlier: Vec<Option<Arc<Analysis>>>,
    /// By module, the providers that it or a caller pins to a version that our schema does not describe.
    distant_providers: Vec<Vec<String>>,
}

impl<'a> Program<'a> {
    /// Each unit's callees must come before it.
    pub fn new(environment: Environment<'a>, units: Vec<Unit>) -> Self {
        let mut distant_providers = vec![Vec::new(); units.len()];
        for (index, unit) in units.iter().enumerate().rev() {
            let mut distant = std::mem::take(&mut distant_providers[index]);
            distant.extend(providers::ruled_out_providers(
                &unit.module,
                environment.schemas,
            ));
            distant.extend(
                unit.distant_providers
                    .iter()
                    .filter(|it| !providers::is_constrained(&unit.module, it))
                    .cloned(),
            );
            distant.sort();
            distant.dedup();
            for callee in unit.called_modules() {
                distant_providers[callee.index()].extend(distant.iter().cloned());
            }
            distant_providers[index] = distant;
        }
        let analyses = units.iter().map(|_| OnceLock::new()).collect();
        Program {
            environment,
            earlier: vec![None; units.len()],
            units,
            analyses,
            distant_providers,
        }
    }

    /// The same program with some units replaced. Analyses that do not depend on them are kept.
    pub fn with_units<'b>(
        &self,
        environment: Environment<'b>,
        changed: Vec<(ModuleId, Unit)>,
    ) -> Program<'b> {
        let (mut units, mut is_stale) = (self.units.clone(), vec![false; self.units.len()]);
        for (id, unit) in changed {
            (units[id.index()], is_stale[id.index()]) = (unit, true);
        }
        let mut program = Program::new(environment, units);
        for (index, analysis) in self.analyses.iter().enumerate() {
            let has_same_schemas =
                program.distant_providers[index] == self.distant_providers[index];
            is_stale[index] |= !has_same_schemas
                || program.units[index]
                    .called_modules()
                    .any(|it| is_stale[it.index()]);
            if !is_stale[index] {
                program.analyses[index] = analysis.clone();
            }
            if has_same_schemas && program.analyses[index].get().is_none() {
                program.earlier[index] = analysis.get().or(self.earlier[index].as_ref()).cloned();
            }
        }
        program
    }

    /// The analysis of a module from before an edit, unless a limit cut it short.
    pub(crate) fn earlier(&self, id: ModuleId) -> Option<&Analysis> {
        self.earlier[id.index()]
            .as_deref()
            .filter(|it| !it.gaps.has_hit_limit)
    }

    /// By call of the module.
    pub(crate) fn callee_versions(&self, id: ModuleId) -> Vec<Option<Version>> {
        let version = |callee: &Callee| Some(self.analysis(callee.module()?)?.version);
        self.unit(id).callees.iter().map(version).collect()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = ModuleId> + use<> {
        (0..self.units.len() as u32).map(ModuleId)
    }

    pub fn unit(&self, id: ModuleId) -> &Unit {
        &self.units[id.index()]
    }

    pub fn module(&self, id: ModuleId) -> &Module {
        &self.unit(id).module
    }

    /// Analyses a module, once. Calls to modules that have not been analysed yet count as unknown.
    pub fn analyse(&self, id: ModuleId) -> &Analysis {
        self.analyses[id.index()].get_or_init(|| Arc::new(analyse(self, id)))
    }

    pub fn analysis(&self, id: ModuleId) -> Option<&Analysis> {
        self.analyses[id.index()].get().map(Arc::as_ref)
    }

    /// The value of every expression of a module, for any input.
    pub fn trace(&self, id: ModuleId) -> Trace {
        trace(self, id)
    }

    /// The module calls that hold `place`, or whose outputs reach the expression there.
    pub fn calls_behind(&self, id: ModuleId, place: Place) -> Vec<usize> {
        let Some(analysis) = self.analysis(id) else {
            return Vec::new();
        };
        let calls = analysis.graph.calls_behind(self.module(id), place);
        calls.into_iter().map(|call| call.index()).collect()
    }

    /// The directory in which Terraform runs when `id` is the outermost module. Unknown if something calls it.
    pub(crate) fn working_directory(&self, id: ModuleId) -> Option<&Path> {
        let is_called = self.units[id.index()..]
            .iter()
            .flat_map(Unit::called_modules)
            .any(|callee| callee == id);
        (!is_called).then(|| self.module(id).directory.as_path())
    }

    pub(crate) fn provider(
        &self,
        id: ModuleId,
        local_name: &str,
    ) -> Result<(&'a Provider, Trust), SmolStr> {
        let source = providers::source_of(self.module(id), local_name);
        let provider = providers::schema_for(self.environment.schemas, &source);
        let provider = provider.filter(|_| {
            !self.distant_providers[id.index()]
                .iter()
                .any(|it| *it == source)
        });
        provider
            .and_then(|it| Some((it, providers::trust(self.module(id), &source, it)?)))
            .ok_or(source)
    }
}

/// A program without its environment, so that an editor can keep it from one edit to the next.
#[derive(Default)]
pub struct DetachedProgram {
    units: Vec<Unit>,
    analyses: Vec<OnceLock<Arc<Analysis>>>,
    earlier: Vec<Option<Arc<Analysis>>>,
    distant_providers: Vec<Vec<String>>,
}

impl<'a> Program<'a> {
    pub fn detach(self) -> DetachedProgram {
        let Program {
            units,
            analyses,
            earlier,
            distant_providers,
            ..
        } = self;
        DetachedProgram {
            units,
            analyses,
            earlier,
            distant_providers,
        }
    }
}

impl DetachedProgram {
    pub fn attach(self, environment: Environment<'_>) -> Program<'_> {
        let DetachedProgram {
            units,
            analyses,
            earlier,
            distant_providers,
        } = self;
        Program {
            environment,
            units,
            analyses,
            earlier,
            distant_providers,
        }
    }
}

impl Unit {
    pub fn called_modules(&self) -> impl Iterator<Item = ModuleId> {
        self.callees.iter().filter_map(Callee::module)
    }
}

impl Callee {
    pub fn module(&self) -> Option<ModuleId> {
        match self {
            Callee::Module(id) => Some(*id),
            _ => None,
        }
    }
}
