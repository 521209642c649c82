//! A finding as users see it. It holds all that is needed to print it.

use std::path::PathBuf;
use std::sync::Arc;

use tflint_parser::Span;
use tflint_rule_api::{Rule, Safety, Severity};

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub message: String,
    pub primary: Label,
    pub related: Vec<Label>,
    /// The module arguments that cause it, from the innermost call outwards.
    pub callers: Vec<Range>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    pub fix: Option<Fix>,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub range: Range,
    /// May be empty.
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Range {
    pub source: Arc<MaskedFile>,
    pub span: Span,
    pub start: Position,
    /// Just past the last character.
    pub end: Position,
}

/// Both count from 1. A column counts characters, and the byte-order mark is not one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

#[derive(Debug)]
pub struct MaskedFile {
    /// Absolute, with links resolved.
    pub path: PathBuf,
    /// The file with each byte of a sensitive value replaced by `*`, so it is safe to print and spans still fit.
    pub text: String,
    /// Where those values are.
    pub secrets: Vec<Span>,
}

/// Edits that were applied and analysed again, with the finding gone and no new one.
#[derive(Clone, Debug)]
pub struct Fix {
    pub title: String,
    pub safety: Safety,
    pub edits: Vec<Edit>,
    pub state: FixState,
}

#[derive(Clone, Debug)]
pub struct Edit {
    pub range: Range,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixState {
    Offered,
    Applied,
}

impl Fix {
    /// False only after a brief search, for a repair that was not tried. It has no edits, and may not hold.
    pub fn is_verified(&self) -> bool {
        !self.edits.is_empty()
    }
}

impl Diagnostic {
    /// For a finding in a data file, the expression that reads the data.
    pub fn reader(&self) -> Option<&Range> {
        let first = self.related.first().map(|label| &label.range);
        first.filter(|_| tflint_module::is_data_file(&self.primary.range.source.path))
    }

    pub fn is_fixed(&self) -> bool {
        self.fix
            .as_ref()
            .is_some_and(|fix| fix.state == FixState::Applied)
    }

    /// By file and position, so that output is the same on every run.
    pub fn sort_key(&self) -> impl Ord + '_ {
        let range = &self.primary.range;
        (
            &range.source.path,
            range.start,
            range.end,
            self.rule.name,
            std::cmp::Reverse(self.severity),
            &self.message,
        )
    }
}
