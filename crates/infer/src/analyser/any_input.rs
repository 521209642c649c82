//! The first evaluation of a module, in which each variable may be anything that its type allows.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tflint_module::CallId;
use tflint_types::{Type, Value};

use super::Analyser;
use crate::analysis::{Analysis, Gaps, Version};
use crate::eval::{Evaluator, Raised};
use crate::graph::{Counterpart, Graph, NodeId};
use crate::instance::{PreviousEvaluation, Receiver, Run, Values, evaluate, outputs_object};
use crate::observers::with_observers;
use crate::problem::{Giver, Problem};
use crate::severity;
use crate::site::ModuleId;

/// What a module's `variable` blocks say, each list in their order.
#[derive(Default)]
struct Variables {
    constraints: Vec<Type>,
    defaults: Vec<Option<Value>>,
    any_values: Values,
    raised: Vec<Raised>,
}

impl<'p> Analyser<'p> {
    pub(super) fn for_any_input(
        mut run: Run<'p>,
        id: ModuleId,
        earlier: Option<&'p Analysis>,
    ) -> Self {
        let program = run.program;
        let module = program.module(id);
        let (mut graph, mut events) = Graph::new(program, id);
        let variables = declare_variables(&mut run, id, &graph);
        let (default_losses, mut raised): (Vec<_>, Vec<_>) = variables
            .raised
            .into_iter()
            .partition(|raised| matches!(raised.event.problem, Problem::Loss { .. }));

        let callee_versions = program.callee_versions(id);
        let earlier = earlier.and_then(|old| {
            let counterparts = counterparts(&graph, module, &callee_versions, old)?;
            Some((old, counterparts))
        });
        let previous = earlier
            .iter()
            .map(|(old, counterparts)| {
                PreviousEvaluation::before_edit(&old.for_any_input, counterparts)
            })
            .collect();
        run.checks_names = true;
        let instance = evaluate(
            &mut run,
            id,
            &graph,
            variables.any_values,
            &graph.order,
            previous,
        );
        run.checks_names = false;

        raised.extend(instance.raised);
        for Raised {
            mut event, reach, ..
        } in with_observers(raised).0
        {
            if !severity::counts_for_any_input(&event, reach) {
                continue;
            }
            event.evidence = severity::for_any_input(&event, reach);
            events.push(*event);
        }
        for (content, event) in graph.on_expansion.drain(..) {
            if run.expanded.contains(&content) {
                events.push(event);
            }
        }
        let analysis = Analysis {
            events: Vec::new(),
            gaps: Gaps::default(),
            flows: Default::default(),
            constraints: variables.constraints,
            defaults: variables.defaults,
            version: Version::fresh(),
            module: program.unit(id).module.clone(),
            callee_versions,
            outputs: outputs_object(module, &graph, &instance.evaluation.values),
            graph: Arc::new(graph),
            for_any_input: Arc::new(instance.evaluation),
            with_defaults: Arc::default(),
            with_values: None,
            stored_outputs: None,
            evidence_at: FxHashMap::default(),
            repeat_keys: FxHashMap::default(),
            weaknesses: FxHashMap::default(),
            is_search_complete: true,
            uses: Default::default(),
            call_cache: Arc::default(),
            is_exhausted: false,
        };
        let mut analyser = Analyser {
            run,
            id,
            module,
            analysis,
            earlier,
            default_losses,
        };
        for event in events {
            analyser.add(event);
        }
        analyser
    }
}

fn declare_variables(run: &mut Run, id: ModuleId, graph: &Graph) -> Variables {
    let module = run.program.module(id);
    let mut evaluator = Evaluator::new(run, id, graph, &[], NodeId(0));
    let mut variables = Variables::default();
    for variable in module.variable_ids() {
        evaluator.node = graph.variable(variable);
        let is_needed = graph.is_needed(evaluator.node);
        let constraint = match &module[variable].constraint {
            _ if !is_needed => Type::Unknown,
            Some(annotation) => evaluator.constraint(&annotation.ty),
            None => Type::Dynamic,
        };
        let receiver = Receiver::new(id, module, variable, &constraint, None);
        let default = module[variable].default.filter(|_| is_needed).map(|expr| {
            let value = evaluator.default_value(variable, expr);
            evaluator.give(&receiver, expr, value, Giver::Default)
        });
        variables.defaults.push(default);
        variables.any_values.push(Some(receiver.any_value()));
        variables.constraints.push(constraint);
    }
    variables.raised = evaluator.raised;
    variables
}

/// What each node was in the analysis `old`, if anything of that can be taken over.
fn counterparts(
    graph: &Graph,
    module: &tflint_module::Module,
    callee_versions: &[Option<Version>],
    old: &Analysis,
) -> Option<Vec<Counterpart>> {
    // What waits for a dynamic block to expand is found only by evaluating it.
    if !graph.on_expansion.is_empty() {
        return None;
    }
    let has_other_callee = |call: CallId| {
        let version = callee_versions[call.index()];
        version.is_none() || version != old.callee_versions[call.index()]
    };
    graph.counterparts(module, &old.graph, &old.module, has_other_callee)
}
