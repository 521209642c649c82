//! From the paths of a request to batches of modules that can be checked on their own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use tflint_module::{FileRole, classify, normalize};
use tflint_report::RunError;
use tflint_walk::Recursion;

use crate::Loader;
use crate::prescan::{Prescan, Prescanned, prescan};
use crate::sets::Sets;

/// Past this much text, files are read again when their turn comes, so that memory does not follow the repository.
const MAX_KEPT_BYTES: usize = 16 << 20;

/// Why a module is loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    /// It is called by one that is of interest.
    Callee,
    /// It calls a module that a file argument stands for. Only what involves that module is shown.
    Caller,
    Asked,
}

/// Modules that are connected by calls or linked files.
#[derive(Default)]
pub struct Batch {
    pub modules: Vec<(PathBuf, Interest)>,
    /// Tfvars files that belong to no module, checked for syntax alone.
    pub loose_files: Vec<PathBuf>,
    pub bytes: usize,
    pub prescanned: Prescanned,
}

#[derive(Default)]
struct Selection {
    asked: BTreeSet<PathBuf>,
    /// Those of `asked` whose callers are wanted.
    changed: BTreeSet<PathBuf>,
    loose_files: Vec<PathBuf>,
    links: BTreeSet<PathBuf>,
    errors: Vec<RunError>,
}

/// The largest batch comes first.
pub fn batches(
    loader: &Loader,
    paths: &[PathBuf],
    recursion: Recursion,
) -> (Vec<Batch>, Vec<RunError>) {
    let mut selection = Selection::default();
    paths
        .iter()
        .for_each(|path| selection.add(loader, path, recursion));
    let Selection {
        asked,
        changed,
        loose_files,
        mut links,
        errors,
    } = selection;
    let mut candidates = asked.clone();
    if !changed.is_empty() {
        let repository = loader
            .settings
            .walk(loader.settings.root(), Recursion::Subdirectories);
        candidates.extend(repository.modules);
        links.extend(repository.links);
    }
    let candidates: Vec<PathBuf> = candidates.into_iter().collect();
    let mut linked: FxHashMap<&Path, Vec<PathBuf>> = FxHashMap::default();
    let target = |link: &PathBuf| Some(loader.files.resolve(link)?.parent()?.to_owned());
    for (link, target) in links
        .iter()
        .zip(links.par_iter().map(target).collect::<Vec<_>>())
    {
        linked
            .entry(link.parent().unwrap_or(link))
            .or_default()
            .extend(target);
    }
    let kept_bytes = AtomicUsize::new(0);
    let consider = |directory: &PathBuf| {
        let mut prescan = if candidates.len() > 1 {
            prescan(loader.files, directory)
        } else {
            Prescan::default()
        };
        let mut neighbours = std::mem::take(&mut prescan.callees);
        neighbours.extend_from_slice(linked.get(directory.as_path()).map_or(&[], Vec::as_slice));
        let interest = match asked.contains(directory) {
            true => Interest::Asked,
            false => neighbours
                .iter()
                .any(|it| changed.contains(it))
                .then_some(Interest::Caller)?,
        };
        prescan
            .contents
            .take_if(|_| kept_bytes.fetch_add(prescan.bytes, Ordering::Relaxed) > MAX_KEPT_BYTES);
        Some((neighbours, (directory.clone(), interest, prescan)))
    };
    let (neighbours, members): (Vec<_>, Vec<_>) = candidates
        .par_iter()
        .with_max_len(1)
        .filter_map(consider)
        .unzip();
    let mut sets = Sets::default();
    for ((directory, ..), neighbours) in members.iter().zip(&neighbours) {
        neighbours
            .iter()
            .for_each(|neighbour| sets.unite(directory, neighbour));
    }
    let homes: Vec<usize> = members
        .iter()
        .map(|(directory, ..)| sets.find(directory))
        .collect();
    let real = Arc::new(
        candidates
            .into_iter()
            .map(PathBuf::into_os_string)
            .collect::<FxHashSet<_>>(),
    );
    let mut by_set: BTreeMap<usize, Batch> = BTreeMap::new();
    for ((directory, interest, prescan), home) in members.into_iter().zip(homes) {
        let batch = by_set.entry(home).or_insert_with(|| Batch {
            prescanned: Prescanned::new(real.clone()),
            ..Batch::default()
        });
        batch.prescanned.keep(&directory, prescan.contents);
        batch.modules.push((directory, interest));
        batch.bytes += prescan.bytes;
    }
    let mut batches: Vec<Batch> = by_set.into_values().collect();
    batches.extend((!loose_files.is_empty()).then(|| Batch {
        loose_files,
        ..Batch::default()
    }));
    batches.sort_by_key(|batch| std::cmp::Reverse(batch.bytes));
    (batches, errors)
}

impl Selection {
    fn add(&mut self, loader: &Loader, path: &Path, recursion: Recursion) {
        let (files, settings) = (loader.files, loader.settings);
        let path = settings.working_directory().join(path);
        if let Some(directory) = files.resolve(&path).filter(|real| real.is_dir()) {
            let found = settings.walk(&directory, recursion);
            if found.modules.is_empty() && found.errors.is_empty() {
                self.errors.push(RunError::at(
                    normalize(&path),
                    "this directory holds no Terraform file (.tf, .tf.json or .tofu)",
                ));
            }
            self.asked.extend(found.modules);
            self.links.extend(found.links);
            return self.errors.extend(found.errors);
        }
        // A linked file belongs to the module that holds the link, so only the directory is resolved.
        let directory = path.parent().and_then(|parent| files.resolve(parent));
        let entries = directory
            .as_ref()
            .and_then(|directory| files.list(directory).ok())
            .unwrap_or_default();
        let name = path
            .file_name()
            .filter(|name| entries.iter().any(|entry| entry.name == *name));
        let Some((directory, name)) = directory.zip(name) else {
            return self
                .errors
                .push(RunError::at(normalize(&path), "no such file or directory"));
        };
        let file = directory.join(name);
        if settings.is_excluded(&file) {
            return;
        }
        let is_module = entries.iter().any(|it| {
            !it.is_directory && classify(&it.name).is_some_and(|(_, role)| role != FileRole::Values)
        });
        match classify(name) {
            Some((_, FileRole::Values)) => {
                let mut owners = settings.modules_for_values(&file);
                owners.extend(
                    (is_module && is_automatic(&name.to_string_lossy())).then_some(directory),
                );
                if owners.is_empty() {
                    self.loose_files.push(file);
                }
                self.asked.extend(owners);
            }
            _ if is_module => {
                self.changed.insert(directory.clone());
                self.asked.insert(directory);
            }
            _ => {}
        }
    }
}

pub fn is_automatic(name: &str) -> bool {
    let name = name.strip_suffix(".json").unwrap_or(name);
    name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
}
