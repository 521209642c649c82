//! Finds the root that each reader of a state may mean, by its backend.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memchr::memmem;
use rayon::prelude::*;
use tflint_module::{
    Entry, FileRole, Files, MAX_FILE_BYTES, Module, Resource, StateLink, StateLocation,
    StateProducer, StateReaderKind, StateSettings, UnreadReason, classify,
};
use tflint_parser::{FileKind, parse};
use tflint_settings::Settings;

use crate::state_settings::{Variables, reader_settings, written_settings};

/// A reader that fits more roots than this is not followed, since each would have to be loaded.
const MAX_CANDIDATES: usize = 16;
const READER_WORDS: [&str; 2] = ["\"terraform_remote_state\"", "\"tfe_outputs\""];
const BACKEND_WORDS: [&str; 3] = ["backend \"", "\"backend\":", "cloud {"];

/// By the directory of the reader.
pub type StateLinks = BTreeMap<PathBuf, Vec<Arc<StateLink>>>;

/// What a directory's text seems to hold.
#[derive(Clone, Copy, Default)]
pub(crate) struct StateMentions {
    pub reader: bool,
    pub backend: bool,
}

impl StateMentions {
    pub fn add(&mut self, text: &[u8]) {
        self.reader = self.reader || mentions(text, &READER_WORDS);
        self.backend = self.backend || mentions(text, &BACKEND_WORDS);
    }
}

/// Whether a change to this text may change which reader has which producer.
pub fn mentions_state(text: &[u8]) -> bool {
    mentions(text, &READER_WORDS) || mentions(text, &BACKEND_WORDS)
}

fn mentions(text: &[u8], words: &[&str]) -> bool {
    words
        .iter()
        .any(|word| memmem::find(text, word.as_bytes()).is_some())
}

/// A module of the repository.
pub(crate) struct StateNode<'a> {
    pub directory: &'a Path,
    pub mentions: StateMentions,
    /// The files below it that may be given to `-backend-config`.
    pub backend_files: Vec<&'a Path>,
}

pub(crate) fn link_states(
    settings: &Settings,
    files: &dyn Files,
    nodes: &[StateNode],
) -> StateLinks {
    let of_readers = nodes.par_iter().filter(|node| node.mentions.reader);
    let readers: Vec<Module> = of_readers
        .filter_map(|node| load_reader(settings, files, node.directory))
        .collect();
    if readers.is_empty() {
        return StateLinks::new();
    }
    let producers: Vec<StateProducer> = nodes
        .par_iter()
        .map(|node| producer(settings, files, node))
        .collect();
    let links_of = |module: &Module| {
        let links = module
            .resources
            .iter()
            .filter_map(|resource| link(settings, &producers, module, resource));
        (module.directory.clone(), links.map(Arc::new).collect())
    };
    readers.par_iter().map(links_of).collect()
}

/// Most readers spell their settings out, so the other files are read only if one does not.
fn load_reader(settings: &Settings, files: &dyn Files, directory: &Path) -> Option<Module> {
    let only_readers = FilesWith {
        files,
        words: &READER_WORDS,
    };
    let module = Module::load(&only_readers, directory, settings.dialect()).ok()?;
    let is_spelt_out = |resource: &Resource| match StateReaderKind::of(resource) {
        Some(kind) => {
            let settings = reader_settings(&module, resource, kind, Variables::Unknown);
            settings
                .values()
                .all(|setting| setting.as_literal().is_some())
        }
        None => true,
    };
    match module.resources.iter().all(is_spelt_out) {
        true => Some(module),
        false => Module::load(files, directory, settings.dialect()).ok(),
    }
}

fn producer(settings: &Settings, files: &dyn Files, node: &StateNode) -> StateProducer {
    let only_backends = FilesWith {
        files,
        words: &BACKEND_WORDS,
    };
    let load = || Module::load(&only_backends, node.directory, settings.dialect()).ok();
    let module = node
        .mentions
        .backend
        .then(load)
        .flatten()
        .unwrap_or_default();
    let mut kind = "local".to_owned();
    let mut alternatives = vec![StateSettings::new()];
    if let Some(backend) = module.backends().last() {
        let block = &backend.block;
        kind = block.labels.first().unwrap_or(&block.kind).text.to_string();
        let own = written_settings(&module.file(backend.file).tree, &block.body);
        alternatives = node
            .backend_files
            .iter()
            .map(|path| completed(files, &own, path))
            .collect();
        if alternatives.is_empty() {
            alternatives.push(own);
        }
    }
    let locations = alternatives
        .iter()
        .flat_map(|settings| StateLocation::of_backend(&kind, settings, node.directory));
    StateProducer {
        directory: node.directory.to_owned(),
        locations: locations.collect(),
    }
}

/// A backend's settings, with those of a `-backend-config` file over them.
fn completed(files: &dyn Files, own: &StateSettings, path: &Path) -> StateSettings {
    let tree = parse(
        files.read(path, MAX_FILE_BYTES).unwrap_or_default(),
        FileKind::Native,
    )
    .tree;
    let mut settings = own.clone();
    settings.extend(written_settings(&tree, &tree.body));
    settings
}

fn link(
    settings: &Settings,
    producers: &[StateProducer],
    module: &Module,
    resource: &Resource,
) -> Option<StateLink> {
    let kind = StateReaderKind::of(resource)?;
    let mut link = StateLink {
        kind,
        name: resource.name.clone(),
        directory: module.directory.clone(),
        settings: None,
        candidates: Vec::new(),
        settled: None,
    };
    if let Some(directory) = settings.state_producer(&module.directory, &resource.name) {
        link.candidates.push(StateProducer {
            directory: directory.to_owned(),
            locations: Vec::new(),
        });
        link.settled = Some(0);
        return Some(link);
    }
    let location =
        |settings: &StateSettings| StateLocation::of_reader(kind, settings, &module.directory);
    let written = reader_settings(module, resource, kind, Variables::Unknown);
    let read = location(&written)?;
    let fitting = producers
        .iter()
        .filter(|producer| producer.locations.iter().any(|own| read.may_read(own)));
    link.candidates = fitting.take(MAX_CANDIDATES + 1).cloned().collect();
    // What the variables are known to hold may point away from the only root that fits.
    let as_given = location(&reader_settings(module, resource, kind, Variables::AsGiven));
    link.settled = read.producer_among(&link.candidates).filter(|index| {
        let mut locations = link.candidates[*index].locations.iter();
        locations
            .any(|own| own.is_guessed() || as_given.as_ref().is_some_and(|read| read.may_read(own)))
    });
    link.settings = Some(written);
    (1..=MAX_CANDIDATES)
        .contains(&link.candidates.len())
        .then_some(link)
}

/// Shows a configuration file as empty unless it holds one of the words, so that little is parsed.
struct FilesWith<'a> {
    files: &'a dyn Files,
    words: &'a [&'a str],
}

impl Files for FilesWith<'_> {
    fn list(&self, directory: &Path) -> io::Result<Vec<Entry>> {
        let mut entries = self.files.list(directory)?;
        entries.retain(|entry| {
            classify(&entry.name).is_some_and(|(_, role)| role != FileRole::Values)
        });
        Ok(entries)
    }

    fn read(&self, path: &Path, limit: u64) -> Result<Vec<u8>, UnreadReason> {
        let text = self.files.read(path, limit)?;
        Ok(if mentions(&text, self.words) {
            text
        } else {
            Vec::new()
        })
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        self.files.resolve(path)
    }
}
