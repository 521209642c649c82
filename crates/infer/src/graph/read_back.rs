//! Which arguments of a resource its readers need, and what a data source may have to wait for.
//!
//! A reference to a computed attribute depends on the resource's instances alone. Only one that
//! can see an argument leads to [`Node::Configured`], so an argument that nothing reads costs nothing.

use rustc_hash::{FxHashMap, FxHashSet};
use tflint_module::{
    CallId, ExprRef, Module, Repetition, Resource, ResourceId, ResourceMode, StateAddress,
};
use tflint_parser::{Expr, ExprId, Tree};

use super::{Edge, EdgeKind, Graph, Node, NodeId, Resolution};
use crate::program::Program;
use crate::site::ModuleId;

#[derive(Default)]
pub(crate) struct ReadBack {
    /// The arguments whose values are kept.
    arguments: FxHashSet<NodeId>,
    /// By data source or call, the references to resources and calls that it waits for.
    awaited: FxHashMap<NodeId, Vec<ExprRef>>,
    /// An imported resource exists before the first plan.
    pub(super) imported: FxHashSet<ResourceId>,
    /// Whether this module, or one below it, reads a data source.
    pub has_data_sources: bool,
}

impl ReadBack {
    pub fn is_kept(&self, argument: NodeId) -> bool {
        self.arguments.contains(&argument)
    }

    pub fn awaited(&self, node: NodeId) -> &[ExprRef] {
        self.awaited.get(&node).map_or(&[], Vec::as_slice)
    }

    pub fn is_imported(&self, resource: ResourceId) -> bool {
        self.imported.contains(&resource)
    }
}

impl Graph {
    /// Runs once the references are resolved.
    pub(super) fn link_read_back(&mut self, program: &Program, id: ModuleId) {
        let module = program.module(id);
        let mut is_read = vec![false; module.resources.len()];
        for index in 0..self.edges.len() {
            let Edge { target, kind } = self.edges[index];
            if let (Node::Resource(resource), EdgeKind::Reference(reference)) =
                (self.node(target), kind)
                && self.keep_arguments(
                    module,
                    resource,
                    attribute_read(module, resource, reference),
                )
            {
                let configured = self.configured(resource);
                self.edges[index].target = configured;
                self.resolutions[reference.file.0 as usize][reference.id.0 as usize] =
                    Resolution::Node(configured);
                is_read[resource.index()] = true;
            }
        }
        for resource in module.resource_ids() {
            if !module[resource].postconditions.is_empty() {
                let body = self.body(resource);
                self.keep_arguments(module, resource, None);
                self.add_operands(body, vec![self.configured(resource)]);
                self.reads_instance[body.index()] = true;
            } else if !is_read[resource.index()] {
                continue;
            }
            self.link_configured(module, resource);
        }
        for (call, callee) in module.call_ids().zip(&program.unit(id).callees) {
            let analysis = callee.module().and_then(|callee| program.evaluated(callee));
            if analysis.is_some_and(|callee| callee.graph.read_back.has_data_sources) {
                self.read_back.has_data_sources = true;
                self.link_call(module, call);
            }
        }
        let imported = import_targets(module)
            .filter_map(|target| module.resource_named(&target.segments[0].object));
        self.read_back.imported = imported.collect();
    }

    /// Whether reading `attribute`, or else the whole, needs more than the resource's instances.
    fn keep_arguments(&mut self, module: &Module, id: ResourceId, attribute: Option<&str>) -> bool {
        let resource = &module[id];
        if resource.mode != ResourceMode::Managed {
            return resource.mode == ResourceMode::Data;
        }
        let mut needs_argument = false;
        for (argument, node) in resource.arguments.iter().zip(self.arguments(id)) {
            if attribute.is_none_or(|name| argument.name == argument_behind(resource, name)) {
                self.read_back.arguments.insert(node);
                needs_argument = true;
            }
        }
        needs_argument
    }

    fn link_configured(&mut self, module: &Module, id: ResourceId) {
        let configured = self.configured(id);
        let mut operands = vec![self.resource(id), self.repetition(id)];
        if module[id].mode == ResourceMode::Data {
            self.read_back.has_data_sources = true;
            let mut awaited = self.listed_references(module, module[id].depends_on);
            for node in self.arguments(id).chain([self.repetition(id)]) {
                awaited.extend(self.references_to_managed(module, node));
            }
            operands.extend(self.awaited_resources(&awaited));
            self.read_back.awaited.insert(configured, awaited);
            let variable: Vec<NodeId> = self
                .arguments(id)
                .filter(|node| self.operands(*node).next().is_some())
                .collect();
            self.read_back.arguments.extend(variable);
        }
        let kept: Vec<NodeId> = self
            .arguments(id)
            .filter(|node| self.read_back.is_kept(*node))
            .collect();
        self.reads_instance[configured.index()] =
            kept.iter().any(|node| self.reads_instance(*node));
        operands.extend(kept);
        self.add_operands(configured, operands);
    }

    fn link_call(&mut self, module: &Module, call: CallId) {
        let awaited = self.listed_references(module, module[call].depends_on);
        if !awaited.is_empty() {
            let operands = self.awaited_resources(&awaited).collect();
            self.add_operands(self.call(call), operands);
            self.read_back.awaited.insert(self.call(call), awaited);
        }
    }

    fn references_to_managed(
        &self,
        module: &Module,
        node: NodeId,
    ) -> impl Iterator<Item = ExprRef> {
        self.edges(node)
            .iter()
            .filter_map(|edge| match (self.node(edge.target), edge.kind) {
                (Node::Resource(id) | Node::Configured(id), EdgeKind::Reference(reference))
                    if module[id].mode == ResourceMode::Managed =>
                {
                    Some(reference)
                }
                _ => None,
            })
    }

    /// The entries of a `depends_on` that name a whole resource or call.
    fn listed_references(&self, module: &Module, list: Option<ExprRef>) -> Vec<ExprRef> {
        let items = list.into_iter().flat_map(|list| module.list_items(list));
        items
            .filter(|item| matches!(self.resolution(*item), Resolution::Node(_)))
            .collect()
    }

    /// The nodes that tell whether the resources have instances.
    fn awaited_resources(&self, references: &[ExprRef]) -> impl Iterator<Item = NodeId> {
        references
            .iter()
            .filter_map(|reference| match self.reference(*reference)? {
                super::Reference::Resource(id) => Some(self.resource(id)),
                _ => None,
            })
    }

    /// A node's edges lie together, so they move to the end.
    fn add_operands(&mut self, node: NodeId, operands: Vec<NodeId>) {
        let old = self.edges_of[node.index()].clone();
        let start = self.edges.len() as u32;
        self.edges
            .extend_from_within(old.start as usize..old.end as usize);
        let kind = EdgeKind::Value;
        self.edges
            .extend(operands.into_iter().map(|target| Edge { target, kind }));
        self.edges_of[node.index()] = start..self.edges.len() as u32;
    }

    /// Whether the node is there only for readers that it does not have.
    pub(super) fn is_unread(&self, node: NodeId) -> bool {
        matches!(self.node(node), Node::Configured(_)) && self.edges(node).is_empty()
    }
}

pub(crate) fn import_targets(module: &Module) -> impl Iterator<Item = StateAddress> {
    let imports = module.other_blocks_named("import");
    imports.filter_map(|import| StateAddress::read(module, import.argument("to")?).ok())
}

/// The argument that an attribute of the resource shows.
fn argument_behind<'a>(resource: &Resource, attribute: &'a str) -> &'a str {
    match (resource.type_name.as_str(), attribute) {
        ("terraform_data", "output") => "input",
        _ => attribute,
    }
}

/// The one attribute that is read, as in `a.b.name`, `a.b[0].name` and `a.b[*].name`.
fn attribute_read(module: &Module, resource: ResourceId, reference: ExprRef) -> Option<&str> {
    let tree = &module.file(reference.file).tree;
    let parent = tree.parent(reference.id)?;
    let is_repeated = matches!(
        module[resource].repetition,
        Repetition::Count(_) | Repetition::ForEach(_)
    );
    match tree.expr(parent) {
        Expr::Attribute { name, .. } if !is_repeated => Some(&name.text),
        Expr::Index { base, .. } if is_repeated && *base == reference.id => {
            match tree.expr(tree.parent(parent)?) {
                Expr::Attribute { name, .. } => Some(&name.text),
                _ => None,
            }
        }
        Expr::Splat { each, .. } => first_attribute(tree, *each),
        _ => None,
    }
}

fn first_attribute(tree: &Tree, mut step: ExprId) -> Option<&str> {
    loop {
        step = match tree.expr(step) {
            Expr::Attribute { base, name } if *tree.expr(*base) == Expr::SplatItem => {
                return Some(&name.text);
            }
            Expr::Attribute { base, .. } | Expr::Index { base, .. } | Expr::Splat { base, .. } => {
                *base
            }
            _ => return None,
        };
    }
}
