//! What git's own files say of a path that is not there.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::files::{Files, MAX_FILE_BYTES, normalize};

/// Whether a `.gitignore` in `repository` covers `path`, so that it is meant to be made locally.
///
/// Both are absolute. The path need not exist.
pub fn is_git_ignored(files: &dyn Files, repository: &Path, path: &Path) -> bool {
    for directory in directories_above(repository, path) {
        let Some(patterns) = ignore_patterns(files, directory) else {
            continue;
        };
        let verdict = patterns.matched_path_or_any_parents(path, false);
        if !verdict.is_none() {
            return verdict.is_ignore();
        }
    }
    false
}

/// The git submodule at or above `path` that is not checked out.
pub fn absent_submodule(files: &dyn Files, repository: &Path, path: &Path) -> Option<PathBuf> {
    for directory in directories_above(repository, path) {
        let text = read_text(files, &directory.join(".gitmodules")).unwrap_or_default();
        let settings = text.lines().filter_map(|line| line.split_once('='));
        for (_, value) in settings.filter(|(key, _)| key.trim() == "path") {
            let submodule = normalize(&directory.join(value.trim().trim_matches('"')));
            let is_empty = || files.list(&submodule).unwrap_or_default().is_empty();
            if path.starts_with(&submodule) && is_empty() {
                return Some(submodule);
            }
        }
    }
    None
}

/// The nearest first.
fn directories_above<'a>(repository: &'a Path, path: &'a Path) -> impl Iterator<Item = &'a Path> {
    let above = path.ancestors().skip(1);
    above.take_while(move |directory| directory.starts_with(repository))
}

fn ignore_patterns(files: &dyn Files, directory: &Path) -> Option<Gitignore> {
    let mut builder = GitignoreBuilder::new(directory);
    for line in read_text(files, &directory.join(".gitignore"))?.lines() {
        // A line that is no valid pattern is git's business.
        _ = builder.add_line(None, line);
    }
    builder.build().ok()
}

fn read_text(files: &dyn Files, path: &Path) -> Option<String> {
    let bytes = files.read(path, MAX_FILE_BYTES).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    Some(text.trim_start_matches('\u{feff}').to_owned())
}
