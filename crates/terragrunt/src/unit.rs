//! What is known of a unit before any module is loaded.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use tflint_module::{FileRole, Module, SourceFile};

use crate::completion::Completion;
use crate::source::Source;

/// A unit's place in its [`Repository`](crate::Repository).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct UnitId(pub(crate) usize);

pub struct Unit {
    pub kind: UnitKind,
    /// Where Terragrunt runs it. That of a stack's unit does not exist until the stack is generated.
    pub directory: PathBuf,
    /// Its own file, and those that it includes or reads.
    pub files: Vec<Arc<SourceFile>>,
    /// What it reads with `file` and its kin.
    pub data_files: Vec<PathBuf>,
    pub source: Source,
    pub completion: Arc<Completion>,
    /// The units whose outputs it reads, each with the directory that it names.
    pub producers: Vec<(PathBuf, UnitId)>,
    pub gaps: Vec<Gap>,
    pub(crate) entry: Entry,
    /// Those of its source.
    pub(crate) spellings: Vec<String>,
    /// The directories of the units that it waits for, and that wait for it.
    pub(crate) cycle: FxHashSet<PathBuf>,
    /// The directories that it waits for, and that are units, on disk or in a stack.
    pub(crate) known_dependencies: FxHashSet<PathBuf>,
    /// Those of its files that serve only units of its module.
    pub(crate) dedicated_files: FxHashSet<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitKind {
    Unit,
    /// A `terragrunt.stack.hcl`.
    Stack,
    /// A file that is not run where it lies: a catalog's unit, or a parent that nothing includes.
    Template,
}

/// The file with which reading starts.
#[derive(Clone)]
pub(crate) struct Entry {
    /// Where the outermost file lies.
    pub path: PathBuf,
    /// If that is a stack, the block that leads on, by its place in each stack's file.
    pub blocks: Vec<usize>,
}

/// Something about a unit that was not understood.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    pub path: PathBuf,
    pub reason: GapReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GapReason {
    /// It lies outside the repository, is too large, or is JSON.
    UnreadFile,
    UnknownInclude,
    UnknownSource,
    UnknownInputs,
    UnknownGeneration,
    Template,
    /// A stack's unit is remote, computed, repeated or overridden.
    UnknownComponent,
    Limit,
}

impl Unit {
    /// Its files, as a module that declares nothing.
    pub fn module(&self) -> Module {
        let mut module = Module::default();
        module.directory = self.home();
        for file in &self.files {
            if file.role == FileRole::Values {
                module.add_values(file.clone());
            } else {
                module.files.push(file.clone());
            }
        }
        module
    }

    /// The `terragrunt.hcl` on disk that it starts from, or the outermost stack's file.
    pub fn entry_file(&self) -> &Path {
        &self.entry.path
    }

    /// The files of the repository that decide what it adds to its module.
    pub fn generating_files(&self) -> impl Iterator<Item = &Path> {
        let generates =
            |file: &&Arc<SourceFile>| file.tree.body.blocks_named("generate").count() > 0;
        let generators = self.files.iter().filter(generates);
        let generators = generators.map(|file| file.path.as_path());
        generators.chain(self.completion.copied_files())
    }

    /// The directory that stands for it on disk: its own, or its stack's.
    pub fn home(&self) -> PathBuf {
        let path = &self.entry.path;
        path.parent().unwrap_or(path).to_owned()
    }
}
