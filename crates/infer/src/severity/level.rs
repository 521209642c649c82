//! The level that each kind of evidence has.

use crate::event::Evidence;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    Notice,
    Warning,
    Error,
}

impl Severity {
    pub const NAMES: [(&'static str, Severity); 3] = [
        ("notice", Severity::Notice),
        ("warning", Severity::Warning),
        ("error", Severity::Error),
    ];

    pub fn of(evidence: Evidence) -> Severity {
        match evidence {
            Evidence::AlwaysFails | Evidence::FailsForGivenInputs => Severity::Error,
            Evidence::FailsSometimes(_)
            | Evidence::FailsWithKnownSchema
            | Evidence::FailsOnTerraform
            | Evidence::ChangesData
            | Evidence::NeverWorks
            | Evidence::Unchecked => Severity::Warning,
            Evidence::FailsOnOlderRelease
            | Evidence::MayBeInNewerRelease
            | Evidence::MayBeIntended => Severity::Notice,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Severity::Notice => "notice",
            Severity::Warning => "warning",
            Severity::Error => "error",
        }
    }
}
