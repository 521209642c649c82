//! What applies to one module, once flags and both kinds of file are put in order.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tflint_module::normalize;
use tflint_rule_api::{OptionsByRule, Preset, Rule, RuleOptions};

use crate::flags::assignment;
use crate::own_file::Override;
use crate::tflint_file::{BUNDLED_PLUGIN, TflintFile};
use crate::{CallModules, Level, Settings};

/// What applies to one module directory.
#[derive(Default)]
pub struct ModuleSettings {
    pub call_modules: CallModules,
    /// The user gave values for this very module, so they apply even if something calls it.
    pub is_entry_point: bool,
    /// Applied together, in order, if nothing calls the module.
    pub variable_files: Vec<PathBuf>,
    /// `name=value` pairs, likewise.
    pub variables: Vec<(String, String)>,
    /// Sets of tfvars files that are mapped to the module, each checked on its own.
    pub alternative_values: Vec<Vec<PathBuf>>,
    pub(crate) tflint_file: Option<Arc<TflintFile>>,
    rules: Arc<RuleSettings>,
    ignored_modules: Vec<String>,
}

/// The same for all modules under one TFLint configuration.
#[derive(Default)]
pub(crate) struct RuleSettings {
    preset: Option<Preset>,
    levels: FxHashMap<&'static str, Level>,
    overrides: Arc<[Override]>,
    /// Whether a flag turns the rule on, or off.
    flagged: FxHashMap<&'static str, bool>,
    options: OptionsByRule,
}

impl ModuleSettings {
    pub(crate) fn new(
        settings: &Settings,
        directory: &Path,
        file: Option<Arc<TflintFile>>,
        rules: Arc<RuleSettings>,
    ) -> Self {
        let (flags, from_file) = (&settings.flags, file.as_deref());
        let mut module = ModuleSettings {
            call_modules: flags
                .call_modules
                .or(from_file.and_then(|it| it.call_modules))
                .unwrap_or_default(),
            ignored_modules: from_file
                .iter()
                .flat_map(|it| &it.ignored_modules)
                .chain(&flags.ignored_modules)
                .cloned()
                .collect(),
            alternative_values: settings.own.values.sets_for(directory),
            rules,
            ..ModuleSettings::default()
        };
        module.add_values(settings, directory, from_file);
        ModuleSettings {
            tflint_file: file,
            ..module
        }
    }

    /// Values that are meant for one module could be wrong for another, so they go where TFLint would put them.
    fn add_values(&mut self, settings: &Settings, directory: &Path, file: Option<&TflintFile>) {
        if let Some(file) = file {
            self.add_values_of_file(settings, directory, file);
        }
        let flags = &settings.flags;
        let is_inspected = settings.is_inspected(directory);
        // The root above a named module gets what a whole run would give it.
        let is_in_whole_run = settings.is_inspected_by_whole_run(directory);
        let names_only_files = settings
            .path_arguments
            .iter()
            .all(|argument| !argument.is_whole);
        if is_inspected || is_in_whole_run && names_only_files {
            for path in &flags.variable_files {
                let in_module = directory.join(path);
                let path = match flags.is_recursive && in_module.exists() {
                    true => in_module,
                    false => settings.start.join(path),
                };
                self.variable_files.push(normalize(&path));
            }
        }
        if is_inspected || is_in_whole_run {
            self.variables
                .extend(flags.variables.iter().filter_map(|text| assignment(text)));
        }
        // Terraform would run where we start. A tfvars file for a directory says so of it too.
        let has_files = !self.variable_files.is_empty();
        self.is_entry_point |= directory == settings.start
            && (has_files || !self.variables.is_empty())
            || has_files && settings.is_named_whole(directory);
    }

    fn add_values_of_file(&mut self, settings: &Settings, directory: &Path, file: &TflintFile) {
        let home = file.path.parent().unwrap_or(&file.path);
        let is_own = home == directory;
        let is_inherited = !is_own && directory.starts_with(home) && !settings.names_tflint_file;
        let is_inspected = settings.is_inspected(directory);
        let is_required = is_own || settings.is_named(directory) && !is_inherited;
        for name in &file.variable_files {
            let path = normalize(&directory.join(name));
            if is_required || is_inspected && path.is_file() {
                self.variable_files.push(path);
            }
        }
        if is_own || is_inspected && !is_inherited {
            self.variables.clone_from(&file.variables);
        }
        self.is_entry_point =
            is_own && !(file.variables.is_empty() && file.variable_files.is_empty());
    }

    pub fn level(&self, rule: &Rule, file: &Path) -> Level {
        let rules = &*self.rules;
        let overridden = rules
            .overrides
            .iter()
            .rev()
            .find_map(|it| it.levels.get(rule.name).filter(|_| it.paths.matches(file)));
        match (
            rules.flagged.get(rule.name),
            overridden
                .copied()
                .unwrap_or_else(|| rules.general_level(rule)),
        ) {
            (Some(false), _) => Level::Off,
            (Some(true), Level::Off) => Level::On,
            (_, level) => level,
        }
    }

    /// Whether the rule is on for some file of the module.
    pub fn may_be_on(&self, rule: &Rule) -> bool {
        let rules = &*self.rules;
        let overridden = rules
            .overrides
            .iter()
            .filter_map(|it| it.levels.get(rule.name).copied());
        let is_configured = || {
            overridden
                .chain([rules.general_level(rule)])
                .any(|it| it != Level::Off)
        };
        rules
            .flagged
            .get(rule.name)
            .copied()
            .unwrap_or_else(is_configured)
    }

    pub fn options(&self, rule: &str) -> &RuleOptions {
        self.options_by_rule().of(rule)
    }

    pub fn options_by_rule(&self) -> &OptionsByRule {
        &self.rules.options
    }

    /// Whether an ignore comment can hide the rule's findings.
    pub fn is_ignorable(&self, rule: &Rule) -> bool {
        let file = self.tflint_file.as_ref();
        file.is_none_or(|file| !file.unignorable_rules.contains(&rule.name))
    }

    pub fn ignores_module(&self, source: &str) -> bool {
        self.ignored_modules.iter().any(|it| it == source)
    }

    /// Whether TFLint's configuration names a plugin, whose rules may have any name.
    pub fn has_plugins(&self) -> bool {
        self.tflint_file
            .as_ref()
            .is_some_and(|it| it.has_other_plugins)
    }

    /// Whether TFLint's configuration or flags asked for this style rule, so that its notices fail the run as there.
    pub(crate) fn runs_as_tflint(&self, rule: &Rule) -> bool {
        rule.style().is_some()
            && (self.tflint_file.is_some() || self.rules.flagged.contains_key(rule.name))
    }
}

const ALWAYS_WANTED: [&str; 2] = ["syntax_error", "unchecked_file"];

impl RuleSettings {
    pub fn new(settings: &Settings, file: Option<&TflintFile>) -> RuleSettings {
        let (flags, own) = (&settings.flags, &settings.own);
        let has = |names: &[String], name: &str| names.iter().any(|it| it == name);
        let is_plugin_flagged = has(&flags.enabled_plugins, BUNDLED_PLUGIN);
        let is_plugin_on =
            is_plugin_flagged || file.is_some_and(|it| !it.turns_off_bundled_plugin());
        let mut rules = RuleSettings {
            preset: own
                .preset
                .or(is_plugin_on.then(|| file.map_or(Preset::Recommended, TflintFile::preset))),
            overrides: own.overrides.clone(),
            ..RuleSettings::default()
        };
        for rule in settings.rules {
            let in_block = file
                .and_then(|it| it.rules.get(rule.name))
                .filter(|_| is_plugin_on || rule.style().is_none());
            let in_block = in_block.map(|is_on| if *is_on { Level::On } else { Level::Off });
            rules.levels.extend(
                own.levels
                    .get(rule.name)
                    .copied()
                    .or(in_block)
                    .map(|level| (rule.name, level)),
            );
            let flagged = match () {
                // A file that could not be read must not pass just because other rules were picked.
                _ if !flags.only.is_empty() && !ALWAYS_WANTED.contains(&rule.name) => {
                    Some(has(&flags.only, rule.name))
                }
                _ if has(&flags.disabled_rules, rule.name) => Some(false),
                _ => has(&flags.enabled_rules, rule.name).then_some(true),
            };
            rules
                .flagged
                .extend(flagged.map(|is_on| (rule.name, is_on)));
        }
        let from_file = file.iter().flat_map(|file| &file.options);
        for (rule, options) in from_file.chain(&own.options) {
            rules.options.add(rule, options.clone());
        }
        rules
    }

    fn general_level(&self, rule: &Rule) -> Level {
        let preset = self.preset.filter(|it| *it != Preset::None);
        let is_on = rule
            .style()
            .is_none_or(|style| preset.is_some_and(|preset| style.preset <= preset));
        self.levels
            .get(rule.name)
            .copied()
            .unwrap_or(if is_on { Level::On } else { Level::Off })
    }
}
