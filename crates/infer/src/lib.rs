//! The evaluator: types, conversions and failures as data, each with its evidence.
//!
//! [`Program::analyse`] evaluates one module for any input, then again for particular inputs that
//! are legal or given.

mod analyser;
mod analysis;
mod block_schemas;
mod bounded_cache;
mod causes;
mod data_files;
mod demand;
mod environment;
mod eval;
mod event;
mod expansion;
mod external;
mod functions;
mod graph;
mod instance;
mod module_values;
mod observers;
mod problem;
mod program;
mod providers;
mod release;
mod repeats;
mod root;
mod search;
mod severity;
mod site;
mod static_checks;
mod trace;
mod usage;

pub use analyser::{EarlyCall, EarlyInputs, early_calls};
pub use analysis::{Analysis, Declarations, Gaps};
pub use data_files::DataPlace;
pub use demand::{Misuse, Use};
pub use environment::{Environment, InputSearch, MAX_DATA_FILE_BYTES, Reuse};
pub use event::{
    Circumstance, Event, Evidence, Input, InputSource, Observer, ObserverKind, TemplateLine,
};
pub use expansion::{Absence, Existence, Expansion, Extent, Instances, KnownKeys};
pub use external::{Driver, Effects, Failure, Flows, RunArgument, Scope, Worded};
pub use graph::Reference;
pub use module_values::ModuleValues;
pub use problem::*;
pub use program::{
    Callee, DetachedProgram, Focus, Ownership, Program, StateRead, Unit, UnitContext, Unresolved,
};
pub use providers::{
    AllowedVersions, ProviderSchemas, ProviderVersions, SchemaChoice, Trust, VersionCertainty,
    kind_of, ruled_out_providers, source_of,
};
pub use release::ReleaseDemand;
pub use root::{InputLayer, InputOrigin, Root, RootCertainty, Usage};
pub use severity::{QUOTING_FUNCTIONS, Severity};
pub use site::{Anchor, ModuleId, Site};
pub use static_checks::{AddressFault, AddressUse, ProviderFault};
pub use trace::{Conversion, Trace};
