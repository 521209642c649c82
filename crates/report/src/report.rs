//! The result of a run.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use crate::coverage::Coverage;
use crate::diagnostic::{Diagnostic, Position};

#[derive(Debug, Default)]
pub struct Report {
    /// Sorted.
    pub diagnostics: Vec<Diagnostic>,
    /// Why something could not be checked.
    pub errors: Vec<RunError>,
    pub summary: Summary,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunError {
    /// The file or directory that it is about. The message does not repeat it.
    pub path: Option<PathBuf>,
    pub position: Option<Position>,
    pub message: String,
}

#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub modules: usize,
    pub files: usize,
    /// Calls to remote modules that are neither mapped, installed nor fetched.
    pub unchecked_calls: usize,
    /// Providers with no schema, or none for the version in use.
    pub unchecked_providers: BTreeSet<String>,
    /// Modules in which a value widened to unknown at a limit.
    pub limited_modules: Vec<PathBuf>,
    /// Findings that the baseline hides.
    pub baselined: usize,
    pub coverage: Coverage,
}

impl RunError {
    pub fn new(message: impl Into<String>) -> RunError {
        RunError {
            path: None,
            position: None,
            message: message.into(),
        }
    }

    pub fn at(path: impl Into<PathBuf>, message: impl Into<String>) -> RunError {
        RunError {
            path: Some(path.into()),
            ..RunError::new(message)
        }
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&self.path, self.position) {
            (Some(path), Some(at)) => write!(
                f,
                "{}:{}:{}: {}",
                path.display(),
                at.line,
                at.column,
                self.message
            ),
            (Some(path), None) => write!(f, "{}: {}", path.display(), self.message),
            (None, _) => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for RunError {}

impl Report {
    pub fn absorb(&mut self, other: Report) {
        self.diagnostics.extend(other.diagnostics);
        self.errors.extend(other.errors);
        self.summary.modules += other.summary.modules;
        self.summary.files += other.summary.files;
        self.summary.unchecked_calls += other.summary.unchecked_calls;
        self.summary
            .unchecked_providers
            .extend(other.summary.unchecked_providers);
        self.summary
            .limited_modules
            .extend(other.summary.limited_modules);
        self.summary.baselined += other.summary.baselined;
        let modules = other.summary.coverage.modules;
        self.summary.coverage.modules.extend(modules);
    }

    /// Puts everything in order and drops repeats.
    pub fn sort(&mut self) {
        self.diagnostics
            .sort_by(|a, b| a.sort_key().cmp(&b.sort_key()));
        self.diagnostics
            .dedup_by(|a, b| a.sort_key() == b.sort_key());
        self.errors.sort();
        self.errors.dedup();
        self.summary.limited_modules.sort();
    }
}
