//! Verifies repairs and applies them.
//!
//! A rule's repair becomes a [`Candidate`] if it edits only what may be edited and loses nothing. The [`FixVerifier`]
//! applies candidates in memory and analyses the result, and one holds if its finding is gone and there is no new one.
//! [`verify`] offers those that the search finds to hold. [`run`] applies the search's first wave, and starts over on
//! the result.

mod blame;
mod candidate;
mod editable;
mod layout;
mod patch;
mod region;
mod rounds;
mod search;
mod splice;
#[cfg(test)]
mod tests;
mod verdict;
mod verifier;
mod write;

use std::path::PathBuf;

use tflint_check::{Finding, Group};
use tflint_parser::Span;
use tflint_report::Report;
use tflint_rule_api::Repair;

pub use patch::diff;
pub use rounds::run;
pub use write::{write, write_all};

use candidate::Candidate;
use search::{Budget, Goal, search};
use verifier::{FindingId, FixVerifier};

pub struct Outcome {
    /// The fixed findings, each in the text where it was found, and those that remain, in the new text.
    pub report: Report,
    /// By path.
    pub changes: Vec<FileChange>,
}

pub struct FileChange {
    /// Absolute, with links resolved.
    pub path: PathBuf,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
    secrets: Vec<Secret>,
    /// The same for all files that share a fix.
    set: usize,
}

/// A sensitive value. No fix changes its lines, but they may move.
struct Secret {
    before: Span,
    start_after: usize,
}

/// Leaves each finding with its first repair that holds, or with none.
pub fn verify(group: &Group, findings: &mut [Finding]) {
    verify_within(Budget::CHECKING, group, findings);
}

/// As [`verify`], where that costs little. A finding whose repairs were not tried keeps the first, without its edits.
pub fn verify_briefly(group: &Group, findings: &mut [Finding]) {
    for (id, mut repair) in verify_within(Budget::BRIEF, group, findings) {
        repair.edits.clear();
        findings[id.0].draft.repairs.push(repair);
    }
}

/// Returns the first repair of each finding that the budget did not cover.
fn verify_within(
    budget: Budget,
    group: &Group,
    findings: &mut [Finding],
) -> Vec<(FindingId, Repair)> {
    if findings
        .iter()
        .all(|finding| finding.draft.repairs.is_empty())
    {
        return Vec::new();
    }
    let verifier = FixVerifier::new(group, findings);
    let all: Vec<FindingId> = verifier.finding_ids().collect();
    let found = search(&verifier, &all, Goal::Offer, budget);
    let first_repair = |id: FindingId| (id, verifier[id].draft.repairs[0].clone());
    let untried = found.untried.into_iter().map(first_repair).collect();
    let offers = offers(&verifier, &found.held);
    offer(findings, offers);
    untried
}

/// The candidate's repair, with the edits as they are to be applied.
fn finished_repair(verifier: &FixVerifier, candidate: &Candidate) -> Repair {
    let mut edits = Vec::new();
    for (id, splices) in &candidate.finished {
        let holder = verifier.editables[*id].holders[0];
        edits.extend(
            splices
                .iter()
                .map(|splice| (holder.at(splice.span), splice.text.clone())),
        );
    }
    let repair = &verifier[candidate.finding].draft.repairs[candidate.rank];
    Repair {
        title: repair.title.clone(),
        safety: repair.safety,
        edits,
    }
}

fn offers(verifier: &FixVerifier, held: &[Candidate]) -> Vec<(FindingId, Repair)> {
    let offer = |candidate: &Candidate| (candidate.finding, finished_repair(verifier, candidate));
    held.iter().map(offer).collect()
}

/// Leaves the findings with these repairs alone.
fn offer(findings: &mut [Finding], offers: Vec<(FindingId, Repair)>) {
    for finding in findings.iter_mut() {
        finding.draft.repairs.clear();
    }
    for (id, repair) in offers {
        findings[id.0].draft.repairs.push(repair);
    }
}
