//! Modules that call one another, and their analyses.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use smol_str::SmolStr;
use tflint_module::{FileId, Module, Place, Resource, StateLink, StateReaderKind};

use crate::analyser::{analyse, evaluate_module, trace};
use crate::analysis::{Analysis, Version};
use crate::data_files::DataFiles;
use crate::demand::{self, Demands};
use crate::environment::Environment;
use crate::external::Driver;
use crate::graph::Graph;
use crate::providers::{ProviderSchemas, ProviderVersions, SchemaChoice};
use crate::root::{InputLayer, InputOrigin, Root, RootCertainty};
use crate::site::ModuleId;
use crate::trace::Trace;
use crate::usage::Uses;

/// A module as some roots use it.
///
/// A directory has one for each distinct set of dialect, provider versions and callees.
#[derive(Clone)]
pub struct Unit {
    pub module: Arc<Module>,
    /// What each of `module.calls` calls. With a driver, the modules that the driver uses.
    pub callees: Vec<Callee>,
    /// The tfvars files of each of its roots. Within a set a later file wins.
    pub value_sets: Vec<Vec<FileId>>,
    pub ownership: Ownership,
    /// For [`Program::new`], the providers for which no schema is to be used.
    pub distant_providers: Vec<String>,
    pub focus: Focus,
}

/// What the roots above a unit settle for it.
#[derive(Clone)]
pub struct UnitContext {
    /// The first unit of the same directory and ownership, which may be this one.
    pub first_unit: ModuleId,
    pub providers: ProviderSchemas,
    /// By the name of a call, why its callee is [`Callee::Unavailable`].
    pub unresolved: Vec<(SmolStr, Unresolved)>,
    pub reads: Vec<StateRead>,
    /// Whether some unit may read its state.
    pub is_producer: bool,
    /// Nothing that is found in it is shown, so no failing input is searched for.
    pub is_background: bool,
    /// Set if the module consists of another tool's files.
    pub driver: Option<Arc<dyn Driver>>,
}

/// A data source that may read the state of a root in the program.
#[derive(Clone)]
pub struct StateRead {
    pub link: Arc<StateLink>,
    /// By candidate of the link. Each comes before the reader.
    pub producers: Vec<Option<ModuleId>>,
}

/// Why a called module is not read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unresolved {
    /// A remote module that is neither mapped, installed nor fetched.
    NotInstalled,
    /// The settings say not to follow the call.
    Ignored,
    ComputedSource,
    /// It lies in this git submodule, which is not checked out.
    AbsentSubmodule(PathBuf),
    /// Its directory cannot be read, or holds no configuration.
    Unreadable,
}

/// Which of a module's declarations are evaluated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Focus {
    Everything,
    /// Its calls to these modules, what uses their outputs, and what either needs.
    CallsTo(Vec<ModuleId>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Module(ModuleId),
    /// A remote module that is neither installed nor mapped, or one that could not be read.
    Unavailable,
    /// A local source that does not exist.
    Missing,
    /// A call that leads back to the caller.
    Cyclic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ownership {
    Local,
    /// Someone else's module, read to check the calls to it.
    Remote,
}

pub struct Program<'a> {
    pub environment: Environment<'a>,
    state: DetachedProgram,
}

/// A program without its environment, so that an editor can keep it from one edit to the next.
#[derive(Default)]
pub struct DetachedProgram {
    units: Vec<Unit>,
    contexts: Arc<[UnitContext]>,
    roots: Arc<[Root]>,
    uses: Uses,
    data_files: Arc<DataFiles>,
    /// Each analysis as it is after its first stage.
    evaluated: Vec<OnceLock<Arc<Analysis>>>,
    analyses: Vec<OnceLock<Arc<Analysis>>>,
    demands: Vec<OnceLock<Arc<Demands>>>,
    /// By module, its first stage from before [`Program::with_units`] made it stale.
    earlier: Vec<Option<Arc<Analysis>>>,
}

impl<'a> Program<'a> {
    /// Each unit is a directory of its own, and has a root for each of its value sets.
    ///
    /// Each unit's callees must come before it.
    pub fn new(environment: Environment<'a>, units: Vec<Unit>) -> Self {
        let mut contexts = Vec::new();
        let mut roots = Vec::new();
        let schemas = schemas_by_unit(&environment, &units);
        for ((id, unit), providers) in (0..).map(ModuleId).zip(&units).zip(schemas) {
            contexts.push(UnitContext {
                reads: Vec::new(),
                is_producer: false,
                is_background: false,
                first_unit: id,
                providers,
                unresolved: Vec::new(),
                driver: None,
            });
            roots.push(Root::of(id, &unit.module, RootCertainty::Possible));
            for files in &unit.value_sets {
                let layer = |file: &FileId| match unit.module.automatic_values.contains(file) {
                    true => InputLayer::file(InputOrigin::AutomaticFile, *file),
                    false => InputLayer::file(InputOrigin::NamedFile, *file),
                };
                roots.push(Root {
                    inputs: files.iter().map(layer).collect(),
                    ..Root::of(id, &unit.module, RootCertainty::Sure)
                });
            }
        }
        Program::with_roots(environment, units, contexts.into(), roots.into())
    }

    /// `contexts` are by unit. Each unit's callees must come before it.
    pub fn with_roots(
        environment: Environment<'a>,
        units: Vec<Unit>,
        contexts: Arc<[UnitContext]>,
        roots: Arc<[Root]>,
    ) -> Self {
        let state = DetachedProgram {
            uses: Uses::new(&units, &contexts, &roots),
            data_files: Arc::default(),
            evaluated: units.iter().map(|_| OnceLock::new()).collect(),
            analyses: units.iter().map(|_| OnceLock::new()).collect(),
            demands: units.iter().map(|_| OnceLock::new()).collect(),
            earlier: vec![None; units.len()],
            units,
            contexts,
            roots,
        };
        state.attach(environment)
    }

    /// The same program with some units replaced. Analyses that do not depend on them are kept.
    pub fn with_units<'b>(
        &self,
        environment: Environment<'b>,
        changed: Vec<(ModuleId, Unit)>,
    ) -> Program<'b> {
        let old = &self.state;
        let mut units = old.units.clone();
        let mut is_stale = vec![false; units.len()];
        for (id, unit) in changed {
            units[id.index()] = unit;
            is_stale[id.index()] = true;
        }
        let mut program =
            Program::with_roots(environment, units, old.contexts.clone(), old.roots.clone());
        let new = &mut program.state;
        new.data_files = old.data_files.clone();
        for (index, evaluated) in old.evaluated.iter().enumerate() {
            let has_stale_callee = new.units[index]
                .called_modules()
                .chain(new.contexts[index].producers())
                .any(|callee| is_stale[callee.index()]);
            is_stale[index] |= has_stale_callee;
            if !is_stale[index] {
                new.evaluated[index] = evaluated.clone();
                new.analyses[index] = old.analyses[index].clone();
                new.demands[index] = old.demands[index].clone();
            }
            if new.evaluated[index].get().is_none() {
                new.earlier[index] = evaluated.get().or(old.earlier[index].as_ref()).cloned();
            }
        }
        program
    }

    pub fn detach(self) -> DetachedProgram {
        self.state
    }

    pub fn roots(&self) -> &[Root] {
        &self.state.roots
    }

    pub fn context(&self, id: ModuleId) -> &UnitContext {
        &self.state.contexts[id.index()]
    }

    /// The modules that must be analysed before this one: its callees, and the roots whose state it reads.
    pub fn dependencies(&self, id: ModuleId) -> impl Iterator<Item = ModuleId> {
        self.unit(id)
            .called_modules()
            .chain(self.context(id).producers())
    }

    pub fn state_read(&self, id: ModuleId, resource: &Resource) -> Option<&StateRead> {
        let mut reads = self.context(id).reads.iter();
        reads.find(|read| {
            read.link.name == resource.name && Some(read.link.kind) == StateReaderKind::of(resource)
        })
    }

    /// The roots whose outputs may reach the expression at `place` through their state.
    pub fn producers_behind(&self, id: ModuleId, place: Place) -> Vec<ModuleId> {
        let Some(analysis) = self
            .analysis(id)
            .filter(|_| !self.context(id).reads.is_empty())
        else {
            return Vec::new();
        };
        let module = self.module(id);
        let resources = analysis.graph.resources_behind(module, place).into_iter();
        let reads = resources.filter_map(|resource| self.state_read(id, &module[resource]));
        reads
            .flat_map(|read| read.producers.iter().flatten().copied())
            .collect()
    }

    pub(crate) fn data_files(&self) -> &DataFiles {
        &self.state.data_files
    }

    pub(crate) fn uses(&self) -> &Uses {
        &self.state.uses
    }

    /// The modules whose analyses are needed for the part of `id` that is in focus.
    pub fn callees_in_focus(&self, id: ModuleId) -> Vec<ModuleId> {
        let unit = self.unit(id);
        let (graph, _) = Graph::new(self, id);
        let calls = unit.module.call_ids().zip(&unit.callees);
        let needed = calls.filter(|(call, _)| graph.is_needed(graph.call(*call)));
        needed.filter_map(|(_, callee)| callee.module()).collect()
    }

    /// The analysis of a module from before an edit, unless a limit cut it short.
    pub(crate) fn earlier(&self, id: ModuleId) -> Option<&Analysis> {
        self.state.earlier[id.index()]
            .as_deref()
            .filter(|it| !it.gaps.has_hit_limit)
    }

    /// By call of the module.
    pub(crate) fn callee_versions(&self, id: ModuleId) -> Vec<Option<Version>> {
        let version = |callee: &Callee| Some(self.evaluated(callee.module()?)?.version);
        self.unit(id).callees.iter().map(version).collect()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = ModuleId> + use<> {
        (0..self.state.units.len() as u32).map(ModuleId)
    }

    pub fn unit(&self, id: ModuleId) -> &Unit {
        &self.state.units[id.index()]
    }

    pub fn module(&self, id: ModuleId) -> &Module {
        &self.unit(id).module
    }

    /// Analyses a module, once. Calls to modules that have not been analysed yet count as unknown.
    pub fn analyse(&self, id: ModuleId) -> &Analysis {
        self.state.analyses[id.index()].get_or_init(|| analyse(self, id, self.first_stage(id)))
    }

    /// Does the first stage of [`Program::analyse`], for which the callees need only theirs.
    pub fn evaluate(&self, id: ModuleId) {
        self.first_stage(id);
    }

    pub fn is_evaluated(&self, id: ModuleId) -> bool {
        self.evaluated(id).is_some()
    }

    fn first_stage(&self, id: ModuleId) -> &Arc<Analysis> {
        self.state.evaluated[id.index()].get_or_init(|| Arc::new(evaluate_module(self, id)))
    }

    /// A call is always evaluated against this, so that nothing depends on which stage ends first.
    pub(crate) fn evaluated(&self, id: ModuleId) -> Option<&Analysis> {
        self.state.evaluated[id.index()].get().map(Arc::as_ref)
    }

    pub fn analysis(&self, id: ModuleId) -> Option<&Analysis> {
        self.state.analyses[id.index()].get().map(Arc::as_ref)
    }

    /// How the module uses its variables. `None` until it is analysed.
    pub(crate) fn demands(&self, id: ModuleId) -> Option<&Demands> {
        let analysis = self.analysis(id)?;
        let demands = &self.state.demands[id.index()];
        Some(demands.get_or_init(|| Arc::new(demand::analyse(self, id, analysis))))
    }

    /// Works out how an analysed module uses its variables, which its findings and its callers need.
    pub fn analyse_uses(&self, id: ModuleId) {
        self.demands(id);
    }

    /// The value of every expression of a module, for any input.
    pub fn trace(&self, id: ModuleId) -> Trace {
        trace(self, id)
    }

    /// The declarations that may depend on a call whose module was not read.
    pub fn places_using_unread_calls(&self, id: ModuleId) -> Vec<Place> {
        let unit = self.unit(id);
        let calls = unit.module.call_ids().zip(&unit.callees);
        let unread = calls
            .filter(|(_, callee)| callee.module().is_none())
            .map(|(call, _)| call);
        let analysis = self.analysis(id);
        analysis.map_or_else(Vec::new, |it| it.graph.places_using(&unit.module, unread))
    }

    /// The module calls that hold `place`, or whose outputs reach the expression there.
    pub fn calls_behind(&self, id: ModuleId, place: Place) -> Vec<usize> {
        let Some(analysis) = self.analysis(id) else {
            return Vec::new();
        };
        let calls = analysis.graph.calls_behind(self.module(id), place);
        calls.into_iter().map(|call| call.index()).collect()
    }
}

impl DetachedProgram {
    pub fn attach(self, environment: Environment<'_>) -> Program<'_> {
        Program {
            environment,
            state: self,
        }
    }
}

/// Without roots to go by, each unit follows its own constraints and those of its first caller.
fn schemas_by_unit(environment: &Environment, units: &[Unit]) -> Vec<ProviderSchemas> {
    let mut of_callers: Vec<Option<ProviderVersions>> = vec![None; units.len()];
    let mut schemas = vec![ProviderSchemas::default(); units.len()];
    for (index, unit) in units.iter().enumerate().rev() {
        let versions = of_callers[index]
            .take()
            .unwrap_or_default()
            .below(&unit.module);
        schemas[index] = versions.choose(|source, allowed| {
            let is_distant = unit
                .distant_providers
                .iter()
                .any(|distant| distant == source);
            let choice = SchemaChoice::new(environment.schemas, source, allowed, None);
            choice.filter(|_| !is_distant).map(Arc::new)
        });
        for callee in unit.called_modules() {
            of_callers[callee.index()].get_or_insert_with(|| versions.clone());
        }
    }
    schemas
}

impl Unit {
    pub fn called_modules(&self) -> impl Iterator<Item = ModuleId> {
        self.callees.iter().filter_map(Callee::module)
    }
}

impl UnitContext {
    /// The roots whose states the unit may read.
    pub fn producers(&self) -> impl Iterator<Item = ModuleId> {
        self.reads
            .iter()
            .flat_map(|read| read.producers.iter().flatten().copied())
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
