//! The order in which Terraform walks a set.

use std::cmp::Ordering;

use crate::number::NumberStyle;
use crate::value::{Shape, Text, Value};

/// A nested number sorts by this many significant digits.
const SORTED_DIGITS: u16 = 10;

/// Sorts known values of one type and drops repeats.
pub(crate) fn sort_as_set(items: &mut Vec<Value>) {
    if items
        .iter()
        .any(|item| matches!(item.shape, Shape::Sequence(_) | Shape::Mapping(_)))
    {
        items.sort_by_cached_key(|item| {
            let mut key = String::new();
            write_sort_key(item, &mut key);
            key
        });
    } else {
        items.sort_by(compare_primitives);
    }
    items.dedup_by(|a, b| crate::equals(a, b) == Some(true));
}

fn compare_primitives(a: &Value, b: &Value) -> Ordering {
    match (&a.shape, &b.shape) {
        (Shape::String(Text::Known(a)), Shape::String(Text::Known(b))) => a.cmp(b),
        (Shape::Number(Some(a)), Shape::Number(Some(b))) => a.cmp(b),
        (Shape::Bool(a), Shape::Bool(b)) => a.cmp(b),
        _ => (a.is_null(), a.class()).cmp(&(b.is_null(), b.class())),
    }
}

/// Nested values sort as text: strings in quotes, numbers as digits, `;` after each part, and null as `~`.
fn write_sort_key(value: &Value, key: &mut String) {
    let write_part = |part: &Value, key: &mut String| {
        write_sort_key(part, key);
        key.push(';');
    };
    match &value.shape {
        Shape::Bool(Some(known)) => key.push(if *known { 'T' } else { 'F' }),
        Shape::Number(Some(number)) => {
            key.push_str(&number.to_text(NumberStyle::Compact, Some(SORTED_DIGITS)))
        }
        Shape::String(Text::Known(text)) => key.push_str(&format!("{:?}", text.as_str())),
        Shape::Sequence(sequence) => {
            key.push('[');
            sequence.items.iter().for_each(|item| write_part(item, key));
            key.push(']');
        }
        Shape::Mapping(mapping) => {
            key.push('{');
            for field in &mapping.fields {
                key.push_str(&format!("{:?}:", field.name.as_str()));
                write_part(&field.value, key);
            }
            key.push('}');
        }
        _ => key.push('~'),
    }
}
