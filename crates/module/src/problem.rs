//! What is wrong with a module's files and structure, before anything is evaluated.

use std::path::PathBuf;

use smol_str::SmolStr;

use crate::model::{FileRole, Place};

/// Syntax errors are not here: they stay in each file's tree.
#[derive(Clone, Debug, PartialEq)]
pub enum Problem {
    /// A file that was not read. It is in `Module::files` with no text, so that a finding can name it.
    Unread {
        place: Place,
        path: PathBuf,
        reason: UnreadReason,
    },
    /// Terraform rejects the configuration when it loads it.
    Structure(StructureProblem),
}

#[derive(Clone, Debug, PartialEq)]
pub enum UnreadReason {
    DanglingLink,
    NotRegularFile,
    TooLarge {
        bytes: u64,
        limit: u64,
    },
    Io(String),
    /// git-crypt has not unlocked it.
    Encrypted,
    /// A link to something that git ignores and that has not been made yet.
    LinkToIgnored,
    /// Nothing outside the repository is read through a link, so that it is never printed.
    LinkOutside,
}

/// A clause to follow "cannot read this file:".
impl UnreadReason {
    /// Whether a sound checkout may well have such a file.
    pub fn is_expected(&self, role: FileRole) -> bool {
        match self {
            UnreadReason::Encrypted | UnreadReason::LinkToIgnored | UnreadReason::LinkOutside => {
                true
            }
            // A pipeline often writes a linked tfvars file later.
            UnreadReason::DanglingLink => role == FileRole::Values,
            UnreadReason::NotRegularFile | UnreadReason::TooLarge { .. } | UnreadReason::Io(_) => {
                false
            }
        }
    }
}

impl std::fmt::Display for UnreadReason {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            UnreadReason::DanglingLink => f.write_str("it is a link to nothing"),
            UnreadReason::NotRegularFile => f.write_str("it is not a regular file"),
            UnreadReason::TooLarge { limit, .. } => {
                write!(f, "it is larger than the limit of {} MiB", limit >> 20)
            }
            UnreadReason::Io(reason) => f.write_str(reason),
            UnreadReason::Encrypted => f.write_str("it is encrypted with git-crypt"),
            UnreadReason::LinkToIgnored => f.write_str(
                "it is a link to something that git ignores and that does not exist yet",
            ),
            UnreadReason::LinkOutside => {
                f.write_str("it is a link to a file outside the repository")
            }
        }
    }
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

impl StructureProblem {
    pub(crate) fn new(place: Place, message: impl Into<String>) -> Self {
        Self {
            place,
            message: message.into(),
            help: None,
            related: None,
            replacement: None,
        }
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    pub(crate) fn with_related(self, place: Place, message: &str) -> Self {
        Self {
            related: Some((place, message.to_owned())),
            ..self
        }
    }

    pub(crate) fn with_replacement(self, text: impl Into<SmolStr>) -> Self {
        Self {
            replacement: Some(text.into()),
            ..self
        }
    }
}

/// A name for a message. A label or a JSON key can hold any character, so it is escaped.
pub(crate) fn quoted(name: &str) -> String {
    format!("`{}`", name.escape_debug())
}

/// "`a`, `b` or `c`".
pub(crate) fn alternatives<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names: Vec<String> = names.into_iter().map(quoted).collect();
    match names.pop() {
        Some(last) if !names.is_empty() => format!("{} or {last}", names.join(", ")),
        last => last.unwrap_or_default(),
    }
}
