//! Which calls a plan cannot compute, and what it still knows of their results.
//!
//! The rule is that an unknown argument gives an unknown result. The rest are the exceptions.

use tflint_types::{AfterApply, Bounds, Class, Origin, Refinement, Shape, Value, equals};

use super::Call;
use crate::eval::after_apply::{Verdict, equality, known_bool, known_prefix};

/// Marks the result of a function's body. `at` is the call.
pub(super) fn mark_result(call: &Call, at: Origin, result: Value) -> Value {
    if matches!(call.name, "timestamp" | "uuid" | "bcrypt") {
        let unknown = AfterApply::computed(&result).nullable(false);
        return result.with_after_apply(unknown);
    }
    if !call.passed().any(Value::holds_unknown_at_plan) {
        return result;
    }
    let first = call.arguments.first();
    let unknown = match (call.name, first) {
        ("ephemeralasnull" | "issensitive" | "nonsensitive" | "sensitive", _) => return result,
        (name, _) if name.starts_with("provider::") => return result,
        ("coalesce" | "coalescelist", _) => return first_filled(call, result),
        ("formatlist", _) => return format_list(call, at, result),
        ("startswith", Some(text)) if text.unknown_at_plan().is_some() => {
            return starts_with(call, text, result);
        }
        ("length", Some(value)) => length(value),
        ("sort", Some(list)) => return sort(list, result),
        _ => match unknown_argument(call) {
            Some(argument) => of_unknown_argument(call, argument, &result),
            None => match of_unknown_part(call, &result) {
                Some(unknown) => Some(unknown.widened_at(at)),
                None => return with_unknown_element(call, result),
            },
        },
    };
    result.with_after_apply(unknown)
}

/// The first argument that keeps the function from running.
fn unknown_argument<'c>(call: &'c Call) -> Option<&'c AfterApply> {
    // The default of `lookup` may be unknown.
    let needed = if call.name == "lookup" { 2 } else { usize::MAX };
    call.passed().take(needed).find_map(Value::unknown_at_plan)
}

fn of_unknown_argument(call: &Call, argument: &AfterApply, result: &Value) -> Option<AfterApply> {
    let hides_structure = |unknown: &AfterApply| unknown.refinement != Refinement::Unsure;
    let mut unknowns = call.passed().filter_map(Value::unknown_at_plan);
    let refinement = match call.name {
        "format" | "jsonencode" => return Some(encoded(call, argument)),
        // The type of an object names its keys.
        "keys" if !hides_structure(argument) => return None,
        "concat" | "flatten" | "keys" | "merge" | "reverse" | "slice" | "values" | "zipmap"
            if unknowns.all(hides_structure) =>
        {
            Refinement::Nothing
        }
        "csvdecode" => Refinement::Nothing,
        "jsondecode" | "yamldecode" => Refinement::Dynamic,
        "setproduct" => Refinement::Unsure,
        _ => Refinement::of_type(result),
    };
    let unknown = argument.result(refinement);
    let may_be_null = unknown.may_be_null || may_give_null(call.name);
    Some(unknown.nullable(may_be_null))
}

/// The others promise a result that is not null.
fn may_give_null(function: &str) -> bool {
    matches!(
        function,
        "element"
            | "lookup"
            | "one"
            | "tobool"
            | "tolist"
            | "tomap"
            | "tonumber"
            | "toset"
            | "tostring"
            | "yamlencode"
    )
}

/// For arguments that are known, and have unknown parts.
fn of_unknown_part(call: &Call, result: &Value) -> Option<AfterApply> {
    let first = call.arguments.first()?;
    let any_part = || call.passed().find_map(Value::unknown_part);
    let part = match call.name {
        "format" | "jsonencode" => return Some(encoded(call, any_part()?)),
        "compact" | "distinct" | "join" | "setintersection" | "setsubtract" | "sum"
        | "transpose" | "yamlencode" => any_part(),
        "zipmap" => return Some(first.unknown_part()?.result(Refinement::Nothing)),
        "flatten" => return Some(unknown_list_in(first)?.result(Refinement::Nothing)),
        "setproduct" => {
            let set = call.passed().find_map(set_of_unknown_length)?;
            return Some(set.result(Refinement::Unsure));
        }
        "alltrue" => first_undecided(first, true),
        "anytrue" => any_true(first),
        "contains" => return contains(first, call.arguments.get(1)?),
        "one" => set_of_unknown_length(first),
        _ => None,
    }?;
    Some(
        part.result(Refinement::of_type(result))
            .nullable(may_give_null(call.name)),
    )
}

/// Keeps track of an unknown element whose position we do not know.
fn with_unknown_element(call: &Call, result: Value) -> Value {
    let keeps_elements = matches!(call.name, "concat" | "flatten" | "reverse" | "setunion");
    let is_lost = result
        .as_sequence()
        .is_some_and(|sequence| sequence.rest.is_some())
        && result.after_apply.is_none();
    if !keeps_elements || !is_lost {
        return result;
    }
    let element = call.passed().find_map(|list| {
        let sure_part = || list.find_sure_part(Value::holds_unknown_at_plan);
        list.unknown_element().or_else(sure_part)
    });
    match element.filter(|element| element.class() != Some(Class::Sequence)) {
        Some(element) => result.with_unknown_element(element, Refinement::Unsure),
        None => result,
    }
}

/// A string that starts with some fixed text.
fn encoded(call: &Call, unknown: &AfterApply) -> AfterApply {
    let first = &call.arguments[0];
    let refinement = match (call.name, &first.shape) {
        _ if first.unknown_at_plan().is_some() => Refinement::Unsure,
        ("jsonencode", Shape::Mapping(_)) => known_prefix("{"),
        ("jsonencode", Shape::Sequence(_)) => known_prefix("["),
        ("format", _) => match first.as_str().and_then(|format| format.split_once('%')) {
            Some((literal, _)) => known_prefix(literal),
            None => Refinement::Unsure,
        },
        _ => Refinement::Unsure,
    };
    unknown.result(refinement)
}

fn set_of_unknown_length(value: &Value) -> Option<&AfterApply> {
    let unknown = value.after_apply.as_deref()?;
    matches!(unknown.refinement, Refinement::Length(_)).then_some(unknown)
}

/// An unknown that `flatten` would have to open.
fn unknown_list_in(value: &Value) -> Option<&AfterApply> {
    match value.unknown_at_plan() {
        Some(unknown) if unknown.refinement == Refinement::Dynamic => Some(unknown),
        Some(unknown) => value.as_sequence().map(|_| unknown),
        None if value.as_sequence().is_none() || !value.holds_unknown_at_plan() => None,
        None => set_of_unknown_length(value).or_else(|| {
            let holder = value.find_sure_part(|part| unknown_list_in(part).is_some());
            unknown_list_in(holder?)
        }),
    }
}

fn length(value: &Value) -> Option<AfterApply> {
    let unknown = value.after_apply.as_deref()?;
    let refinement = match &unknown.refinement {
        Refinement::Dynamic => Refinement::Nothing,
        Refinement::Nothing => Refinement::Number(Bounds::at_least(0)),
        Refinement::Length(bounds) => Refinement::Number(*bounds),
        Refinement::Prefix(prefix) => Refinement::Number(Bounds::at_least(prefix.len() as i64)),
        Refinement::Unsure if value.class() == Some(Class::String) => Refinement::Unsure,
        Refinement::Unsure | Refinement::Number(_) => return None,
    };
    Some(unknown.result(refinement))
}

fn starts_with(call: &Call, text: &Value, result: Value) -> Value {
    let wanted = &call.arguments[1];
    let verdict = match (
        text.unknown_at_plan(),
        wanted.unknown_at_plan(),
        wanted.as_str(),
    ) {
        (_, Some(unknown), _) => Verdict::Unknown(unknown),
        (Some(unknown), _, Some(wanted)) if !wanted.is_empty() => match &unknown.refinement {
            Refinement::Prefix(prefix) if prefix.len() >= wanted.len() => {
                Verdict::Known(prefix.starts_with(wanted.as_str()))
            }
            Refinement::Unsure => Verdict::Unsure,
            _ => Verdict::Unknown(unknown),
        },
        _ => Verdict::Unsure,
    };
    verdict.mark(result)
}

/// `coalesce` and `coalescelist` stop at an unknown, and never look past what they return.
fn first_filled(call: &Call, result: Value) -> Value {
    let is_passed_over = |argument: &Value| {
        let is_empty = match call.name {
            "coalesce" => argument.as_str().is_some_and(|text| text.is_empty()),
            _ => argument
                .as_sequence()
                .is_some_and(|list| list.known_len() == Some(0)),
        };
        (is_empty || argument.is_null()) && argument.unknown_at_plan().is_none()
    };
    let reached = call
        .arguments
        .iter()
        .find(|argument| !is_passed_over(argument));
    let Some(unknown) = reached.and_then(Value::unknown_at_plan) else {
        return result;
    };
    let refinement = match call.name {
        "coalesce" => Refinement::of_type(&result),
        _ => Refinement::Dynamic,
    };
    result.with_after_apply(unknown.result(refinement))
}

/// One unknown element leaves the whole order open, but not the length.
fn sort(list: &Value, result: Value) -> Value {
    if let Some(unknown) = list.unknown_at_plan() {
        return result.with_after_apply(unknown.result(unknown.refinement.clone()));
    }
    match list.unknown_part() {
        Some(unknown) => result.map_parts(|item| {
            item.clone()
                .with_after_apply(unknown.result(Refinement::Nothing).nullable(true))
        }),
        None => result,
    }
}

fn format_list(call: &Call, at: Origin, result: Value) -> Value {
    let is_list = |argument: &Value| argument.as_sequence().is_some();
    let hides_length = |argument: &'_ Value| match argument.unknown_at_plan() {
        Some(unknown) if is_list(argument) || unknown.refinement == Refinement::Dynamic => {
            Some(unknown.result(Refinement::Nothing))
        }
        Some(_) => None,
        None => Some(
            set_of_unknown_length(argument)?
                .result(Refinement::Nothing)
                .widened_at(at),
        ),
    };
    if let Some(unknown) = call.arguments.iter().find_map(hides_length) {
        return result.with_after_apply(unknown);
    }
    let Some(length) = result.as_sequence().and_then(|list| list.known_len()) else {
        return result;
    };
    let mut positions = 0..length;
    result.map_parts(|item| {
        let position = positions.next().unwrap_or_default();
        let unknown = call
            .arguments
            .iter()
            .find_map(|argument| match argument.as_sequence() {
                Some(list) => list.items.get(position)?.unknown_part(),
                None => argument.unknown_part(),
            });
        let unknown = unknown.map(|unknown| unknown.result(Refinement::Nothing));
        item.clone().with_after_apply(unknown)
    })
}

/// The first element that is not surely `passed_over`, if that is an unknown.
fn first_undecided(list: &Value, passed_over: bool) -> Option<&AfterApply> {
    let mut items = list.as_sequence()?.items.iter();
    items
        .find(|item| known_bool(item) != Some(passed_over))?
        .unknown_at_plan()
}

/// A true decides it wherever it stands.
fn any_true(list: &Value) -> Option<&AfterApply> {
    let is_undecisive =
        |part: &Value| part.unknown_at_plan().is_some() || part.as_bool() == Some(false);
    list.as_sequence()?
        .parts()
        .all(is_undecisive)
        .then(|| list.unknown_part())?
}

fn contains(list: &Value, wanted: &Value) -> Option<AfterApply> {
    let sequence = list.as_sequence()?;
    let mut found = None;
    for (index, part) in sequence.parts().enumerate() {
        match equality(part, wanted) {
            Verdict::Unknown(unknown) if index < sequence.min_len() => {
                found = found.or(Some(unknown))
            }
            Verdict::Unknown(_) | Verdict::Known(false) => {}
            Verdict::Unsure if equals(part, wanted) == Some(false) => {}
            Verdict::Unsure | Verdict::Known(true) => return None,
        }
    }
    Some(found?.result(Refinement::Nothing))
}
