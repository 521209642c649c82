//! The result of a run, as data that stands on its own and holds no secret.

pub mod coverage;
mod diagnostic;
mod panics;
mod report;

pub use diagnostic::{Diagnostic, Edit, Fix, FixState, Label, MaskedFile, Position, Range};
pub use panics::guarded;
pub use report::{Report, RunError, Summary};
