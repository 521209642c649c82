//! TFLint's bundled rules, under their own names.

use tflint_engine::Rule;

pub(crate) static RULES: &[&Rule] = &[];
