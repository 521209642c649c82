//! Test files in the repository graph, and in a program.
//!
//! Each module that a test runs is a root. The test file is one more module, whose driver runs
//! those roots with the variables of each `run` block.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use tflint_infer::{Callee, ModuleId, Root, RootCertainty};
use tflint_module::{Files, MAX_FILE_BYTES, Module, UnreadReason};
use tflint_tftest::{TestCheck, TestFile};
use tflint_walk::Walk;

use crate::Loader;
use crate::batch::Batch;
use crate::directories::{Directories, Directory, DirectoryId};
use crate::graph::{EdgeKind, NodeId, RepositoryGraph};
use crate::links::Confined;
use crate::roots::FoundRoot;
use crate::units::Units;

impl RepositoryGraph {
    pub(crate) fn add_tests(&mut self, loader: &Loader, walk: &Walk) {
        let locate = |path: &PathBuf| locate(loader, path);
        let tests: Vec<TestFile> = walk.test_files.par_iter().map(locate).collect();
        for test in tests {
            self.add_test(test);
        }
    }

    /// The batch that checks one test file, which need not be saved yet.
    pub fn batch_for_test(&mut self, loader: &Loader, path: &Path) -> Batch {
        let node = self.add_test(locate(loader, path));
        self.one_batch(&[node])
    }

    fn add_test(&mut self, test: TestFile) -> NodeId {
        let node = self.add(&test.path);
        for directory in test.directories() {
            let module = self.add(directory);
            self.connect(node, EdgeKind::Call, module);
        }
        self.set_test(node, Arc::new(test));
        node
    }
}

fn locate(loader: &Loader, path: &Path) -> TestFile {
    let text = read(loader, path).unwrap_or_default();
    TestFile::locate(loader.files, loader.settings.root(), path, &text)
}

fn read(loader: &Loader, path: &Path) -> Result<Vec<u8>, UnreadReason> {
    let folder = path.parent().unwrap_or(path);
    let files = Confined::new(loader.files, loader.settings.root(), folder);
    let files = files.map_err(|error| UnreadReason::Io(error.kind().to_string()))?;
    files.read(path, MAX_FILE_BYTES)
}

/// Makes a root of each module that a test runs, unless it is one already.
pub(crate) fn add_test_roots(
    loader: &Loader,
    batch: &Batch,
    directories: &mut Directories,
    roots: &mut Vec<FoundRoot>,
) {
    let paths = || batch.tests.iter().flat_map(|(test, _)| test.directories());
    directories.read(loader, paths().cloned().collect());
    let mut rooted: FxHashSet<DirectoryId> = roots.iter().map(|root| root.directory).collect();
    for id in paths().filter_map(|path| directories.find(path)) {
        if directories[id].module.has_configuration() && rooted.insert(id) {
            roots.push(FoundRoot::new(directories, id, RootCertainty::Possible));
        }
    }
}

/// Adds each test file of the batch after the modules that it runs.
pub(crate) fn add_test_units(
    loader: &Loader,
    batch: &Batch,
    directories: &mut Directories,
    roots: &[Root],
    built: &mut Units,
) {
    if batch.tests.is_empty() {
        return;
    }
    let root_units: FxHashMap<DirectoryId, ModuleId> = roots
        .iter()
        .map(|root| (built.directories[root.module.index()], root.module))
        .collect();
    let read_test = |(test, _): &(Arc<TestFile>, _)| {
        let unit_of = |path: &PathBuf| root_units.get(&directories.find(path)?).copied();
        let modules = test.directories();
        let modules = modules.filter_map(|path| Some((path.clone(), unit_of(path)?)));
        let check = TestCheck {
            file: test.clone(),
            modules: modules.collect(),
        };
        let tested = test.module.as_ref().and_then(unit_of);
        let tested = tested.map(|id| &*built.units[id.index()].module);
        let dialect = loader.settings.dialect();
        (
            Module::of_test(&test.path, read(loader, &test.path), tested, dialect),
            check,
        )
    };
    let tests: Vec<_> = batch.tests.par_iter().map(read_test).collect();
    for ((module, check), (test, interest)) in tests.into_iter().zip(&batch.tests) {
        let folder = test.module.as_ref().unwrap_or(&module.directory);
        let settings = loader.settings.for_module(folder);
        let settings = settings.unwrap_or_else(|_| loader.settings.without_tflint_file(folder));
        let modules = test
            .directories()
            .filter_map(|path| check.modules.get(path));
        let mut callees: Vec<Callee> = modules.copied().map(Callee::Module).collect();
        if !check.knows_every_run(loader.files, &module) {
            callees.push(Callee::Unavailable);
        }
        let directory = Directory {
            interest: *interest,
            ..Directory::new(module, settings)
        };
        built.add_driven(directories, directory, callees, Arc::new(check));
    }
}
