//! The declarations of one Terraform directory.

mod files;
mod model;
mod problem;
mod version;

pub use files::*;
pub use model::*;
pub use problem::*;
pub use version::*;
