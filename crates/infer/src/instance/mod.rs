//! Evaluates a module for one set of inputs.

mod body;
mod call_cache;
mod call_parts;
mod calls;
mod conditions;
mod inputs;
mod outputs;
mod previous;
mod refusals;
mod repetition;
mod run;

use smallvec::SmallVec;
use tflint_module::VariableId;
use tflint_types::{Reason, Value};

pub(crate) use body::as_stored;
pub(crate) use call_cache::CallCache;
pub(crate) use calls::outputs_object;
pub(crate) use inputs::Receiver;
pub(crate) use previous::{Evaluation, PreviousEvaluation, Validity, Values};
pub(crate) use run::Run;

use crate::environment::Reuse;
use crate::eval::{Evaluator, Raised};
use crate::graph::{Graph, Node, NodeId};
use crate::site::ModuleId;

/// Values for some of a module's variables.
pub(crate) type Bindings = Vec<(VariableId, Value)>;

pub(crate) struct Instance {
    pub evaluation: Evaluation,
    pub raised: Vec<Raised>,
}

/// Evaluates `nodes`, in that order, given the values of all `variables`.
pub(crate) fn evaluate(
    run: &mut Run,
    id: ModuleId,
    graph: &Graph,
    variables: Values,
    nodes: &[NodeId],
    mut previous: SmallVec<[PreviousEvaluation; 3]>,
) -> Instance {
    if run.program.environment.reuse == Reuse::Off {
        previous.clear();
    }
    let mut values = variables;
    values.resize(graph.nodes.len(), None);
    let mut validities = vec![Validity::Never; graph.nodes.len()];
    let mut raised = Vec::new();
    run.fuel -= (graph.nodes.len() / 16) as i64;
    for &node in nodes {
        match graph.node(node) {
            Node::Variable(_) => continue,
            Node::Workspace => {
                values[node.index()] = Some(run.workspace_value());
                continue;
            }
            _ => {}
        }
        // What a caller's `depends_on` does to these is not among their operands.
        let is_postponed = run.postponed_by.is_some()
            && matches!(graph.node(node), Node::Configured(_) | Node::Call(_));
        let known = previous
            .iter_mut()
            .filter(|_| !is_postponed)
            .find_map(|previous| previous.result(graph, node, &values));
        let (value, validity) = match known {
            Some(known) => {
                run.limit_reuse(known.1);
                known
            }
            None => evaluate_node(run, id, graph, &values, node, &mut raised),
        };
        run.has_hit_limit |= value.as_ref().is_some_and(Value::holds_limit);
        values[node.index()] = value;
        validities[node.index()] = if is_postponed {
            Validity::Never
        } else {
            validity
        };
    }
    let evaluation = Evaluation {
        values,
        validity: validities,
    };
    Instance { evaluation, raised }
}

/// Adds what the node raises to `raised`.
fn evaluate_node(
    run: &mut Run,
    id: ModuleId,
    graph: &Graph,
    values: &Values,
    node: NodeId,
    raised: &mut Vec<Raised>,
) -> (Option<Value>, Validity) {
    let start = raised.len();
    let (value, validity) = run.with_validity(|run| {
        let mut evaluator = Evaluator::new(run, id, graph, values, node);
        let value = evaluator.node(graph.node(node));
        raised.append(&mut evaluator.raised);
        value
    });
    let is_quiet = raised.len() == start;
    (value, if is_quiet { validity } else { Validity::Never })
}

impl Evaluator<'_, '_> {
    pub(crate) fn node(&mut self, node: Node) -> Option<Value> {
        let module = self.module;
        match node {
            Node::Local(id) => return Some(self.evaluate(module[id].value)),
            Node::Repetition(id) => return self.repetition(module[id].repetition),
            Node::Resource(id) => return Some(self.resource(id)),
            Node::Configured(id) => return self.configured(id),
            Node::Call(id) => return Some(self.module_call(id)),
            Node::Output(id) => return Some(self.output(id)),
            Node::Validation(id) => return Some(self.validation(id)),
            Node::Preconditions(id) => return Some(self.preconditions(id)),
            Node::Workspace => return Some(self.run.workspace_value()),
            Node::Variable(_) => {}
            Node::ResourceArgument(id, argument) => return self.resource_argument(id, argument),
            Node::ResourceBody(id) => self.resource_body(id),
            Node::Provider(id) => self.provider_body(&module[id]),
            Node::OtherBlock(index) => self.other_block(&module.other_blocks[index as usize]),
        }
        None
    }

    /// The value of a node that is not evaluated yet, because it depends on the one that asks.
    pub(crate) fn value_on_cycle(&self, node: NodeId) -> Value {
        match self.graph.node(node) {
            Node::Call(id) => self.call_for_any_input(id),
            _ => Value::unknown(Reason::Computed),
        }
    }
}
