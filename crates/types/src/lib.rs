//! Terraform's types and values, with conversion and unification.
//!
//! A [`Value`] stands for every value that an expression may have, from one wholly known value to "anything".
//! Operations are exact where the type is certain and sound elsewhere. This crate knows no syntax and no spans.

mod adapt;
mod after_apply;
mod compare;
mod constraint;
mod convert;
mod display;
mod facts;
mod join;
mod json;
mod loss;
mod mapping;
mod marks;
mod mismatch;
mod name;
mod number;
mod order;
mod sample;
mod sequence;
mod ty;
mod unify;
mod value;

pub use adapt::{Unified, unify_values};
pub use after_apply::{AfterApply, Bounds, Provenance, Refinement};
pub use compare::{equals, may_share_type};
pub use convert::{Converter, convert};
pub use display::{is_plain_name, quote, wrap};
pub use facts::{MAX_VALUE_DEPTH, MAX_VALUE_WEIGHT};
pub use join::{join, join_all};
pub use loss::{Loss, LossKind, Path, Step};
pub use mapping::{Field, Mapping, MappingKinds, Presence};
pub use marks::Marks;
pub use mismatch::{Certainty, Conflict, Mismatch, MismatchKind};
pub use name::{compare_names, find_named};
pub use number::{Number, NumberError, NumberStyle};
pub use sequence::{Rest, Sequence, SequenceKinds};
pub use ty::{Attribute, Members, Requirement, Type};
pub use unify::unify;
pub use value::{Class, Nullness, Origin, Reason, Shape, Text, Value};
