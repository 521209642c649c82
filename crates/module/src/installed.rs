//! The remote modules that `terraform init` has downloaded for one root.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use crate::address::ModuleAddress;
use crate::files::{Files, MAX_FILE_BYTES, normalize};
use crate::source::{AddressKind, address_kind};
use crate::version::{VersionConstraint, WrittenVersion};

/// A key is the names of the calls that lead from the root to a module, joined by dots.
#[derive(Clone, Debug, Default)]
pub struct InstalledModules {
    /// The copies of each address, the newest first.
    copies: FxHashMap<ModuleAddress, Vec<InstalledCopy>>,
    /// The keys of the modules that call an installed one, directly or not.
    callers: FxHashSet<String>,
}

#[derive(Clone, Debug)]
struct InstalledCopy {
    key: String,
    /// Only a registry module has one.
    version: Option<WrittenVersion>,
    directory: PathBuf,
}

impl InstalledModules {
    /// Reads `modules/modules.json` under `data_dir`, which is usually `.terraform`.
    pub fn load(files: &dyn Files, data_dir: &Path) -> Option<Self> {
        let manifest = files.read(&data_dir.join("modules/modules.json"), MAX_FILE_BYTES);
        let manifest: Value = serde_json::from_slice(&manifest.ok()?).ok()?;
        let mut installed = InstalledModules::default();
        for record in manifest["Modules"].as_array()? {
            let Some((address, copy)) = read_record(data_dir, record) else {
                continue;
            };
            if files.list(&copy.directory).is_ok() {
                let dots = copy.key.match_indices('.');
                let callers = dots.map(|(at, _)| copy.key[..at].to_owned());
                installed.callers.extend(callers);
                installed.copies.entry(address).or_default().push(copy);
            }
        }
        for copies in installed.copies.values_mut() {
            copies.sort_by_key(|copy| Reverse(copy.version.as_ref().map(|own| own.version)));
        }
        Some(installed)
    }

    /// The directory of the newest installed copy of `source` that `version` allows.
    pub fn find(&self, source: &str, version: Option<&VersionConstraint>) -> Option<PathBuf> {
        let copies = self.copies.get(&ModuleAddress::parse(source))?;
        let newest = copies.iter().find(|copy| copy.is_allowed_by(version))?;
        Some(newest.directory.clone())
    }

    /// The directory of the release that the call with this key uses.
    ///
    /// A call that is newer than the manifest gets another's copy only if it names one release.
    /// Calls that use the same release get the same copy, so that it is read once.
    pub fn for_call(
        &self,
        key: Option<&str>,
        address: &ModuleAddress,
        version: Option<&VersionConstraint>,
    ) -> Option<&Path> {
        let copies = self.copies.get(address)?.iter();
        let mut allowed = copies.filter(|copy| copy.is_allowed_by(version));
        let own = allowed.clone().find(|copy| Some(copy.key.as_str()) == key);
        let is_pinned = !address.is_registry() || version.is_some_and(|own| own.exact().is_some());
        let copy = match own {
            Some(own) => allowed.find(|copy| copy.version == own.version),
            None => allowed.next().filter(|_| is_pinned),
        };
        Some(&copy?.directory)
    }

    /// Whether something is installed for a call below the module with this key.
    pub fn has_calls_below(&self, key: &str) -> bool {
        self.callers.contains(key)
    }
}

impl InstalledCopy {
    fn is_allowed_by(&self, constraint: Option<&VersionConstraint>) -> bool {
        let any = VersionConstraint::default();
        let constraint = constraint.unwrap_or(&any);
        match &self.version {
            Some(version) => constraint.selects(version),
            None => constraint.is_any(),
        }
    }
}

fn read_record(data_dir: &Path, record: &Value) -> Option<(ModuleAddress, InstalledCopy)> {
    let source = record["Source"].as_str()?;
    let key = record["Key"].as_str()?;
    if address_kind(source)? == AddressKind::Local {
        return None;
    }
    // `Dir` starts with the data directory as it was spelt during `init`, perhaps on another machine.
    let recorded = format!("/{}/", record["Dir"].as_str()?.replace('\\', "/"));
    let own_part = format!("/modules/{key}/");
    let data_name = data_dir.file_name().unwrap_or_default().to_string_lossy();
    let start = recorded
        .match_indices(&own_part)
        .map(|(start, _)| start)
        .min_by_key(|start| !recorded[..*start].ends_with(&*data_name))?;
    let relative = normalize(Path::new(&recorded[start + 1..]));
    if !relative.starts_with("modules") {
        return None;
    }
    let copy = InstalledCopy {
        key: key.to_owned(),
        version: record["Version"].as_str().and_then(WrittenVersion::parse),
        directory: data_dir.join(relative),
    };
    Some((ModuleAddress::parse(source), copy))
}
