//! Where a state is kept, as its backend and its readers say it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use smol_str::SmolStr;

use crate::files::normalize;
use crate::model::{Resource, ResourceMode};
use crate::text_pattern::TextPattern;

const DEFAULT_FILE: &str = "terraform.tfstate";
/// A key made of these alone could be anyone's.
const COMMON_WORDS: [&str; 5] = ["terraform", "tfstate", "state", "env", "default"];

/// For each backend, the setting that names a state, and those that name the store it lies in.
const BACKENDS: [(&str, &str, &[&str]); 11] = [
    (
        "azurerm",
        "key",
        &["storage_account_name", "container_name"],
    ),
    ("consul", "path", &["address"]),
    ("cos", "key", &["bucket", "prefix"]),
    ("gcs", "prefix", &["bucket"]),
    ("http", "address", &[]),
    ("kubernetes", "secret_suffix", &["namespace"]),
    ("local", "path", &[]),
    ("oci", "key", &["bucket", "namespace"]),
    ("oss", "key", &["bucket", "prefix"]),
    ("remote", "workspaces.name", &["organization"]),
    ("s3", "key", &["bucket"]),
];

/// A data source that reads another root's outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateReaderKind {
    RemoteState,
    TfeOutputs,
}

/// The settings of a backend or a reader. A nested one is spelt `workspaces.name`.
pub type StateSettings = BTreeMap<&'static str, TextPattern>;

#[derive(Clone, Debug, PartialEq)]
pub struct StateLocation {
    backend: &'static str,
    /// `None` where a setting is left to `-backend-config` or to the environment.
    store: Vec<Option<TextPattern>>,
    key: TextPattern,
    /// The key is the name of a folder, whose workspaces are only selected by tags.
    is_folder_name: bool,
}

/// A root, with the places where its states may lie.
#[derive(Clone, Debug)]
pub struct StateProducer {
    pub directory: PathBuf,
    pub locations: Vec<StateLocation>,
}

/// A reader, with the roots whose state it may read.
#[derive(Debug)]
pub struct StateLink {
    pub kind: StateReaderKind,
    /// Of the data source.
    pub name: SmolStr,
    pub directory: PathBuf,
    /// As far as its text tells. `None` if the user named the producer.
    pub settings: Option<StateSettings>,
    pub candidates: Vec<StateProducer>,
    /// The candidate that it reads, if its text alone settles that.
    pub settled: Option<usize>,
}

impl StateReaderKind {
    pub fn of(resource: &Resource) -> Option<StateReaderKind> {
        match (resource.mode, resource.type_name.as_str()) {
            (ResourceMode::Data, "terraform_remote_state") => Some(StateReaderKind::RemoteState),
            (ResourceMode::Data, "tfe_outputs") => Some(StateReaderKind::TfeOutputs),
            _ => None,
        }
    }

    /// Each setting that bears on the location, with the argument and the attributes that hold it.
    pub fn settings(self) -> Vec<(&'static str, Vec<&'static str>)> {
        if self == StateReaderKind::TfeOutputs {
            return vec![
                ("organization", vec!["organization"]),
                ("workspaces.name", vec!["workspace"]),
            ];
        }
        let mut settings = vec![
            ("backend", vec!["backend"]),
            ("workspace", vec!["workspace"]),
        ];
        for name in backend_settings() {
            settings.push((
                name,
                ["config"].into_iter().chain(name.split('.')).collect(),
            ));
        }
        settings
    }
}

/// The settings of any backend that bear on where its states lie.
pub fn backend_settings() -> Vec<&'static str> {
    let mut names = vec!["workspace_key_prefix", "workspaces.prefix"];
    for (_, key, store) in BACKENDS {
        names.push(key);
        names.extend(store);
    }
    names.sort_unstable();
    names.dedup();
    names
}

impl StateLocation {
    pub fn of_reader(
        kind: StateReaderKind,
        settings: &StateSettings,
        directory: &Path,
    ) -> Option<Self> {
        let backend = match kind {
            StateReaderKind::RemoteState => settings.get("backend")?.as_literal()?,
            StateReaderKind::TfeOutputs => "remote",
        };
        let workspace = settings.get("workspace");
        let workspace = workspace.filter(|name| name.as_literal() != Some("default"));
        let location = StateLocation::new(backend, settings, directory);
        workspace
            .and_then(|name| StateLocation::in_workspace(backend, settings, directory, name))
            .or(location)
    }

    /// For the default workspace and for the others. `cloud` counts as a backend.
    pub fn of_backend(backend: &str, settings: &StateSettings, directory: &Path) -> Vec<Self> {
        let is_cloud = backend == "cloud";
        let backend = if is_cloud { "remote" } else { backend };
        let mut settings = settings.clone();
        let is_by_tags = is_cloud && !settings.contains_key("workspaces.name");
        if is_by_tags {
            let folder = directory.file_name().unwrap_or_default().to_string_lossy();
            settings.insert("workspaces.name", TextPattern::literal(&folder));
        }
        if backend == "local" {
            settings
                .entry("path")
                .or_insert_with(|| TextPattern::literal(DEFAULT_FILE));
        }
        let default = StateLocation::new(backend, &settings, directory);
        let other =
            StateLocation::in_workspace(backend, &settings, directory, &TextPattern::name());
        let mut locations: Vec<_> = default.into_iter().chain(other).collect();
        // A key that is computed would fit every reader.
        locations.retain(|location| !location.key.has_open_part());
        for location in &mut locations {
            location.is_folder_name = is_by_tags;
        }
        locations
    }

    fn new(backend: &str, settings: &StateSettings, directory: &Path) -> Option<Self> {
        let (_, key_setting, _) = BACKENDS.iter().find(|(name, ..)| *name == backend)?;
        let key = settings.get(key_setting)?;
        let key = match backend {
            "local" => key.map(|path| normalize(&directory.join(path)).to_string_lossy().into()),
            _ => key.map(|key| key.trim_matches('/').to_owned()),
        };
        StateLocation::with_key(backend, settings, key)
    }

    /// `None` where every workspace has the same key.
    fn in_workspace(
        backend: &str,
        settings: &StateSettings,
        directory: &Path,
        name: &TextPattern,
    ) -> Option<Self> {
        let text = TextPattern::literal;
        let key = match backend {
            "s3" => {
                let default_prefix = text("env:");
                let prefix = settings
                    .get("workspace_key_prefix")
                    .unwrap_or(&default_prefix);
                TextPattern::concat([prefix, &text("/"), name, &text("/"), settings.get("key")?])
            }
            "azurerm" => TextPattern::concat([settings.get("key")?, &text("env:"), name]),
            "remote" => TextPattern::concat([settings.get("workspaces.prefix")?, name]),
            "local" => {
                let folder = text(&directory.join("terraform.tfstate.d/").to_string_lossy());
                TextPattern::concat([&folder, name, &text("/"), &text(DEFAULT_FILE)])
            }
            _ => return None,
        };
        StateLocation::with_key(backend, settings, key)
    }

    fn with_key(backend: &str, settings: &StateSettings, key: TextPattern) -> Option<Self> {
        let (backend, _, store) = BACKENDS.iter().find(|(name, ..)| *name == backend)?;
        Some(StateLocation {
            backend,
            store: store
                .iter()
                .map(|name| settings.get(name).cloned())
                .collect(),
            key,
            is_folder_name: false,
        })
    }

    /// Whether it rests on the name of a folder.
    pub fn is_guessed(&self) -> bool {
        self.is_folder_name
    }

    fn is_local(&self) -> bool {
        self.backend == "local"
    }

    /// Whether a reader with this location may mean the state that is `written` there.
    pub fn may_read(&self, written: &StateLocation) -> bool {
        let mut stores = self.store.iter().zip(&written.store);
        let has_same_key = || match written.key.as_literal().filter(|_| written.is_folder_name) {
            Some(folder) => self.key.is_named_after(folder),
            None => self.key.overlaps(&written.key),
        };
        self.backend == written.backend
            && has_same_key()
            && stores.all(|pair| match pair {
                (Some(read), Some(written)) => read.overlaps(written),
                _ => true,
            })
    }

    /// Whether it says enough that a fitting state in the repository is unlikely to be a namesake.
    fn singles_out(&self, written: &StateLocation) -> bool {
        let is_own_word = |word: &str| !word.is_empty() && !COMMON_WORDS.contains(&word);
        let has_own_word = !self.is_local() && self.key.words().any(is_own_word);
        let is_known = |part: &Option<TextPattern>| {
            part.as_ref()
                .is_some_and(|part| part.as_literal().is_some())
        };
        let has_known_store = self.store.iter().chain(&written.store).all(is_known);
        has_own_word || has_known_store && !self.key.has_open_part()
    }

    /// The one candidate whose state lies here.
    pub fn producer_among(&self, candidates: &[StateProducer]) -> Option<usize> {
        let mut fitting = candidates
            .iter()
            .enumerate()
            .filter_map(|(index, candidate)| {
                let written = candidate
                    .locations
                    .iter()
                    .find(|written| self.may_read(written))?;
                Some((index, written))
            });
        let (index, written) = fitting.next()?;
        (fitting.next().is_none() && self.singles_out(written)).then_some(index)
    }
}

impl StateLink {
    /// The candidate that it reads, given the settings whose values are `known`.
    pub fn producer(&self, known: StateSettings) -> Option<usize> {
        let Some(written) = &self.settings else {
            return self.settled;
        };
        let locations = self
            .candidates
            .iter()
            .flat_map(|candidate| &candidate.locations);
        let mut settings = written.clone();
        settings.extend(known);
        if settings == *written
            || locations
                .into_iter()
                .any(|location| location.is_folder_name)
        {
            return self.settled;
        }
        StateLocation::of_reader(self.kind, &settings, &self.directory)?
            .producer_among(&self.candidates)
    }
}
