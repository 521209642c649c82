//! What the command line asks for.

use std::path::PathBuf;

use tflint_rule_api::Severity;

use crate::CallModules;

/// Relative paths start at `directory`.
#[derive(Clone, Debug, Default)]
pub struct Flags {
    /// `--chdir`.
    pub directory: Option<PathBuf>,
    /// What is being checked, if that is known.
    pub paths: Vec<PathBuf>,
    /// TFLint's `--recursive`: every module is treated as if it had been named.
    pub is_recursive: bool,
    pub configuration: Option<PathBuf>,
    pub only: Vec<String>,
    pub enabled_rules: Vec<String>,
    pub disabled_rules: Vec<String>,
    pub enabled_plugins: Vec<String>,
    pub call_modules: Option<CallModules>,
    pub ignored_modules: Vec<String>,
    pub variable_files: Vec<PathBuf>,
    /// Each is `name=value`.
    pub variables: Vec<String>,
    pub provider_schemas: Vec<PathBuf>,
    pub minimum_failure_severity: Option<Severity>,
}

pub(crate) fn assignment(text: &str) -> Option<(String, String)> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty())?;
    Some((name.to_owned(), value.to_owned()))
}
