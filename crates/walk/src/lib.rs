//! Finds the module directories under a path.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use ignore::{WalkBuilder, WalkState};
use rustc_hash::FxHashSet;
use tflint_module::{FileRole, classify, is_test_file};
use tflint_report::RunError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recursion {
    Subdirectories,
    TopOnly,
}

#[derive(Default)]
pub struct Walk {
    pub modules: BTreeSet<PathBuf>,
    /// Configuration and tfvars files that are links.
    pub links: BTreeSet<PathBuf>,
    /// The files from which Terragrunt starts.
    pub terragrunt_files: BTreeSet<PathBuf>,
    /// Tfvars files, and those for `-backend-config`.
    pub values_files: BTreeSet<PathBuf>,
    pub test_files: BTreeSet<PathBuf>,
    pub errors: Vec<RunError>,
}

impl Walk {
    pub fn extend(&mut self, other: Walk) {
        self.modules.extend(other.modules);
        self.links.extend(other.links);
        self.terragrunt_files.extend(other.terragrunt_files);
        self.values_files.extend(other.values_files);
        self.test_files.extend(other.test_files);
        self.errors.extend(other.errors);
    }
}

/// Skips hidden, git-ignored and excluded directories, and does not follow links to directories.
pub fn walk(
    start: &Path,
    recursion: Recursion,
    repository: &Path,
    is_excluded: &(dyn Fn(&Path) -> bool + Sync),
) -> Walk {
    let is_in_git = repository.join(".git").exists();
    let mut builder = WalkBuilder::new(start);
    builder
        .ignore(false)
        .git_global(false)
        .require_git(is_in_git)
        .parents(is_in_git)
        .threads(rayon::current_num_threads())
        .max_depth((recursion == Recursion::TopOnly).then_some(1));
    // Paths are slow to compare, and their bytes are not.
    let (found, modules) = (
        Mutex::new(Walk::default()),
        Mutex::new(FxHashSet::<OsString>::default()),
    );
    let found_so_far = || found.lock().unwrap_or_else(PoisonError::into_inner);
    let visit = |entry: Result<ignore::DirEntry, ignore::Error>| {
        match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_dir()) => {
                if entry.depth() > 0 && is_excluded(entry.path()) {
                    return WalkState::Skip;
                }
            }
            Ok(entry)
                if classify(entry.file_name())
                    .is_some_and(|(_, role)| role != FileRole::Values) =>
            {
                if let Some(directory) = entry.path().parent() {
                    let mut modules = modules.lock().unwrap_or_else(PoisonError::into_inner);
                    if !modules.contains(directory.as_os_str()) {
                        modules.insert(directory.into());
                    }
                }
                if entry.path_is_symlink() {
                    found_so_far().links.insert(entry.into_path());
                }
            }
            Ok(entry) if is_values_file(&entry) && !is_excluded(entry.path()) => {
                let mut found = found_so_far();
                if entry.path_is_symlink() {
                    found.links.insert(entry.path().to_owned());
                }
                found.values_files.insert(entry.into_path());
            }
            Ok(entry) if is_terragrunt_file(entry.file_name()) => {
                found_so_far().terragrunt_files.insert(entry.into_path());
            }
            Ok(entry) if is_test_file(entry.file_name()) => {
                found_so_far().test_files.insert(entry.into_path());
            }
            Ok(_) => {}
            Err(error) => found_so_far().errors.extend(unreadable(&error, start)),
        }
        WalkState::Continue
    };
    // Starting threads costs more than walking a small tree.
    let mut serial = builder.build();
    const SMALL_TREE_ENTRIES: usize = 64;
    let first: Vec<_> = serial.by_ref().take(SMALL_TREE_ENTRIES).collect();
    let is_plain =
        |entry: &Result<ignore::DirEntry, _>| entry.as_ref().is_ok_and(|it| it.depth() < 2);
    if first.len() < SMALL_TREE_ENTRIES && first.iter().all(is_plain) {
        first.into_iter().for_each(|entry| _ = visit(entry));
    } else {
        builder.build_parallel().run(|| Box::new(visit));
    }
    let modules = modules
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
        .into_iter()
        .map(PathBuf::from)
        .collect();
    Walk {
        modules,
        ..found.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether Terragrunt starts from a file of this name.
pub fn is_terragrunt_file(name: &OsStr) -> bool {
    name == "terragrunt.hcl" || name == "terragrunt.stack.hcl" || name == "terragrunt.hcl.json"
}

fn is_values_file(entry: &ignore::DirEntry) -> bool {
    let is_backend = entry
        .path()
        .extension()
        .is_some_and(|ending| ending == "tfbackend");
    let is_values = classify(entry.file_name()).is_some_and(|(_, role)| role == FileRole::Values);
    (is_backend || is_values)
        && entry
            .file_type()
            .is_some_and(|kind| kind.is_file() || kind.is_symlink())
}

/// A `.gitignore` line that is not a valid pattern is git's business, so only I/O errors count.
fn unreadable(error: &ignore::Error, start: &Path) -> Option<RunError> {
    let path = match error {
        ignore::Error::WithDepth { err, .. } => return unreadable(err, start),
        ignore::Error::WithPath { path, .. } => path,
        _ => start,
    };
    Some(RunError::at(
        path,
        format!("cannot read this directory: {}", error.io_error()?.kind()),
    ))
}

/// The git top level at or above `directory`, else `directory` itself.
pub fn repository_root(directory: &Path) -> PathBuf {
    directory
        .ancestors()
        .find(|it| it.join(".git").exists())
        .unwrap_or(directory)
        .to_owned()
}
