//! Decides which modules are roots.

use std::path::PathBuf;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use tflint_infer::{InputLayer, RootCertainty};
use tflint_module::{FileId, FileRole, Module};

use crate::Loader;
use crate::batch::{Batch, Interest};
use crate::directories::{Directories, Directory, DirectoryId};
use crate::inputs::{InputSet, fitting_values, input_sets};

/// A root, before the calls below it are followed.
#[derive(Clone)]
pub(crate) struct FoundRoot {
    pub directory: DirectoryId,
    pub working_directory: PathBuf,
    pub certainty: RootCertainty,
    pub inputs: Vec<InputLayer>,
    pub workspace: Option<SmolStr>,
}

impl FoundRoot {
    /// A module that is run in its own directory, with no inputs.
    pub fn new(directories: &Directories, id: DirectoryId, certainty: RootCertainty) -> FoundRoot {
        FoundRoot {
            directory: id,
            working_directory: directories[id].module.directory.clone(),
            certainty,
            inputs: Vec::new(),
            workspace: None,
        }
    }
}

/// Every module of the batch is one of these, or lies below one.
pub(crate) fn find_roots(
    loader: &Loader,
    batch: &Batch,
    directories: &mut Directories,
) -> Vec<FoundRoot> {
    let callees = directories
        .ids()
        .flat_map(|id| directories.local_callees(id));
    let called: FxHashSet<DirectoryId> = callees.collect();
    let mut members: Vec<DirectoryId> = directories.ids().collect();
    members.retain(|id| {
        let directory = &directories[*id];
        directory.interest != Interest::Callee || directory.is_producer || directory.copy.is_some()
    });

    let mut roots = Vec::new();
    for &id in &members {
        let proposals = batch.matches.values.get(&directories[id].module.directory);
        let matched = fitting_values(
            loader,
            &mut directories[id],
            proposals.map_or(&[], Vec::as_slice),
        );
        let certainty = certainty(
            &directories[id],
            batch,
            called.contains(&id),
            !matched.is_empty(),
        );
        let Some(certainty) = certainty.or(directories[id]
            .is_producer
            .then_some(RootCertainty::Possible))
        else {
            continue;
        };
        for InputSet { inputs, workspace } in input_sets(loader, &mut directories[id], matched) {
            roots.push(FoundRoot {
                inputs,
                workspace,
                ..FoundRoot::new(directories, id, certainty)
            });
        }
    }

    // What is left is called only from a cycle.
    let mut reached = FxHashSet::default();
    for root in &roots {
        reach(directories, root.directory, &mut reached);
    }
    for id in members {
        if !reached.contains(&id) {
            reach(directories, id, &mut reached);
            roots.push(FoundRoot::new(directories, id, RootCertainty::Possible));
        }
    }
    roots
}

/// `None` for a module that is no root.
fn certainty(
    directory: &Directory,
    batch: &Batch,
    is_called: bool,
    has_matched_values: bool,
) -> Option<RootCertainty> {
    if directory.copy.is_some() {
        return Some(RootCertainty::Sure);
    }
    let module = &directory.module;
    let lent = lent_files(module, batch);
    let has_values = has_matched_values
        || directory.settings.is_entry_point
        || !directory.settings.alternative_values.is_empty()
        || module
            .automatic_values
            .iter()
            .any(|file| !lent.contains(file));
    let mut backends = module
        .backends()
        .filter(|backend| !lent.contains(&backend.file));
    if is_called {
        // A called module may have a lock file from its own validation, or provider blocks of its own.
        let has_backend = backends.any(|backend| !backend.block.body.attributes.is_empty());
        return match (has_backend, has_values) {
            (true, _) => Some(RootCertainty::Sure),
            (false, true) => Some(RootCertainty::Possible),
            (false, false) => None,
        };
    }
    let configures_provider = module
        .providers
        .iter()
        .any(|provider| provider.is_configured() && !lent.contains(&provider.declaration.file));
    let has_lock_file = !module.settings.locked_providers.is_empty();
    match has_values || has_lock_file || configures_provider || backends.next().is_some() {
        true => Some(RootCertainty::Sure),
        false => Some(RootCertainty::Possible),
    }
}

/// The module's own files to which other directories link. What they hold speaks of those.
pub(crate) fn lent_files(module: &Module, batch: &Batch) -> Vec<FileId> {
    if batch.link_targets.is_empty() {
        return Vec::new();
    }
    let is_lent = |id: &FileId| {
        let file = module.file(*id);
        let is_own = file.role != FileRole::Values || module.automatic_values.contains(id);
        is_own && batch.link_targets.contains(&file.path)
    };
    module.file_ids().filter(is_lent).collect()
}

fn reach(directories: &Directories, start: DirectoryId, reached: &mut FxHashSet<DirectoryId>) {
    let mut pending = vec![start];
    while let Some(id) = pending.pop() {
        if reached.insert(id) {
            pending.extend(directories.local_callees(id));
        }
    }
}
