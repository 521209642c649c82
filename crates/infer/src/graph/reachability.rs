//! What a node or an expression depends on, at any depth.

use rustc_hash::FxHashSet;
use tflint_module::{BlockRef, CallId, ExprRef, Module, Place, ResourceId, VariableId};

use super::{Graph, Node, NodeId, Resolution};

impl Graph {
    /// The variables whose values can reach `exprs`, which lie in `node`. What decides their
    /// shape comes first.
    pub fn variables_behind(
        &self,
        module: &Module,
        exprs: Vec<ExprRef>,
        node: NodeId,
    ) -> Vec<VariableId> {
        let read = self.nodes_read(module, exprs, node);
        self.variables_among(self.with_dependencies(read)).collect()
    }

    pub fn variables_among(&self, nodes: Vec<NodeId>) -> impl Iterator<Item = VariableId> {
        nodes.into_iter().filter_map(|node| match self.node(node) {
            Node::Variable(id) => Some(id),
            _ => None,
        })
    }

    /// The nodes that `exprs`, which lie in `node`, read directly or through a loop variable.
    pub fn nodes_read(
        &self,
        module: &Module,
        mut exprs: Vec<ExprRef>,
        node: NodeId,
    ) -> Vec<NodeId> {
        let repetition = self.repetition_around(module, node);
        let mut seen = FxHashSet::default();
        let mut nodes = Vec::new();
        while let Some(expr) = exprs.pop() {
            let source = match self.resolution(expr) {
                Resolution::Node(node) => {
                    nodes.push(node);
                    continue;
                }
                Resolution::Bound(collection) => Some(expr.with(collection)),
                Resolution::Instance => repetition,
                _ => {
                    let mut visit = |child| exprs.push(expr.with(child));
                    module.expr(expr).for_each_child(&mut visit);
                    continue;
                }
            };
            exprs.extend(source.filter(|source| seen.insert(*source)));
        }
        nodes
    }

    /// The `count` or `for_each` of the block that `node` is part of.
    pub fn repetition_around(&self, module: &Module, node: NodeId) -> Option<ExprRef> {
        match self.node(node) {
            Node::ResourceBody(id) | Node::Preconditions(id) | Node::ResourceArgument(id, _) => {
                module[id].repetition.expr()
            }
            Node::Call(id) => module[id].repetition.expr(),
            _ => None,
        }
    }

    /// The module calls on which the declaration at `place` depends, itself included.
    pub fn calls_behind(&self, module: &Module, place: Place) -> Vec<CallId> {
        let as_call = |node| match self.node(node) {
            Node::Call(id) => Some(id),
            _ => None,
        };
        self.nodes_behind(module, place)
            .into_iter()
            .filter_map(as_call)
            .collect()
    }

    /// Likewise the resources.
    pub fn resources_behind(&self, module: &Module, place: Place) -> Vec<ResourceId> {
        let as_resource = |node| match self.node(node) {
            Node::Resource(id) | Node::ResourceBody(id) => Some(id),
            _ => None,
        };
        self.nodes_behind(module, place)
            .into_iter()
            .filter_map(as_resource)
            .collect()
    }

    fn nodes_behind(&self, module: &Module, place: Place) -> Vec<NodeId> {
        let holds_place = |node: &NodeId| {
            let whole = self.extent(module, *node);
            whole.is_some_and(|whole| whole.file == place.file && whole.span.contains(place.span))
        };
        self.with_dependencies(self.ids().filter(holds_place).collect())
    }

    /// The declarations that depend on one of the calls, those included.
    pub fn places_using(&self, module: &Module, calls: impl Iterator<Item = CallId>) -> Vec<Place> {
        let users = self.users();
        let calls = calls.map(|call| self.call(call)).collect();
        let nodes = reached_from(calls, |node| users[node.index()].iter().copied());
        nodes
            .into_iter()
            .filter_map(|node| self.extent(module, node))
            .collect()
    }

    /// By node, those that depend on it directly.
    pub(super) fn users(&self) -> Vec<Vec<NodeId>> {
        let mut users = vec![Vec::new(); self.nodes.len()];
        for user in self.ids() {
            for used in self.dependencies(user) {
                users[used.index()].push(user);
            }
        }
        users
    }

    /// The text of a whole declaration. `None` for a node that is only a part of one.
    fn extent(&self, module: &Module, node: NodeId) -> Option<Place> {
        let declaration: &BlockRef = match self.node(node) {
            Node::Local(id) => return Some(module.place(module[id].value)),
            Node::Call(id) => &module[id].declaration,
            Node::Output(id) => &module[id].declaration,
            Node::ResourceBody(id) => &module[id].declaration,
            Node::Provider(id) => &module[id].declaration,
            _ => return None,
        };
        Some(Place {
            file: declaration.file,
            span: declaration.block.span,
        })
    }

    /// `nodes` and all that they depend on, depth first and from the last.
    pub fn with_dependencies(&self, nodes: Vec<NodeId>) -> Vec<NodeId> {
        reached_from(nodes, |node| self.dependencies(node).rev())
    }

    /// What must be evaluated for `nodes`, in the order of evaluation.
    pub fn slice(&self, nodes: Vec<NodeId>) -> Vec<NodeId> {
        let needed: FxHashSet<NodeId> = self.with_dependencies(nodes).into_iter().collect();
        let order = self.order.iter().copied();
        order.filter(|node| needed.contains(node)).collect()
    }
}

/// The `pending` nodes and all that `next` leads to, depth first and from the last.
pub(super) fn reached_from<I: Iterator<Item = NodeId>>(
    mut pending: Vec<NodeId>,
    next: impl Fn(NodeId) -> I,
) -> Vec<NodeId> {
    let mut seen = FxHashSet::default();
    let mut reached = Vec::new();
    while let Some(node) = pending.pop() {
        if seen.insert(node) {
            reached.push(node);
            pending.extend(next(node));
        }
    }
    reached
}
