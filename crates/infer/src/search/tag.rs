//! While the search runs, a value's origin says which input it comes from.

use tflint_types::{Nullness, Origin, Shape, Text, Value};

/// A variable, or an attribute or the elements of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct InputId(pub u32);

impl InputId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tag {
    pub input: InputId,
    pub relation: Relation,
}

/// What a value has to do with an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relation {
    /// It is the input, which is still open.
    Is,
    /// It is the length of the open input.
    Length,
    /// It is computed from the open input.
    Computed,
    /// The open input selects it, through a conditional or `one`.
    Selected,
    /// The open input decides whether it is the null that a `try` or a `lookup` gives.
    MayBeNull,
    /// It is, or is computed from, data that the search made up for the input.
    Invented,
}

const RELATIONS: [Relation; 6] = [
    Relation::Is,
    Relation::Length,
    Relation::Computed,
    Relation::Selected,
    Relation::MayBeNull,
    Relation::Invented,
];

/// No place in the source has this bit.
const TAG_BIT: u64 = 1 << 63;

/// No more parts of a value than this are looked at for a tag.
const MAX_PARTS: u32 = 48;

impl Tag {
    pub fn new(input: InputId, relation: Relation) -> Tag {
        Tag { input, relation }
    }

    pub fn of(origin: Origin) -> Option<Tag> {
        (origin.0 & TAG_BIT != 0).then(|| Tag {
            input: InputId(origin.0 as u32),
            relation: RELATIONS[usize::from((origin.0 >> 32) as u8) % RELATIONS.len()],
        })
    }

    pub fn origin(self) -> Origin {
        Origin(TAG_BIT | (self.relation as u64) << 32 | u64::from(self.input.0))
    }
}

/// Whether something about the value itself is not known, whatever its parts hold.
pub(crate) fn is_open(value: &Value) -> bool {
    value.nullness != Nullness::Never
        || match &value.shape {
            Shape::Failed(_) | Shape::Null(_) | Shape::String(Text::Known(_) | Text::Path(_)) => {
                false
            }
            Shape::Sequence(sequence) => sequence.rest.is_some(),
            Shape::Mapping(mapping) => !mapping.has_known_keys(),
            _ => !value.is_wholly_known(),
        }
}

/// The open input that keeps the value itself from being known.
pub(super) fn blocker(value: &Value) -> Option<Tag> {
    Tag::of(value.origin).filter(|tag| tag.relation != Relation::Invented && is_open(value))
}

/// The first open input that keeps the value, or a part of it, from being known.
pub(super) fn deep_blocker(value: &Value) -> Option<Tag> {
    if value.is_wholly_known() {
        return None;
    }
    find_in_parts(value, &blocker, &mut { MAX_PARTS })
}

/// The origin for the key of an element that stands for all of an open collection or `count`.
pub(crate) fn key_origin(collection: &Value) -> Origin {
    let tag = blocker(collection).map(|tag| Tag::new(tag.input, Relation::Computed));
    tag.map_or(Origin::NONE, Tag::origin)
}

/// The origin for an element that has none. What selects a collection does not select its elements.
pub(crate) fn element_origin(collection: &Value) -> Origin {
    match Tag::of(collection.origin) {
        Some(Tag {
            input,
            relation: Relation::Selected | Relation::MayBeNull,
        }) => Tag::new(input, Relation::Computed).origin(),
        _ => collection.origin,
    }
}

/// The input whose made-up data the value is.
pub(super) fn inventor(value: &Value) -> Option<Tag> {
    Tag::of(value.origin).filter(|tag| tag.relation == Relation::Invented)
}

pub(super) fn deep_inventor(value: &Value) -> Option<Tag> {
    find_in_parts(value, &inventor, &mut { MAX_PARTS })
}

fn find_in_parts(
    value: &Value,
    find: &impl Fn(&Value) -> Option<Tag>,
    budget: &mut u32,
) -> Option<Tag> {
    *budget = budget.checked_sub(1)?;
    let mut found = find(value);
    if found.is_none() {
        value.for_each_part(|part| {
            if found.is_none() && *budget > 0 {
                found = find_in_parts(part, find, budget);
            }
        });
    }
    found
}
