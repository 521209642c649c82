//! How a function passes on the sensitive and ephemeral marks of its arguments.

use tflint_types::{Marks, Nullness, Reason, Shape, Value};

use super::{Call, Outcome};
use crate::eval::Evaluator;

enum Propagation {
    /// A mark anywhere in the arguments moves to the whole result.
    Spread,
    /// Marks stay on their elements, so the function's body places them.
    PerElement,
    /// The function is about marks.
    Own,
}

fn propagation(function: &str) -> Propagation {
    match function {
        "chunklist" | "concat" | "element" | "flatten" | "keys" | "length" | "lookup" | "merge"
        | "reverse" | "setproduct" | "slice" | "tolist" | "tomap" | "toset" | "values"
        | "zipmap" => Propagation::PerElement,
        "ephemeralasnull" | "issensitive" | "nonsensitive" | "sensitive" => Propagation::Own,
        _ => Propagation::Spread,
    }
}

/// Gives the result of a function's body the marks that Terraform gives it.
pub(super) fn mark_result(call: &Call, result: Value) -> Value {
    let arguments = || call.all().map(|(argument, _)| argument);
    if !arguments().any(Value::holds_secret) {
        return result;
    }
    let result = match propagation(call.name) {
        Propagation::Own => return result,
        Propagation::PerElement => result,
        Propagation::Spread => {
            let marks = call.passed().map(Value::deep_marks).collect::<Marks>();
            result.unmarked().with_marks(marks)
        }
    };
    if result.is_unknown() {
        arguments().fold(result, Value::revealing)
    } else {
        result
    }
}

pub(super) fn sensitive(_: &mut Evaluator, call: &Call) -> Outcome {
    Ok(call.arguments[0].sensitive())
}

pub(super) fn nonsensitive(_: &mut Evaluator, call: &Call) -> Outcome {
    Ok(call.arguments[0].declassified())
}

/// A caller or a provider may mark any value, so only a yes is certain.
pub(super) fn is_sensitive(_: &mut Evaluator, call: &Call) -> Outcome {
    let value = &call.arguments[0];
    Ok(Shape::Bool(value.marks.contains(Marks::SENSITIVE).then_some(true)).into())
}

pub(super) fn ephemeral_as_null(_: &mut Evaluator, call: &Call) -> Outcome {
    Ok(without_ephemeral(&call.arguments[0]))
}

fn without_ephemeral(value: &Value) -> Value {
    if value.marks.contains(Marks::EPHEMERAL) {
        let mut null = Value::null(value.ty());
        if value.marks.contains(Marks::SENSITIVE) {
            null = null.sensitive();
        }
        return null;
    }
    if value.is_wholly_known() && !value.holds_secret() {
        return value.clone();
    }
    if value.is_unknown() {
        return Value::unknown(Reason::Computed).derived_from(value);
    }
    let result = value.map_parts(without_ephemeral);
    // What we cannot follow to its source may be ephemeral, though a written-out container is not.
    let is_written_out = value
        .as_sequence()
        .is_some_and(|sequence| sequence.rest.is_none())
        || value
            .as_mapping()
            .is_some_and(|mapping| mapping.has_known_keys());
    if is_written_out && !value.marks.contains(Marks::SECRET) {
        return result;
    }
    let nullness = result.nullness.max(Nullness::Allowed);
    result.with_nullness(nullness)
}
