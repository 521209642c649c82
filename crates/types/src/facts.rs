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
    /// All that the shape of a value with no parts can hold, unless it has failed.
    const OF_LEAVES: Holds = Holds::UNKNOWN_VALUE
        .union(Holds::UNCERTAIN_TYPE)
        .union(Holds::LIMIT);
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
        parts.into_iter().for_each(|part| {
            let facts = part.facts_of_shape();
            all.weight = all.weight.saturating_add(facts.weight);
            all.depth = all.depth.max(facts.depth);
            all.holds |= part.with_own(facts.holds);
        });
        all.depth = all.depth.saturating_add(1);
        all
    }

    #[inline]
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
        self.facts_of_shape().weight
    }

    /// Once inlined, it does only the work that the caller needs.
    #[inline(always)]
    fn facts_of_shape(&self) -> Facts {
        let leaf = |holds| Facts {
            weight: 1,
            depth: 0,
            holds,
        };
        match &self.shape {
            Shape::Unknown(reason) => {
                let limit = only_if(*reason == Reason::Limit, Holds::LIMIT);
                leaf(Holds::UNKNOWN_VALUE | Holds::UNCERTAIN_TYPE | limit)
            }
            Shape::Failed(ty) => {
                let mut facts = Facts::of_type(ty);
                facts.holds |= Holds::FAILURE | Holds::UNKNOWN_VALUE;
                facts
            }
            Shape::Null(ty) => Facts::of_type(ty),
            Shape::String(Text::Known(text)) => Facts {
                weight: u32::try_from(1 + text.len() / 64).unwrap_or(u32::MAX),
                ..leaf(Holds::empty())
            },
            Shape::Bool(Some(_)) | Shape::Number(Some(_)) => leaf(Holds::empty()),
            Shape::Bool(_) | Shape::Number(_) | Shape::String(_) => leaf(Holds::UNKNOWN_VALUE),
            Shape::Sequence(sequence) => sequence.facts,
            Shape::Mapping(mapping) => mapping.facts,
            Shape::Union(members) => Facts::of_union(members),
        }
    }

    /// Those of `wanted` that it holds.
    #[inline(always)]
    pub(crate) fn holds(&self, wanted: Holds) -> Holds {
        let in_shape = match &self.shape {
            Shape::Sequence(sequence) => sequence.facts.holds,
            Shape::Mapping(mapping) => mapping.facts.holds,
            Shape::Failed(_) | Shape::Union(_) => self.rare_holds(),
            _ if !wanted.intersects(Holds::OF_LEAVES) => Holds::empty(),
            _ => self.facts_of_shape().holds,
        };
        self.with_own(in_shape) & wanted
    }

    #[cold]
    #[inline(never)]
    fn rare_holds(&self) -> Holds {
        self.facts_of_shape().holds
    }

    /// Adds what the value holds beside its shape.
    #[inline(always)]
    fn with_own(&self, in_shape: Holds) -> Holds {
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
        (in_shape - unsure) | own | at_plan
    }
}

#[inline(always)]
fn only_if(holds: bool, flag: Holds) -> Holds {
    if holds { flag } else { Holds::empty() }
}
