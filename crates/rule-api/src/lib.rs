//! The small interface that rules see: what a rule is, what it may look at, and what it hands back.

mod context;
mod draft;
mod options;
mod rule;

pub use context::Context;
pub use draft::{Draft, Location, Repair, Safety};
pub use options::{OptionsByRule, RuleOptions};
pub use rule::{Check, LinkedFiles, Preset, Rule, Style};
pub use tflint_infer::Severity;
