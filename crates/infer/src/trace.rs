//! The value of every expression, for an editor.

use rustc_hash::FxHashMap;
use tflint_module::{ExprRef, Place};
use tflint_types::{Value, join};

/// An expression that runs several times has the join of its values. One that never runs has none.
#[derive(Debug, Default)]
pub struct Trace {
    pub expressions: FxHashMap<ExprRef, Value>,
    /// By the name in a `for`, or by the label of a `dynamic` block.
    pub loop_variables: FxHashMap<Place, Value>,
    /// By the expression whose value changed type.
    pub conversions: FxHashMap<ExprRef, Conversion>,
}

#[derive(Clone, Debug)]
pub struct Conversion {
    /// The conditional or the call that converts it. For an argument or a default, the value itself.
    pub by: ExprRef,
    pub before: Value,
    pub after: Value,
}

pub(crate) fn record<K: std::hash::Hash + Eq>(
    table: &mut FxHashMap<K, Value>,
    key: K,
    value: &Value,
) {
    table
        .entry(key)
        .and_modify(|known| *known = join(known, value))
        .or_insert_with(|| value.clone());
}
