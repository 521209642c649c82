//! "One of these values". Unlike Terraform's unification it converts nothing and cannot fail.

use std::borrow::Cow;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::after_apply::AfterApply;
use crate::mapping::{Field, Mapping, Presence};
use crate::marks::Marks;
use crate::name::compare_names;
use crate::sequence::{Rest, Sequence};
use crate::ty::Type;
use crate::value::{Nullness, Reason, Shape, Text, Value};

pub fn join(a: &Value, b: &Value) -> Value {
    let mut nullness = a.nullness.max(b.nullness);
    let shape = match (&a.shape, &b.shape) {
        (Shape::Failed(_), _) | (_, Shape::Failed(_)) => return Value::failed(),
        (Shape::Null(x), Shape::Null(y)) if x == y || x.class().or(y.class()).is_none() => {
            Shape::Null(common_type(x, y))
        }
        (Shape::Null(x), Shape::Null(y)) => {
            let (typed, other) = if x.class().is_some() { (x, y) } else { (y, x) };
            let shape;
            (shape, nullness) = admit_null(&Value::of_type(typed, Reason::Computed), other);
            shape
        }
        (Shape::Null(ty), _) | (_, Shape::Null(ty)) => {
            let (shape, added) = admit_null(if a.is_null() { b } else { a }, ty);
            nullness = nullness.max(added);
            shape
        }
        (Shape::Unknown(reason), _) | (_, Shape::Unknown(reason)) => Shape::Unknown(*reason),
        _ if a.class().is_some() && a.class() == b.class() => join_same_class(&a.shape, &b.shape),
        _ => join_members(a, b),
    };
    let mut marks = (a.marks & b.marks) | ((a.marks | b.marks) & Marks::SECRET);
    if matches!(shape, Shape::Unknown(_)) && (a.holds_secret() || b.holds_secret()) {
        marks |= Marks::SECRET;
    }
    let origin = if a.is_null() {
        b.origin.or(a.origin)
    } else {
        a.origin.or(b.origin)
    };
    Value {
        shape,
        nullness,
        marks,
        origin,
        changed_by: a.changed_by.or(b.changed_by),
        after_apply: match (&a.after_apply, &b.after_apply) {
            (Some(first), Some(second)) => AfterApply::join(first, second),
            _ => None,
        },
    }
}

pub fn join_all<'a>(values: impl IntoIterator<Item = &'a Value>) -> Option<Value> {
    let mut values = values.into_iter();
    let first = values.next()?;
    let Some(second) = values.next() else {
        return Some(first.clone());
    };
    let Some(third) = values.next() else {
        return Some(join(first, second));
    };
    let all: SmallVec<[_; 8]> = [first, second, third].into_iter().chain(values).collect();
    Some(join_halves(&all).into_owned())
}

/// Joining halves keeps many objects with different keys from taking quadratic time.
fn join_halves<'a>(values: &[&'a Value]) -> Cow<'a, Value> {
    if let [only] = values {
        return Cow::Borrowed(only);
    }
    let (left, right) = values.split_at(values.len() / 2);
    Cow::Owned(join(&join_halves(left), &join_halves(right)))
}

fn admit_null(value: &Value, null_type: &Type) -> (Shape, Nullness) {
    if matches!(null_type, Type::Dynamic | Type::Unknown) {
        (value.shape.clone(), Nullness::Untyped)
    } else if value.is_unknown() || value.ty() == *null_type {
        (value.shape.clone(), Nullness::Allowed)
    } else {
        (
            join(value, &Value::of_type(null_type, Reason::Computed)).shape,
            Nullness::Allowed,
        )
    }
}

fn common_type(a: &Type, b: &Type) -> Type {
    if a == b { a.clone() } else { Type::Unknown }
}

fn join_same_class(a: &Shape, b: &Shape) -> Shape {
    match (a, b) {
        (Shape::Bool(x), Shape::Bool(y)) => Shape::Bool(x.filter(|_| x == y)),
        (Shape::Number(x), Shape::Number(y)) => Shape::Number(x.clone().filter(|_| x == y)),
        (Shape::String(x), Shape::String(y)) => {
            Shape::String(if x == y { x.clone() } else { Text::Unknown })
        }
        (Shape::Sequence(x), Shape::Sequence(y)) if !Arc::ptr_eq(x, y) => join_sequences(x, y),
        (Shape::Mapping(x), Shape::Mapping(y)) if !Arc::ptr_eq(x, y) => join_mappings(x, y),
        _ => a.clone(),
    }
}

fn join_members(a: &Value, b: &Value) -> Shape {
    let mut members: Vec<Value> = a
        .members()
        .iter()
        .map(|member| member.clone().not_null())
        .collect();
    for member in b.members() {
        let member = member.clone().not_null();
        match members
            .iter_mut()
            .find(|known| known.class() == member.class())
        {
            Some(known) => *known = join(known, &member),
            None => members.push(member),
        }
    }
    if members.iter().any(Value::is_unknown) {
        return Shape::Unknown(Reason::Limit);
    }
    members.sort_by_key(Value::class);
    Shape::Union(members.into())
}

/// An element for an empty collection whose element type the other side lacks, so that the type is not forgotten.
fn unseen_element([a, b]: [(Option<&Value>, &Type); 2]) -> Option<Value> {
    let ((None, declared), (Some(element), _)) = (if a.0.is_none() { (a, b) } else { (b, a) })
    else {
        return None;
    };
    (declared.class().is_some() && element.ty() != *declared)
        .then(|| Value::of_type(declared, Reason::Computed))
}

fn join_sequences(a: &Sequence, b: &Sequence) -> Shape {
    let items: Vec<Value> = a
        .items
        .iter()
        .zip(&b.items)
        .map(|(x, y)| join(x, y))
        .collect();
    let shared = items.len();
    let unseen = unseen_element([a, b].map(|it| (it.parts().next(), &it.element_type)));
    let rest = join_all(
        a.parts()
            .skip(shared)
            .chain(b.parts().skip(shared))
            .chain(&unseen),
    )
    .map(|value| Rest {
        value,
        at_least_one: a.min_len().min(b.min_len()) > shared,
    });
    Sequence::shape(
        a.kinds | b.kinds,
        common_type(&a.element_type, &b.element_type),
        items,
        rest,
    )
}

fn join_mappings(a: &Mapping, b: &Mapping) -> Shape {
    let one_sided = |field: &Field, other: &Mapping| Field {
        presence: Presence::Maybe,
        ..field.with_value(
            other
                .rest
                .as_ref()
                .map_or_else(|| field.value.clone(), |it| join(&field.value, &it.value)),
        )
    };
    let mut fields = Vec::with_capacity(a.fields.len().max(b.fields.len()));
    let mut others = b.fields.iter().peekable();
    for field in &a.fields {
        while let Some(earlier) =
            others.next_if(|other| compare_names(&other.name, &field.name).is_lt())
        {
            fields.push(one_sided(earlier, a));
        }
        fields.push(match others.next_if(|other| other.name == field.name) {
            Some(other) => Field {
                presence: field.presence.max(other.presence),
                ..field.with_value(join(&field.value, &other.value))
            },
            None => one_sided(field, b),
        });
    }
    fields.extend(others.map(|later| one_sided(later, a)));
    let unseen = unseen_element([a, b].map(|it| (it.parts().next(), &it.element_type)));
    let rest = join_all(
        a.rest
            .iter()
            .chain(&b.rest)
            .map(|rest| &rest.value)
            .chain(&unseen),
    )
    .map(|value| Rest {
        value,
        at_least_one: a.is_surely_filled() && b.is_surely_filled(),
    });
    Mapping::shape(
        a.kinds | b.kinds,
        common_type(&a.element_type, &b.element_type),
        fields,
        rest,
    )
}
