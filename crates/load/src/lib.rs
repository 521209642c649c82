//! From the paths of a request to programs: finds what belongs together, and reads it.

mod ancestors;
mod load;
mod prescan;
mod selection;
mod sets;

use tflint_module::Files;
use tflint_settings::Settings;

pub use ancestors::AncestorConstraints;
pub use load::{CallTarget, LoadedProgram, Member, load, target_in};
pub use prescan::prescan;
pub use selection::{Batch, Interest, batches, is_automatic};
pub use sets::Sets;

/// What modules are read with.
#[derive(Clone, Copy)]
pub struct Loader<'a> {
    pub settings: &'a Settings,
    pub files: &'a dyn Files,
    pub ancestors: &'a AncestorConstraints,
}
