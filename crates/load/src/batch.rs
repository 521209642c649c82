//! Which modules must be loaded so that those asked for get the verdict of a whole run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use tflint_terragrunt::{Repository, UnitId};
use tflint_tftest::TestFile;

use crate::between_roots::Matches;
use crate::graph::{EdgeKind, NodeId, RepositoryGraph};
use crate::prescan::{Contents, Prescanned};
use crate::sets::Sets;

/// Why a module is loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    /// Another one needs its outputs.
    Callee,
    /// It depends on one of those below, directly or not. Only what involves an asked module is shown.
    Caller,
    /// It holds a file of an asked module, through a link. What it says of that file is shown.
    /// Or an asked test runs it, or it may read an asked data file.
    Sharer,
    Asked,
}

/// Modules that can be checked without any other, apart from those that they call.
#[derive(Default)]
pub struct Batch {
    /// By path.
    pub modules: Vec<(PathBuf, Interest)>,
    pub units: Vec<(UnitId, Interest)>,
    pub tests: Vec<(Arc<TestFile>, Interest)>,
    /// All of the repository's units, of which `units` are some.
    pub terragrunt: Arc<Repository>,
    /// Tfvars files that belong to no module, checked for syntax alone.
    pub loose_files: Vec<PathBuf>,
    /// The real paths of the files to which some other directory links.
    pub link_targets: FxHashSet<PathBuf>,
    /// The data files that were asked for, with links resolved.
    pub named_data: Arc<[PathBuf]>,
    pub matches: Arc<Matches>,
    pub bytes: usize,
    pub prescanned: Prescanned,
}

impl Batch {
    /// These modules, with no regard for the rest of the repository.
    pub fn of_modules(directories: &[PathBuf]) -> Batch {
        let asked = |directory: &PathBuf| (directory.clone(), Interest::Asked);
        Batch {
            modules: directories.iter().map(asked).collect(),
            ..Batch::default()
        }
    }

    pub fn of_loose_files(loose_files: Vec<PathBuf>) -> Batch {
        Batch {
            loose_files,
            ..Batch::default()
        }
    }
}

impl RepositoryGraph {
    /// The batch that checks one module.
    pub fn batch_for(&mut self, directory: &Path) -> Batch {
        let asked = self.add(directory);
        self.one_batch(&[asked])
    }

    /// The batch that checks the Terragrunt units which read a file, or the modules to which it is
    /// matched. `None` if there are none.
    pub fn batch_of_readers(&self, file: &Path) -> Option<Batch> {
        let file = self.find(file)?;
        let readers = self.dependents(file, EdgeKind::TerragruntFile);
        let units = readers.filter(|id| self[*id].unit.is_some());
        let asked: Vec<NodeId> = units
            .chain(self.dependents(file, EdgeKind::Values))
            .collect();
        (!asked.is_empty()).then(|| self.one_batch(&asked))
    }

    pub(crate) fn one_batch(&self, asked: &[NodeId]) -> Batch {
        let mut batch = Batch::default();
        for (id, interest) in self.interests(asked, &[]) {
            self.join(&mut batch, id, interest);
        }
        batch
    }

    /// The batches that check these modules, the largest first.
    pub(crate) fn batches(
        &self,
        asked: &[NodeId],
        named_data: Arc<[PathBuf]>,
        mut kept: FxHashMap<NodeId, Contents>,
    ) -> Vec<Batch> {
        let interests = self.interests(asked, &named_data);
        let mut sets = Sets::default();
        for (id, _) in &interests {
            for (kind, dependency) in &self[*id].outgoing {
                if *kind != EdgeKind::Values {
                    sets.unite(&self[*id].path, &self[*dependency].path);
                }
            }
        }
        let paths = interests.iter().map(|(id, _)| self[*id].path.clone());
        let real_directories: Arc<_> = Arc::new(paths.map(PathBuf::into_os_string).collect());
        let mut by_set: BTreeMap<usize, Batch> = BTreeMap::new();
        for (id, interest) in interests {
            let directory = &self[id].path;
            let batch = by_set.entry(sets.find(directory)).or_insert_with(|| Batch {
                prescanned: Prescanned::new(Arc::clone(&real_directories)),
                named_data: named_data.clone(),
                ..Batch::default()
            });
            batch.prescanned.keep(directory, kept.remove(&id));
            self.join(batch, id, interest);
        }
        let mut batches: Vec<Batch> = by_set.into_values().collect();
        batches.sort_by_key(|batch| std::cmp::Reverse(batch.bytes));
        batches
    }

    /// By path. An ignored module on the way from a caller is listed as a callee.
    fn interests(&self, asked: &[NodeId], named_data: &[PathBuf]) -> Vec<(NodeId, Interest)> {
        let mut interests = FxHashMap::default();
        let mut shared_files = FxHashSet::default();
        for &id in asked {
            interests.insert(id, Interest::Asked);
            shared_files.extend(self.dependencies(id, EdgeKind::LinkedFile));
        }
        // A module is judged as in a whole run only together with its callers.
        for &test in asked.iter().filter(|id| self[**id].test.is_some()) {
            let modules = self.dependencies(test, EdgeKind::Call);
            for module in modules.filter(|module| self[*module].is_walked) {
                interests.entry(module).or_insert(Interest::Sharer);
            }
        }
        if !named_data.is_empty() {
            for id in self
                .node_ids()
                .filter(|id| self[*id].decodes && self[*id].is_walked)
            {
                interests.entry(id).or_insert(Interest::Sharer);
            }
        }
        for file in shared_files {
            for holder in self.dependents(file, EdgeKind::LinkedFile) {
                if self[holder].is_walked {
                    interests.entry(holder).or_insert(Interest::Sharer);
                }
            }
        }
        for id in self.with_dependents(interests.keys().copied().collect()) {
            interests.entry(id).or_insert(match self[id].is_walked {
                true => Interest::Caller,
                false => Interest::Callee,
            });
        }
        let mut interests: Vec<_> = interests.into_iter().collect();
        interests.sort_by_key(|(id, _)| self[*id].path.as_os_str());
        interests
    }

    fn join(&self, batch: &mut Batch, id: NodeId, interest: Interest) {
        if interest == Interest::Callee {
            return;
        }
        batch.matches = self.matches.clone();
        batch.terragrunt = self.terragrunt.clone();
        if let Some(test) = &self[id].test {
            return batch.tests.push((test.clone(), interest));
        }
        if let Some(unit) = self[id].unit {
            return batch.units.push((unit, interest));
        }
        let shared_files = self.dependencies(id, EdgeKind::LinkedFile);
        batch
            .link_targets
            .extend(shared_files.map(|file| self[file].path.clone()));
        batch.modules.push((self[id].path.clone(), interest));
        batch.bytes += self[id].bytes;
    }
}
