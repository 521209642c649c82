//! Reads the files that flags and the environment lead to, and refuses flags that can mean nothing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tflint_module::{Disk, FileRole, Files, Module, classify, normalize};
use tflint_report::RunError;
use tflint_rule_api::Rule;
use tflint_walk::{Recursion, repository_root};

use crate::environment::Environment;
use crate::flags::{Flags, assignment};
use crate::lookup::Lookup;
use crate::own_file::{OWN_FILE_NAME, OwnFile};
use crate::schema_file::SchemaFile;
use crate::text::{is_toml, unknown};
use crate::tflint_file::BUNDLED_PLUGIN;
use crate::{PathArgument, Settings, find_rule, is_plugin_rule};

impl Settings {
    /// What the configuration files and the environment ask for, with no flag.
    pub fn discover(
        working_directory: &Path,
        rules: &'static [&'static Rule],
    ) -> Result<Settings, RunError> {
        Settings::load(working_directory, Flags::default(), rules)
    }

    pub fn load(
        working_directory: &Path,
        flags: Flags,
        rules: &'static [&'static Rule],
    ) -> Result<Settings, RunError> {
        let environment = Environment::read();
        let start = start_of(working_directory, flags.directory.as_deref())?;
        let is_inside = start.starts_with(working_directory);
        let root = match repository_root(&start) {
            top if is_inside && !top.join(".git").exists() => working_directory.to_owned(),
            top => top,
        };
        let own_path = match flags.configuration.as_deref().filter(|it| is_toml(it)) {
            Some(path) => Some(normalize(&start.join(path))),
            None => start
                .ancestors()
                .map(|it| it.join(OWN_FILE_NAME))
                .find(|it| it.symlink_metadata().is_ok()),
        };
        let tflint_path = flags
            .configuration
            .as_deref()
            .filter(|it| !is_toml(it))
            .or(environment.tflint_file.as_deref());
        let mut settings = Settings {
            own: own_path
                .map(|path| OwnFile::read(&path, rules))
                .transpose()?
                .unwrap_or_default(),
            lookup: match tflint_path {
                Some(path) => Lookup::named(path, &start, flags.is_recursive, rules),
                None => Lookup::usual(&start, &root, environment.home.as_deref(), rules),
            },
            names_tflint_file: tflint_path.is_some(),
            path_arguments: flags
                .paths
                .iter()
                .filter_map(|path| PathArgument::of(&start.join(path)))
                .collect(),
            whole_run: match flags.variables.is_empty() && flags.variable_files.is_empty() {
                true => None,
                false => PathArgument::of(&start),
            },
            downloads: tflint_cache::Cache::of_user(),
            root,
            start,
            environment,
            flags,
            rules,
            ..Settings::plain(working_directory)
        };
        if settings.names_tflint_file && !settings.flags.is_recursive {
            settings.lookup.fallback()?;
        }
        settings.check_rule_flags()?;
        settings.check_variable_flags()?;
        settings.add_schemas()?;
        Ok(settings)
    }

    fn check_rule_flags(&self) -> Result<(), RunError> {
        let flags = &self.flags;
        let has_other_plugins = flags.enabled_plugins.iter().any(|it| it != BUNDLED_PLUGIN)
            || self
                .lookup
                .fallback()
                .is_ok_and(|file| file.is_some_and(|it| it.has_other_plugins));
        let is_known = |name: &str| {
            has_other_plugins || is_plugin_rule(name) || find_rule(self.rules, name).is_some()
        };
        match flags
            .only
            .iter()
            .chain(&flags.enabled_rules)
            .chain(&flags.disabled_rules)
            .find(|name| !is_known(name))
        {
            Some(name) => Err(RunError::new(unknown(
                "rule",
                name,
                self.rules.iter().map(|rule| rule.name),
            ))),
            None => Ok(()),
        }
    }

    fn check_variable_flags(&self) -> Result<(), RunError> {
        // The text is not quoted, since it may be a secret whose name was left out.
        let name = |text: &String| {
            assignment(text)
                .map(|(name, _)| name)
                .ok_or_else(|| RunError::new("--var takes `name=value`"))
        };
        let names: Vec<String> = self
            .flags
            .variables
            .iter()
            .map(name)
            .collect::<Result<_, _>>()?;
        if names.is_empty() {
            return Ok(());
        }
        // The named module may be a called one, whose root declares the variable.
        let whole_run = self.whole_run.as_slice();
        let Some(declared) = self.variables_declared_in(&self.path_arguments) else {
            return Ok(());
        };
        let undeclared: Vec<&String> = names
            .iter()
            .filter(|name| !declared.contains(*name))
            .collect();
        if undeclared.is_empty() {
            return Ok(());
        }
        let elsewhere = self.variables_declared_in(whole_run).unwrap_or_default();
        match undeclared.iter().find(|name| !elsewhere.contains(**name)) {
            Some(name) => {
                let message = unknown("variable", name, declared.iter().map(String::as_str));
                Err(RunError::new(format!("--var: {message}")))
            }
            None => Ok(()),
        }
    }

    /// `None` if the paths stand for no module, or for one that cannot be read in full.
    fn variables_declared_in(&self, arguments: &[PathArgument]) -> Option<BTreeSet<String>> {
        let mut directories = BTreeSet::new();
        for argument in arguments {
            if argument.is_module && !self.flags.is_recursive {
                directories.insert(argument.directory.clone());
            } else {
                directories.extend(
                    self.walk(&argument.directory, Recursion::Subdirectories)
                        .modules,
                );
            }
        }
        let declared_in = |directory: &PathBuf| -> Option<Vec<String>> {
            let module = Module::load(&Disk, directory, self.dialect()).ok()?;
            let names = module
                .variables
                .iter()
                .map(|variable| variable.name.to_string());
            (!module.has_unread_declarations).then(|| names.collect())
        };
        let declared: Option<Vec<_>> = directories.par_iter().map(declared_in).collect();
        let declared = declared.filter(|modules| !modules.is_empty())?;
        Some(declared.into_iter().flatten().collect())
    }

    fn add_schemas(&mut self) -> Result<(), RunError> {
        let flagged = self.flags.provider_schemas.iter();
        let flagged: Vec<SchemaFile> = flagged
            .map(|written| SchemaFile::new(written, &self.start))
            .collect();
        for file in self.own.provider_schemas.iter().chain(&flagged) {
            file.add_to(&mut self.schemas)?;
        }
        Ok(())
    }
}

impl PathArgument {
    fn of(path: &Path) -> Option<PathArgument> {
        let directory = Disk.resolve(if path.is_dir() { path } else { path.parent()? })?;
        let is_configuration =
            |name| classify(name).is_some_and(|(_, role)| role != FileRole::Values);
        let is_module = Disk
            .list(&directory)
            .ok()?
            .iter()
            .any(|it| !it.is_directory && is_configuration(&it.name));
        // A file stands for its own module, and not for those below it.
        (is_module || path.is_dir()).then(|| PathArgument {
            directory,
            is_module,
            is_whole: path.is_dir(),
        })
    }
}

fn start_of(working_directory: &Path, directory: Option<&Path>) -> Result<PathBuf, RunError> {
    let Some(path) = directory.map(|it| working_directory.join(it)) else {
        return Ok(working_directory.to_owned());
    };
    Disk.resolve(&path)
        .filter(|it| it.is_dir())
        .ok_or_else(|| RunError::at(normalize(&path), "--chdir: no such directory"))
}
