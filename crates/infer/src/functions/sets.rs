//! Functions that combine sets.

use rustc_hash::FxHashSet;
use tflint_types::{
    Converter, MAX_VALUE_WEIGHT, Reason, Rest, Sequence, SequenceKinds, Type, Value, convert,
    join_all, unify, unify_values,
};

use super::{Call, Outcome, Refusal, derived_from, marked_by, refuse};
use crate::eval::Evaluator;
use crate::problem::Fault;

/// The arguments, converted to one element type. An empty set without one has no say in it.
fn of_one_type(evaluator: &mut Evaluator, call: &Call) -> Result<(Type, Vec<Value>), Refusal> {
    let is_untyped = |set: &Value| {
        set.as_sequence()
            .is_some_and(|it| it.element_type == Type::Dynamic && it.element().is_none())
    };
    let typed: Vec<Value> = call
        .all()
        .map(|(set, _)| set)
        .filter(|set| !is_untyped(set))
        .cloned()
        .collect();
    if typed.is_empty() {
        return Ok((Type::Dynamic, call.arguments.to_vec()));
    }
    let refusal = |mismatch| Refusal {
        argument: None,
        fault: Fault::Mismatch(mismatch),
    };
    let unified = unify_values(&typed).map_err(refusal)?;
    let mut converter = Converter::at(evaluator.origin(call.id));
    let (mut sets, mut index) = (Vec::new(), 0);
    for (set, _) in call.all() {
        sets.push(if is_untyped(set) {
            set.clone()
        } else {
            unified
                .convert(index, set, &mut converter)
                .map_err(refusal)?
        });
        index += usize::from(!is_untyped(set));
    }
    evaluator.note_losses(call.id, converter.losses, || call.cause());
    let element = unified
        .ty()
        .and_then(Type::element)
        .filter(|_| call.more.is_none());
    Ok((element.cloned().unwrap_or(Type::Unknown), sets))
}

pub(super) fn union(evaluator: &mut Evaluator, call: &Call) -> Outcome {
    let (element_type, sets) = of_one_type(evaluator, call)?;
    let Some(sets) = sets
        .iter()
        .map(Value::as_sequence)
        .collect::<Option<Vec<_>>>()
    else {
        return Ok(Value::unknown(Reason::Limit));
    };
    let (passed, repeated) = sets.split_at(call.arguments.len().min(sets.len()));
    let items = passed.iter().flat_map(|set| &set.items).cloned().collect();
    let others = passed
        .iter()
        .filter_map(|set| Some(&set.rest.as_ref()?.value))
        .chain(repeated.iter().filter_map(|set| set.element()));
    let rest = join_all(others).map(|value| Rest {
        value,
        at_least_one: passed.iter().any(|set| set.min_len() > 0),
    });
    marked_by(Value::set(element_type, items, rest), call)
}

pub(super) fn intersection(evaluator: &mut Evaluator, call: &Call) -> Outcome {
    filter_first(evaluator, call, true)
}

pub(super) fn subtract(evaluator: &mut Evaluator, call: &Call) -> Outcome {
    filter_first(evaluator, call, false)
}

/// The elements of the first set that are, or are not, in every other.
fn filter_first(evaluator: &mut Evaluator, call: &Call, is_shared: bool) -> Outcome {
    let (element_type, sets) = of_one_type(evaluator, call)?;
    let Some(first) = sets.first().and_then(Value::as_sequence) else {
        return Ok(Value::unknown(Reason::Computed));
    };
    let result = match sets
        .iter()
        .map(spellings)
        .collect::<Option<Vec<_>>>()
        .filter(|_| call.more.is_none())
    {
        Some(spellings) => {
            let others: Vec<FxHashSet<&String>> = spellings[1..]
                .iter()
                .map(|it| it.iter().collect())
                .collect();
            let kept = first
                .items
                .iter()
                .zip(&spellings[0])
                .filter(|(_, it)| others.iter().all(|set| set.contains(it) == is_shared));
            Value::set(
                element_type,
                kept.map(|(item, _)| item.clone()).collect(),
                None,
            )
        }
        None => Value::set(
            element_type,
            Vec::new(),
            first.element().cloned().map(Rest::any_number_of),
        ),
    };
    derived_from(result, call)
}

/// Known elements of one type are equal exactly when they are spelt alike.
fn spellings(list: &Value) -> Option<Vec<String>> {
    list.as_sequence()
        .filter(|it| it.rest.is_none())?
        .items
        .iter()
        .map(Value::literal)
        .collect()
}

pub(super) fn product(evaluator: &mut Evaluator, call: &Call) -> Outcome {
    if call.more.is_some() || call.arguments.len() < 2 {
        return Ok(Value::unknown(Reason::Computed));
    }
    let mut converter = Converter::at(evaluator.origin(call.id));
    let mut lists = Vec::new();
    for (index, argument) in call.arguments.iter().enumerate() {
        match converter.convert(argument, &Type::list(Type::Dynamic)) {
            Ok(list) => lists.push(list),
            // A bare null among the elements leaves their type open, which works as long as nothing is combined.
            Err(_) if matches!(argument.ty(), Type::Tuple(parts) if unify(&parts).is_some()) => {
                return Ok(Value::unknown(Reason::Computed));
            }
            Err(mismatch) => {
                return Err(Refusal {
                    argument: Some(index),
                    fault: Fault::Mismatch(mismatch),
                });
            }
        }
    }
    evaluator.note_losses(call.id, converter.losses, || call.cause());
    let Some(lists) = lists
        .iter()
        .map(Value::as_sequence)
        .collect::<Option<Vec<_>>>()
    else {
        return Ok(Value::unknown(Reason::Limit));
    };
    let element_type = Type::tuple(lists.iter().map(|list| list.element_type.clone()));
    let count = lists
        .iter()
        .try_fold(1usize, |count, list| count.checked_mul(list.known_len()?));
    let weight = lists
        .iter()
        .filter_map(|list| list.items.iter().map(Value::weight).max())
        .map(|it| it as usize + 1)
        .sum::<usize>();
    let (items, rest) =
        match count.filter(|count| count.saturating_mul(weight) < MAX_VALUE_WEIGHT as usize / 4) {
            Some(count) => (
                (0..count)
                    .map(|number| combination(&lists, number))
                    .collect(),
                None,
            ),
            None => {
                let elements = lists
                    .iter()
                    .map(|list| list.element().cloned())
                    .collect::<Option<Vec<_>>>();
                let at_least_one = lists.iter().all(|list| list.min_len() > 0);
                (
                    Vec::new(),
                    elements.map(|it| Rest {
                        value: Value::tuple(it),
                        at_least_one,
                    }),
                )
            }
        };
    evaluator.run.fuel -= items.len() as i64;
    let kinds = || {
        call.arguments
            .iter()
            .filter_map(Value::as_sequence)
            .map(|it| it.kinds)
    };
    if kinds().any(|it| it == SequenceKinds::SET) {
        marked_by(Value::set(element_type, items, rest), call)
    } else if kinds().any(|it| it.contains(SequenceKinds::SET)) {
        let rest = Value::open_tuple(items, rest)
            .as_sequence()
            .and_then(Sequence::as_rest);
        marked_by(
            Sequence::shape(
                SequenceKinds::LIST | SequenceKinds::SET,
                Type::Unknown,
                Vec::new(),
                rest,
            ),
            call,
        )
    } else {
        marked_by(
            Sequence::shape(SequenceKinds::LIST, element_type, items, rest),
            call,
        )
    }
}

/// The combination with this number, counting with the last list fastest.
fn combination(lists: &[&Sequence], mut number: usize) -> Value {
    let mut items = Vec::with_capacity(lists.len());
    for list in lists.iter().rev() {
        items.push(list.items[number % list.items.len()].clone());
        number /= list.items.len();
    }
    items.reverse();
    Value::tuple(items)
}

pub(super) fn match_keys(_: &mut Evaluator, call: &Call) -> Outcome {
    let (values, keys) = (call.sequence(0)?, call.sequence(1)?);
    let unified = unify_values(&call.arguments[1..]).map_err(|it| Refusal {
        argument: None,
        fault: Fault::Mismatch(it),
    })?;
    if values
        .known_len()
        .zip(keys.known_len())
        .is_some_and(|(a, b)| a != b)
    {
        return refuse(1, "there must be as many keys as values");
    }
    let spelt = |index: usize| spellings(&convert(&call.arguments[index], unified.ty()?).ok()?);
    let shape = match spelt(1).zip(spelt(2)).filter(|_| values.rest.is_none()) {
        Some((keys, wanted)) => {
            let wanted: FxHashSet<String> = wanted.into_iter().collect();
            let matching = values
                .items
                .iter()
                .zip(keys)
                .filter(|(_, key)| wanted.contains(key));
            values.with_parts(matching.map(|(value, _)| value.clone()).collect(), None)
        }
        None => values.with_parts(
            Vec::new(),
            values.element().cloned().map(Rest::any_number_of),
        ),
    };
    derived_from(shape, call)
}
