//! A repair that is fit to be tried, and which ones can be tried at once.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use tflint_check::Finding;
use tflint_parser::Span;
use tflint_rule_api::{Check, Location, Repair};

use crate::editable::{EditableFileId, Holder};
use crate::splice::{Splice, overlapping};
use crate::verifier::{FindingId, FixVerifier};

/// Sorted splices, by file.
pub(crate) type Splices = BTreeMap<EditableFileId, Vec<Splice>>;

pub(crate) struct Candidate {
    pub finding: FindingId,
    /// Its place among the finding's repairs.
    pub rank: usize,
    /// As the rule wrote them.
    pub splices: Splices,
    /// What to apply when it is applied alone.
    pub finished: Splices,
    pub kind: Kind,
    /// The code that its finding speaks of.
    subjects: Vec<(EditableFileId, Span)>,
}

/// In the order in which they are applied.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Correction,
    Restyling,
    /// A style rule deletes what it reports.
    Removal,
}

impl Candidate {
    /// The first of a finding's repairs, from `rank` on, that edits only what may be edited and loses nothing.
    pub fn first(verifier: &FixVerifier, finding: FindingId, rank: usize) -> Option<Candidate> {
        (rank..verifier[finding].draft.repairs.len())
            .find_map(|rank| Candidate::new(verifier, finding, rank))
    }

    fn new(verifier: &FixVerifier, id: FindingId, rank: usize) -> Option<Candidate> {
        let finding = &verifier[id];
        let (draft, repair) = (&finding.draft, &finding.draft.repairs[rank]);
        let editable = |location: Location| verifier.editables.find(Holder::of(location));
        let mut splices = Splices::new();
        for (location, text) in &repair.edits {
            let id = editable(*location)?;
            // The result must parse, and only a repair of the syntax can see to that.
            if !verifier.editables[id].source.tree.errors.is_empty()
                && !matches!(finding.rule.check, Check::Loading(_))
            {
                return None;
            }
            splices
                .entry(id)
                .or_default()
                .push(verifier.editables[id].splice(location.place.span, text)?);
        }
        splices
            .values_mut()
            .for_each(|it| it.sort_by_key(|splice| splice.span));
        let is_disjoint = splices
            .values()
            .all(|it| it.is_sorted_by(|a, b| a.span.end <= b.span.start));
        if !is_disjoint || loses_comment(verifier, finding, repair) {
            return None;
        }
        // What is wrong inside it must be mended first, or there is no telling what the rewritten code means.
        if !is_about_style(finding)
            && repair
                .edits
                .iter()
                .any(|(location, _)| verifier.holds_lasting_error(*location))
        {
            return None;
        }
        let finished = verifier
            .finish(&splices)
            .filter(|it| it.values().any(|splices| !splices.is_empty()))?;
        let related = draft.related.iter().map(|(location, _)| location);
        let subjects = related.chain(&finding.callers).chain([&draft.location]);
        let subjects = subjects
            .filter_map(|it| Some((editable(*it)?, it.place.span)))
            .collect();
        let kind = match is_about_style(finding) {
            false => Kind::Correction,
            true if repair.edits.iter().any(|edit| removes(edit, finding)) => Kind::Removal,
            true => Kind::Restyling,
        };
        Some(Candidate {
            finding: id,
            rank,
            splices,
            finished,
            kind,
            subjects,
        })
    }

    /// What it replaces. An insertion claims a byte on each side, so that it is kept apart from its neighbours.
    pub fn claims(&self) -> impl Iterator<Item = (EditableFileId, Span)> {
        let widen = |it: Span| {
            if it.start < it.end {
                it
            } else {
                Span {
                    start: it.start.saturating_sub(1),
                    end: it.end + 1,
                }
            }
        };
        self.splices
            .iter()
            .flat_map(move |(id, splices)| splices.iter().map(move |it| (*id, widen(it.span))))
    }
}

pub(crate) fn is_about_style(finding: &Finding) -> bool {
    matches!(finding.rule.check, Check::Style(_) | Check::UnusedIgnore)
}

fn removes((location, text): &(Location, String), finding: &Finding) -> bool {
    let own = finding.draft.location;
    text.trim().is_empty()
        && Holder::of(own) == Holder::of(*location)
        && location.place.span.contains(own.place.span)
}

/// Only a style rule may drop a comment: the one that it reports, or one inside the declaration that it removes.
fn loses_comment(verifier: &FixVerifier, finding: &Finding, repair: &Repair) -> bool {
    let own = finding.draft.location;
    let mut needed: FxHashMap<&str, usize> = FxHashMap::default();
    for (location, _) in repair
        .edits
        .iter()
        .filter(|edit| !(is_about_style(finding) && removes(edit, finding)))
    {
        let source = verifier
            .group
            .program
            .module(location.module)
            .file(location.place.file);
        let is_reported = |comment: &Span| {
            let is_same_file = Holder::of(own) == Holder::of(*location);
            is_about_style(finding)
                && is_same_file
                && comment.contains(Span {
                    end: own.place.span.start + 1,
                    ..own.place.span
                })
        };
        for comment in overlapping(&source.tree.comments, location.place.span)
            .iter()
            .filter(|it| !is_reported(it))
        {
            *needed.entry(&source.text[comment.range()]).or_default() += 1;
        }
    }
    let is_kept = |comment: &str, count| {
        repair
            .edits
            .iter()
            .flat_map(|(_, text)| text.matches(comment))
            .nth(count - 1)
            .is_some()
    };
    needed
        .into_iter()
        .any(|(comment, count)| !is_kept(comment, count))
}

/// Splits off the candidates of which none edits what another, or one of those `taken`, edits or speaks of. The earlier
/// one wins, and the very same edit may serve several findings.
pub(crate) fn independent(
    taken: &[Candidate],
    candidates: Vec<Candidate>,
) -> (Vec<Candidate>, Vec<Candidate>) {
    let mut claimed = Cover::default();
    let mut watched = Cover::default();
    let mut known = FxHashSet::default();
    let mut admit = |candidate: &Candidate| {
        let is_free = !candidate.claims().any(|span| watched.meets(span))
            && !candidate.subjects.iter().any(|span| claimed.meets(*span));
        if !is_free && !known.contains(&candidate.splices) {
            return false;
        }
        known.insert(candidate.splices.clone());
        for span in candidate.claims() {
            claimed.add(span);
            watched.add(span);
        }
        for span in &candidate.subjects {
            watched.add(*span);
        }
        true
    };
    for candidate in taken {
        admit(candidate);
    }
    candidates.into_iter().partition(admit)
}

/// Disjoint ranges: the end of each, by its file and start.
#[derive(Default)]
struct Cover(BTreeMap<(EditableFileId, u32), u32>);

impl Cover {
    fn last_meeting(&self, (id, span): (EditableFileId, Span)) -> Option<Span> {
        let ((_, start), end) = self.0.range((id, 0)..(id, span.end)).next_back()?;
        (*end > span.start).then_some(Span {
            start: *start,
            end: *end,
        })
    }

    fn meets(&self, range: (EditableFileId, Span)) -> bool {
        self.last_meeting(range).is_some()
    }

    fn add(&mut self, (id, mut span): (EditableFileId, Span)) {
        while let Some(met) = self.last_meeting((id, span)) {
            self.0.remove(&(id, met.start));
            span = span.cover(met);
        }
        if span.start < span.end {
            self.0.insert((id, span.start), span.end);
        }
    }
}
