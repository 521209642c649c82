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
use crate::model::{Dialect, FileId, FileRole, Module, Place, Settings, SourceFile};
use crate::problem::Problem;
use crate::source::provider_address;
use crate::structure::values_problems;
use crate::trees::Trees;
use crate::version::Version;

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
}

impl Module {
    /// Fails only when the directory cannot be listed. Without a `dialect`, a `.tofu` file selects OpenTofu.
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
        let guess = if opentofu_files.is_empty() {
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
            Err(reason) => (
                Arc::new(SourceFile {
                    path,
                    kind,
                    role,
                    text: String::new(),
                    tree: Arc::default(),
                }),
                Some(reason),
            ),
        };
        let tasks = wanted
            .into_par_iter()
            .with_min_len(FILES_PER_TASK)
            .with_max_len(2 * FILES_PER_TASK);
        for (file, unread) in tasks.map(read).collect::<Vec<_>>() {
            let place = Place {
                file: module.next_file_id(),
                span: Span::default(),
            };
            module.problems.extend(unread.map(|reason| Problem::Unread {
                place,
                path: file.path.clone(),
                reason,
            }));
            module.files.push(file);
        }
        automatic.sort_unstable();
        module.automatic_values = automatic.into_iter().map(|(_, id)| id).collect();
        if entries.iter().any(|entry| entry.name == LOCK_FILE) {
            module.settings.locked_providers = locked_providers(files, &directory.join(LOCK_FILE));
        }
        Ok(declare(module))
    }

    /// Whether the directory has a configuration file, and not just values.
    pub fn has_configuration(&self) -> bool {
        self.files.iter().any(|file| file.role != FileRole::Values)
    }

    /// Adds a file whose role is [`FileRole::Values`], and its problems. It does not join `automatic_values`.
    pub fn add_values(&mut self, file: Arc<SourceFile>) -> FileId {
        let id = self.next_file_id();
        self.problems
            .extend(values_problems(id, &file).map(Problem::Structure));
        self.files.push(file);
        id
    }

    /// The module as it would be with these files. Nothing is read or parsed, and every [`FileId`] keeps its meaning.
    pub fn with_replaced_files(&self, replacements: &[(FileId, Arc<SourceFile>)]) -> Module {
        let mut files = self.files.clone();
        for (id, file) in replacements {
            files[id.0 as usize] = Arc::clone(file);
        }
        let is_still_unread = |problem: &&Problem| match problem {
            Problem::Unread { place, .. } => replacements.iter().all(|(id, _)| *id != place.file),
            Problem::Structure(_) => false,
        };
        declare(Module {
            directory: self.directory.clone(),
            dialect: self.dialect,
            dialect_is_chosen: self.dialect_is_chosen,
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
        })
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

fn is_read_by(dialect: Dialect, name: &OsStr, opentofu_files: &FxHashSet<&[u8]>) -> bool {
    match dialect {
        Dialect::Terraform => !is_opentofu_file(name),
        Dialect::OpenTofu => {
            opentofu_twin(name).is_none_or(|twin| !opentofu_files.contains(twin.as_slice()))
        }
    }
}

/// The lock file is generated, so whatever cannot be read in it is just left out.
fn locked_providers(files: &dyn Files, path: &Path) -> Vec<(SmolStr, Version)> {
    let tree = parse(
        files.read(path, MAX_FILE_BYTES).unwrap_or_default(),
        FileKind::Native,
    )
    .tree;
    let providers = tree.body.blocks_named("provider").filter_map(|block| {
        let version = literal::text(tree.expr(block.body.attribute("version")?.value))?;
        Some((
            provider_address(&block.labels.first()?.text)?,
            Version::parse(version)?,
        ))
    });
    providers.collect()
}
