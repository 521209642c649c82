//! Evaluates a whole module for one set of inputs.

mod body;
mod calls;
mod conditions;
mod inputs;
mod outputs;
mod precedent;
mod repetition;
mod settling;

use std::cell::Cell;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use tflint_module::Place;
use tflint_types::{Reason, Value};

pub(crate) use calls::{Calls, outputs_object};
pub(crate) use inputs::Receiver;
pub(crate) use precedent::Precedent;

use crate::eval::{Evaluator, Raised};
use crate::plan::{Node, NodeId, Plan};
use crate::program::Program;
use crate::site::ModuleId;
use crate::trace::Trace;

/// The steps that one module may take for one set of inputs, the modules it calls included. Past it, loops run
/// once for all their elements, calls use the callee's summary, and large values widen to unknown.
const STEP_BUDGET: i64 = 2_000_000;

/// The values of a module's nodes.
pub(crate) type Values = Vec<Option<Value>>;

/// Values for some of a module's variables, by index.
pub(crate) type Bindings = Vec<(usize, Value)>;

/// What is shared while one module is evaluated, down through the modules that it calls.
pub(crate) struct Run<'p> {
    pub program: &'p Program<'p>,
    pub root: ModuleId,
    pub fuel: i64,
    pub has_hit_limit: bool,
    /// How many calls deep we are.
    pub depth: u32,
    pub template_depth: u32,
    pub calls: CallDepth,
    pub checks_names: bool,
    /// The content of each dynamic block that expanded while names were being checked.
    pub expanded: FxHashSet<Place>,
    pub trace: Option<Trace>,
    pub memo: Calls,
    /// By callee, its last evaluation.
    last_calls: FxHashMap<ModuleId, State>,
    glances_around: Cell<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CallDepth {
    /// A called module is evaluated again for its arguments.
    Evaluated,
    /// Its outputs are those for any input.
    Summarised,
}

impl<'p> Run<'p> {
    pub fn new(program: &'p Program<'p>, root: ModuleId) -> Self {
        let (calls, memo) = (CallDepth::Evaluated, Calls::default());
        Run {
            program,
            root,
            fuel: STEP_BUDGET,
            has_hit_limit: false,
            depth: 0,
            template_depth: 0,
            calls,
            checks_names: false,
            expanded: FxHashSet::default(),
            trace: None,
            memo,
            last_calls: FxHashMap::default(),
            glances_around: Cell::new(0),
        }
    }

    /// Notes that the result under way hangs on more than the values of its dependencies, so it is never taken over.
    pub fn glance_around(&self) {
        self.glances_around.update(|count| count + 1);
    }

    pub fn working_directory(&self) -> Option<&'p Path> {
        self.glance_around();
        self.program.working_directory(self.root)
    }

    pub fn has_fuel(&self) -> bool {
        self.fuel > 0
    }

    /// Starts the budget afresh, for the next set of inputs. A module that has spent it once gets little more.
    pub fn refuel(&mut self) {
        self.has_hit_limit |= !self.has_fuel();
        self.fuel = if self.has_fuel() { STEP_BUDGET } else { 0 };
    }
}

/// What an evaluation leaves for a later one to start from.
#[derive(Clone, Default)]
pub(crate) struct State {
    pub values: Values,
    /// By node: it was evaluated, and raised nothing.
    is_quiet: Vec<bool>,
    /// By setting of a resource: it raises nothing for these values.
    is_settled: Vec<bool>,
}

pub(crate) struct Instance {
    pub state: State,
    pub raised: Vec<Raised>,
}

/// Evaluates the module with `variables` bound. Given a `baseline`, only what they change is evaluated again.
pub(crate) fn evaluate(
    run: &mut Run,
    (id, plan): (ModuleId, &Plan),
    baseline: Option<&State>,
    mut precedent: Option<Precedent>,
    variables: impl IntoIterator<Item = (usize, Value)>,
) -> Instance {
    let mut values = baseline.map_or_else(|| vec![None; plan.nodes.len()], |it| it.values.clone());
    let mut is_settled = baseline.map_or_else(
        || vec![false; plan.settings.len()],
        |it| it.is_settled.clone(),
    );
    let mut has_changed = vec![false; plan.nodes.len()];
    for (index, value) in variables {
        has_changed[index] = values[index].as_ref() != Some(&value);
        values[index] = Some(value);
    }
    let (mut raised, mut is_quiet) = (Vec::new(), vec![false; plan.nodes.len()]);
    if baseline.is_some() && !has_changed.contains(&true) {
        return Instance {
            state: State {
                values,
                is_quiet,
                is_settled,
            },
            raised,
        };
    }
    run.fuel -= (plan.nodes.len() / 8) as i64;
    for &node in &plan.order {
        let is_stale =
            baseline.is_none() || plan.dependencies(node).any(|it| has_changed[it.index()]);
        if !is_stale || matches!(plan.nodes[node.index()], Node::Variable(_)) {
            continue;
        }
        // On a cycle, a dependency that comes later still has the baseline's value, which may not hold here.
        for later in plan.later_dependencies(node) {
            values[later.index()] = None;
        }
        if let Node::ResourceBody(index) = plan.nodes[node.index()] {
            settling::unsettle(plan, index, &has_changed, &mut is_settled);
            precedent
                .iter_mut()
                .for_each(|it| it.settle(plan, index, &values, &mut is_settled));
        }
        let value;
        (value, is_quiet[node.index()]) =
            match precedent.as_mut().and_then(|it| it.value(node, &values)) {
                Some(known) => (known.clone(), true),
                None => {
                    let mut evaluator = Evaluator::new(run, id, plan, &values, node);
                    evaluator.raised = raised;
                    let outcome =
                        evaluator.watch(|it| it.node(plan.nodes[node.index()], &mut is_settled));
                    raised = evaluator.raised;
                    outcome
                }
            };
        run.has_hit_limit |= value.as_ref().is_some_and(Value::holds_limit);
        has_changed[node.index()] =
            baseline.is_some_and(|baseline| baseline.values[node.index()] != value);
        values[node.index()] = value;
    }
    // What was cleared and did not need evaluating again is as it was.
    for cleared in plan.all_later_dependencies() {
        if let (None, Some(baseline)) = (&values[cleared.index()], baseline) {
            values[cleared.index()].clone_from(&baseline.values[cleared.index()]);
        }
    }
    Instance {
        state: State {
            values,
            is_quiet,
            is_settled,
        },
        raised,
    }
}

impl Evaluator<'_, '_> {
    /// Also tells whether it was quiet: it raised nothing, and nothing but its dependencies had a say in that.
    fn watch<T>(&mut self, compute: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let before = (self.raised.len(), self.run.glances_around.get());
        let result = compute(self);
        (
            result,
            before == (self.raised.len(), self.run.glances_around.get()) && self.run.has_fuel(),
        )
    }

    fn node(&mut self, node: Node, is_settled: &mut [bool]) -> Option<Value> {
        let module = self.module;
        match node {
            Node::Variable(_) => None,
            Node::Local(index) => Some(self.evaluate(module.locals[index].value)),
            Node::Repetition(index) => self.repetition(module.resources[index].repetition),
            Node::Resource(index) => Some(self.resource(index)),
            Node::Call(index) => Some(self.module_call(index)),
            Node::Output(index) => Some(self.output(index)),
            Node::Validation(index) => Some(self.validation(index)),
            Node::ResourceBody(index) => {
                self.resource_body(index, is_settled);
                None
            }
            Node::Provider(index) => {
                self.provider_body(&module.providers[index]);
                None
            }
            Node::OtherBlock(index) => {
                self.other_block(&module.other_blocks[index]);
                None
            }
        }
    }

    /// The value of a node that is not evaluated yet, because it depends on the one that asks.
    pub(crate) fn value_on_cycle(&self, node: NodeId) -> Value {
        match self.plan.nodes[node.index()] {
            Node::Call(index) => self.call_for_any_input(index),
            _ => Value::unknown(Reason::Computed),
        }
    }
}
