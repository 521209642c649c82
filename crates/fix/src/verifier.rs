//! Applies candidates in memory and analyses the result.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use tflint_check::{Finding, Group, secrets_of};
use tflint_infer::{ModuleId, Unit};
use tflint_module::{Call, FileId, Module, ModuleSource, SourceFile};
use tflint_parser::Span;
use tflint_rule_api::{Location, Severity};

use crate::candidate::{Candidate, Splices};
use crate::editable::{EditableFileId, EditableFiles, Holder};
use crate::region::{Reach, STAGES};
use crate::splice::apply_to_text;
use crate::verdict::{Comparison, Verdict};

/// A finding's place among those that are being fixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FindingId(pub usize);

pub(crate) struct FixVerifier<'b, 'a> {
    pub group: &'b Group<'a>,
    pub findings: &'b [Finding],
    pub editables: EditableFiles,
    /// Where the errors are that have no repair.
    lasting_errors: BTreeSet<Location>,
}

/// Candidates of one region that are to hold together.
pub(crate) struct Trial<'t> {
    pub candidates: Vec<&'t Candidate>,
    pub reach: &'t Reach,
}

/// What some candidates make of the files and the modules that they edit.
pub(crate) struct Rewritten {
    pub splices: Splices,
    modules: BTreeMap<ModuleId, Arc<Module>>,
}

impl std::ops::Index<FindingId> for FixVerifier<'_, '_> {
    type Output = Finding;

    fn index(&self, id: FindingId) -> &Finding {
        &self.findings[id.0]
    }
}

impl<'b, 'a> FixVerifier<'b, 'a> {
    pub fn new(group: &'b Group<'a>, findings: &'b [Finding]) -> Self {
        let lasting = findings.iter().filter(|finding| {
            finding.severity == Severity::Error && finding.draft.repairs.is_empty()
        });
        FixVerifier {
            group,
            findings,
            editables: EditableFiles::new(group, findings),
            lasting_errors: lasting.map(|finding| finding.draft.location).collect(),
        }
    }

    pub fn finding_ids(&self) -> impl Iterator<Item = FindingId> + use<> {
        (0..self.findings.len()).map(FindingId)
    }

    /// An order that does not depend on which other modules are loaded.
    pub fn position(&self, id: FindingId) -> impl Ord + use<'b> {
        let finding = &self.findings[id.0];
        let Location { module, place } = finding.draft.location;
        let directory: &Path = &self.group.program.module(module).directory;
        let span = place.span;
        (
            directory,
            place.file,
            span.start,
            Reverse(span.end),
            finding.rule.name,
        )
    }

    /// By any of its repairs, as far as they may be edited.
    pub fn files_edited_for(&self, id: FindingId) -> Vec<EditableFileId> {
        let edits = self[id]
            .draft
            .repairs
            .iter()
            .flat_map(|repair| &repair.edits);
        edits
            .filter_map(|(location, _)| self.editables.find(Holder::of(*location)))
            .collect()
    }

    pub fn holds_lasting_error(&self, location: Location) -> bool {
        let span = location.place.span;
        let at = |start| Holder::of(location).at(Span { start, end: start });
        let mut errors = self.lasting_errors.range(at(span.start)..at(span.end));
        errors.any(|error| error.place.span.end <= span.end && error.place.span != span)
    }

    /// The splices as they are to be applied. `None` if they would do harm.
    pub fn finish(&self, splices: &Splices) -> Option<Splices> {
        let mut finished = Splices::new();
        for (id, own) in splices {
            finished.insert(*id, self.editables[*id].finish(own, self.group)?);
        }
        Some(finished)
    }

    /// The verdict on each trial. They share one copy of the group, since no two reach the same module.
    pub fn try_all(&self, trials: &[Trial]) -> Vec<Verdict> {
        let rewrites: Vec<Option<Rewritten>> = trials
            .par_iter()
            .map(|trial| self.rewrite(&trial.candidates))
            .collect();
        let edited = self.edited_group(rewrites.iter().flatten());
        let first_verdict = |rewritten: &Option<Rewritten>| Verdict {
            is_worse: rewritten.is_none(),
            ..Verdict::default()
        };
        let mut verdicts: Vec<Verdict> = rewrites.iter().map(first_verdict).collect();
        for stage in 0..STAGES {
            let holding = trials
                .iter()
                .zip(&verdicts)
                .filter(|(_, verdict)| verdict.holds());
            let wanted = holding.flat_map(|(trial, _)| &trial.reach.stages[stage]);
            self.analyse(&edited, wanted.copied());
            let judge =
                |(verdict, trial, rewritten): (&mut Verdict, &Trial, &Option<Rewritten>)| {
                    let Some(rewritten) = rewritten.as_ref().filter(|_| verdict.holds()) else {
                        return;
                    };
                    let comparison = Comparison {
                        verifier: self,
                        edited: &edited,
                        modules: &trial.reach.stages[stage],
                        candidates: &trial.candidates,
                        splices: &rewritten.splices,
                    };
                    *verdict = Verdict {
                        stage_count: stage + 1,
                        ..comparison.verdict()
                    };
                    if stage + 1 == STAGES && !self.only_declares_sensitive(trial) {
                        verdict.is_worse |= self.changes_secrets(rewritten, &edited);
                    }
                };
            (&mut verdicts, trials, &rewrites)
                .into_par_iter()
                .for_each(judge);
        }
        verdicts
    }

    /// `None` if the result does not parse, or calls other modules.
    pub fn rewrite(&self, candidates: &[&Candidate]) -> Option<Rewritten> {
        let distinct: BTreeSet<&Splices> = candidates
            .iter()
            .map(|candidate| &candidate.splices)
            .collect();
        let mut splices = Splices::new();
        for (id, own) in distinct.into_iter().flatten() {
            splices.entry(*id).or_default().extend_from_slice(own);
        }
        for own in splices.values_mut() {
            own.sort_by_key(|splice| splice.span);
        }
        let splices = self.finish(&splices)?;

        let mut files: BTreeMap<ModuleId, Vec<(FileId, Arc<SourceFile>)>> = BTreeMap::new();
        for (holder, file) in self.parse(&splices)? {
            files
                .entry(holder.module)
                .or_default()
                .push((holder.file, file));
        }
        let rebuild = |(id, files): (ModuleId, Vec<_>)| {
            let old = self.group.program.module(id);
            let new = old.with_replaced_files(&files);
            has_same_callees(old, &new).then(|| (id, Arc::new(new)))
        };
        let modules = files.into_par_iter().map(rebuild).collect::<Option<_>>()?;
        Some(Rewritten { splices, modules })
    }

    /// A copy of the group, in which what the rewrites affect is yet to be analysed.
    pub fn edited_group<'r>(&self, rewrites: impl Iterator<Item = &'r Rewritten>) -> Group<'a> {
        let program = &self.group.program;
        let mut units = Vec::new();
        for (&id, module) in rewrites.flat_map(|rewritten| &rewritten.modules) {
            let unit = Unit {
                module: module.clone(),
                ..program.unit(id).clone()
            };
            units.push((id, unit));
        }
        Group {
            linter: self.group.linter,
            program: program.with_units(program.environment.clone(), units),
            members: self.group.members.clone(),
        }
    }

    fn parse(&self, splices: &Splices) -> Option<Vec<(Holder, Arc<SourceFile>)>> {
        let mut holders = Vec::new();
        for id in splices.keys() {
            holders.extend(
                self.editables[*id]
                    .holders
                    .iter()
                    .map(|holder| (*id, *holder)),
            );
        }
        let parse = |(id, holder): (EditableFileId, Holder)| {
            let old = self.group.program.module(holder.module).file(holder.file);
            let text = apply_to_text(&old.text, self.editables[id].whole(), &splices[&id]);
            let new = SourceFile::new(old.path.clone(), old.kind, old.role, text.into_bytes());
            new.tree.errors.is_empty().then(|| (holder, Arc::new(new)))
        };
        holders.into_par_iter().map(parse).collect()
    }

    /// The literals beside a secret in an output were plain code, and hiding them reveals nothing.
    fn only_declares_sensitive(&self, trial: &Trial) -> bool {
        let mut findings = trial
            .candidates
            .iter()
            .map(|candidate| &self[candidate.finding]);
        findings.all(|finding| finding.rule.name == "sensitive_output")
    }

    /// A value that is sensitive only before or only after would stand in the patch.
    fn changes_secrets(&self, rewritten: &Rewritten, edited: &Group) -> bool {
        let count = |group: &Group, id| secrets_of(&group.program, id).len();
        let mut modules = rewritten.modules.keys();
        modules.any(|&id| count(edited, id) != count(self.group, id))
    }

    /// Analyses the wanted modules, and what they call. One whose analysis fails is left without.
    fn analyse(&self, edited: &Group, wanted: impl Iterator<Item = ModuleId>) {
        let mut is_needed = vec![false; edited.members.len()];
        for id in wanted {
            is_needed[id.index()] = true;
        }
        for id in edited.program.ids().rev() {
            for callee in edited.program.dependencies(id) {
                is_needed[callee.index()] |= is_needed[id.index()];
            }
        }
        edited
            .analyse_where(|id| is_needed[id.index()] && self.group.program.analysis(id).is_some());
    }
}

/// A module that a repair would bring in has not been read. A remote address is only ever respelt.
fn has_same_callees(old: &Module, new: &Module) -> bool {
    let is_same = |(old, new): (&Call, &Call)| match (&old.source, &new.source) {
        (ModuleSource::Remote(_), ModuleSource::Remote(_)) => true,
        (old, new) => old == new,
    };
    old.calls.len() == new.calls.len() && old.calls.iter().zip(&new.calls).all(is_same)
}
