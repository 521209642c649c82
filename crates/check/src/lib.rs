//! Analyses loaded modules, runs the rules, and turns what they say into diagnostics.

mod coverage;
mod data;
mod evidence;
mod finding;
mod generated;
mod group;
mod linter;
mod publish;
mod schedule;
mod secrets;
mod shown;
pub mod suppress;
mod worded;

pub use finding::Finding;
pub use group::Group;
pub use linter::{FixSearch, Linter, Request};
pub use secrets::{Secrecy, secrets_in, secrets_of};
