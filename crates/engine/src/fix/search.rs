//! Finds the repairs that hold, with few analyses.

use std::path::Path;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bench::{Bench, Edited};
use super::candidate::{Candidate, Kind, independent};
use super::document::{DocumentId, Holder};
use super::verdict::{Before, Verdict};
use crate::selection::Sets;

/// No more findings than this are given a fix at one time, in modules that affect one another.
const MAX_FINDINGS: usize = 4096;
/// What a trial counts as, however small its modules are.
const MIN_TRIAL_BYTES: usize = 2 << 10;

/// How much may be analysed again: the modules concerned so many times over, and some bytes more.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    times: usize,
    extra_bytes: usize,
}

impl Budget {
    pub const CHECKING: Budget = Budget { times: 8, extra_bytes: 512 << 10 };
    pub const FIXING: Budget = Budget { times: 24, extra_bytes: 4 << 20 };
}

/// For each finding that has one, the first repair that holds.
pub(super) fn best_repairs(bench: &Bench, budget: Budget) -> Vec<Candidate> {
    let search = |findings: Vec<usize>| {
        let pending: Vec<Candidate> =
            findings.into_par_iter().filter_map(|it| Candidate::first(bench, it, 0)).collect();
        if pending.is_empty() {
            return Vec::new();
        }
        let mut trials = Trials::new(bench, pending.iter().map(|it| it.finding).collect(), budget);
        let held = trials.each_alone(pending);
        trials.without_harmful_removals(held)
    };
    let mut held: Vec<Candidate> = clusters(bench).into_par_iter().with_max_len(1).flat_map_iter(search).collect();
    held.sort_by_key(|it| (it.kind, position(bench, it.finding)));
    held
}

/// As many of the candidates as hold together, the earlier first, and the result of applying them.
pub(super) fn together<'c, 'a>(
    bench: &Bench<'_, 'a>,
    candidates: Vec<&'c Candidate>,
) -> Option<(Vec<&'c Candidate>, Edited<'a>)> {
    let candidates = independent(candidates).0;
    if candidates.is_empty() {
        return None;
    }
    let mut trials = Trials::new(bench, candidates.iter().map(|it| it.finding).collect(), Budget::FIXING);
    let mut taken = Vec::new();
    let edited = trials.extend(&mut taken, &candidates)?;
    Some((taken, edited))
}

/// An order that does not depend on which other modules are loaded.
fn position<'b>(bench: &Bench<'b, '_>, finding: usize) -> impl Ord + use<'b> {
    let finding = &bench.findings[finding];
    let (module, place) = (finding.draft.location.module, finding.draft.location.place);
    let directory: &Path = &bench.groups[0].program.module(module).directory;
    (directory, place.file, place.span.start, std::cmp::Reverse(place.span.end), finding.rule.name)
}

fn edited_documents(bench: &Bench, finding: usize) -> impl Iterator<Item = DocumentId> {
    let edits = bench.findings[finding].draft.repairs.iter().flat_map(|repair| &repair.edits);
    edits.filter_map(|(location, _)| bench.documents.find(Holder::of(0, *location)))
}

/// The findings that have repairs, in sets of which no two affect the same module.
fn clusters(bench: &Bench) -> Vec<Vec<usize>> {
    let mut sets = Sets::default();
    let mut seen = FxHashSet::default();
    let mut anchors: Vec<(usize, &Path)> = Vec::new();
    for finding in 0..bench.findings.len() {
        let Some(first) = edited_documents(bench, finding).next() else { continue };
        let anchor = &bench.documents[first].path;
        for id in edited_documents(bench, finding) {
            sets.unite(anchor, &bench.documents[id].path);
            for (group, modules) in
                bench.groups.iter().zip(seen.insert(id).then(|| bench.reach([id])).unwrap_or_default())
            {
                modules.into_iter().for_each(|module| sets.unite(anchor, &group.program.module(module).directory));
            }
        }
        anchors.push((finding, anchor));
    }
    anchors.sort_by_key(|(finding, _)| position(bench, *finding));
    let mut clusters: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
    for (finding, anchor) in anchors {
        let cluster = clusters.entry(sets.find(anchor)).or_default();
        cluster.extend((cluster.len() < MAX_FINDINGS).then_some(finding));
    }
    clusters.into_values().collect()
}

struct Trials<'t, 'a> {
    bench: &'t Bench<'t, 'a>,
    before: Before,
    bytes_left: usize,
}

impl<'t, 'a> Trials<'t, 'a> {
    fn new(bench: &'t Bench<'t, 'a>, findings: Vec<usize>, budget: Budget) -> Self {
        let reach = bench.reach(findings.iter().flat_map(|it| edited_documents(bench, *it)));
        let bytes_left = budget.times * bench.bytes(&reach) + budget.extra_bytes;
        Trials { bench, before: Before::new(bench, &reach, findings.into_iter()), bytes_left }
    }

    /// `None` once the budget is spent.
    fn run(&mut self, candidates: &[&Candidate]) -> Option<(Verdict, Option<Edited<'a>>)> {
        let reach = self.bench.reach(candidates.iter().flat_map(|it| it.splices.keys().copied()));
        self.bytes_left = self.bytes_left.checked_sub(self.bench.bytes(&reach).max(MIN_TRIAL_BYTES))?;
        let edited = self.bench.edit(candidates);
        let compare = |edited| self.before.compare(self.bench, &reach, candidates, edited);
        Some((edited.as_ref().map_or_else(|| Verdict { is_worse: true, ..Verdict::default() }, compare), edited))
    }

    /// Tries independent candidates at once, and halves a set only when a new finding cannot be laid to any of them.
    fn each_alone(&mut self, mut pending: Vec<Candidate>) -> Vec<Candidate> {
        let (mut held, mut halves) = (Vec::new(), Vec::new());
        while let Some(mut set) = halves.pop().or_else(|| next_set(&mut pending)) {
            let Some((verdict, _)) = self.run(&set.iter().collect::<Vec<_>>()) else { break };
            let is_one_edit = set.iter().all(|it| it.splices == set[0].splices);
            let has_failed = |it: &mut Candidate| {
                verdict.unmended.contains(&it.finding)
                    || verdict.blamed.contains(&it.finding)
                    || verdict.is_worse && is_one_edit
            };
            let failed: Vec<Candidate> = set.extract_if(.., has_failed).collect();
            match verdict.is_worse {
                false => held.append(&mut set),
                true if failed.is_empty() => halves.extend([set.split_off(set.len() / 2), set]),
                true => pending.append(&mut set),
            }
            pending.extend(failed.iter().filter_map(|it| Candidate::first(self.bench, it.finding, it.rank + 1)));
        }
        held
    }

    /// A declaration may look unused only because its one use is misspelt. It stays if a correction needs it.
    fn without_harmful_removals(&mut self, mut held: Vec<Candidate>) -> Vec<Candidate> {
        held.sort_by_key(|it| it.kind);
        let relevant = independent(held.iter().filter(|it| it.kind != Kind::Restyling).collect()).0;
        let (mut taken, removals): (Vec<&Candidate>, Vec<&Candidate>) =
            relevant.into_iter().partition(|it| it.kind == Kind::Correction);
        if taken.is_empty() || removals.is_empty() {
            return held;
        }
        self.extend(&mut taken, &removals);
        let taken: FxHashSet<usize> = taken.iter().map(|it| it.finding).collect();
        let harmful: FxHashSet<usize> = removals.iter().map(|it| it.finding).filter(|it| !taken.contains(it)).collect();
        held.retain(|it| !harmful.contains(&it.finding));
        held
    }

    /// Adds those of `more` that hold along with `taken`. Returns the result of all, if any was added.
    fn extend<'c>(&mut self, taken: &mut Vec<&'c Candidate>, more: &[&'c Candidate]) -> Option<Edited<'a>> {
        let (mut result, mut sets) = (None, vec![more]);
        while let Some(set) = sets.pop() {
            let Some((verdict, edited)) = self.run(&[taken, set].concat()) else { break };
            if verdict.holds() {
                taken.extend(set);
                result = edited;
            } else if set.len() > 1 {
                let (first, second) = set.split_at(set.len() / 2);
                sets.extend([second, first]);
            }
        }
        result
    }
}

/// Removals are tried apart, since what they break shows up in someone else's edit.
fn next_set(pending: &mut Vec<Candidate>) -> Option<Vec<Candidate>> {
    let only_removals = pending.iter().all(|it| it.kind == Kind::Removal);
    let (set, later) = independent(pending.extract_if(.., |it| only_removals || it.kind != Kind::Removal).collect());
    pending.extend(later);
    (!set.is_empty()).then_some(set)
}
