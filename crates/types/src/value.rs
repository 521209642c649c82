//! What we know about the value of an expression.

use std::sync::Arc;

use smol_str::SmolStr;

use crate::after_apply::AfterApply;
use crate::mapping::{Mapping, sure_values};
use crate::marks::Marks;
use crate::number::Number;
use crate::sequence::{Sequence, sure_elements};
use crate::ty::Type;

#[derive(Clone, Debug)]
pub struct Value {
    pub shape: Shape,
    pub nullness: Nullness,
    pub marks: Marks,
    /// Where the value was made.
    pub origin: Origin,
    /// The conversion that stringified this value or, on a sequence, lost its order.
    pub changed_by: Origin,
    /// Set if a first plan surely does not know it.
    pub after_apply: Option<Arc<AfterApply>>,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Unknown(Reason),
    /// The expression failed. Terraform keeps a type for some failures, and still unifies with it.
    Failed(Type),
    /// Surely null. A bare `null` has the type [`Type::Dynamic`].
    Null(Type),
    Bool(Option<bool>),
    Number(Option<Number>),
    String(Text),
    Sequence(Arc<Sequence>),
    Mapping(Arc<Mapping>),
    /// One of these, we do not know which. Sorted by class, one of each at most.
    Union(Arc<[Value]>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Text {
    Unknown,
    Known(SmolStr),
    /// Names this file. Its spelling depends on where Terraform runs, as with `path.module`.
    Path(Arc<str>),
}

/// Why a type is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    AnyInput,
    RemoteModule,
    NoSchema,
    /// An attribute that no release of the provider in use should have.
    NotInSchema,
    /// The type depends on a value that is not known.
    Computed,
    Limit,
}

/// Whether a value that is not surely null may be null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Nullness {
    Never,
    /// It may be a null of its own type.
    Allowed,
    /// It may be a bare `null`, which makes its type uncertain.
    Untyped,
}

/// A place in the source, as the caller numbers them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Origin(pub u64);

impl Origin {
    pub const NONE: Origin = Origin(0);

    pub fn is_some(self) -> bool {
        self != Origin::NONE
    }

    pub fn or(self, other: Origin) -> Origin {
        if self.is_some() { self } else { other }
    }
}

/// What no conversion changes, except between the three primitives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Bool,
    Number,
    String,
    Sequence,
    Mapping,
}

impl Class {
    pub fn is_primitive(self) -> bool {
        self <= Class::String
    }
}

impl From<Shape> for Value {
    fn from(shape: Shape) -> Value {
        let nullness = if matches!(shape, Shape::Unknown(_)) {
            Nullness::Untyped
        } else {
            Nullness::Never
        };
        Value {
            shape,
            nullness,
            marks: Marks::empty(),
            origin: Origin::NONE,
            changed_by: Origin::NONE,
            after_apply: None,
        }
    }
}

impl Value {
    pub fn unknown(reason: Reason) -> Value {
        Shape::Unknown(reason).into()
    }

    pub fn failed() -> Value {
        Shape::Failed(Type::Dynamic).into()
    }

    pub fn null(ty: Type) -> Value {
        Shape::Null(ty).into()
    }

    pub fn bare_null() -> Value {
        Value::null(Type::Dynamic)
    }

    pub fn bool(value: bool) -> Value {
        Shape::Bool(Some(value)).into()
    }

    pub fn number(value: impl Into<Number>) -> Value {
        Shape::Number(Some(value.into())).into()
    }

    pub fn string(text: impl Into<SmolStr>) -> Value {
        Shape::String(Text::Known(text.into())).into()
    }

    pub fn some_bool() -> Value {
        Shape::Bool(None).into()
    }

    pub fn some_number() -> Value {
        Shape::Number(None).into()
    }

    pub fn some_string() -> Value {
        Shape::String(Text::Unknown).into()
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self.shape {
            Shape::Bool(known) if self.nullness == Nullness::Never => known,
            _ => None,
        }
    }

    pub fn as_number(&self) -> Option<&Number> {
        match &self.shape {
            Shape::Number(known) if self.nullness == Nullness::Never => known.as_ref(),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&SmolStr> {
        match &self.shape {
            Shape::String(Text::Known(text)) if self.nullness == Nullness::Never => Some(text),
            _ => None,
        }
    }

    /// The sequence that this value is, unless it is null.
    pub fn as_sequence(&self) -> Option<&Sequence> {
        match &self.shape {
            Shape::Sequence(sequence) => Some(sequence),
            _ => None,
        }
    }

    /// The mapping that this value is, unless it is null.
    pub fn as_mapping(&self) -> Option<&Mapping> {
        match &self.shape {
            Shape::Mapping(mapping) => Some(mapping),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.shape, Shape::Null(_))
    }

    pub fn is_bare_null(&self) -> bool {
        matches!(self.shape, Shape::Null(Type::Dynamic))
    }

    pub fn may_be_null(&self) -> bool {
        self.is_null() || self.nullness != Nullness::Never
    }

    /// Whether it is a collection that is known to hold nothing.
    pub fn is_empty_collection(&self) -> bool {
        match &self.shape {
            Shape::Sequence(sequence) => sequence.known_len() == Some(0),
            Shape::Mapping(mapping) => mapping.known_len() == Some(0),
            _ => false,
        }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.shape, Shape::Unknown(_))
    }

    /// The alternatives of a union; any other value is its own only alternative.
    pub fn members(&self) -> &[Value] {
        match &self.shape {
            Shape::Union(members) => members,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn class(&self) -> Option<Class> {
        match &self.shape {
            Shape::Unknown(_) | Shape::Union(_) => None,
            Shape::Failed(ty) | Shape::Null(ty) => ty.class(),
            Shape::Bool(_) => Some(Class::Bool),
            Shape::Number(_) => Some(Class::Number),
            Shape::String(_) => Some(Class::String),
            Shape::Sequence(_) => Some(Class::Sequence),
            Shape::Mapping(_) => Some(Class::Mapping),
        }
    }

    /// Terraform's type, with [`Type::Unknown`] wherever it depends on the input.
    pub fn ty(&self) -> Type {
        if self.nullness == Nullness::Untyped {
            return Type::Unknown;
        }
        match &self.shape {
            Shape::Unknown(_) | Shape::Union(_) => Type::Unknown,
            Shape::Failed(ty) | Shape::Null(ty) => ty.clone(),
            Shape::Bool(_) => Type::Bool,
            Shape::Number(_) => Type::Number,
            Shape::String(_) => Type::String,
            Shape::Sequence(sequence) => sequence.ty().clone(),
            Shape::Mapping(mapping) => mapping.ty().clone(),
        }
    }

    /// The same value in another form: marks, nullness and history stay.
    pub fn reshaped(&self, shape: Shape) -> Value {
        let nullness = match shape {
            Shape::Null(_) | Shape::Failed(_) => Nullness::Never,
            _ => self.nullness,
        };
        Value {
            shape,
            nullness,
            marks: self.marks,
            origin: self.origin,
            changed_by: self.changed_by,
            after_apply: self.after_apply.clone(),
        }
    }

    pub fn with_nullness(mut self, nullness: Nullness) -> Value {
        if !matches!(self.shape, Shape::Null(_) | Shape::Failed(_)) {
            self.nullness = nullness;
        }
        self
    }

    pub fn not_null(self) -> Value {
        self.with_nullness(Nullness::Never)
    }

    /// Says where the value was made, unless that is known already.
    pub fn made_at(mut self, origin: Origin) -> Value {
        self.origin = self.origin.or(origin);
        self
    }

    /// Rebuilds the value with `change` applied to its direct parts, whose types it must keep.
    pub fn map_parts(&self, mut change: impl FnMut(&Value) -> Value) -> Value {
        match &self.shape {
            Shape::Sequence(sequence) => self.reshaped(sequence.map(&mut change)),
            Shape::Mapping(mapping) => self.reshaped(mapping.map(&mut change)),
            Shape::Union(members) => {
                self.reshaped(Shape::Union(members.iter().map(change).collect()))
            }
            _ => self.clone(),
        }
    }

    /// The first of the parts that are there for every input for which `is_wanted` holds.
    pub fn find_sure_part(&self, is_wanted: impl Fn(&Value) -> bool) -> Option<&Value> {
        match &self.shape {
            Shape::Sequence(sequence) => {
                sure_elements(&sequence.items, &sequence.rest).find(|part| is_wanted(part))
            }
            Shape::Mapping(mapping) => {
                sure_values(&mapping.fields, &mapping.rest).find(|part| is_wanted(part))
            }
            _ => None,
        }
    }

    pub fn for_each_part<'a>(&'a self, visit: impl FnMut(&'a Value)) {
        match &self.shape {
            Shape::Sequence(sequence) => sequence.parts().for_each(visit),
            Shape::Mapping(mapping) => mapping.parts().for_each(visit),
            Shape::Union(members) => members.iter().for_each(visit),
            _ => {}
        }
    }
}
