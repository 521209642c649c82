//! Decides what a YAML scalar means.

use libyaml_safer::ScalarStyle;
use smol_str::SmolStr;
use tflint_types::{Class, Number, Type, Value, convert};

use super::{CORE_TAG_PREFIX, rejected};
use crate::call::{CallError, Outcome, number_in_text, string};
use crate::scan::{eat, eat_while};
use crate::time::Moment;

pub fn value(text: &str, tag: Option<&str>, style: ScalarStyle) -> Outcome {
    let value = resolve(text, tag, style)?;
    // A block scalar is resolved like a plain one, and only then made a string: `yes` becomes "true".
    if tag.is_none() && style != ScalarStyle::Plain {
        as_string(&value)
    } else {
        Ok(value)
    }
}

pub fn key(text: &str, tag: Option<&str>, style: ScalarStyle) -> Outcome<SmolStr> {
    match resolve(text, tag, style)? {
        key if key.is_null() => Err(rejected("a key is null")),
        key => as_string(&key)?.as_str().cloned().ok_or(CallError::Unknown),
    }
}

fn as_string(value: &Value) -> Outcome {
    convert(value, &Type::String).map_err(|_| CallError::Unknown)
}

fn resolve(text: &str, tag: Option<&str>, style: ScalarStyle) -> Outcome {
    let is_quoted = matches!(style, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted);
    let Some(tag) = tag else {
        return if is_quoted {
            string(text)
        } else {
            untagged(text)
        };
    };
    let agrees = |class: Option<Class>| {
        untagged(text)
            .ok()
            .filter(|value| !is_quoted && value.class() == class)
    };
    match tag.strip_prefix(CORE_TAG_PREFIX) {
        Some("str") => string(text),
        Some("binary") if crate::encoding::decode_base64(text).is_ok() => string(text),
        Some("int" | "float") => agrees(Some(Class::Number)).ok_or(CallError::Unknown),
        Some("bool") => agrees(Some(Class::Bool)).ok_or(CallError::Unknown),
        Some("null") => agrees(None).ok_or(CallError::Unknown),
        Some(_) => Err(CallError::Unknown),
        None => Err(rejected("it uses a tag that Terraform does not know")),
    }
}

fn untagged(text: &str) -> Outcome {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Ok(Value::bare_null()),
        "true" | "True" | "TRUE" | "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => {
            Ok(Value::bool(true))
        }
        "false" | "False" | "FALSE" | "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => {
            Ok(Value::bool(false))
        }
        ".nan" | ".NaN" | ".NAN" => Err(rejected("`.nan` is not a number")),
        _ if text.starts_with(|it: char| it.is_ascii_digit() || "+-.".contains(it)) => {
            numeric(text)
        }
        _ => string(text),
    }
}

fn numeric(text: &str) -> Outcome {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if matches!(unsigned, ".inf" | ".Inf" | ".INF") {
        return Ok(Value::number(Number::parse(
            &text.to_ascii_lowercase().replace('.', ""),
        )?));
    }
    for (prefix, base) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix)
            && !digits.is_empty()
            && digits.chars().all(|it| it.is_digit(base))
        {
            let whole = u64::from_str_radix(digits, base)
                .map_err(|_| rejected("a number does not fit in 64 bits"))?;
            return Ok(Value::number(Number::from_integer(whole.into())?));
        }
    }
    if let Some(moment) = Moment::from_yaml(text)? {
        return string(moment.to_string());
    }
    match (is_decimal(unsigned), number_in_text(text)) {
        (true, Some(number)) if number.is_wholly_known() || !text.starts_with('.') => Ok(number),
        (false, number) if number.is_none() || !text.starts_with('.') => string(text),
        _ => Err(CallError::Unknown),
    }
}

fn is_decimal(mut text: &str) -> bool {
    let rest = &mut text;
    let has_digits = |rest: &mut &str| !eat_while(rest, |it| it.is_ascii_digit()).is_empty();
    let has_mantissa = has_digits(rest) | (eat(rest, '.') && has_digits(rest));
    match rest.strip_prefix(['e', 'E']) {
        Some(exponent) => {
            *rest = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
            has_mantissa && has_digits(rest) && rest.is_empty()
        }
        None => has_mantissa && rest.is_empty(),
    }
}
