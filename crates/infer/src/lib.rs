//! The evaluator: types, conversions and failures as data.
