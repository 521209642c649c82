//! Chooses and reads a directory's files.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use tflint_parser::{FileKind, Parsed, Span, parse};

use crate::declare::declare;
use crate::files::{
    Entry, Files, MAX_FILE_BYTES, automatic_priority, classify, is_opentofu_file, opentofu_twin,
};
use crate::literal;
use crate::model::{
    BlockRef, Dialect, FileId, FileRole, Module, Place, ProviderConfig, Settings, SourceFile,
};
use crate::problem::{Problem, UnreadReason};
use crate::source::provider_address;
use crate::structure::values_problems;
use crate::trees::Trees;
use crate::version::{Version, VersionConstraint};

const LOCK_FILE: &str = ".terraform.lock.hcl";
/// Fewer are not worth handing to another thread.
const FILES_PER_TASK: usize = 4;

impl SourceFile {
    pub fn new(path: PathBuf, kind: FileKind, role: FileRole, bytes: Vec<u8>) -> Self {
        let Parsed { text, tree } = parse(bytes, kind);
        Self {
            path,
            kind,
            role,
            text,
            tree: Arc::new(tree),
        }
    }

    fn unread(path: PathBuf, kind: FileKind, role: FileRole) -> Arc<Self> {
        Arc::new(Self {
            path,
            kind,
            role,
            text: String::new(),
            tree: Arc::default(),
        })
    }
}

impl Module {
    /// Fails only when the directory cannot be listed. Without a `dialect`, a `.tofu` file or
    /// a lock file from its registry selects OpenTofu.
    pub fn load(
        files: &dyn Files,
        directory: &Path,
        dialect: Option<Dialect>,
    ) -> io::Result<Module> {
        Module::load_sharing(files, &Trees::default(), directory, dialect)
    }

    /// As [`Module::load`], without parsing a text that is among the `trees`.
    pub fn load_sharing(
        files: &dyn Files,
        trees: &Trees,
        directory: &Path,
        dialect: Option<Dialect>,
    ) -> io::Result<Module> {
        let mut entries = files.list(directory)?;
        entries.retain(|entry| !entry.is_directory);
        entries.sort_unstable_by(|left, right| left.name.cmp(&right.name));
        let opentofu_files: FxHashSet<&[u8]> = entries
            .iter()
            .filter(|entry| is_opentofu_file(&entry.name) && classify(&entry.name).is_some())
            .map(|entry| entry.name.as_encoded_bytes())
            .collect();
        let has_lock_file = entries.iter().any(|entry| entry.name == LOCK_FILE);
        let lock = match has_lock_file {
            true => LockFile::read(files, &directory.join(LOCK_FILE)),
            false => LockFile::default(),
        };
        let guess = if opentofu_files.is_empty() && !lock.is_of_opentofu {
            Dialect::Terraform
        } else {
            Dialect::OpenTofu
        };
        let mut module = Module {
            directory: directory.to_owned(),
            dialect: dialect.unwrap_or(guess),
            dialect_is_chosen: dialect.is_some(),
            ..Module::default()
        };

        let (mut automatic, mut wanted) = (Vec::new(), Vec::new());
        for Entry { name, .. } in &entries {
            let Some((kind, role)) = classify(name) else {
                continue;
            };
            if role == FileRole::Values {
                let Some(priority) = automatic_priority(name) else {
                    continue;
                };
                automatic.push((priority, FileId(wanted.len() as u32)));
            } else if !is_read_by(module.dialect, name, &opentofu_files) {
                continue;
            }
            wanted.push((directory.join(name), kind, role));
        }
        let read = |(path, kind, role): (PathBuf, _, _)| match files.read(&path, MAX_FILE_BYTES) {
            Ok(bytes) => (trees.file(path, kind, role, bytes), None),
            Err(reason) => (SourceFile::unread(path, kind, role), Some(reason)),
        };
        let tasks = wanted
            .into_par_iter()
            .with_min_len(FILES_PER_TASK)
            .with_max_len(2 * FILES_PER_TASK);
        for (file, unread) in tasks.map(read).collect::<Vec<_>>() {
            module.add_file(file, unread);
        }
        automatic.sort_unstable();
        module.automatic_values = automatic.into_iter().map(|(_, id)| id).collect();
        module.settings.locked_providers = lock.providers;
        Ok(declare(module))
    }

    /// A test file as a module that declares nothing, in the language of the module that it tests.
    pub fn of_test(
        path: &Path,
        bytes: Result<Vec<u8>, UnreadReason>,
        tested: Option<&Module>,
        dialect: Option<Dialect>,
    ) -> Module {
        let is_for_opentofu = path.file_name().is_some_and(is_opentofu_file);
        let dialect = is_for_opentofu.then_some(Dialect::OpenTofu).or(dialect);
        let release = tested.map(|tested| tested.settings.required_version.clone());
        let mut module = Module {
            directory: path.parent().unwrap_or(path).to_owned(),
            dialect: dialect
                .or(tested.map(|tested| tested.dialect))
                .unwrap_or_default(),
            dialect_is_chosen: dialect.is_some(),
            inherited_release: release.unwrap_or_default(),
            ..Module::default()
        };
        let path = path.to_owned();
        match bytes {
            Ok(bytes) => {
                let file = SourceFile::new(path, FileKind::Native, FileRole::External, bytes);
                module.add_file(Arc::new(file), None)
            }
            Err(reason) => {
                let file = SourceFile::unread(path, FileKind::Native, FileRole::External);
                module.add_file(file, Some(reason))
            }
        };
        declare(module)
    }

    /// Whether the directory has a configuration file, and not just values.
    pub fn has_configuration(&self) -> bool {
        self.files.iter().any(|file| file.role.is_configuration())
    }

    /// Whether a configuration file could not be read to its end.
    pub fn has_unread_files(&self) -> bool {
        let broken = self
            .file_ids()
            .filter(|id| !self.file(*id).tree.errors.is_empty());
        let mut unread = self.unread_files().chain(broken);
        unread.any(|id| self.file(id).role.is_configuration())
    }

    /// Whether another tool adds files that may declare anything.
    pub fn has_unknown_files(&self) -> bool {
        self.has_unknown_files
    }

    /// The module as it is once another tool has added files that may declare anything.
    pub fn with_unknown_files(mut self) -> Module {
        self.has_unknown_files = true;
        self.with_replaced_files(&[])
    }

    /// Adds a file whose role is [`FileRole::Values`], and its problems. It does not join `automatic_values`.
    pub fn add_values(&mut self, file: Arc<SourceFile>) -> FileId {
        let id = self.next_file_id();
        self.problems
            .extend(values_problems(id, &file).map(Problem::Structure));
        self.files.push(file);
        id
    }

    /// Adds a tfvars file that could not be read, so that a finding can name it.
    pub fn add_unread_values(
        &mut self,
        path: PathBuf,
        kind: FileKind,
        reason: UnreadReason,
    ) -> FileId {
        self.add_file(
            SourceFile::unread(path, kind, FileRole::Values),
            Some(reason),
        )
    }

    /// The module under a caller that runs in this dialect, on these releases.
    pub fn inheriting(&self, dialect: Dialect, release: VersionConstraint) -> Module {
        declare(Module {
            dialect,
            inherited_release: release,
            ..self.undeclared(&[])
        })
    }

    /// Its `backend` and `cloud` blocks. Those of an override file come last.
    pub fn backends(&self) -> impl Iterator<Item = BlockRef> {
        self.settings.blocks.iter().flat_map(|settings| {
            let nested = settings.block.body.blocks.iter();
            let backends =
                nested.filter(|block| matches!(block.kind.text.as_str(), "backend" | "cloud"));
            backends.map(|block| BlockRef {
                file: settings.file,
                block: block.clone(),
            })
        })
    }

    /// The module as it would be with these files. Nothing is read or parsed, and every [`FileId`] keeps its meaning.
    pub fn with_replaced_files(&self, replacements: &[(FileId, Arc<SourceFile>)]) -> Module {
        declare(self.undeclared(replacements))
    }

    /// All that is known of the module before its files are looked into.
    fn undeclared(&self, replacements: &[(FileId, Arc<SourceFile>)]) -> Module {
        let mut files = self.files.clone();
        for (id, file) in replacements {
            files[id.0 as usize] = Arc::clone(file);
        }
        let is_still_unread = |problem: &&Problem| match problem {
            Problem::Unread { place, .. } => replacements.iter().all(|(id, _)| *id != place.file),
            Problem::Structure(_) => false,
        };
        Module {
            directory: self.directory.clone(),
            inherited_release: self.inherited_release.clone(),
            dialect: self.dialect,
            dialect_is_chosen: self.dialect_is_chosen,
            has_unknown_files: self.has_unknown_files,
            files,
            settings: Settings {
                locked_providers: self.settings.locked_providers.clone(),
                ..Settings::default()
            },
            automatic_values: self.automatic_values.clone(),
            problems: self
                .problems
                .iter()
                .filter(is_still_unread)
                .cloned()
                .collect(),
            ..Module::default()
        }
    }

    fn add_file(&mut self, file: Arc<SourceFile>, unread: Option<UnreadReason>) -> FileId {
        let id = self.next_file_id();
        if let Some(reason) = unread {
            let place = Place {
                file: id,
                span: Span::default(),
            };
            let path = file.path.clone();
            self.problems.push(Problem::Unread {
                place,
                path,
                reason,
            });
        }
        self.files.push(file);
        id
    }

    pub(crate) fn unread_files(&self) -> impl Iterator<Item = FileId> {
        self.problems.iter().filter_map(|problem| match problem {
            Problem::Unread { place, .. } => Some(place.file),
            Problem::Structure(_) => None,
        })
    }

    fn next_file_id(&self) -> FileId {
        FileId(self.files.len() as u32)
    }
}

impl ProviderConfig {
    /// An empty block only stands for a configuration that a caller passes.
    pub fn is_configured(&self) -> bool {
        !self.arguments.is_empty() || !self.blocks.is_empty()
    }
}

fn is_read_by(dialect: Dialect, name: &OsStr, opentofu_files: &FxHashSet<&[u8]>) -> bool {
    match dialect {
        Dialect::Terraform => !is_opentofu_file(name),
        Dialect::OpenTofu => {
            opentofu_twin(name).is_none_or(|twin| !opentofu_files.contains(twin.as_slice()))
        }
    }
}

#[derive(Default)]
struct LockFile {
    providers: Vec<(SmolStr, Version)>,
    is_of_opentofu: bool,
}

impl LockFile {
    /// It is generated, so whatever cannot be read in it is just left out.
    fn read(files: &dyn Files, path: &Path) -> LockFile {
        let bytes = files.read(path, MAX_FILE_BYTES).unwrap_or_default();
        let tree = parse(bytes, FileKind::Native).tree;
        let mut lock = LockFile::default();
        for block in tree.body.blocks_named("provider") {
            let source = block.labels.first().map_or("", |label| &label.text);
            let version = block.body.attribute("version");
            let version = version.and_then(|version| literal::text(tree.expr(version.value)));
            let version = version.and_then(|text| Version::parse(text));
            lock.providers.extend(provider_address(source).zip(version));
            lock.is_of_opentofu |= source.starts_with("registry.opentofu.org/");
        }
        lock
    }
}
