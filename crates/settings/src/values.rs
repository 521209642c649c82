//! Which tfvars files belong to which module: the `[[tfvars]]` tables.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use regex::Regex;
use tflint_module::{FileRole, classify, normalize, relative_path};
use tflint_report::RunError;

use crate::node::Node;

const KEYS: [&str; 3] = ["files", "module", "common"];

#[derive(Default)]
pub(crate) struct ValueMap {
    /// By module directory. The last file of a set is the alternative; the others are common.
    sets: BTreeMap<PathBuf, Vec<Vec<PathBuf>>>,
    /// Every file that a pattern matches, even if its module does not exist.
    claimed: BTreeSet<PathBuf>,
}

/// A glob in which `{name}` captures part of a file or directory name.
struct Pattern {
    /// The directory above the first wildcard.
    start: PathBuf,
    depth: Option<usize>,
    below_start: Regex,
}

type Captures = Vec<(String, String)>;

impl ValueMap {
    pub fn add(
        &mut self,
        table: &Node,
        base: &Path,
        notices: &mut Vec<RunError>,
    ) -> Result<(), RunError> {
        if let Some(other) = table
            .entries()?
            .iter()
            .find(|it| !KEYS.contains(&it.key.as_str()))
        {
            return Err(other.unknown_key("key", KEYS));
        }
        let module = table.required("module")?;
        let common = table.required("common").map_or(&[][..], Node::items);
        for glob in table.required("files")?.items() {
            let pattern = Pattern::read(glob, base)?;
            common
                .iter()
                .chain([module])
                .try_for_each(|template| pattern.check_names_in(template))?;
            let mut is_used = false;
            for (file, captures) in pattern.matches() {
                let filled = |template: &Node| {
                    Some(normalize(
                        &base.join(fill(template.text().ok()?, &captures)),
                    ))
                };
                let mut set: Vec<PathBuf> = common
                    .iter()
                    .filter_map(filled)
                    .filter(|it| it.is_file())
                    .collect();
                self.claimed.insert(file.clone());
                let directory = filled(module)
                    .and_then(|it| it.canonicalize().ok())
                    .filter(|it| it.is_dir());
                if let Some(directory) = directory.filter(|_| !set.contains(&file)) {
                    set.push(file);
                    self.sets.entry(directory).or_default().push(set);
                    is_used = true;
                }
            }
            if !is_used {
                let (glob_text, module) =
                    (glob.text()?.escape_debug(), module.text()?.escape_debug());
                notices.push(glob.error(format!(
                    "nothing is mapped: no tfvars file matches `{glob_text}`, or there is no directory `{module}`"
                )));
            }
        }
        Ok(())
    }

    /// Keeps the sets whose alternative and module are wanted.
    pub fn retain(&mut self, is_wanted: impl Fn(&Path) -> bool) {
        self.sets.retain(|directory, _| is_wanted(directory));
        self.sets
            .values_mut()
            .for_each(|sets| sets.retain(|set| set.last().is_some_and(|it| is_wanted(it))));
    }

    pub fn sets_for(&self, directory: &Path) -> Vec<Vec<PathBuf>> {
        self.sets.get(directory).cloned().unwrap_or_default()
    }

    pub fn claims(&self, file: &Path) -> bool {
        self.claimed.contains(file)
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&Path, &Path)> {
        self.sets.iter().flat_map(|(directory, sets)| {
            sets.iter()
                .flatten()
                .map(|file| (directory.as_path(), file.as_path()))
        })
    }

    pub fn modules_for(&self, file: &Path) -> Vec<PathBuf> {
        let using = self
            .sets
            .iter()
            .filter(|(_, sets)| sets.iter().flatten().any(|it| it == file));
        using.map(|(directory, _)| directory.clone()).collect()
    }
}

impl Pattern {
    fn read(glob: &Node, base: &Path) -> Result<Pattern, RunError> {
        let text = glob.text()?;
        let first_wildcard = text.find(['*', '?', '{']).unwrap_or(text.len());
        let (start, mut rest) = text.split_at(
            text[..first_wildcard]
                .rfind('/')
                .map_or(0, |slash| slash + 1),
        );
        let depth = (!rest.contains("**")).then(|| rest.split('/').count());
        let mut regex = String::from("^");
        while let Some(first) = rest.chars().next() {
            let (part, length) = match first {
                '*' if rest.starts_with("**/") => ("(?:.*/)?".to_owned(), 3),
                '*' if rest.starts_with("**") => (".*".to_owned(), 2),
                '*' => ("[^/]*".to_owned(), 1),
                '?' => ("[^/]".to_owned(), 1),
                '{' => {
                    let name = names_in(rest)
                        .next()
                        .filter(|it| it.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
                    let name = name.ok_or_else(|| {
                        glob.error("braces hold one name, as in `{stack}`; for a choice, list several patterns")
                    })?;
                    (format!("(?<{name}>[^/]+)"), name.len() + 2)
                }
                _ => (regex::escape(&rest[..first.len_utf8()]), first.len_utf8()),
            };
            regex += &part;
            rest = &rest[length..];
        }
        let below_start = Regex::new(&(regex + "$")).map_err(|_| {
            glob.error("each name in braces must start with a letter and occur once in a pattern")
        })?;
        let start = normalize(&base.join(start));
        Ok(Pattern {
            start: start.canonicalize().unwrap_or(start),
            depth,
            below_start,
        })
    }

    fn check_names_in(&self, template: &Node) -> Result<(), RunError> {
        let is_captured = |name: &&str| {
            self.below_start
                .capture_names()
                .flatten()
                .any(|it| it == *name)
        };
        match names_in(template.text()?).find(|name| !is_captured(name)) {
            Some(name) => Err(template.error(format!(
                "`{{{}}}` does not occur in `files`",
                name.escape_debug()
            ))),
            None if template.text()?.contains('*') => {
                Err(template.must_be("a path without `*`; use a `{name}` from `files`"))
            }
            None => Ok(()),
        }
    }

    /// By path. Git often ignores tfvars files, so `.gitignore` is not read.
    fn matches(&self) -> Vec<(PathBuf, Captures)> {
        let mut walk = WalkBuilder::new(&self.start);
        walk.standard_filters(false)
            .hidden(true)
            .max_depth(self.depth)
            .sort_by_file_name(Ord::cmp);
        let matching = |entry: ignore::DirEntry| {
            classify(entry.file_name())
                .filter(|(_, role)| *role == FileRole::Values && entry.path().is_file())?;
            let relative = relative_path(entry.path(), &self.start);
            let relative = relative
                .iter()
                .map(|it| it.to_string_lossy())
                .collect::<Vec<_>>()
                .join("/");
            let found = self.below_start.captures(&relative)?;
            let captures = self
                .below_start
                .capture_names()
                .flatten()
                .map(|name| (format!("{{{name}}}"), found[name].to_owned()));
            Some((entry.path().to_owned(), captures.collect()))
        };
        walk.build().flatten().filter_map(matching).collect()
    }
}

fn names_in(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices('{')
        .filter_map(|(at, _)| Some(text[at + 1..].split_once('}')?.0))
}

fn fill(template: &str, captures: &Captures) -> String {
    captures
        .iter()
        .fold(template.to_owned(), |text, (placeholder, value)| {
            text.replace(placeholder, value)
        })
}
