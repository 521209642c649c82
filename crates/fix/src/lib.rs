//! Verifies repairs and applies them.
//!
//! A rule's repair becomes a [`Candidate`] if it edits only what may be edited and loses nothing. The [`FixVerifier`] applies
//! candidates in memory and analyses the result, and those that leave their finding gone and no new one are offered.
//! [`run`] applies as many as also hold together, and starts over on the result.

mod blame;
mod candidate;
mod editable;
mod layout;
mod patch;
mod rounds;
mod scope;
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
use search::{Budget, best_repairs};
use verifier::FixVerifier;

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
    if findings
        .iter()
        .any(|finding| !finding.draft.repairs.is_empty())
    {
        let groups = [group];
        let verifier = FixVerifier::new(&groups, findings);
        let repairs = repairs_of(&verifier, &best_repairs(&verifier, Budget::CHECKING));
        offer(findings, repairs);
    }
}

/// By finding, with the edits as they are to be applied.
fn repairs_of(verifier: &FixVerifier, held: &[Candidate]) -> Vec<Option<Repair>> {
    let mut repairs = vec![None; verifier.findings.len()];
    for candidate in held {
        let Repair { title, safety, .. } =
            &verifier.findings[candidate.finding].draft.repairs[candidate.rank];
        let edits = candidate.finished.iter().flat_map(|(id, splices)| {
            splices.iter().map(|splice| {
                (
                    verifier.editables[*id].holders[0].at(splice.span),
                    splice.text.clone(),
                )
            })
        });
        repairs[candidate.finding] = Some(Repair {
            title: title.clone(),
            safety: *safety,
            edits: edits.collect(),
        });
    }
    repairs
}

fn offer(findings: &mut [Finding], repairs: Vec<Option<Repair>>) {
    for (finding, repair) in findings.iter_mut().zip(repairs) {
        finding.draft.repairs = repair.into_iter().collect();
    }
}
