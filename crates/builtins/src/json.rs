//! `jsonencode` and `jsondecode`.

use serde_json::Deserializer;
use serde_json::value::RawValue;
use tflint_types::{Field, MAX_VALUE_DEPTH, Value};

use crate::call::{
    Arguments, Budget, CallError, Known, Outcome, number_in_text, string, within_limits,
};
use crate::document::{Cursor, DataFormat};
use crate::text::{check_size, normalized};

pub fn jsonencode(arguments: &[Value]) -> Outcome {
    string(encode(arguments.value(0)?)?)
}

pub fn jsondecode(arguments: &[Value]) -> Outcome {
    DataFormat::Json.call(arguments)
}

pub fn decode(text: &str, cursor: &mut Cursor) -> Outcome {
    check_size(text.len())?;
    let mut values = Deserializer::from_str(text).into_iter::<&RawValue>();
    let first = values
        .next()
        .ok_or_else(|| CallError::at(0, "the string is empty, which is not JSON"))?;
    first.map_err(|error| {
        let lines = text
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1));
        cursor.offset = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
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
        None | Some(']' | '}') => Reader {
            text,
            cursor,
            budget: Budget::default(),
        }
        .value(0),
        Some(_) => {
            cursor.offset = values.byte_offset();
            Err(CallError::at(0, "the string goes on after its JSON value"))
        }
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

/// Goes through text that is known to be JSON. Unlike `serde_json`, it tells where each part is
/// written, and shows repeated keys.
struct Reader<'a> {
    text: &'a str,
    cursor: &'a mut Cursor,
    budget: Budget,
}

impl<'a> Reader<'a> {
    fn value(&mut self, depth: u16) -> Outcome {
        let first = self.next_token();
        let origin = self.cursor.origin();
        let value = match first {
            _ if depth > MAX_VALUE_DEPTH => return Err(CallError::Unknown),
            Some(b'{') => self.object(depth + 1)?,
            Some(b'[') => self.array(depth + 1)?,
            _ => {
                let leaf = self.leaf()?;
                self.budget.spend(leaf)?
            }
        };
        Ok(value.made_at(origin))
    }

    fn leaf(&mut self) -> Outcome {
        let written = self.take_leaf()?;
        match written {
            "true" => Ok(Value::bool(true)),
            "false" => Ok(Value::bool(false)),
            "null" => Ok(Value::bare_null()),
            _ if written.starts_with('"') => string(unquote(written)?),
            _ => number_in_text(written).ok_or(CallError::Unknown),
        }
    }

    fn array(&mut self, depth: u16) -> Outcome {
        self.open()?;
        let mut items = Vec::new();
        while !self.close() {
            items.push(self.value(depth)?);
        }
        within_limits(Value::tuple(items))
    }

    fn object(&mut self, depth: u16) -> Outcome {
        self.open()?;
        let mut fields = Vec::new();
        while !self.close() {
            let origin = self.cursor.origin();
            let key = unquote(self.take_leaf()?)?;
            // Releases differ on a key that is not in normal form.
            let name = Some(normalized(&key)?)
                .filter(|name| **name == *key)
                .ok_or(CallError::Unknown)?;
            fields.push(Field {
                origin,
                ..Field::new(name, self.value(depth)?)
            });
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

    fn open(&mut self) -> Outcome {
        self.cursor.offset += 1;
        self.budget.spend(Value::bare_null())
    }

    /// Takes a closing bracket, if that comes next.
    fn close(&mut self) -> bool {
        let is_closed = matches!(self.next_token(), Some(b']' | b'}') | None);
        self.cursor.offset += usize::from(is_closed);
        is_closed
    }

    /// Skips white space and separators, and gives the byte after them.
    fn next_token(&mut self) -> Option<u8> {
        let rest = self.text.as_bytes().get(self.cursor.offset..)?;
        let skipped = rest
            .iter()
            .position(|byte| !matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b',' | b':'))?;
        self.cursor.offset += skipped;
        Some(rest[skipped])
    }

    fn take_leaf(&mut self) -> Outcome<&'a str> {
        let rest = self
            .text
            .get(self.cursor.offset..)
            .ok_or(CallError::Unknown)?;
        let leaf = Deserializer::from_str(rest).into_iter::<&RawValue>().next();
        let leaf = leaf.and_then(Result::ok).ok_or(CallError::Unknown)?.get();
        self.cursor.offset += leaf.len();
        Ok(leaf)
    }
}

fn unquote(json: &str) -> Outcome<std::borrow::Cow<'_, str>> {
    match json.contains('\\') {
        true => serde_json::from_str::<String>(json)
            .map(Into::into)
            .map_err(|_| CallError::Unknown),
        false => Ok(json.trim_matches('"').into()),
    }
}
