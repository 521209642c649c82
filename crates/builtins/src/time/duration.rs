//! Reads the durations of `timeadd`, such as `-1h30m`.

use crate::call::{CallError, Outcome};
use crate::scan::{eat, eat_while};

/// Terraform ignores the digits of a fraction from about here on.
const MAX_FRACTION_DIGITS: usize = 18;

pub fn nanoseconds(text: &str) -> Outcome<i64> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    let sign = if text.starts_with('-') { -1 } else { 1 };
    if rest == "0" {
        return Ok(0);
    }
    let mut total = term(&mut rest)?;
    while !rest.is_empty() {
        total = total.saturating_add(term(&mut rest)?);
    }
    i64::try_from(sign * total)
        .map_err(|_| CallError::at(1, "the duration is longer than 292 years"))
}

fn term(rest: &mut &str) -> Outcome<i128> {
    let whole = eat_while(rest, |it| it.is_ascii_digit());
    let fraction = if eat(rest, '.') {
        eat_while(rest, |it| it.is_ascii_digit())
    } else {
        ""
    };
    let unit: i64 = match eat_while(rest, |it| !it.is_ascii_digit() && it != '.') {
        _ if whole.is_empty() && fraction.is_empty() => return Err(malformed()),
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
        "ms" => 1_000_000,
        "s" => 1_000_000_000,
        "m" => 60_000_000_000,
        "h" => 3_600_000_000_000,
        _ => return Err(malformed()),
    };
    if fraction.len() > MAX_FRACTION_DIGITS {
        return Err(CallError::Unknown);
    }
    let number = |digits: &str| {
        if digits.is_empty() {
            0
        } else {
            digits.parse().unwrap_or(u64::MAX)
        }
    };
    // The fraction goes through a float in Terraform too.
    let part = number(fraction) as f64 * (unit as f64 / 10u64.pow(fraction.len() as u32) as f64);
    Ok(i128::from(number(whole)) * i128::from(unit) + part as i128)
}

fn malformed() -> CallError {
    CallError::at(
        1,
        "it must be a duration such as \"1h30m\", in the units h, m, s, ms, us and ns",
    )
}
