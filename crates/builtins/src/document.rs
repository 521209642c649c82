//! Decoding a document so that each part knows where in the text it is written.

use tflint_types::{Origin, Value};

use crate::call::{Arguments, CallError, Outcome};
use crate::{csv, json, yaml};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DataFormat {
    Json,
    Yaml,
    Csv,
}

#[derive(Clone, Debug)]
pub struct DecodeError {
    pub error: CallError,
    /// Where in the text the decoder stopped.
    pub offset: usize,
}

impl DataFormat {
    pub fn of_decoder(function: &str) -> Option<DataFormat> {
        match function {
            "jsondecode" => Some(DataFormat::Json),
            "yamldecode" => Some(DataFormat::Yaml),
            "csvdecode" => Some(DataFormat::Csv),
            _ => None,
        }
    }

    /// Each value and each key gets the origin `start` plus its offset, unless `start` is none.
    pub fn decode(self, text: &str, start: Origin) -> Result<Value, DecodeError> {
        let mut cursor = Cursor { start, offset: 0 };
        let decoded = match self {
            DataFormat::Json => json::decode(text, &mut cursor),
            DataFormat::Yaml => yaml::decode(text, &mut cursor),
            DataFormat::Csv => csv::decode(text, &mut cursor),
        };
        decoded.map_err(|error| DecodeError {
            error,
            offset: cursor.offset,
        })
    }

    pub(crate) fn call(self, arguments: &[Value]) -> Outcome {
        let decoded = self.decode(arguments.text(0)?, Origin::NONE);
        decoded.map_err(|failure| failure.error)
    }
}

/// How far a decoder has come.
pub(crate) struct Cursor {
    start: Origin,
    pub offset: usize,
}

impl Cursor {
    /// Of what is written at the offset.
    pub fn origin(&self) -> Origin {
        match self.start.is_some() {
            true => Origin(self.start.0 + self.offset as u64),
            false => Origin::NONE,
        }
    }
}
