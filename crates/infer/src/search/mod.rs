//! Searches for legal inputs that make a module fail.
//!
//! The module is evaluated with every input open. Where an operation may fail, the evaluation
//! tells which input it waits for. That input gets each of its telling values in turn, and so on,
//! until the operation is safe, is not reached, or surely fails. The evaluator is the only judge,
//! so no guard needs recognising, and an input that does not matter is never varied.

mod assignment;
mod fallbacks;
mod focus;
mod hazard;
mod hints;
mod inputs;
mod legality;
mod probe;
mod steps;
mod tag;
mod uneven;
mod verdict;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use tflint_module::{ExprRef, VariableId};
use tflint_parser::Expr;
use tflint_types::{Mapping, Requirement, Value};

pub(crate) use probe::Probe;
pub(crate) use tag::{Tag, key_origin};
pub(crate) use verdict::{is_failure_of, is_outcome};

use crate::analysis::Analysis;
use crate::eval::Reach;
use crate::event::{Event, Evidence};
use crate::instance::Run;
use crate::problem::{FallbackFault, Problem};
use crate::site::{ModuleId, Site};
use assignment::Assignment;
use hints::{Hint, Hints};
use inputs::{Choice, Inputs};
use steps::{StepId, Steps};
use tag::{InputId, Relation};
use verdict::Verdict;

/// The steps of evaluation that the search may take in any module, and for each of its expressions.
const SEARCH_BUDGET: i64 = 4_000;
const SEARCH_BUDGET_PER_EXPRESSION: i64 = 3;
/// The combinations of inputs that are tried for one operation.
const MAX_ATTEMPTS: u32 = 48;

/// An operation that may fail.
struct Hazard {
    step: StepId,
    site: ExprRef,
    /// Some condition stands between it and the inputs.
    is_guarded: bool,
    /// It depends on how many elements a collection has, beyond none or some.
    counts_elements: bool,
    attempts: u32,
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
#[derive(Default)]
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
    analysis: &'a Analysis,
    assignment: Assignment<'a>,
    steps: Steps<'a>,
    hazards: Vec<Hazard>,
    /// By variable, the checks that may reject its value. Filled on demand.
    checks: Vec<Option<Vec<StepId>>>,
    outcome: Outcome,
}

pub(crate) fn search(run: &mut Run, id: ModuleId, analysis: &Analysis) -> Outcome {
    let fuel = run.fuel;
    let had_hit_limit = run.has_hit_limit;
    run.probe = Some(Probe::default());
    let mut search = Search {
        run,
        analysis,
        assignment: Assignment::new(Inputs::new(analysis)),
        steps: Steps::new(id, analysis),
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
    let files = analysis.module.files.iter();
    let size: usize = files.map(|file| file.tree.expr_count()).sum();
    let budget = SEARCH_BUDGET + SEARCH_BUDGET_PER_EXPRESSION * size as i64;
    search.run.fuel = search.run.fuel.min(budget);
    search.explore((0..search.hazards.len()).collect());

    let mut outcome = search.outcome;
    let hazards = search.hazards.into_iter();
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
        for variable in self.analysis.module.variable_ids() {
            self.update(variable);
        }
        let stale: Vec<StepId> = self
            .steps
            .ids()
            .filter(|step| self.steps.is_stale(*step))
            .collect();
        for step in &stale {
            self.steps.refresh(self.run, *step);
        }
        let hints = self.run.probe.get_or_insert_default().hints.take();
        self.take_hints(hints.unwrap_or_default());
        let events = self.analysis.events.iter();
        let failures = events.filter(|event| event.evidence == Evidence::AlwaysFails);
        let broken: FxHashSet<Site> = failures.map(|event| event.site).collect();
        for step in stale {
            self.collect_hazards(step, &broken);
        }
        self.assignment.allows_any_null = false;
        if !self.hazards.is_empty() {
            for variable in self.analysis.module.variable_ids() {
                self.update(variable);
            }
        }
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
                    module: self.run.root,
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
            (Hint::KeyOf(table), None)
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
        for raised in self.steps.raised(step) {
            let Problem::Hazard { input } = raised.event.problem else {
                continue;
            };
            let Some((tag, site)) = Tag::of(input).zip(raised.event.site.anchor.expr()) else {
                continue;
            };
            let input = self.assignment.inputs.get(tag.input);
            if tag.relation == Relation::Is && !input.admits_null() {
                if input.parent.is_none() {
                    self.outcome
                        .weaknesses
                        .entry(input.variable)
                        .or_default()
                        .fails_on_null = true;
                }
            } else if !broken.contains(&raised.event.site) && seen.insert(site) {
                self.hazards.push(Hazard {
                    step,
                    site,
                    is_guarded: raised.reach == Reach::Guarded,
                    counts_elements: matches!(self.analysis.module.expr(site), Expr::Call(call) if matches!(call.name.text.as_str(), "one" | "zipmap")),
attempts: 0,
                    witness: None,
                });
            }
        }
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
            let sites: Vec<ExprRef> = group
                .iter()
                .map(|(_, index)| self.hazards[*index].site)
                .collect();
            let raised = self.raised_at(group[0].0, sites.into_iter());
            for &(_, index) in group {
                match self.judge(&self.hazards[index], &raised) {
                    Verdict::Harmless => {}
                    Verdict::Fails => self.keep_if_legal(index),
                    Verdict::WaitsFor(blockers) => {
                        let mut blockers = blockers.into_iter().flatten();
                        if let Some((input, choices)) =
                            blockers.find_map(|id| self.assignment.next_refinement(id))
                        {
                            let (_, hazards) =
                                waiting.entry(input).or_insert((choices, Vec::new()));
                            hazards.push(index);
                        }
                    }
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
        hazard.attempts += 1;
        let is_within_limits = hazard.attempts <= MAX_ATTEMPTS && self.run.has_fuel();
        self.outcome.is_complete &= is_within_limits || hazard.witness.is_some();
        is_within_limits
    }

    fn with_choice<T>(
        &mut self,
        input: InputId,
        choice: Choice,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let variable = self.assignment.inputs.get(input).variable;
        let before = self.steps.value(self.step_of(variable)).cloned();
        self.assignment.push(input, choice);
        self.update(variable);
        let result = work(self);
        self.assignment.pop();
        self.steps
            .set_variable(variable, before.unwrap_or_else(Value::failed));
        result
    }

    fn update(&mut self, variable: VariableId) {
        let value = self.assignment.partial_value(variable);
        let weight = value.weight() as usize;
        let work = weight + self.steps.set_variable(variable, value);
        self.run.fuel -= 1 + (work / 4) as i64;
    }

    fn step_of(&self, variable: VariableId) -> StepId {
        StepId::of(self.analysis.graph.variable(variable))
    }
}
