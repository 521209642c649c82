//! Reads a batch of modules and everything that they call, as a program with its roots.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rustc_hash::FxHashMap;
use tflint_infer::{Program, Root, RootCertainty};
use tflint_report::RunError;

use crate::Loader;
use crate::batch::{Batch, Interest};
use crate::call_tree::{CallTree, VisitId};
use crate::directories::Directories;
use crate::inputs::read_loose;
use crate::members::{
    Member, mark_background, mark_lent_files, mark_needed, members, narrow_callers,
};
use crate::providers::ProviderChooser;
use crate::roots::{FoundRoot, find_roots};
use crate::terragrunt::{WorkingCopies, allow_for_generated_files};
use crate::test_files::{add_test_roots, add_test_units};
use crate::units::{UnitBuilder, Units};

pub struct LoadedProgram<'a> {
    pub program: Program<'a>,
    /// By module.
    pub members: Vec<Member>,
    pub errors: Vec<RunError>,
}

pub fn load<'a>(loader: &Loader<'a>, batch: &Batch) -> LoadedProgram<'a> {
    let mut directories = Directories::default();
    let (copies, mut errors) = WorkingCopies::read(loader, batch, &mut directories);
    errors.extend(read_batch(loader, batch, &mut directories));
    read_producers(loader, batch, &mut directories);
    allow_for_generated_files(loader, batch, &mut directories);
    let mut found = find_roots(loader, batch, &mut directories);
    add_test_roots(loader, batch, &mut directories, &mut found);
    for file in &loose_files(batch, &directories) {
        match read_loose(loader, file) {
            Ok(directory) => {
                let id = directories.add(directory);
                found.push(FoundRoot::new(&directories, id, RootCertainty::Possible));
            }
            Err(error) => errors.push(error),
        }
    }

    let mut tree = CallTree::default();
    let add_root = |root: &FoundRoot| tree.add_root(loader, &directories, root);
    let visits: Vec<VisitId> = found.iter().map(add_root).collect();
    tree.expand(loader, &mut directories);
    errors.extend(errors_of_asked(&directories));

    let (mut built, roots) = build_units(
        loader,
        batch,
        &directories,
        &tree,
        visits.into_iter().zip(found).collect(),
    );
    copies.add_units(loader, batch, &mut directories, &mut built);
    add_test_units(loader, batch, &mut directories, &roots, &mut built);
    let mut members = members(batch, &directories, &built);
    narrow_callers(&mut built, &members);
    mark_background(&mut built, &members);
    let program = Program::with_roots(
        loader.environment(),
        built.units,
        built.contexts.into(),
        roots.into(),
    );
    mark_needed(&program, &mut members);
    mark_lent_files(&program, batch, &mut members);
    LoadedProgram {
        program,
        members,
        errors,
    }
}

/// Returns why asked modules could not be read.
fn read_batch(loader: &Loader, batch: &Batch, directories: &mut Directories) -> Vec<RunError> {
    let paths = batch.modules.iter().map(|(path, _)| path.clone());
    // What Terragrunt runs is read as it lies there only if something calls it.
    let paths = paths.filter(|path| !batch.terragrunt.runs(path));
    directories.read(loader, paths.collect());
    let mut errors = Vec::new();
    for (path, interest) in &batch.modules {
        match directories.find(path) {
            Some(id) => directories[id].interest = directories[id].interest.max(*interest),
            None if *interest == Interest::Asked => {
                errors.extend(directories.failure(path).cloned())
            }
            None => {}
        }
    }
    errors
}

/// Reads the roots whose states the loaded modules may read.
fn read_producers(loader: &Loader, batch: &Batch, directories: &mut Directories) {
    let links = directories
        .ids()
        .filter_map(|id| batch.matches.states.get(&directories[id].module.directory));
    let candidates = links.flatten().flat_map(|link| &link.candidates);
    let paths: Vec<PathBuf> = candidates
        .map(|producer| producer.directory.clone())
        .collect();
    directories.read(loader, paths.clone());
    for path in paths {
        if let Some(id) = directories.find(&path) {
            directories[id].is_producer = true;
        }
    }
}

fn loose_files(batch: &Batch, directories: &Directories) -> BTreeSet<PathBuf> {
    let all = directories.ids().map(|id| &directories[id]);
    let asked = all.filter(|directory| directory.interest == Interest::Asked);
    let foreign = asked.flat_map(|directory| &directory.foreign_values);
    foreign.chain(&batch.loose_files).cloned().collect()
}

/// What is wrong with a module that was not asked for is not this run's to report.
fn errors_of_asked(directories: &Directories) -> Vec<RunError> {
    let mut errors = Vec::new();
    for directory in directories.ids().map(|id| &directories[id]) {
        if directory.interest == Interest::Asked {
            let unread = directory
                .called_paths()
                .filter_map(|path| directories.failure(path));
            errors.extend(unread.chain(&directory.errors).cloned());
        }
    }
    errors
}

/// A producer is first built as if it read no state, so that no reads can form a cycle.
fn build_units(
    loader: &Loader,
    batch: &Batch,
    directories: &Directories,
    tree: &CallTree,
    found: Vec<(VisitId, FoundRoot)>,
) -> (Units, Vec<Root>) {
    let mut builder = UnitBuilder::new(directories, tree);
    let mut chooser = ProviderChooser::new(loader, directories, tree);
    let mut roots = Vec::new();
    let mut build = |builder: &mut UnitBuilder, (visit, root): (VisitId, FoundRoot)| {
        let providers = chooser.of_root(visit, root.certainty);
        let id = builder.add_root(visit, &providers.schemas);
        let directory = &directories[root.directory];
        Root {
            working_directory: root.working_directory,
            inputs: root.inputs,
            workspace: root.workspace,
            providers: providers.versions,
            installed: directory.installed.clone(),
            ..Root::of(id, &directory.module, root.certainty)
        }
    };
    let mut producers = FxHashMap::default();
    for (visit, root) in found
        .iter()
        .filter(|(_, root)| directories[root.directory].is_producer)
    {
        let built = build(&mut builder, (*visit, root.clone()));
        producers.insert(root.directory, built.module);
        roots.push(built);
    }
    builder.read_states(&batch.matches.states, producers.clone());
    for (visit, root) in found {
        let directory = &directories[root.directory];
        let as_producer = producers.get(&root.directory).copied();
        if as_producer.is_none() || directory.interest != Interest::Callee {
            let built = build(&mut builder, (visit, root));
            if as_producer != Some(built.module) {
                roots.push(built);
            }
        }
    }
    let mut built = builder.finish();
    for root in roots.iter().filter(|root| !root.inputs.is_empty()) {
        let value_sets = &mut built.units[root.module.index()].value_sets;
        value_sets.push(root.input_files().collect());
    }
    (built, roots)
}
