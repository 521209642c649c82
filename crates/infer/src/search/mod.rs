//! Searches for legal inputs that make a module fail.
//!
//! The module is evaluated with every input open. Where an operation may fail, the evaluation
//! tells which input it waits for. That input gets each of its telling values in turn, and so on,
//! until the operation is safe, is not reached, or surely fails. The evaluator is the only judge,
//! so no guard needs recognising, and an input that does not matter is never varied.

mod assignment;
mod fallbacks;
mod focus;
mod forwarded;
mod hazard;
mod hints;
mod inputs;
mod legality;
mod made_up;
mod memo;
mod probe;
mod results;
mod steps;
mod tag;
mod uneven;
mod verdict;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use tflint_module::{ExprRef, VariableId};
use tflint_parser::Expr;
use tflint_types::{Mapping, Requirement, Value};

pub(crate) use made_up::{Fill, barest, keyed};
pub(crate) use probe::Probe;
pub(crate) use tag::{Tag, element_origin, is_open, key_origin};
pub(crate) use verdict::{is_failure_of, is_outcome};

use crate::analysis::Analysis;
use crate::demand::Examples;
use crate::eval::Reach;
use crate::event::{Event, Evidence};
use crate::graph::Node;
use crate::instance::Run;
use crate::problem::{FallbackFault, Problem};
use crate::site::{ModuleId, Site};
use assignment::Assignment;
use focus::Focus;
use forwarded::Forwarded;
use hints::{Hint, Hints};
use inputs::{Choice, Inputs};
use results::Results;
use steps::{StepId, Steps};
use tag::{InputId, Relation};
use verdict::Verdict;

/// Every operation gets a few combinations of inputs. That settles nearly all of them.
const FIRST_ROUND: Budget = Budget {
    attempts: 10,
    steps_per_operation: 1_500,
    steps: 20_000,
    steps_per_expression: 6,
};
/// Those that are most often decided by several flags get more.
const SECOND_ROUND: Budget = Budget {
    attempts: 64,
    steps_per_operation: 3_000,
    steps: 4_000,
    steps_per_expression: 2,
};

struct Budget {
    /// The combinations of inputs that are tried for one operation.
    attempts: u32,
    steps_per_operation: i64,
    /// The steps of evaluation in any module, and for each of its expressions.
    steps: i64,
    steps_per_expression: i64,
}

/// An operation that may fail.
struct Hazard {
    step: StepId,
    site: ExprRef,
    /// It can fail only if this input is null.
    null_of: Option<InputId>,
    focus: OnceCell<Option<Rc<Focus>>>,
    /// Some condition stands between it and the inputs.
    is_guarded: bool,
    /// It depends on how many elements a collection has, beyond none or some.
    counts_elements: bool,
    attempts_left: u32,
    /// The steps that it has taken, and may take.
    spent: i64,
    allowance: i64,
    is_cut_short: bool,
    /// The smallest failing input so far.
    witness: Option<Witness>,
}

/// Values for the variables that decide a failure. `None` keeps the default.
#[derive(PartialEq)]
pub(crate) struct Witness {
    pub values: Vec<(VariableId, Option<Value>)>,
    /// How many defaults it replaces.
    cost: usize,
}

/// Values of a variable that may fail in its module, and that only a caller can bring about.
#[derive(Clone, Default)]
pub(crate) struct Weakness {
    fails_on_null: bool,
    /// It is a key of these.
    tables: Vec<Value>,
}

pub(crate) struct Outcome {
    /// Each operation that fails, with its smallest failing input.
    pub failures: Vec<(ExprRef, Witness)>,
    /// What is wrong whatever the other inputs are.
    pub events: Vec<Event>,
    pub weaknesses: FxHashMap<VariableId, Weakness>,
    /// The null of an omitted attribute can take the place of a default.
    pub null_may_override: bool,
    pub is_complete: bool,
}

struct Search<'a, 'r, 'p> {
    run: &'r mut Run<'p>,
    id: ModuleId,
    analysis: &'a Analysis,
    assignment: Assignment<'a>,
    steps: Steps<'a>,
    results: Results,
    hazards: Vec<Hazard>,
    /// By variable, the checks that may reject its value. Filled on demand.
    checks: Vec<Option<Vec<StepId>>>,
    outcome: Outcome,
}

pub(crate) fn search(run: &mut Run, id: ModuleId, analysis: &Analysis) -> Outcome {
    let mut outcome = search_with(run, id, analysis, None);
    outcome
        .failures
        .extend(forwarded::failures(run, id, analysis));
    outcome
}

/// With `forwarded`, only the nulls within that variable are tried.
fn search_with<'a>(
    run: &mut Run,
    id: ModuleId,
    analysis: &'a Analysis,
    forwarded: Option<Forwarded<'a>>,
) -> Outcome {
    let fuel = run.fuel;
    let had_hit_limit = run.has_hit_limit;
    run.probe = Some(Probe::default());
    let steps = Steps::new(id, analysis);
    let mut search = Search {
        run,
        id,
        analysis,
        assignment: Assignment::new(Inputs::new(analysis, forwarded)),
        results: Results::new(&steps),
        steps,
        hazards: Vec::new(),
        checks: vec![None; analysis.defaults.len()],
        outcome: Outcome {
            failures: Vec::new(),
            events: Vec::new(),
            weaknesses: FxHashMap::default(),
            null_may_override: false,
            is_complete: true,
        },
    };
    search.find_hazards();
    if let Some(forwarded) = forwarded {
        let inputs = &search.assignment.inputs;
        let is_within = |input| {
            inputs.get(input).variable == forwarded.variable && inputs.get(input).parent.is_some()
        };
        search
            .hazards
            .retain(|hazard| hazard.null_of.is_some_and(is_within));
    }
    let is_affordable = search.run.has_fuel();
    if is_affordable {
        search.explore_all();
    }
    let mut outcome = search.outcome;
    let mut hazards = search.hazards;
    hazards.sort_by_key(|hazard| hazard.witness.as_ref().map(|witness| witness.cost));
    outcome.is_complete = is_affordable
        && hazards
            .iter()
            .all(|hazard| !hazard.is_cut_short || hazard.witness.is_some());
    let hazards = hazards.into_iter();
    outcome
        .failures
        .extend(hazards.filter_map(|hazard| Some((hazard.site, hazard.witness?))));
    run.probe = None;
    run.fuel = fuel;
    run.has_hit_limit = had_hit_limit;
    outcome
}

impl Search<'_, '_, '_> {
    /// Evaluates every step that reads a variable, with all inputs open.
    fn find_hazards(&mut self) {
        self.run.probe.get_or_insert_default().hints = Some(Hints::default());
        self.open_variables();
        for step in self.steps.ids() {
            self.refresh(step);
        }
        let hints = self.run.probe.get_or_insert_default().hints.take();
        self.take_hints(hints.unwrap_or_default());
        let events = self.analysis.events.iter();
        let failures = events.filter(|event| event.evidence == Evidence::AlwaysFails);
        let broken: FxHashSet<Site> = failures.map(|event| event.site).collect();
        for step in self.steps.ids() {
            self.collect_hazards(step, &broken);
        }
        if !self.hazards.is_empty() {
            self.assignment.restrict_nulls();
            self.open_variables();
        }
    }

    fn open_variables(&mut self) {
        let variables = self.analysis.module.variable_ids();
        let values = variables.map(|variable| self.assignment.partial_value(variable));
        self.results.set_variables(values.collect());
    }

    fn take_hints(&mut self, mut hints: Hints) {
        for (id, hint) in hints.inputs {
            self.note_hint(id, &hint);
            self.assignment.inputs.take_hint(id, hint);
        }
        hints.fallbacks.dedup();
        for step in hints.fallbacks {
            self.check_fallbacks(step);
        }
        for (step, conditional, branch) in hints.uneven_branches {
            let witness = self.uneven_witness(branch, self.steps.node(step));
            self.outcome
                .failures
                .extend(witness.map(|witness| (conditional, witness)));
        }
    }

    fn note_hint(&mut self, id: InputId, hint: &Hint) {
        let input = self.assignment.inputs.get(id);
        match (hint, input.attribute) {
            (Hint::Overrides, Some(_)) => self.outcome.null_may_override |= input.admits_null(),
            (Hint::LookedUp(lookup), Some(attribute))
                if matches!(attribute.requirement, Requirement::Required) =>
            {
                let site = Site {
                    module: self.id,
                    anchor: (*lookup).into(),
                };
                let fault = FallbackFault::DeclaredAttribute {
                    name: attribute.name.clone(),
                    declared: attribute.origin,
                };
                self.outcome.events.push(Event::new(
                    site,
                    Problem::Fallback(fault),
                    Evidence::NeverWorks,
                ));
            }
            (Hint::KeyOf(table) | Hint::KeyOfIndirectly(table), None)
                if input.parent.is_none()
                    && table.as_mapping().is_some_and(Mapping::has_known_keys) =>
            {
                let weakness = self.outcome.weaknesses.entry(input.variable).or_default();
                weakness.tables.push(table.clone());
            }
            _ => {}
        }
    }

    /// An operation that is `broken` for every input needs no search.
    fn collect_hazards(&mut self, step: StepId, broken: &FxHashSet<Site>) {
        let mut seen = FxHashSet::default();
        for raised in self.results.raised(step).iter() {
            let Problem::Hazard { input } = raised.event.problem else {
                continue;
            };
            let Some((tag, site)) = Tag::of(input).zip(raised.event.site.anchor.expr()) else {
                continue;
            };
            let input = self.assignment.inputs.get(tag.input);
            let null_of = (tag.relation == Relation::Is).then_some(tag.input);
            if null_of.is_some() && !input.admits_null() {
                if input.parent.is_none() {
                    self.outcome
                        .weaknesses
                        .entry(input.variable)
                        .or_default()
                        .fails_on_null = true;
                }
            } else if !broken.contains(&raised.event.site)
                && !self.refuses_null(step, null_of)
                && seen.insert((site, null_of))
            {
                self.hazards.push(Hazard {
                    step,
                    site,
                    null_of,
                    focus: OnceCell::new(),
                    is_guarded: raised.reach == Reach::Guarded,
                    counts_elements: counts_elements(self.analysis.module.expr(site)),
                    attempts_left: 0,
                    spent: 0,
                    allowance: 0,
                    is_cut_short: false,
                    witness: None,
                });
            }
        }
    }

    /// A validation that fails on its variable being null, and never mentions null, is one way to refuse it.
    fn refuses_null(&self, step: StepId, null_of: Option<InputId>) -> bool {
        let Node::Validation(variable) = self.analysis.graph.node(self.steps.node(step)) else {
            return false;
        };
        let module = &self.analysis.module;
        let mut pending: Vec<ExprRef> = module[variable]
            .validations
            .iter()
            .map(|check| check.condition)
            .collect();
        while let Some(expr) = pending.pop() {
            if *module.expr(expr) == Expr::Null {
                return false;
            }
            module
                .expr(expr)
                .for_each_child(&mut |child| pending.push(expr.with(child)));
        }
        null_of.is_some_and(|input| input.index() == variable.index())
    }

    fn explore_all(&mut self) {
        let mut hazards: Vec<usize> = (0..self.hazards.len()).collect();
        self.explore_within(&FIRST_ROUND, hazards.clone());
        hazards.retain(|index| self.deserves_second_round(&self.hazards[*index]));
        self.explore_within(&SECOND_ROUND, hazards);
    }

    fn explore_within(&mut self, budget: &Budget, hazards: Vec<usize>) {
        let files = self.analysis.module.files.iter();
        let size: usize = files.map(|file| file.tree.expr_count()).sum();
        self.run.fuel = budget.steps + budget.steps_per_expression * size as i64;
        let mut by_null: BTreeMap<InputId, Vec<usize>> = BTreeMap::new();
        let mut others = Vec::new();
        for index in hazards {
            let hazard = &mut self.hazards[index];
            hazard.attempts_left = budget.attempts;
            hazard.allowance = hazard.spent + budget.steps_per_operation;
            hazard.is_cut_short = false;
            match hazard.null_of {
                Some(input) => by_null.entry(input).or_default().push(index),
                None => others.push(index),
            }
        }
        // Most hazards are a null under a test for it, which one evaluation settles.
        for (input, hazards) in by_null {
            self.with_choice(input, Choice::Null, |search| search.explore(hazards));
        }
        self.explore(others);
    }

    /// A key that is computed from made-up data seldom tells anything, however long it is varied.
    fn deserves_second_round(&self, hazard: &Hazard) -> bool {
        let module = &self.analysis.module;
        let is_promising = match module.expr(hazard.site) {
            Expr::Index { key, .. } => {
                let key = hazard.site.with(*key);
                matches!(module.expr(key), Expr::Number(_) | Expr::String(_))
                    || self.analysis.reference(key).is_some()
            }
            Expr::Conditional { .. } => false,
            _ => true,
        };
        hazard.is_cut_short && hazard.spent < FIRST_ROUND.steps_per_operation && is_promising
    }

    /// Judges the hazards `open` under the choices so far, and refines what they wait for.
    /// Those that wait for the same input share its refinements.
    fn explore(&mut self, mut open: Vec<usize>) {
        let cost = self.assignment.cost();
        open.retain(|index| self.may_attempt(*index, cost));
        let steps: Vec<(StepId, usize)> = open
            .iter()
            .map(|index| (self.hazards[*index].step, *index))
            .collect();
        let mut waiting: BTreeMap<InputId, (Vec<Choice>, Vec<usize>)> = BTreeMap::new();
        for group in steps.chunk_by(|a, b| a.0 == b.0) {
            let hazards: Vec<usize> = group.iter().map(|(_, index)| *index).collect();
            let fuel = self.run.fuel;
            let raised = self.raised_at(group[0].0, &hazards);
            let share = (fuel - self.run.fuel) / hazards.len() as i64;
            for index in hazards {
                self.hazards[index].spent += share;
                let (blockers, fails) = match self.judge(&self.hazards[index], &raised) {
                    Verdict::Harmless => continue,
                    Verdict::Fails => {
                        self.keep_if_legal(index);
                        continue;
                    }
                    Verdict::WaitsFor(blockers) => (blockers, false),
                    Verdict::FailsIfReached(guards) => (guards, true),
                };
                match blockers
                    .into_iter()
                    .find_map(|id| self.assignment.next_refinement(id))
                {
                    Some((input, choices)) => {
                        let (_, hazards) = waiting.entry(input).or_insert((choices, Vec::new()));
                        hazards.push(index);
                    }
                    None if fails && self.is_guarded_by_call(&self.hazards[index]) => {
                        self.keep_if_legal(index)
                    }
                    None => {}
                }
            }
        }
        for (input, (choices, hazards)) in waiting {
            for choice in choices {
                let mut hazards = hazards.clone();
                if choice == Choice::Length(2)
                    && !self.assignment.inputs.get(input).is_length_counted
                {
                    hazards.retain(|index| self.hazards[*index].counts_elements);
                }
                if !hazards.is_empty() {
                    self.with_choice(input, choice, |search| search.explore(hazards));
                }
            }
        }
    }

    /// Counts an attempt at a hazard, unless a smaller input is known or a limit is reached.
    fn may_attempt(&mut self, index: usize, cost: usize) -> bool {
        let hazard = &mut self.hazards[index];
        if hazard
            .witness
            .as_ref()
            .is_some_and(|best| best.cost <= cost)
        {
            return false;
        }
        let is_within_limits =
            hazard.attempts_left > 0 && hazard.spent < hazard.allowance && self.run.has_fuel();
        hazard.attempts_left = hazard.attempts_left.saturating_sub(1);
        hazard.is_cut_short |= !is_within_limits;
        is_within_limits
    }

    fn with_choice<T>(
        &mut self,
        input: InputId,
        choice: Choice,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let variable = self.assignment.inputs.get(input).variable;
        self.assignment.push(input, choice.clone());
        let value = || self.assignment.partial_value(variable);
        self.results
            .push(&self.steps, variable, (input, &choice), value);
        self.run.fuel -= 4;
        let result = work(self);
        self.results.pop();
        self.assignment.pop();
        result
    }

    fn refresh(&mut self, step: StepId) {
        self.results.refresh(&self.steps, self.run, step);
    }

    fn examples(&self) -> Examples<'_> {
        Examples::new(self.run.program, self.id, self.analysis)
    }
}

fn counts_elements(operation: &Expr) -> bool {
    matches!(operation, Expr::Call(call) if matches!(call.name.text.as_str(), "one" | "zipmap"))
}
