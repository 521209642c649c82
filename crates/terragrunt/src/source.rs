//! Where a unit's `source` leads.

use std::path::{Path, PathBuf};

use smol_str::SmolStr;
use tflint_module::{AddressKind, address_kind, normalize};

use crate::config::SourceArgument;
use crate::sketch::HOLE;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// The module's directory, with links resolved.
    Local(PathBuf),
    /// As a `module` block would name it.
    Remote {
        address: SmolStr,
        version: Option<SmolStr>,
    },
    Unknown,
}

/// A source on this machine.
#[derive(Clone)]
pub(crate) struct LocalSource {
    /// The part before `//`, which is all that Terragrunt copies.
    pub copied: PathBuf,
    pub directory: PathBuf,
}

impl SourceArgument {
    /// The spellings that are paths. `directory` is the unit's.
    pub fn local_sources(&self, directory: &Path) -> Vec<LocalSource> {
        let known = self.spellings.iter().filter(|text| !text.contains(HOLE));
        known
            .filter_map(|text| local_source(text, directory))
            .collect()
    }

    /// If it is surely one remote module.
    pub fn remote(&self, directory: &Path) -> Option<Source> {
        let [text] = &self.spellings[..] else {
            return None;
        };
        if text.contains(HOLE) || is_path(text) {
            return None;
        }
        // A repository on this machine, which `fetch` clones from elsewhere.
        if let Some(relative) = text
            .strip_prefix("git::")
            .filter(|path| path.starts_with('.'))
        {
            let end = relative.find("//").or(relative.find('?'));
            let (path, rest) = relative.split_at(end.unwrap_or(relative.len()));
            let path = normalize(&directory.join(path));
            return Some(Source::Remote {
                address: format!("git::file://{}{rest}", path.to_str()?).into(),
                version: None,
            });
        }
        let Some(in_registry) = text.strip_prefix("tfr://") else {
            return Some(Source::Remote {
                address: text.into(),
                version: None,
            });
        };
        let (address, query) = in_registry.split_once('?').unwrap_or((in_registry, ""));
        let mut parameters = query.split('&');
        let version = parameters.find_map(|parameter| parameter.strip_prefix("version="));
        Some(Source::Remote {
            address: address.trim_matches('/').trim_end_matches("//.").into(),
            version: version.map(SmolStr::new).or(self.version.clone()),
        })
    }

    /// What follows `//` in each spelling. A repository's units often take its own modules by tag.
    pub fn subdirectories(&self) -> impl Iterator<Item = &str> {
        self.spellings.iter().filter_map(|text| {
            let location = without_query(text);
            let path = location
                .split_once("://")
                .map_or(location, |(_, path)| path);
            let subdirectory = path.rsplit_once("//")?.1;
            (!subdirectory.contains(HOLE)).then_some(subdirectory)
        })
    }

    /// Whether a part that is not known may make it any directory of the repository.
    pub fn may_be_anywhere(&self) -> bool {
        let mut spellings = self.spellings.iter();
        spellings.any(|text| without_query(text).contains(HOLE) && is_path(text))
    }
}

pub(crate) fn local_source(text: &str, base: &Path) -> Option<LocalSource> {
    if !is_path(text) {
        return None;
    }
    let path = without_query(text.strip_prefix("file://").unwrap_or(text));
    let (copied, subdirectory) = path.split_once("//").unwrap_or((path, ""));
    let copied = normalize(&base.join(copied));
    let directory = normalize(&copied.join(subdirectory.trim_start_matches('/')));
    Some(LocalSource { copied, directory })
}

/// Unlike Terraform, Terragrunt takes `modules/app/aws` for a path.
fn is_path(text: &str) -> bool {
    let location = without_query(text);
    if location.starts_with(['.', '/']) || location.starts_with("file://") {
        return true;
    }
    let first = location.split('/').next().unwrap_or_default();
    !first.contains('.') && address_kind(location) != Some(AddressKind::Package)
}

fn without_query(text: &str) -> &str {
    text.split_once('?').map_or(text, |(location, _)| location)
}
