//! A module as a graph: what each name refers to, and the order in which to evaluate the
//! declarations.

mod changes;
mod cycles;
mod focus;
mod order;
mod reachability;
mod read_back;
mod references;
mod resolution;
mod waits;
mod walk;

use std::ops::Range;

use rustc_hash::FxHashMap;
use tflint_module::{
    CallId, ExprRef, FileId, LocalId, Module, OutputId, Place, ProviderId, ResourceId, VariableId,
};

use crate::event::Event;
use crate::program::{Focus, Program};
use crate::providers::{ResourceSchema, resource_schemas};
use crate::site::ModuleId;

pub(crate) use changes::Counterpart;
pub(crate) use read_back::import_targets;
pub use resolution::Reference;
pub(crate) use resolution::Resolution;
pub(crate) use walk::DynamicBlock;

/// A place in [`Graph::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct NodeId(pub u32);

impl NodeId {
    fn new(index: usize) -> NodeId {
        NodeId(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One step of evaluation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Node {
    Variable(VariableId),
    /// `terraform.workspace`.
    Workspace,
    Local(LocalId),
    /// The instances of a resource, which depend on its `count` or `for_each` alone.
    Resource(ResourceId),
    Call(CallId),
    Output(OutputId),
    /// The instances of a resource with the arguments that are read back, or of a data source
    /// that may have to wait for apply.
    Configured(ResourceId),
    /// The `count` or `for_each` of a resource.
    Repetition(ResourceId),
    /// A resource's names, postconditions and provisioners. It comes after its other parts.
    ResourceBody(ResourceId),
    Provider(ProviderId),
    /// By its place in [`Module::other_blocks`].
    OtherBlock(u32),
    /// Whether the variable passes its validations.
    Validation(VariableId),
    /// Whether the resource passes its preconditions.
    Preconditions(ResourceId),
    ResourceArgument(ResourceId, ResourceArgument),
}

/// An argument or a block at the top of a resource, by its place in the resource's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ResourceArgument {
    Attribute(u32),
    Block(u32),
}

#[derive(Default)]
pub(crate) struct Graph {
    pub nodes: Vec<Node>,
    /// Dependencies first, except on a cycle.
    pub order: Vec<NodeId>,
    /// What is wrong with the references in a dynamic block's content. It counts only if the
    /// block expands.
    pub on_expansion: Vec<(Place, Event)>,
    /// By resource.
    pub schemas: Vec<Option<ResourceSchema>>,
    pub read_back: read_back::ReadBack,
    /// By node, whether it is within the module's [`Focus`].
    is_needed: Vec<bool>,
    /// By node, whether it mentions `each` or `count`.
    reads_instance: Vec<bool>,
    reads_workspace: bool,
    /// By file, then by expression.
    resolutions: Vec<Vec<Resolution>>,
    edges: Vec<Edge>,
    /// By node.
    edges_of: Vec<Range<u32>>,
    layout: Layout,
}

#[derive(Clone, Copy)]
struct Edge {
    target: NodeId,
    kind: EdgeKind,
}

#[derive(Clone, Copy, PartialEq)]
enum EdgeKind {
    /// The target is named by this expression.
    Reference(ExprRef),
    /// The target's value is read in some other way.
    Value,
    /// The target is only evaluated first.
    Order,
}

/// Where the nodes of each kind are. Variables come first, and resources' arguments last.
#[derive(Default)]
struct Layout {
    locals: usize,
    resources: usize,
    calls: usize,
    outputs: usize,
    repetitions: usize,
    bodies: usize,
    configured: usize,
    providers: usize,
    other_blocks: usize,
    workspace: usize,
    validations: FxHashMap<VariableId, NodeId>,
    preconditions: FxHashMap<ResourceId, NodeId>,
    /// By resource, and then the end of the last one's.
    arguments: Vec<usize>,
}

impl Graph {
    /// Also returns what is wrong with the references, whatever the input.
    pub fn new(program: &Program, id: ModuleId) -> (Graph, Vec<Event>) {
        let module = program.module(id);
        let (nodes, layout) = lay_out(module);
        let resolutions = module
            .files
            .iter()
            .map(|file| match file.role {
                tflint_module::FileRole::External => Vec::new(),
                _ => vec![Resolution::Nothing; file.tree.expr_count()],
            })
            .collect();
        let mut graph = Graph {
            order: Vec::new(),
            on_expansion: Vec::new(),
            schemas: Vec::new(),
            read_back: Default::default(),
            is_needed: vec![true; nodes.len()],
            reads_instance: Vec::with_capacity(nodes.len()),
            reads_workspace: false,
            resolutions,
            edges: Vec::with_capacity(2 * nodes.len()),
            edges_of: Vec::with_capacity(nodes.len()),
            layout,
            nodes,
        };
        let mut events = walk::resolve_all(program, id, &mut graph);
        let workspace = graph.workspace();
        graph.reads_workspace = graph.edges.iter().any(|edge| edge.target == workspace);
        graph.link_read_back(program, id);
        let mut order = order::dependencies_first(&graph);
        order.retain(|node| !graph.is_unread(*node));
        graph.order = order;
        events.extend(cycles::cycles(program, id, &graph));
        let unit = program.unit(id);
        if let Focus::CallsTo(wanted) = &unit.focus {
            graph.narrow_to_calls(&unit.callees, wanted);
        }
        graph.schemas = resource_schemas(program, id, |index| {
            let resource = ResourceId::new(index);
            graph.is_needed(graph.resource(resource)) || graph.is_needed(graph.body(resource))
        });
        (graph, events)
    }

    pub fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId::new)
    }

    pub fn node(&self, id: NodeId) -> Node {
        self.nodes[id.index()]
    }

    pub fn is_needed(&self, node: NodeId) -> bool {
        self.is_needed[node.index()]
    }

    pub fn reads_instance(&self, node: NodeId) -> bool {
        self.reads_instance[node.index()]
    }

    pub fn variable(&self, id: VariableId) -> NodeId {
        NodeId::new(id.index())
    }

    pub fn workspace(&self) -> NodeId {
        NodeId::new(self.layout.workspace)
    }

    /// Whether the module reads the workspace, or calls one that does.
    pub fn reads_workspace(&self) -> bool {
        self.reads_workspace
    }

    pub fn local(&self, id: LocalId) -> NodeId {
        NodeId::new(self.layout.locals + id.index())
    }

    pub fn resource(&self, id: ResourceId) -> NodeId {
        NodeId::new(self.layout.resources + id.index())
    }

    pub fn call(&self, id: CallId) -> NodeId {
        NodeId::new(self.layout.calls + id.index())
    }

    pub fn output(&self, id: OutputId) -> NodeId {
        NodeId::new(self.layout.outputs + id.index())
    }

    pub fn repetition(&self, id: ResourceId) -> NodeId {
        NodeId::new(self.layout.repetitions + id.index())
    }

    pub fn configured(&self, id: ResourceId) -> NodeId {
        NodeId::new(self.layout.configured + id.index())
    }

    pub fn body(&self, id: ResourceId) -> NodeId {
        NodeId::new(self.layout.bodies + id.index())
    }

    fn provider(&self, id: ProviderId) -> NodeId {
        NodeId::new(self.layout.providers + id.index())
    }

    fn other_block(&self, index: usize) -> NodeId {
        NodeId::new(self.layout.other_blocks + index)
    }

    pub fn validation(&self, id: VariableId) -> Option<NodeId> {
        self.layout.validations.get(&id).copied()
    }

    pub fn preconditions(&self, id: ResourceId) -> Option<NodeId> {
        self.layout.preconditions.get(&id).copied()
    }

    /// A resource's arguments, then its blocks.
    pub fn arguments(&self, id: ResourceId) -> impl Iterator<Item = NodeId> + use<> {
        let start = self.layout.arguments[id.index()];
        let end = self.layout.arguments[id.index() + 1];
        (start..end).map(NodeId::new)
    }

    pub fn resolutions(&self, file: FileId) -> &[Resolution] {
        self.resolutions
            .get(file.0 as usize)
            .map_or(&[], Vec::as_slice)
    }

    pub fn resolution(&self, expr: ExprRef) -> Resolution {
        let in_file = self.resolutions(expr.file);
        in_file.get(expr.id.0 as usize).copied().unwrap_or_default()
    }

    fn edges(&self, node: NodeId) -> &[Edge] {
        let range = &self.edges_of[node.index()];
        &self.edges[range.start as usize..range.end as usize]
    }

    /// The nodes that are evaluated before `node`.
    pub fn dependencies(&self, node: NodeId) -> impl DoubleEndedIterator<Item = NodeId> {
        self.edges(node).iter().map(|edge| edge.target)
    }

    /// Those dependencies whose values decide the result of `node`.
    pub fn operands(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let edges = self.edges(node).iter();
        edges
            .filter(|edge| edge.kind != EdgeKind::Order)
            .map(|edge| edge.target)
    }
}

fn lay_out(module: &Module) -> (Vec<Node>, Layout) {
    let mut nodes: Vec<Node> = module.variable_ids().map(Node::Variable).collect();
    let mut add = |more: &mut dyn Iterator<Item = Node>| {
        let start = nodes.len();
        nodes.extend(more);
        start
    };
    let mut layout = Layout {
        locals: add(&mut module.local_ids().map(Node::Local)),
        resources: add(&mut module.resource_ids().map(Node::Resource)),
        calls: add(&mut module.call_ids().map(Node::Call)),
        outputs: add(&mut module.output_ids().map(Node::Output)),
        repetitions: add(&mut module.resource_ids().map(Node::Repetition)),
        bodies: add(&mut module.resource_ids().map(Node::ResourceBody)),
        configured: add(&mut module.resource_ids().map(Node::Configured)),
        providers: add(&mut module.provider_ids().map(Node::Provider)),
        other_blocks: add(&mut (0..module.other_blocks.len() as u32).map(Node::OtherBlock)),
        workspace: add(&mut [Node::Workspace].into_iter()),
        ..Layout::default()
    };
    for id in module.variable_ids() {
        if !module[id].validations.is_empty() {
            layout.validations.insert(id, NodeId::new(nodes.len()));
            nodes.push(Node::Validation(id));
        }
    }
    for id in module.resource_ids() {
        if !module[id].preconditions.is_empty() {
            layout.preconditions.insert(id, NodeId::new(nodes.len()));
            nodes.push(Node::Preconditions(id));
        }
    }
    for id in module.resource_ids() {
        layout.arguments.push(nodes.len());
        let attributes = (0..module[id].arguments.len() as u32).map(ResourceArgument::Attribute);
        let blocks = (0..module[id].blocks.len() as u32).map(ResourceArgument::Block);
        for argument in attributes.chain(blocks) {
            nodes.push(Node::ResourceArgument(id, argument));
        }
    }
    layout.arguments.push(nodes.len());
    (nodes, layout)
}
