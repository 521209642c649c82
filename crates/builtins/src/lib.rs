//! Terraform's pure functions on known strings and numbers.
//!
//! A result is the one that Terraform gives, and [`CallError::Invalid`] means that Terraform surely fails.
//! Whatever is in doubt or past a limit is [`CallError::Unknown`].

mod call;
mod cidr;
mod csv;
mod document;
mod encoding;
mod format;
mod hash;
mod json;
mod numeric;
mod path;
mod regex;
mod scan;
mod signature;
mod strings;
mod table;
mod text;
mod tfvars;
mod time;
mod yaml;

pub use call::CallError;
pub use document::{DataFormat, DecodeError};
pub use format::{Verb, format_verbs};
pub use regex::{regex_matches, regex_result};
pub use signature::{Availability, Builtin, Evaluate, Parameter, ParameterKind, ResultKind};
pub use table::{all, find};
pub use text::{MAX_TEXT_BYTES, character_count, normalize_text};
