//! Finds the repairs that hold, with few analyses.

use std::path::Path;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use tflint_load::Sets;

use crate::candidate::{Candidate, independent};
use crate::editable::{EditableFileId, Holder};
use crate::verdict::{Before, Verdict};
use crate::verifier::{Depth, Edited, FixVerifier};

/// No more findings than this are given a fix at one time, in modules that affect one another.
const MAX_FINDINGS: usize = 4096;
/// Each fix lays out its block anew, so a finding counts once more for each so many lines in its file's longest block.
const LINES_PER_FINDING: usize = 5000;
/// What a trial counts as, however small its modules are.
const MIN_TRIAL_BYTES: usize = 2 << 10;

/// How much may be analysed again: the modules concerned so many times over, and some bytes more.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    times: usize,
    extra_bytes: usize,
}

impl Budget {
    pub const CHECKING: Budget = Budget {
        times: 8,
        extra_bytes: 512 << 10,
    };
    pub const FIXING: Budget = Budget {
        times: 24,
        extra_bytes: 4 << 20,
    };
}

/// A finding, and the first of its repairs that is yet to be tried.
#[derive(Clone, Copy)]
struct Attempt {
    finding: usize,
    rank: usize,
}

/// For each finding that has one, the first repair that holds.
pub(crate) fn best_repairs(verifier: &FixVerifier, budget: Budget) -> Vec<Candidate> {
    let attempts = (0..verifier.findings.len())
        .map(|finding| Attempt { finding, rank: 0 })
        .collect();
    let clusters = clusters(verifier, attempts, Depth::Everything)
        .into_par_iter()
        .with_max_len(1);
    let mut held: Vec<Candidate> = clusters
        .flat_map_iter(|attempts| search(verifier, attempts, budget))
        .collect();
    held.sort_by_key(|it| (it.kind, position(verifier, it.finding)));
    held
}

/// Most repairs that fail do so in their own module, so the callers, which cost more, see only the others.
fn search(verifier: &FixVerifier, mut attempts: Vec<Attempt>, budget: Budget) -> Vec<Candidate> {
    let screen = |attempts: Vec<Attempt>| {
        let pending: Vec<_> = attempts
            .par_iter()
            .filter_map(|it| Candidate::first(verifier, it.finding, it.rank))
            .collect();
        Trials::new(verifier, pending.iter(), Depth::Holders, budget)
            .each_alone(pending)
            .0
    };
    let has_no_caller = |it: &Candidate| {
        verifier
            .reach(it.splices.keys().copied(), Depth::Callers)
            .iter()
            .all(Vec::is_empty)
    };
    let (mut held, mut with_callers) = (Vec::new(), None);
    while !attempts.is_empty() {
        let clusters = clusters(verifier, attempts, Depth::Holders)
            .into_par_iter()
            .with_max_len(1);
        let (done, mut called): (Vec<_>, Vec<_>) =
            clusters.flat_map_iter(screen).partition(has_no_caller);
        called.sort_by_key(|it| position(verifier, it.finding));
        let trials = with_callers
            .get_or_insert_with(|| Trials::new(verifier, called.iter(), Depth::Callers, budget));
        let confirmed;
        (confirmed, attempts) = trials.each_alone(called);
        held.extend(done.into_iter().chain(confirmed));
    }
    held
}

/// As many of the candidates as hold together, the earlier first, and the result of applying them.
pub(crate) fn together<'c, 'a>(
    verifier: &FixVerifier<'_, 'a>,
    candidates: Vec<&'c Candidate>,
) -> Option<(Vec<&'c Candidate>, Edited<'a>)> {
    let candidates = independent(candidates).0;
    let mut trials = Trials::new(
        verifier,
        candidates.iter().copied(),
        Depth::Everything,
        Budget::FIXING,
    );
    let (mut taken, mut result, mut sets) = (Vec::new(), None, vec![candidates]);
    while let Some(mut set) = sets.pop().filter(|set| !set.is_empty()) {
        let Some((verdict, edited)) = trials.run(&[&taken[..], &set].concat()) else {
            break;
        };
        let is_suspect = |it: &&Candidate| {
            verdict.failed.contains(&it.finding) || verdict.better_apart.contains(&it.finding)
        };
        if verdict.holds() {
            taken.append(&mut set);
            result = edited;
        } else if set.iter().any(is_suspect) && !set.iter().all(is_suspect) {
            // They get another turn in the next round.
            set.retain(|it| !is_suspect(it));
            sets.push(set);
        } else if set.len() > 1 {
            sets.extend([set.split_off(set.len() / 2), set]);
        }
    }
    Some((taken, result?))
}

/// An order that does not depend on which other modules are loaded.
fn position<'b>(verifier: &FixVerifier<'b, '_>, finding: usize) -> impl Ord + use<'b> {
    let finding = &verifier.findings[finding];
    let (module, place) = (finding.draft.location.module, finding.draft.location.place);
    let directory: &Path = &verifier.groups[0].program.module(module).directory;
    (
        directory,
        place.file,
        place.span.start,
        std::cmp::Reverse(place.span.end),
        finding.rule.name,
    )
}

fn edited_files(verifier: &FixVerifier, finding: usize) -> impl Iterator<Item = EditableFileId> {
    let edits = verifier.findings[finding]
        .draft
        .repairs
        .iter()
        .flat_map(|repair| &repair.edits);
    edits.filter_map(|(location, _)| verifier.editables.find(Holder::of(0, *location)))
}

/// The attempts that edit something, in sets of which no two reach the same module.
fn clusters(verifier: &FixVerifier, attempts: Vec<Attempt>, depth: Depth) -> Vec<Vec<Attempt>> {
    let (mut sets, mut seen) = (Sets::default(), FxHashSet::default());
    let mut anchors: Vec<(Attempt, &Path)> = Vec::new();
    for attempt in attempts {
        let Some(first) = edited_files(verifier, attempt.finding).next() else {
            continue;
        };
        let anchor = &verifier.editables[first].path;
        for id in edited_files(verifier, attempt.finding) {
            sets.unite(anchor, &verifier.editables[id].path);
            let reach = if seen.insert(id) {
                verifier.reach([id], depth)
            } else {
                Vec::new()
            };
            for (group, modules) in verifier.groups.iter().zip(reach) {
                modules
                    .into_iter()
                    .for_each(|module| sets.unite(anchor, &group.program.module(module).directory));
            }
        }
        anchors.push((attempt, anchor));
    }
    anchors.sort_by_key(|(attempt, _)| position(verifier, attempt.finding));
    let mut clusters: FxHashMap<usize, (Vec<Attempt>, usize)> = FxHashMap::default();
    for (attempt, anchor) in anchors {
        let (cluster, count) = clusters.entry(sets.find(anchor)).or_default();
        cluster.extend((*count < MAX_FINDINGS).then_some(attempt));
        let lines = edited_files(verifier, attempt.finding)
            .map(|id| verifier.editables[id].lines_of_longest_block());
        *count += 1 + lines.max().unwrap_or(0) / LINES_PER_FINDING;
    }
    clusters
        .into_values()
        .map(|(attempts, _)| attempts)
        .collect()
}

struct Trials<'t, 'a> {
    verifier: &'t FixVerifier<'t, 'a>,
    depth: Depth,
    before: Before,
    bytes_left: usize,
}

impl<'t, 'a> Trials<'t, 'a> {
    /// For these candidates, and the other repairs of their findings.
    fn new<'c>(
        verifier: &'t FixVerifier<'t, 'a>,
        candidates: impl Iterator<Item = &'c Candidate>,
        depth: Depth,
        budget: Budget,
    ) -> Self {
        let findings: Vec<usize> = candidates.map(|it| it.finding).collect();
        let editables = || findings.iter().flat_map(|it| edited_files(verifier, *it));
        let reach = verifier.reach(editables(), depth);
        let bytes_left = budget.times * verifier.bytes(editables(), depth) + budget.extra_bytes;
        Trials {
            verifier,
            depth,
            before: Before::new(verifier, &reach, depth, findings.into_iter()),
            bytes_left,
        }
    }

    /// `None` once the budget is spent.
    fn run(&mut self, candidates: &[&Candidate]) -> Option<(Verdict, Option<Edited<'a>>)> {
        let editables = || candidates.iter().flat_map(|it| it.splices.keys().copied());
        self.bytes_left = self.bytes_left.checked_sub(
            self.verifier
                .bytes(editables(), self.depth)
                .max(MIN_TRIAL_BYTES),
        )?;
        let reach = self.verifier.reach(editables(), self.depth);
        let edited = self.verifier.edit(candidates, &reach);
        let compare = |edited| {
            self.before
                .compare(self.verifier, &reach, candidates, edited)
        };
        Some((
            edited.as_ref().map_or_else(
                || Verdict {
                    is_worse: true,
                    ..Verdict::default()
                },
                compare,
            ),
            edited,
        ))
    }

    /// Tries independent candidates at once, and splits a set only when a new finding cannot be laid to one of them.
    /// Returns those that hold, and the next repairs of the others if these must be screened first.
    fn each_alone(&mut self, mut pending: Vec<Candidate>) -> (Vec<Candidate>, Vec<Attempt>) {
        let (mut held, mut parts, mut unscreened) = (Vec::new(), Vec::new(), Vec::new());
        while let Some(mut set) = parts.pop().or_else(|| next_set(&mut pending)) {
            let Some((verdict, _)) = self.run(&set.iter().collect::<Vec<_>>()) else {
                break;
            };
            let is_one_edit = set.iter().all(|it| it.splices == set[0].splices);
            let failed = set.extract_if(.., |it| {
                verdict.failed.contains(&it.finding) || verdict.is_worse && is_one_edit
            });
            let next: Vec<Attempt> = failed
                .map(|it| Attempt {
                    finding: it.finding,
                    rank: it.rank + 1,
                })
                .collect();
            let is_apart = |it: &Candidate| verdict.better_apart.contains(&it.finding);
            if !verdict.is_worse {
                held.append(&mut set);
            } else if set.iter().any(is_apart) && !set.iter().all(is_apart) {
                parts.extend([set.extract_if(.., |it| is_apart(it)).collect(), set]);
            } else if next.is_empty() {
                parts.extend([set.split_off(set.len() / 2), set]);
            } else {
                pending.append(&mut set);
            }
            match self.depth {
                Depth::Holders => pending.extend(
                    next.iter()
                        .filter_map(|it| Candidate::first(self.verifier, it.finding, it.rank)),
                ),
                Depth::Callers | Depth::Everything => unscreened.extend(next),
            }
        }
        (held, unscreened)
    }
}

fn next_set(pending: &mut Vec<Candidate>) -> Option<Vec<Candidate>> {
    let set;
    (set, *pending) = independent(std::mem::take(pending));
    (!set.is_empty()).then_some(set)
}
