//! From the paths of a request to programs: finds what belongs together, and reads it.

mod ancestors;
mod batch;
mod between_roots;
mod call_tree;
mod directories;
mod early;
mod graph;
mod inputs;
mod links;
mod load;
mod members;
mod needs;
mod prescan;
mod providers;
mod resolver;
mod roots;
mod selection;
mod sets;
mod state_links;
mod state_settings;
mod terragrunt;
mod test_files;
mod units;
mod values_files;

use tflint_infer::{Environment, Reuse};
use tflint_module::Files;
use tflint_settings::Settings;

pub use ancestors::AncestorConstraints;
pub use batch::{Batch, Interest};
pub use graph::RepositoryGraph;
pub use load::{LoadedProgram, load};
pub use members::{Member, mark_needed};
pub use needs::needs;
pub use providers::provider_request;
pub use resolver::CachedModule;
pub use selection::{batches, is_automatic};
pub use sets::Sets;
pub use state_links::mentions_state;
pub use terragrunt::LoadedUnit;

/// What modules are read with.
#[derive(Clone, Copy)]
pub struct Loader<'a> {
    pub settings: &'a Settings,
    pub files: &'a dyn Files,
    pub ancestors: &'a AncestorConstraints,
    pub reuse: Reuse,
}

impl<'a> Loader<'a> {
    pub fn environment(&self) -> Environment<'a> {
        let settings = self.settings;
        let mut environment = Environment::new(self.files, settings.schemas(), settings.root());
        environment.reuse = self.reuse;
        environment
    }
}
