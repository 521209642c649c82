//! Terraform's own graph of a module: what has to wait for what.
//!
//! It is finer than ours at a module call, where each argument and each output stands alone, and it
//! has edges that carry no value, such as `depends_on` and the use of a provider.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use tflint_module::{
    CallId, ExprRef, LocalId, Module, ObjectName, OutputId, ProviderId, ProviderName, ResourceId,
    ResourceMode, StateAddress, Traversal, TraversalStep, VariableId,
};
use tflint_parser::Expr;

use super::{EdgeKind, Graph, Node, NodeId, Resolution};
use crate::program::Program;
use crate::providers::source_of;
use crate::site::ModuleId;

/// Past this many nested calls or this many steps, an output counts as needing nothing.
const MAX_DEPTH: usize = 32;
const MAX_STEPS: usize = 1_000_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Vertex {
    /// With its validations.
    Variable(VariableId),
    Local(LocalId),
    Resource(ResourceId),
    Output(OutputId),
    Provider(ProviderId),
    /// A configuration that comes from the caller.
    InheritedProvider(ProviderIdentity),
    /// A call's `count`, `for_each` and `depends_on`, for which all of the module waits.
    CallStart(CallId),
    /// By its place among the call's arguments.
    CallArgument(CallId, usize),
    CallOutput(CallId, SmolStr),
    /// Everything in the called module.
    CallEnd(CallId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct ProviderIdentity {
    source: SmolStr,
    alias: Option<SmolStr>,
}

#[derive(Clone)]
pub(super) struct Wait {
    pub target: Vertex,
    /// The reference that causes it, if there is one.
    pub cause: Option<ExprRef>,
}

/// What a part of a called module needs of its caller.
#[derive(Default)]
struct Needs {
    variables: FxHashSet<VariableId>,
    providers: Vec<ProviderIdentity>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Precision {
    /// Each output needs all of its call. That is quick, and has every real cycle.
    Coarse,
    Exact,
}

/// One output of a module, or else all of it.
type ModulePart = (ModuleId, Option<OutputId>);

/// What has been found out about the called modules.
#[derive(Default)]
pub(super) struct Summaries {
    needs: RefCell<FxHashMap<ModulePart, Rc<Needs>>>,
    steps: Cell<usize>,
}

pub(super) struct Waits<'a> {
    program: &'a Program<'a>,
    id: ModuleId,
    module: &'a Module,
    graph: &'a Graph,
    precision: Precision,
    summaries: &'a Summaries,
    depth: usize,
    /// By reference to a call, the one output that it reads.
    outputs_read: OnceCell<FxHashMap<ExprRef, &'a SmolStr>>,
    /// By resource, the `import` blocks that name it.
    imports: OnceCell<FxHashMap<ResourceId, Vec<NodeId>>>,
    providers: OnceCell<FxHashMap<ProviderIdentity, ProviderId>>,
}

impl<'a> Waits<'a> {
    pub fn new(
        program: &'a Program<'a>,
        id: ModuleId,
        graph: &'a Graph,
        precision: Precision,
        summaries: &'a Summaries,
    ) -> Self {
        Waits {
            program,
            id,
            module: program.module(id),
            graph,
            precision,
            summaries,
            depth: 0,
            outputs_read: OnceCell::new(),
            imports: OnceCell::new(),
            providers: OnceCell::new(),
        }
    }

    pub fn of(&self, vertex: &Vertex) -> Vec<Wait> {
        let module = self.module;
        let graph = self.graph;
        let mut waits = Vec::new();
        match vertex {
            Vertex::Variable(id) => {
                waits.extend(
                    graph
                        .validation(*id)
                        .into_iter()
                        .flat_map(|node| self.references(node)),
                );
                waits.retain(|wait| wait.target != *vertex);
            }
            Vertex::Local(id) => waits.extend(self.references(graph.local(*id))),
            Vertex::Resource(id) => self.add_resource(*id, &mut waits),
            Vertex::Output(id) => {
                waits.extend(self.references(graph.output(*id)));
                waits.extend(self.listed(module[*id].depends_on));
            }
            Vertex::Provider(id) => waits.extend(self.references(graph.provider(*id))),
            Vertex::InheritedProvider(_) => {}
            Vertex::CallStart(id) => {
                let repetition = module[*id].repetition.expr();
                repetition
                    .into_iter()
                    .for_each(|expr| self.add_references_in(expr, &mut waits));
                waits.extend(self.listed(module[*id].depends_on));
            }
            Vertex::CallArgument(id, index) => {
                self.add_references_in(module[*id].arguments[*index].value, &mut waits);
            }
            Vertex::CallOutput(id, name) => self.add_call(*id, Some(name), &mut waits),
            Vertex::CallEnd(id) if self.precision == Precision::Coarse => {
                waits.extend(self.references(graph.call(*id)));
                waits.extend(self.listed(module[*id].depends_on));
                waits.extend(
                    module
                        .provider_ids()
                        .map(Vertex::Provider)
                        .map(Wait::implied),
                );
            }
            Vertex::CallEnd(id) => self.add_call(*id, None, &mut waits),
        }
        waits
    }

    fn references(&self, node: NodeId) -> impl Iterator<Item = Wait> {
        self.graph
            .edges(node)
            .iter()
            .filter_map(|edge| match edge.kind {
                EdgeKind::Reference(reference) => self.wait_for(edge.target, reference),
                EdgeKind::Value | EdgeKind::Order => None,
            })
    }

    fn add_references_in(&self, expr: ExprRef, waits: &mut Vec<Wait>) {
        match self.graph.resolution(expr) {
            Resolution::Node(node) => waits.extend(self.wait_for(node, expr)),
            _ => self
                .module
                .expr(expr)
                .for_each_child(&mut |child| self.add_references_in(expr.with(child), waits)),
        }
    }

    fn wait_for(&self, node: NodeId, reference: ExprRef) -> Option<Wait> {
        let target = match self.graph.node(node) {
            // Most variables have no validation, and so cannot be on a cycle.
            Node::Variable(id) if self.depth == 0 && self.graph.validation(id).is_none() => {
                return None;
            }
            Node::Variable(id) => Vertex::Variable(id),
            Node::Local(id) => Vertex::Local(id),
            Node::Resource(id) | Node::Configured(id) => Vertex::Resource(id),
            Node::Call(id) if self.precision == Precision::Coarse => Vertex::CallEnd(id),
            Node::Call(id) => {
                let outputs_read = self.outputs_read.get_or_init(|| self.find_outputs_read());
                self.part_of_call(id, outputs_read.get(&reference).copied())
            }
            _ => return None,
        };
        Some(Wait {
            target,
            cause: Some(reference),
        })
    }

    fn part_of_call(&self, id: CallId, output: Option<&SmolStr>) -> Vertex {
        match output {
            Some(name) if self.precision == Precision::Exact => {
                Vertex::CallOutput(id, name.clone())
            }
            _ => Vertex::CallEnd(id),
        }
    }

    /// Terraform sees which output is read only in `module.name.output` and `module.name["key"].output`.
    fn find_outputs_read(&self) -> FxHashMap<ExprRef, &'a SmolStr> {
        let module = self.module;
        let mut outputs_read = FxHashMap::default();
        for file in module.file_ids() {
            let tree = &module.file(file).tree;
            for (_, expr) in tree.exprs() {
                let Expr::Attribute { base, name } = expr else {
                    continue;
                };
                let id = match tree.expr(*base) {
                    Expr::Index { base, key, .. }
                        if matches!(tree.expr(*key), Expr::Number(_) | Expr::String(_)) =>
                    {
                        *base
                    }
                    _ => *base,
                };
                let reference = ExprRef { file, id };
                if let Resolution::Node(node) = self.graph.resolution(reference)
                    && let Node::Call(_) = self.graph.node(node)
                {
                    outputs_read.insert(reference, &name.text);
                }
            }
        }
        outputs_read
    }

    /// The items of `depends_on` or `replace_triggered_by`.
    fn listed(&self, list: Option<ExprRef>) -> impl Iterator<Item = Wait> {
        let items = list
            .into_iter()
            .flat_map(|list| self.module.list_items(list));
        items.filter_map(|item| {
            let tree = &self.module.file(item.file).tree;
            let target = self.named(&Traversal::read_maybe_quoted(tree, item.id)?)?;
            let cause = Some(item);
            Some(Wait { target, cause })
        })
    }

    fn named(&self, traversal: &Traversal) -> Option<Vertex> {
        let module = self.module;
        let name = traversal.attribute(0)?;
        match traversal.root.as_str() {
            "var" => module.variable_id(name).map(Vertex::Variable),
            "local" => module.local_id(name).map(Vertex::Local),
            "module" => {
                let has_key = matches!(traversal.steps.get(1), Some(TraversalStep::Index(_)));
                let output = traversal.attribute(1 + usize::from(has_key));
                Some(self.part_of_call(module.call_id(name)?, output))
            }
            _ => module
                .resource_named(&traversal.object()?)
                .map(Vertex::Resource),
        }
    }

    fn add_resource(&self, id: ResourceId, waits: &mut Vec<Wait>) {
        let module = self.module;
        let graph = self.graph;
        let resource = &module[id];
        if resource.mode == ResourceMode::Action {
            return;
        }
        let parts = [Some(graph.repetition(id)), graph.preconditions(id)];
        for node in parts.into_iter().flatten().chain(graph.arguments(id)) {
            waits.extend(self.references(node));
        }
        // In these places, a resource may name itself.
        let triggers = module.lifecycle_argument(resource, "replace_triggered_by");
        let later = self.references(graph.body(id));
        let later = later
            .chain(self.listed(resource.depends_on))
            .chain(self.listed(triggers));
        waits.extend(later.filter(|wait| wait.target != Vertex::Resource(id)));

        let imports = self.imports.get_or_init(|| self.find_imports());
        for import in imports.get(&id).into_iter().flatten() {
            waits.extend(self.references(*import));
        }
        if self.depth > 0 || !module.providers.is_empty() {
            let chosen = resource
                .provider_argument
                .and_then(|expr| module.provider_reference(expr));
            let name = ProviderName {
                local_name: resource.provider.clone(),
                alias: chosen.and_then(|chosen| chosen.name.alias),
            };
            waits.push(Wait::implied(self.provider(identity(module, &name))));
        }
    }

    fn find_imports(&self) -> FxHashMap<ResourceId, Vec<NodeId>> {
        let module = self.module;
        let mut imports: FxHashMap<_, Vec<_>> = FxHashMap::default();
        // Those of a called module do nothing.
        for (index, block) in module
            .other_blocks
            .iter()
            .enumerate()
            .filter(|_| self.depth == 0)
        {
            let to = block
                .argument("to")
                .filter(|_| block.block.kind.text == "import");
            let address = to.and_then(|to| StateAddress::read(module, to).ok());
            let object: Option<&ObjectName> =
                address.as_ref().map(|address| &address.segments[0].object);
            if let Some(resource) = object.and_then(|object| module.resource_named(object)) {
                imports
                    .entry(resource)
                    .or_default()
                    .push(self.graph.other_block(index));
            }
        }
        imports
    }

    fn provider(&self, wanted: ProviderIdentity) -> Vertex {
        let module = self.module;
        let providers = self.providers.get_or_init(|| {
            let ids = module.provider_ids();
            ids.map(|id| (identity(module, &module[id].provider_name()), id))
                .collect()
        });
        match providers.get(&wanted) {
            Some(id) => Vertex::Provider(*id),
            None => Vertex::InheritedProvider(wanted),
        }
    }

    /// What one output of a call waits for, or else the whole call.
    fn add_call(&self, id: CallId, output: Option<&SmolStr>, waits: &mut Vec<Wait>) {
        let call = &self.module[id];
        waits.push(Wait::implied(Vertex::CallStart(id)));
        let argument = |index| Wait::implied(Vertex::CallArgument(id, index));
        if output.is_none() {
            waits.extend((0..call.arguments.len()).map(argument));
        }
        let Some(callee) = self.program.unit(self.id).callees[id.index()].module() else {
            return;
        };
        let called = self.program.module(callee);
        let output = match output.map(|name| called.output_id(name)) {
            Some(None) => return,
            found => found.flatten(),
        };
        let needs = self.needs(callee, output);
        for (index, given) in call.arguments.iter().enumerate() {
            let variable = called.variable_id(&given.name);
            if variable.is_some_and(|variable| needs.variables.contains(&variable)) {
                waits.push(argument(index));
            }
        }
        let Some(passed) = self.module.passed_providers(call) else {
            return;
        };
        for needed in &needs.providers {
            let mut entries = passed.iter();
            let entry = entries.find(|entry| identity(called, &entry.in_callee.name) == *needed);
            let given = match entry {
                Some(entry) => identity(self.module, &entry.in_caller.name),
                None if needed.alias.is_none() => needed.clone(),
                None => continue,
            };
            waits.push(Wait::implied(self.provider(given)));
        }
    }

    fn needs(&self, callee: ModuleId, output: Option<OutputId>) -> Rc<Needs> {
        if let Some(known) = self.summaries.needs.borrow().get(&(callee, output)) {
            return known.clone();
        }
        let Some(analysis) = self
            .program
            .evaluated(callee)
            .filter(|_| self.depth < MAX_DEPTH)
        else {
            return Rc::default();
        };
        let inner = Waits {
            depth: self.depth + 1,
            ..Waits::new(
                self.program,
                callee,
                &analysis.graph,
                self.precision,
                self.summaries,
            )
        };
        let needs = Rc::new(inner.needs_of(output));
        self.summaries
            .needs
            .borrow_mut()
            .insert((callee, output), needs.clone());
        needs
    }

    fn needs_of(&self, output: Option<OutputId>) -> Needs {
        let module = self.module;
        let mut pending = Vec::from_iter(output.map(Vertex::Output));
        if output.is_none() {
            // Nothing waits for the data source of a `check`.
            let resources = module
                .resource_ids()
                .filter(|id| module.enclosing_check(*id).is_none());
            pending.extend(resources.map(Vertex::Resource));
            pending.extend(module.call_ids().map(Vertex::CallEnd));
        }
        let mut seen = FxHashSet::default();
        let mut needs = Needs::default();
        while let Some(vertex) = pending.pop() {
            self.summaries.steps.update(|steps| steps + 1);
            if self.summaries.steps.get() > MAX_STEPS {
                break;
            }
            if !seen.insert(vertex.clone()) {
                continue;
            }
            pending.extend(self.of(&vertex).into_iter().map(|wait| wait.target));
            match vertex {
                Vertex::Variable(id) => _ = needs.variables.insert(id),
                Vertex::InheritedProvider(provider) => needs.providers.push(provider),
                _ => {}
            }
        }
        needs
    }
}

impl Wait {
    fn implied(target: Vertex) -> Wait {
        Wait {
            target,
            cause: None,
        }
    }
}

fn identity(module: &Module, name: &ProviderName) -> ProviderIdentity {
    ProviderIdentity {
        source: source_of(module, &name.local_name),
        alias: name.alias.clone(),
    }
}
