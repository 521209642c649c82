//! Compares the findings before and after some edits.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use tflint_check::{Finding, Group};
use tflint_infer::ModuleId;
use tflint_parser::Span;
use tflint_rule_api::{Check, Location, Severity};

use crate::blame::Suspects;
use crate::candidate::{Candidate, Splices, is_about_style};
use crate::editable::{EditableFileId, Holder, join_touching};
use crate::splice::Splice;
use crate::verifier::{FindingId, FixVerifier};

/// Some modules as they are, against the same after some candidates.
pub(crate) struct Comparison<'c> {
    pub verifier: &'c FixVerifier<'c, 'c>,
    pub edited: &'c Group<'c>,
    pub modules: &'c [ModuleId],
    pub candidates: &'c [&'c Candidate],
    /// Those of all the candidates, as they were applied.
    pub splices: &'c Splices,
}

/// The findings that the candidates were tried for, by how they fared.
#[derive(Default)]
pub(crate) struct Verdict {
    /// It is still there, or a new finding is laid to its edit and to no other.
    pub failed: FxHashSet<FindingId>,
    /// One of several whose edits may cause a new finding only together.
    pub better_apart: FxHashSet<FindingId>,
    /// There is a new finding, or the result could not be checked.
    pub is_worse: bool,
    /// How many stages were analysed to learn this.
    pub stage_count: usize,
}

/// A finding, as far as it can be recognised after an edit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Mark {
    tally: Tally,
    rule: &'static str,
    checked: ModuleId,
    holder: Holder,
    span: Span,
}

/// One finding may count in several.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Tally {
    /// Here a fixed finding must be gone, so that hiding it does not do.
    Any,
    /// A type rule's, even if the rule is off or a comment ignores it.
    AtLeast(Severity),
    Reported,
}

/// What is said of the modules before the edits.
#[derive(Default)]
struct Before {
    /// How often each mark may come back.
    allowed: FxHashMap<Mark, usize>,
    /// The marks of the findings that must be gone.
    due: FxHashMap<Mark, Vec<FindingId>>,
    rule_failures: usize,
}

impl Comparison<'_> {
    pub fn verdict(&self) -> Verdict {
        let mut verdict = Verdict::default();
        if self.is_less_checked() {
            verdict.is_worse = true;
            return verdict;
        }
        let zones = Zones::of(self.candidates, self.splices);
        let zones_of = |holder: Holder| {
            let id = self.verifier.editables.find(holder)?;
            Some((id, zones.get(&id)?))
        };
        let mut before = self.before(|mark| match zones_of(mark.holder) {
            Some((_, zones)) => zones.of_old(mark.span),
            None => mark.span,
        });
        let suspects = LazyCell::new(|| Suspects::new(self.verifier, self.candidates));
        let rule_failures = survey(self.edited, self.modules, &mut |mut mark, finding| {
            if let Some((_, zones)) = zones_of(mark.holder) {
                mark.span = zones.of_new(mark.span);
            }
            if let Some(count @ 1..) = before.allowed.get_mut(&mark) {
                *count -= 1;
            } else if mark.tally != Tally::Any {
                let in_old_text = |location: &Location| {
                    let (id, zones) = zones_of(Holder::of(*location))?;
                    Some((id, zones.of_new(location.place.span)))
                };
                let related = finding.draft.related.iter().map(|(location, _)| location);
                let places = [&finding.draft.location]
                    .into_iter()
                    .chain(&finding.callers)
                    .chain(related);
                let old_location = mark.holder.at(mark.span);
                let by_name = suspects.by_declaration(self.edited, finding, old_location);
                let by_place = || suspects.by_place(places.filter_map(in_old_text));
                verdict.blame(&by_name.unwrap_or_else(by_place));
            } else if let Some(unmended) = before.due.remove(&mark) {
                verdict.failed.extend(unmended);
            }
        });
        verdict.is_worse |= rule_failures > before.rule_failures;
        verdict
    }

    /// Past a limit, a finding may be gone only because nobody looked.
    fn is_less_checked(&self) -> bool {
        let is_limited = |group: &Group, id: ModuleId| {
            let analysis = group.program.analysis(id);
            analysis.is_none_or(|analysis| analysis.gaps.has_hit_limit)
        };
        let mut modules = self.modules.iter();
        modules.any(|id| is_limited(self.edited, *id) && !is_limited(self.verifier.group, *id))
    }

    /// `widen` gives the span by which a mark is recognised.
    fn before(&self, widen: impl Fn(Mark) -> Span) -> Before {
        let verifier = self.verifier;
        let mut paths = FxHashMap::default();
        let mut place_of = |finding: &Finding| {
            let location = finding.draft.location;
            let known = paths.entry(Holder::of(location));
            let path = known.or_insert_with(|| verifier.group.real_path(location));
            (finding.rule.name, location.place.span, path.clone())
        };
        let mut tried: FxHashMap<_, Vec<FindingId>> = FxHashMap::default();
        for candidate in self.candidates {
            let place = place_of(&verifier[candidate.finding]);
            tried.entry(place).or_default().push(candidate.finding);
        }
        let rules: FxHashSet<&str> = tried.keys().map(|(rule, ..)| *rule).collect();
        let mut subject_of = |mark: Mark, finding: &Finding| {
            if mark.tally != Tally::Any || !rules.contains(mark.rule) {
                return None;
            }
            // An event's words differ from caller to caller, while other rules may say several things of one place.
            let there = tried.get(&place_of(finding))?;
            let same = there
                .iter()
                .find(|id| verifier[**id].draft.message == finding.draft.message);
            let is_event = matches!(finding.rule.check, Check::Event(_));
            same.or(there.first().filter(|_| is_event)).copied()
        };
        let mut before = Before::default();
        before.rule_failures = survey(verifier.group, self.modules, &mut |mark, finding| {
            let widened = Mark {
                span: widen(mark),
                ..mark
            };
            match subject_of(mark, finding) {
                Some(subject) => before.due.entry(widened).or_default().push(subject),
                None => *before.allowed.entry(widened).or_default() += 1,
            }
        });
        before
    }
}

impl Verdict {
    pub fn holds(&self) -> bool {
        !self.is_worse && self.failed.is_empty()
    }

    /// Of several suspects the later half stands back, which finds the culprit by bisection.
    fn blame(&mut self, suspects: &[&Candidate]) {
        self.is_worse = true;
        let findings = suspects.iter().map(|suspect| suspect.finding);
        if suspects
            .iter()
            .all(|suspect| suspect.splices == suspects[0].splices)
        {
            self.failed.extend(findings);
        } else {
            self.better_apart.extend(findings.skip(suspects.len() / 2));
        }
    }
}

/// Visits each finding of these modules once for each tally that it counts in. Returns how many rules failed.
fn survey(group: &Group, modules: &[ModuleId], visit: &mut dyn FnMut(Mark, &Finding)) -> usize {
    let mut count = |tally, finding: &Finding| {
        let mark = Mark {
            tally,
            rule: finding.rule.name,
            checked: finding.checked,
            holder: Holder::of(finding.draft.location),
            span: finding.draft.location.place.span,
        };
        visit(mark, finding);
    };
    let (mut findings, errors) = group.findings(modules);
    for finding in &findings {
        count(Tally::Any, finding);
        // A notice counts too: one may say that a release which the module allows fails.
        for (_, level) in Severity::NAMES {
            if level <= finding.severity && !is_about_style(finding) {
                count(Tally::AtLeast(level), finding);
            }
        }
    }
    let mentioned = findings
        .iter()
        .flat_map(|it| it.callers.iter().chain([&it.draft.location]));
    let commenting: BTreeSet<ModuleId> = mentioned
        .map(|it| it.module)
        .chain(modules.iter().copied())
        .collect();
    tflint_check::suppress::apply_in(group, commenting.into_iter(), &mut findings);
    findings.retain(|finding| modules.binary_search(&finding.checked).is_ok());
    for finding in findings
        .into_iter()
        .filter_map(|finding| group.with_configured_level(finding))
    {
        if matches!(finding.rule.check, Check::UnusedIgnore) {
            count(Tally::Any, &finding);
        }
        count(Tally::Reported, &finding);
    }
    errors.len()
}

/// The edited ranges of a file, in the old text and in the new. All positions within one count as the same.
struct Zones {
    old: Vec<Span>,
    new: Vec<Span>,
}

impl Zones {
    fn of(candidates: &[&Candidate], applied: &Splices) -> BTreeMap<EditableFileId, Zones> {
        let mut spans: BTreeMap<EditableFileId, Vec<Span>> = BTreeMap::new();
        let written = candidates.iter().flat_map(|candidate| &candidate.splices);
        for (id, splices) in written.chain(applied) {
            spans
                .entry(*id)
                .or_default()
                .extend(splices.iter().map(|splice| splice.span));
        }
        let zones = |(id, spans)| (id, Zones::new(spans, &applied[&id]));
        spans.into_iter().map(zones).collect()
    }

    fn new(mut old: Vec<Span>, splices: &[Splice]) -> Zones {
        join_touching(&mut old);
        let (mut splices, mut shift) = (splices.iter().peekable(), 0);
        let moved = |zone: &Span| {
            let start = i64::from(zone.start) + shift;
            while let Some(splice) = splices.next_if(|it| it.span.start <= zone.end) {
                shift += splice.growth();
            }
            Span::new(start as usize, (i64::from(zone.end) + shift) as usize)
        };
        Zones {
            new: old.iter().map(moved).collect(),
            old,
        }
    }

    fn of_old(&self, span: Span) -> Span {
        self.locate(&self.old, span)
    }

    fn of_new(&self, span: Span) -> Span {
        self.locate(&self.new, span)
    }

    /// The span in the old text, widened to the zones in which it starts and ends.
    fn locate(&self, zones: &[Span], span: Span) -> Span {
        let place = |offset: u32| {
            let point = |at: u32| Span { start: at, end: at };
            match zones
                .partition_point(|zone| zone.start <= offset)
                .checked_sub(1)
            {
                Some(last) if offset <= zones[last].end => self.old[last],
                Some(last) => point(self.old[last].end + offset - zones[last].end),
                None => point(offset),
            }
        };
        Span {
            start: place(span.start).start,
            end: place(span.end).end,
        }
    }
}
