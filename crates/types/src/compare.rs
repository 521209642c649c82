//! Terraform's `==`, which never converts, and plain sameness of what we know.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::mapping::{Mapping, MappingKinds};
use crate::sequence::{Rest, Sequence, SequenceKinds};
use crate::ty::Type;
use crate::value::{Shape, Text, Value};

/// The result of `a == b`, if it is the same for every input.
pub fn equals(a: &Value, b: &Value) -> Option<bool> {
    if a.holds_failure() || b.holds_failure() {
        return None;
    }
    if a.is_null() && b.is_null() {
        return Some(true);
    }
    let both_may_be_null = a.may_be_null() && b.may_be_null();
    if a.is_null() || b.is_null() || !may_share_type(a, b) {
        return (!both_may_be_null).then_some(false);
    }
    match equal_contents(a, b)? {
        true => (!a.may_be_null() && !b.may_be_null() && a.has_exact_type() && b.has_exact_type())
            .then_some(true),
        false => (!both_may_be_null).then_some(false),
    }
}

fn equal_contents(a: &Value, b: &Value) -> Option<bool> {
    match (&a.shape, &b.shape) {
        (Shape::Bool(x), Shape::Bool(y)) => Some((*x)? == (*y)?),
        (Shape::Number(x), Shape::Number(y)) => Some(x.as_ref()? == y.as_ref()?),
        (Shape::String(Text::Known(x)), Shape::String(Text::Known(y))) => Some(x == y),
        (Shape::Sequence(x), Shape::Sequence(y)) => {
            if lengths_differ(x, y) {
                return Some(false);
            }
            x.known_len().and(y.known_len())?;
            all_equal(x.items.iter().zip(&y.items))
        }
        (Shape::Mapping(x), Shape::Mapping(y)) => {
            if keys_differ(x, y) {
                return Some(false);
            }
            x.known_len().and(y.known_len())?;
            all_equal(x.parts().zip(y.parts()))
        }
        _ => None,
    }
}

fn all_equal<'a>(pairs: impl Iterator<Item = (&'a Value, &'a Value)>) -> Option<bool> {
    let mut verdict = Some(true);
    for (a, b) in pairs {
        match equals(a, b) {
            Some(false) => return Some(false),
            None => verdict = None,
            Some(true) => {}
        }
    }
    verdict
}

fn lengths_differ(a: &Sequence, b: &Sequence) -> bool {
    let is_shorter =
        |a: &Sequence, b: &Sequence| a.known_len().is_some_and(|len| len < b.min_len());
    is_shorter(a, b) || is_shorter(b, a)
}

fn keys_differ(a: &Mapping, b: &Mapping) -> bool {
    let lacks_key = |a: &Mapping, b: &Mapping| {
        a.rest.is_none()
            && (b
                .fields
                .iter()
                .any(|field| field.is_sure() && a.field(&field.name).is_none())
                || (a.fields.is_empty() && b.is_surely_filled()))
    };
    lacks_key(a, b) || lacks_key(b, a)
}

/// Whether the two can have one type when neither is null. If not, they are never equal.
pub fn may_share_type(a: &Value, b: &Value) -> bool {
    a.members().iter().any(|a| {
        b.members().iter().any(|b| match (&a.shape, &b.shape) {
            (Shape::Sequence(x), Shape::Sequence(y)) if x.kinds != y.kinds => {
                x.kinds.intersects(y.kinds)
            }
            (Shape::Mapping(x), Shape::Mapping(y)) if x.kinds != y.kinds => {
                x.kinds.intersects(y.kinds)
            }
            (Shape::Sequence(x), Shape::Sequence(y)) => {
                types_may_match(x.ty(), y.ty())
                    && !(x.kinds == SequenceKinds::TUPLE && lengths_differ(x, y))
            }
            (Shape::Mapping(x), Shape::Mapping(y)) => {
                types_may_match(x.ty(), y.ty())
                    && !(x.kinds == MappingKinds::OBJECT && keys_differ(x, y))
            }
            _ => a.class().zip(b.class()).is_none_or(|(x, y)| x == y),
        })
    })
}

fn types_may_match(a: &Type, b: &Type) -> bool {
    if !a.has_unknown() && !b.has_unknown() {
        return a == b;
    }
    match (a, b) {
        (Type::Unknown, _) | (_, Type::Unknown) => true,
        (Type::Object(x), Type::Object(y)) => {
            x.len() == y.len()
                && x.iter()
                    .zip(y.iter())
                    .all(|(x, y)| x.name == y.name && types_may_match(&x.ty, &y.ty))
        }
        _ => {
            let (x, y) = (a.parts(), b.parts());
            std::mem::discriminant(a) == std::mem::discriminant(b)
                && x.len() == y.len()
                && x.iter().zip(y).all(|(x, y)| types_may_match(x, y))
        }
    }
}

/// The same knowledge, wherever it came from. For Terraform's `==` see [`equals`].
impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        let same_rest = |a: &Option<Rest>, b: &Option<Rest>| {
            a.as_ref().map(|it| (it.at_least_one, &it.value))
                == b.as_ref().map(|it| (it.at_least_one, &it.value))
        };
        (self.nullness, self.marks, self.changed_by)
            == (other.nullness, other.marks, other.changed_by)
            && self.after_apply == other.after_apply
            && match (&self.shape, &other.shape) {
                (Shape::Unknown(_), Shape::Unknown(_)) => true,
                (Shape::Failed(a), Shape::Failed(b)) | (Shape::Null(a), Shape::Null(b)) => a == b,
                (Shape::Bool(a), Shape::Bool(b)) => a == b,
                (Shape::Number(a), Shape::Number(b)) => a == b,
                (Shape::String(a), Shape::String(b)) => a == b,
                (Shape::Union(a), Shape::Union(b)) => a == b,
                (Shape::Sequence(a), Shape::Sequence(b)) => {
                    Arc::ptr_eq(a, b)
                        || ((a.facts.weight, a.kinds, &a.element_type, &a.items)
                            == (b.facts.weight, b.kinds, &b.element_type, &b.items)
                            && same_rest(&a.rest, &b.rest))
                }
                (Shape::Mapping(a), Shape::Mapping(b)) => {
                    Arc::ptr_eq(a, b)
                        || ((a.facts.weight, a.kinds, &a.element_type, a.fields.len())
                            == (b.facts.weight, b.kinds, &b.element_type, b.fields.len())
                            && a.fields.iter().zip(&b.fields).all(|(a, b)| {
                                (&a.name, a.presence, &a.value) == (&b.name, b.presence, &b.value)
                            })
                            && same_rest(&a.rest, &b.rest))
                }
                _ => false,
            }
    }
}

impl Eq for Value {}

impl Value {
    /// Whether nothing tells the two apart, not even where their parts were made.
    pub fn is_identical_to(&self, other: &Value) -> bool {
        self == other && self.has_same_origins(other)
    }

    /// Of two equal values.
    fn has_same_origins(&self, other: &Value) -> bool {
        let same = |(a, b): (&Value, &Value)| a.has_same_origins(b);
        let provenance = |value: &Value| Some(value.after_apply.as_ref()?.provenance.origins());
        self.origin == other.origin
            && provenance(self) == provenance(other)
            && self
                .unknown_element()
                .zip(other.unknown_element())
                .is_none_or(same)
            && match (&self.shape, &other.shape) {
                (Shape::Unknown(a), Shape::Unknown(b)) => a == b,
                (Shape::Failed(a), Shape::Failed(b)) | (Shape::Null(a), Shape::Null(b)) => {
                    a.has_same_origins(b)
                }
                (Shape::Sequence(a), Shape::Sequence(b)) => {
                    Arc::ptr_eq(a, b)
                        || (a.element_type.has_same_origins(&b.element_type)
                            && a.parts().zip(b.parts()).all(same))
                }
                (Shape::Mapping(a), Shape::Mapping(b)) => {
                    Arc::ptr_eq(a, b)
                        || (a.element_type.has_same_origins(&b.element_type)
                            && a.fields
                                .iter()
                                .zip(&b.fields)
                                .all(|(a, b)| a.origin == b.origin)
                            && a.parts().zip(b.parts()).all(same))
                }
                (Shape::Union(a), Shape::Union(b)) => a.iter().zip(b.iter()).all(same),
                _ => true,
            }
    }
}

impl Type {
    /// Of two equal types.
    fn has_same_origins(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::Tuple(a), Type::Tuple(b)) => {
                Arc::ptr_eq(a, b) || a.iter().zip(b.iter()).all(|(a, b)| a.has_same_origins(b))
            }
            (Type::Object(a), Type::Object(b)) => {
                Arc::ptr_eq(a, b)
                    || a.iter()
                        .zip(b.iter())
                        .all(|(a, b)| a.origin == b.origin && a.ty.has_same_origins(&b.ty))
            }
            _ => self
                .element()
                .zip(other.element())
                .is_none_or(|(a, b)| a.has_same_origins(b)),
        }
    }
}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        /// Enough to tell values apart, without walking a large one.
        const HASHED_DEPTH: u8 = 3;

        fn hash_to_depth<H: Hasher>(value: &Value, depth: u8, state: &mut H) {
            std::mem::discriminant(&value.shape).hash(state);
            value.weight().hash(state);
            match &value.shape {
                Shape::Bool(known) => known.hash(state),
                Shape::Number(known) => known.hash(state),
                Shape::String(text) => text.hash(state),
                _ if depth > 0 => value.for_each_part(|part| hash_to_depth(part, depth - 1, state)),
                _ => {}
            }
        }
        hash_to_depth(self, HASHED_DEPTH, state);
    }
}
