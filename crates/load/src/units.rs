//! Makes one unit for each distinct way in which roots use a directory.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use tflint_infer::{
    Callee, Driver, Focus, ModuleId, Ownership, ProviderSchemas, StateRead, Unit, UnitContext,
};
use tflint_module::{CallId, Module, StateLink, StateProducer};

use crate::call_tree::{CallTree, Language, Step, VisitId};
use crate::directories::{Directories, Directory, DirectoryId};
use crate::resolver::{CachedModule, CallSource};
use crate::state_links::StateLinks;

/// Each list is by module. A unit comes after those that it calls.
#[derive(Default)]
pub(crate) struct Units {
    pub units: Vec<Unit>,
    pub contexts: Vec<UnitContext>,
    pub directories: Vec<DirectoryId>,
    pub cached_calls: Vec<Vec<(CallId, Arc<CachedModule>)>>,
}

impl Units {
    /// Adds a module that consists of another tool's files, after the modules that its driver uses.
    pub fn add_driven(
        &mut self,
        directories: &mut Directories,
        directory: Directory,
        callees: Vec<Callee>,
        driver: Arc<dyn Driver>,
    ) {
        let id = ModuleId(self.units.len() as u32);
        self.units.push(Unit {
            module: directory.module.clone(),
            callees,
            value_sets: Vec::new(),
            ownership: Ownership::Local,
            distant_providers: Vec::new(),
            focus: Focus::Everything,
        });
        self.directories.push(directories.add(directory));
        self.cached_calls.push(Vec::new());
        self.contexts.push(UnitContext {
            reads: Vec::new(),
            is_producer: false,
            is_background: false,
            first_unit: id,
            providers: ProviderSchemas::default(),
            unresolved: Vec::new(),
            driver: Some(driver),
        });
    }
}

/// All that a module's analysis depends on.
#[derive(PartialEq, Eq, Hash)]
struct UnitKey {
    directory: DirectoryId,
    ownership: Ownership,
    language: Language,
    providers: ProviderSchemas,
    callees: Vec<Callee>,
    producers: Vec<Option<ModuleId>>,
}

pub(crate) struct UnitBuilder<'a> {
    directories: &'a Directories,
    tree: &'a CallTree,
    built: Units,
    states: Option<&'a StateLinks>,
    /// The units whose outputs readers see.
    producers: FxHashMap<DirectoryId, ModuleId>,
    by_key: FxHashMap<UnitKey, ModuleId>,
    /// By a root's schemas, the unit of each visit.
    by_visit: FxHashMap<Arc<ProviderSchemas>, FxHashMap<VisitId, ModuleId>>,
    first_units: FxHashMap<(DirectoryId, Ownership), ModuleId>,
    modules: FxHashMap<(DirectoryId, Language), Arc<Module>>,
}

impl<'a> UnitBuilder<'a> {
    pub fn new(directories: &'a Directories, tree: &'a CallTree) -> Self {
        UnitBuilder {
            directories,
            tree,
            built: Units::default(),
            states: None,
            producers: FxHashMap::default(),
            by_key: FxHashMap::default(),
            by_visit: FxHashMap::default(),
            first_units: FxHashMap::default(),
            modules: FxHashMap::default(),
        }
    }

    /// The unit of a root, and those below it. A call that would close a cycle is cut.
    pub fn add_root(&mut self, root: VisitId, providers: &Arc<ProviderSchemas>) -> ModuleId {
        let tree = self.tree;
        let mut done = self.by_visit.remove(providers).unwrap_or_default();
        let place = |id: VisitId| (tree[id].directory, tree[id].ownership);
        let mut open = FxHashSet::default();
        // The visits from the root down, each with the callees that it has so far.
        let mut stack = Vec::new();
        if !done.contains_key(&root) {
            open.insert(place(root));
            stack.push((root, Vec::new()));
        }
        while let Some((visit, callees)) = stack.last_mut() {
            match tree.steps(*visit).get(callees.len()) {
                Some(Step::Missing) => callees.push(Callee::Missing),
                Some(Step::Unresolved(_)) => callees.push(Callee::Unavailable),
                Some(Step::Visit(next)) => match done.get(next) {
                    Some(id) => callees.push(Callee::Module(*id)),
                    None if open.insert(place(*next)) => stack.push((*next, Vec::new())),
                    None => callees.push(Callee::Cyclic),
                },
                None => {
                    let id = self.unit_for(*visit, providers, std::mem::take(callees));
                    done.insert(*visit, id);
                    open.remove(&place(*visit));
                    stack.pop();
                }
            }
        }
        let id = done[&root];
        self.by_visit.insert(providers.clone(), done);
        id
    }

    /// From now on, units read the states of these.
    pub fn read_states(
        &mut self,
        states: &'a StateLinks,
        producers: FxHashMap<DirectoryId, ModuleId>,
    ) {
        self.states = Some(states);
        self.producers = producers;
        self.by_visit.clear();
    }

    pub fn finish(self) -> Units {
        self.built
    }

    fn unit_for(
        &mut self,
        id: VisitId,
        providers: &ProviderSchemas,
        callees: Vec<Callee>,
    ) -> ModuleId {
        let visit = &self.tree[id];
        let module = self.module_in(visit.directory, visit.language);
        let reads = self.state_reads(&module);
        let key = UnitKey {
            producers: reads
                .iter()
                .flat_map(|read| read.producers.clone())
                .collect(),
            directory: visit.directory,
            ownership: visit.ownership,
            language: visit.language,
            providers: providers.for_module(&module),
            callees,
        };
        let entry = match self.by_key.entry(key) {
            Entry::Occupied(known) => {
                // Computed sources that differ may all lead to nothing yet.
                let listed = &mut self.built.cached_calls[known.get().index()];
                let computed = self
                    .tree
                    .cached_calls(id)
                    .iter()
                    .filter(|(call, _)| CallSource::written(&module, &module[*call]).is_none());
                listed.extend(computed.cloned());
                return *known.get();
            }
            Entry::Vacant(entry) => entry,
        };
        let key = entry.key();
        let unit_id = ModuleId(self.built.units.len() as u32);
        let copy = self.directories[key.directory].copy.as_ref();
        let directory = copy.and_then(|copy| copy.first).unwrap_or(key.directory);
        let first_unit = self.first_units.entry((directory, key.ownership));
        let mut unresolved = Vec::new();
        for (call, step) in module.calls.iter().zip(self.tree.steps(id)) {
            if let Step::Unresolved(reason) = step {
                unresolved.push((call.name.clone(), reason.clone()));
            }
        }
        self.built.contexts.push(UnitContext {
            first_unit: *first_unit.or_insert(unit_id),
            providers: key.providers.clone(),
            unresolved,
            reads,
            is_producer: self.directories[key.directory].is_producer,
            is_background: false,
            driver: None,
        });
        self.built.units.push(Unit {
            distant_providers: Vec::new(),
            module,
            callees: key.callees.clone(),
            value_sets: Vec::new(),
            ownership: key.ownership,
            focus: Focus::Everything,
        });
        self.built.directories.push(key.directory);
        self.built
            .cached_calls
            .push(self.tree.cached_calls(id).to_vec());
        *entry.insert(unit_id)
    }

    fn state_reads(&self, module: &Module) -> Vec<StateRead> {
        let unit_of = |producer: &StateProducer| {
            let directory = self.directories.find(&producer.directory)?;
            self.producers.get(&directory).copied()
        };
        let read = |link: &Arc<StateLink>| StateRead {
            link: link.clone(),
            producers: link.candidates.iter().map(unit_of).collect(),
        };
        let links = self.states.and_then(|states| states.get(&module.directory));
        links.into_iter().flatten().map(read).collect()
    }

    /// The directory's module, declared again if its callers say more of the language than it does.
    fn module_in(&mut self, directory: DirectoryId, language: Language) -> Arc<Module> {
        let module = &self.directories[directory].module;
        if language == Language::default().with(module) {
            return module.clone();
        }
        let inheriting = || {
            let release = language
                .release
                .map(|demand| demand.constraint(language.dialect));
            Arc::new(module.inheriting(language.dialect, release.unwrap_or_default()))
        };
        self.modules
            .entry((directory, language))
            .or_insert_with(inheriting)
            .clone()
    }
}
