//! The repository graph: which module depends on which directories and files.
//!
//! It is made from the text alone, before anything is parsed. An edge too many costs only time.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use tflint_module::Files;
use tflint_settings::Settings;
use tflint_terragrunt::{Repository, UnitId};
use tflint_tftest::TestFile;
use tflint_walk::Walk;

use crate::Loader;
use crate::between_roots::Matches;
use crate::prescan::{Contents, Dependency, dependencies_in, prescan};
use crate::state_links::StateMentions;

/// Past this much text, files are read again when their turn comes, so that memory does not follow
/// the repository.
const MAX_KEPT_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct RepositoryGraph {
    nodes: Vec<Node>,
    /// Paths are slow to hash, and their bytes are not.
    ids: FxHashMap<OsString, NodeId>,
    pub(crate) matches: Arc<Matches>,
    pub(crate) terragrunt: Arc<Repository>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct NodeId(usize);

/// A directory or a file, with links resolved.
pub(crate) struct Node {
    pub path: PathBuf,
    /// A module that a run over the whole repository checks, as opposed to an ignored one.
    pub is_walked: bool,
    /// Set if it stands for a Terragrunt unit. Its path then names no file.
    pub unit: Option<UnitId>,
    /// Set if it is a test file.
    pub test: Option<Arc<TestFile>>,
    /// Of a module's configuration.
    pub bytes: usize,
    pub state: StateMentions,
    /// Whether it may decode a data file. Which one shows only when it is evaluated.
    pub decodes: bool,
    /// To what it depends on.
    pub outgoing: BTreeSet<(EdgeKind, NodeId)>,
    /// From what depends on it.
    pub incoming: BTreeSet<(EdgeKind, NodeId)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum EdgeKind {
    /// From a module to one that it calls, by a local or a mapped source. Also from a Terragrunt
    /// unit to its module, and to those of its dependencies, and from a test file to those that it runs.
    Call,
    /// From a module to a file that it shares with others through links.
    LinkedFile,
    /// From a module to a tfvars file that is mapped to it, or that lies where its own would.
    Values,
    /// From a module to a root whose state it may read.
    StateRead,
    /// From a Terragrunt unit to a file that it reads, or from its module to one that generates.
    TerragruntFile,
}

impl EdgeKind {
    /// Whether a change at the far end can break the modules that depend on the near end too.
    fn is_transitive(self) -> bool {
        match self {
            EdgeKind::Call | EdgeKind::StateRead => true,
            EdgeKind::Values | EdgeKind::LinkedFile | EdgeKind::TerragruntFile => false,
        }
    }
}

impl RepositoryGraph {
    /// The graph of the whole repository.
    ///
    /// Terragrunt's files are read through the loader, and all others from `files`.
    pub fn of_repository(loader: &Loader, files: &dyn Files) -> RepositoryGraph {
        let settings = loader.settings;
        let walk = settings.walk(settings.root(), tflint_walk::Recursion::Subdirectories);
        let mut graph = RepositoryGraph::scan(settings, files, &walk, &|_| false).0;
        graph.add_terragrunt(loader, &walk);
        graph.add_matches(settings, files, &walk);
        graph.add_tests(loader, &walk);
        graph
    }

    /// Also returns what was read in the directories that are worth keeping.
    pub(crate) fn scan(
        settings: &Settings,
        files: &dyn Files,
        walk: &Walk,
        is_kept: &(dyn Fn(&Path) -> bool + Sync),
    ) -> (RepositoryGraph, FxHashMap<NodeId, Contents>) {
        let mut graph = RepositoryGraph::default();
        let mut wave: Vec<NodeId> = walk.modules.iter().map(|path| graph.add(path)).collect();
        for node in &mut graph.nodes {
            node.is_walked = true;
        }
        let mut kept = FxHashMap::default();
        let kept_bytes = AtomicUsize::new(0);
        // An ignored module that is called may itself call one that is not ignored.
        while !wave.is_empty() {
            let scan = |id: &NodeId| {
                let directory = &graph[*id].path;
                let mut scan = prescan(settings, files, directory);
                let has_room =
                    || kept_bytes.fetch_add(scan.bytes, Ordering::Relaxed) <= MAX_KEPT_BYTES;
                if !(is_kept(directory) && has_room()) {
                    scan.contents = None;
                }
                graph.resolve_links(files, &mut scan.dependencies);
                scan
            };
            let scans: Vec<_> = wave.par_iter().with_max_len(1).map(scan).collect();
            let known = graph.nodes.len();
            for (id, scan) in wave.into_iter().zip(scans) {
                graph.nodes[id.0].bytes = scan.bytes;
                graph.nodes[id.0].state = scan.state;
                graph.nodes[id.0].decodes = scan.decodes;
                kept.extend(scan.contents.map(|contents| (id, contents)));
                for (kind, path) in scan.dependencies {
                    let target = graph.add(&path);
                    graph.connect(id, kind, target);
                }
            }
            wave = (known..graph.nodes.len()).map(NodeId).collect();
        }
        graph.add_links(files, &walk.links);
        (graph, kept)
    }

    /// Takes in the text of an edited file, and returns the modules that have gained a dependent.
    pub fn learn(
        &mut self,
        settings: &Settings,
        files: &dyn Files,
        file: &Path,
        text: &[u8],
    ) -> Vec<PathBuf> {
        let Some(directory) = file.parent() else {
            return Vec::new();
        };
        let mut dependencies = dependencies_in(settings, directory, text);
        self.resolve_links(files, &mut dependencies);
        let id = self.add(directory);
        self.nodes[id.0].is_walked |= !settings.is_excluded(directory);
        let mut gained = Vec::new();
        for (kind, path) in dependencies {
            let target = self.add(&path);
            if self.connect(id, kind, target) {
                gained.push(target);
            }
        }
        let below = self.reach(gained, |node| &node.outgoing);
        below.into_iter().map(|id| self[id].path.clone()).collect()
    }

    pub(crate) fn find(&self, path: &Path) -> Option<NodeId> {
        self.ids.get(path.as_os_str()).copied()
    }

    pub(crate) fn dependencies(&self, id: NodeId, kind: EdgeKind) -> impl Iterator<Item = NodeId> {
        of_kind(&self[id].outgoing, kind)
    }

    pub(crate) fn dependents(&self, id: NodeId, kind: EdgeKind) -> impl Iterator<Item = NodeId> {
        of_kind(&self[id].incoming, kind)
    }

    /// These modules, and all that a change to them can break.
    pub(crate) fn with_dependents(&self, start: Vec<NodeId>) -> FxHashSet<NodeId> {
        self.reach(start, |node| &node.incoming)
    }

    fn reach(
        &self,
        mut pending: Vec<NodeId>,
        edges: impl Fn(&Node) -> &BTreeSet<(EdgeKind, NodeId)>,
    ) -> FxHashSet<NodeId> {
        let mut reached: FxHashSet<NodeId> = pending.iter().copied().collect();
        while let Some(id) = pending.pop() {
            for &(kind, next) in edges(&self[id]) {
                if kind.is_transitive() && reached.insert(next) {
                    pending.push(next);
                }
            }
        }
        reached
    }

    /// A path that a walk found holds no link, so only the others are looked up.
    fn resolve_links(&self, files: &dyn Files, dependencies: &mut [Dependency]) {
        for (_, path) in dependencies {
            if self.find(path).is_none()
                && let Some(real) = files.resolve(path)
            {
                *path = real;
            }
        }
    }

    fn add_links(&mut self, files: &dyn Files, links: &BTreeSet<PathBuf>) {
        let targets: Vec<_> = links.par_iter().map(|link| files.resolve(link)).collect();
        for (link, target) in links.iter().zip(targets) {
            let holder = link.parent().and_then(|directory| self.find(directory));
            let (Some(holder), Some(target)) = (holder, target) else {
                continue;
            };
            let owner = target.parent().and_then(|directory| self.find(directory));
            if owner == Some(holder) {
                continue;
            }
            let file = self.add(&target);
            for module in owner.into_iter().chain([holder]) {
                self.connect(module, EdgeKind::LinkedFile, file);
            }
        }
    }

    pub(crate) fn add(&mut self, path: &Path) -> NodeId {
        if let Some(known) = self.find(path) {
            return known;
        }
        let id = NodeId(self.nodes.len());
        self.ids.insert(path.into(), id);
        self.nodes.push(Node {
            path: path.to_owned(),
            is_walked: false,
            unit: None,
            test: None,
            bytes: 0,
            state: StateMentions::default(),
            decodes: false,
            outgoing: BTreeSet::new(),
            incoming: BTreeSet::new(),
        });
        id
    }

    pub fn has_units(&self) -> bool {
        self.terragrunt.ids().next().is_some()
    }

    pub(crate) fn add_unit(&mut self, path: &Path, unit: UnitId) -> NodeId {
        let id = self.add(path);
        self.nodes[id.0].unit = Some(unit);
        self.nodes[id.0].is_walked = true;
        id
    }

    pub(crate) fn set_test(&mut self, id: NodeId, test: Arc<TestFile>) {
        self.nodes[id.0].test = Some(test);
        self.nodes[id.0].is_walked = true;
    }

    pub(crate) fn node_ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId)
    }

    /// Returns whether the edge is new.
    pub(crate) fn connect(&mut self, from: NodeId, kind: EdgeKind, to: NodeId) -> bool {
        from != to
            && self.nodes[from.0].outgoing.insert((kind, to))
            && self.nodes[to.0].incoming.insert((kind, from))
    }
}

impl std::ops::Index<NodeId> for RepositoryGraph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}

fn of_kind(edges: &BTreeSet<(EdgeKind, NodeId)>, kind: EdgeKind) -> impl Iterator<Item = NodeId> {
    let edges = edges.range((kind, NodeId(0))..=(kind, NodeId(usize::MAX)));
    edges.map(|(_, id)| *id)
}
