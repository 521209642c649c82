//! The evaluator: types, conversions and failures as data, with no wording and no severity.
//!
//! [`Program::analyse`] evaluates one module for any input, then again for particular inputs that are legal or
//! given. Making an input less known never creates a failure.

mod analyser;
mod analysis;
mod environment;
mod eval;
mod event;
mod findings;
mod functions;
mod instance;
mod placeholder;
mod plan;
mod problem;
mod program;
mod providers;
mod release;
mod remembered;
mod site;
mod trace;
mod witness;

pub use analysis::{Analysis, Declarations, Gaps};
pub use environment::{Environment, MAX_DATA_FILE_BYTES};
pub use event::{
    Circumstance, Event, Evidence, Input, InputSource, Observer, ObserverKind, TemplateLine,
};
pub use problem::*;
pub use program::{Callee, DetachedProgram, Focus, Ownership, Program, Unit};
pub use providers::ruled_out_providers;
pub use site::{Anchor, ModuleId, Site};
pub use trace::{Conversion, Trace};
