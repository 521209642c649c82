//! Guesses which edit caused a new finding. A wrong guess costs a fix, and never lets a bad one through.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tflint_check::{Finding, Group};
use tflint_infer::{ModuleId, Reference};
use tflint_module::{Module, Place};
use tflint_parser::Span;
use tflint_rule_api::Location;

use crate::candidate::{Candidate, Kind, is_about_style};
use crate::editable::{EditableFileId, Holder};
use crate::verifier::FixVerifier;

/// A declaration, by its file and the end of its name or header. No edit of its neighbours reaches that far.
type Declaration = (Holder, u32);

pub(crate) struct Suspects<'c> {
    verifier: &'c FixVerifier<'c, 'c>,
    /// What each candidate replaces, in the order of the file.
    claims: BTreeMap<EditableFileId, Vec<(Span, &'c Candidate)>>,
    /// Those that remove the declaration.
    removing: FxHashMap<Declaration, Vec<&'c Candidate>>,
    /// Those that remove a reference to it.
    unreferencing: FxHashMap<Declaration, Vec<&'c Candidate>>,
}

impl<'c> Suspects<'c> {
    pub fn new(verifier: &'c FixVerifier, candidates: &[&'c Candidate]) -> Self {
        let mut suspects = Suspects {
            verifier,
            claims: BTreeMap::new(),
            removing: FxHashMap::default(),
            unreferencing: FxHashMap::default(),
        };
        let mut modules = Vec::new();
        for &candidate in candidates {
            for (id, span) in candidate.claims() {
                suspects
                    .claims
                    .entry(id)
                    .or_default()
                    .push((span, candidate));
            }
            if candidate.kind != Kind::Removal {
                continue;
            }
            let end = verifier[candidate.finding].draft.location.place.span.end;
            for holder in candidate
                .splices
                .keys()
                .flat_map(|id| &verifier.editables[*id].holders)
            {
                suspects
                    .removing
                    .entry((*holder, end))
                    .or_default()
                    .push(candidate);
                modules.push(holder.module);
            }
        }
        for claims in suspects.claims.values_mut() {
            claims.sort_by_key(|(span, _)| *span);
        }
        modules.sort();
        modules.dedup();
        for module in modules {
            suspects.note_removed_references(module);
        }
        suspects
    }

    fn note_removed_references(&mut self, id: ModuleId) {
        let program = &self.verifier.group.program;
        let module = program.module(id);
        let holder = |place| Holder::of(Location { module: id, place });
        for (expr, reference) in program
            .analysis(id)
            .iter()
            .flat_map(|analysis| analysis.references())
        {
            let place = module.place(expr);
            if let Some(file) = self.verifier.editables.find(holder(place))
                && let Some(declared) = declaration_of(module, reference)
            {
                let mut removals = self.editing(file, place.span);
                removals.retain(|candidate| candidate.kind == Kind::Removal);
                if !removals.is_empty() {
                    let declaration = (holder(declared), declared.span.end);
                    self.unreferencing
                        .entry(declaration)
                        .or_default()
                        .extend(removals);
                }
            }
        }
    }

    /// Those that left a declaration unused, or removed the variable that an argument sets. The finding is one of the
    /// edited `group`.
    pub fn by_declaration(
        &self,
        group: &Group,
        finding: &Finding,
        old_location: Location,
    ) -> Option<Vec<&'c Candidate>> {
        if is_about_style(finding) {
            let declaration = (Holder::of(old_location), old_location.place.span.end);
            return self.unreferencing.get(&declaration).cloned();
        }
        let Location { module, place } = finding.draft.location;
        let unit = group.program.unit(module);
        let mut calls = unit.module.calls.iter().zip(&unit.callees);
        let (argument, callee) = calls.find_map(|(call, callee)| {
            let argument = call
                .arguments
                .iter()
                .find(|argument| argument.name_place() == place)?;
            Some((argument, callee.module()?))
        })?;
        let old_callee = self.verifier.group.program.module(callee);
        let header = old_callee[old_callee.variable_id(&argument.name)?]
            .declaration
            .header();
        let location = Location {
            module: callee,
            place: header,
        };
        self.removing
            .get(&(Holder::of(location), header.span.end))
            .cloned()
    }

    /// Those that edit the first of the `places`, in the old text, that any does. Failing that it is one of those in
    /// the same file. Alone there, it must be tried before it is blamed.
    pub fn by_place(
        &self,
        places: impl Iterator<Item = (EditableFileId, Span)>,
    ) -> Vec<&'c Candidate> {
        let places: Vec<_> = places.collect();
        let mut editing = places.iter().map(|(file, span)| self.editing(*file, *span));
        let mut nearby = places
            .iter()
            .map(|(file, _)| self.editing(*file, self.verifier.editables[*file].whole()));
        let are_several =
            |found: &Vec<&Candidate>| found.iter().any(|other| other.splices != found[0].splices);
        let found = editing.find(|found| !found.is_empty());
        found
            .or_else(|| nearby.find(are_several))
            .unwrap_or_default()
    }

    fn editing(&self, file: EditableFileId, span: Span) -> Vec<&'c Candidate> {
        let claims = self.claims.get(&file).map_or(&[][..], Vec::as_slice);
        let first = claims.partition_point(|(claim, _)| claim.end <= span.start);
        let meeting = claims[first..]
            .iter()
            .take_while(|(claim, _)| claim.start < span.end);
        let mut candidates: Vec<&Candidate> = meeting.map(|(_, candidate)| *candidate).collect();
        candidates.dedup_by_key(|candidate| candidate.finding);
        candidates
    }
}

/// Where a finding about an unused declaration points.
fn declaration_of(module: &Module, reference: Reference) -> Option<Place> {
    match reference {
        Reference::Variable(id) => Some(module[id].declaration.header()),
        Reference::Local(id) => Some(module[id].name_place()),
        Reference::Resource(id) => Some(module[id].declaration.header()),
        _ => None,
    }
}
