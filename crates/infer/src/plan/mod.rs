//! A module as a graph: what each name refers to, and the order in which to evaluate the declarations.

mod changes;
mod focus;
mod order;
mod references;
mod walk;

use std::ops::Range;
use std::sync::Arc;

use tflint_module::{BlockRef, ExprRef, Module, Place};
use tflint_parser::ExprId;
use tflint_schemas::Block;

use crate::event::Event;
use crate::program::{Focus, Program};
use crate::providers::{Trust, resource_schemas};
use crate::site::ModuleId;

pub(crate) use changes::Change;
pub(crate) use walk::DynamicBlock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct NodeId(pub u32);

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One step of evaluation. Each holds an index into the module's list of that kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Node {
    Variable(usize),
    Local(usize),
    /// The instances of a resource, which depend on its `count` or `for_each` alone.
    Resource(usize),
    Call(usize),
    Output(usize),
    /// The `count` or `for_each` of a resource.
    Repetition(usize),
    ResourceBody(usize),
    Validation(usize),
    Provider(usize),
    OtherBlock(usize),
}

/// What an expression refers to. It is noted on the outermost node of the reference, such as `var.name`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Resolved {
    #[default]
    Nothing,
    Node(NodeId),
    /// A loop variable or an iterator, with the collection that it ranges over.
    Bound(ExprId),
    /// `each`, `count` or `self`.
    Instance,
    ModulePath,
    RootPath,
    SomeString,
    Unknown,
    /// Already reported.
    Invalid,
}

pub(crate) struct Plan {
    pub nodes: Vec<Node>,
    /// Dependencies first, except on a cycle.
    pub order: Vec<NodeId>,
    /// What is wrong with the references in a dynamic block's content, which counts only if the block expands.
    pub on_expansion: Vec<(Place, Event)>,
    /// By node, whether it is within the module's [`Focus`].
    is_needed: Vec<bool>,
    /// By resource.
    pub schemas: Vec<Option<(Arc<Block>, Trust)>>,
    pub settings: Vec<Setting>,
    /// By resource, the first of its settings: its arguments, then its blocks.
    first_settings: Vec<usize>,
    /// By file, then by expression.
    resolved: Vec<Vec<Resolved>>,
    edges: Vec<Edge>,
    edges_of: Vec<Range<u32>>,
    /// Sorted.
    back_edges: Vec<(NodeId, NodeId)>,
    starts: Starts,
}

/// An argument or a block at the top of a resource.
pub(crate) struct Setting {
    edges: Range<u32>,
    /// It mentions `each` or `count`.
    pub reads_instance: bool,
}

#[derive(Clone, Copy)]
struct Edge {
    target: NodeId,
    /// The reference, if it is one that Terraform's own graph orders by.
    ordered_by: Option<ExprRef>,
}

/// The first node of each kind. Variables come first.
#[derive(Clone, Copy, Default)]
struct Starts {
    locals: usize,
    resources: usize,
    calls: usize,
    outputs: usize,
    repetitions: usize,
    bodies: usize,
}

impl Plan {
    /// Also returns what is wrong with the references, whatever the input.
    pub fn new(program: &Program, id: ModuleId) -> (Plan, Vec<Event>) {
        let module = program.module(id);
        let mut nodes: Vec<Node> = (0..module.variables.len()).map(Node::Variable).collect();
        let mut add = |count: usize, node: fn(usize) -> Node| {
            let start = nodes.len();
            nodes.extend((0..count).map(node));
            start
        };
        let starts = Starts {
            locals: add(module.locals.len(), Node::Local),
            resources: add(module.resources.len(), Node::Resource),
            calls: add(module.calls.len(), Node::Call),
            outputs: add(module.outputs.len(), Node::Output),
            repetitions: add(module.resources.len(), Node::Repetition),
            bodies: add(module.resources.len(), Node::ResourceBody),
        };
        add(module.providers.len(), Node::Provider);
        add(module.other_blocks.len(), Node::OtherBlock);
        let validated = module
            .variables
            .iter()
            .enumerate()
            .filter(|(_, it)| !it.validations.is_empty());
        nodes.extend(validated.map(|(index, _)| Node::Validation(index)));

        let resolved = module
            .files
            .iter()
            .map(|file| vec![Resolved::Nothing; file.tree.expr_count()])
            .collect();
        let mut plan = Plan {
            order: Vec::new(),
            on_expansion: Vec::new(),
            schemas: Vec::new(),
            is_needed: vec![true; nodes.len()],
            settings: Vec::new(),
            first_settings: Vec::new(),
            resolved,
            edges: Vec::new(),
            edges_of: Vec::new(),
            back_edges: Vec::new(),
            starts,
            nodes,
        };
        let mut events = walk::resolve_all(id, module, &mut plan);
        (plan.order, plan.back_edges) = order::dependencies_first(&plan);
        events.extend(order::cycles(id, module, &plan));
        if let Focus::CallsTo(wanted) = &program.unit(id).focus {
            plan.narrow_to_calls(&program.unit(id).callees, wanted);
        }
        plan.schemas = resource_schemas(program, id, |it| {
            plan.is_needed(plan.resource(it)) || plan.is_needed(plan.body(it))
        });
        (plan, events)
    }

    pub fn is_needed(&self, node: NodeId) -> bool {
        self.is_needed[node.index()]
    }

    pub fn variable(&self, index: usize) -> NodeId {
        NodeId(index as u32)
    }

    pub fn local(&self, index: usize) -> NodeId {
        NodeId((self.starts.locals + index) as u32)
    }

    pub fn resource(&self, index: usize) -> NodeId {
        NodeId((self.starts.resources + index) as u32)
    }

    pub fn call(&self, index: usize) -> NodeId {
        NodeId((self.starts.calls + index) as u32)
    }

    pub fn output(&self, index: usize) -> NodeId {
        NodeId((self.starts.outputs + index) as u32)
    }

    pub fn repetition(&self, index: usize) -> NodeId {
        NodeId((self.starts.repetitions + index) as u32)
    }

    pub fn body(&self, index: usize) -> NodeId {
        NodeId((self.starts.bodies + index) as u32)
    }

    pub fn resolutions(&self, file: tflint_module::FileId) -> &[Resolved] {
        self.resolved
            .get(file.0 as usize)
            .map_or(&[], Vec::as_slice)
    }

    pub fn resolved(&self, expr: ExprRef) -> Resolved {
        self.resolutions(expr.file)
            .get(expr.id.0 as usize)
            .copied()
            .unwrap_or_default()
    }

    fn edges(&self, node: NodeId) -> &[Edge] {
        let range = &self.edges_of[node.index()];
        &self.edges[range.start as usize..range.end as usize]
    }

    pub fn dependencies(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        self.edges(node).iter().map(|edge| edge.target)
    }

    /// Where the settings of a resource are among [`Plan::settings`].
    pub fn settings_of(&self, resource: usize) -> Range<usize> {
        self.first_settings[resource]
            ..self
                .first_settings
                .get(resource + 1)
                .copied()
                .unwrap_or(self.settings.len())
    }

    pub fn dependencies_of_setting(
        &self,
        resource: usize,
        at: usize,
    ) -> impl Iterator<Item = NodeId> {
        let setting = &self.settings[at];
        let named = self.edges[setting.edges.start as usize..setting.edges.end as usize]
            .iter()
            .map(|edge| edge.target);
        named.chain(setting.reads_instance.then(|| self.repetition(resource)))
    }

    /// The variables whose values can reach `exprs`, which lie in `node`. What decides their shape comes first.
    pub fn variables_behind(
        &self,
        module: &Module,
        exprs: Vec<ExprRef>,
        node: NodeId,
    ) -> Vec<usize> {
        let repetition = match self.nodes[node.index()] {
            Node::ResourceBody(index) => walk::repetition_expr(module.resources[index].repetition),
            Node::Call(index) => walk::repetition_expr(module.calls[index].repetition),
            _ => None,
        };
        let mut seen_exprs = rustc_hash::FxHashSet::default();
        let (mut exprs, mut nodes) = (exprs, Vec::new());
        while let Some(expr) = exprs.pop() {
            match self.resolved(expr) {
                Resolved::Node(node) => nodes.push(node),
                Resolved::Bound(collection) => {
                    exprs.extend(Some(expr.with(collection)).filter(|it| seen_exprs.insert(*it)))
                }
                Resolved::Instance => exprs.extend(repetition.filter(|it| seen_exprs.insert(*it))),
                _ => module
                    .expr(expr)
                    .for_each_child(&mut |child| exprs.push(expr.with(child))),
            }
        }
        self.reachable(nodes, |node| match node {
            Node::Variable(index) => Some(index),
            _ => None,
        })
    }

    /// The module calls on which the declaration at `place` depends, itself included.
    pub fn calls_behind(&self, module: &Module, place: Place) -> Vec<usize> {
        let in_block = |it: &BlockRef| it.file == place.file && it.block.span.contains(place.span);
        let holds_place = |node: &NodeId| match self.nodes[node.index()] {
            Node::Local(index) => {
                let value = module.place(module.locals[index].value);
                value.file == place.file && value.span.contains(place.span)
            }
            Node::Call(index) => in_block(&module.calls[index].declaration),
            Node::Output(index) => in_block(&module.outputs[index].declaration),
            Node::ResourceBody(index) => in_block(&module.resources[index].declaration),
            Node::Provider(index) => in_block(&module.providers[index].declaration),
            _ => false,
        };
        self.reachable(
            (0..self.nodes.len() as u32)
                .map(NodeId)
                .filter(holds_place)
                .collect(),
            |node| match node {
                Node::Call(index) => Some(index),
                _ => None,
            },
        )
    }

    fn reachable(&self, nodes: Vec<NodeId>, pick: impl Fn(Node) -> Option<usize>) -> Vec<usize> {
        let reached = reached_from(nodes, |node| {
            self.edges(node).iter().rev().map(|edge| edge.target)
        });
        reached
            .into_iter()
            .filter_map(|node| pick(self.nodes[node.index()]))
            .collect()
    }

    pub fn all_later_dependencies(&self) -> impl Iterator<Item = NodeId> {
        self.back_edges.iter().map(|(_, target)| *target)
    }

    /// The dependencies that come after `node` in the order, because they are on a cycle with it.
    pub fn later_dependencies(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        paired_with(&self.back_edges, node)
    }
}

/// The `pending` nodes and all that `next` leads to, depth first and from the last.
fn reached_from<I: Iterator<Item = NodeId>>(
    mut pending: Vec<NodeId>,
    next: impl Fn(NodeId) -> I,
) -> Vec<NodeId> {
    let (mut seen, mut reached) = (rustc_hash::FxHashSet::default(), Vec::new());
    while let Some(node) = pending.pop() {
        if seen.insert(node) {
            reached.push(node);
            pending.extend(next(node));
        }
    }
    reached
}

/// The second node of each of the sorted `pairs` whose first is `node`.
fn paired_with(pairs: &[(NodeId, NodeId)], node: NodeId) -> impl Iterator<Item = NodeId> {
    let from = &pairs[pairs.partition_point(|(first, _)| *first < node)..];
    from.iter()
        .take_while(move |(first, _)| *first == node)
        .map(|(_, second)| *second)
}
