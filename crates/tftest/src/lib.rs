//! `.tftest.hcl` and `.tofutest.hcl` files.
//!
//! [`TestFile::locate`] says which modules a file runs, before any is loaded. [`TestCheck`] goes
//! through its runs in order, once those modules are analysed. Nothing is planned or applied.

mod assertions;
mod check;
mod expectations;
mod location;
mod names;
mod overrides;
mod run;
mod variables;

pub use check::TestCheck;
pub use location::TestFile;
