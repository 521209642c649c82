//! Values that Terraform knows only after apply, and the little that it knows of them in a plan.
//!
//! This is apart from what we know: a value's shape always describes what it is once applied. The
//! mark is a claim that holds for every input, so dropping it is always sound.

use std::sync::Arc;

use smol_str::SmolStr;

use crate::facts::Holds;
use crate::mapping::MappingKinds;
use crate::ty::Type;
use crate::value::{Class, Origin, Shape, Value};

#[derive(Clone, Debug, PartialEq)]
pub struct AfterApply {
    pub refinement: Refinement,
    /// Terraform surely cannot tell whether it is null.
    pub may_be_null: bool,
    /// Set when the collection itself is known, and it is this element that holds the unknown.
    /// We do not know its position.
    pub element: Option<Value>,
    pub provenance: Provenance,
}

/// What a plan knows of an unknown value, beside its type.
#[derive(Clone, Debug, PartialEq)]
pub enum Refinement {
    /// Not even its type.
    Dynamic,
    /// Nothing, so neither a length nor any key.
    Nothing,
    /// The start of a string.
    Prefix(SmolStr),
    Number(Bounds),
    Length(Bounds),
    /// We cannot tell. The type of a tuple or an object, for one, gives away its length.
    Unsure,
}

/// Both are inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub min: i64,
    pub max: i64,
}

/// Why a value is unknown.
#[derive(Clone, Copy, Debug, Default)]
pub struct Provenance {
    /// The expression that reads the computed attribute, or the call such as `timestamp()`.
    pub source: Origin,
    /// What keeps a data source from being read during the plan.
    pub postponed_by: Origin,
    /// The last operation that made a whole result unknown for the sake of one part.
    pub widened_at: Origin,
}

/// As with origins, where a value came from does not make it another value.
impl PartialEq for Provenance {
    fn eq(&self, _: &Provenance) -> bool {
        true
    }
}

impl Provenance {
    pub(crate) fn origins(&self) -> [Origin; 3] {
        [self.source, self.postponed_by, self.widened_at]
    }
}

impl Bounds {
    pub const ANY: Bounds = Bounds::at_least(i64::MIN);

    pub const fn at_least(min: i64) -> Bounds {
        Bounds { min, max: i64::MAX }
    }

    pub fn exactly(value: i64) -> Bounds {
        Bounds {
            min: value,
            max: value,
        }
    }

    pub fn union(self, other: Bounds) -> Bounds {
        Bounds {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    pub fn is_exact(self) -> bool {
        self.min == self.max
    }
}

impl Refinement {
    /// For an unknown of the type that `value` has.
    pub fn of_type(value: &Value) -> Refinement {
        let hides_everything = match &value.shape {
            Shape::Sequence(sequence) => sequence.kinds.is_collection(),
            Shape::Mapping(mapping) => mapping.kinds == MappingKinds::MAP,
            _ => value.class().is_some_and(Class::is_primitive),
        };
        if hides_everything {
            Refinement::Nothing
        } else {
            Refinement::Unsure
        }
    }
}

impl AfterApply {
    /// What a provider leaves open, in the place of `value`.
    pub fn computed(value: &Value) -> AfterApply {
        AfterApply {
            refinement: Refinement::of_type(value),
            may_be_null: true,
            element: None,
            provenance: Provenance::default(),
        }
    }

    /// For a result that is unknown because this is, and that may be known not to be null.
    pub fn result(&self, refinement: Refinement) -> AfterApply {
        AfterApply {
            may_be_null: refinement == Refinement::Dynamic,
            refinement,
            element: None,
            provenance: self.provenance,
        }
    }

    /// For `part`, which is read from this.
    pub fn part(&self, part: &Value) -> AfterApply {
        let refinement = match self.refinement {
            Refinement::Dynamic => Refinement::Dynamic,
            _ => Refinement::of_type(part),
        };
        self.result(refinement).nullable(true)
    }

    pub fn nullable(self, may_be_null: bool) -> AfterApply {
        AfterApply {
            may_be_null,
            ..self
        }
    }

    pub fn widened_at(mut self, origin: Origin) -> AfterApply {
        self.provenance.widened_at = origin;
        self
    }

    /// What holds of a value that is one of two unknown ones.
    pub(crate) fn join(
        first: &Arc<AfterApply>,
        second: &Arc<AfterApply>,
    ) -> Option<Arc<AfterApply>> {
        if first == second {
            return Some(first.clone());
        }
        if first.element.is_some() || second.element.is_some() {
            return None;
        }
        let refinement = if first.refinement == second.refinement {
            first.refinement.clone()
        } else {
            Refinement::Unsure
        };
        let may_be_null = first.may_be_null && second.may_be_null;
        Some(Arc::new(first.result(refinement).nullable(may_be_null)))
    }
}

impl Value {
    /// Set if a plan surely does not know the value itself, as opposed to some part of it.
    #[inline]
    pub fn unknown_at_plan(&self) -> Option<&AfterApply> {
        self.after_apply
            .as_deref()
            .filter(|unknown| unknown.element.is_none())
    }

    /// An element that is or holds an unknown, of a collection whose parts do not show it.
    pub fn unknown_element(&self) -> Option<&Value> {
        self.after_apply.as_ref()?.element.as_ref()
    }

    /// The first unknown that a plan surely finds at any depth.
    pub fn unknown_part(&self) -> Option<&AfterApply> {
        if !self.holds_unknown_at_plan() {
            return None;
        }
        match self.after_apply.as_deref() {
            Some(unknown) => Some(unknown),
            None => self
                .find_sure_part(Value::holds_unknown_at_plan)?
                .unknown_part(),
        }
    }

    #[inline]
    pub fn holds_unknown_at_plan(&self) -> bool {
        !self.holds(Holds::AFTER_APPLY).is_empty()
    }

    /// Replaces the mark.
    pub fn with_after_apply(mut self, unknown: impl Into<Option<AfterApply>>) -> Value {
        if !matches!(self.shape, Shape::Failed(_)) {
            self.after_apply = unknown.into().map(Arc::new);
        }
        self
    }

    /// Notes that this collection surely has `element`, if that is or holds an unknown.
    pub fn with_unknown_element(self, element: &Value, refinement: Refinement) -> Value {
        let Some(unknown) = element.unknown_part() else {
            return self;
        };
        let unknown = AfterApply {
            element: Some(element.clone()),
            ..unknown.result(refinement)
        };
        self.with_after_apply(unknown)
    }

    /// Brings the mark of a value that has been converted from `source` to `target` up to date.
    pub(crate) fn refined_for(self, source: &Value, target: &Type) -> Value {
        let Some(unknown) = source.after_apply.as_deref() else {
            return self;
        };
        if let Some(element) = &unknown.element {
            return self.collected(unknown, element, target);
        }
        let refinement = match (&unknown.refinement, target) {
            (_, Type::Tuple(_) | Type::Object(_)) => Refinement::Unsure,
            (Refinement::Unsure, Type::List(_) | Type::Set(_) | Type::Map(_))
                if !unknown.may_be_null =>
            {
                return self.with_length_from_type(unknown);
            }
            (Refinement::Length(length), Type::Set(_)) => Refinement::Length(Bounds {
                min: length.min.min(1),
                ..*length
            }),
            (Refinement::Dynamic, _) => Refinement::Nothing,
            (Refinement::Number(_), Type::String)
            | (Refinement::Prefix(_), Type::Bool | Type::Number) => Refinement::Nothing,
            _ => return self,
        };
        self.with_after_apply(unknown.result(refinement).nullable(unknown.may_be_null))
    }

    fn collected(self, unknown: &AfterApply, element: &Value, target: &Type) -> Value {
        // Elements of a set may turn out equal, so a list of them has no known length.
        if matches!(
            (&unknown.refinement, target),
            (Refinement::Length(_), Type::List(_))
        ) {
            return self.with_after_apply(unknown.result(Refinement::Nothing));
        }
        let plain = self.with_after_apply(None);
        match target.element().map(|ty| crate::convert(element, ty)) {
            Some(Ok(element)) => plain.with_unknown_element(&element, unknown.refinement.clone()),
            _ => plain,
        }
    }

    /// An unknown tuple that is not null becomes a known collection of unknown elements.
    fn with_length_from_type(self, unknown: &AfterApply) -> Value {
        if self
            .as_mapping()
            .is_some_and(|mapping| mapping.is_surely_filled())
        {
            return self;
        }
        let as_unknown = |part: &Value| part.clone().with_after_apply(unknown.part(part));
        self.map_parts(as_unknown).with_after_apply(None)
    }
}
