//! Reads the arguments of a call and builds its result.

use num_bigint::BigInt;
use tflint_types::{Number, NumberError, Shape, Text, Type, Value};

use crate::text::normalized;

/// A document may hold very many numbers, and the work on each grows with its exponent.
const MAX_EXPONENT_IN_TEXT: u64 = 400;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CallError {
    /// Terraform fails. The reason never quotes an argument, which may be secret.
    Invalid {
        argument: Option<usize>,
        reason: String,
    },
    /// We cannot or will not compute it: past a limit, not exact, or not sure.
    Unknown,
}

pub(crate) type Outcome<T = Value> = Result<T, CallError>;

impl CallError {
    pub(crate) fn at(argument: usize, reason: impl Into<String>) -> CallError {
        CallError::Invalid {
            argument: Some(argument),
            reason: reason.into(),
        }
    }

    pub(crate) fn of_call(reason: impl Into<String>) -> CallError {
        CallError::Invalid {
            argument: None,
            reason: reason.into(),
        }
    }

    /// Blames another argument.
    pub(crate) fn moved_to(self, argument: usize) -> CallError {
        match self {
            CallError::Invalid { reason, .. } => CallError::at(argument, reason),
            CallError::Unknown => CallError::Unknown,
        }
    }
}

impl From<NumberError> for CallError {
    fn from(error: NumberError) -> CallError {
        match error {
            NumberError::Invalid => CallError::of_call("the result is not a number"),
            NumberError::Inexact => CallError::Unknown,
        }
    }
}

/// An argument that is missing, unknown or of another type makes the call unknown.
pub(crate) trait Arguments {
    fn value(&self, index: usize) -> Outcome<&Value>;

    fn text(&self, index: usize) -> Outcome<&str> {
        self.value(index)?
            .as_str()
            .map(|text| text.as_str())
            .ok_or(CallError::Unknown)
    }

    fn number(&self, index: usize) -> Outcome<&Number> {
        self.value(index)?.as_number().ok_or(CallError::Unknown)
    }

    fn integer(&self, index: usize) -> Outcome<i64> {
        let small = self.big_integer(index)?.try_into();
        small.map_err(|_| CallError::at(index, "the number does not fit in 64 bits"))
    }

    fn big_integer(&self, index: usize) -> Outcome<BigInt> {
        self.number(index)?
            .to_integer()
            .ok_or_else(|| CallError::at(index, "it must be a whole number"))
    }

    /// The elements of a list of strings, none of which may be null.
    fn texts(&self, index: usize) -> Outcome<Vec<&str>> {
        let Known::Sequence(items) = Known::of(self.value(index)?)? else {
            return Err(CallError::Unknown);
        };
        match items.iter().position(Value::is_null) {
            Some(position) => Err(CallError::at(
                index,
                format!("the element at index {position} is null"),
            )),
            None => (0..items.len())
                .map(|position| items.text(position))
                .collect(),
        }
    }
}

impl Arguments for [Value] {
    fn value(&self, index: usize) -> Outcome<&Value> {
        self.get(index).ok_or(CallError::Unknown)
    }
}

/// The top level of a known value. Values are of bounded depth, so a walk may recurse.
pub(crate) enum Known<'a> {
    Null,
    Bool(bool),
    Number(&'a Number),
    String(&'a str),
    Sequence(&'a [Value]),
    Mapping(&'a [tflint_types::Field]),
}

impl<'a> Known<'a> {
    pub fn of(value: &'a Value) -> Outcome<Known<'a>> {
        match &value.shape {
            Shape::Null(_) => Ok(Known::Null),
            _ if !value.is_wholly_known() => Err(CallError::Unknown),
            Shape::Bool(Some(known)) => Ok(Known::Bool(*known)),
            Shape::Number(Some(known)) => Ok(Known::Number(known)),
            Shape::String(Text::Known(text)) => Ok(Known::String(text)),
            Shape::Sequence(sequence) => Ok(Known::Sequence(&sequence.items)),
            Shape::Mapping(mapping) => Ok(Known::Mapping(&mapping.fields)),
            _ => Err(CallError::Unknown),
        }
    }
}

pub(crate) fn string(text: impl AsRef<str>) -> Outcome {
    normalized(text.as_ref()).map(Value::string)
}

pub(crate) fn strings(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Outcome {
    list(Type::String, texts.into_iter().map(string))
}

/// Stops as soon as the list is too heavy to be a value.
pub(crate) fn list(element_type: Type, items: impl IntoIterator<Item = Outcome>) -> Outcome {
    let mut budget = Budget::default();
    let items = items
        .into_iter()
        .map(|item| budget.spend(item?))
        .collect::<Outcome<_>>()?;
    within_limits(Value::list(element_type, items))
}

pub(crate) fn within_limits(value: Value) -> Outcome {
    if value.is_unknown() {
        Err(CallError::Unknown)
    } else {
        Ok(value)
    }
}

/// A number in a document. One that we cannot hold is still a number.
pub(crate) fn number_in_text(text: &str) -> Option<Value> {
    let exponent = text
        .split_once(['e', 'E'])
        .and_then(|(_, exponent)| exponent.parse::<i64>().ok());
    if exponent.is_some_and(|exponent| exponent.unsigned_abs() > MAX_EXPONENT_IN_TEXT) {
        return Some(Value::some_number());
    }
    match Number::parse(text) {
        Ok(number) => Some(Value::number(number)),
        Err(NumberError::Inexact) => Some(Value::some_number()),
        Err(NumberError::Invalid) => None,
    }
}

/// Bounds the work of building one result.
#[derive(Default)]
pub(crate) struct Budget {
    spent: u32,
}

impl Budget {
    pub fn spend(&mut self, value: Value) -> Outcome {
        self.spent = self.spent.saturating_add(value.weight());
        if self.spent > tflint_types::MAX_VALUE_WEIGHT {
            Err(CallError::Unknown)
        } else {
            Ok(value)
        }
    }
}
