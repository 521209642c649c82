//! What the configuration files, the command line and the environment ask for.

mod text;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tflint_module::Dialect;
use tflint_schemas::Schemas;

use crate::report::RunError;
use crate::rule::Rule;
use crate::severity::Severity;

pub(crate) use text::read_text;
pub use text::unknown;

pub struct Settings {
    working_directory: PathBuf,
    root: PathBuf,
    schemas: Schemas,
}

/// What applies to one module directory.
#[derive(Default)]
pub struct ModuleSettings {
    pub call_modules: CallModules,
    /// Applied together, in order, if nothing calls the module.
    pub variable_files: Vec<PathBuf>,
    /// `name=value` pairs, likewise.
    pub variables: Vec<(String, String)>,
    /// Sets of tfvars files that are mapped to the module, each checked on its own.
    pub alternative_values: Vec<Vec<PathBuf>>,
    options: RuleOptions,
}

/// A style rule's options, with a nested block as an object.
pub type RuleOptions = serde_json::Map<String, serde_json::Value>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CallModules {
    #[default]
    All,
    Local,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Off,
    /// At the severity that its evidence gives.
    On,
    Is(Severity),
}

impl Settings {
    /// The defaults: no file and no environment variable is read.
    pub fn plain(working_directory: &Path) -> Settings {
        let root = crate::walk::repository_root(working_directory);
        Settings { working_directory: working_directory.to_owned(), root, schemas: Schemas::default() }
    }

    /// What the configuration files and the environment ask for, with no flag.
    pub fn discover(working_directory: &Path, _rules: &'static [&'static Rule]) -> Result<Settings, RunError> {
        Ok(Settings::plain(working_directory))
    }

    /// Absolute. Path arguments start here, and paths are printed from here.
    pub fn working_directory(&self) -> &Path {
        &self.working_directory
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn schemas(&self) -> &Schemas {
        &self.schemas
    }

    /// `None` unless the user chose one.
    pub fn dialect(&self) -> Option<Dialect> {
        None
    }

    /// `.terraform`, or `TF_DATA_DIR`.
    pub fn data_directory(&self) -> &Path {
        Path::new(".terraform")
    }

    /// `TF_VAR_*`, without the prefix.
    pub fn environment_variables(&self) -> &[(String, String)] {
        &[]
    }

    /// Whether a file or directory, or one above it, is excluded.
    pub fn is_excluded(&self, _path: &Path) -> bool {
        false
    }

    /// The local directory that stands in for a remote source.
    pub fn mapped_module(&self, _source: &str) -> Option<PathBuf> {
        None
    }

    /// The module directories to which a tfvars file is mapped.
    pub fn modules_for_values(&self, _file: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    pub fn for_module(&self, _directory: &Path) -> Result<Arc<ModuleSettings>, RunError> {
        Ok(Arc::default())
    }
}

impl ModuleSettings {
    pub fn level(&self, rule: &Rule, _file: &Path) -> Level {
        if self.may_be_on(rule) { Level::On } else { Level::Off }
    }

    /// Whether the rule is on for some file of the module.
    pub fn may_be_on(&self, rule: &Rule) -> bool {
        rule.style().is_none()
    }

    pub fn options(&self, _rule: &str) -> &RuleOptions {
        &self.options
    }

    pub fn ignores_module(&self, _source: &str) -> bool {
        false
    }
}
