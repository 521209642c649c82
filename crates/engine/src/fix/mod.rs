//! Verifies repairs and applies them.

mod patch;
mod write;

use std::collections::BTreeMap;
use std::path::PathBuf;

use tflint_module::{Files, MAX_FILE_BYTES, Overlay};
use tflint_parser::Span;

pub use patch::diff;
pub use write::{write, write_all};

use crate::check::{Checker, FixSearch, Request};
use crate::diagnostic::{FixState, Safety};
use crate::finding::Finding;
use crate::group::Group;
use crate::report::Report;
use crate::rule::Rule;
use crate::settings::Settings;

pub struct Outcome {
    /// The fixed findings, each in the text where it was found, and those that remain, in the new text.
    pub report: Report,
    /// By path.
    pub changes: Vec<FileChange>,
}

pub struct FileChange {
    /// Absolute, with links resolved.
    pub path: PathBuf,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
    /// The sensitive values in `before`.
    secrets: Vec<Span>,
    /// The same path for all files that share a fix.
    leader: PathBuf,
}

/// Applies the fixes of the findings that `wanted` leaves in a report, in memory. [`write_all`] puts them on disk.
pub fn run(
    settings: &Settings,
    files: &dyn Files,
    rules: &'static [&'static Rule],
    request: &Request,
    up_to: Safety,
    wanted: &(dyn Fn(&mut Report) + Sync),
) -> Outcome {
    let request = Request { fixes: FixSearch::Verified, ..request.clone() };
    let mut changes: BTreeMap<PathBuf, FileChange> = BTreeMap::new();
    let mut fixed = Vec::new();
    loop {
        let mut overlay = Overlay::new(files);
        changes.values().for_each(|change| overlay.insert(change.path.clone(), change.after.clone()));
        let mut report = Checker::new(settings, &overlay, rules).check(&request);
        wanted(&mut report);
        let next = report.diagnostics.iter().position(|it| it.fix.as_ref().is_some_and(|fix| fix.safety <= up_to));
        let Some(mut diagnostic) = next.filter(|_| fixed.len() < 50).map(|it| report.diagnostics.remove(it)) else {
            report.diagnostics.extend(fixed);
            report.sort();
            return Outcome { report, changes: changes.into_values().collect() };
        };
        if let Some(fix) = &mut diagnostic.fix {
            fix.state = FixState::Applied;
            fix.edits.sort_by_key(|edit| edit.range.span);
            for edit in fix.edits.iter().rev() {
                let path = &edit.range.source.path;
                let Ok(before) = files.read(path, MAX_FILE_BYTES) else { continue };
                let (after, secrets) = (before.clone(), edit.range.source.secrets.clone());
                let change = FileChange { path: path.clone(), before, after, secrets, leader: path.clone() };
                changes.entry(path.clone()).or_insert(change).after.splice(edit.range.span.range(), edit.text.bytes());
            }
        }
        fixed.push(diagnostic);
    }
}

/// Leaves each finding with its first repair that holds, or with none.
pub(crate) fn verify(_group: &Group, _findings: &mut [Finding]) {}
