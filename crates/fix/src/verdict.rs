//! Compares the findings before and after some edits.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use tflint_check::{Finding, Group};
use tflint_infer::ModuleId;
use tflint_parser::Span;
use tflint_rule_api::{Check, Location, Severity};

use crate::blame::Suspects;
use crate::candidate::{Candidate, is_about_style};
use crate::editable::{EditableFileId, Holder, join_touching};
use crate::splice::Splice;
use crate::verifier::{Depth, Edited, FixVerifier, Reach};

/// What is said of some modules before any edit.
pub(crate) struct Before {
    /// Each with the finding under trial that it is, if any.
    marks: Vec<(Mark, Option<usize>)>,
    errors: usize,
    depth: Depth,
}

/// The findings under trial that the candidates were tried for, by how they fared.
#[derive(Default)]
pub(crate) struct Verdict {
    /// It is still there, or a new finding is laid to its edit and to no other.
    pub failed: FxHashSet<usize>,
    /// One of several whose edits may cause a new finding only together.
    pub better_apart: FxHashSet<usize>,
    /// There is a new finding, or the result could not be checked.
    pub is_worse: bool,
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

impl Before {
    /// `subjects` are the findings under trial that will be tried.
    pub fn new(
        verifier: &FixVerifier,
        reach: &Reach,
        depth: Depth,
        subjects: impl Iterator<Item = usize>,
    ) -> Before {
        let mut paths = FxHashMap::default();
        let mut real_path = |group: usize, location: Location| {
            let known = paths.entry(Holder::of(group, location));
            known
                .or_insert_with(|| verifier.groups[group].real_path(location))
                .clone()
        };
        let mut by_place: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for index in subjects {
            let (rule, location) = (
                verifier.findings[index].rule.name,
                verifier.findings[index].draft.location,
            );
            by_place
                .entry((rule, location.place.span, real_path(0, location)))
                .or_default()
                .push(index);
        }
        let rules: FxHashSet<&str> = by_place.keys().map(|(rule, ..)| *rule).collect();
        let mut marks = Vec::new();
        let errors = survey(verifier.groups, reach, depth, &mut |mark, finding| {
            let is_wanted = mark.tally == Tally::Any && rules.contains(mark.rule);
            let place = is_wanted.then(|| {
                (
                    mark.rule,
                    mark.span,
                    real_path(mark.holder.group, finding.draft.location),
                )
            });
            let there = place
                .and_then(|it| by_place.get(&it))
                .map_or(&[][..], Vec::as_slice);
            // An event's words differ from caller to caller, while other rules may say several things of one place.
            let same = there
                .iter()
                .find(|it| verifier.findings[**it].draft.message == finding.draft.message);
            marks.push((
                mark,
                same.or(there
                    .first()
                    .filter(|_| matches!(finding.rule.check, Check::Event(_))))
                    .copied(),
            ));
        });
        Before {
            marks,
            errors,
            depth,
        }
    }

    /// `reach` is that of the candidates, and within the one that was surveyed.
    pub fn compare(
        &self,
        verifier: &FixVerifier,
        reach: &Reach,
        candidates: &[&Candidate],
        edited: &Edited,
    ) -> Verdict {
        let zones = Zones::of(candidates, edited);
        let zones_of = |holder: Holder| {
            verifier
                .editables
                .find(holder)
                .and_then(|id| Some((id, zones.get(&id)?)))
        };
        let tried: FxHashSet<usize> = candidates.iter().map(|it| it.finding).collect();
        let mut allowed: FxHashMap<Mark, usize> = FxHashMap::default();
        let mut due: FxHashMap<Mark, Vec<usize>> = FxHashMap::default();
        for (mark, subject) in &self.marks {
            let mark = Mark {
                span: zones_of(mark.holder).map_or(mark.span, |(_, it)| it.of_old(mark.span)),
                ..*mark
            };
            match subject.filter(|it| tried.contains(it)) {
                Some(subject) => due.entry(mark).or_default().push(subject),
                None => *allowed.entry(mark).or_default() += 1,
            }
        }
        let (mut verdict, suspects) = (
            Verdict::default(),
            LazyCell::new(|| Suspects::new(verifier, candidates)),
        );
        let errors = survey(
            &edited.groups.iter().collect::<Vec<_>>(),
            reach,
            self.depth,
            &mut |mark, finding| {
                let mark = Mark {
                    span: zones_of(mark.holder).map_or(mark.span, |(_, it)| it.of_new(mark.span)),
                    ..mark
                };
                let group = (mark.holder.group, &edited.groups[mark.holder.group]);
                if let Some(count) = allowed.get_mut(&mark).filter(|count| **count > 0) {
                    *count -= 1;
                } else if mark.tally == Tally::Any {
                    let Some(unmended) = due.remove(&mark) else {
                        return;
                    };
                    match suspects.removing_what_it_names(group, finding) {
                        Some(removals) => verdict.blame(removals),
                        None => verdict.failed.extend(unmended),
                    }
                } else {
                    let in_old_text = |location: &Location| {
                        zones_of(Holder::of(mark.holder.group, *location))
                            .map(|(id, it)| (id, it.of_new(location.place.span)))
                    };
                    let related = finding.draft.related.iter().map(|(location, _)| location);
                    let places = [&finding.draft.location]
                        .into_iter()
                        .chain(&finding.callers)
                        .chain(related);
                    verdict.blame(&suspects.of(group, finding, places.filter_map(in_old_text)));
                }
            },
        );
        verdict.is_worse |= errors > self.errors;
        verdict
    }
}

impl Verdict {
    pub fn holds(&self) -> bool {
        !self.is_worse && self.failed.is_empty()
    }

    fn blame(&mut self, suspects: &[&Candidate]) {
        self.is_worse = true;
        match suspects.iter().all(|it| it.splices == suspects[0].splices) {
            true => self.failed.extend(suspects.iter().map(|it| it.finding)),
            false => self
                .better_apart
                .extend(suspects.last().map(|it| it.finding)),
        }
    }
}

/// Visits each finding of these modules once for each tally that it counts in. Returns how many rules failed.
fn survey(
    groups: &[&Group],
    reach: &Reach,
    depth: Depth,
    visit: &mut dyn FnMut(Mark, &Finding),
) -> usize {
    let mut failures = 0;
    for (index, (group, modules)) in groups.iter().zip(reach).enumerate() {
        let mut count = |tally, finding: &Finding| {
            if depth == Depth::Callers && finding.rule.style().is_some() {
                return;
            }
            let (holder, span) = (
                Holder::of(index, finding.draft.location),
                finding.draft.location.place.span,
            );
            visit(
                Mark {
                    tally,
                    rule: finding.rule.name,
                    checked: finding.checked,
                    holder,
                    span,
                },
                finding,
            );
        };
        let (mut findings, errors) = group.findings(modules);
        failures += errors.len();
        for finding in &findings {
            count(Tally::Any, finding);
            let levels = [Severity::Warning, Severity::Error].into_iter();
            let reached =
                levels.filter(|level| *level <= finding.severity && !is_about_style(finding));
            reached.for_each(|level| count(Tally::AtLeast(level), finding));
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
    }
    failures
}

/// The edited ranges of a file, in the old text and in the new. All positions within one count as the same.
struct Zones {
    old: Vec<Span>,
    new: Vec<Span>,
}

impl Zones {
    fn of(candidates: &[&Candidate], edited: &Edited) -> BTreeMap<EditableFileId, Zones> {
        let mut spans: BTreeMap<EditableFileId, Vec<Span>> = BTreeMap::new();
        for (id, splices) in candidates
            .iter()
            .flat_map(|it| &it.splices)
            .chain(&edited.splices)
        {
            spans
                .entry(*id)
                .or_default()
                .extend(splices.iter().map(|it| it.span));
        }
        spans
            .into_iter()
            .map(|(id, spans)| (id, Zones::new(spans, &edited.splices[&id])))
            .collect()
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
