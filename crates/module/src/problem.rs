//! What is wrong with a module's files and structure, before anything is evaluated.

use std::path::PathBuf;

use smol_str::SmolStr;

use crate::model::Place;

/// Syntax errors are not here: they stay in each file's tree.
#[derive(Clone, Debug, PartialEq)]
pub enum Problem {
    /// A file that was not read. It is in `Module::files` with no text, so that a finding can name it.
    Unread { place: Place, path: PathBuf, reason: UnreadReason },
    /// Terraform rejects the configuration when it loads it.
    Structure(StructureProblem),
}

#[derive(Clone, Debug, PartialEq)]
pub enum UnreadReason {
    DanglingLink,
    NotRegularFile,
    TooLarge { bytes: u64, limit: u64 },
    Io(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct StructureProblem {
    pub place: Place,
    /// Lower case, no full stop.
    pub message: String,
    pub help: Option<String>,
    /// Another place that explains it, such as the first of two declarations.
    pub related: Option<(Place, String)>,
    /// Text that mends it when put at `place`, such as the one name that is close to a misspelt one.
    pub replacement: Option<SmolStr>,
}
