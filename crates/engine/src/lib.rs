//! Runs a check, and gathers what a program that embeds the linter needs from the crates below.

pub mod baseline;
mod checker;

pub use checker::{Checker, Progress, STACK_BYTES};
pub use tflint_check::{FixSearch, Group, Request, Secrecy};
pub use tflint_module::relative_path;
pub use tflint_report::{
    Diagnostic, Edit, Fix, FixState, Label, MaskedFile as Source, Position, Range, Report,
    RunError, Summary, coverage,
};
pub use tflint_rule_api::{
    Check, Context, Draft, LinkedFiles, Location, Preset, Repair, Rule, Safety, Severity, Style,
};
pub use tflint_settings::Settings;
pub use tflint_walk::{Recursion, repository_root};

/// Applies fixes.
pub mod fix {
    pub use tflint_fix::{FileChange, Outcome, diff, run, write, write_all};
}

/// Checks modules again and again while they are edited.
pub mod session {
    pub use tflint_session::{FileWatch, Inspection, Scope, Session, Subject};
}

/// What the configuration files, the command line and the environment ask for.
pub mod settings {
    pub use tflint_rule_api::RuleOptions;
    pub use tflint_settings::{CallModules, Flags, Level, ModuleSettings, Settings, unknown};
}
