//! One difference between two interfaces.

use std::fmt;

use serde::Serialize;
use tflint_types::{Path, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Breaking,
    Compatible,
    NotCompared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Input,
    Output,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Added,
    Removed,
    Required,
    Optional,
    Type,
    Default,
    Nullable,
    Sensitive,
    Ephemeral,
    Validation,
}

#[derive(Debug, Serialize)]
pub struct Change {
    #[serde(skip)]
    pub verdict: Verdict,
    pub subject: Subject,
    pub name: String,
    /// The way to the part that changed, such as `[*].port`. Empty for the whole value.
    pub path: String,
    pub kind: Kind,
    pub message: String,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let subject = match self.subject {
            Subject::Input => "input",
            Subject::Output => "output",
        };
        write!(
            f,
            "{subject} {}{}: {}",
            self.name.escape_debug(),
            self.path,
            self.message
        )
    }
}

/// Collects the changes to one input or output, while a comparison walks through its parts.
pub struct Recorder<'a> {
    changes: &'a mut Vec<Change>,
    subject: Subject,
    name: &'a str,
    path: Path,
}

impl<'a> Recorder<'a> {
    pub fn new(changes: &'a mut Vec<Change>, subject: Subject, name: &'a str) -> Self {
        Recorder {
            changes,
            subject,
            name,
            path: Path::default(),
        }
    }

    pub fn record(&mut self, verdict: Verdict, kind: Kind, message: impl Into<String>) {
        let (name, path) = (self.name.to_owned(), self.path.to_string());
        self.changes.push(Change {
            verdict,
            subject: self.subject,
            name,
            path,
            kind,
            message: message.into(),
        });
    }

    pub fn under(&mut self, step: Step, compare: impl FnOnce(&mut Self)) {
        self.path.0.push(step);
        compare(self);
        self.path.0.pop();
    }
}
