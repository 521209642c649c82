//! What a rule is.

use std::fmt;

use tflint_infer::{Event, Evidence};

use crate::context::Context;
use crate::draft::Draft;
use tflint_infer::Severity;

pub struct Rule {
    pub name: &'static str,
    /// Markdown: a `# name` heading, a paragraph that sums it up, then the manual. Its examples are tests.
    pub page: &'static str,
    pub check: Check,
}

pub enum Check {
    /// Words an event of the evaluator, if it is this rule's. The first rule that takes an event has it.
    Event(fn(&Context, &Event) -> Option<Draft>),
    /// Words what went wrong while the module was read.
    Loading(fn(&Context) -> Vec<(Evidence, Draft)>),
    /// One of TFLint's rules.
    Style(Style),
    /// Raised by the engine, for an ignore comment that hides nothing.
    UnusedIgnore,
}

pub struct Style {
    pub severity: Severity,
    pub preset: Preset,
    pub linked_files: LinkedFiles,
    /// The options that the rule takes, beside `enabled`.
    pub options: &'static [&'static str],
    /// The type rules that say more about the same problem. A finding that overlaps one of theirs is dropped.
    pub superseded_by: &'static [&'static str],
    /// Fails, with a message, on an option that it cannot use.
    pub run: fn(&Context) -> Result<Vec<Draft>, String>,
}

/// The smallest preset that turns a style rule on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Preset {
    Recommended,
    All,
    /// It must be turned on by name.
    None,
}

/// When a finding counts in a file that is linked into several modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkedFiles {
    InAnyModule,
    InEveryModule,
}

impl Rule {
    /// The first paragraph of its page, on one line.
    pub fn summary(&self) -> String {
        let lines = self
            .page
            .lines()
            .skip(1)
            .skip_while(|line| line.trim().is_empty());
        lines
            .take_while(|line| !line.trim().is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub fn style(&self) -> Option<&Style> {
        match &self.check {
            Check::Style(style) => Some(style),
            _ => None,
        }
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}
