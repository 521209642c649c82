//! Functions on lists, tuples and sets.

use tflint_types::{
    Class, Converter, Marks, Nullness, Number, Path, Reason, Rest, Sequence, SequenceKinds, Shape,
    Step, Type, Value, convert, equals, join_all, may_share_type, unify_values,
};

use super::{Call, Outcome, Refusal, as_sequence, derived_from, marked_by, refuse};
use crate::eval::Evaluator;
use crate::event::{Evidence, ObserverKind};
use crate::problem::{Expected, Fault, Problem, Test};
use crate::release::may_drop_attributes_in_concat;

/// Builds a sequence from elements in order. After the first uncertain one, positions are unknown.
#[derive(Default)]
struct Builder {
    items: Vec<Value>,
    others: Vec<Value>,
    has_sure_other: bool,
}

impl Builder {
    fn push(&mut self, value: Value) {
        self.has_sure_other |= !self.others.is_empty();
        if self.others.is_empty() {
            &mut self.items
        } else {
            &mut self.others
        }
        .push(value);
    }

    fn push_many(&mut self, value: Value, at_least_one: bool) {
        self.has_sure_other |= at_least_one;
        self.others.push(value);
    }

    fn extend(&mut self, sequence: &Sequence, is_sure: bool) {
        for item in &sequence.items {
            if is_sure {
                self.push(item.clone())
            } else {
                self.push_many(item.clone(), false)
            }
        }
        sequence
            .rest
            .iter()
            .for_each(|rest| self.push_many(rest.value.clone(), is_sure && rest.at_least_one));
    }

    fn finish(self, kinds: SequenceKinds, element_type: Type) -> Shape {
        let rest = join_all(&self.others).map(|value| Rest {
            value,
            at_least_one: self.has_sure_other,
        });
        Sequence::shape(kinds, element_type, self.items, rest)
    }
}

pub(super) fn concat(evaluator: &mut Evaluator, call: &Call) -> Outcome {
    let kinds_of = |value: &Value| {
        value
            .as_sequence()
            .map_or(SequenceKinds::all(), |it| it.kinds)
    };
    let mut operands: Vec<Value> = call.all().map(|(value, _)| value.clone()).collect();
    let (mut kinds, mut element_type) = (SequenceKinds::TUPLE, Type::Unknown);
    // Only lists are unified, and only when nothing else is among them. If they cannot be, the result is a tuple.
    if call
        .arguments
        .iter()
        .all(|it| kinds_of(it).contains(SequenceKinds::LIST))
    {
        let are_lists = operands
            .iter()
            .all(|it| kinds_of(it) == SequenceKinds::LIST);
        kinds |= SequenceKinds::LIST;
        match unify_values(&operands) {
            Ok(unified) => {
                let mut converter = if are_lists {
                    Converter::at(evaluator.origin(call.id))
                } else {
                    Converter::default()
                };
                for (index, operand) in operands.iter_mut().enumerate() {
                    let converted = unified.convert(index, operand, &mut converter);
                    let converted = converted.map_err(|it| Refusal {
                        argument: Some(index),
                        fault: Fault::Mismatch(it),
                    })?;
                    evaluator.trace_conversion(
                        call.written_at(index),
                        call.id,
                        operand,
                        &converted,
                    );
                    *operand = if are_lists && unified.ty().is_some() {
                        converted
                    } else {
                        tflint_types::join(operand, &converted)
                    };
                }
                if let Some(element) = unified.ty().and_then(Type::element).filter(|_| are_lists) {
                    // Where the common type is left open, the elements decide it.
                    let mut filled = operands
                        .iter()
                        .filter_map(Value::as_sequence)
                        .filter(|it| it.element().is_some());
                    element_type = match filled.next().filter(|_| element.has_dynamic()) {
                        None => element.clone(),
                        Some(first)
                            if first.min_len() > 0
                                && filled.all(|it| it.element_type == first.element_type) =>
                        {
                            first.element_type.clone()
                        }
                        Some(_) => Type::Unknown,
                    };
                    kinds = SequenceKinds::LIST;
                    if converter.losses.is_empty() {
                        note_old_attribute_loss(evaluator, call);
                    }
                }
                evaluator.note_losses(call.id, converter.losses, || call.cause());
            }
            Err(_) if call.more.is_none() && operands.iter().all(Value::has_exact_type) => {
                kinds = SequenceKinds::TUPLE
            }
            Err(_) => {}
        }
    }
    let mut builder = Builder::default();
    for (operand, (_, is_sure)) in operands.iter().zip(call.all()) {
        match operand.as_sequence() {
            Some(sequence) => builder.extend(sequence, is_sure),
            None => return Ok(Value::unknown(Reason::Limit)),
        }
    }
    evaluator.risk_if(call.arguments.is_empty());
    marked_by(builder.finish(kinds, element_type), call)
}

fn note_old_attribute_loss(evaluator: &mut Evaluator, call: &Call) {
    /// Where `wide` has an attribute that `narrow` lacks, provided that it has all of `narrow`'s.
    fn extra_attribute(wide: &Type, narrow: &Type) -> Option<Vec<Step>> {
        let (Type::Object(wide), Type::Object(narrow)) = (wide, narrow) else {
            return extra_attribute(wide.element()?, narrow.element()?)
                .map(|path| [vec![Step::Each], path].concat());
        };
        narrow
            .iter()
            .all(|it| wide.named(&it.name).is_some())
            .then_some(())?;
        wide.iter().find_map(|it| {
            let below = narrow
                .named(&it.name)
                .map_or(Some(Vec::new()), |other| extra_attribute(&it.ty, &other.ty))?;
            Some([vec![Step::Key(it.name.clone())], below].concat())
        })
    }
    const MAX_COMPARED: usize = 16;

    if may_drop_attributes_in_concat(evaluator.module) {
        let types: Vec<Type> = call
            .arguments
            .iter()
            .take(MAX_COMPARED)
            .map(Value::ty)
            .collect();
        let pairs = types
            .iter()
            .flat_map(|wide| types.iter().map(move |narrow| (wide, narrow)));
        if let Some(path) = pairs
            .filter(|(wide, narrow)| wide != narrow)
            .find_map(|(a, b)| extra_attribute(a, b))
        {
            evaluator.raise(
                call.id,
                Problem::OldConcatDrop {
                    path: Path(path),
                    arguments: call.arguments.to_vec(),
                },
                Evidence::ChangesData,
            );
        }
    }
}

pub(super) fn flatten(_: &mut Evaluator, call: &Call) -> Outcome {
    #[derive(Clone, Copy, PartialEq, PartialOrd)]
    enum Count {
        One,
        AtLeastOne,
        Any,
    }
    fn add(builder: &mut Builder, marks: &mut Value, value: &Value, count: Count) {
        match &value.shape {
            Shape::Sequence(sequence) => {
                marks.marks |= match count {
                    Count::Any => value.marks & Marks::SECRET,
                    _ => value.marks.inherited(),
                };
                let first = builder.others.len();
                let count = if value.may_be_null() {
                    Count::Any
                } else {
                    count
                };
                sequence
                    .items
                    .iter()
                    .for_each(|item| add(builder, marks, item, count));
                if let Some(rest) = &sequence.rest {
                    add(
                        builder,
                        marks,
                        &rest.value,
                        if rest.at_least_one && count < Count::Any {
                            Count::AtLeastOne
                        } else {
                            Count::Any
                        },
                    );
                }
                // A null list stays, as a null element.
                if value.may_be_null() && builder.others.len() == first {
                    builder.push_many(Value::bare_null(), false);
                } else if value.may_be_null() {
                    let stand_in = &mut builder.others[first];
                    *stand_in = stand_in
                        .clone()
                        .with_nullness(stand_in.nullness.max(Nullness::Allowed));
                }
            }
            Shape::Union(members)
                if members.iter().any(|it| it.class() == Some(Class::Sequence)) =>
            {
                for member in members.iter() {
                    add(
                        builder,
                        marks,
                        &member
                            .clone()
                            .with_nullness(value.nullness)
                            .marked_like(value),
                        Count::Any,
                    );
                }
            }
            Shape::Unknown(_) => builder.push_many(value.clone(), false),
            _ if count == Count::One => builder.push(value.clone()),
            _ => builder.push_many(value.clone(), count == Count::AtLeastOne),
        }
    }
    let (mut builder, mut marks) = (Builder::default(), Value::bare_null());
    add(&mut builder, &mut marks, &call.arguments[0], Count::One);
    Ok(
        Value::from(builder.finish(SequenceKinds::TUPLE, Type::Unknown))
            .not_null()
            .marked_like(&marks),
    )
}

pub(super) fn compact(_: &mut Evaluator, call: &Call) -> Outcome {
    let (list, mut builder) = (call.sequence(0)?, Builder::default());
    for (index, part) in list.parts().enumerate() {
        match part.as_str() {
            _ if part.is_null() => {}
            Some(text) if text.is_empty() => {}
            Some(_) if index < list.items.len() => builder.push(part.clone()),
            _ => builder.push_many(part.clone().not_null(), false),
        }
    }
    marked_by(builder.finish(SequenceKinds::LIST, Type::String), call)
}

pub(super) fn distinct(_: &mut Evaluator, call: &Call) -> Outcome {
    let list = call.sequence(0)?;
    let spellings = list
        .items
        .iter()
        .map(Value::literal)
        .collect::<Option<Vec<_>>>();
    let Some(spellings) = spellings.filter(|_| list.rest.is_none()) else {
        return marked_by(list.with_parts(Vec::new(), list.as_rest()), call);
    };
    let mut seen = rustc_hash::FxHashSet::default();
    let firsts = list
        .items
        .iter()
        .zip(&spellings)
        .filter(|(_, spelling)| seen.insert(*spelling));
    marked_by(
        list.with_parts(firsts.map(|(item, _)| item.clone()).collect(), None),
        call,
    )
}

pub(super) fn reverse(_: &mut Evaluator, call: &Call) -> Outcome {
    let list = call.sequence(0)?;
    let kinds = if list.kinds.contains(SequenceKinds::SET) {
        (list.kinds - SequenceKinds::SET) | SequenceKinds::LIST
    } else {
        list.kinds
    };
    let (items, rest) = match list.rest {
        None => (list.items.iter().rev().cloned().collect(), None),
        Some(_) => (Vec::new(), list.as_rest()),
    };
    marked_by(
        Sequence::shape(kinds, list.element_type.clone(), items, rest),
        call,
    )
}

/// A known argument as a whole number.
fn whole_number(call: &Call, index: usize) -> Result<Option<i64>, Refusal> {
    match call.arguments[index].as_number().map(Number::to_i64) {
        Some(None) => refuse(index, "it must be a whole number"),
        known => Ok(known.flatten()),
    }
}

fn position(call: &Call, index: usize) -> Result<Option<usize>, Refusal> {
    whole_number(call, index)?
        .map(|it| usize::try_from(it).or_else(|_| refuse(index, "it must not be negative")))
        .transpose()
}

pub(super) fn element(evaluator: &mut Evaluator, call: &Call) -> Outcome {
    let (list, index) = (call.sequence(0)?, whole_number(call, 1)?);
    let Some(any) = list.element() else {
        return refuse(0, "it is empty");
    };
    evaluator.observe_whole(call.id, &call.arguments[0], ObserverKind::Position);
    let item = match (index, list.known_len()) {
        (Some(index), Some(len)) => list.items.get(index.rem_euclid(len as i64) as usize),
        (Some(index), None) => usize::try_from(index)
            .ok()
            .and_then(|index| list.items.get(index)),
        (None, _) => None,
    };
    marked_by(item.unwrap_or(any).clone(), call)
}

pub(super) fn slice(_: &mut Evaluator, call: &Call) -> Outcome {
    let (list, start, end) = (call.sequence(0)?, position(call, 1)?, position(call, 2)?);
    for (argument, bound) in [(1, start), (2, end)] {
        if bound
            .zip(list.known_len())
            .is_some_and(|(bound, len)| bound > len)
        {
            return refuse(argument, "it is past the end of the list");
        }
    }
    let shape = match start.zip(end) {
        Some((start, end)) if start > end => return refuse(1, "it is greater than the end"),
        Some((start, end)) if end <= list.items.len() => {
            list.with_parts(list.items[start..end].to_vec(), None)
        }
        bounds => {
            let at_least_one = bounds.is_some_and(|(start, end)| start < end);
            list.with_parts(
                Vec::new(),
                list.as_rest().map(|rest| Rest {
                    at_least_one,
                    ..rest
                }),
            )
        }
    };
    marked_by(shape, call)
}

pub(super) fn chunk_list(_: &mut Evaluator, call: &Call) -> Outcome {
    let (list, size) = (call.sequence(0)?, position(call, 1)?);
    let (chunks, rest) = match size.zip(list.known_len()) {
        Some((size, len)) => {
            let chunks = list.items.chunks(if size == 0 { len.max(1) } else { size });
            (
                chunks
                    .map(|chunk| list.with_parts(chunk.to_vec(), None).into())
                    .collect(),
                None,
            )
        }
        None => {
            let chunk = |value: &Value| {
                list.with_parts(
                    Vec::new(),
                    Some(Rest {
                        value: value.clone(),
                        at_least_one: true,
                    }),
                )
                .into()
            };
            (Vec::new(), list.as_rest().map(|rest| rest.map(chunk)))
        }
    };
    marked_by(
        Sequence::shape(SequenceKinds::LIST, list.ty().clone(), chunks, rest),
        call,
    )
}

pub(super) fn one(_: &mut Evaluator, call: &Call) -> Outcome {
    let list = call.sequence(0)?;
    if list.min_len() > 1 {
        return refuse(0, "it has more than one element");
    }
    let null = Value::null(if list.kinds == SequenceKinds::TUPLE {
        Type::Dynamic
    } else {
        list.element_type.clone()
    });
    let result = match list.parts().next() {
        Some(first) if list.min_len() == 1 => first.clone(),
        Some(first) => tflint_types::join(first, &null),
        None => null,
    };
    marked_by(result, call)
}

pub(super) fn coalesce_list(_: &mut Evaluator, call: &Call) -> Outcome {
    let mut lists = Vec::new();
    for (index, (value, is_passed)) in call.all().enumerate() {
        let refusal = Refusal {
            argument: Some(index),
            fault: Fault::Kind(Expected::ListOrTuple),
        };
        match &value.shape {
            Shape::Null(Type::List(_) | Type::Tuple(_) | Type::Unknown) => {}
            Shape::Null(_) => {
                return Err(Refusal {
                    fault: Fault::Null,
                    ..refusal
                });
            }
            _ => lists.push((
                as_sequence(value, SequenceKinds::LIST | SequenceKinds::TUPLE).ok_or(refusal)?,
                is_passed,
            )),
        }
    }
    let mut candidates = Vec::new();
    for (value, is_passed) in lists {
        let Some(list) = value.as_sequence().filter(|list| list.element().is_some()) else {
            continue;
        };
        let is_taken = is_passed && list.min_len() > 0 && !value.may_be_null();
        let rest = list.rest.clone().map(|rest| Rest {
            at_least_one: rest.at_least_one || list.items.is_empty(),
            ..rest
        });
        candidates.push(
            value
                .reshaped(list.with_parts(list.items.clone(), rest))
                .not_null(),
        );
        if is_taken {
            break;
        }
    }
    match join_all(&candidates) {
        Some(result) => marked_by(result, call),
        None => Err(Refusal {
            argument: None,
            fault: Fault::Value("every one of them is empty or null".into()),
        }),
    }
}

pub(super) fn contains(evaluator: &mut Evaluator, call: &Call) -> Outcome {
    let (list, wanted) = (call.sequence(0)?, &call.arguments[1]);
    check_search(evaluator, call, list);
    let verdicts: Vec<Option<bool>> = list.parts().map(|part| equals(part, wanted)).collect();
    let verdict = if verdicts[..list.items.len()].contains(&Some(true)) {
        Some(true)
    } else {
        verdicts
            .iter()
            .all(|it| *it == Some(false))
            .then_some(false)
    };
    derived_from(Shape::Bool(verdict), call)
}

fn check_search(evaluator: &mut Evaluator, call: &Call, list: &Sequence) {
    let wanted = &call.arguments[1];
    if let Some(element) = list.element().filter(|element| !element.is_null())
        && (wanted.holds_change() || element.holds_change() || !may_share_type(element, wanted))
    {
        evaluator.check_comparison(call.id, element, wanted, Test::Contains);
    }
}

pub(super) fn index(evaluator: &mut Evaluator, call: &Call) -> Outcome {
    let (list, wanted) = (call.sequence(0)?, &call.arguments[1]);
    evaluator.observe_whole(call.id, &call.arguments[0], ObserverKind::Position);
    match list
        .parts()
        .map(|part| equals(part, wanted))
        .enumerate()
        .find(|(_, verdict)| *verdict != Some(false))
    {
        Some((at, Some(true))) if at < list.items.len() => {
            derived_from(Value::number(at as i64), call)
        }
        Some(_) => derived_from(Value::some_number(), call),
        None => refuse(1, "it is not in the list"),
    }
}

pub(super) fn sum(_: &mut Evaluator, call: &Call) -> Outcome {
    let list = call.sequence(0)?;
    if list.element().is_none() {
        return refuse(0, "it is empty");
    }
    if list.items.iter().any(Value::is_null) {
        return refuse(0, "one of its elements is null");
    }
    let numbers = convert(
        &Value::open_tuple(list.items.clone(), list.rest.clone()),
        &Type::list(Type::Number),
    )
    .map_err(|mismatch| Refusal {
        argument: Some(0),
        fault: Fault::Mismatch(mismatch),
    })?;
    let total = numbers
        .as_sequence()
        .filter(|it| it.rest.is_none())
        .and_then(|numbers| {
            let mut terms = numbers.items.iter().map(Value::as_number);
            let first = terms.next()??.clone();
            terms.try_fold(first, |total, term| total.plus(term?).ok())
        });
    derived_from(Shape::Number(total), call)
}

pub(super) fn all_true(_: &mut Evaluator, call: &Call) -> Outcome {
    derived_from(
        Shape::Bool(has_element(call.sequence(0)?, false).map(|it| !it)),
        call,
    )
}

pub(super) fn any_true(_: &mut Evaluator, call: &Call) -> Outcome {
    derived_from(Shape::Bool(has_element(call.sequence(0)?, true)), call)
}

/// Whether some element is `wanted`. A null counts as false.
fn has_element(list: &Sequence, wanted: bool) -> Option<bool> {
    let truth = |value: &Value| {
        if value.is_null() {
            Some(false)
        } else {
            value.as_bool()
        }
    };
    if list
        .parts()
        .take(list.min_len())
        .any(|part| truth(part) == Some(wanted))
    {
        return Some(true);
    }
    list.parts()
        .all(|part| truth(part) == Some(!wanted))
        .then_some(false)
}
