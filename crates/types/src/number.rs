//! Terraform's numbers: binary floats that each carry their own precision.
//!
//! Every operation gives the result that Terraform gives, or [`NumberError::Inexact`].

mod decimal;
mod float;
mod parse;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use num_bigint::BigInt;

use decimal::Decimal;
pub use decimal::NumberStyle;
use float::Float;

/// The bits of a literal, or of a number read from a string.
const LITERAL_PRECISION: u32 = 512;
/// The bits of a length, an index or another count.
const COUNT_PRECISION: u32 = 64;
/// A number above two to this power, or below its inverse, is not computed. That is about 19,700 digits.
const MAX_MAGNITUDE: i64 = 1 << 16;

#[derive(Clone)]
pub struct Number(Form);

#[derive(Clone)]
enum Form {
    /// Every whole number that fits, except `-0`.
    Small {
        value: i64,
        precision: u32,
    },
    Wide(Arc<Wide>),
}

struct Wide {
    value: Float,
    precision: u32,
    shortest: OnceLock<Decimal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberError {
    /// Terraform fails.
    Invalid,
    /// Terraform has an answer, but we cannot hold it exactly.
    Inexact,
}

/// A count, such as a length or an index. It has fewer bits than the same number from [`Number::parse`].
impl From<i64> for Number {
    fn from(value: i64) -> Number {
        Number(Form::Small {
            value,
            precision: COUNT_PRECISION,
        })
    }
}

impl Number {
    /// Reads a literal, or a string as `tonumber` does.
    pub fn parse(text: &str) -> Result<Number, NumberError> {
        match text.parse() {
            Ok(value) if value != 0 || !text.starts_with('-') => Ok(Number(Form::Small {
                value,
                precision: LITERAL_PRECISION,
            })),
            _ => Number::new(parse::parse(text)?, LITERAL_PRECISION),
        }
    }

    /// A whole number with as many bits as it needs, as from `parseint`.
    pub fn from_integer(value: BigInt) -> Result<Number, NumberError> {
        let precision = u32::try_from(value.bits()).map_err(|_| NumberError::Inexact)?;
        Number::new(Float::new(value, 0), precision.max(COUNT_PRECISION))
    }

    /// A result of 53-bit arithmetic, as from `pow` and `log`.
    pub fn from_f64(value: f64) -> Result<Number, NumberError> {
        Number::new(Float::from_f64(value)?, f64::MANTISSA_DIGITS)
    }

    /// The number, if it is whole and fits.
    pub fn to_i64(&self) -> Option<i64> {
        match &self.0 {
            Form::Small { value, .. } => Some(*value),
            Form::Wide(wide) => wide.value.is_zero().then_some(0),
        }
    }

    /// The number, if it is whole.
    pub fn to_integer(&self) -> Option<BigInt> {
        self.is_integer()
            .then(|| self.float().truncated())
            .flatten()
    }

    /// The nearest 53-bit float, unless the number is too large or too small to have one.
    pub fn to_f64(&self) -> Option<f64> {
        self.float().to_f64()
    }

    pub fn is_integer(&self) -> bool {
        match &self.0 {
            Form::Small { .. } => true,
            Form::Wide(wide) => wide.value.is_integer(),
        }
    }

    pub fn is_infinite(&self) -> bool {
        matches!(&self.0, Form::Wide(wide) if wide.value.is_infinite())
    }

    pub fn negate(&self) -> Number {
        match self.0 {
            Form::Small { value, precision } if value != 0 && value != i64::MIN => {
                Number(Form::Small {
                    value: -value,
                    precision,
                })
            }
            _ => Number::pack(self.float().negated(), self.precision()),
        }
    }

    pub fn abs(&self) -> Number {
        if self.float().is_negative() {
            self.negate()
        } else {
            self.clone()
        }
    }

    pub fn floor(&self) -> Number {
        self.whole_towards(Ordering::Less)
    }

    pub fn ceil(&self) -> Number {
        self.whole_towards(Ordering::Greater)
    }

    pub fn plus(&self, other: &Number) -> Result<Number, NumberError> {
        self.combine(other, i64::checked_add, |a, b, _| a.plus(b))
    }

    pub fn minus(&self, other: &Number) -> Result<Number, NumberError> {
        self.combine(other, i64::checked_sub, |a, b, _| a.plus(&b.negated()))
    }

    /// A product alone gains precision as it needs, up to that of a literal.
    pub fn times(&self, other: &Number) -> Result<Number, NumberError> {
        let unsigned_zero = |a: i64, b: i64| {
            a.checked_mul(b)
                .filter(|product| *product != 0 || a.min(b) == 0)
        };
        if let Some(product) = self.combine_small(other, unsigned_zero) {
            return Ok(product);
        }
        let product = self
            .float()
            .times(&other.float())?
            .rounded(LITERAL_PRECISION);
        let precision = self
            .precision()
            .max(other.precision())
            .max(product.significant_bits());
        Number::new(product, precision)
    }

    pub fn divided_by(&self, other: &Number) -> Result<Number, NumberError> {
        let evenly = |a: i64, b: i64| (a != 0 && a.checked_rem(b) == Some(0)).then(|| a / b);
        self.combine(other, evenly, Float::divided_by)
    }

    /// Has the sign and the precision of `self`, and is `self` when `other` is zero.
    pub fn modulo(&self, other: &Number) -> Result<Number, NumberError> {
        let precision = self.precision();
        if let (Form::Small { value: a, .. }, Form::Small { value: b, .. }) = (&self.0, &other.0)
            && precision >= COUNT_PRECISION
            && let Some(value) = a.checked_rem(*b)
        {
            return Ok(Number(Form::Small { value, precision }));
        }
        let (a, b) = (self.float(), other.float());
        if a.is_infinite() || b.is_infinite() {
            return Err(NumberError::Inexact);
        }
        if b.is_zero() {
            return Ok(self.clone());
        }
        let quotient = a.divided_by(&b, precision.max(other.precision()))?;
        let times =
            Float::new(quotient.truncated().ok_or(NumberError::Inexact)?, 0).rounded(precision);
        let taken = b.times(&times)?.rounded(precision);
        Number::new(a.plus(&taken.negated())?.rounded(precision), precision)
    }

    /// As `format` writes it. Without a number of `digits`, it has the fewest that identify the number.
    pub fn to_text(&self, style: NumberStyle, digits: Option<u16>) -> String {
        let value = self.float();
        if value.is_infinite() {
            return if value.is_negative() { "-Inf" } else { "+Inf" }.to_owned();
        }
        let text = match (&self.0, digits) {
            (_, Some(digits)) => Decimal::exact(&value).write_rounded(style, digits.into()),
            (Form::Wide(wide), None) => wide.shortest().write(style),
            (Form::Small { precision, .. }, None) => {
                Decimal::shortest(&value, *precision).write(style)
            }
        };
        if value.is_negative() {
            format!("-{text}")
        } else {
            text
        }
    }

    /// Takes a value that is already rounded to the precision.
    fn new(value: Float, precision: u32) -> Result<Number, NumberError> {
        if value.magnitude().abs() > MAX_MAGNITUDE {
            return Err(NumberError::Inexact);
        }
        let number = Number::pack(value, precision);
        // Terraform's `==` compares fractions as text and its `<` compares their bits. The two agree only if a
        // fraction is written as it would be with a literal's precision.
        if let Form::Wide(wide) = &number.0
            && precision != LITERAL_PRECISION
            && !(wide.value.is_integer() || wide.value.is_infinite())
            && (precision > LITERAL_PRECISION || *wide.shortest() != Decimal::exact(&wide.value))
        {
            return Err(NumberError::Inexact);
        }
        Ok(number)
    }

    fn pack(value: Float, precision: u32) -> Number {
        Number(match value.to_i64() {
            Some(value) => Form::Small { value, precision },
            None => Form::Wide(Arc::new(Wide {
                value,
                precision,
                shortest: OnceLock::new(),
            })),
        })
    }

    fn float(&self) -> Float {
        match &self.0 {
            Form::Small { value, .. } => Float::new((*value).into(), 0),
            Form::Wide(wide) => wide.value.clone(),
        }
    }

    fn precision(&self) -> u32 {
        match &self.0 {
            Form::Small { precision, .. } => *precision,
            Form::Wide(wide) => wide.precision,
        }
    }

    fn whole_towards(&self, side: Ordering) -> Number {
        let value = self.float();
        let Some(truncated) = value.truncated() else {
            return self.clone();
        };
        let went_other_way = value.compare(&Float::new(truncated.clone(), 0)) == side;
        let whole = if went_other_way {
            truncated + side as i8
        } else {
            truncated
        };
        Number::pack(Float::new(whole, 0), self.precision())
    }

    fn combine_small(
        &self,
        other: &Number,
        operation: impl Fn(i64, i64) -> Option<i64>,
    ) -> Option<Number> {
        let (Form::Small { value: a, .. }, Form::Small { value: b, .. }) = (&self.0, &other.0)
        else {
            return None;
        };
        let precision = self.precision().max(other.precision());
        let value = operation(*a, *b).filter(|_| precision >= COUNT_PRECISION)?;
        Some(Number(Form::Small { value, precision }))
    }

    /// The result has the greater of the two precisions.
    fn combine(
        &self,
        other: &Number,
        small: impl Fn(i64, i64) -> Option<i64>,
        wide: impl Fn(&Float, &Float, u32) -> Result<Float, NumberError>,
    ) -> Result<Number, NumberError> {
        if let Some(result) = self.combine_small(other, small) {
            return Ok(result);
        }
        let precision = self.precision().max(other.precision());
        Number::new(
            wide(&self.float(), &other.float(), precision)?.rounded(precision),
            precision,
        )
    }
}

impl Wide {
    fn shortest(&self) -> &Decimal {
        self.shortest
            .get_or_init(|| Decimal::shortest(&self.value, self.precision))
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Number) -> Ordering {
        match (&self.0, &other.0) {
            (Form::Small { value: a, .. }, Form::Small { value: b, .. }) => a.cmp(b),
            (Form::Wide(a), Form::Wide(b)) => a.value.compare(&b.value),
            _ => self.float().compare(&other.float()),
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Number) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Number) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match (&self.0, self.to_i64()) {
            (Form::Wide(wide), None) => wide.value.hash(state),
            (_, small) => small.hash(state),
        }
    }
}

/// As `tostring` writes it.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            Form::Small { value, precision } if precision >= COUNT_PRECISION => {
                fmt::Display::fmt(&value, f)
            }
            _ => f.pad(&self.to_text(NumberStyle::Plain, None)),
        }
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
