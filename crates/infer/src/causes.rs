//! Which inputs cause what an evaluation raised.

use rustc_hash::FxHashSet;
use smallvec::smallvec;
use tflint_module::{ExprRef, VariableId};
use tflint_types::Value;

use crate::analysis::Analysis;
use crate::eval::Raised;
use crate::event::Event;
use crate::graph::{Node, NodeId};
use crate::instance::{Bindings, Evaluation, Instance, PreviousEvaluation, Run, evaluate};
use crate::observers::with_observers;
use crate::problem::{Fault, Problem, Role};
use crate::severity;
use crate::site::ModuleId;

/// An event, with the variables of the evaluated module whose values reach it.
pub(crate) struct Caused {
    pub event: Event,
    pub variables: Vec<VariableId>,
    pub node: NodeId,
}

/// The events of an evaluation for particular inputs, and the observations that a caller may want.
pub(crate) fn for_particular_inputs(
    id: ModuleId,
    analysis: &Analysis,
    evaluation: &Evaluation,
    raised: Vec<Raised>,
) -> (Vec<Caused>, Vec<Raised>) {
    let graph = &analysis.graph;
    let mut rejected = None;
    let (raised, observations) = with_observers(raised);
    let mut caused = Vec::new();
    for Raised {
        mut event,
        reach,
        node,
        ..
    } in raised
    {
        let Some(evidence) = severity::for_particular_inputs(&event, reach) else {
            continue;
        };
        let known = analysis.evidence_at.get(&event.key());
        if known.is_some_and(|known| known.is_certain() || !evidence.is_certain()) {
            continue;
        }
        event.evidence = evidence;
        let variables =
            graph.variables_behind(&analysis.module, operands(id, analysis, &event), node);
        // Terraform stops at a failed validation, before anything that uses its variables.
        let is_validation = matches!(graph.node(node), Node::Validation(_));
        let rejected = rejected.get_or_insert_with(|| rejected_variables(analysis, evaluation));
        if is_validation || !variables.iter().any(|variable| rejected.contains(variable)) {
            caused.push(Caused {
                event: *event,
                variables,
                node,
            });
        }
    }
    (caused, observations)
}

/// The variables that a failed validation reads.
fn rejected_variables(analysis: &Analysis, evaluation: &Evaluation) -> FxHashSet<VariableId> {
    let graph = &analysis.graph;
    let has_failed = |node: &NodeId| {
        evaluation.values[node.index()]
            .as_ref()
            .and_then(Value::as_bool)
            == Some(false)
    };
    let validations = analysis
        .module
        .variable_ids()
        .filter_map(|variable| graph.validation(variable));
    let failed = validations.filter(has_failed).collect();
    graph
        .variables_among(graph.with_dependencies(failed))
        .collect()
}

/// The expressions of the module `id` whose values make the event.
fn operands(id: ModuleId, analysis: &Analysis, event: &Event) -> Vec<ExprRef> {
    let sites = event.callers.iter().chain([&event.site]);
    let own = sites.filter(|site| site.module == id);
    let mut exprs: Vec<ExprRef> = own.filter_map(|site| site.anchor.expr()).collect();
    // Whether an argument's value will do can hang on the other arguments.
    if let Problem::Unfit {
        role: Role::Argument { .. },
        fault: Fault::Value(_),
        ..
    } = event.problem
        && event.callers.is_empty()
        && let Some(&argument) = exprs.first()
        && let Some(call) = analysis.module.file(argument.file).tree.parent(argument.id)
    {
        exprs.push(argument.with(call));
    }
    exprs
}

/// The events that a call with the variables `passed` causes, beyond what the callee does alone.
pub(crate) fn for_call(
    run: &mut Run,
    id: ModuleId,
    callee: &Analysis,
    evaluation: &Evaluation,
    raised: Vec<Raised>,
    passed: &Bindings,
) -> Vec<Caused> {
    let (candidates, observations) = for_particular_inputs(id, callee, evaluation, raised);
    let is_passed = |variable: &VariableId| passed.iter().any(|(id, _)| id == variable);
    let mut events = Vec::new();
    for mut caused in candidates {
        // A condition that the defaults fail demands an argument, which this call has not given.
        let is_known = callee.evidence_at.contains_key(&caused.event.key())
            && !matches!(caused.event.problem, Problem::FailedCondition { .. });
        if is_known && !caused.variables.iter().any(is_passed) {
            continue;
        }
        // A change to data says by itself where the data came from.
        if caused.event.evidence.is_failure() {
            narrow_causes(run, id, callee, evaluation, &mut caused);
        }
        if is_known && !caused.variables.iter().any(is_passed) {
            continue;
        }
        caused.event.evidence = severity::for_given_inputs(caused.event.evidence);
        events.push(caused);
    }
    events.extend(observations.into_iter().map(|raised| Caused {
        event: *raised.event,
        variables: Vec::new(),
        node: raised.node,
    }));
    events
}

/// Keeps the variables that matter: the event goes away once their values are no longer known.
pub(crate) fn narrow_causes(
    run: &mut Run,
    id: ModuleId,
    analysis: &Analysis,
    evaluation: &Evaluation,
    caused: &mut Caused,
) {
    if caused.variables.len() < 2 {
        return;
    }
    // Among equals, the one that is nearest to the event stays.
    let order: Vec<VariableId> = caused.variables.iter().rev().copied().collect();
    let graph = &analysis.graph;
    let slice = graph.slice(vec![caused.node]);
    let mut latest: Option<Evaluation> = None;
    let mut needed = Vec::new();
    // Most variables do not matter, so many are tried at once and halved only if the event goes away.
    let (others, nearest) = order.split_at(order.len() - 1);
    let mut pending = vec![nearest, others];
    while let Some(tried) = pending.pop() {
        let current = latest.as_ref().unwrap_or(evaluation);
        let mut relaxed = current.values[..analysis.defaults.len()].to_vec();
        for variable in tried {
            relaxed[variable.index()] = Some(analysis.any_value(*variable));
        }
        let previous = smallvec![
            PreviousEvaluation::new(current),
            PreviousEvaluation::new(&analysis.for_any_input)
        ];
        let instance = run
            .has_fuel()
            .then(|| evaluate(run, id, graph, relaxed, &slice, previous));
        let remains = |instance: &Instance| {
            let mut raised = instance.raised.iter();
            raised.any(|raised| is_same_event(&raised.event, &caused.event))
        };
        match (instance.filter(remains), tried) {
            (Some(instance), _) => latest = Some(instance.evaluation),
            (None, [variable]) => needed.push(*variable),
            (None, _) => {
                let (first, second) = tried.split_at(tried.len() / 2);
                pending.extend([second, first]);
            }
        }
    }
    needed.reverse();
    if !needed.is_empty() {
        caused.variables = needed;
    }
}

fn is_same_event(new: &Event, old: &Event) -> bool {
    new.key() == old.key() && (new.evidence.is_certain() || !old.evidence.is_certain())
}
