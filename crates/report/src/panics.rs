//! Keeps a bug in one module's check from ending the run.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use crate::report::RunError;

/// Turns a panic into an error about one module, so that the others are still checked.
pub fn guarded<T>(module: &Path, work: impl FnOnce() -> T) -> Result<T, RunError> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let text = panic.downcast_ref::<&str>().copied().or(formatted);
        // What follows a quote or a colon may be the user's data.
        let text = text.and_then(|text| text.split(['`', '"', ':']).next());
        let text = text.unwrap_or_default().trim();
        let message = format!(
            "internal error while checking this module ({text}); \
             this is a bug in tflint-rs, please report it"
        );
        RunError::at(module, message)
    })
}
