//! The remote modules that `terraform init` has downloaded.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::files::{Files, MAX_FILE_BYTES, normalize};
use crate::source::{AddressKind, CODE_HOSTS, address_kind, without_public_registry};
use crate::version::{VersionConstraint, WrittenVersion};

#[derive(Clone, Debug, Default)]
pub struct InstalledModules {
    /// The copies of each address, the newest first.
    copies: FxHashMap<Address, Vec<InstalledCopy>>,
}

#[derive(Clone, Debug)]
struct InstalledCopy {
    /// Only a registry module has one.
    version: Option<WrittenVersion>,
    directory: PathBuf,
}

/// A remote source, equal for the spelling in a `module` block and the one that Terraform records.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Address {
    package: String,
    subdirectory: PathBuf,
    /// Decoded and sorted.
    query: Vec<String>,
}

impl InstalledModules {
    /// Reads `modules/modules.json` under `data_dir`, which is usually `.terraform`.
    pub fn load(files: &dyn Files, data_dir: &Path) -> Option<Self> {
        let manifest = files
            .read(&data_dir.join("modules/modules.json"), MAX_FILE_BYTES)
            .ok()?;
        let manifest: Value = serde_json::from_slice(&manifest).ok()?;
        let mut copies: FxHashMap<Address, Vec<InstalledCopy>> = FxHashMap::default();
        for (address, copy) in manifest["Modules"]
            .as_array()?
            .iter()
            .filter_map(|record| read_record(data_dir, record))
        {
            if files.list(&copy.directory).is_ok() {
                copies.entry(address).or_default().push(copy);
            }
        }
        for copies in copies.values_mut() {
            copies
                .sort_by_key(|copy| Reverse(copy.version.as_ref().map(|written| written.version)));
        }
        Some(Self { copies })
    }

    /// The directory of the newest installed copy of `source` that `version` allows.
    pub fn find(&self, source: &str, version: Option<&VersionConstraint>) -> Option<PathBuf> {
        let any = VersionConstraint::default();
        let constraint = version.unwrap_or(&any);
        let is_current = |copy: &&InstalledCopy| {
            copy.version
                .as_ref()
                .map_or(constraint.is_any(), |it| constraint.selects(it))
        };
        self.copies
            .get(&Address::parse(source)?)?
            .iter()
            .find(is_current)
            .map(|copy| copy.directory.clone())
    }
}

fn read_record(data_dir: &Path, record: &Value) -> Option<(Address, InstalledCopy)> {
    let address = Address::parse(record["Source"].as_str()?)?;
    // `Dir` starts with the data directory as it was spelt during `init`, perhaps on another machine.
    let recorded = format!("/{}/", record["Dir"].as_str()?.replace('\\', "/"));
    let own_part = format!("/modules/{}/", record["Key"].as_str()?);
    let data_name = data_dir.file_name().unwrap_or_default().to_string_lossy();
    let start = recorded
        .match_indices(&own_part)
        .map(|(start, _)| start)
        .min_by_key(|start| !recorded[..*start].ends_with(&*data_name))?;
    let relative = normalize(Path::new(&recorded[start + 1..]));
    let version = record["Version"].as_str().and_then(WrittenVersion::parse);
    relative.starts_with("modules").then(|| {
        (
            address,
            InstalledCopy {
                version,
                directory: data_dir.join(relative),
            },
        )
    })
}

impl Address {
    fn parse(source: &str) -> Option<Self> {
        let kind = address_kind(source).filter(|kind| *kind != AddressKind::Local)?;
        let (location, query) = source.split_once('?').unwrap_or((source, ""));
        let path_start = location
            .find("://")
            .map_or(0, |scheme_end| scheme_end + "://".len());
        let package_end = location[path_start..]
            .find("//")
            .map_or(location.len(), |offset| path_start + offset);
        let (package, subdirectory) = location.split_at(package_end);
        let (package, implied_subdirectory) = match kind {
            AddressKind::Registry => (
                without_public_registry(&package.to_lowercase()).to_owned(),
                "",
            ),
            _ => expand_shorthand(package),
        };
        let mut query: Vec<String> = query
            .split('&')
            .map(|pair| percent_decode_str(pair).decode_utf8_lossy().into_owned())
            .collect();
        query.sort_unstable();
        let subdirectory =
            normalize(&Path::new(implied_subdirectory).join(subdirectory.trim_start_matches('/')));
        Some(Self {
            package,
            subdirectory,
            query,
        })
    }
}

/// The URL that a package address stands for, and the subdirectory that its shorthand may end in.
fn expand_shorthand(package: &str) -> (String, &str) {
    // A prefix such as `git::` says how to download, not what.
    let package = match package.split_once("::") {
        Some((method, rest)) if method.chars().all(|c| c.is_ascii_alphanumeric()) => rest,
        _ => package,
    };
    if let Some((host, path)) = package
        .strip_prefix("git@")
        .and_then(|rest| rest.split_once(':'))
    {
        return (
            format!("ssh://git@{host}/{}", path.trim_start_matches('/')),
            "",
        );
    }
    match package.splitn(4, '/').collect::<Vec<_>>()[..] {
        [host, owner, repository, ref rest @ ..] if CODE_HOSTS.contains(&host) => {
            let repository = repository.strip_suffix(".git").unwrap_or(repository);
            (
                format!("https://{host}/{owner}/{repository}.git"),
                rest.first().copied().unwrap_or_default(),
            )
        }
        ["", ..] => (format!("file://{package}"), ""),
        _ => (package.to_owned(), ""),
    }
}
