//! The edges of the repository graph that no `source` spells out: tfvars files and state reads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tflint_module::{Files, classify};
use tflint_settings::Settings;
use tflint_walk::Walk;

use crate::graph::{EdgeKind, NodeId, RepositoryGraph};
use crate::state_links::{StateLinks, StateNode, link_states};
use crate::values_files::{Layout, ValuesProposals, is_backend_file};

/// What the graph has found out about the whole repository, and every batch may need.
#[derive(Default)]
pub struct Matches {
    pub(crate) states: StateLinks,
    pub(crate) values: ValuesProposals,
}

impl RepositoryGraph {
    pub(crate) fn add_matches(&mut self, settings: &Settings, files: &dyn Files, walk: &Walk) {
        let layout = Layout::new(&walk.modules);
        self.matches = Arc::new(Matches {
            values: self.add_values(settings, files, walk, &layout),
            states: self.add_states(settings, files, walk, &layout),
        });
    }

    /// The modules to which a tfvars file gives values, although they do not load it by themselves.
    pub(crate) fn modules_for_values(&self, file: &Path) -> Vec<PathBuf> {
        let users = self
            .find(file)
            .into_iter()
            .flat_map(|file| self.dependents(file, EdgeKind::Values));
        users.map(|module| self[module].path.clone()).collect()
    }

    /// Whether any module or unit reads the file, other than as its own automatic one.
    pub(crate) fn is_read(&self, file: &Path) -> bool {
        self.find(file)
            .is_some_and(|file| !self[file].incoming.is_empty())
    }

    fn add_values(
        &mut self,
        settings: &Settings,
        files: &dyn Files,
        walk: &Walk,
        layout: &Layout,
    ) -> ValuesProposals {
        for (module, file) in settings.mapped_values() {
            self.connect_values(module, file);
        }
        let mut free: Vec<&Path> = walk.values_files.iter().map(PathBuf::as_path).collect();
        free.retain(|file| {
            !layout.is_automatic(file) && !self.is_read(file) && !settings.claims_values(file)
        });
        if free.is_empty() {
            return ValuesProposals::new();
        }
        let mut modules = walk.modules.clone();
        modules.retain(|module| !self.lends_all_files(files, module));
        let mut proposals = Layout::new(&modules).propose(settings.root(), &free);
        proposals.retain(|module, _| !self.terragrunt.runs(module));
        for (module, proposals) in &proposals {
            for file in proposals
                .iter()
                .flat_map(|proposal| proposal.shared.iter().chain([&proposal.file]))
            {
                self.connect_values(module, file);
            }
        }
        proposals
    }

    fn connect_values(&mut self, module: &Path, file: &Path) {
        if let Some(module) = self.find(module) {
            let file = self.add(file);
            self.connect(module, EdgeKind::Values, file);
        }
    }

    /// Such a folder is never run, however well a tfvars file below it fits.
    fn lends_all_files(&self, files: &dyn Files, directory: &Path) -> bool {
        let shared = self
            .find(directory)
            .into_iter()
            .flat_map(|id| self.dependencies(id, EdgeKind::LinkedFile));
        let shared: BTreeSet<&Path> = shared.map(|file| self[file].path.as_path()).collect();
        !shared.is_empty()
            && files
                .list(directory)
                .unwrap_or_default()
                .iter()
                .all(|entry| {
                    let is_configuration =
                        classify(&entry.name).is_some_and(|(_, role)| role.is_configuration());
                    !is_configuration || shared.contains(directory.join(&entry.name).as_path())
                })
    }

    fn add_states(
        &mut self,
        settings: &Settings,
        files: &dyn Files,
        walk: &Walk,
        layout: &Layout,
    ) -> StateLinks {
        let modules: Vec<NodeId> = walk
            .modules
            .iter()
            .filter_map(|path| self.find(path))
            .collect();
        if !modules.iter().any(|id| self[*id].state.reader) {
            return StateLinks::new();
        }
        let mut backend_files: FxHashMap<&Path, Vec<&Path>> = FxHashMap::default();
        for file in walk
            .values_files
            .iter()
            .filter(|file| is_backend_file(file))
        {
            if let Some(module) = layout.module_above(file) {
                backend_files.entry(module).or_default().push(file);
            }
        }
        let node = |id: &NodeId| StateNode {
            directory: &self[*id].path,
            mentions: self[*id].state,
            backend_files: backend_files
                .remove(self[*id].path.as_path())
                .unwrap_or_default(),
        };
        let states = link_states(
            settings,
            files,
            &modules.iter().map(node).collect::<Vec<_>>(),
        );
        for (reader, links) in &states {
            let reader = self.add(reader);
            for producer in links.iter().flat_map(|link| &link.candidates) {
                let producer = self.add(&producer.directory);
                self.connect(reader, EdgeKind::StateRead, producer);
            }
        }
        states
    }
}
