//! TFLint's `.tflint.hcl` and `.tflint.json`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use tflint_parser::FileKind;
use tflint_report::RunError;
use tflint_rule_api::{Preset, Rule, RuleOptions};

use crate::flags::assignment;
use crate::node::Node;
use crate::text::{MAX_CONFIGURATION_BYTES, Text, read_text};
use crate::{CallModules, find_rule, is_plugin_rule};

/// The plugin that TFLint bundles. Its rules are our style rules.
pub(crate) const BUNDLED_PLUGIN: &str = "terraform";

const BLOCKS: [&str; 4] = ["tflint", "config", "plugin", "rule"];
const CONFIG_KEYS: [&str; 8] = [
    "call_module_type",
    "disabled_by_default",
    "force",
    "format",
    "ignore_module",
    "plugin_dir",
    "varfile",
    "variables",
];
const PLUGIN_KEYS: [&str; 6] = [
    "enabled",
    "preset",
    "source",
    "version",
    "signature",
    "signing_key",
];
/// Keys of a rule block that are no option. TFLint does not act on `severity`.
const RULE_KEYS: [&str; 3] = ["enabled", "ignorable", "severity"];
const PRESETS: [(&str, Preset); 2] = [("recommended", Preset::Recommended), ("all", Preset::All)];

#[derive(Default)]
pub(crate) struct TflintFile {
    pub path: PathBuf,
    pub format: Option<String>,
    pub force: bool,
    pub call_modules: Option<CallModules>,
    pub ignored_modules: Vec<String>,
    /// Relative to the module.
    pub variable_files: Vec<PathBuf>,
    pub variables: Vec<(String, String)>,
    pub rules: FxHashMap<&'static str, bool>,
    /// The rules that no comment can hide.
    pub unignorable_rules: Vec<&'static str>,
    pub options: FxHashMap<&'static str, RuleOptions>,
    /// It names a plugin other than the bundled one, whose rules may have any name.
    pub has_other_plugins: bool,
    /// The other plugins, and the rules of theirs, that it turns on.
    pub skipped_plugins: BTreeSet<String>,
    pub skipped_rules: BTreeSet<String>,
    bundled: Option<BundledPlugin>,
    is_disabled_by_default: bool,
}

#[derive(Clone, Copy)]
struct BundledPlugin {
    is_enabled: bool,
    preset: Option<Preset>,
}

impl TflintFile {
    pub fn read(path: &Path, rules: &[&'static Rule]) -> Result<TflintFile, RunError> {
        let text = read_text(path, "configuration file", MAX_CONFIGURATION_BYTES)?;
        let kind = if path.extension().is_some_and(|it| it == "json") {
            FileKind::JsonValues
        } else {
            FileKind::Native
        };
        let root = Node::from_hcl(Text { path, text: &text }, kind)?;
        let mut file = TflintFile {
            path: path.to_owned(),
            ..TflintFile::default()
        };
        let mut rule_blocks = Vec::new();
        for block in root.entries()?.iter().flat_map(Node::items) {
            match block.key.as_str() {
                // Its `required_version` is about TFLint's releases, not ours.
                "tflint" => {}
                "config" => block
                    .entries()?
                    .iter()
                    .try_for_each(|it| file.add_setting(it))?,
                "plugin" => labelled(block)?
                    .into_iter()
                    .try_for_each(|it| file.add_plugin(it))?,
                "rule" => rule_blocks.extend(labelled(block)?),
                _ => return Err(block.unknown_key("block", BLOCKS)),
            }
        }
        rule_blocks
            .into_iter()
            .try_for_each(|it| file.add_rule(it, rules))?;
        Ok(file)
    }

    pub fn turns_off_bundled_plugin(&self) -> bool {
        self.bundled.is_some_and(|it| !it.is_enabled)
    }

    /// The style rules that are on where no rule block says otherwise.
    pub fn preset(&self) -> Preset {
        match self.bundled {
            Some(BundledPlugin {
                preset: Some(preset),
                ..
            }) => preset,
            _ if self.is_disabled_by_default => Preset::None,
            Some(_) => Preset::All,
            None => Preset::Recommended,
        }
    }

    fn add_setting(&mut self, entry: &Node) -> Result<(), RunError> {
        match entry.key.as_str() {
            "call_module_type" => {
                self.call_modules = Some(entry.choice("module type", &CallModules::NAMES)?)
            }
            "disabled_by_default" => self.is_disabled_by_default = entry.flag()?,
            "force" => self.force = entry.flag()?,
            "format" => self.format = Some(entry.text()?.to_owned()).filter(|it| !it.is_empty()),
            "ignore_module" => {
                for source in entry.entries()? {
                    self.ignored_modules
                        .extend(source.flag()?.then(|| source.key.clone()));
                }
            }
            "plugin_dir" => {}
            "varfile" => {
                self.variable_files = entry.texts()?.into_iter().map(PathBuf::from).collect()
            }
            "variables" => {
                let read = |item: &Node| {
                    assignment(item.text()?).ok_or_else(|| item.must_be("a list of \"name=value\""))
                };
                self.variables = entry.items().iter().map(read).collect::<Result<_, _>>()?;
            }
            // From before TFLint 0.54. `false` was the default then, as `local` is now. The newer key wins.
            "module" => {
                let calls = if entry.flag()? {
                    CallModules::All
                } else {
                    CallModules::Local
                };
                self.call_modules.get_or_insert(calls);
            }
            _ => return Err(entry.unknown_key("key", CONFIG_KEYS)),
        }
        Ok(())
    }

    fn add_plugin(&mut self, block: &Node) -> Result<(), RunError> {
        let is_enabled = block.required("enabled")?.flag()?;
        if block.key != BUNDLED_PLUGIN {
            self.has_other_plugins = true;
            self.skipped_plugins
                .extend(is_enabled.then(|| block.key.clone()));
            return Ok(());
        }
        if let Some(other) = block
            .entries()?
            .iter()
            .find(|it| !PLUGIN_KEYS.contains(&it.key.as_str()))
        {
            return Err(other.unknown_key("key", PLUGIN_KEYS));
        }
        let preset = block
            .required("preset")
            .ok()
            .map(|it| it.choice("preset", &PRESETS))
            .transpose()?;
        self.bundled = Some(BundledPlugin { is_enabled, preset });
        Ok(())
    }

    fn add_rule(&mut self, block: &Node, rules: &[&'static Rule]) -> Result<(), RunError> {
        let is_enabled = block.required("enabled")?.flag()?;
        let Some(rule) = find_rule(rules, &block.key) else {
            if !self.has_other_plugins && !is_plugin_rule(&block.key) {
                return Err(block.unknown_key("rule", rules.iter().map(|rule| rule.name)));
            }
            self.skipped_rules
                .extend(is_enabled.then(|| block.key.clone()));
            return Ok(());
        };
        let known = rule.style().map_or(&[][..], |style| style.options);
        let mut options = RuleOptions::new();
        for option in block
            .entries()?
            .iter()
            .filter(|it| !RULE_KEYS.contains(&it.key.as_str()))
        {
            if known.contains(&option.key.as_str()) {
                options.insert(option.key.clone(), option.to_json()?);
            } else if is_enabled && !known.is_empty() {
                // TFLint looks at the rest of a block only when a rule asks for its options.
                return Err(option.unknown_key("option", known.iter().copied()));
            }
        }
        if let Ok(ignorable) = block.required("ignorable")
            && !ignorable.flag()?
        {
            self.unignorable_rules.push(rule.name);
        }
        self.rules.insert(rule.name, is_enabled);
        self.options.insert(rule.name, options);
        Ok(())
    }
}

/// The bodies of a block with one label, each under that label.
fn labelled<'n, 'a>(block: &'n Node<'a>) -> Result<Vec<&'n Node<'a>>, RunError> {
    let bodies: Vec<&Node> = block.entries()?.iter().flat_map(Node::items).collect();
    match bodies.iter().all(|it| it.is_table()) {
        true => Ok(bodies),
        false => Err(block.error(format!(
            "this block needs a name, as in `{} \"name\" {{`",
            block.key
        ))),
    }
}
