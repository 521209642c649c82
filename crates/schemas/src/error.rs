//! Why a file is not a schema document.

use std::fmt;

#[derive(Debug)]
#[non_exhaustive]
pub enum SchemaError {
    Empty,
    BrokenUtf16,
    Truncated,
    NotJson(serde_json::Error),
    /// It is JSON, with the wrong thing in some place.
    NotSchema(serde_json::Error),
    NoProviders,
    UnsupportedFormat(String),
    /// `place` runs from the provider down to the fault.
    InvalidType {
        place: Vec<String>,
    },
    TooLarge,
    /// The document describes other providers than the one with this source.
    MissingProvider(String),
}

impl SchemaError {
    pub(crate) fn invalid_type() -> SchemaError {
        SchemaError::InvalidType { place: Vec::new() }
    }

    pub(crate) fn within(mut self, name: &str) -> SchemaError {
        if let SchemaError::InvalidType { place } = &mut self {
            place.insert(0, name.to_owned());
        }
        self
    }
}

impl fmt::Display for SchemaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const COMMAND: &str = "`terraform providers schema -json`";
        match self {
            SchemaError::Empty => write!(
                f,
                "the file is empty; {COMMAND} prints nothing before `terraform init`"
            ),
            SchemaError::BrokenUtf16 => {
                write!(f, "the file starts as UTF-16 but is not valid UTF-16")
            }
            SchemaError::Truncated => write!(f, "the file is cut off in the middle of its JSON"),
            SchemaError::NotJson(cause) => write!(f, "the file cannot be read as JSON: {cause}"),
            SchemaError::NotSchema(cause) => {
                write!(f, "the file is not the output of {COMMAND}: {cause}")
            }
            SchemaError::NoProviders => {
                write!(
                    f,
                    "the file has no `provider_schemas`; run {COMMAND} in a module that uses the provider"
                )
            }
            SchemaError::UnsupportedFormat(version) => {
                write!(
                    f,
                    "the file has `format_version` {version:?}, and only 0.x and 1.x can be read"
                )
            }
            SchemaError::InvalidType { place } => {
                write!(f, "the type of {} is missing or invalid", place.join(" > "))
            }
            SchemaError::MissingProvider(source) => {
                write!(f, "the file has no schema for {source}")
            }
            SchemaError::TooLarge => write!(
                f,
                "the file is larger than {} MiB",
                crate::document::MAX_BYTES >> 20
            ),
        }
    }
}

impl std::error::Error for SchemaError {}
