//! Local directories that stand in for remote modules.

use std::path::{Path, PathBuf};

#[derive(Default)]
pub(crate) struct SourceMap(Vec<(Address, PathBuf)>);

struct Address {
    /// Without what only says how to fetch it, so that the HTTPS and SSH spellings are equal.
    package: String,
    subdirectory: PathBuf,
    revision: Option<String>,
}

impl SourceMap {
    pub fn add(&mut self, source: &str, directory: PathBuf) {
        self.0.push((Address::parse(source), directory));
    }

    /// Of several entries that cover the source, the one that says most wins.
    pub fn directory_of(&self, source: &str) -> Option<PathBuf> {
        if self.0.is_empty() {
            return None;
        }
        let wanted = Address::parse(source);
        let covering = self.0.iter().filter_map(|(known, directory)| {
            let is_same = known.package == wanted.package
                && (known.revision.is_none() || known.revision == wanted.revision);
            let rest = wanted
                .subdirectory
                .strip_prefix(&known.subdirectory)
                .ok()
                .filter(|_| is_same)?;
            Some((
                (known.revision.is_some(), known.subdirectory.iter().count()),
                directory.join(rest),
            ))
        });
        covering
            .max_by_key(|(precision, _)| *precision)
            .map(|(_, directory)| directory)
    }
}

impl Address {
    fn parse(source: &str) -> Address {
        let (rest, query) = source.split_once('?').unwrap_or((source, ""));
        let revision = query
            .split('&')
            .find_map(|it| it.strip_prefix("ref="))
            .map(str::to_owned);
        let after = |text, marker| str::split_once(text, marker).map_or(text, |(_, rest)| rest);
        let rest = after(after(rest, "::"), "://");
        let (package, subdirectory) = rest.split_once("//").unwrap_or((rest, ""));
        let package = after(package, "@")
            .trim_end_matches('/')
            .trim_end_matches(".git");
        let package = package
            .trim_start_matches("registry.terraform.io/")
            .trim_start_matches("registry.opentofu.org/");
        let subdirectory = Path::new(subdirectory.trim_matches('/')).to_owned();
        Address {
            package: package.replace(':', "/").to_lowercase(),
            subdirectory,
            revision,
        }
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
