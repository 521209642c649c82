//! The order in which Terraform walks a set.

use std::cmp::Ordering;
use std::fmt::Write;

use crate::mapping::MappingKinds;
use crate::number::NumberStyle;
use crate::sequence::SequenceKinds;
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

/// Nested values sort as text: strings in quotes, numbers as digits, `;` after each part, and null as `~`. Each kind
/// has its own brackets, which decide between an empty collection and one that starts with another.
fn write_sort_key(value: &Value, key: &mut String) {
    match &value.shape {
        Shape::Bool(Some(known)) => key.push(if *known { 'T' } else { 'F' }),
        Shape::Number(Some(number)) => {
            key.push_str(&number.to_text(NumberStyle::Compact, Some(SORTED_DIGITS)))
        }
        Shape::String(Text::Known(text)) => write_quoted(text, key),
        Shape::Sequence(sequence) if sequence.kinds == SequenceKinds::TUPLE => {
            write_parts('<', sequence.parts(), '>', key)
        }
        Shape::Sequence(sequence) => write_parts('[', sequence.parts(), ']', key),
        Shape::Mapping(mapping) if mapping.kinds == MappingKinds::MAP => {
            key.push('{');
            for field in &mapping.fields {
                write_quoted(&field.name, key);
                key.push(':');
                write_sort_key(&field.value, key);
                key.push(';');
            }
            key.push('}');
        }
        Shape::Mapping(object) => write_parts('<', object.parts(), '>', key),
        _ => key.push('~'),
    }
}

fn write_parts<'a>(
    open: char,
    parts: impl Iterator<Item = &'a Value>,
    close: char,
    key: &mut String,
) {
    key.push(open);
    for part in parts {
        write_sort_key(part, key);
        key.push(';');
    }
    key.push(close);
}

/// With the escapes of a Go string, since they take part in the order.
fn write_quoted(text: &str, key: &mut String) {
    key.push('"');
    for character in text.chars() {
        let code = u32::from(character);
        match character {
            '"' | '\\' => key.extend(['\\', character]),
            '\x07'..='\r' => key.extend(['\\', char::from(b"abtnvfr"[code as usize - 7])]),
            ' '..='~' => key.push(character),
            '\0'..='\x7f' => _ = write!(key, "\\x{code:02x}"),
            _ if is_printable(character) => key.push(character),
            '\0'..='\u{ffff}' => _ = write!(key, "\\u{code:04x}"),
            _ => _ = write!(key, "\\U{code:08x}"),
        }
    }
    key.push('"');
}

/// Rust leaves the same characters unescaped as Go does, provided that they do not start the text.
fn is_printable(character: char) -> bool {
    String::from_iter(['a', character]).escape_debug().count() == 2
}
