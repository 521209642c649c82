//! Local directories that stand in for remote modules.

use std::path::PathBuf;

use tflint_module::ModuleAddress;

#[derive(Default)]
pub(crate) struct SourceMap(Vec<(ModuleAddress, PathBuf)>);

impl SourceMap {
    pub fn add(&mut self, source: &str, directory: PathBuf) {
        self.0.push((ModuleAddress::parse(source), directory));
    }

    /// Of several entries that cover the source, the one that says most wins.
    pub fn directory_of(&self, source: &str) -> Option<PathBuf> {
        if self.0.is_empty() {
            return None;
        }
        let wanted = ModuleAddress::parse(source);
        let repository = wanted.repository();
        let covering = self.0.iter().filter_map(|(known, directory)| {
            let revision = known.parameter("ref");
            if known.repository() != repository
                || revision.is_some() && revision != wanted.parameter("ref")
            {
                return None;
            }
            let rest = wanted.subdirectory().strip_prefix(known.subdirectory());
            let precision = (revision.is_some(), known.subdirectory().iter().count());
            Some((precision, directory.join(rest.ok()?)))
        });
        let (_, directory) = covering.max_by_key(|(precision, _)| *precision)?;
        Some(directory)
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
                map.directory_of(source),
                expected.map(PathBuf::from),
                "{source}"
            );
        }
    }
}
