//! The result of each step under the choices so far. A step is evaluated again only if a value that
//! it reads has changed, and gets its earlier result back when a choice is undone.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};
use tflint_module::VariableId;
use tflint_types::Value;

use super::focus::Focus;
use super::inputs::Choice;
use super::memo::{Key, Memo, Numbered, ValueNumber};
use super::steps::{StepId, Steps};
use super::tag::InputId;
use crate::eval::Raised;
use crate::instance::{Run, Values};

pub(super) struct Results {
    /// Each of these is by step.
    values: Values,
    states: Vec<State>,
    /// By variable, the steps that depend on it. Filled on demand.
    dependents: Vec<Option<FxHashSet<StepId>>>,
    /// One for each choice, the latest last.
    frames: Vec<Frame>,
    /// When the variables were last set outside any choice.
    base: Revision,
    now: Revision,
    memo: Memo,
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Revision(u32);

#[derive(Clone, Default)]
struct State {
    raised: Option<Rc<[Raised]>>,
    number: ValueNumber,
    /// The latest choice that it depends on and has taken into account.
    verified_for: Revision,
    evaluated_at: Revision,
    changed_at: Revision,
}

struct Frame {
    variable: VariableId,
    start: Revision,
    /// Stands for all the choices so far for the variable.
    choices: ValueNumber,
    replaced: Vec<(StepId, Option<Value>, State)>,
}

impl Results {
    /// Each step starts with its value for any input.
    pub fn new(steps: &Steps) -> Self {
        let mut values = steps.analysis.for_any_input.values.clone();
        values.resize(steps.count(), None);
        Results {
            values,
            states: vec![State::default(); steps.count()],
            dependents: vec![None; steps.analysis.defaults.len()],
            frames: Vec::new(),
            base: Revision::default(),
            now: Revision::default(),
            memo: Memo::default(),
        }
    }

    pub fn value(&self, step: StepId) -> Option<&Value> {
        self.values[step.index()].as_ref()
    }

    pub fn values(&self) -> &Values {
        &self.values
    }

    pub fn raised(&self, step: StepId) -> Rc<[Raised]> {
        self.states[step.index()].raised.clone().unwrap_or_default()
    }

    /// Gives each variable a value, before any choice is made.
    pub fn set_variables(&mut self, values: Vec<Value>) {
        self.base = self.tick();
        for (index, value) in values.into_iter().enumerate() {
            let value = self.memo.fresh(Some(value));
            self.store(StepId::new(index), value);
        }
    }

    /// `value` gives what the variable holds after the choice.
    pub fn push(
        &mut self,
        steps: &Steps,
        variable: VariableId,
        choice: (InputId, &Choice),
        value: impl FnOnce() -> Value,
    ) {
        self.dependents(steps, variable);
        let latest = self.frames.iter().rfind(|it| it.variable == variable);
        let before = latest.map(|frame| frame.choices).unwrap_or_default();
        let value = self.memo.refinement(before, choice, value);
        let step = steps.of_variable(variable);
        let start = self.tick();
        self.frames.push(Frame {
            variable,
            start,
            choices: value.number,
            replaced: Vec::new(),
        });
        self.begin(step);
        self.store(step, value);
    }

    pub fn pop(&mut self) {
        let replaced = self.frames.pop().into_iter().flat_map(|it| it.replaced);
        for (step, value, state) in replaced {
            self.values[step.index()] = value;
            self.states[step.index()] = state;
        }
    }

    /// The variable's own step is among them.
    pub fn dependents(&mut self, steps: &Steps, variable: VariableId) -> &FxHashSet<StepId> {
        self.dependents[variable.index()].get_or_insert_with(|| steps.dependents(variable))
    }

    /// Brings a step up to date, after what it reads. On a cycle, a step reads an earlier value,
    /// which holds for more inputs.
    pub fn refresh(&mut self, steps: &Steps, run: &mut Run, step: StepId) {
        if !self.begin(step) {
            return;
        }
        let mut path: SmallVec<[(StepId, usize); 16]> = smallvec![(step, 0)];
        while let Some((step, next)) = path.last_mut() {
            let step = *step;
            if let Some(&operand) = steps.operands(step).get(*next) {
                *next += 1;
                if self.begin(operand) {
                    path.push((operand, 0));
                }
                continue;
            }
            path.pop();
            run.fuel -= 1;
            let evaluated_at = self.states[step.index()].evaluated_at;
            let mut operands = steps.operands(step).iter();
            if operands.any(|operand| self.states[operand.index()].changed_at > evaluated_at) {
                let key = self.key(step, &[], steps.operands(step));
                let evaluate = |run: &mut Run| steps.evaluate(run, &self.values, step);
                let evaluated = self.memo.evaluation(run, key, evaluate);
                self.store(step, evaluated.result);
                self.states[step.index()].raised = Some(evaluated.raised);
            }
        }
    }

    /// What the part of a step raises that holds these hazards.
    pub fn raised_within(
        &mut self,
        steps: &Steps,
        run: &mut Run,
        (step, hazards): (StepId, &[usize]),
        focus: Rc<Focus>,
    ) -> Rc<[Raised]> {
        for operand in &focus.operands {
            self.refresh(steps, run, *operand);
        }
        let key = self.key(step, hazards, &focus.operands);
        let evaluate = |run: &mut Run| {
            run.probe.get_or_insert_default().focus = Some(focus);
            let (_, raised) = steps.evaluate(run, &self.values, step);
            run.probe.get_or_insert_default().focus = None;
            (None, raised)
        };
        self.memo.evaluation(run, key, evaluate).raised
    }

    fn key(&self, step: StepId, hazards: &[usize], operands: &[StepId]) -> Key {
        let number = |operand: &StepId| self.states[operand.index()].number;
        Key {
            step,
            hazards: SmallVec::from_slice(hazards),
            operands: operands.iter().map(number).collect(),
        }
    }

    /// False if the step is up to date. Otherwise its result is saved with the latest choice that
    /// it depends on.
    fn begin(&mut self, step: StepId) -> bool {
        let frame = self.frames.iter_mut().rfind(|frame| {
            let dependents = self.dependents[frame.variable.index()].as_ref();
            dependents.is_some_and(|dependents| dependents.contains(&step))
        });
        let required = frame.as_ref().map_or(self.base, |frame| frame.start);
        let state = &mut self.states[step.index()];
        if state.verified_for == required {
            return false;
        }
        if let Some(frame) = frame {
            let value = self.values[step.index()].clone();
            frame.replaced.push((step, value, state.clone()));
        }
        state.verified_for = required;
        true
    }

    fn store(&mut self, step: StepId, Numbered { value, number }: Numbered) {
        let now = self.tick();
        let state = &mut self.states[step.index()];
        let is_same = match (&self.values[step.index()], &value) {
            _ if state.number == number => true,
            (Some(before), Some(after)) => before.is_identical_to(after),
            (before, after) => before.is_none() && after.is_none(),
        };
        state.evaluated_at = now;
        if !is_same {
            state.number = number;
            state.changed_at = now;
            self.values[step.index()] = value;
        }
    }

    fn tick(&mut self) -> Revision {
        self.now.0 += 1;
        self.now
    }
}
