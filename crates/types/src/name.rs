//! The order of attribute names.

use std::cmp::Ordering;

/// As `str::cmp`. Most names differ in their first byte, which spares a call to `memcmp`.
#[inline]
pub fn compare_names(a: &str, b: &str) -> Ordering {
    a.as_bytes()
        .first()
        .cmp(&b.as_bytes().first())
        .then_with(|| a.cmp(b))
}
