//! `jsonencode` and `jsondecode`.

use std::fmt;

use serde_core::de::{Deserializer as _, MapAccess, Visitor};
use serde_json::Deserializer;
use serde_json::value::RawValue;
use tflint_types::{Field, MAX_VALUE_DEPTH, Value};

use crate::call::{
    Arguments, Budget, CallError, Known, Outcome, number_in_text, string, within_limits,
};
use crate::text::{check_size, normalized};

pub fn jsonencode(arguments: &[Value]) -> Outcome {
    string(encode(arguments.value(0)?)?)
}

pub fn jsondecode(arguments: &[Value]) -> Outcome {
    let text = arguments.text(0)?;
    check_size(text.len())?;
    let mut values = Deserializer::from_str(text).into_iter::<&RawValue>();
    let first = values
        .next()
        .ok_or_else(|| CallError::at(0, "the string is empty, which is not JSON"))?;
    let first = first.map_err(|error| {
        CallError::at(
            0,
            format!(
                "the string is not JSON: see its line {}, column {}",
                error.line(),
                error.column()
            ),
        )
    })?;
    // Terraform stops reading at a stray closing bracket.
    match text[values.byte_offset()..]
        .trim_start_matches([' ', '\t', '\r', '\n'])
        .chars()
        .next()
    {
        None | Some(']' | '}') => decode(first.get(), 0, &mut Budget::default()),
        Some(_) => Err(CallError::at(0, "the string goes on after its JSON value")),
    }
}

pub fn encode(value: &Value) -> Outcome<String> {
    let mut json = String::new();
    write_value(value, &mut json)?;
    Ok(json)
}

/// Unlike `serde_json`, Terraform also escapes what is special in HTML and JavaScript.
pub fn write_string(text: &str, json: &mut String) {
    json.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => json.extend(['\\', character]),
            '\n' => json.push_str("\\n"),
            '\r' => json.push_str("\\r"),
            '\t' => json.push_str("\\t"),
            '\u{8}' => json.push_str("\\b"),
            '\u{c}' => json.push_str("\\f"),
            ..' ' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                json.push_str(&format!("\\u{:04x}", u32::from(character)));
            }
            _ => json.push(character),
        }
    }
    json.push('"');
}

fn write_value(value: &Value, json: &mut String) -> Outcome<()> {
    match Known::of(value)? {
        Known::Null => json.push_str("null"),
        Known::Bool(known) => json.push_str(if known { "true" } else { "false" }),
        Known::Number(number) if number.is_infinite() => {
            return Err(CallError::at(0, "infinity has no JSON form"));
        }
        Known::Number(number) => json.push_str(&number.to_string()),
        Known::String(text) => write_string(text, json),
        Known::Sequence(items) => {
            json.push('[');
            for (index, item) in items.iter().enumerate() {
                json.extend((index > 0).then_some(','));
                write_value(item, json)?;
            }
            json.push(']');
        }
        Known::Mapping(fields) => {
            json.push('{');
            for (index, field) in fields.iter().enumerate() {
                json.extend((index > 0).then_some(','));
                write_string(&field.name, json);
                json.push(':');
                write_value(&field.value, json)?;
            }
            json.push('}');
        }
    }
    check_size(json.len())
}

/// Reads valid JSON one level at a time, which keeps numbers as they are written and shows repeated keys.
fn decode(json: &str, depth: u16, budget: &mut Budget) -> Outcome {
    let leaf = match json.as_bytes().first() {
        _ if depth > MAX_VALUE_DEPTH => return Err(CallError::Unknown),
        Some(b'{') => return decode_object(json, depth, budget),
        Some(b'[') => {
            budget.spend(Value::bare_null())?;
            let items: Vec<&RawValue> =
                serde_json::from_str(json).map_err(|_| CallError::Unknown)?;
            let items = items
                .iter()
                .map(|item| decode(item.get(), depth + 1, budget));
            return within_limits(Value::tuple(items.collect::<Outcome<_>>()?));
        }
        Some(b'"') => string(unquote(json)?)?,
        Some(b't') => Value::bool(true),
        Some(b'f') => Value::bool(false),
        Some(b'n') => Value::bare_null(),
        _ => number_in_text(json).ok_or(CallError::Unknown)?,
    };
    budget.spend(leaf)
}

fn decode_object(json: &str, depth: u16, budget: &mut Budget) -> Outcome {
    budget.spend(Value::bare_null())?;
    let mut fields = Vec::new();
    for (key, value) in Deserializer::from_str(json)
        .deserialize_map(Members)
        .map_err(|_| CallError::Unknown)?
    {
        let key = unquote(key.get())?;
        // Releases differ on a key that is not in normal form.
        let name = Some(normalized(&key)?)
            .filter(|name| **name == *key)
            .ok_or(CallError::Unknown)?;
        fields.push(Field::new(name, decode(value.get(), depth + 1, budget)?));
    }
    // They also differ on a key that is repeated with another type.
    fields.sort_by(|a, b| a.name.cmp(&b.name));
    if fields
        .windows(2)
        .any(|pair| pair[0].name == pair[1].name && pair[0].value.ty() != pair[1].value.ty())
    {
        return Err(CallError::Unknown);
    }
    within_limits(Value::object(fields))
}

fn unquote(json: &str) -> Outcome<std::borrow::Cow<'_, str>> {
    match json.contains('\\') {
        true => serde_json::from_str::<String>(json)
            .map(Into::into)
            .map_err(|_| CallError::Unknown),
        false => Ok(json.trim_matches('"').into()),
    }
}

struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(&'a RawValue, &'a RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}
