//! Runs rules over modules: the walk, configuration, severity, suppressions and fixes.

pub mod baseline;
mod check;
mod context;
mod diagnostic;
mod draft;
mod finding;
pub mod fix;
mod glance;
mod group;
mod load;
mod publish;
mod report;
mod rule;
mod secrets;
mod selection;
pub mod session;
pub mod settings;
mod severity;
mod suppress;
mod surroundings;
mod walk;

pub use check::{Checker, FixSearch, Progress, Recursion, Request, STACK_BYTES};
pub use context::Context;
pub use diagnostic::{Diagnostic, Edit, Fix, FixState, Label, Position, Range, Safety, Source};
pub use draft::{Draft, Location, Repair};
pub use group::Group;
pub use report::{Report, RunError, Summary};
pub use rule::{Check, LinkedFiles, Preset, Rule, Style};
pub use settings::Settings;
pub use severity::Severity;
pub use walk::{relative_path, repository_root};
