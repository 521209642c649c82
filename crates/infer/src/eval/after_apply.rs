//! Which operators and conditionals a plan cannot decide, and what it still knows of their results.

use tflint_parser::BinaryOperator;
use tflint_types::{
    AfterApply, Bounds, Class, MappingKinds, Refinement, SequenceKinds, Shape, Value,
};

/// Terraform keeps no more of a string's start than this.
const MAX_PREFIX_BYTES: usize = 128;

/// What a plan makes of a test.
#[derive(Clone, Copy)]
pub(crate) enum Verdict<'v> {
    /// A refinement decides it.
    Known(bool),
    Unknown(&'v AfterApply),
    /// It is no matter of unknown values, or we cannot tell.
    Unsure,
}

impl<'v> Verdict<'v> {
    /// `result` is what we make of the test.
    pub fn mark(self, result: Value) -> Value {
        match self {
            Verdict::Known(_) if result.holds_failure() => result,
            Verdict::Known(known) => result.reshaped(Shape::Bool(Some(known))),
            Verdict::Unknown(unknown) => {
                result.with_after_apply(unknown.result(Refinement::Nothing))
            }
            Verdict::Unsure => result,
        }
    }

    fn not(self) -> Verdict<'v> {
        match self {
            Verdict::Known(known) => Verdict::Known(!known),
            other => other,
        }
    }

    fn or(self, other: Verdict<'v>) -> Verdict<'v> {
        match (self, other) {
            (Verdict::Known(true), _) | (_, Verdict::Known(true)) => Verdict::Known(true),
            (Verdict::Unsure, _) | (_, Verdict::Unsure) => Verdict::Unsure,
            (Verdict::Known(false), verdict) | (verdict, _) => verdict,
        }
    }
}

/// A bool that the plan knows as well as we do.
pub(crate) fn known_bool(value: &Value) -> Option<bool> {
    value
        .as_bool()
        .filter(|_| value.unknown_at_plan().is_none())
}

/// For a string that starts with `text` and goes on with something unknown.
pub(crate) fn known_prefix(text: &str) -> Refinement {
    if !text.is_ascii() || text.len() > MAX_PREFIX_BYTES {
        return Refinement::Unsure;
    }
    // What follows may be an accent, which would combine with a last letter.
    let prefix = text.strip_suffix(|last: char| last.is_ascii_alphanumeric());
    let ends_plainly = text.ends_with(['-', '_', ':', '/', '.', ',', ' ', '{', '[', '"']);
    match prefix.or((ends_plainly || text.is_empty()).then_some(text)) {
        Some("") => Refinement::Nothing,
        Some(prefix) => Refinement::Prefix(prefix.into()),
        None => Refinement::Unsure,
    }
}

/// Marks the result of a binary operator.
pub(super) fn binary(
    operator: BinaryOperator,
    left: &Value,
    right: &Value,
    result: Value,
) -> Value {
    let Some(unknown) = left.unknown_at_plan().or(right.unknown_at_plan()) else {
        return result;
    };
    let verdict = match operator {
        BinaryOperator::Equal => equality(left, right),
        BinaryOperator::NotEqual => equality(left, right).not(),
        BinaryOperator::Less => less(left, right, unknown),
        BinaryOperator::Greater => less(right, left, unknown),
        BinaryOperator::LessOrEqual => less(left, right, unknown).or(equality(left, right)),
        BinaryOperator::GreaterOrEqual => less(right, left, unknown).or(equality(left, right)),
        BinaryOperator::Or => truth(left).or(truth(right)),
        BinaryOperator::And => truth(left).not().or(truth(right).not()).not(),
        _ => Verdict::Unknown(unknown),
    };
    verdict.mark(result)
}

fn truth(value: &Value) -> Verdict<'_> {
    match (value.unknown_at_plan(), value.as_bool()) {
        (Some(unknown), _) => Verdict::Unknown(unknown),
        (None, Some(known)) => Verdict::Known(known),
        (None, None) => Verdict::Unsure,
    }
}

pub(crate) fn equality<'v>(left: &'v Value, right: &'v Value) -> Verdict<'v> {
    match (left.unknown_at_plan(), right.unknown_at_plan()) {
        (Some(unknown), Some(_)) => Verdict::Unknown(unknown),
        (Some(unknown), None) => equality_with_known(left, unknown, right),
        (None, Some(unknown)) => equality_with_known(right, unknown, left),
        (None, None) => Verdict::Unsure,
    }
}

fn equality_with_known<'v>(value: &Value, unknown: &'v AfterApply, other: &Value) -> Verdict<'v> {
    let is_admitted = match &unknown.refinement {
        _ if other.may_be_null() && !unknown.may_be_null => None,
        _ if other.is_null() => Some(true),
        Refinement::Dynamic => Some(true),
        _ if value.class().is_none() || value.class() != other.class() => None,
        Refinement::Nothing => value
            .class()
            .is_some_and(Class::is_primitive)
            .then_some(true),
        Refinement::Prefix(prefix) => other.as_str().map(|text| text.starts_with(prefix.as_str())),
        Refinement::Number(bounds) => {
            number_bounds(other).map(|number| (bounds.min..=bounds.max).contains(&number.min))
        }
        Refinement::Length(_) | Refinement::Unsure => None,
    };
    match is_admitted {
        Some(true) => Verdict::Unknown(unknown),
        Some(false) => Verdict::Known(false),
        None => Verdict::Unsure,
    }
}

/// Bounds that merely touch decide nothing.
fn less<'v>(left: &Value, right: &Value, unknown: &'v AfterApply) -> Verdict<'v> {
    match (number_bounds(left), number_bounds(right)) {
        (Some(Bounds::ANY), _) | (_, Some(Bounds::ANY)) => Verdict::Unknown(unknown),
        (Some(left), Some(right)) if left.max < right.min => Verdict::Known(true),
        (Some(left), Some(right)) if left.min > right.max => Verdict::Known(false),
        (Some(_), Some(_)) => Verdict::Unknown(unknown),
        _ => Verdict::Unsure,
    }
}

/// What the plan knows of a number, if we can tell.
fn number_bounds(value: &Value) -> Option<Bounds> {
    match value.unknown_at_plan().map(|unknown| &unknown.refinement) {
        Some(Refinement::Number(bounds)) => Some(*bounds),
        Some(Refinement::Nothing | Refinement::Dynamic) => Some(Bounds::ANY),
        Some(_) => None,
        None => Some(Bounds::exactly(value.as_number()?.to_i64()?)),
    }
}

/// What the plan knows of a collection's length, if we can tell.
fn length_bounds(value: &Value) -> Option<Bounds> {
    let length = match (
        value
            .after_apply
            .as_ref()
            .map(|unknown| &unknown.refinement),
        &value.shape,
    ) {
        (Some(Refinement::Length(bounds)), _) => return Some(*bounds),
        (Some(Refinement::Nothing), _) => return Some(Bounds::at_least(0)),
        (_, Shape::Sequence(sequence)) => sequence.known_len(),
        (_, Shape::Mapping(mapping)) => mapping.known_len(),
        _ => None,
    };
    Some(Bounds::exactly(length? as i64))
}

/// The mark for a conditional whose condition is unknown. There is none if the branches may leave
/// the plan only one possible result.
pub(super) fn conditional(condition: &AfterApply, branches: &[Value; 2]) -> Option<AfterApply> {
    let is_dynamic = |branch: &Value| match branch.unknown_at_plan() {
        Some(unknown) => unknown.refinement == Refinement::Dynamic,
        None => branch.holds_failure() && branch.class().is_none(),
    };
    let is_nullable = |branch: &Value| match branch.unknown_at_plan() {
        Some(unknown) => unknown.may_be_null,
        None => branch.is_null(),
    };
    let may_be_known_null =
        |branch: &Value| branch.may_be_null() && branch.unknown_at_plan().is_none();
    if branches.iter().all(may_be_known_null) {
        return None;
    }
    if branches.iter().any(is_dynamic) {
        return Some(condition.result(Refinement::Dynamic));
    }
    let may_be_null = branches.iter().any(is_nullable);
    let refinement = match branches.each_ref().map(Value::class) {
        [Some(Class::Number), Some(Class::Number)] if may_be_null => Refinement::Unsure,
        [Some(Class::Number), Some(Class::Number)] => numbers(branches)?,
        [Some(Class::Bool | Class::String), _] | [_, Some(Class::Bool | Class::String)] => {
            Refinement::Nothing
        }
        _ if may_be_null => Refinement::Unsure,
        _ => collections(branches)?,
    };
    Some(condition.result(refinement).nullable(may_be_null))
}

fn numbers(branches: &[Value; 2]) -> Option<Refinement> {
    match branches.each_ref().map(number_bounds) {
        [Some(first), Some(second)] => {
            let bounds = first.union(second);
            (!bounds.is_exact()).then_some(Refinement::Number(bounds))
        }
        _ => has_unknown_branch(branches).then_some(Refinement::Unsure),
    }
}

fn has_unknown_branch(branches: &[Value; 2]) -> bool {
    branches
        .iter()
        .any(|branch| branch.unknown_at_plan().is_some())
}

/// Only two collections of one type bound the length. Two tuples of one length have it in their type.
fn collections(branches: &[Value; 2]) -> Option<Refinement> {
    let is_structure = |branch: &Value| match &branch.shape {
        Shape::Sequence(sequence) => sequence.kinds == SequenceKinds::TUPLE,
        Shape::Mapping(mapping) => mapping.kinds == MappingKinds::OBJECT,
        _ => false,
    };
    let is_collection = |branch: &Value| Refinement::of_type(branch) == Refinement::Nothing;
    let has_structure = branches.iter().any(is_structure);
    let [first, second] = branches;
    let length = length_bounds(first).zip(length_bounds(second));
    match length.map(|(first, second)| first.union(second)) {
        _ if has_structure && branches.iter().any(is_collection) => Some(Refinement::Nothing),
        Some(length) if !length.is_exact() => Some(if has_structure {
            Refinement::Nothing
        } else if is_collection(first) && first.has_exact_type() && first.ty() == second.ty() {
            Refinement::Length(length)
        } else {
            Refinement::Unsure
        }),
        // Knowing how many keys a map has does not name them.
        Some(length) if first.as_mapping().is_some() && length.min > 0 => Some(Refinement::Unsure),
        _ => (has_structure || has_unknown_branch(branches)).then_some(Refinement::Unsure),
    }
}

/// The mark for a splat over the unknown `base`.
pub(super) fn splat(base: &Value, unknown: &AfterApply) -> Option<AfterApply> {
    match base.class() {
        _ if unknown.refinement == Refinement::Dynamic => Some(unknown.clone()),
        Some(Class::Sequence) => Some(unknown.result(unknown.refinement.clone())),
        // Anything else is wrapped in a tuple, unless it turns out to be null.
        Some(_) if unknown.may_be_null => Some(unknown.result(Refinement::Dynamic)),
        _ => None,
    }
}
