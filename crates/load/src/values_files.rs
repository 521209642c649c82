//! Matches the tfvars files that Terraform does not load by itself to their modules.
//!
//! The place of a file proposes one module. Its keys then confirm that, once both are parsed.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use tflint_module::{Module, SourceFile, closest, is_shared_name};

use crate::selection::is_automatic;

/// A file lies in its module's directory, or in folders no deeper than this below it.
const MAX_FOLDERS_BELOW_MODULE: usize = 2;
/// In the name of a file or of a folder above it, these say that it is meant to be copied and filled in.
const TEMPLATE_WORDS: [&str; 8] = [
    "dist",
    "sample",
    "samples",
    "scaffold",
    "scaffolding",
    "skeleton",
    "template",
    "templates",
];
/// A file with more undeclared keys than this has not just slipped.
const MAX_SLIPS: usize = 8;

/// A file that seems to be one environment of a module.
#[derive(Clone, Debug)]
pub struct ValuesProposal {
    pub file: PathBuf,
    /// The files beside and just above it that all environments share, in the order of loading.
    pub shared: Vec<PathBuf>,
}

/// By module directory.
pub type ValuesProposals = BTreeMap<PathBuf, Vec<ValuesProposal>>;

pub(crate) struct Layout<'a> {
    modules: &'a BTreeSet<PathBuf>,
    /// `None` for a name that several module directories have.
    by_name: FxHashMap<&'a OsStr, Option<&'a Path>>,
}

impl<'a> Layout<'a> {
    pub fn new(modules: &'a BTreeSet<PathBuf>) -> Self {
        let mut by_name = FxHashMap::default();
        for module in modules {
            let entry = by_name.entry(module.file_name().unwrap_or_default());
            entry
                .and_modify(|only| *only = None)
                .or_insert(Some(module.as_path()));
        }
        Layout { modules, by_name }
    }

    /// Whether Terraform loads the file without being told to.
    pub fn is_automatic(&self, file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        is_automatic(&name)
            && file
                .parent()
                .is_some_and(|folder| self.modules.contains(folder))
    }

    /// `files` are neither automatic nor mapped.
    pub fn propose(&self, top: &Path, files: &[&Path]) -> ValuesProposals {
        let usable = files
            .iter()
            .filter(|file| !is_backend_file(file) && !is_template(top, file));
        let (shared, own): (Vec<&Path>, Vec<&Path>) =
            usable.partition(|file| is_shared_name(stem(file)));
        let mut shared_in: FxHashMap<&Path, Vec<PathBuf>> = FxHashMap::default();
        for file in &shared {
            shared_in
                .entry(file.parent().unwrap_or(file))
                .or_default()
                .push(file.to_path_buf());
        }
        let mut proposals = ValuesProposals::new();
        for file in own {
            let Some(module) = self.module_for(file) else {
                continue;
            };
            let folders: Vec<&Path> = file.ancestors().skip(1).take(2).collect();
            let folders = folders
                .into_iter()
                .rev()
                .filter(|folder| !module.starts_with(folder) || *folder == module);
            proposals
                .entry(module.to_owned())
                .or_default()
                .push(ValuesProposal {
                    file: file.to_owned(),
                    shared: folders
                        .filter_map(|folder| shared_in.get(folder))
                        .flatten()
                        .cloned()
                        .collect(),
                });
        }
        let layers = proposals
            .values()
            .flatten()
            .flat_map(|proposal| &proposal.shared);
        let layers: BTreeSet<PathBuf> = layers.cloned().collect();
        for file in shared.into_iter().filter(|file| !layers.contains(*file)) {
            if let Some(module) = self.module_above(file) {
                let proposal = ValuesProposal {
                    file: file.to_owned(),
                    shared: Vec::new(),
                };
                proposals
                    .entry(module.to_owned())
                    .or_default()
                    .push(proposal);
            }
        }
        proposals
    }

    pub fn module_above(&self, file: &Path) -> Option<&'a Path> {
        let mut folders = file.ancestors().skip(1).take(1 + MAX_FOLDERS_BELOW_MODULE);
        folders
            .find_map(|folder| self.modules.get(folder))
            .map(PathBuf::as_path)
    }

    /// The module beside it, else the one that it or its folder is named after, else the one above.
    fn module_for(&self, file: &Path) -> Option<&'a Path> {
        let folder = file.parent()?;
        let above = self.module_above(file);
        if above == Some(folder) {
            return above;
        }
        // Terraform's tests read these, and replace some of their values.
        if folder.ends_with("tests") {
            return None;
        }
        let named =
            [OsStr::new(stem(file)), folder.file_name()?].map(|name| self.by_name.get(name));
        // In `app/env/prod.tfvars`, `prod` is an environment even if some module elsewhere has that name.
        let is_in_reach = |module: &&Path| above.is_none_or(|above| module.starts_with(above));
        named
            .into_iter()
            .flatten()
            .find_map(|module| module.filter(is_in_reach))
            .or(above)
    }
}

/// Whether the module declares two in three of the file's keys, or all the others are slips.
pub(crate) fn fits(module: &Module, file: &SourceFile) -> bool {
    let keys = &file.tree.body.attributes;
    let names = keys.iter().map(|key| key.name.text.as_str());
    let undeclared: Vec<&str> = names
        .filter(|name| module.variable_id(name).is_none())
        .collect();
    let variables = || {
        module
            .variables
            .iter()
            .map(|variable| variable.name.as_str())
    };
    let is_slip = |name: &&str| closest(name, variables()).is_some();
    3 * undeclared.len() <= keys.len()
        || undeclared.len() <= MAX_SLIPS && undeclared.iter().all(is_slip)
}

/// Whether it is meant for `-backend-config`.
pub(crate) fn is_backend_file(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    words(&name).any(|word| word == "backend" || word == "tfbackend")
}

/// Such a file may hold placeholders that are not even valid syntax.
pub(crate) fn is_template(top: &Path, file: &Path) -> bool {
    let path = file.strip_prefix(top).unwrap_or(file).to_string_lossy();
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    words(&path).any(|word| TEMPLATE_WORDS.contains(&word))
        || words(&name).any(|word| word == "example")
}

/// The workspace that a file in a folder called `workspaces` is named after.
pub(crate) fn workspace_of(file: &Path) -> Option<&str> {
    file.parent()?.ends_with("workspaces").then(|| stem(file))
}

/// The name up to its first dot.
fn stem(file: &Path) -> &str {
    file.file_prefix()
        .and_then(OsStr::to_str)
        .unwrap_or_default()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
}
