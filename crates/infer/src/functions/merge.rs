//! `merge`, and what it wipes out.

use std::collections::BTreeMap;

use smol_str::SmolStr;
use tflint_types::{
    Class, Field, Mapping, MappingKinds, Marks, Nullness, Presence, Rest, Shape, Type, Value,
    compare_names, join,
};

use super::{Call, Outcome, Refusal, as_mapping};
use crate::eval::Evaluator;
use crate::event::Evidence;
use crate::problem::{Expected, Fault, Problem};

pub(super) fn merge(evaluator: &mut Evaluator, call: &Call) -> Outcome {
    let mut merged = Merged::default();
    let mut has_untyped_null = false;
    for (index, (argument, is_passed)) in call.all().enumerate() {
        let is_mapping_or_untyped = argument.class().is_none_or(|class| class == Class::Mapping);
        evaluator.risk_if(argument.class().is_none() && !argument.is_null());
        match as_mapping(argument).as_ref().and_then(Value::as_mapping) {
            Some(mapping) => merged.overlay(
                evaluator,
                call,
                mapping,
                is_passed && !argument.may_be_null(),
            ),
            None if argument.is_null() && is_mapping_or_untyped => {}
            // After a bare null Terraform stops checking types, and an empty list or a null passes.
            None if has_untyped_null
                && (argument.is_null()
                    || argument
                        .as_sequence()
                        .is_some_and(|it| it.known_len() == Some(0))) => {}
            None if !is_passed => {
                let role = crate::Role::Argument {
                    function: "merge".into(),
                    parameter: "map".into(),
                };
                let problem = Problem::Unfit {
                    role,
                    value: argument.clone(),
                    fault: Fault::Kind(Expected::Mapping),
                };
                return Ok(evaluator.fail_unless(
                    call.written_at(index),
                    problem,
                    tflint_types::Certainty::UnlessEmpty,
                ));
            }
            None => {
                return Err(Refusal {
                    argument: Some(index),
                    fault: Fault::Kind(Expected::Mapping),
                });
            }
        }
        has_untyped_null |= argument.is_bare_null() || argument.nullness == Nullness::Untyped;
    }
    merged.take_in_added();
    let (kinds, element_type) = merged_kind(call);
    let rest = merged.rest.map(|value| Rest {
        value,
        at_least_one: merged.is_filled,
    });
    let result = Value::from(Mapping::shape(kinds, element_type, merged.fields, rest)).not_null();
    let result = call.more.iter().fold(result, |result, more| Value {
        marks: result.marks | (more.value.marks & Marks::SECRET),
        ..result
    });
    Ok(call
        .arguments
        .iter()
        .filter(|it| !it.is_null())
        .fold(result, Value::marked_like))
}

/// The result is a map only if every argument has one and the same map type.
fn merged_kind(call: &Call) -> (MappingKinds, Type) {
    let may_be_map = |value: &Value| match &value.shape {
        Shape::Null(ty) => matches!(ty, Type::Map(_) | Type::Unknown),
        _ => {
            value.is_unknown()
                || value
                    .members()
                    .iter()
                    .filter_map(Value::as_mapping)
                    .any(|it| it.kinds.contains(MappingKinds::MAP))
        }
    };
    let mut exact_types = call
        .arguments
        .iter()
        .filter(|it| it.has_exact_type())
        .map(Value::ty);
    let first = exact_types.next();
    if call.all().next().is_none()
        || !call.arguments.iter().all(may_be_map)
        || exact_types.any(|ty| Some(ty) != first)
    {
        return (MappingKinds::OBJECT, Type::Unknown);
    }
    match first.as_ref().and_then(Type::element) {
        Some(element) if call.all().all(|(it, _)| Some(it.ty()) == first) => {
            (MappingKinds::MAP, element.clone())
        }
        _ if call.arguments.is_empty() && !call.all().all(|(it, _)| may_be_map(it)) => {
            (MappingKinds::OBJECT, Type::Unknown)
        }
        _ => (MappingKinds::all(), Type::Unknown),
    }
}

#[derive(Default)]
struct Merged {
    /// Sorted.
    fields: Vec<Field>,
    /// New keys of small arguments, kept apart so that each does not move all the others.
    added: BTreeMap<SmolStr, Field>,
    rest: Option<Value>,
    is_filled: bool,
}

impl Merged {
    /// What a key holds that is either `value` or one of the keys so far that we do not know.
    fn over_rest(&self, evaluator: &Evaluator, value: &Value) -> Value {
        match &self.rest {
            // The search is after what may fail, which an unknown beside it would hide.
            Some(rest) if rest.is_unknown() && evaluator.run.probe.is_some() => value.clone(),
            Some(rest) => join(rest, value),
            None => value.clone(),
        }
    }

    fn overlay(&mut self, evaluator: &mut Evaluator, call: &Call, top: &Mapping, is_sure: bool) {
        const SMALL_FRACTION: usize = 16;
        if top.rest.is_none() && top.fields.len() * SMALL_FRACTION < self.fields.len() {
            self.overlay_few(evaluator, call, top, is_sure);
        } else {
            self.overlay_all(evaluator, call, top, is_sure);
        }
        self.is_filled |= is_sure && top.is_surely_filled();
    }

    fn overlay_few(
        &mut self,
        evaluator: &mut Evaluator,
        call: &Call,
        top: &Mapping,
        is_sure: bool,
    ) {
        for field in &top.fields {
            let place = self
                .fields
                .binary_search_by(|it| it.name.cmp(&field.name))
                .ok();
            let below = place
                .map(|place| &self.fields[place])
                .or(self.added.get(&field.name));
            let merged = self.over(evaluator, call, below, field, is_sure);
            match place {
                Some(place) => self.fields[place] = merged,
                None => _ = self.added.insert(field.name.clone(), merged),
            }
        }
    }

    fn overlay_all(
        &mut self,
        evaluator: &mut Evaluator,
        call: &Call,
        top: &Mapping,
        is_sure: bool,
    ) {
        let top_rest = top.rest.as_ref().map(|rest| &rest.value);
        let under_rest = |mut field: Field| {
            if let Some(rest) = top_rest {
                field.value = join(&field.value, rest);
            }
            field
        };
        self.take_in_added();
        evaluator.run.fuel -= (self.fields.len() / 16) as i64;
        let mut earlier = std::mem::take(&mut self.fields).into_iter().peekable();
        self.fields.reserve(earlier.len() + top.fields.len());
        for field in &top.fields {
            while let Some(before) =
                earlier.next_if(|it| compare_names(&it.name, &field.name).is_lt())
            {
                self.fields.push(under_rest(before));
            }
            let below = earlier.next_if(|it| it.name == field.name);
            let merged = self.over(evaluator, call, below.as_ref(), field, is_sure);
            self.fields.push(merged);
        }
        self.fields.extend(earlier.map(under_rest));
        if let Some(top) = top_rest {
            self.rest = Some(self.over_rest(evaluator, top));
        }
    }

    /// What a key holds once `field` is laid over what is `below`.
    fn over(
        &self,
        evaluator: &mut Evaluator,
        call: &Call,
        below: Option<&Field>,
        field: &Field,
        is_sure: bool,
    ) -> Field {
        match below {
            Some(below) if is_sure && field.is_sure() => replace(evaluator, call, below, field),
            None if is_sure && field.is_sure() => field.clone(),
            Some(below) => below.with_value(join(&below.value, &field.value)),
            None => Field {
                presence: Presence::Maybe,
                ..field.with_value(self.over_rest(evaluator, &field.value))
            },
        }
    }

    fn take_in_added(&mut self) {
        if !self.added.is_empty() {
            self.fields
                .extend(std::mem::take(&mut self.added).into_values());
            self.fields.sort_by(|a, b| a.name.cmp(&b.name));
        }
    }
}

/// The later of two fields with one name, noting when it wipes out more than was meant.
fn replace(evaluator: &mut Evaluator, call: &Call, below: &Field, top: &Field) -> Field {
    let mut field = top.clone();
    if top.value.is_null() && top.value.marks.contains(Marks::OMITTED) && !below.value.may_be_null()
    {
        let problem = Problem::ErasedDefault {
            key: top.name.clone(),
            default: below.value.clone(),
            null: top.value.clone(),
        };
        evaluator.raise(call.id, problem, Evidence::ChangesData);
        field.value.changed_by = evaluator.origin(call.id);
    }
    let is_written_object = |value: &Value| {
        matches!(
            evaluator.expr_at(value.origin),
            Some(tflint_parser::Expr::Object(_))
        )
    };
    if let (Some(old), Some(new)) = (below.value.as_mapping(), top.value.as_mapping())
        && new.has_known_keys()
        && new.fields.iter().any(|it| old.field(&it.name).is_some())
        && is_written_object(&below.value)
        && is_written_object(&top.value)
    {
        let lost: Vec<SmolStr> = old
            .fields
            .iter()
            .filter(|it| new.field(&it.name).is_none())
            .map(|it| it.name.clone())
            .collect();
        if !lost.is_empty() {
            let problem = Problem::ShallowMerge {
                key: top.name.clone(),
                lost,
                earlier: below.value.origin,
            };
            evaluator.raise(call.id, problem, Evidence::MayBeIntended);
        }
    }
    field
}
