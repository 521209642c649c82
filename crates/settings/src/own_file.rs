//! `.tflint-rs.toml`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::FxHashMap;
use tflint_module::{Dialect, normalize};
use tflint_report::RunError;
use tflint_rule_api::{Preset, Rule, RuleOptions, Severity};

use crate::node::Node;
use crate::schema_file::SchemaFile;
use crate::sources::SourceMap;
use crate::text::{MAX_CONFIGURATION_BYTES, Text, read_text};
use crate::values::ValueMap;
use crate::{Level, find_rule};

pub(crate) const OWN_FILE_NAME: &str = ".tflint-rs.toml";

const KEYS: [&str; 11] = [
    "exclude",
    "preset",
    "dialect",
    "minimum_failure_severity",
    "baseline",
    "provider_schemas",
    "rules",
    "overrides",
    "tfvars",
    "modules",
    "remote_state",
];
const PRESETS: [(&str, Preset); 3] = [
    ("none", Preset::None),
    ("recommended", Preset::Recommended),
    ("all", Preset::All),
];
const DIALECTS: [(&str, Dialect); 2] = [
    ("terraform", Dialect::Terraform),
    ("opentofu", Dialect::OpenTofu),
];
const LEVELS: [(&str, Level); 5] = [
    ("off", Level::Off),
    ("on", Level::On),
    ("notice", Level::Is(Severity::Notice)),
    ("warning", Level::Is(Severity::Warning)),
    ("error", Level::Is(Severity::Error)),
];

#[derive(Default)]
pub(crate) struct OwnFile {
    pub exclude: Option<Patterns>,
    pub preset: Option<Preset>,
    pub dialect: Option<Dialect>,
    pub minimum_failure_severity: Option<Severity>,
    pub baseline: Option<PathBuf>,
    pub provider_schemas: Vec<SchemaFile>,
    pub levels: FxHashMap<&'static str, Level>,
    pub options: FxHashMap<&'static str, RuleOptions>,
    pub overrides: Arc<[Override]>,
    pub values: ValueMap,
    pub sources: SourceMap,
    /// By the directory and the name of a reader, the directory of its producer.
    pub state_producers: FxHashMap<(PathBuf, String), PathBuf>,
    /// Mappings that lead nowhere. They are no error, since what they name may not be checked in.
    pub notices: Vec<RunError>,
}

pub(crate) struct Override {
    pub paths: Patterns,
    pub levels: FxHashMap<&'static str, Level>,
}

/// Patterns as in a `.gitignore`.
pub(crate) struct Patterns {
    base: PathBuf,
    matcher: Gitignore,
}

impl OwnFile {
    pub fn read(path: &Path, rules: &[&'static Rule]) -> Result<OwnFile, RunError> {
        let text = read_text(path, "configuration file", MAX_CONFIGURATION_BYTES)?;
        let directory = path.parent().unwrap_or(path);
        let base = directory
            .canonicalize()
            .unwrap_or_else(|_| directory.to_owned());
        let to_path = |node: &Node| node.text().map(|it| normalize(&base.join(it)));
        let mut file = OwnFile::default();
        for entry in Node::from_toml(Text { path, text: &text })?.entries()? {
            match entry.key.as_str() {
                "exclude" => file.exclude = Some(Patterns::read(entry, &base)?),
                "preset" => file.preset = Some(entry.choice("preset", &PRESETS)?),
                "dialect" => file.dialect = Some(entry.choice("dialect", &DIALECTS)?),
                "minimum_failure_severity" => {
                    file.minimum_failure_severity =
                        Some(entry.choice("severity", &Severity::NAMES)?)
                }
                "baseline" => file.baseline = Some(to_path(entry)?),
                "provider_schemas" => {
                    for item in entry.items() {
                        let schema_file = SchemaFile::new(Path::new(item.text()?), &base);
                        file.provider_schemas.push(schema_file);
                    }
                }
                "rules" => entry
                    .entries()?
                    .iter()
                    .try_for_each(|it| file.add_rule(it, rules))?,
                "overrides" => {
                    file.overrides = entry
                        .items()
                        .iter()
                        .map(|it| Override::read(it, &base, rules))
                        .collect::<Result<_, _>>()?
                }
                "tfvars" => entry
                    .items()
                    .iter()
                    .try_for_each(|it| file.values.add(it, &base, &mut file.notices))?,
                "modules" => {
                    for mapping in entry.entries()? {
                        let directory = to_path(mapping)?;
                        if !directory.is_dir() {
                            file.notices.push(mapping.error(format!(
                                "there is no directory `{}`",
                                mapping.text()?.escape_debug()
                            )));
                        }
                        file.sources.add(&mapping.key, directory);
                    }
                }
                "remote_state" => file.add_state_producers(entry, &base)?,
                _ => return Err(entry.unknown_key("key", KEYS)),
            }
        }
        if let Some(exclude) = &file.exclude {
            file.values.retain(|path| !exclude.matches(path));
        }
        Ok(file)
    }

    fn add_state_producers(&mut self, table: &Node, base: &Path) -> Result<(), RunError> {
        for readers in table.entries()? {
            let directory = self.directory(readers, &readers.key, base);
            for reader in readers.entries()? {
                let producer = self.directory(reader, reader.text()?, base);
                if let Some((directory, producer)) = directory.clone().zip(producer) {
                    self.state_producers
                        .insert((directory, reader.key.clone()), producer);
                }
            }
        }
        Ok(())
    }

    /// With links resolved. One that is not there gets a notice.
    fn directory(&mut self, node: &Node, path: &str, base: &Path) -> Option<PathBuf> {
        let real = base
            .join(path)
            .canonicalize()
            .ok()
            .filter(|real| real.is_dir());
        if real.is_none() {
            let message = format!("there is no directory `{}`", path.escape_debug());
            self.notices.push(node.error(message));
        }
        real
    }

    fn add_rule(&mut self, entry: &Node, rules: &[&'static Rule]) -> Result<(), RunError> {
        let rule = rule_of(entry, rules)?;
        if !entry.is_table() {
            self.levels.insert(rule.name, level_of(entry)?);
            return Ok(());
        }
        let known = rule.style().map_or(&[][..], |style| style.options);
        let (mut level, options) = (Level::On, self.options.entry(rule.name).or_default());
        for option in entry.entries()? {
            match option.key.as_str() {
                "level" => level = level_of(option)?,
                key if known.contains(&key) => {
                    _ = options.insert(option.key.clone(), option.to_json()?)
                }
                _ => {
                    return Err(
                        option.unknown_key("option", known.iter().copied().chain(["level"]))
                    );
                }
            }
        }
        self.levels.insert(rule.name, level);
        Ok(())
    }
}

impl Override {
    fn read(table: &Node, base: &Path, rules: &[&'static Rule]) -> Result<Override, RunError> {
        const KEYS: [&str; 2] = ["paths", "rules"];
        if let Some(other) = table
            .entries()?
            .iter()
            .find(|it| !KEYS.contains(&it.key.as_str()))
        {
            return Err(other.unknown_key("key", KEYS));
        }
        let level = |entry: &Node| match rule_of(entry, rules)? {
            _ if entry.is_table() => {
                Err(entry.must_be("a level here; options belong under [rules]"))
            }
            rule => Ok((rule.name, level_of(entry)?)),
        };
        let paths = Patterns::read(table.required("paths")?, base)?;
        Ok(Override {
            paths,
            levels: table
                .required("rules")?
                .entries()?
                .iter()
                .map(level)
                .collect::<Result<_, _>>()?,
        })
    }
}

impl Patterns {
    fn read(list: &Node, base: &Path) -> Result<Patterns, RunError> {
        let mut builder = GitignoreBuilder::new(".");
        for item in list.items() {
            // Git would match nothing with `./x`, but its meaning is plain.
            let pattern = item.text().map(|it| {
                it.strip_prefix('.')
                    .filter(|rest| rest.starts_with('/'))
                    .unwrap_or(it)
            })?;
            builder
                .add_line(None, pattern)
                .map_err(|error| item.error(error.to_string()))?;
        }
        Ok(Patterns {
            base: base.to_owned(),
            matcher: builder
                .build()
                .map_err(|error| list.error(error.to_string()))?,
        })
    }

    /// Whether the path, or a directory above it, matches.
    pub fn matches(&self, path: &Path) -> bool {
        let relative = path
            .strip_prefix(&self.base)
            .ok()
            .filter(|it| !it.as_os_str().is_empty());
        relative.is_some_and(|it| {
            self.matcher
                .matched_path_or_any_parents(it, true)
                .is_ignore()
        })
    }
}

fn rule_of(entry: &Node, rules: &[&'static Rule]) -> Result<&'static Rule, RunError> {
    find_rule(rules, &entry.key).ok_or_else(|| match KEYS.contains(&entry.key.as_str()) {
        true => entry.error(format!(
            "`{}` is not a rule; move it above the first [table]",
            entry.key
        )),
        false => entry.unknown_key("rule", rules.iter().map(|rule| rule.name)),
    })
}

fn level_of(node: &Node) -> Result<Level, RunError> {
    match node.flag() {
        Ok(is_on) => Ok(if is_on { Level::On } else { Level::Off }),
        Err(_) => node.choice("level", &LEVELS),
    }
}
