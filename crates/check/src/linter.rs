//! What a run is asked to do, and what it works with.

use std::path::PathBuf;
use std::sync::Arc;

use tflint_infer::{Environment, Reuse};
use tflint_load::{AncestorConstraints, Batch, Loader};
use tflint_module::Files;
use tflint_report::RunError;
use tflint_rule_api::Rule;
use tflint_settings::Settings;
use tflint_walk::Recursion;

use crate::finding::Finding;
use crate::group::Group;

/// Leaves each finding with its first repair that holds, or with none.
type VerifyFixes = fn(&Group, &mut [Finding]);

pub struct Linter<'a> {
    pub settings: &'a Settings,
    pub files: &'a dyn Files,
    pub rules: &'static [&'static Rule],
    /// Handed in, since verifying a fix is itself a check.
    pub verify_fixes: VerifyFixes,
    pub reuse: Reuse,
    ancestors: Arc<AncestorConstraints>,
}

#[derive(Clone, Debug)]
pub struct Request {
    /// Directories and files, relative to the working directory or absolute.
    pub paths: Vec<PathBuf>,
    pub recursion: Recursion,
    pub fixes: FixSearch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixSearch {
    /// Each finding's repairs are tried, and the first that holds is offered.
    Verified,
    /// No fix is offered, which saves analysing again.
    Skipped,
}

impl<'a> Linter<'a> {
    pub fn new(
        settings: &'a Settings,
        files: &'a dyn Files,
        rules: &'static [&'static Rule],
        verify_fixes: VerifyFixes,
    ) -> Self {
        Linter {
            settings,
            files,
            rules,
            verify_fixes,
            reuse: Reuse::On,
            ancestors: Arc::default(),
        }
    }

    /// The same linter, on another view of the same files.
    pub fn reading(&self, files: &'a dyn Files) -> Linter<'a> {
        Linter {
            files,
            ancestors: self.ancestors.clone(),
            ..*self
        }
    }

    pub fn environment(&self) -> Environment<'_> {
        self.loader().environment()
    }

    pub fn loader(&self) -> Loader<'_> {
        Loader {
            settings: self.settings,
            files: self.files,
            ancestors: &self.ancestors,
            reuse: self.reuse,
        }
    }

    /// Splits a request into modules that can be checked on their own. The largest batch comes first.
    pub fn batches(&self, request: &Request) -> (Vec<Batch>, Vec<RunError>) {
        tflint_load::batches(&self.loader(), &request.paths, request.recursion)
    }

    /// Reads a batch of modules and everything that they call.
    pub fn load(&'a self, batch: &Batch) -> (Group<'a>, Vec<RunError>) {
        let loaded = tflint_load::load(&self.loader(), batch);
        let group = Group {
            linter: self,
            program: loaded.program,
            members: loaded.members,
        };
        (group, loaded.errors)
    }
}
