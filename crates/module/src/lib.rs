//! The declarations of one Terraform directory.
//!
//! Loading reads names, literals and type constraints. It never evaluates an expression or follows a reference.

mod address;
mod closest;
mod context;
mod credentials;
mod declare;
mod files;
mod free_names;
mod git;
mod ids;
mod installed;
mod literal;
mod load;
mod model;
mod problem;
mod provider_reference;
mod releases;
mod source;
mod state;
mod state_address;
mod structure;
mod text_pattern;
mod traversal;
mod trees;
mod version;

pub use address::ModuleAddress;
pub use closest::{Suggester, closest, is_slip};
pub use credentials::{credentials, mask_credentials, without_user};
pub use declare::{provisioning_argument_type, read_type};
pub use files::*;
pub use free_names::{FreeName, free_names};
pub use git::{absent_submodule, is_git_ignored};
pub use ids::{CallId, LocalId, OutputId, ProviderId, ResourceId, VariableId};
pub use installed::InstalledModules;
pub use model::*;
pub use problem::*;
pub use provider_reference::{PassedProvider, ProviderName, ProviderReference};
pub use releases::FIRST_MODERN_RELEASE;
pub use source::{AddressKind, address_kind, local_sources, written_sources};
pub use state::{
    StateLink, StateLocation, StateProducer, StateReaderKind, StateSettings, backend_settings,
};
pub use state_address::{AddressError, Move, ObjectName, Segment, StateAddress};
pub use text_pattern::TextPattern;
pub use traversal::{InstanceKey, Traversal, TraversalStep};
pub use trees::Trees;
pub use version::*;
