//! The parts of a module that the search evaluates one at a time.
//!
//! A step is a node of the graph, or a part of one. A call's own step only counts its instances,
//! which have the callee's outputs for any input.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use tflint_module::{CallId, ExprRef, OutputId, VariableId};
use tflint_types::{Origin, Shape, Value};

use super::hazard::null_blocker;
use super::tag::{Relation, Tag, blocker, deep_blocker, inventor, is_open};
use crate::analysis::Analysis;
use crate::eval::{Evaluator, Raised};
use crate::graph::Reference;
use crate::graph::{Node, NodeId, ResourceArgument};
use crate::instance::{Run, Values};
use crate::site::ModuleId;

/// The graph's nodes come first, with their own numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct StepId(u32);

impl StepId {
    pub fn of(node: NodeId) -> StepId {
        StepId(node.0)
    }

    pub fn new(index: usize) -> StepId {
        StepId(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy)]
pub(super) enum Step {
    Node(NodeId),
    /// By its place among the call's arguments.
    CallArgument(CallId, usize),
    OutputPreconditions(OutputId),
}

pub(super) struct Steps<'a> {
    id: ModuleId,
    pub analysis: &'a Analysis,
    parts: Vec<Step>,
    /// Each of these is by step.
    operands: Vec<SmallVec<[StepId; 4]>>,
    users: Vec<SmallVec<[StepId; 4]>>,
}

impl<'a> Steps<'a> {
    pub fn new(id: ModuleId, analysis: &'a Analysis) -> Self {
        let module = &analysis.module;
        let graph = &analysis.graph;
        let mut parts = Vec::new();
        for call in module
            .call_ids()
            .filter(|call| graph.is_needed(graph.call(*call)))
        {
            parts.extend(
                (0..module[call].arguments.len()).map(|index| Step::CallArgument(call, index)),
            );
        }
        let checked = module
            .output_ids()
            .filter(|output| !module[*output].preconditions.is_empty());
        parts.extend(checked.map(Step::OutputPreconditions));

        let count = graph.nodes.len() + parts.len();
        let mut steps = Steps {
            id,
            analysis,
            parts,
            operands: Vec::with_capacity(count),
            users: vec![SmallVec::new(); count],
        };
        for step in steps.ids() {
            let operands = steps.find_operands(step);
            for operand in &operands {
                steps.users[operand.index()].push(step);
            }
            steps.operands.push(operands);
        }
        steps
    }

    pub fn count(&self) -> usize {
        self.users.len()
    }

    pub fn ids(&self) -> impl Iterator<Item = StepId> + use<> {
        (0..self.count()).map(StepId::new)
    }

    pub fn of_variable(&self, variable: VariableId) -> StepId {
        StepId::of(self.analysis.graph.variable(variable))
    }

    pub fn step(&self, id: StepId) -> Step {
        match id.index().checked_sub(self.analysis.graph.nodes.len()) {
            Some(part) => self.parts[part],
            None => Step::Node(NodeId(id.0)),
        }
    }

    /// The node that a step is, or is part of.
    pub fn node(&self, id: StepId) -> NodeId {
        match self.step(id) {
            Step::Node(node) => node,
            Step::CallArgument(call, _) => self.analysis.graph.call(call),
            Step::OutputPreconditions(output) => self.analysis.graph.output(output),
        }
    }

    pub fn operands(&self, id: StepId) -> &[StepId] {
        &self.operands[id.index()]
    }

    /// What a step reads if only these of its expressions are evaluated.
    pub fn operands_of_parts(&self, id: StepId, parts: Vec<ExprRef>) -> Vec<StepId> {
        let graph = &self.analysis.graph;
        let mut nodes = graph.nodes_read(&self.analysis.module, parts, self.node(id));
        if let Node::ResourceArgument(resource, _) = graph.node(self.node(id)) {
            nodes.push(graph.repetition(resource));
            nodes.extend(graph.preconditions(resource));
        }
        nodes.into_iter().map(StepId::of).collect()
    }

    pub fn dependents(&self, variable: VariableId) -> FxHashSet<StepId> {
        let mut reached = FxHashSet::default();
        let mut pending = vec![self.of_variable(variable)];
        while let Some(step) = pending.pop() {
            if reached.insert(step) {
                pending.extend(&self.users[step.index()]);
            }
        }
        reached
    }

    /// A literal or a variable, handed to a resource as it is, holds no operation.
    fn is_inert(&self, node: Node) -> bool {
        let Node::ResourceArgument(resource, ResourceArgument::Attribute(index)) = node else {
            return false;
        };
        let value = self.analysis.module[resource].arguments[index as usize].value;
        let mut has_parts = false;
        self.analysis
            .module
            .expr(value)
            .for_each_child(&mut |_| has_parts = true);
        !has_parts || matches!(self.analysis.reference(value), Some(Reference::Variable(_)))
    }

    fn find_operands(&self, id: StepId) -> SmallVec<[StepId; 4]> {
        let module = &self.analysis.module;
        let graph = &self.analysis.graph;
        let exprs: Vec<ExprRef> = match self.step(id) {
            Step::Node(node) => match graph.node(node) {
                kind if !graph.is_needed(node) || self.is_inert(kind) => Vec::new(),
                Node::Call(call) => Vec::from_iter(module[call].repetition.expr()),
                Node::Configured(resource) => {
                    return SmallVec::from_slice(&[StepId::of(graph.resource(resource))]);
                }
                // Nothing reads these, and they run only after the plan or outside it.
                Node::ResourceBody(_) | Node::OtherBlock(_) => Vec::new(),
                _ => return graph.dependencies(node).map(StepId::of).collect(),
            },
            Step::CallArgument(call, index) => {
                let repetition = module[call].repetition.expr();
                repetition
                    .into_iter()
                    .chain([module[call].arguments[index].value])
                    .collect()
            }
            Step::OutputPreconditions(output) => module[output]
                .preconditions
                .iter()
                .map(|check| check.condition)
                .collect(),
        };
        graph
            .nodes_read(module, exprs, self.node(id))
            .into_iter()
            .map(StepId::of)
            .collect()
    }

    pub fn evaluate(
        &self,
        run: &mut Run,
        values: &Values,
        id: StepId,
    ) -> (Option<Value>, Vec<Raised>) {
        let module = &self.analysis.module;
        let graph = &self.analysis.graph;
        let node = self.node(id);
        let mut evaluator = Evaluator::new(run, self.id, graph, values, node);
        evaluator.probe().step = id;
        evaluator.probe().operands.clear();
        evaluator.probe().loop_blocker = None;
        let mut value = match (self.step(id), graph.node(node)) {
            (Step::CallArgument(call, index), _) => {
                evaluator.call_argument(call, index);
                None
            }
            (Step::OutputPreconditions(output), _) => {
                Some(Shape::Bool(evaluator.conditions(&module[output].preconditions)).into())
            }
            (Step::Node(_), Node::Call(call)) => Some(evaluator.call_instances(call)),
            (Step::Node(_), other) => evaluator.node(other),
        };

        let operands = std::mem::take(&mut evaluator.probe().operands);
        let own_repetition = match graph.node(node) {
            Node::Repetition(resource) => module[resource].repetition.expr(),
            Node::Call(call) => module[call].repetition.expr(),
            _ => None,
        };
        let repetition = match graph.node(node) {
            Node::Resource(resource)
            | Node::Preconditions(resource)
            | Node::ResourceArgument(resource, _) => {
                values[graph.repetition(resource).index()].as_ref()
            }
            _ => own_repetition
                .and(operands.first())
                .map(|operand| &operand.value),
        };
        if let Some((expr, tag)) = own_repetition.zip(repetition.and_then(null_blocker)) {
            evaluator.enter_file(expr.file);
            evaluator.note_hazard(expr.id, tag);
        }
        let instances = repetition
            .filter(|value| is_open(value))
            .and_then(deep_blocker);
        let guard = instances.or(evaluator.probe().loop_blocker);
        evaluator.note_guard(0, || guard);
        if let Some(value) = &mut value {
            let waiting = operands.iter().map(|operand| &operand.value);
            let origin = match graph.node(node) {
                Node::Resource(_) | Node::Call(_) => repetition.and_then(instances_tag),
                Node::Validation(_) | Node::Preconditions(_) | Node::Output(_) => {
                    instances.or_else(|| waiting.into_iter().find_map(blocker))
                }
                _ => None,
            };
            value.origin = origin.map_or(Origin::NONE, Tag::origin).or(value.origin);
        }
        evaluator.probe().operands = operands;
        (value, evaluator.raised)
    }
}

/// The tag of the instances that a `count` or a `for_each` gives.
fn instances_tag(repetition: &Value) -> Option<Tag> {
    let waiting = deep_blocker(repetition)
        .filter(|_| is_open(repetition) || repetition.as_sequence().is_some());
    waiting
        .map(|tag| Tag::new(tag.input, Relation::Computed))
        .or(inventor(repetition))
}
