//! From the paths of a request to the modules that they stand for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tflint_module::{FileRole, classify, is_data_file, is_test_file, normalize};
use tflint_report::RunError;
use tflint_settings::Settings;
use tflint_walk::{Recursion, Walk, is_terragrunt_file, repository_root};

use crate::Loader;
use crate::batch::Batch;
use crate::graph::{EdgeKind, NodeId, RepositoryGraph};
use crate::values_files::{Layout, is_template};

const LOOSE_FILES_PER_BATCH: usize = 64;

#[derive(Default)]
struct Selection {
    /// Its modules are those that are asked for.
    asked: Walk,
    /// The directories that were walked to the bottom.
    walked: BTreeSet<PathBuf>,
    /// The directories that the paths name or lie in.
    places: BTreeSet<PathBuf>,
    named_files: Vec<PathBuf>,
    loose_files: Vec<PathBuf>,
    /// The directories that hold no module and no unit, each as it is named and with links resolved.
    empty: Vec<(PathBuf, PathBuf)>,
}

/// The largest batch comes first.
pub fn batches(
    loader: &Loader,
    paths: &[PathBuf],
    recursion: Recursion,
) -> (Vec<Batch>, Vec<RunError>) {
    let mut selection = Selection::default();
    for path in paths {
        selection.add(loader, path, recursion);
    }
    let everything = selection.with_repositories(loader.settings);
    let is_asked = |directory: &Path| selection.asked.modules.contains(directory);
    let (mut graph, kept) =
        RepositoryGraph::scan(loader.settings, loader.files, &everything, &is_asked);
    graph.add_terragrunt(loader, &everything);
    graph.add_tests(loader, &everything);
    graph.add_matches(loader.settings, loader.files, &everything);
    selection.add_values_users(loader.settings, &graph, &everything);

    let named = selection
        .asked
        .modules
        .iter()
        .chain(&selection.asked.test_files);
    let mut asked: Vec<_> = named.filter_map(|path| graph.find(path)).collect();
    // A file belongs to every module that links to it.
    for file in selection
        .named_files
        .iter()
        .filter_map(|file| graph.find(file))
    {
        let holders = graph.dependents(file, EdgeKind::LinkedFile);
        asked.extend(holders.filter(|holder| graph[*holder].is_walked));
    }
    asked.extend(selection.terragrunt_readers(&graph));
    let named_data = selection
        .named_files
        .iter()
        .filter(|file| is_data_file(file));
    let named_data = named_data.filter_map(|file| loader.files.resolve(file));
    let mut batches = graph.batches(&asked, named_data.collect(), kept);
    let loose = selection.loose_files.chunks(LOOSE_FILES_PER_BATCH);
    batches.extend(loose.map(|files| Batch::of_loose_files(files.to_vec())));
    (batches, selection.asked.errors)
}

impl Selection {
    fn add(&mut self, loader: &Loader, path: &Path, recursion: Recursion) {
        let path = loader.settings.working_directory().join(path);
        match loader.files.resolve(&path).filter(|real| real.is_dir()) {
            Some(directory) => self.add_directory(loader.settings, &path, directory, recursion),
            None => self.add_file(loader, &path),
        }
    }

    fn add_directory(
        &mut self,
        settings: &Settings,
        path: &Path,
        real: PathBuf,
        recursion: Recursion,
    ) {
        let found = settings.walk(&real, recursion);
        if found.modules.is_empty()
            && found.values_files.is_empty()
            && found.terragrunt_files.is_empty()
            && found.test_files.is_empty()
            && found.errors.is_empty()
        {
            self.empty.push((normalize(path), real.clone()));
        }
        self.asked.extend(found);
        if recursion == Recursion::Subdirectories {
            self.walked.insert(real.clone());
        }
        self.places.insert(real);
    }

    fn add_file(&mut self, loader: &Loader, path: &Path) {
        // A linked file belongs to the module that holds the link, so only the directory is resolved.
        let directory = path
            .parent()
            .and_then(|parent| loader.files.resolve(parent));
        let entries = directory
            .as_ref()
            .and_then(|directory| loader.files.list(directory).ok());
        let entries = entries.unwrap_or_default();
        let name = path
            .file_name()
            .filter(|name| entries.iter().any(|entry| entry.name == *name));
        let Some((directory, name)) = directory.zip(name) else {
            let error = RunError::at(normalize(path), "no such file or directory");
            return self.asked.errors.push(error);
        };
        let file = directory.join(name);
        if loader.settings.is_excluded(&file) {
            return;
        }
        let is_module = entries.iter().any(|entry| {
            !entry.is_directory
                && classify(&entry.name).is_some_and(|(_, role)| role != FileRole::Values)
        });
        match classify(name) {
            Some((_, FileRole::Values)) => {
                self.asked
                    .modules
                    .extend(loader.settings.modules_for_values(&file));
                if is_module && is_automatic(&name.to_string_lossy()) {
                    self.asked.modules.insert(directory.clone());
                }
                self.asked.values_files.insert(file.clone());
            }
            _ if is_test_file(name) => _ = self.asked.test_files.insert(file.clone()),
            _ if is_module => _ = self.asked.modules.insert(directory.clone()),
            _ => {}
        }
        if is_terragrunt_file(name) {
            self.asked.terragrunt_files.insert(file.clone());
        }
        self.named_files.push(file);
        self.places.insert(directory);
    }

    /// The units that read a file among the paths, and the modules for which it generates.
    fn terragrunt_readers(&mut self, graph: &RepositoryGraph) -> Vec<NodeId> {
        let readers_of = |file: NodeId| graph.dependents(file, EdgeKind::TerragruntFile);
        let mut files: Vec<NodeId> = Vec::new();
        let named = self
            .named_files
            .iter()
            .chain(&self.asked.terragrunt_files)
            .chain(&self.asked.values_files);
        files.extend(named.filter_map(|file| graph.find(file)));
        let is_read = |file: &NodeId| readers_of(*file).next().is_some();
        for (path, real) in &self.empty {
            let inside = graph
                .node_ids()
                .filter(|id| graph[*id].path.starts_with(real));
            let known = files.len();
            files.extend(inside.filter(is_read));
            if files.len() == known {
                let message = "this directory holds no Terraform file (.tf, .tf.json or .tofu)";
                self.asked.errors.push(RunError::at(path, message));
            }
        }
        let readers = files.into_iter().flat_map(readers_of);
        readers.filter(|reader| graph[*reader].is_walked).collect()
    }

    /// A tfvars file stands for the modules that use it. One that has none is checked by itself.
    fn add_values_users(
        &mut self,
        settings: &Settings,
        graph: &RepositoryGraph,
        everything: &Walk,
    ) {
        let layout = Layout::new(&everything.modules);
        let named: BTreeSet<&PathBuf> = self.named_files.iter().collect();
        // Which root a reader of state finds can depend on it.
        for file in named
            .iter()
            .filter(|file| file.extension().is_some_and(|ending| ending == "tfbackend"))
        {
            self.asked
                .modules
                .extend(layout.module_above(file).map(Path::to_owned));
        }
        for file in &self.asked.values_files {
            self.asked.modules.extend(graph.modules_for_values(file));
            let is_tfvars = file.file_name().and_then(classify).is_some();
            let is_wanted = named.contains(file) || !is_template(settings.root(), file);
            if is_tfvars && is_wanted && !graph.is_read(file) && !layout.is_automatic(file) {
                self.loose_files.push(file.clone());
            }
        }
    }

    /// The asked modules, and every other in the repositories that hold them.
    fn with_repositories(&self, settings: &Settings) -> Walk {
        let mut everything = Walk {
            modules: self.asked.modules.clone(),
            links: self.asked.links.clone(),
            terragrunt_files: self.asked.terragrunt_files.clone(),
            test_files: self.asked.test_files.clone(),
            values_files: self.asked.values_files.clone(),
            errors: Vec::new(),
        };
        let tops = self
            .places
            .iter()
            .filter_map(|place| repository_of(settings, place));
        for top in tops.collect::<BTreeSet<_>>().difference(&self.walked) {
            everything.extend(settings.walk(top, Recursion::Subdirectories));
        }
        everything
    }
}

/// Where the callers of a module in `directory` may lie.
fn repository_of(settings: &Settings, directory: &Path) -> Option<PathBuf> {
    let is_git = |top: &Path| top.join(".git").exists();
    let own = settings.root();
    let is_inside = directory.starts_with(own);
    if is_inside && is_git(own) {
        return Some(own.to_owned());
    }
    let nearest = repository_root(directory);
    if is_git(&nearest) {
        return Some(nearest);
    }
    // Without git the working directory stands in, unless it holds all sorts of things.
    let is_project = own.parent().is_some() && Some(own) != settings.home();
    (is_inside && is_project).then(|| own.to_owned())
}

pub fn is_automatic(name: &str) -> bool {
    let name = name.strip_suffix(".json").unwrap_or(name);
    name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
}
