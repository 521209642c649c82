//! TFLint's JSON document, with more fields.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use tflint_engine::{self as engine, Diagnostic, Report, RunError};

use super::coverage::JsonShares;
use super::summary::Counts;
use super::wording::{page_path, safety_name, tflint_level};
use super::{Printing, plain};

pub fn write(report: &Report, printing: &Printing, out: &mut impl Write) -> io::Result<()> {
    let summary = &report.summary;
    let document = Document {
        issues: report
            .diagnostics
            .iter()
            .map(|diagnostic| Issue::new(diagnostic, printing))
            .collect(),
        errors: report
            .errors
            .iter()
            .map(|error| Error::new(error, printing))
            .collect(),
        summary: Summary {
            modules: summary.modules,
            files: summary.files,
            counts: Counts::of(report),
            baselined: summary.baselined,
            coverage: JsonShares::new(summary.coverage.shares()),
            unchecked_calls: summary.unchecked_calls,
            unchecked_providers: &summary.unchecked_providers,
            limited_modules: summary
                .limited_modules
                .iter()
                .map(|path| printing.path(path))
                .collect(),
        },
    };
    write_value(&document, out)
}

/// Writes JSON that is safe to show in a terminal or a CI log, and reads back unchanged.
pub fn write_value(value: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
    value.serialize(&mut Serializer::with_formatter(&mut *out, Inert))?;
    writeln!(out)
}

struct Inert;

impl Formatter for Inert {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        let mut written = 0;
        for (at, character, _) in plain::scan(text).filter(|(_, _, is_active)| *is_active) {
            write!(out, "{}\\u{:04x}", &text[written..at], u32::from(character))?;
            written = at + character.len_utf8();
        }
        out.write_all(&text.as_bytes()[written..])
    }
}

#[derive(Serialize)]
struct Document<'a> {
    issues: Vec<Issue<'a>>,
    errors: Vec<Error>,
    summary: Summary<'a>,
}

#[derive(Serialize)]
struct Summary<'a> {
    modules: usize,
    files: usize,
    #[serde(flatten)]
    counts: Counts,
    baselined: usize,
    unchecked_calls: usize,
    unchecked_providers: &'a BTreeSet<String>,
    limited_modules: Vec<String>,
    coverage: JsonShares,
}

#[derive(Serialize)]
struct Issue<'a> {
    rule: Rule,
    message: &'a str,
    label: &'a str,
    help: &'a str,
    notes: &'a [String],
    range: Range,
    related: Vec<Related<'a>>,
    callers: Vec<Range>,
    fixable: bool,
    fixed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<Fix<'a>>,
}

#[derive(Serialize)]
struct Rule {
    name: &'static str,
    severity: &'static str,
    link: String,
}

#[derive(Serialize)]
struct Related<'a> {
    message: &'a str,
    range: Range,
}

#[derive(Serialize)]
struct Fix<'a> {
    title: &'a str,
    safety: &'static str,
    edits: Vec<Edit<'a>>,
}

#[derive(Serialize)]
struct Edit<'a> {
    range: Range,
    text: &'a str,
}

#[derive(Serialize)]
pub struct Error {
    message: String,
    severity: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    range: Option<Range>,
}

#[derive(Serialize)]
struct Range {
    filename: String,
    start: Position,
    end: Position,
}

#[derive(Serialize)]
struct Position {
    line: usize,
    column: usize,
}

impl<'a> Issue<'a> {
    fn new(diagnostic: &'a Diagnostic, printing: &Printing) -> Self {
        let range =
            |it: &engine::Range| Range::new(printing.path(&it.source.path), it.start, it.end);
        let rule = diagnostic.rule;
        Issue {
            rule: Rule {
                name: rule.name,
                severity: tflint_level(diagnostic.severity),
                link: page_path(rule),
            },
            message: &diagnostic.message,
            label: &diagnostic.primary.text,
            help: diagnostic.help.as_deref().unwrap_or_default(),
            notes: &diagnostic.notes,
            range: range(&diagnostic.primary.range),
            related: diagnostic
                .related
                .iter()
                .map(|it| Related {
                    message: &it.text,
                    range: range(&it.range),
                })
                .collect(),
            callers: diagnostic.callers.iter().map(range).collect(),
            fixable: diagnostic.fix.is_some(),
            fixed: diagnostic.is_fixed(),
            fix: diagnostic.fix.as_ref().map(|fix| Fix {
                title: &fix.title,
                safety: safety_name(fix.safety),
                edits: fix
                    .edits
                    .iter()
                    .map(|edit| Edit {
                        range: range(&edit.range),
                        text: &edit.text,
                    })
                    .collect(),
            }),
        }
    }
}

impl Error {
    /// Without a position there is no range, so the message names the path.
    pub fn new(error: &RunError, printing: &Printing) -> Error {
        let range = error
            .path
            .as_ref()
            .zip(error.position)
            .map(|(path, at)| Range::new(printing.path(path), at, at));
        let message = if range.is_some() {
            error.message.clone()
        } else {
            printing.error(error)
        };
        Error {
            message,
            severity: "error",
            range,
        }
    }
}

impl Range {
    fn new(filename: String, start: engine::Position, end: engine::Position) -> Range {
        let position = |at: engine::Position| Position {
            line: at.line,
            column: at.column,
        };
        Range {
            filename,
            start: position(start),
            end: position(end),
        }
    }
}
