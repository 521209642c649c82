//! Functions on numbers.

use std::cmp::Ordering;

use num_bigint::{BigInt, Sign};
use tflint_types::{Number, Type, Value};

use crate::call::{Arguments, CallError, Outcome};

/// Terraform's own limit.
const MAX_RANGE_LENGTH: usize = 1024;
/// A longer number is not read.
const MAX_INTEGER_DIGITS: usize = 1 << 16;

pub fn abs(arguments: &[Value]) -> Outcome {
    Ok(Value::number(arguments.number(0)?.abs()))
}

pub fn ceil(arguments: &[Value]) -> Outcome {
    Ok(Value::number(arguments.number(0)?.ceil()))
}

pub fn floor(arguments: &[Value]) -> Outcome {
    Ok(Value::number(arguments.number(0)?.floor()))
}

pub fn signum(arguments: &[Value]) -> Outcome {
    Ok(Value::number(arguments.integer(0)?.signum()))
}

pub fn min(arguments: &[Value]) -> Outcome {
    first_extreme(arguments, Ordering::Less)
}

pub fn max(arguments: &[Value]) -> Outcome {
    first_extreme(arguments, Ordering::Greater)
}

pub fn log(arguments: &[Value]) -> Outcome {
    // The system's logarithm may differ from Terraform's in the last bit; this one does not.
    let result = libm::log(float(arguments, 0)?) / libm::log(float(arguments, 1)?);
    Ok(Value::number(Number::from_f64(result)?))
}

pub fn pow(arguments: &[Value]) -> Outcome {
    let (base, power) = (float(arguments, 0)?, float(arguments, 1)?);
    if base == 0.0 && base.is_sign_positive() && power > 0.0 {
        return Ok(Value::number(Number::from_f64(0.0)?));
    }
    if !base.is_normal() || !power.is_finite() {
        return if power == 0.0 {
            Ok(Value::number(Number::from_f64(1.0)?))
        } else {
            Err(CallError::Unknown)
        };
    }
    let size = match power.abs() {
        whole if whole.fract() == 0.0 && whole <= f64::from(u32::MAX) => {
            by_squaring(base, whole as u32)
        }
        other if other.fract() != 0.0 && base < 0.0 => {
            return Err(CallError::of_call(
                "a negative number has no fractional power",
            ));
        }
        0.5 => base.sqrt(),
        _ => return Err(CallError::Unknown),
    };
    if !size.is_normal() {
        return Err(CallError::Unknown);
    }
    Ok(Value::number(Number::from_f64(if power < 0.0 {
        1.0 / size
    } else {
        size
    })?))
}

pub fn parseint(arguments: &[Value]) -> Outcome {
    let first = arguments.value(0)?;
    let text = first
        .as_str()
        .ok_or_else(|| match first.is_wholly_known() {
            true => CallError::at(
                0,
                "it must be a string, and nothing is converted to one here",
            ),
            false => CallError::Unknown,
        })?;
    let base @ 2..=62 = arguments.integer(1)? else {
        return Err(CallError::at(1, "the base must be from 2 to 62"));
    };
    // Upper and lower case are different digits only when the base needs both.
    let digit = |byte: u8| {
        let value = char::from(byte).to_digit(36)?
            + if base > 36 && byte.is_ascii_uppercase() {
                26
            } else {
                0
            };
        (i64::from(value) < base).then_some(value as u8)
    };
    let digits: Option<Vec<u8>> = text
        .strip_prefix(['+', '-'])
        .unwrap_or(text)
        .bytes()
        .map(digit)
        .collect();
    let digits = digits.filter(|digits| !digits.is_empty());
    let digits =
        digits.ok_or_else(|| CallError::at(0, "the string is not a whole number in that base"))?;
    if digits.len() > MAX_INTEGER_DIGITS {
        return Err(CallError::Unknown);
    }
    let sign = if text.starts_with('-') {
        Sign::Minus
    } else {
        Sign::Plus
    };
    let integer = BigInt::from_radix_be(sign, &digits, base as u32).ok_or(CallError::Unknown)?;
    Ok(Value::number(Number::from_integer(integer)?))
}

pub fn range(arguments: &[Value]) -> Outcome {
    let zero = Number::from_f64(0.0)?;
    let (start, limit) = match arguments.len() {
        1 => (&zero, arguments.number(0)?),
        2 | 3 => (arguments.number(0)?, arguments.number(1)?),
        _ => return Err(CallError::of_call("it takes one, two or three numbers")),
    };
    let step = match arguments.len() {
        3 => arguments.number(2)?.clone(),
        _ => Number::from(if limit < start { -1 } else { 1 }),
    };
    let short_of_limit = if step < zero {
        Ordering::Greater
    } else {
        Ordering::Less
    };
    if start.cmp(limit) == short_of_limit.reverse() {
        return Err(CallError::at(1, "the step leads away from the limit"));
    }
    let (mut next, mut items) = (start.clone(), Vec::new());
    while next.cmp(limit) == short_of_limit {
        if items.len() == MAX_RANGE_LENGTH {
            return Err(CallError::of_call(format!(
                "the range has more than {MAX_RANGE_LENGTH} numbers"
            )));
        }
        items.push(Value::number(next.clone()));
        next = next.plus(&step)?;
    }
    Ok(Value::list(Type::Number, items))
}

fn first_extreme(arguments: &[Value], side: Ordering) -> Outcome {
    if arguments.is_empty() {
        return Err(CallError::of_call("it needs at least one number"));
    }
    let mut best = arguments.number(0)?;
    for index in 1..arguments.len() {
        let number = arguments.number(index)?;
        if number.cmp(best) == side {
            best = number;
        }
    }
    Ok(Value::number(best.clone()))
}

fn float(arguments: &[Value], index: usize) -> Outcome<f64> {
    arguments.number(index)?.to_f64().ok_or(CallError::Unknown)
}

/// Rounds at the same steps as Terraform, which `f64::powi` does not promise.
fn by_squaring(base: f64, power: u32) -> f64 {
    let squares = std::iter::successors(Some(base), |square| Some(square * square));
    (0..u32::BITS)
        .zip(squares)
        .filter(|(bit, _)| power >> bit & 1 == 1)
        .map(|(_, square)| square)
        .product()
}
