//! What the search has evaluated so far. Many combinations of choices give a step the same operands.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tflint_types::Value;

use super::inputs::Choice;
use super::steps::StepId;
use super::tag::InputId;
use crate::environment::Reuse;
use crate::eval::Raised;
use crate::instance::Run;

/// Heavier values seldom come again, and are slow to compare.
const MAX_COMPARED_WEIGHT: u32 = 32;
/// How many values of one step are kept to compare with.
const MAX_COMPARED: usize = 8;

/// Two values of one step are identical if they have the same number.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct ValueNumber(u32);

#[derive(Clone)]
pub(super) struct Numbered {
    pub value: Option<Value>,
    pub number: ValueNumber,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub step: StepId,
    /// Empty if the step is evaluated whole.
    pub hazards: SmallVec<[usize; 2]>,
    pub operands: SmallVec<[ValueNumber; 4]>,
}

#[derive(Clone)]
pub(super) struct Evaluated {
    pub result: Numbered,
    pub raised: Rc<[Raised]>,
    cost: i64,
}

#[derive(Default)]
pub(super) struct Memo {
    evaluations: FxHashMap<Key, Evaluated>,
    /// A variable's value after each choice for an input, by its number before.
    refinements: FxHashMap<(ValueNumber, InputId), Vec<(Choice, Numbered)>>,
    light_values: FxHashMap<StepId, Vec<Numbered>>,
    latest: ValueNumber,
}

impl Memo {
    /// A remembered evaluation is charged as before, so that reuse never changes what is found.
    pub fn evaluation(
        &mut self,
        run: &mut Run,
        key: Key,
        evaluate: impl FnOnce(&mut Run) -> (Option<Value>, Vec<Raised>),
    ) -> Evaluated {
        let known = self.evaluations.get(&key);
        if let Some(known) = known.filter(|known| known.cost < run.fuel) {
            run.fuel -= known.cost;
            return known.clone();
        }
        let fuel = run.fuel;
        let (value, raised) = evaluate(run);
        let evaluated = Evaluated {
            result: self.numbered(key.step, value),
            raised: raised.into(),
            cost: fuel - run.fuel,
        };
        // The first evaluation does not convert arguments, so it cannot stand for a later one.
        let probe = run.probe.as_ref();
        let is_reusable = probe.is_some_and(|probe| !probe.is_first_evaluation());
        if is_reusable && run.has_fuel() && run.program.environment.reuse == Reuse::On {
            self.evaluations.insert(key, evaluated.clone());
        }
        evaluated
    }

    /// What a variable becomes by one more choice.
    pub fn refinement(
        &mut self,
        before: ValueNumber,
        (input, choice): (InputId, &Choice),
        compute: impl FnOnce() -> Value,
    ) -> Numbered {
        let mut known = self.refinements.get(&(before, input)).into_iter().flatten();
        if let Some((_, after)) = known.find(|(other, _)| other.is_identical_to(choice)) {
            return after.clone();
        }
        let after = self.fresh(Some(compute()));
        let known = self.refinements.entry((before, input)).or_default();
        known.push((choice.clone(), after.clone()));
        after
    }

    pub fn fresh(&mut self, value: Option<Value>) -> Numbered {
        self.latest.0 += 1;
        Numbered {
            value,
            number: self.latest,
        }
    }

    fn numbered(&mut self, step: StepId, value: Option<Value>) -> Numbered {
        let fresh = self.fresh(value);
        let light = fresh.value.as_ref();
        let Some(light) = light.filter(|value| value.weight() <= MAX_COMPARED_WEIGHT) else {
            return fresh;
        };
        let earlier = self.light_values.entry(step).or_default();
        let is_same = |other: &&Numbered| other.value.iter().any(|it| it.is_identical_to(light));
        if let Some(same) = earlier.iter().find(is_same) {
            return same.clone();
        }
        if earlier.len() < MAX_COMPARED {
            earlier.push(fresh.clone());
        }
        fresh
    }
}
