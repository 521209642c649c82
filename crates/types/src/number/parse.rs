//! Reads numbers from text.

use num_bigint::BigInt;

use super::float::Float;
use super::{LITERAL_PRECISION, MAX_MAGNITUDE, NumberError};

/// More digits than this, or a greater exponent, are not read.
const MAX_DIGITS: usize = MAX_MAGNITUDE as usize / 3;
/// Terraform scales by exact powers of ten up to this one, and by close approximations beyond.
const MAX_EXACT_SCALE: u64 = 248;
/// Those approximations are right to at least this many bits.
const APPROXIMATE_SCALE_PRECISION: u32 = 560;

pub(super) fn parse(text: &str) -> Result<Float, NumberError> {
    let size = parse_unsigned(text.strip_prefix(['+', '-']).unwrap_or(text))?;
    Ok(if text.starts_with('-') {
        size.negated()
    } else {
        size
    })
}

fn parse_unsigned(text: &str) -> Result<Float, NumberError> {
    if matches!(text, "Inf" | "inf") {
        return Ok(Float::Infinite { negative: false });
    }
    let (digits, exponent) = text.split_once(['e', 'E', 'p', 'P']).unwrap_or((text, "0"));
    let exponent: i64 = exponent.parse().map_err(|_| NumberError::Invalid)?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let digits = [whole, fraction].concat();
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(NumberError::Invalid);
    }
    if digits.bytes().all(|digit| digit == b'0') {
        return Ok(Float::Zero { negative: false });
    }
    if digits.len() > MAX_DIGITS || exponent.unsigned_abs() > MAX_DIGITS as u64 {
        return Err(NumberError::Inexact);
    }
    let twos = exponent - fraction.len() as i64;
    let fives = if text.contains(['p', 'P']) {
        twos - exponent
    } else {
        twos
    };
    let unscaled = Float::new(digits.parse().map_err(|_| NumberError::Invalid)?, twos);
    let scale = Float::new(BigInt::from(5).pow(fives.unsigned_abs() as u32), 0);
    let scaled = |precision| match fives {
        0.. => Ok(unscaled.times(&scale)?.rounded(precision)),
        _ => unscaled.divided_by(&scale, precision),
    };
    // So near to a tie, Terraform's approximation decides which way it rounds.
    if fives.unsigned_abs() > MAX_EXACT_SCALE
        && scaled(APPROXIMATE_SCALE_PRECISION)?.significant_bits() == LITERAL_PRECISION + 1
    {
        return Err(NumberError::Inexact);
    }
    scaled(LITERAL_PRECISION)
}
