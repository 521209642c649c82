//! What the configuration files, the command line and the environment ask for.

mod environment;
mod files;
mod flags;
mod loading;
mod lookup;
mod module;
mod node;
mod own_file;
mod schema_file;
mod sources;
mod text;
mod tflint_file;
mod values;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use tflint_module::{Dialect, VersionConstraint};
use tflint_report::{Diagnostic, RunError};
use tflint_rule_api::{Rule, Severity};
use tflint_schemas::Schemas;
use tflint_walk::{Recursion, Walk};

pub use flags::Flags;
pub use module::ModuleSettings;
pub use text::{read_text, unknown};

use environment::Environment;
use lookup::Lookup;
use module::RuleSettings;
use own_file::OwnFile;
use tflint_file::{BUNDLED_PLUGIN, TflintFile};

/// How the rules of TFLint's official plugins start.
const PLUGIN_RULE_PREFIXES: [&str; 4] = ["aws_", "azurerm_", "google_", "opa_"];
/// The notice about plugins names this many of their rules, and counts the rest.
const MAX_NAMED_RULES: usize = 5;

pub struct Settings {
    working_directory: PathBuf,
    start: PathBuf,
    root: PathBuf,
    rules: &'static [&'static Rule],
    /// What a run with no path would stand for. It is known only if flags give values.
    whole_run: Option<PathArgument>,
    flags: Flags,
    path_arguments: Vec<PathArgument>,
    environment: Environment,
    own: OwnFile,
    lookup: Lookup,
    /// By `--config` or `TFLINT_CONFIG_FILE`.
    names_tflint_file: bool,
    schemas: Schemas,
    downloads: Option<tflint_cache::Cache>,
    cache: Mutex<Cache>,
}

/// The directory of a path argument.
struct PathArgument {
    directory: PathBuf,
    is_module: bool,
    /// The directory was named, and not a file in it.
    is_whole: bool,
}

#[derive(Default)]
struct Cache {
    modules: FxHashMap<PathBuf, Arc<ModuleSettings>>,
    /// By the path of the TFLint configuration.
    rules: FxHashMap<Option<PathBuf>, Arc<RuleSettings>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CallModules {
    #[default]
    All,
    Local,
    None,
}

impl CallModules {
    pub const NAMES: [(&'static str, CallModules); 3] = [
        ("all", CallModules::All),
        ("local", CallModules::Local),
        ("none", CallModules::None),
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Off,
    /// At the severity that its evidence gives.
    On,
    Is(Severity),
}

impl Settings {
    /// The defaults, for a run over the whole directory: no file and no environment variable is read.
    pub fn plain(working_directory: &Path) -> Settings {
        Settings {
            working_directory: working_directory.to_owned(),
            start: working_directory.to_owned(),
            root: tflint_walk::repository_root(working_directory),
            rules: &[],
            whole_run: None,
            flags: Flags::default(),
            path_arguments: vec![PathArgument {
                directory: working_directory.to_owned(),
                is_module: false,
                is_whole: true,
            }],
            environment: Environment::default(),
            own: OwnFile::default(),
            lookup: Lookup::nothing(),
            names_tflint_file: false,
            schemas: Schemas::default(),
            downloads: None,
            cache: Mutex::default(),
        }
    }

    /// Absolute. The paths of a request start here, and paths are printed from here.
    pub fn working_directory(&self) -> &Path {
        &self.working_directory
    }

    /// Where the paths in flags start: `--chdir`, else the working directory.
    pub fn start(&self) -> &Path {
        &self.start
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn home(&self) -> Option<&Path> {
        self.environment.home.as_deref()
    }

    pub fn schemas(&self) -> &Schemas {
        &self.schemas
    }

    /// What `fetch` has brought. `None` where the user has no cache directory.
    pub fn downloads(&self) -> Option<&tflint_cache::Cache> {
        self.downloads.as_ref()
    }

    /// So that a result does not depend on what this user has fetched.
    pub fn without_downloads(self) -> Settings {
        Settings {
            downloads: None,
            ..self
        }
    }

    /// `None` unless the user chose one.
    pub fn dialect(&self) -> Option<Dialect> {
        self.own.dialect
    }

    /// `.terraform`, or `TF_DATA_DIR`.
    pub fn data_directory(&self) -> &Path {
        self.environment
            .data_directory
            .as_deref()
            .unwrap_or(Path::new(".terraform"))
    }

    /// `TF_VAR_*`, without the prefix.
    pub fn environment_variables(&self) -> &[(String, String)] {
        &self.environment.variables
    }

    /// The baseline that the configuration names.
    pub fn baseline(&self) -> Option<&Path> {
        self.own.baseline.as_deref()
    }

    /// Whether a file or directory, or one above it, is excluded.
    pub fn is_excluded(&self, path: &Path) -> bool {
        self.own
            .exclude
            .as_ref()
            .is_some_and(|patterns| patterns.matches(path))
    }

    /// The modules under `start` that are not excluded.
    pub fn walk(&self, start: &Path, recursion: Recursion) -> Walk {
        tflint_walk::walk(start, recursion, &self.root, &|path| self.is_excluded(path))
    }

    /// The local directory that stands in for a remote source that is called with no `version`.
    pub fn mapped_module(&self, source: &str) -> Option<PathBuf> {
        self.mapped_release(source, &VersionConstraint::default())
    }

    /// The local directory that stands in for the release that `version` selects.
    pub fn mapped_release(&self, source: &str, version: &VersionConstraint) -> Option<PathBuf> {
        self.own.sources.directory_of(source, version)
    }

    /// Every local directory that stands in for some release of a remote source.
    pub fn mapped_releases(&self, source: &str) -> Vec<PathBuf> {
        self.own.sources.directories_of(source)
    }

    /// The root that the configuration names for a reader of remote state.
    pub fn state_producer(&self, directory: &Path, reader: &str) -> Option<&Path> {
        let key = (directory.to_owned(), reader.to_owned());
        self.own.state_producers.get(&key).map(PathBuf::as_path)
    }

    /// Whether a `[[tfvars]]` table speaks of the file, so that its place does not.
    pub fn claims_values(&self, file: &Path) -> bool {
        self.own.values.claims(file)
    }

    /// Each module directory with each tfvars file that is mapped to it.
    pub fn mapped_values(&self) -> impl Iterator<Item = (&Path, &Path)> {
        self.own.values.pairs()
    }

    /// The module directories to which a tfvars file is mapped.
    pub fn modules_for_values(&self, file: &Path) -> Vec<PathBuf> {
        self.own.values.modules_for(file)
    }

    /// For a module whose TFLint configuration cannot be read, so that its types are still checked.
    pub fn without_tflint_file(&self, directory: &Path) -> Arc<ModuleSettings> {
        Arc::new(ModuleSettings::new(
            self,
            directory,
            None,
            Arc::new(RuleSettings::new(self, None)),
        ))
    }

    pub fn for_module(&self, directory: &Path) -> Result<Arc<ModuleSettings>, RunError> {
        if let Some(known) = self.cache().modules.get(directory) {
            return Ok(known.clone());
        }
        // The configuration that comes with a downloaded module is its authors', not the user's.
        let own = directory
            .ancestors()
            .find(|it| it.ends_with(self.data_directory()))
            .and_then(Path::parent);
        let is_fetched = self.downloads().is_some_and(|cache| cache.holds(directory));
        let own = if is_fetched { Some(&*self.start) } else { own };
        let file = self.lookup.in_force(own.unwrap_or(directory), &self.root)?;
        let key = file.as_ref().map(|it| it.path.clone());
        let rules = self
            .cache()
            .rules
            .entry(key)
            .or_insert_with(|| Arc::new(RuleSettings::new(self, file.as_deref())))
            .clone();
        let module = Arc::new(ModuleSettings::new(self, directory, file, rules));
        self.cache()
            .modules
            .insert(directory.to_owned(), module.clone());
        Ok(module)
    }

    /// The `format` of TFLint's configuration, with the path of that file.
    pub fn format(&self) -> Option<(String, PathBuf)> {
        self.file_for_run()
            .and_then(|file| Some((file.format.clone()?, file.path.clone())))
    }

    /// Whether a finding makes the run fail.
    pub fn fails(&self, diagnostic: &Diagnostic) -> bool {
        let (rule, file) = (diagnostic.rule, &diagnostic.primary.range.source.path);
        let module = || self.for_module(file.parent()?).ok();
        let is_grave = match self
            .flags
            .minimum_failure_severity
            .or(self.own.minimum_failure_severity)
        {
            Some(minimum) => diagnostic.severity >= minimum,
            None if diagnostic.severity >= Severity::Warning => true,
            None => module()
                .is_some_and(|it| it.runs_as_tflint(rule) && it.level(rule, file) == Level::On),
        };
        // TFLint fails a run that fixed something.
        let counts =
            || !diagnostic.is_fixed() || module().is_some_and(|it| it.tflint_file.is_some());
        is_grave && counts() && !self.file_for_run().is_some_and(|it| it.force)
    }

    /// What was asked for and is not done. It is complete once the modules have been checked.
    pub fn notices(&self) -> Vec<RunError> {
        let files: Vec<Arc<TflintFile>> = self
            .cache()
            .modules
            .values()
            .filter_map(|it| it.tflint_file.clone())
            .collect();
        let flagged = self
            .flags
            .enabled_plugins
            .iter()
            .filter(|it| *it != BUNDLED_PLUGIN);
        let plugins: BTreeSet<&String> = files
            .iter()
            .flat_map(|it| &it.skipped_plugins)
            .chain(flagged)
            .collect();
        let flagged = self
            .flags
            .only
            .iter()
            .chain(&self.flags.enabled_rules)
            .filter(|it| find_rule(self.rules, it).is_none());
        let rules: BTreeSet<&String> = files
            .iter()
            .flat_map(|it| &it.skipped_rules)
            .chain(flagged)
            .collect();
        let mut names: Vec<String> = plugins
            .iter()
            .map(|it| format!("plugin `{}`", it.escape_debug()))
            .collect();
        names.extend(
            rules
                .iter()
                .take(MAX_NAMED_RULES)
                .map(|it| format!("rule `{}`", it.escape_debug())),
        );
        names.extend(
            (rules.len() > MAX_NAMED_RULES)
                .then(|| format!("and {} more", rules.len() - MAX_NAMED_RULES)),
        );
        let skipped = (!names.is_empty()).then(|| {
            RunError::new(format!(
                "TFLint's plugins are not run: {}",
                names.join(", ")
            ))
        });
        self.own.notices.iter().cloned().chain(skipped).collect()
    }

    /// The first of the paths to check that lies where no fix is made.
    pub fn directory_outside_repository(&self) -> Option<&Path> {
        self.path_arguments
            .iter()
            .map(|it| it.directory.as_path())
            .find(|it| !it.starts_with(&self.root))
    }

    /// TFLint reads `format` and `force` from the file where it starts, and not with `--recursive`.
    fn file_for_run(&self) -> Option<Arc<TflintFile>> {
        self.lookup
            .fallback()
            .ok()?
            .filter(|_| !self.flags.is_recursive)
    }

    fn is_named(&self, directory: &Path) -> bool {
        self.path_arguments
            .iter()
            .any(|it| it.directory == directory)
    }

    /// Whether the directory itself was named, and not a file in it.
    fn is_named_whole(&self, directory: &Path) -> bool {
        let mut arguments = self.path_arguments.iter();
        arguments.any(|argument| argument.is_whole && argument.directory == directory)
    }

    /// Whether a path stands for this module, so that the values in flags are meant for it.
    fn is_inspected(&self, directory: &Path) -> bool {
        let mut arguments = self.path_arguments.iter();
        arguments.any(|argument| self.stands_for(argument, directory))
    }

    /// Whether the values in flags would reach this module if no path were given.
    fn is_inspected_by_whole_run(&self, directory: &Path) -> bool {
        let whole = self.whole_run.as_ref();
        whole.is_some_and(|whole| self.stands_for(whole, directory))
    }

    /// A path that is no module stands for those below it.
    fn stands_for(&self, argument: &PathArgument, directory: &Path) -> bool {
        match self.flags.is_recursive || !argument.is_module {
            true => directory.starts_with(&argument.directory),
            false => directory == argument.directory,
        }
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn find_rule(rules: &[&'static Rule], name: &str) -> Option<&'static Rule> {
    rules.iter().copied().find(|rule| rule.name == name)
}

pub fn is_plugin_rule(name: &str) -> bool {
    PLUGIN_RULE_PREFIXES
        .iter()
        .any(|prefix| name.starts_with(prefix))
}
