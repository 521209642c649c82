//! Binary floats of any size. Arithmetic is exact until a result is rounded.

use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint, Sign};

use super::NumberError;

const F64_FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
const F64_BIAS: i64 = f64::MAX_EXP as i64 - 1;

#[derive(Clone, Debug, Hash)]
pub(super) enum Float {
    Zero {
        negative: bool,
    },
    /// `mantissa * 2^exponent`. The mantissa is odd, so that a value has one form.
    Finite {
        mantissa: BigInt,
        exponent: i64,
    },
    Infinite {
        negative: bool,
    },
}

impl Float {
    pub fn new(mantissa: BigInt, exponent: i64) -> Float {
        match mantissa.trailing_zeros() {
            None => Float::Zero { negative: false },
            Some(zeros) => Float::Finite {
                mantissa: mantissa >> zeros,
                exponent: exponent + zeros as i64,
            },
        }
    }

    pub fn from_f64(value: f64) -> Result<Float, NumberError> {
        let negative = value.is_sign_negative();
        match value.classify() {
            std::num::FpCategory::Nan => Err(NumberError::Invalid),
            std::num::FpCategory::Subnormal => Err(NumberError::Inexact),
            std::num::FpCategory::Infinite => Ok(Float::Infinite { negative }),
            std::num::FpCategory::Zero => Ok(Float::Zero { negative }),
            std::num::FpCategory::Normal => {
                let (bits, leading_one) = (value.abs().to_bits(), 1 << F64_FRACTION_BITS);
                let exponent =
                    (bits >> F64_FRACTION_BITS) as i64 - F64_BIAS - i64::from(F64_FRACTION_BITS);
                Ok(Float::signed(
                    negative,
                    (bits % leading_one + leading_one).into(),
                    exponent,
                ))
            }
        }
    }

    pub fn to_f64(&self) -> Option<f64> {
        let size = match self.clone().rounded(f64::MANTISSA_DIGITS) {
            Float::Zero { .. } => 0.0,
            Float::Infinite { .. } => f64::INFINITY,
            Float::Finite { mantissa, exponent } if exponent.abs() < F64_BIAS => {
                let scale = f64::from_bits(((exponent + F64_BIAS) as u64) << F64_FRACTION_BITS);
                Some(u64::try_from(mantissa.magnitude()).ok()? as f64 * scale)
                    .filter(|it| it.is_normal())?
            }
            Float::Finite { .. } => return None,
        };
        Some(if self.is_negative() { -size } else { size })
    }

    /// `-0` has no such form.
    pub fn to_i64(&self) -> Option<i64> {
        match self {
            Float::Zero { negative: false } => Some(0),
            Float::Finite {
                mantissa,
                exponent: exponent @ 0..64,
            } => (mantissa << exponent).try_into().ok(),
            _ => None,
        }
    }

    /// The whole part of a finite number.
    pub fn truncated(&self) -> Option<BigInt> {
        match self {
            Float::Zero { .. } => Some(BigInt::ZERO),
            Float::Finite {
                mantissa,
                exponent: exponent @ 0..,
            } => Some(mantissa << exponent),
            Float::Finite { mantissa, exponent } => Some(BigInt::from_biguint(
                mantissa.sign(),
                mantissa.magnitude() >> -exponent,
            )),
            Float::Infinite { .. } => None,
        }
    }

    pub fn is_zero(&self) -> bool {
        matches!(self, Float::Zero { .. })
    }

    pub fn is_infinite(&self) -> bool {
        matches!(self, Float::Infinite { .. })
    }

    pub fn is_integer(&self) -> bool {
        matches!(
            self,
            Float::Zero { .. } | Float::Finite { exponent: 0.., .. }
        )
    }

    pub fn is_negative(&self) -> bool {
        match self {
            Float::Zero { negative } | Float::Infinite { negative } => *negative,
            Float::Finite { mantissa, .. } => mantissa.sign() == Sign::Minus,
        }
    }

    pub fn significant_bits(&self) -> u32 {
        match self {
            Float::Finite { mantissa, .. } => mantissa.bits().try_into().unwrap_or(u32::MAX),
            _ => 0,
        }
    }

    /// The least power of two that is greater in size.
    pub fn magnitude(&self) -> i64 {
        match self {
            Float::Finite { mantissa, exponent } => mantissa.bits() as i64 + exponent,
            _ => 0,
        }
    }

    pub fn negated(&self) -> Float {
        match self {
            Float::Zero { negative } => Float::Zero {
                negative: !negative,
            },
            Float::Finite { mantissa, exponent } => Float::Finite {
                mantissa: -mantissa,
                exponent: *exponent,
            },
            Float::Infinite { negative } => Float::Infinite {
                negative: !negative,
            },
        }
    }

    /// The nearest value with that many bits; of two, the even one.
    pub fn rounded(self, precision: u32) -> Float {
        let excess = u64::from(self.significant_bits().saturating_sub(precision));
        let (Float::Finite { mantissa, exponent }, 1..) = (&self, excess) else {
            return self;
        };
        let size = mantissa.magnitude();
        // The lowest bit is set, so only a single excess bit can be a tie.
        let up = size.bit(excess - 1) && (excess > 1 || size.bit(excess));
        Float::signed(
            self.is_negative(),
            (size >> excess) + u8::from(up),
            exponent + excess as i64,
        )
    }

    pub fn plus(&self, other: &Float) -> Result<Float, NumberError> {
        Ok(match (self, other) {
            (Float::Infinite { negative: a }, Float::Infinite { negative: b }) if a != b => {
                return Err(NumberError::Invalid);
            }
            (Float::Zero { negative: a }, Float::Zero { negative: b }) => {
                Float::Zero { negative: *a && *b }
            }
            (Float::Infinite { .. }, _) | (_, Float::Zero { .. }) => self.clone(),
            (_, Float::Infinite { .. }) | (Float::Zero { .. }, _) => other.clone(),
            (
                Float::Finite {
                    mantissa: a,
                    exponent: i,
                },
                Float::Finite {
                    mantissa: b,
                    exponent: j,
                },
            ) => {
                let lowest = *i.min(j);
                Float::new((a << (i - lowest)) + (b << (j - lowest)), lowest)
            }
        })
    }

    pub fn times(&self, other: &Float) -> Result<Float, NumberError> {
        let negative = self.is_negative() != other.is_negative();
        match (self, other) {
            (
                Float::Finite {
                    mantissa: a,
                    exponent: i,
                },
                Float::Finite {
                    mantissa: b,
                    exponent: j,
                },
            ) => Ok(Float::new(a * b, i + j)),
            _ => Float::extreme(
                negative,
                self.is_zero() || other.is_zero(),
                self.is_infinite() || other.is_infinite(),
            ),
        }
    }

    /// A quotient may have no end, so it comes rounded.
    pub fn divided_by(&self, other: &Float, precision: u32) -> Result<Float, NumberError> {
        let negative = self.is_negative() != other.is_negative();
        match (self, other) {
            (
                Float::Finite {
                    mantissa: a,
                    exponent: i,
                },
                Float::Finite {
                    mantissa: b,
                    exponent: j,
                },
            ) => {
                let shift = (u64::from(precision) + 2 + b.bits()).saturating_sub(a.bits());
                let scaled = a.magnitude() << shift;
                let quotient = &scaled / b.magnitude();
                // One more bit stands for the remainder, so that it is not taken for a tie.
                let remains = &quotient * b.magnitude() != scaled;
                let size = (quotient << 1) + u8::from(remains);
                Ok(Float::signed(negative, size, i - j - shift as i64 - 1).rounded(precision))
            }
            _ => Float::extreme(
                negative,
                self.is_zero() || other.is_infinite(),
                self.is_infinite() || other.is_zero(),
            ),
        }
    }

    pub fn compare(&self, other: &Float) -> Ordering {
        let rank = |float: &Float| match float {
            Float::Zero { .. } => 0,
            _ => (1 + i8::from(float.is_infinite())) * if float.is_negative() { -1 } else { 1 },
        };
        rank(self)
            .cmp(&rank(other))
            .then_with(|| match (self, other) {
                (
                    Float::Finite {
                        mantissa: a,
                        exponent: i,
                    },
                    Float::Finite {
                        mantissa: b,
                        exponent: j,
                    },
                ) => {
                    let lowest = *i.min(j);
                    (a << (i - lowest)).cmp(&(b << (j - lowest)))
                }
                _ => Ordering::Equal,
            })
    }

    fn signed(negative: bool, size: BigUint, exponent: i64) -> Float {
        Float::new(
            BigInt::from_biguint(if negative { Sign::Minus } else { Sign::Plus }, size),
            exponent,
        )
    }

    /// The result when an operand pulls it to zero or to infinity. Both at once have no result.
    fn extreme(negative: bool, to_zero: bool, to_infinity: bool) -> Result<Float, NumberError> {
        match (to_zero, to_infinity) {
            (true, true) => Err(NumberError::Invalid),
            (true, false) => Ok(Float::Zero { negative }),
            (false, _) => Ok(Float::Infinite { negative }),
        }
    }
}
