//! A first look at a directory, without parsing, and what is kept of it so that nothing is read twice.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};
use tflint_module::{
    AddressKind, Entry, FileRole, Files, MAX_FILE_BYTES, UnreadReason, address_kind, classify,
    normalize, written_sources,
};
use tflint_settings::Settings;

use crate::graph::EdgeKind;
use crate::state_links::StateMentions;

/// The path may hold links, and need not exist.
pub(crate) type Dependency = (EdgeKind, PathBuf);

#[derive(Default)]
pub(crate) struct Prescan {
    pub dependencies: Vec<Dependency>,
    pub bytes: usize,
    pub state: StateMentions,
    /// Whether it may decode a data file.
    pub decodes: bool,
    pub contents: Option<Contents>,
}

/// A directory's entries, and the text of its configuration files.
pub(crate) struct Contents {
    /// Sorted by name.
    entries: Vec<Entry>,
    /// By entry.
    texts: Vec<Option<Vec<u8>>>,
}

impl Contents {
    fn position(&self, name: &OsStr) -> Option<usize> {
        self.entries
            .binary_search_by(|it| it.name.as_os_str().cmp(name))
            .ok()
    }
}

pub(crate) fn prescan(settings: &Settings, files: &dyn Files, directory: &Path) -> Prescan {
    let mut prescan = Prescan::default();
    let Ok(mut entries) = files.list(directory) else {
        return prescan;
    };
    entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    let mut texts = vec![None; entries.len()];
    for (Entry { name, .. }, kept) in entries.iter().zip(&mut texts) {
        if classify(name).is_some_and(|(_, role)| role != FileRole::Values)
            && let Ok(text) = files.read(&directory.join(name), MAX_FILE_BYTES)
        {
            prescan.bytes += text.len();
            prescan.state.add(&text);
            prescan.decodes |= may_decode_file(&text);
            prescan
                .dependencies
                .extend(dependencies_in(settings, directory, &text));
            *kept = Some(text);
        }
    }
    let dependencies = &mut prescan.dependencies;
    dependencies.sort_by(|(_, left), (_, right)| left.as_os_str().cmp(right.as_os_str()));
    dependencies.dedup();
    Prescan {
        contents: Some(Contents { entries, texts }),
        ..prescan
    }
}

fn may_decode_file(text: &[u8]) -> bool {
    let mentions = |word: &[u8]| memchr::memmem::find(text, word).is_some();
    mentions(b"decode")
        && [&b"yamldecode"[..], b"jsondecode", b"csvdecode"]
            .into_iter()
            .any(mentions)
        && mentions(b"file")
}

/// What the text of a configuration file in `directory` may depend on.
pub(crate) fn dependencies_in(
    settings: &Settings,
    directory: &Path,
    text: &[u8],
) -> Vec<Dependency> {
    let callee = |source: &str| match address_kind(source) {
        Some(AddressKind::Local) => vec![directory.join(source.replace('\\', "/"))],
        _ => settings.mapped_releases(source),
    };
    let callees = written_sources(text).flat_map(callee);
    callees
        .map(|path| (EdgeKind::Call, normalize(&path)))
        .collect()
}

/// What is known of the disk before a batch is loaded.
#[derive(Default)]
pub struct Prescanned {
    /// A walk found these, so their paths hold no link.
    real_directories: Arc<FxHashSet<OsString>>,
    contents: FxHashMap<OsString, Mutex<Contents>>,
}

impl Prescanned {
    pub(crate) fn new(real_directories: Arc<FxHashSet<OsString>>) -> Prescanned {
        Prescanned {
            real_directories,
            contents: FxHashMap::default(),
        }
    }

    /// For one of the real directories.
    pub(crate) fn keep(&mut self, directory: &Path, contents: Option<Contents>) {
        self.contents
            .extend(contents.map(|it| (directory.into(), Mutex::new(it))));
    }

    /// Answers from what is kept, and hands each text over only once.
    pub fn over<'a>(&'a self, files: &'a dyn Files) -> impl Files + 'a {
        PrescannedFiles {
            prescanned: self,
            files,
        }
    }

    fn with_contents<T>(
        &self,
        directory: &Path,
        look: impl FnOnce(&mut Contents) -> Option<T>,
    ) -> Option<T> {
        look(
            &mut self
                .contents
                .get(directory.as_os_str())?
                .lock()
                .unwrap_or_else(PoisonError::into_inner),
        )
    }
}

struct PrescannedFiles<'a> {
    prescanned: &'a Prescanned,
    files: &'a dyn Files,
}

impl Files for PrescannedFiles<'_> {
    fn list(&self, directory: &Path) -> io::Result<Vec<Entry>> {
        let kept = self
            .prescanned
            .with_contents(directory, |it| Some(it.entries.clone()));
        kept.map_or_else(|| self.files.list(directory), Ok)
    }

    fn read(&self, path: &Path, limit: u64) -> Result<Vec<u8>, UnreadReason> {
        let take = |(directory, name)| {
            self.prescanned.with_contents(directory, |it| {
                it.position(name).and_then(|at| it.texts[at].take())
            })
        };
        let kept = split(path)
            .and_then(take)
            .filter(|text| text.len() as u64 <= limit);
        kept.map_or_else(|| self.files.read(path, limit), Ok)
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let is_plain = |(directory, name)| {
            self.prescanned.with_contents(directory, |it| {
                Some(!it.entries[it.position(name)?].is_link)
            }) == Some(true)
        };
        let is_real = self.prescanned.real_directories.contains(path.as_os_str())
            || split(path).is_some_and(is_plain);
        if is_real {
            Some(path.to_owned())
        } else {
            self.files.resolve(path)
        }
    }
}

/// The directory and the name, unless something follows the name, as in `main.tf/.`.
fn split(path: &Path) -> Option<(&Path, &OsStr)> {
    let (directory, name) = path.parent().zip(path.file_name())?;
    (directory.as_os_str().len() + "/".len() + name.len() == path.as_os_str().len())
        .then_some((directory, name))
}
