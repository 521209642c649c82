//! Which instances of resources and modules a configuration has, as far as that is known.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use smol_str::SmolStr;
use tflint_module::{
    CallId, InstanceKey, Module, ObjectName, Place, Repetition, ResourceId, Segment, StateAddress,
};
use tflint_types::Value;

use crate::analysis::Analysis;
use crate::eval::{Element, Evaluator, Reach};
use crate::graph::NodeId;
use crate::instance::{PreviousEvaluation, Run, Values, evaluate};
use crate::program::Program;
use crate::site::{ModuleId, Site};

/// An address is not followed through more modules than this.
const MAX_DEPTH: usize = 32;

/// What `count`, `for_each` or `enabled` makes of a block. `None` is what depends on the input.
#[derive(Clone, Debug, PartialEq)]
pub enum Instances {
    /// Whether it is enabled.
    Single(Option<bool>),
    Count(Option<u64>),
    /// Sorted.
    ForEach(Option<Rc<[SmolStr]>>),
}

/// How much of an address has to be there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// The blocks, whatever their instances.
    Configuration,
    /// The last block, in the module instance that the address names.
    Block,
    Instance,
}

#[derive(Clone, Debug)]
pub enum Existence {
    /// With the header of its block.
    Exists(Site),
    Unknown,
    Missing {
        /// The place in the address of the first segment that names nothing.
        segment: usize,
        absence: Absence,
    },
}

#[derive(Clone, Debug)]
pub enum Absence {
    /// This module has no such block.
    Undeclared(ModuleId),
    /// The block has no instance with that key, or none without a key.
    NoInstance { block: Site, keys: KnownKeys },
}

/// [`Instances`], cut down to what a message shows.
#[derive(Clone, Debug, PartialEq)]
pub enum KnownKeys {
    /// The address has a key where the block has none.
    Single,
    /// The address lacks an index.
    Indexes,
    /// The address lacks a key that is a string.
    Names,
    Disabled,
    Count(u64),
    Listed {
        first: Vec<SmolStr>,
        count: usize,
        similar: Option<SmolStr>,
    },
}

#[derive(Clone, Copy)]
enum Declaration {
    Call(CallId),
    Resource(ResourceId),
}

/// One instance of a module, evaluated.
struct Scope<'a> {
    id: ModuleId,
    analysis: &'a Analysis,
    values: Values,
}

/// The instances under one module. A called module is evaluated only when its keys are asked for.
pub struct Expansion<'a> {
    run: Run<'a>,
    root: ModuleId,
    /// By the address of the module instance.
    scopes: FxHashMap<Vec<Segment>, Option<Rc<Scope<'a>>>>,
    instances: FxHashMap<(Vec<Segment>, ObjectName), Instances>,
}

impl<'a> Expansion<'a> {
    /// With the module's defaults and its first set of tfvars.
    pub fn as_given(program: &'a Program<'a>, id: ModuleId) -> Option<Self> {
        let analysis = program.analysis(id)?;
        let values = analysis.with_values.as_deref();
        let values = values.unwrap_or(&analysis.with_defaults.values);
        Some(Expansion::new(program, id, analysis, values))
    }

    pub(crate) fn new(
        program: &'a Program<'a>,
        id: ModuleId,
        analysis: &'a Analysis,
        values: &Values,
    ) -> Self {
        let values = values.clone();
        let root = Scope {
            id,
            analysis,
            values,
        };
        Expansion {
            run: Run::new(program, id),
            root: id,
            scopes: FxHashMap::from_iter([(Vec::new(), Some(Rc::new(root)))]),
            instances: FxHashMap::default(),
        }
    }

    /// The module that a path of calls leads to.
    pub fn module_at(&self, calls: &[Segment]) -> Option<&'a Module> {
        let program = self.run.program;
        let id = calls.iter().try_fold(self.root, |id, segment| {
            let call = program.module(id).call_id(segment.object.name())?;
            let callee = program.unit(id).callees[call.index()].module();
            callee.filter(|_| segment.object.is_call())
        })?;
        Some(program.module(id))
    }

    pub fn find(&mut self, address: &StateAddress, extent: Extent) -> Existence {
        let program = self.run.program;
        let mut id = self.root;
        let mut is_sure = true;
        for (index, segment) in address.segments.iter().enumerate().take(MAX_DEPTH) {
            let module = program.module(id);
            let missing = |absence| Existence::Missing {
                segment: index,
                absence,
            };
            let Some(declaration) = Declaration::find(module, &segment.object) else {
                if module.has_unread_declarations {
                    return Existence::Unknown;
                }
                return missing(Absence::Undeclared(id));
            };
            let block = Site {
                module: id,
                anchor: declaration.header(module).into(),
            };
            let is_last = index + 1 == address.segments.len();
            if extent == Extent::Instance || extent == Extent::Block && !is_last {
                let calls = &address.segments[..index];
                let instances = self.instances(calls, &segment.object);
                match instances.map(|instances| instances.has(segment.key.as_ref())) {
                    Some(Ok(true)) => {}
                    Some(Err(keys)) => return missing(Absence::NoInstance { block, keys }),
                    Some(Ok(false)) | None => is_sure = false,
                }
            }
            let callee = match declaration {
                _ if is_last && is_sure => return Existence::Exists(block),
                Declaration::Call(call) => program.unit(id).callees[call.index()].module(),
                Declaration::Resource(_) => None,
            };
            let Some(callee) = callee else { break };
            id = callee;
        }
        Existence::Unknown
    }

    /// The instances of `object` in the module instance at `calls`.
    pub fn instances(&mut self, calls: &[Segment], object: &ObjectName) -> Option<Instances> {
        let module = self.module_at(calls)?;
        let declaration = Declaration::find(module, object)?;
        let repetition = declaration.repetition(module);
        if let Repetition::Single = repetition {
            return Some(Instances::Single(Some(true)));
        }
        let key = (calls.to_vec(), object.clone());
        if let Some(known) = self.instances.get(&key) {
            return Some(known.clone());
        }
        let value = self.scope(calls).and_then(|scope| match declaration {
            Declaration::Resource(resource) => {
                scope.values[scope.analysis.graph.repetition(resource).index()].clone()
            }
            Declaration::Call(_) => scope.evaluator(&mut self.run).repetition(repetition),
        });
        let instances = Instances::new(repetition, value.as_ref());
        self.instances.insert(key, instances.clone());
        Some(instances)
    }

    /// Evaluates something in the outermost module. What that raises is dropped.
    pub(crate) fn with_evaluator<T>(&mut self, job: impl FnOnce(&mut Evaluator) -> T) -> Option<T> {
        let scope = self.scope(&[])?;
        Some(job(&mut scope.evaluator(&mut self.run)))
    }

    fn scope(&mut self, calls: &[Segment]) -> Option<Rc<Scope<'a>>> {
        if let Some(known) = self.scopes.get(calls) {
            return known.clone();
        }
        let (last, outer) = calls.split_last()?;
        let scope = self
            .scope(outer)
            .and_then(|caller| self.enter(&caller, last));
        let scope = scope.map(Rc::new);
        self.scopes.insert(calls.to_vec(), scope.clone());
        scope
    }

    fn enter(&mut self, caller: &Scope<'a>, segment: &Segment) -> Option<Scope<'a>> {
        let program = self.run.program;
        let module = program.module(caller.id);
        let call_id = module.call_id(segment.object.name())?;
        let id = program.unit(caller.id).callees[call_id.index()].module()?;
        let analysis = program.analysis(id).filter(|_| self.run.has_fuel())?;

        let call = &module[call_id];
        let mut evaluator = caller.evaluator(&mut self.run);
        let collection = evaluator.repetition(call.repetition);
        let instance = instance_at(segment.key.as_ref(), collection.as_ref());
        evaluator.enter_instance(call.repetition, &instance);
        let arguments = evaluator.call_arguments(call, id, analysis);

        let graph = &analysis.graph;
        let variables = analysis.bind(&arguments);
        let previous = smallvec![
            PreviousEvaluation::new(&analysis.with_defaults),
            PreviousEvaluation::new(&analysis.for_any_input)
        ];
        let nodes = graph.slice(deciding_instances(analysis));
        let instance = evaluate(&mut self.run, id, graph, variables, &nodes, previous);
        Some(Scope {
            id,
            analysis,
            values: instance.evaluation.values,
        })
    }
}

impl Scope<'_> {
    fn evaluator<'e, 'p>(&'e self, run: &'e mut Run<'p>) -> Evaluator<'e, 'p> {
        Evaluator::new(run, self.id, &self.analysis.graph, &self.values, NodeId(0))
    }
}

/// The nodes that decide which instances a module has, and those that it calls.
fn deciding_instances(analysis: &Analysis) -> Vec<NodeId> {
    let Analysis { module, graph, .. } = analysis;
    let of_resources = module.resource_ids().map(|id| graph.repetition(id));
    let calls = module.call_ids().map(|id| graph.call(id));
    let of_calls = calls.flat_map(|call| graph.dependencies(call));
    of_resources.chain(of_calls).collect()
}

/// What `count` and `each` hold in the instance with this key.
fn instance_at(key: Option<&InstanceKey>, collection: Option<&Value>) -> Element {
    let unknown = || Value::unknown(tflint_types::Reason::Computed);
    let key = match key {
        Some(InstanceKey::Index(index)) => Value::number(*index as i64),
        Some(InstanceKey::Name(name)) => Value::string(name.clone()),
        Some(InstanceKey::Computed(_)) | None => unknown(),
    };
    let field = collection
        .and_then(Value::as_mapping)
        .zip(key.as_str())
        .and_then(|(mapping, name)| mapping.field(name));
    let value = match field {
        Some(field) => field.value.clone(),
        None if collection.and_then(Value::as_sequence).is_some() => key.clone(),
        None => unknown(),
    };
    Element {
        key,
        value,
        reach: Reach::Sure,
        is_many: false,
    }
}

impl Declaration {
    fn find(module: &Module, object: &ObjectName) -> Option<Declaration> {
        match object {
            ObjectName::Call(name) => module.call_id(name).map(Declaration::Call),
            resource => module.resource_named(resource).map(Declaration::Resource),
        }
    }

    fn header(self, module: &Module) -> Place {
        match self {
            Declaration::Call(id) => module[id].declaration.header(),
            Declaration::Resource(id) => module[id].declaration.header(),
        }
    }

    fn repetition(self, module: &Module) -> Repetition {
        match self {
            Declaration::Call(id) => module[id].repetition,
            Declaration::Resource(id) => module[id].repetition,
        }
    }
}

impl Instances {
    fn new(repetition: Repetition, value: Option<&Value>) -> Instances {
        let value = value.filter(|value| !value.holds_failure());
        match repetition {
            Repetition::Single => Instances::Single(Some(true)),
            Repetition::Enabled(_) => Instances::Single(value.and_then(Value::as_bool)),
            Repetition::Count(_) => {
                let count = value.filter(|value| !value.holds_secret());
                let count = count.and_then(|count| count.as_number()?.to_i64());
                Instances::Count(count.and_then(|count| count.try_into().ok()))
            }
            Repetition::ForEach(_) => Instances::ForEach(value.and_then(known_keys)),
        }
    }

    /// Whether the instance surely exists. It is an error if it surely does not.
    fn has(&self, key: Option<&InstanceKey>) -> Result<bool, KnownKeys> {
        const MAX_LISTED: usize = 4;

        match (self, key) {
            (Instances::Single(_), Some(_)) => Err(KnownKeys::Single),
            (Instances::Single(Some(false)), None) => Err(KnownKeys::Disabled),
            (Instances::Single(enabled), None) => Ok(enabled.is_some()),
            (_, Some(InstanceKey::Computed(_))) => Ok(false),
            (Instances::Count(count), Some(InstanceKey::Index(index))) => match count {
                Some(count) if index >= count => Err(KnownKeys::Count(*count)),
                _ => Ok(count.is_some()),
            },
            (Instances::Count(_), _) => Err(KnownKeys::Indexes),
            (Instances::ForEach(keys), Some(InstanceKey::Name(name))) => match keys {
                Some(keys) if keys.binary_search(name).is_err() => Err(KnownKeys::Listed {
                    first: keys.iter().take(MAX_LISTED).cloned().collect(),
                    count: keys.len(),
                    similar: similar_key(name, keys),
                }),
                _ => Ok(keys.is_some()),
            },
            (Instances::ForEach(_), _) => Err(KnownKeys::Names),
        }
    }
}

fn similar_key(name: &str, keys: &[SmolStr]) -> Option<SmolStr> {
    // Each of many missing keys would otherwise be compared with all of them.
    const MAX_COMPARED: usize = 500;

    let candidates = keys.iter().take(MAX_COMPARED).map(SmolStr::as_str);
    tflint_module::closest(name, candidates).map(SmolStr::new)
}

fn known_keys(collection: &Value) -> Option<Rc<[SmolStr]>> {
    if collection.marks.contains(tflint_types::Marks::SECRET) {
        return None;
    }
    let mut keys: Vec<SmolStr> = if let Some(mapping) = collection.as_mapping() {
        let is_exact = mapping.rest.is_none() && mapping.fields.iter().all(|field| field.is_sure());
        let names = mapping.fields.iter().map(|field| field.name.clone());
        is_exact.then(|| names.collect())?
    } else {
        let set = collection.as_sequence();
        let set = set.filter(|set| set.rest.is_none() && !collection.holds_secret())?;
        let names = set.items.iter().map(|item| item.as_str().cloned());
        names.collect::<Option<_>>()?
    };
    keys.sort_unstable();
    Some(keys.into())
}
