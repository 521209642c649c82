//! What is asked of a whole value so often that each container works it out once.

use crate::after_apply::Refinement;
use crate::marks::Marks;
use crate::ty::Type;
use crate::value::{Nullness, Reason, Shape, Text, Value};

/// A value with more parts than this widens to unknown. 64 bytes of text count as one part.
pub const MAX_VALUE_WEIGHT: u32 = 200_000;
/// A value nested deeper than this widens to unknown.
pub const MAX_VALUE_DEPTH: u16 = 100;

bitflags::bitflags! {
    /// What a value holds at any depth.
    #[derive(Clone, Copy, Debug, Default)]
    pub(crate) struct Holds: u16 {
        const UNKNOWN_VALUE = 1;
        const UNCERTAIN_TYPE = 2;
        const FAILURE = 4;
        const CHANGE = 8;
        const SECRET = 16;
        const LIMIT = 32;
        const SENSITIVE = 64;
        const EPHEMERAL = 128;
        const AFTER_APPLY = 256;
        /// An unknown that has no type in a plan.
        const DYNAMIC = 512;
    }
}

impl Holds {
    /// These are claims for every input, so only parts that are always there count.
    const SURE: Holds = Holds::SENSITIVE
        .union(Holds::EPHEMERAL)
        .union(Holds::AFTER_APPLY);
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Facts {
    pub weight: u32,
    pub depth: u16,
    pub holds: Holds,
}

impl Facts {
    pub fn of_container<'a>(
        parts: impl IntoIterator<Item = &'a Value>,
        element: Option<&Type>,
    ) -> Facts {
        let mut all = element.map_or(
            Facts {
                weight: 1,
                depth: 0,
                holds: Holds::empty(),
            },
            Facts::of_type,
        );
        for part in parts {
            let (weight, depth) = part.weight_and_depth();
            all.weight = all.weight.saturating_add(weight);
            all.depth = all.depth.max(depth);
            all.holds |= part.holds(Holds::all());
        }
        all.depth = all.depth.saturating_add(1);
        all
    }

    fn of_type(ty: &Type) -> Facts {
        let (weight, depth) = ty.weight_and_depth();
        Facts {
            weight,
            depth,
            holds: if ty.has_unknown() {
                Holds::UNCERTAIN_TYPE
            } else {
                Holds::empty()
            },
        }
    }

    #[inline(never)]
    fn of_union(members: &[Value]) -> Facts {
        let facts = Facts::of_container(members, None);
        Facts {
            holds: (facts.holds - Holds::SURE) | Holds::UNKNOWN_VALUE | Holds::UNCERTAIN_TYPE,
            ..facts
        }
    }

    /// For a container that may lack some of its parts.
    pub fn rely_only_on<'a>(&mut self, sure_parts: impl Iterator<Item = &'a Value>) {
        if self.holds.intersects(Holds::SURE) {
            self.holds -= Holds::SURE;
            self.holds
                .extend(sure_parts.map(|part| part.holds(Holds::SURE)));
        }
    }

    pub fn is_past_limit(self) -> bool {
        self.weight > MAX_VALUE_WEIGHT || self.depth > MAX_VALUE_DEPTH
    }
}

impl Value {
    #[inline]
    pub fn is_wholly_known(&self) -> bool {
        self.holds(Holds::UNKNOWN_VALUE).is_empty()
    }

    /// Whether Terraform's type for it is the same for every input.
    #[inline]
    pub fn has_exact_type(&self) -> bool {
        self.holds(Holds::UNCERTAIN_TYPE).is_empty()
    }

    #[inline]
    pub fn holds_failure(&self) -> bool {
        !self.holds(Holds::FAILURE).is_empty()
    }

    #[inline]
    pub fn holds_secret(&self) -> bool {
        !self.holds(Holds::SECRET).is_empty()
    }

    #[inline]
    pub fn holds_change(&self) -> bool {
        !self.holds(Holds::CHANGE).is_empty()
    }

    /// Whether some part was widened at a limit.
    #[inline]
    pub fn holds_limit(&self) -> bool {
        !self.holds(Holds::LIMIT).is_empty()
    }

    /// The number of its parts, a measure of the work it takes to go through it.
    #[inline]
    pub fn weight(&self) -> u32 {
        self.weight_and_depth().0
    }

    #[inline(always)]
    fn weight_and_depth(&self) -> (u32, u16) {
        let of = |facts: Facts| (facts.weight, facts.depth);
        match &self.shape {
            Shape::Failed(ty) | Shape::Null(ty) => ty.weight_and_depth(),
            Shape::String(Text::Known(text)) => {
                (u32::try_from(1 + text.len() / 64).unwrap_or(u32::MAX), 0)
            }
            Shape::Sequence(sequence) => of(sequence.facts),
            Shape::Mapping(mapping) => of(mapping.facts),
            Shape::Union(members) => of(Facts::of_union(members)),
            _ => (1, 0),
        }
    }

    /// Those of `wanted` that it holds. Once inlined, it does only the work that they need.
    #[inline(always)]
    pub(crate) fn holds(&self, wanted: Holds) -> Holds {
        let only_if = |holds: bool, flag: Holds| if holds { flag } else { Holds::empty() };
        let in_type = |ty: &Type| {
            only_if(
                wanted.contains(Holds::UNCERTAIN_TYPE) && ty.has_unknown(),
                Holds::UNCERTAIN_TYPE,
            )
        };
        let in_shape = match &self.shape {
            Shape::Unknown(reason) => {
                Holds::UNKNOWN_VALUE
                    | Holds::UNCERTAIN_TYPE
                    | only_if(*reason == Reason::Limit, Holds::LIMIT)
            }
            Shape::Failed(ty) => in_type(ty) | Holds::FAILURE | Holds::UNKNOWN_VALUE,
            Shape::Null(ty) => in_type(ty),
            Shape::Bool(Some(_)) | Shape::Number(Some(_)) | Shape::String(Text::Known(_)) => {
                Holds::empty()
            }
            Shape::Bool(_) | Shape::Number(_) | Shape::String(_) => Holds::UNKNOWN_VALUE,
            Shape::Sequence(sequence) => sequence.facts.holds,
            Shape::Mapping(mapping) => mapping.facts.holds,
            Shape::Union(members) => Facts::of_union(members).holds,
        };
        let own = only_if(self.nullness != Nullness::Never, Holds::UNKNOWN_VALUE)
            | only_if(self.nullness == Nullness::Untyped, Holds::UNCERTAIN_TYPE)
            | only_if(self.changed_by.is_some(), Holds::CHANGE)
            | only_if(self.marks.contains(Marks::SECRET), Holds::SECRET)
            | only_if(self.marks.contains(Marks::SENSITIVE), Holds::SENSITIVE)
            | only_if(self.marks.contains(Marks::EPHEMERAL), Holds::EPHEMERAL);
        let at_plan = self.after_apply.as_ref().map_or(Holds::empty(), |unknown| {
            Holds::AFTER_APPLY | only_if(unknown.refinement == Refinement::Dynamic, Holds::DYNAMIC)
        });
        // A null has no parts.
        let unsure = only_if(self.nullness != Nullness::Never, Holds::SURE);
        ((in_shape - unsure) | own | at_plan) & wanted
    }
}
