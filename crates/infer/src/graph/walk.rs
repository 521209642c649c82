//! Walks every expression that Terraform evaluates, keeping track of the names in scope.

use smol_str::SmolStr;
use tflint_module::{
    Argument, BlockRef, Condition, ExprRef, FileId, Module, Place, Repetition, ResourceId,
    Traversal,
};
use tflint_parser::{Block, Body, Expr, ExprId, Loop, Name, TemplatePart, Tree};

use super::{Edge, EdgeKind, Graph, Node, NodeId, ResourceArgument};
use crate::event::{Event, Evidence};
use crate::problem::Problem;
use crate::program::Program;
use crate::site::{Anchor, ModuleId, Site};

pub(super) struct Walker<'a> {
    program: &'a Program<'a>,
    pub id: ModuleId,
    pub module: &'a Module,
    pub graph: &'a mut Graph,
    pub events: Vec<Event>,
    pub scope: Vec<Binding>,
    pub repetition: Repetition,
    pub context: Context,
    /// Set by each `each` and `count`.
    pub reads_instance: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    /// Evaluated before the object exists.
    Configuration,
    /// Evaluated once the object exists, with `self` defined.
    Afterwards,
}

pub(super) struct Binding {
    pub name: SmolStr,
    pub collection: ExprId,
    pub is_used: bool,
    /// Of a dynamic block, as opposed to a `for`.
    pub is_iterator: bool,
    /// A bare object key that is spelt like this name.
    look_alike: Option<ExprRef>,
}

impl Binding {
    fn new(name: &SmolStr, collection: ExprId) -> Binding {
        Binding {
            name: name.clone(),
            collection,
            is_used: false,
            is_iterator: false,
            look_alike: None,
        }
    }
}

/// The parts of a well-formed `dynamic` block.
pub(crate) struct DynamicBlock<'a> {
    pub label: &'a Name,
    pub iterator: &'a SmolStr,
    pub for_each: ExprId,
    pub content: &'a Block,
}

impl<'a> DynamicBlock<'a> {
    pub fn read(block: &'a Block, tree: &'a Tree) -> Option<Self> {
        let label = block.labels.first()?;
        let iterator = match block
            .body
            .attribute("iterator")
            .map(|it| tree.expr(it.value))
        {
            None => &label.text,
            Some(Expr::Name(name) | Expr::String(name)) => name,
            Some(_) => return None,
        };
        let for_each = block.body.attribute("for_each")?.value;
        Some(DynamicBlock {
            label,
            iterator,
            for_each,
            content: block.body.blocks_named("content").next()?,
        })
    }
}

pub(super) fn resolve_all(program: &Program, id: ModuleId, graph: &mut Graph) -> Vec<Event> {
    let mut walker = Walker {
        program,
        id,
        module: program.module(id),
        graph,
        events: Vec::new(),
        scope: Vec::new(),
        repetition: Repetition::Single,
        context: Context::Configuration,
        reads_instance: false,
    };
    for node in walker.graph.ids() {
        walker.repetition = Repetition::Single;
        walker.context = Context::Configuration;
        walker.reads_instance = false;
        let start = walker.graph.edges.len() as u32;
        walker.node(walker.graph.node(node));
        let end = walker.graph.edges.len() as u32;
        walker.graph.edges_of.push(start..end);
        walker.graph.reads_instance.push(walker.reads_instance);
    }
    walker.events
}

impl Walker<'_> {
    pub fn report(&mut self, anchor: impl Into<Anchor>, problem: Problem, evidence: Evidence) {
        self.events.push(Event::new(
            Site {
                module: self.id,
                anchor: anchor.into(),
            },
            problem,
            evidence,
        ));
    }

    fn depend_on(&mut self, target: NodeId, kind: EdgeKind) {
        self.graph.edges.push(Edge { target, kind });
    }

    fn node(&mut self, node: Node) {
        let module = self.module;
        match node {
            // Its edges follow from the references to the resource.
            Node::Configured(_) => {}
            Node::Variable(_) | Node::Workspace => {}
            Node::Local(id) => self.expr(module[id].value),
            Node::Repetition(id) => self.exprs(module[id].repetition.expr()),
            Node::Resource(id) if self.program.state_read(self.id, &module[id]).is_some() => {
                self.state_reader(id)
            }
            Node::Resource(id) => self.depend_on(self.graph.repetition(id), EdgeKind::Value),
            Node::Preconditions(id) => {
                self.depend_on(self.graph.repetition(id), EdgeKind::Value);
                self.repetition = module[id].repetition;
                self.conditions(&module[id].preconditions);
            }
            Node::ResourceArgument(id, argument) => self.resource_argument(id, argument),
            Node::ResourceBody(id) => self.resource_body(id),
            Node::Call(id) => {
                let call = &module[id];
                self.exprs(call.source_argument);
                self.exprs(call.version);
                self.exprs(call.repetition.expr());
                self.depends_on(call.depends_on);
                self.repetition = call.repetition;
                self.contents(&call.arguments, &[]);
                let callee = self.program.unit(self.id).callees[id.index()].module();
                let callee = callee.and_then(|callee| self.program.evaluated(callee));
                if callee.is_some_and(|callee| callee.graph.reads_workspace()) {
                    self.depend_on(self.graph.workspace(), EdgeKind::Value);
                }
            }
            Node::Output(id) => {
                let output = &module[id];
                self.exprs(output.value);
                self.depends_on(output.depends_on);
                self.conditions(&output.preconditions);
            }
            Node::Validation(id) => {
                self.depend_on(self.graph.variable(id), EdgeKind::Value);
                self.conditions(&module[id].validations);
            }
            Node::Provider(id) => {
                let provider = &module[id];
                self.exprs(provider.repetition.expr());
                self.repetition = provider.repetition;
                self.contents(&provider.arguments, &provider.blocks);
            }
            Node::OtherBlock(index) => self.other_block(&module.other_blocks[index as usize]),
        }
    }

    /// Its arguments decide whose outputs it has. Their own nodes report what is wrong with them.
    fn state_reader(&mut self, id: ResourceId) {
        let reader = &self.module[id];
        let known_events = self.events.len();
        let known_edges = self.graph.edges.len();
        self.depend_on(self.graph.repetition(id), EdgeKind::Value);
        self.repetition = reader.repetition;
        self.contents(&reader.arguments, &[]);
        self.events.truncate(known_events);
        for edge in &mut self.graph.edges[known_edges..] {
            edge.kind = EdgeKind::Value;
        }
    }

    fn resource_argument(&mut self, id: ResourceId, argument: ResourceArgument) {
        let resource = &self.module[id];
        self.repetition = resource.repetition;
        match argument {
            ResourceArgument::Attribute(index) => {
                self.expr(resource.arguments[index as usize].value)
            }
            ResourceArgument::Block(index) => {
                let nested = &resource.blocks[index as usize];
                self.block(nested.file, &nested.block);
            }
        }
        // An argument that is the same in every instance only needs there to be one.
        let kind = if self.reads_instance {
            EdgeKind::Value
        } else {
            EdgeKind::Order
        };
        self.depend_on(self.graph.repetition(id), kind);
        if let Some(preconditions) = self.graph.preconditions(id) {
            self.depend_on(preconditions, EdgeKind::Order);
        }
    }

    fn resource_body(&mut self, id: ResourceId) {
        let resource = &self.module[id];
        self.depend_on(self.graph.repetition(id), EdgeKind::Value);
        self.depends_on(resource.depends_on);
        if let Some(preconditions) = self.graph.preconditions(id) {
            self.depend_on(preconditions, EdgeKind::Value);
        }
        for argument in self.graph.arguments(id) {
            self.depend_on(argument, EdgeKind::Order);
        }
        self.repetition = resource.repetition;
        self.context = Context::Afterwards;
        self.conditions(&resource.postconditions);
        for provisioning in &resource.provisioning {
            self.body(
                provisioning.file,
                &provisioning.block.body,
                &["when", "on_failure"],
            );
        }
    }

    fn other_block(&mut self, it: &BlockRef) {
        let body = &it.block.body;
        let attribute = |name| {
            body.attribute(name).map(|attribute| ExprRef {
                file: it.file,
                id: attribute.value,
            })
        };
        match it.block.kind.text.as_str() {
            "check" => body
                .blocks_named("assert")
                .for_each(|assert| self.body(it.file, &assert.body, &[])),
            "import" => {
                self.exprs(attribute("for_each"));
                self.repetition =
                    attribute("for_each").map_or(Repetition::Single, Repetition::ForEach);
                self.exprs(attribute("id"));
                self.exprs(attribute("identity"));
                let tree = &self.module.file(it.file).tree;
                let target = attribute("to").and_then(|to| Traversal::read(tree, to.id));
                for id in target.iter().flat_map(Traversal::computed_keys) {
                    self.expr(ExprRef { file: it.file, id });
                }
            }
            _ => {}
        }
    }

    /// Only the names are checked: nothing is read from them.
    fn depends_on(&mut self, list: Option<ExprRef>) {
        let Some(list) = list else { return };
        let (edges, events) = (self.graph.edges.len(), self.events.len());
        if let Expr::Tuple(items) = self.module.expr(list) {
            // Anything else is reported as an invalid address.
            let tree = &self.module.file(list.file).tree;
            let addresses = items
                .iter()
                .filter(|item| Traversal::read(tree, **item).is_some());
            addresses.for_each(|item| self.expr(list.with(*item)));
        }
        self.graph.edges.truncate(edges);
        let raised = self.events.split_off(events);
        self.events.extend(
            raised
                .into_iter()
                .filter(|it| matches!(it.problem, Problem::Reference(_))),
        );
    }

    fn conditions(&mut self, conditions: &[Condition]) {
        for it in conditions {
            self.expr(it.condition);
            self.exprs(it.error_message);
        }
    }

    fn contents(&mut self, arguments: &[Argument], blocks: &[BlockRef]) {
        arguments
            .iter()
            .for_each(|argument| self.expr(argument.value));
        blocks.iter().for_each(|it| self.block(it.file, &it.block));
    }

    fn body(&mut self, file: FileId, body: &Body, keywords: &[&str]) {
        for attribute in body
            .attributes
            .iter()
            .filter(|it| !keywords.contains(&it.name.text.as_str()))
        {
            self.expr(ExprRef {
                file,
                id: attribute.value,
            });
        }
        body.blocks.iter().for_each(|block| self.block(file, block));
    }

    fn block(&mut self, file: FileId, block: &Block) {
        if block.kind.text != "dynamic" {
            return self.body(file, &block.body, &[]);
        }
        let Some(dynamic) = DynamicBlock::read(block, &self.module.file(file).tree) else {
            return;
        };
        self.expr(ExprRef {
            file,
            id: dynamic.for_each,
        });
        self.scope.push(Binding {
            is_iterator: true,
            ..Binding::new(dynamic.iterator, dynamic.for_each)
        });
        self.exprs(block.body.attribute("labels").map(|labels| ExprRef {
            file,
            id: labels.value,
        }));
        let start = self.events.len();
        self.body(file, &dynamic.content.body, &[]);
        let content = Place {
            file,
            span: dynamic.content.span,
        };
        self.graph
            .on_expansion
            .extend(self.events.drain(start..).map(|event| (content, event)));
        self.scope.pop();
    }

    fn exprs(&mut self, expr: Option<ExprRef>) {
        expr.into_iter().for_each(|expr| self.expr(expr));
    }

    pub fn expr(&mut self, at: ExprRef) {
        match self.module.expr(at) {
            Expr::Name(_) | Expr::Attribute { .. } | Expr::Index { .. } => self.traversal(at),
            Expr::Key(name) => {
                if let Some(binding) = self.scope.iter_mut().rfind(|binding| binding.name == *name)
                {
                    binding.look_alike.get_or_insert(at);
                }
            }
            Expr::Template(parts) => self.template(at, parts),
            // Its second argument is a type.
            Expr::Call(call) if matches!(call.name.text.as_str(), "convert" | "core::convert") => {
                self.exprs(call.arguments.first().map(|value| at.with(*value)));
            }
            Expr::For(it) => self.looping(at, &it.head, |walker| {
                [it.key, Some(it.value), it.filter]
                    .into_iter()
                    .flatten()
                    .for_each(|id| walker.expr(at.with(id)));
            }),
            other => other.for_each_child(&mut |child| self.expr(at.with(child))),
        }
    }

    fn template(&mut self, at: ExprRef, parts: &[TemplatePart]) {
        for part in parts {
            match part {
                TemplatePart::Text(_) => {}
                TemplatePart::Interpolation(id) => self.expr(at.with(*id)),
                TemplatePart::If {
                    condition,
                    then,
                    otherwise,
                } => {
                    self.expr(at.with(*condition));
                    self.template(at, then);
                    self.template(at, otherwise);
                }
                TemplatePart::For { head, body } => {
                    self.looping(at, head, |walker| walker.template(at, body))
                }
            }
        }
    }

    fn looping(&mut self, at: ExprRef, head: &Loop, body: impl FnOnce(&mut Self)) {
        self.expr(at.with(head.collection));
        let outer = self.scope.len();
        self.scope.extend(
            head.key
                .iter()
                .chain([&head.value])
                .map(|name| Binding::new(&name.text, head.collection)),
        );
        body(self);
        // `{ name = name }` is an idiom; a variable that is only ever spelt as a key is a slip.
        while self.scope.len() > outer {
            if let Some(Binding {
                name,
                is_used: false,
                look_alike: Some(key),
                ..
            }) = self.scope.pop()
            {
                self.report(key, Problem::LiteralKey { name }, Evidence::MayBeIntended);
            }
        }
    }
}
