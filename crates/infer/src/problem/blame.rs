//! What is to blame for a problem: the code as such, or a particular value.

use tflint_types::{MismatchKind, Origin, Value};

use super::{FallbackFault, Fault, IndexFault, Problem, SchemaFault};

impl Problem {
    /// Whether a particular value is at fault, so that another value of the same type would work.
    pub(crate) fn hangs_on_value(&self) -> bool {
        match self {
            Problem::Worded(problem) => problem.hangs_on_value,
            Problem::Unfit {
                fault: Fault::Mismatch(mismatch),
                ..
            }
            | Problem::Branches { mismatch, .. } => match &mismatch.kind {
                MismatchKind::Spelling { .. } => true,
                MismatchKind::MissingAttribute { found, .. } => found.ty().element().is_some(),
                _ => false,
            },
            Problem::Unfit {
                fault: Fault::Null | Fault::Value(_),
                ..
            }
            | Problem::DuplicateKey { .. }
            | Problem::FailedCondition { .. }
            | Problem::MissingFile { .. }
            | Problem::Validation { .. }
            | Problem::Index {
                fault: IndexFault::OutOfRange,
                ..
            } => true,
            Problem::Attribute { base, .. }
            | Problem::Index {
                base,
                fault: IndexFault::NoSuchKey,
                ..
            } => base
                .as_mapping()
                .is_some_and(|mapping| !mapping.is_declared() && base.is_wholly_known()),
            _ => false,
        }
    }

    /// The value that is at fault.
    pub fn culprit(&self) -> Option<&Value> {
        match self {
            Problem::Unfit {
                fault: Fault::Mismatch(mismatch),
                value,
                ..
            } => match &mismatch.kind {
                MismatchKind::Type { found, .. } | MismatchKind::Spelling { found, .. }
                    if found.origin.is_some() =>
                {
                    Some(found)
                }
                _ => Some(value),
            },
            Problem::Unfit { value, .. } => Some(value),
            Problem::Attribute { base, .. } | Problem::Index { base, .. } => Some(base),
            Problem::BypassedDefault { null, .. } | Problem::ErasedDefault { null, .. } => {
                Some(null)
            }
            _ => None,
        }
    }

    /// Where the value at fault is written, if that is in a data file.
    pub fn data_origin(&self) -> Option<Origin> {
        let origins = match self {
            Problem::Index { base, key, .. } => [key.origin, base.origin],
            Problem::Unfit {
                fault: Fault::Mismatch(mismatch),
                value,
                ..
            } => match &mismatch.kind {
                MismatchKind::Type { found, .. }
                | MismatchKind::Spelling { found, .. }
                | MismatchKind::MissingAttribute { found, .. } => [found.origin, value.origin],
                _ => [value.origin; 2],
            },
            Problem::DroppedDataKey { key, .. } => [*key; 2],
            Problem::Respelt { after: value, .. }
            | Problem::DuplicateKey { key: value }
            | Problem::Validation { value, .. } => [value.origin; 2],
            other => [other.culprit()?.origin; 2],
        };
        origins
            .into_iter()
            .find(|origin| crate::data_files::is_data(*origin))
    }

    /// A remark about the code, not about one input: it counts only if it holds for all of them.
    pub(crate) fn must_hold_for_all_inputs(&self) -> bool {
        if let Problem::Schema { fault, .. } = self {
            return !matches!(fault, SchemaFault::TooManyBlocks { .. });
        }
        matches!(
            self,
            Problem::NeverEqual { .. }
                | Problem::NeverNull { .. }
                | Problem::Masked { .. }
                | Problem::Fallback(FallbackFault::NeverSkipped { .. })
                | Problem::NullSkipsDefault { .. }
                | Problem::OutputChangesType { .. }
                | Problem::ShallowMerge { .. }
                | Problem::UnknownFunction { .. }
        )
    }
}
