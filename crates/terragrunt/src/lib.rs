//! Terragrunt's units and stacks.
//!
//! A unit is read twice, by the same code. [`Repository::discover`] reads it before any module is
//! loaded, to learn its files, its module and what it adds to that module. [`UnitCheck`] reads it
//! once the modules are analysed, when the outputs of its dependencies have their types.
//!
//! No command is run, no file is decrypted and no environment variable is read.

mod check;
mod completion;
mod config;
mod cycles;
mod discovery;
mod host;
mod inputs;
mod layout;
mod problems;
mod read;
mod repository;
mod sketch;
mod source;
mod unit;

pub use check::UnitCheck;
pub use completion::{Added, Completed, Completion, GeneratedFile};
pub use problems::{MISSING_FILE, RULES};
pub use repository::Repository;
pub use source::Source;
pub use unit::{Gap, GapReason, Unit, UnitId, UnitKind};
