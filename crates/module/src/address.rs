//! The address of a remote module.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::files::normalize;
use crate::source::{AddressKind, CODE_HOSTS, address_kind, without_public_registry};

/// A remote `source`. The spelling in a `module` block equals the one that Terraform records.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ModuleAddress {
    is_registry: bool,
    /// How it is downloaded, such as `git`, where a prefix or a shorthand says so.
    getter: Option<String>,
    /// A registry's `namespace/name/system`, behind its host unless that is public, or a URL.
    package: String,
    subdirectory: PathBuf,
    /// Decoded and sorted.
    query: Vec<(String, String)>,
}

impl ModuleAddress {
    /// What Terraform would reject reads as a URL, since a mapping may leave out the scheme.
    pub fn parse(source: &str) -> ModuleAddress {
        let (location, query) = source.split_once('?').unwrap_or((source, ""));
        let (getter, location) = match location.split_once("::") {
            Some((getter, rest)) if getter.chars().all(|c| c.is_ascii_alphanumeric()) => {
                (Some(getter), rest)
            }
            _ => (None, location),
        };
        let (package, subdirectory) = split_subdirectory(location);
        let mut address = ModuleAddress {
            is_registry: address_kind(source) == Some(AddressKind::Registry),
            getter: getter.map(str::to_owned),
            package: package.to_owned(),
            subdirectory: PathBuf::new(),
            query: parse_query(query),
        };
        if address.is_registry {
            address.package = without_public_registry(&package.to_lowercase()).to_owned();
        } else {
            address.expand_shorthand(package);
        }
        let subdirectory = normalize(&address.subdirectory.join(subdirectory));
        address.subdirectory = match subdirectory == Path::new(".") {
            true => PathBuf::new(),
            false => subdirectory,
        };
        address
    }

    pub fn is_registry(&self) -> bool {
        self.is_registry
    }

    /// What downloads it: the prefix before `::`, else the URL's scheme.
    pub fn getter(&self) -> Option<&str> {
        let scheme = || Some(self.package.split_once("://")?.0);
        self.getter.as_deref().or_else(scheme)
    }

    /// What is downloaded, without the getter, the subdirectory and the query. It may hold a token.
    pub fn package(&self) -> &str {
        &self.package
    }

    /// Where the module lies in its package. Empty at the top.
    pub fn subdirectory(&self) -> &Path {
        &self.subdirectory
    }

    /// A parameter of the query, such as `ref`. `None` when it is absent or empty.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        let (_, value) = self.query.iter().find(|(key, _)| key == name)?;
        (!value.is_empty()).then_some(value)
    }

    /// The whole query, sorted by name.
    pub fn parameters(&self) -> impl Iterator<Item = (&str, &str)> {
        let pairs = self.query.iter();
        pairs.map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub fn has_host(&self) -> bool {
        let url = self.package.split_once("://");
        url.is_some_and(|(_, rest)| !rest.is_empty() && !rest.starts_with('/'))
    }

    /// The package without how it is reached, so that its HTTPS and SSH spellings are equal.
    pub fn repository(&self) -> String {
        let after = |text, marker| str::split_once(text, marker).map_or(text, |(_, rest)| rest);
        let path = after(after(&self.package, "://"), "@");
        let path = path.trim_end_matches('/').trim_end_matches(".git");
        path.replace(':', "/").to_lowercase()
    }

    fn expand_shorthand(&mut self, package: &str) {
        let scp = package.strip_prefix("git@");
        if let Some((host, path)) = scp.and_then(|rest| rest.split_once(':')) {
            self.package = format!("ssh://git@{host}/{}", path.trim_start_matches('/'));
            self.getter.get_or_insert_with(|| "git".to_owned());
            return;
        }
        match package.splitn(4, '/').collect::<Vec<_>>()[..] {
            [host, owner, repository, ref rest @ ..] if CODE_HOSTS.contains(&host) => {
                let repository = repository.strip_suffix(".git").unwrap_or(repository);
                self.package = format!("https://{host}/{owner}/{repository}.git");
                self.getter.get_or_insert_with(|| "git".to_owned());
                self.subdirectory = rest.iter().collect();
            }
            ["", ..] => self.package = format!("file://{package}"),
            _ => {}
        }
    }
}

/// At the first `//` that does not end a scheme.
fn split_subdirectory(location: &str) -> (&str, &str) {
    let path_start = location.find("://").map_or(0, |at| at + "://".len());
    match location[path_start..].find("//") {
        Some(offset) => {
            let (package, subdirectory) = location.split_at(path_start + offset);
            (package, subdirectory.trim_start_matches('/'))
        }
        None => (location, ""),
    }
}

fn parse_query(query: &str) -> Vec<(String, String)> {
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let mut pairs = Vec::new();
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        pairs.push((decode(key), decode(value)));
    }
    pairs.sort_by(|(left, _), (right, _)| left.cmp(right));
    pairs
}
