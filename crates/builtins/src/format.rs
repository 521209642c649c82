//! `format` and `formatlist`.

mod directive;

use num_bigint::Sign;
use tflint_types::{Number, NumberStyle, Type, Value, convert};

use crate::call::{Arguments, CallError, Known, Outcome, list, string};
use crate::json;
use crate::signature::ParameterKind;
use crate::text::{character_count, check_size, take_characters};
use directive::{Directive, Piece, Style};

const DEFAULT_DECIMALS: u16 = 6;

/// A place in a format that takes a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verb {
    /// Counts from zero among the values that follow the format.
    pub argument: usize,
    /// The value must convert to this, and may be null only for [`ParameterKind::Any`].
    pub needs: ParameterKind,
}

/// The verbs in order. A call must have exactly as many values as the highest of them asks for.
pub fn format_verbs(format: &str) -> Result<Vec<Verb>, CallError> {
    Ok(directive::parse(format)?
        .iter()
        .filter_map(Piece::directive)
        .map(Directive::verb)
        .collect())
}

pub fn format(arguments: &[Value]) -> Outcome {
    let pieces = directive::parse(arguments.text(0)?)?;
    fill(&pieces, &arguments[1..].iter().collect::<Vec<_>>())
}

pub fn formatlist(arguments: &[Value]) -> Outcome {
    let format = arguments.text(0)?;
    let values = &arguments[1..];
    let mut rows = None;
    for (index, value) in values.iter().enumerate() {
        if let Known::Sequence(items) = Known::of(value)? {
            let (found, earlier) = (items.len(), *rows.get_or_insert(items.len()));
            if found != earlier {
                let reason =
                    format!("its length is {found}, but that of an earlier list is {earlier}");
                return Err(CallError::at(index + 1, reason));
            }
        }
    }
    // Without a row, Terraform never looks at the format.
    let rows = rows.unwrap_or(1);
    let pieces = if rows == 0 {
        Vec::new()
    } else {
        directive::parse(format)?
    };
    check_size(rows.saturating_mul(pieces.len().max(values.len())))?;
    let row = |index: usize| {
        let cells = values.iter().map(|value| {
            value
                .as_sequence()
                .map_or(value, |sequence| &sequence.items[index])
        });
        fill(&pieces, &cells.collect::<Vec<_>>())
    };
    list(Type::String, (0..rows).map(row))
}

fn fill(pieces: &[Piece], values: &[&Value]) -> Outcome {
    let wanted = pieces
        .iter()
        .filter_map(Piece::directive)
        .map(|it| it.argument + 1)
        .max()
        .unwrap_or(0);
    if wanted != values.len() {
        let noun = if wanted == 1 { "value" } else { "values" };
        let reason = format!(
            "the format takes {wanted} {noun}, but gets {}",
            values.len()
        );
        return Err(CallError::Invalid {
            argument: (wanted < values.len()).then_some(wanted + 1),
            reason,
        });
    }
    let mut text = String::new();
    for piece in pieces {
        match piece {
            Piece::Text(literal) => text.push_str(literal),
            Piece::Directive(it) => {
                text.push_str(
                    &write(it, values[it.argument])
                        .map_err(|error| error.moved_to(it.argument + 1))?,
                );
            }
        }
        check_size(text.len())?;
    }
    string(text)
}

fn write(directive: &Directive, value: &Value) -> Outcome<String> {
    let needs = directive.verb().needs;
    let refuse = |found: &str| {
        let wanted = match (directive.style, needs) {
            (Style::Integer { .. }, _) => "a whole number",
            (_, ParameterKind::Number) => "a number",
            (_, ParameterKind::Bool) => "a bool",
            _ => "a string",
        };
        CallError::of_call(format!("`%{}` needs {wanted}{found}", directive.letter))
    };
    if value.is_null() && needs != ParameterKind::Any {
        return Err(refuse(", but the value is null"));
    }
    Known::of(value)?;
    let value = convert(value, &needs.ty()).map_err(|_| refuse(""))?;
    match (directive.style, Known::of(&value)?) {
        (Style::Natural, Known::String(text)) => pad_text(directive, text),
        (Style::Natural, Known::Number(number)) => {
            pad_text(directive, &number.to_text(NumberStyle::Compact, None))
        }
        (Style::Natural | Style::Json, _) => pad_text(directive, &json::encode(&value)?),
        (Style::Bool, Known::Bool(known)) => Ok(known.to_string()),
        (Style::String, Known::String(text)) => pad_text(directive, shortened(directive, text)),
        (Style::Quoted, Known::String(text)) => pad_text(
            directive,
            &json::encode(&Value::string(shortened(directive, text)))?,
        ),
        (Style::Integer { base, prefix }, Known::Number(number)) => {
            let integer = number.to_integer().ok_or_else(|| refuse(""))?;
            let digits = integer.magnitude().to_str_radix(base);
            write_integer(directive, integer.sign() == Sign::Minus, prefix, &digits)
        }
        (Style::Fraction(style), Known::Number(number)) => write_fraction(directive, style, number),
        _ => Err(CallError::Unknown),
    }
}

/// A precision of zero keeps the whole string.
fn shortened<'a>(directive: &Directive, text: &'a str) -> &'a str {
    directive
        .precision
        .filter(|count| *count > 0)
        .map_or(text, |count| take_characters(text, count))
}

fn pad_text(directive: &Directive, text: &str) -> Outcome<String> {
    let missing = if directive.width == 0 {
        0
    } else {
        directive.width.saturating_sub(character_count(text))
    };
    check_size(missing)?;
    let padding = if directive.has_flag('0') { "0" } else { " " }.repeat(missing);
    Ok(if directive.has_flag('-') {
        [text, &padding].concat()
    } else {
        padding + text
    })
}

fn write_integer(
    directive: &Directive,
    negative: bool,
    prefix: &str,
    digits: &str,
) -> Outcome<String> {
    let least_digits = small(directive.precision.unwrap_or(1))?.into();
    if least_digits == 0 && digits == "0" {
        return small(directive.width).map(|_| String::new());
    }
    let lead = [
        sign(directive, negative),
        if directive.has_flag('#') { prefix } else { "" },
    ]
    .concat();
    let with_zeros =
        directive.has_flag('0') && directive.precision.is_none() && !directive.has_flag('-');
    pad_number(
        directive,
        &lead,
        &format!("{digits:0>least_digits$}"),
        with_zeros,
    )
}

fn write_fraction(directive: &Directive, style: NumberStyle, number: &Number) -> Outcome<String> {
    // Releases differ on zeros together with `-`.
    if number.is_infinite() || (directive.has_flag('0') && directive.has_flag('-')) {
        return Err(CallError::Unknown);
    }
    let default = (style != NumberStyle::Compact).then_some(DEFAULT_DECIMALS);
    let text = number.to_text(
        style,
        directive.precision.map(small).transpose()?.or(default),
    );
    pad_number(
        directive,
        sign(directive, text.starts_with('-')),
        text.trim_start_matches('-'),
        directive.has_flag('0'),
    )
}

fn sign(directive: &Directive, negative: bool) -> &'static str {
    match negative {
        true => "-",
        false if directive.has_flag('+') => "+",
        false if directive.has_flag(' ') => " ",
        false => "",
    }
}

/// Zeros go between the lead and the digits, and spaces around both.
fn pad_number(
    directive: &Directive,
    lead: &str,
    digits: &str,
    with_zeros: bool,
) -> Outcome<String> {
    let missing = usize::from(small(directive.width)?).saturating_sub(lead.len() + digits.len());
    let text = match with_zeros {
        true => [lead, &"0".repeat(missing), digits].concat(),
        false if directive.has_flag('-') => [lead, digits, &" ".repeat(missing)].concat(),
        false => [&" ".repeat(missing), lead, digits].concat(),
    };
    Ok(if directive.letter.is_ascii_uppercase() {
        text.to_ascii_uppercase()
    } else {
        text
    })
}

/// A number's width or precision. Terraform writes nonsense for huge ones.
fn small(count: usize) -> Outcome<u16> {
    count.try_into().map_err(|_| CallError::Unknown)
}
