//! Reads a batch of modules and everything that they call, as a program with its roots.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tflint_infer::{Program, ProviderVersions, Root, RootCertainty};
use tflint_module::Module;
use tflint_report::RunError;

use crate::Loader;
use crate::batch::{Batch, Interest};
use crate::call_tree::{CallTree, VisitId};
use crate::directories::Directories;
use crate::inputs::read_loose;
use crate::members::{Member, mark_lent_files, mark_needed, members, narrow_callers};
use crate::roots::{FoundRoot, find_roots};
use crate::terragrunt::WorkingCopies;
use crate::units::{UnitBuilder, Units};

pub struct LoadedProgram<'a> {
    pub program: Program<'a>,
    /// By module.
    pub members: Vec<Member>,
    pub errors: Vec<RunError>,
}

pub fn load<'a>(loader: &Loader<'a>, batch: &Batch) -> LoadedProgram<'a> {
    let mut directories = Directories::default();
    directories.terragrunt = batch.terragrunt.clone();
    let (copies, mut errors) = WorkingCopies::read(loader, batch, &mut directories);
    errors.extend(read_batch(loader, batch, &mut directories));
    let mut found = find_roots(loader, batch, &mut directories);
    for file in &batch.loose_files {
        match read_loose(loader, file) {
            Ok(directory) => {
                let id = directories.add(directory);
                found.push(FoundRoot::new(&directories, id, RootCertainty::Possible));
            }
            Err(error) => errors.push(error),
        }
    }

    let mut tree = CallTree::default();
    let add_root = |root: &FoundRoot| tree.add_root(&directories, root.directory);
    let visits: Vec<VisitId> = found.iter().map(add_root).collect();
    tree.expand(loader, &mut directories);
    errors.extend(errors_of_asked(&directories));

    let (mut built, roots) =
        build_units(loader, &directories, &tree, visits.into_iter().zip(found));
    copies.add_units(loader, batch, &mut directories, &mut built);
    let mut members = members(&directories, &built);
    narrow_callers(&mut built, &members);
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

fn build_units(
    loader: &Loader,
    directories: &Directories,
    tree: &CallTree,
    found: impl Iterator<Item = (VisitId, FoundRoot)>,
) -> (Units, Vec<Root>) {
    let mut builder = UnitBuilder::new(loader, directories, tree);
    let mut versions_by_visit = FxHashMap::default();
    let mut roots = Vec::new();
    for (visit, root) in found {
        let providers = versions_by_visit.entry(visit).or_insert_with(|| {
            let below = tree.directories_below(visit).into_iter();
            let modules: Vec<&Module> = below.map(|id| &*directories[id].module).collect();
            Arc::new(ProviderVersions::of_root(
                &modules,
                loader.settings.schemas(),
            ))
        });
        let id = builder.add_root(visit, providers);
        let directory = &directories[root.directory];
        roots.push(Root {
            working_directory: root.working_directory,
            inputs: root.inputs,
            workspace: root.workspace,
            providers: providers.clone(),
            installed: directory.installed.clone(),
            ..Root::of(id, &directory.module, root.certainty)
        });
    }
    let mut built = builder.finish();
    for root in roots.iter().filter(|root| !root.inputs.is_empty()) {
        let value_sets = &mut built.units[root.module.index()].value_sets;
        value_sets.push(root.input_files().collect());
    }
    (built, roots)
}
