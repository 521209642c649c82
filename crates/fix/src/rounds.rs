//! Applies fixes in memory, round after round, until none is left.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tflint_check::{Group, Linter, Request};
use tflint_load::{Batch, Sets};
use tflint_module::{Files, MAX_FILE_BYTES};
use tflint_report::{Diagnostic, FixState, Report, RunError, guarded};
use tflint_rule_api::{Repair, Rule, Safety};
use tflint_settings::Settings;

use crate::candidate::{Candidate, Splices};
use crate::editable::EditableFile;
use crate::search::{Budget, Goal, search};
use crate::splice::apply;
use crate::verifier::{FindingId, FixVerifier};
use crate::write::{CHANGED_MEANWHILE, unfixed};
use crate::{FileChange, Outcome, Secret, finished_repair, offer, offers, verify};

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
    let (batches, errors) = linter.batches(request);
    let settle = |(index, batch): (usize, &Batch)| {
        let first = batch
            .modules
            .first()
            .map_or(Path::new("."), |(directory, _)| directory);
        let files = batch.prescanned.over(files);
        (
            index,
            guarded(first, || {
                Rounds {
                    linter: &linter.reading(&files),
                    up_to,
                    wanted,
                }
                .settle(batch)
            }),
        )
    };
    let mut parts: Vec<_> = batches
        .iter()
        .enumerate()
        .par_bridge()
        .map(settle)
        .collect();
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
    fn settle(&self, batch: &Batch) -> (Report, Applied) {
        let (mut group, mut errors) = self.linter.load(batch);
        errors.extend(group.analyse());
        let checked: Vec<_> = group
            .program
            .ids()
            .filter(|id| group.is_checked(*id))
            .collect();
        let mut applied = Applied::default();
        let mut round = 0;
        loop {
            let (mut findings, rule_errors) = group.shown_findings(&checked);
            let verifier = FixVerifier::new(&group, &findings);
            let wanted = if round < MAX_ROUNDS {
                self.wanted_findings(&verifier)
            } else {
                Vec::new()
            };
            let wave = search(&verifier, &wanted, Goal::Apply(self.up_to), Budget::FIXING).held;
            match applied.apply(&verifier, &wave) {
                Ok(Some(edited)) => {
                    group = edited;
                    round += 1;
                    continue;
                }
                Ok(None) => {}
                Err(error) => errors.push(error),
            }
            let offers = self.remaining_offers(&verifier, &wanted);
            offer(&mut findings, offers);
            let mut report = group.publish(findings, rule_errors);
            report.errors.extend(errors);
            return (report, applied);
        }
    }

    /// The findings with a repair that no filter or baseline hides.
    fn wanted_findings(&self, verifier: &FixVerifier) -> Vec<FindingId> {
        let mut wanted: Vec<FindingId> = verifier.finding_ids().collect();
        wanted.retain(|id| !verifier[*id].draft.repairs.is_empty());
        if wanted.is_empty() {
            return wanted;
        }
        let mut findings = verifier.findings.to_vec();
        offer(&mut findings, Vec::new());
        // In the order of the findings.
        let all = verifier.group.publish(findings, Vec::new()).diagnostics;
        let mut kept = Report {
            diagnostics: all.clone(),
            ..Report::default()
        };
        kept.sort();
        (self.wanted)(&mut kept);
        let kept: BTreeSet<_> = kept.diagnostics.iter().map(Diagnostic::sort_key).collect();
        wanted.retain(|id| kept.contains(&all[id.0].sort_key()));
        wanted
    }

    /// The fixes that were not asked for. Every repair that was has just been tried in vain.
    fn remaining_offers(
        &self,
        verifier: &FixVerifier,
        tried: &[FindingId],
    ) -> Vec<(FindingId, Repair)> {
        let may_have_fix = |id: &FindingId| {
            let mut repairs = verifier[*id].draft.repairs.iter();
            tried.binary_search(id).is_err() || repairs.any(|repair| repair.safety > self.up_to)
        };
        let others: Vec<FindingId> = verifier.finding_ids().filter(may_have_fix).collect();
        offers(
            verifier,
            &search(verifier, &others, Goal::Offer, Budget::CHECKING).held,
        )
    }
}

impl Applied {
    /// The group after a wave of candidates, analysed again. `None` if the wave is empty.
    fn apply<'a>(
        &mut self,
        verifier: &FixVerifier<'_, 'a>,
        wave: &[Candidate],
    ) -> Result<Option<Group<'a>>, RunError> {
        let candidates: Vec<&Candidate> = wave.iter().collect();
        let Some(rewritten) = verifier.rewrite(&candidates).filter(|_| !wave.is_empty()) else {
            return Ok(None);
        };
        self.record(verifier, &rewritten.splices)?;
        let with_fix = |candidate: &Candidate| {
            let mut finding = verifier[candidate.finding].clone();
            finding.draft.repairs = vec![finished_repair(verifier, candidate)];
            finding
        };
        let findings = wave.iter().map(with_fix).collect();
        let mut fixed = verifier.group.publish(findings, Vec::new()).diagnostics;
        for fix in fixed.iter_mut().flat_map(|diagnostic| &mut diagnostic.fix) {
            fix.state = FixState::Applied;
        }
        self.fixed.extend(fixed);
        let edited = verifier.edited_group([&rewritten].into_iter());
        edited.analyse_where(|id| verifier.group.program.analysis(id).is_some());
        Ok(Some(edited))
    }

    /// Makes the edits in the files' real bytes: in all of them or, on an error, in none.
    fn record(&mut self, verifier: &FixVerifier, splices: &Splices) -> Result<(), RunError> {
        let editables = || {
            splices
                .iter()
                .map(|(id, own)| (&verifier.editables[*id], own))
        };
        let unread = editables().filter(|(editable, _)| !self.changes.contains_key(&editable.path));
        let read: Result<Vec<_>, _> = unread
            .map(|(editable, _)| unchanged(verifier.group, editable))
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

fn unchanged(group: &Group, editable: &EditableFile) -> Result<FileChange, RunError> {
    let files = group.linter.files;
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
            .secrets(group)
            .iter()
            .map(|it| Secret {
                before: *it,
                start_after: it.start as usize,
            })
            .collect(),
        set: 0,
    })
}
