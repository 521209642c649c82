//! Local directories that stand in for remote modules.

use std::path::PathBuf;

use tflint_module::{AddressKind, ModuleAddress, Version, VersionConstraint, address_kind};

#[derive(Default)]
pub(crate) struct SourceMap(Vec<Mapping>);

struct Mapping {
    address: ModuleAddress,
    /// The one release of a registry module that it stands for.
    version: Option<Version>,
    directory: PathBuf,
}

impl SourceMap {
    /// A registry's source may end in `@VERSION`.
    pub fn add(&mut self, written: &str, directory: PathBuf) {
        let release = written
            .rsplit_once('@')
            .filter(|(source, _)| address_kind(source) == Some(AddressKind::Registry))
            .and_then(|(source, version)| Some((source, Version::parse(version)?)));
        self.0.push(Mapping {
            address: ModuleAddress::parse(release.map_or(written, |(source, _)| source)),
            version: release.map(|(_, version)| version),
            directory,
        });
    }

    /// Of several entries that cover the source, the newest allowed release wins, and then the one that says most.
    pub fn directory_of(&self, source: &str, allowed: &VersionConstraint) -> Option<PathBuf> {
        let precision = |mapping: &Mapping| {
            let has_revision = mapping.address.parameter("ref").is_some();
            let depth = mapping.address.subdirectory().iter().count();
            (mapping.version, has_revision, depth)
        };
        let (_, directory) = self
            .covering(source)
            .into_iter()
            .filter(|(mapping, _)| {
                mapping
                    .version
                    .is_none_or(|version| allowed.allows(version))
            })
            .max_by_key(|(mapping, _)| precision(mapping))?;
        Some(directory)
    }

    /// For any version.
    pub fn directories_of(&self, source: &str) -> Vec<PathBuf> {
        let covering = self.covering(source).into_iter();
        covering.map(|(_, directory)| directory).collect()
    }

    fn covering(&self, source: &str) -> Vec<(&Mapping, PathBuf)> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let wanted = ModuleAddress::parse(source);
        let repository = wanted.repository();
        let mut covering = Vec::new();
        for mapping in &self.0 {
            let revision = mapping.address.parameter("ref");
            if mapping.address.repository() == repository
                && (revision.is_none() || revision == wanted.parameter("ref"))
                && let Ok(rest) = wanted
                    .subdirectory()
                    .strip_prefix(mapping.address.subdirectory())
            {
                covering.push((mapping, mapping.directory.join(rest)));
            }
        }
        covering
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_precise_entry_wins_in_any_spelling() {
        let mut map = SourceMap::default();
        map.add("git::https://example.com/org/repo.git", "/repo".into());
        map.add("example.com/org/repo//modules/db", "/db".into());
        map.add("example.com/org/repo?ref=v1", "/old".into());
        map.add("org/vpc/aws", "/vpc".into());
        for (source, expected) in [
            (
                "git::https://example.com/org/repo.git?ref=v2",
                Some("/repo"),
            ),
            (
                "git@example.com:org/repo.git//modules/net?depth=1&ref=v2",
                Some("/repo/modules/net"),
            ),
            (
                "git::ssh://git@example.com/org/repo//modules/db/replica",
                Some("/db/replica"),
            ),
            (
                "git::https://example.com/org/repo.git//modules/db2",
                Some("/repo/modules/db2"),
            ),
            (
                "git::https://example.com/org/repo.git//modules/db?ref=v1",
                Some("/old/modules/db"),
            ),
            (
                "registry.terraform.io/org/vpc/aws//modules/endpoints",
                Some("/vpc/modules/endpoints"),
            ),
            ("git::https://example.com/org/repo2.git", None),
        ] {
            assert_eq!(
                map.directory_of(source, &VersionConstraint::default()),
                expected.map(PathBuf::from),
                "{source}"
            );
        }
    }
}
