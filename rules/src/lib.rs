//! The rules of tflint-rs.

mod style;

/// Every rule: the type rules, then TFLint's style rules.
pub fn all() -> &'static [&'static tflint_engine::Rule] {
    style::RULES
}
