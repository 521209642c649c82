//! The program in which a unit's files are evaluated.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use tflint_infer::{Environment, Focus, ModuleId, Ownership, Program};
use tflint_module::{FileId, FileRole, Files, MAX_FILE_BYTES, Module, SourceFile};
use tflint_parser::FileKind;

pub(crate) enum Host<'a> {
    /// A program of one module, which gains each file that is asked for.
    Discovering {
        program: Box<Program<'a>>,
        cache: &'a FileCache<'a>,
    },
    /// The program being checked, whose module `id` has the files that were discovered.
    Checking {
        program: &'a Program<'a>,
        id: ModuleId,
    },
}

/// Parses a file once, however many units read it.
pub(crate) struct FileCache<'a> {
    files: &'a dyn Files,
    repository: &'a Path,
    parsed: Mutex<FxHashMap<PathBuf, Option<Arc<SourceFile>>>>,
}

impl<'a> Host<'a> {
    pub fn discovering(environment: Environment<'a>, cache: &'a FileCache<'a>) -> Self {
        Host::Discovering {
            program: Box::new(program_of(environment, Vec::new())),
            cache,
        }
    }

    pub fn program(&self) -> &Program<'a> {
        match self {
            Host::Discovering { program, .. } => program,
            Host::Checking { program, .. } => program,
        }
    }

    pub fn id(&self) -> ModuleId {
        match self {
            Host::Discovering { .. } => ModuleId(0),
            Host::Checking { id, .. } => *id,
        }
    }

    pub fn module(&self) -> &Module {
        self.program().module(self.id())
    }

    pub fn files(&self) -> &'a dyn Files {
        self.program().environment.files
    }

    pub fn source(&self, file: FileId) -> Arc<SourceFile> {
        self.module().files[file.0 as usize].clone()
    }

    /// `None` for a file that cannot be read, or lies outside the repository.
    pub fn open(&mut self, path: &Path, role: FileRole) -> Option<FileId> {
        let module = self.module();
        if let Some(known) = module.file_ids().find(|id| module.file(*id).path == path) {
            return Some(known);
        }
        let mut sources = module.files.clone();
        let Host::Discovering { program, cache } = self else {
            return None;
        };
        let id = FileId(sources.len() as u32);
        sources.push(cache.file(path, role)?);
        **program = program_of(program.environment.clone(), sources);
        Some(id)
    }
}

fn program_of(environment: Environment<'_>, files: Vec<Arc<SourceFile>>) -> Program<'_> {
    let mut module = Module::default();
    module.files = files;
    let unit = tflint_infer::Unit {
        module: Arc::new(module),
        callees: Vec::new(),
        value_sets: Vec::new(),
        ownership: Ownership::Local,
        distant_providers: Vec::new(),
        focus: Focus::Everything,
    };
    Program::new(environment, vec![unit])
}

impl<'a> FileCache<'a> {
    pub fn new(files: &'a dyn Files, repository: &'a Path) -> Self {
        FileCache {
            files,
            repository,
            parsed: Mutex::default(),
        }
    }

    fn file(&self, path: &Path, role: FileRole) -> Option<Arc<SourceFile>> {
        let parsed = || self.parsed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = parsed().get(path) {
            return known.clone();
        }
        let file = self.parse(path, role);
        parsed().insert(path.to_owned(), file.clone());
        file
    }

    fn parse(&self, path: &Path, role: FileRole) -> Option<Arc<SourceFile>> {
        let is_json = path.extension().is_some_and(|ending| ending == "json");
        let kind = match (is_json, role) {
            (false, _) => FileKind::Native,
            (true, FileRole::Values) => FileKind::JsonValues,
            (true, _) => return None,
        };
        if !self.files.resolve(path)?.starts_with(self.repository) {
            return None;
        }
        let bytes = self.files.read(path, MAX_FILE_BYTES).ok()?;
        let source = SourceFile::new(path.to_owned(), kind, role, bytes);
        Some(Arc::new(source))
    }
}
