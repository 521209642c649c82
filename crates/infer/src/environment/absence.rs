//! Whether a file that cannot be read is really missing from the repository.

use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::GitignoreBuilder;
use smol_str::SmolStr;
use tflint_module::closest;

use super::{Environment, PART_BYTES};

/// The first part of a path that does not exist.
pub(crate) struct Absence {
    pub name: SmolStr,
    /// Something beside it with almost the same name.
    pub similar: Option<SmolStr>,
    /// Whether the directory that lacks it is a module.
    pub is_in_module: bool,
}

impl Environment<'_> {
    /// `None` if the file exists, lies outside the repository, or may be there on another machine.
    pub(crate) fn absence(&self, path: &Path) -> Option<Absence> {
        if self.locate(path).is_some() {
            return None;
        }
        let mut ancestors = path.ancestors().skip(1);
        let (written, directory) =
            ancestors.find_map(|ancestor| Some((ancestor, self.locate(ancestor)?)))?;
        let remainder = path.strip_prefix(written).ok()?;
        let name = remainder.iter().next()?.to_str()?;
        let entries = self.files.list(&directory).ok()?;
        // An empty directory is a submodule that is not checked out. An entry is a link that leads elsewhere.
        if entries.is_empty()
            || entries.iter().any(|entry| entry.name == name)
            || self.is_ignored(&directory, &directory.join(remainder))
        {
            return None;
        }
        let mut names: Vec<&str> = entries
            .iter()
            .filter_map(|entry| entry.name.to_str())
            .collect();
        names.sort_unstable();
        let is_in_module = names
            .iter()
            .any(|name| name.ends_with(".tf") || name.ends_with(".tofu"));
        Some(Absence {
            is_in_module,
            name: name.into(),
            similar: closest(name, names).map(SmolStr::new),
        })
    }

    /// By the `.gitignore` files from `directory` upwards. The nearest that has a say decides.
    fn is_ignored(&self, directory: &Path, path: &Path) -> bool {
        let directories = directory
            .ancestors()
            .take_while(|ancestor| ancestor.starts_with(&self.root));
        for directory in directories {
            let Ok(Some(patterns)) = self.text(&directory.join(".gitignore")) else {
                continue;
            };
            let build = || {
                let mut builder = GitignoreBuilder::new(directory);
                for line in patterns.trim_start_matches('\u{feff}').lines() {
                    // Git passes over a line that is no pattern.
                    _ = builder.add_line(None, line);
                }
                builder.build().ok().map(Arc::new)
            };
            let bytes = |_: &_| PART_BYTES * patterns.len();
            let Some(matcher) = self.memory.ignores.get_or(directory.into(), build, bytes) else {
                return true;
            };
            let verdict = matcher.matched_path_or_any_parents(path, false);
            if !verdict.is_none() {
                return verdict.is_ignore();
            }
        }
        false
    }
}
