//! Terraform's numbers.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Number(i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberError {
    /// Terraform fails.
    Invalid,
    /// Terraform has an answer, but we cannot hold it exactly.
    Inexact,
}

impl From<i64> for Number {
    fn from(value: i64) -> Number {
        Number(value)
    }
}

impl Number {
    /// Reads a literal, or a string as `tonumber` does.
    pub fn parse(text: &str) -> Result<Number, NumberError> {
        text.parse().map(Number).map_err(|_| NumberError::Invalid)
    }

    /// The number, if it is whole and fits.
    pub fn to_i64(&self) -> Option<i64> {
        Some(self.0)
    }

    pub fn is_integer(&self) -> bool {
        todo!()
    }

    pub fn negate(&self) -> Number {
        todo!()
    }

    pub fn plus(&self, _other: &Number) -> Result<Number, NumberError> {
        todo!()
    }

    pub fn minus(&self, _other: &Number) -> Result<Number, NumberError> {
        todo!()
    }

    pub fn times(&self, _other: &Number) -> Result<Number, NumberError> {
        todo!()
    }

    pub fn divided_by(&self, _other: &Number) -> Result<Number, NumberError> {
        todo!()
    }

    pub fn modulo(&self, _other: &Number) -> Result<Number, NumberError> {
        todo!()
    }
}

/// As `tostring` writes it.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
