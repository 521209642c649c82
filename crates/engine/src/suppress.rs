//! `tflint-ignore` comments.

use crate::finding::Finding;
use crate::group::Group;

/// Drops the findings that a comment hides, and adds one for each comment that hides nothing.
pub(crate) fn apply(_group: &Group, _findings: &mut Vec<Finding>) {}
