//! Finds the repairs that hold, with few analyses.
//!
//! Candidates that do not overlap are tried at once, on top of those already taken. A set is split only when a new
//! finding cannot be laid to one of its members. What is taken holds together and makes a wave; what overlaps it, or
//! holds only without it, waits for the next wave. All regions take each step in the same trial.

use std::mem::take;

use rayon::prelude::*;
use tflint_rule_api::Safety;

use crate::candidate::{Candidate, independent};
use crate::region::{Reach, Region, bytes_in, regions};
use crate::verdict::Verdict;
use crate::verifier::{FindingId, FixVerifier, Trial};

/// No more findings than this are given a fix at one time in one region.
const MAX_FINDINGS: usize = 4096;
/// Each fix lays out its block anew, so a finding counts once more for each so many lines in its file's longest block.
const LINES_PER_FINDING: usize = 5000;
/// What a trial counts as, however small its modules are.
const MIN_TRIAL_BYTES: usize = 2 << 10;

/// How much of a region may be analysed again: so many times its size and some bytes more, up to a most.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    times: usize,
    extra_bytes: usize,
    max_bytes: usize,
}

impl Budget {
    pub const BRIEF: Budget = Budget {
        times: 4,
        extra_bytes: 32 << 10,
        max_bytes: 128 << 10,
    };
    pub const CHECKING: Budget = Budget {
        times: 8,
        extra_bytes: 512 << 10,
        max_bytes: usize::MAX,
    };
    pub const FIXING: Budget = Budget {
        times: 24,
        extra_bytes: 4 << 20,
        max_bytes: usize::MAX,
    };
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Goal {
    /// A repair for every finding that has one.
    Offer,
    /// One wave, of repairs that are at least this safe.
    Apply(Safety),
}

#[derive(Default)]
pub(crate) struct Found {
    /// For each finding that has one, the first repair that holds.
    pub held: Vec<Candidate>,
    /// The findings with a repair that was not tried.
    pub untried: Vec<FindingId>,
}

pub(crate) fn search(
    verifier: &FixVerifier,
    findings: &[FindingId],
    goal: Goal,
    budget: Budget,
) -> Found {
    let mut searches: Vec<Search> = regions(verifier, findings)
        .into_par_iter()
        .map(|region| Search::new(verifier, region, goal, budget))
        .collect();
    let mut found = Found::default();
    while !searches.is_empty() {
        searches.par_iter_mut().for_each(Search::choose_next);
        for search in searches.extract_if(.., |search| search.reach.is_none()) {
            search.finish(&mut found);
        }
        let trials: Vec<Trial> = searches.iter().filter_map(Search::trial).collect();
        let verdicts = verifier.try_all(&trials);
        let judged = searches.par_iter_mut().zip(verdicts);
        judged.for_each(|(search, verdict)| search.learn(&verdict));
    }
    found
}

/// The state of the search in one region.
struct Search<'v> {
    verifier: &'v FixVerifier<'v, 'v>,
    region: Region,
    goal: Goal,
    bytes_left: usize,
    /// The candidates under trial, and what they and `taken` affect. There is no reach once the search is over.
    trying: Vec<Candidate>,
    reach: Option<Reach>,
    /// The wave so far, and the waves before it.
    taken: Vec<Candidate>,
    earlier: Vec<Candidate>,
    /// Halves of a set that failed, the next one last.
    halves: Vec<Vec<Candidate>>,
    /// For this wave if they fit in, and for the next one.
    waiting: Vec<Candidate>,
    postponed: Vec<Candidate>,
    untried: Vec<FindingId>,
}

impl<'v> Search<'v> {
    fn new(
        verifier: &'v FixVerifier<'v, 'v>,
        mut region: Region,
        goal: Goal,
        budget: Budget,
    ) -> Self {
        let region_bytes = region.bytes(verifier.group);
        let bytes_left = (budget.times * region_bytes + budget.extra_bytes).min(budget.max_bytes);
        let mut findings = take(&mut region.findings);
        findings.sort_by_key(|finding| verifier.position(*finding));
        let affordable = if region_bytes <= bytes_left {
            count_within_limit(verifier, &findings)
        } else {
            0
        };
        let untried = findings.split_off(affordable);
        let waiting = findings
            .into_par_iter()
            .filter_map(|finding| candidate_from(verifier, goal, finding, 0))
            .collect();
        Search {
            verifier,
            region,
            goal,
            bytes_left,
            trying: Vec::new(),
            reach: None,
            taken: Vec::new(),
            earlier: Vec::new(),
            halves: Vec::new(),
            waiting,
            postponed: Vec::new(),
            untried,
        }
    }

    fn choose_next(&mut self) {
        self.trying = self.halves.pop().unwrap_or_else(|| self.next_set());
        let candidates = self.taken.iter().chain(&self.trying);
        let edited = candidates.flat_map(|candidate| candidate.splices.keys().copied());
        let reach = self.region.reach(self.verifier, edited);
        let is_affordable = self.cost(&reach, reach.stages.len()) <= self.bytes_left;
        self.reach = (!self.trying.is_empty() && is_affordable).then_some(reach);
    }

    /// The waiting candidates that fit into this wave or, if there are none, the first set of the next wave.
    fn next_set(&mut self) -> Vec<Candidate> {
        let set = self.fitting();
        let is_finished = self.goal != Goal::Offer && !self.taken.is_empty();
        if !set.is_empty() || is_finished {
            return set;
        }
        self.earlier.append(&mut self.taken);
        self.waiting.append(&mut self.postponed);
        self.fitting()
    }

    fn fitting(&mut self) -> Vec<Candidate> {
        let verifier = self.verifier;
        self.waiting
            .sort_by_key(|candidate| (candidate.kind, verifier.position(candidate.finding)));
        let (fitting, overlapping) = independent(&self.taken, take(&mut self.waiting));
        self.waiting = overlapping;
        fitting
    }

    fn cost(&self, reach: &Reach, stage_count: usize) -> usize {
        let stages = reach.stages.iter().take(stage_count);
        let bytes: usize = stages
            .map(|modules| bytes_in(self.verifier.group, modules))
            .sum();
        bytes.max(MIN_TRIAL_BYTES)
    }

    fn trial(&self) -> Option<Trial<'_>> {
        Some(Trial {
            candidates: self.taken.iter().chain(&self.trying).collect(),
            reach: self.reach.as_ref()?,
        })
    }

    fn learn(&mut self, verdict: &Verdict) {
        if let Some(reach) = self.reach.take() {
            self.bytes_left -= self.cost(&reach, verdict.stage_count);
        }
        let mut set = take(&mut self.trying);
        if verdict.holds() {
            return self.taken.append(&mut set);
        }
        let count = set.len();
        let is_one_edit = set
            .iter()
            .all(|candidate| candidate.splices == set[0].splices);
        let is_alone = is_one_edit && self.taken.is_empty();
        let has_failed = |candidate: &mut Candidate| {
            verdict.failed.contains(&candidate.finding) || is_alone && verdict.is_worse
        };
        for failed in set.extract_if(.., has_failed) {
            let next = candidate_from(self.verifier, self.goal, failed.finding, failed.rank + 1);
            self.waiting.extend(next);
        }
        let is_apart = |candidate: &Candidate| verdict.better_apart.contains(&candidate.finding);
        if !self.taken.is_empty() || !set.iter().all(is_apart) {
            self.postponed
                .extend(set.extract_if(.., |candidate| is_apart(candidate)));
        }
        if set.len() < count {
            self.waiting.append(&mut set);
        } else if count > 1 {
            let second_half = set.split_off(count / 2);
            self.halves.push(second_half);
            self.halves.push(set);
        } else if !self.taken.is_empty() {
            // It may hold without the others.
            self.postponed.append(&mut set);
        }
    }

    fn finish(self, found: &mut Found) {
        found.held.extend(self.earlier);
        found.held.extend(self.taken);
        found.untried.extend(self.untried);
        let left = [self.trying, self.waiting, self.postponed]
            .into_iter()
            .chain(self.halves);
        found
            .untried
            .extend(left.flatten().map(|candidate| candidate.finding));
    }
}

/// The finding's first usable repair from `rank` on. A less safe one that comes first keeps the others from being applied.
fn candidate_from(
    verifier: &FixVerifier,
    goal: Goal,
    finding: FindingId,
    rank: usize,
) -> Option<Candidate> {
    let candidate = Candidate::first(verifier, finding, rank)?;
    match goal {
        Goal::Apply(up_to) if verifier[finding].draft.repairs[candidate.rank].safety > up_to => {
            None
        }
        Goal::Apply(_) | Goal::Offer => Some(candidate),
    }
}

fn count_within_limit(verifier: &FixVerifier, findings: &[FindingId]) -> usize {
    let mut weight = 0;
    let fits = |finding: &&FindingId| {
        let files = verifier.files_edited_for(**finding);
        let lines = files
            .iter()
            .map(|id| verifier.editables[*id].lines_of_longest_block());
        let had_room = weight < MAX_FINDINGS;
        weight += 1 + lines.max().unwrap_or(0) / LINES_PER_FINDING;
        had_room
    };
    findings.iter().take_while(fits).count()
}
