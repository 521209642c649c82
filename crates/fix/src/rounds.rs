//! Applies fixes in memory, round after round, until none is left.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tflint_check::{Group, Linter, Request};
use tflint_load::Sets;
use tflint_module::{Files, MAX_FILE_BYTES};
use tflint_report::{Diagnostic, FixState, Report, RunError, guarded};
use tflint_rule_api::{Rule, Safety};
use tflint_settings::Settings;

use crate::candidate::Candidate;
use crate::editable::EditableFile;
use crate::scope::{Scope, scopes};
use crate::search::{Budget, best_repairs, together};
use crate::splice::apply;
use crate::verifier::{Edited, FixVerifier};
use crate::write::{CHANGED_MEANWHILE, unfixed};
use crate::{FileChange, Outcome, Secret, offer, repairs_of, verify};

/// Each round mends one level of nested findings.
const MAX_ROUNDS: usize = 64;

/// Applies the fixes of the findings that `wanted` leaves in a report, in memory. [`write_all`] puts them on disk.
///
/// [`write_all`]: super::write_all
pub fn run(
    settings: &Settings,
    files: &dyn Files,
    rules: &'static [&'static Rule],
    request: &Request,
    up_to: Safety,
    wanted: &(dyn Fn(&mut Report) + Sync),
) -> Outcome {
    let linter = Linter::new(settings, files, rules, verify);
    let (scopes, errors) = scopes(&linter, request);
    let settle = |(index, scope): (usize, &Scope)| {
        let first = scope
            .asked
            .modules
            .first()
            .map_or(Path::new("."), |(directory, _)| directory);
        let files = scope.asked.prescanned.over(files);
        (
            index,
            guarded(first, || {
                Rounds {
                    linter: &linter.reading(&files),
                    up_to,
                    wanted,
                }
                .settle(scope)
            }),
        )
    };
    let mut parts: Vec<_> = scopes.iter().enumerate().par_bridge().map(settle).collect();
    parts.sort_by_key(|(index, _)| *index);
    let (mut report, mut fixed, mut changes) = (
        Report {
            errors,
            ..Report::default()
        },
        Vec::new(),
        Vec::new(),
    );
    for (_, part) in parts {
        match part {
            Ok((remaining, applied)) => {
                report.absorb(remaining);
                fixed.extend(applied.fixed);
                changes.extend(applied.changes.into_values());
            }
            Err(error) => report.errors.push(error),
        }
    }
    report.sort();
    wanted(&mut report);
    changes.sort_by(|a: &FileChange, b| a.path.cmp(&b.path));
    tie(&mut changes, &fixed);
    // Findings of different rounds may look the same, so no repeat is dropped.
    report.diagnostics.extend(fixed);
    report
        .diagnostics
        .sort_by(|a, b| a.sort_key().cmp(&b.sort_key()));
    Outcome { report, changes }
}

/// Marks the files that share a fix, so that they are written together.
fn tie(changes: &mut [FileChange], fixed: &[Diagnostic]) {
    let mut sets = Sets::default();
    for fix in fixed.iter().flat_map(|it| &it.fix) {
        fix.edits
            .iter()
            .for_each(|edit| sets.unite(&fix.edits[0].range.source.path, &edit.range.source.path));
    }
    let paths: Vec<PathBuf> = changes.iter().map(|change| change.path.clone()).collect();
    changes
        .iter_mut()
        .zip(&paths)
        .for_each(|(change, path)| change.set = sets.find(path));
}

struct Rounds<'a> {
    linter: &'a Linter<'a>,
    up_to: Safety,
    wanted: &'a (dyn Fn(&mut Report) + Sync),
}

#[derive(Default)]
struct Applied {
    fixed: Vec<Diagnostic>,
    changes: BTreeMap<PathBuf, FileChange>,
}

impl<'a> Rounds<'a> {
    /// Returns what remains, and what was done.
    fn settle(&self, scope: &Scope) -> (Report, Applied) {
        let (asked, mut errors) = self.linter.load(&scope.asked);
        errors.extend(asked.analyse());
        let checked: Vec<_> = asked
            .program
            .ids()
            .filter(|id| asked.is_checked(*id))
            .collect();
        let (mut groups, mut applied, mut round) = (vec![asked], Applied::default(), 0);
        loop {
            let (findings, rule_errors) = groups[0].shown_findings(&checked);
            let has_repairs = findings.iter().any(|it| !it.draft.repairs.is_empty());
            if let Some(batch) = scope
                .surrounding
                .as_ref()
                .filter(|_| has_repairs && round == 0)
            {
                // What is wrong with a module that was not asked for is not this run's to report.
                groups.push(self.linter.load(batch).0);
                groups[1].analyse();
            }
            let current: Vec<&Group> = groups.iter().collect();
            let verifier = FixVerifier::new(&current, &findings);
            let held = best_repairs(&verifier, Budget::FIXING);
            let mut offered = findings.clone();
            offer(&mut offered, repairs_of(&verifier, &held));
            let mut report = groups[0].publish(offered, rule_errors);
            let chosen = if round < MAX_ROUNDS {
                self.choose(&held, &report)
            } else {
                Vec::new()
            };
            if let Some((taken, edited)) = together(&verifier, chosen) {
                match applied.record(&verifier, &edited) {
                    Ok(()) => {
                        applied.fixed.extend(
                            taken
                                .iter()
                                .map(|it| as_fixed(&report.diagnostics[it.finding])),
                        );
                        (groups, round) = (edited.groups, round + 1);
                        continue;
                    }
                    Err(error) => errors.push(error),
                }
            }
            report.errors.extend(errors);
            return (report, applied);
        }
    }

    /// The candidates that the user wants applied. The report is in the order of the findings.
    fn choose<'c>(&self, held: &'c [Candidate], report: &Report) -> Vec<&'c Candidate> {
        let is_allowed = |it: &&Candidate| {
            report.diagnostics[it.finding]
                .fix
                .as_ref()
                .is_some_and(|fix| fix.safety <= self.up_to)
        };
        let mut chosen: Vec<&Candidate> = held.iter().filter(is_allowed).collect();
        if !chosen.is_empty() {
            let mut kept = Report {
                diagnostics: report.diagnostics.clone(),
                ..Report::default()
            };
            kept.sort();
            (self.wanted)(&mut kept);
            let kept: BTreeSet<_> = kept.diagnostics.iter().map(Diagnostic::sort_key).collect();
            chosen.retain(|it| kept.contains(&report.diagnostics[it.finding].sort_key()));
        }
        chosen
    }
}

fn as_fixed(diagnostic: &Diagnostic) -> Diagnostic {
    let mut fixed = diagnostic.clone();
    fixed
        .fix
        .iter_mut()
        .for_each(|fix| fix.state = FixState::Applied);
    fixed
}

impl Applied {
    /// Makes the edits in the files' real bytes: in all of them or, on an error, in none.
    fn record(&mut self, verifier: &FixVerifier, edited: &Edited) -> Result<(), RunError> {
        let editables = || {
            edited
                .splices
                .iter()
                .map(|(id, splices)| (&verifier.editables[*id], splices))
        };
        let unread = editables().filter(|(editable, _)| !self.changes.contains_key(&editable.path));
        let read: Result<Vec<_>, _> = unread
            .map(|(editable, _)| unchanged(verifier.groups[0].linter.files, editable))
            .collect();
        self.changes.extend(
            read?
                .into_iter()
                .map(|change| (change.path.clone(), change)),
        );
        for (editable, splices) in editables() {
            if let Some(change) = self.changes.get_mut(&editable.path) {
                change.after = apply(&change.after, editable.whole(), splices);
                let (mut splices, mut shift) = (splices.iter().peekable(), 0);
                for secret in &mut change.secrets {
                    while let Some(splice) =
                        splices.next_if(|it| it.span.end as usize <= secret.start_after)
                    {
                        shift += splice.growth();
                    }
                    secret.start_after = secret.start_after.saturating_add_signed(shift as isize);
                }
            }
        }
        Ok(())
    }
}

fn unchanged(files: &dyn Files, editable: &EditableFile) -> Result<FileChange, RunError> {
    let text = editable.source.text.as_bytes();
    let is_same = |(read, known): (&u8, &u8)| read == known || *known == b'?' && !read.is_ascii();
    let bytes = files.read(&editable.path, MAX_FILE_BYTES).ok();
    let before = bytes.filter(|it| it.len() == text.len() && it.iter().zip(text).all(is_same));
    let before = before.ok_or_else(|| unfixed(&editable.path, CHANGED_MEANWHILE))?;
    Ok(FileChange {
        path: editable.path.clone(),
        after: before.clone(),
        before,
        secrets: editable
            .secrets
            .iter()
            .map(|it| Secret {
                before: *it,
                start_after: it.start as usize,
            })
            .collect(),
        set: 0,
    })
}
