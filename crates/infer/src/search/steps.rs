//! Evaluates just the steps that the search asks for, and again only once an input of theirs
//! has changed.
//!
//! A step is a node of the graph, or a part of one. A call's own step only counts its instances,
//! which have the callee's outputs for any input.

use smallvec::SmallVec;
use tflint_module::{CallId, ExprRef, OutputId, VariableId};
use tflint_types::{Origin, Shape, Value};

use super::probe::null_blocker;
use super::tag::{Relation, Tag, blocker, deep_blocker, inventor, is_open};
use crate::analysis::Analysis;
use crate::eval::{Evaluator, Raised};
use crate::graph::{Node, NodeId, repetition_expr};
use crate::instance::{Run, Values};
use crate::site::ModuleId;

/// The graph's nodes come first, with their own numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct StepId(u32);

impl StepId {
    pub fn of(node: NodeId) -> StepId {
        StepId(node.0)
    }

    fn index(self) -> usize {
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
    analysis: &'a Analysis,
    parts: Vec<Step>,
    /// Each of these is by step.
    operands: Vec<SmallVec<[StepId; 4]>>,
    users: Vec<SmallVec<[StepId; 4]>>,
    values: Values,
    raised: Vec<Vec<Raised>>,
    is_stale: Vec<bool>,
}

impl<'a> Steps<'a> {
    /// Each starts with its value for any input.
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
        let mut values = analysis.for_any_input.values.clone();
        values.resize(count, None);
        let mut steps = Steps {
            id,
            analysis,
            parts,
            operands: Vec::with_capacity(count),
            users: vec![SmallVec::new(); count],
            values,
            raised: vec![Vec::new(); count],
            is_stale: vec![false; count],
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

    pub fn ids(&self) -> impl Iterator<Item = StepId> + use<> {
        (0..self.values.len() as u32).map(StepId)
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

    pub fn value(&self, id: StepId) -> Option<&Value> {
        self.values[id.index()].as_ref()
    }

    pub fn raised(&self, id: StepId) -> &[Raised] {
        &self.raised[id.index()]
    }

    pub fn is_stale(&self, id: StepId) -> bool {
        self.is_stale[id.index()]
    }

    pub fn users(&self, id: StepId) -> &[StepId] {
        &self.users[id.index()]
    }

    /// Returns the number of steps looked at, as a measure of the work.
    pub fn set_variable(&mut self, variable: VariableId, value: Value) -> usize {
        let step = StepId::of(self.analysis.graph.variable(variable));
        self.values[step.index()] = Some(value);
        let mut pending: SmallVec<[StepId; 16]> = SmallVec::from_slice(&[step]);
        let mut work = 0;
        while let Some(changed) = pending.pop() {
            work += self.users[changed.index()].len();
            for &user in &self.users[changed.index()] {
                if !std::mem::replace(&mut self.is_stale[user.index()], true) {
                    pending.push(user);
                }
            }
        }
        work
    }

    /// Brings a step up to date, after what it reads.
    pub fn refresh(&mut self, run: &mut Run, id: StepId) {
        let mut path: SmallVec<[(StepId, usize); 16]> = SmallVec::new();
        if std::mem::take(&mut self.is_stale[id.index()]) {
            path.push((id, 0));
        }
        while let Some((step, next)) = path.last_mut() {
            let step = *step;
            let Some(&operand) = self.operands[step.index()].get(*next) else {
                self.evaluate(run, step);
                path.pop();
                continue;
            };
            *next += 1;
            if std::mem::take(&mut self.is_stale[operand.index()]) {
                // On a cycle, its old value must not be read.
                self.values[operand.index()] = None;
                path.push((operand, 0));
            }
        }
    }

    /// What a step raises under another setting of the probe. Its own results stay as they were.
    pub fn try_out(&mut self, run: &mut Run, id: StepId) -> Vec<Raised> {
        let value = self.values[id.index()].clone();
        let raised = std::mem::take(&mut self.raised[id.index()]);
        self.evaluate(run, id);
        self.values[id.index()] = value;
        std::mem::replace(&mut self.raised[id.index()], raised)
    }

    fn find_operands(&self, id: StepId) -> SmallVec<[StepId; 4]> {
        let module = &self.analysis.module;
        let graph = &self.analysis.graph;
        let exprs: Vec<ExprRef> = match self.step(id) {
            Step::Node(node) => match graph.node(node) {
                _ if !graph.is_needed(node) => Vec::new(),
                Node::Call(call) => Vec::from_iter(repetition_expr(module[call].repetition)),
                Node::Configured(resource) => {
                    return SmallVec::from_slice(&[StepId::of(graph.resource(resource))]);
                }
                // Nothing reads these, and they run only after the plan or outside it.
                Node::ResourceBody(_) | Node::OtherBlock(_) => Vec::new(),
                _ => return graph.dependencies(node).map(StepId::of).collect(),
            },
            Step::CallArgument(call, index) => {
                let repetition = repetition_expr(module[call].repetition);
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

    fn evaluate(&mut self, run: &mut Run, id: StepId) {
        let module = &self.analysis.module;
        let graph = &self.analysis.graph;
        let node = self.node(id);
        let mut evaluator = Evaluator::new(run, self.id, graph, &self.values, node);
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
            Node::Repetition(resource) => repetition_expr(module[resource].repetition),
            Node::Call(call) => repetition_expr(module[call].repetition),
            _ => None,
        };
        let repetition = match graph.node(node) {
            Node::Resource(resource)
            | Node::Preconditions(resource)
            | Node::ResourceArgument(resource, _) => {
                self.values[graph.repetition(resource).index()].as_ref()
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
        self.raised[id.index()] = evaluator.raised;
        self.values[id.index()] = value;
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
