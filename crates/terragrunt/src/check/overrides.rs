//! What outranks a unit's inputs: its tfvars files, and `extra_arguments`.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;

use smol_str::SmolStr;
use tflint_module::{ExprRef, Place, automatic_priority, normalize};
use tflint_types::Value;

use crate::config::Block;
use crate::problems;
use crate::read::{Reader, Reading};

#[derive(Default)]
pub(super) struct Overrides {
    pub values: BTreeMap<SmolStr, Override>,
    /// Whether variables may be set that are not among `values`.
    pub is_open: bool,
}

pub(super) struct Override {
    pub expr: ExprRef,
    pub value: Value,
    pub channel: Channel,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Channel {
    /// `TF_VAR_` or `-var`.
    Text,
    /// A file that Terraform loads unasked. The place is that of the variable's name.
    AutomaticFile(Place),
    NamedFile,
}

/// In Terraform's order, so that a later value wins.
pub(super) fn read(reader: &mut Reader, reading: &Reading) -> Overrides {
    let mut overrides = Overrides::default();
    let directory = reading.path.parent().unwrap_or(&reading.path);
    let blocks = reading.config.terraform_blocks.iter();
    let blocks: Vec<&Block> = blocks
        .filter(|block| block.kind == "extra_arguments")
        .filter(|block| block.may_list("commands", &["plan", "apply"]))
        .collect();
    for block in &blocks {
        overrides.add_environment(block);
    }
    let entries = reader.host.files().list(&reader.locate(directory));
    let mut automatic = Vec::new();
    for entry in entries.unwrap_or_default() {
        automatic.extend(automatic_priority(&entry.name).map(|priority| (priority, entry.name)));
    }
    automatic.sort();
    for (_, name) in automatic {
        overrides.add_file(reader, &directory.join(name), Channel::AutomaticFile);
    }
    for generate in reading.config.generated_files() {
        let name = generate.path.as_deref().map(OsStr::new);
        overrides.is_open |= name.is_none_or(|name| automatic_priority(name).is_some());
    }
    for block in blocks {
        overrides.add_arguments(reader, block, directory);
        overrides.add_named_files(reader, block, directory);
    }
    overrides
}

impl Overrides {
    fn add_text(&mut self, name: &str, expr: ExprRef, value: Value) {
        let channel = Channel::Text;
        let given = Override {
            expr,
            value,
            channel,
        };
        self.values.insert(name.into(), given);
    }

    fn add_environment(&mut self, block: &Block) {
        let Some((expr, value)) = block.argument("env_vars") else {
            return;
        };
        let Some(mapping) = value.as_mapping() else {
            self.is_open = true;
            return;
        };
        self.is_open |= !mapping.has_known_keys();
        for field in &mapping.fields {
            if let Some(name) = field.name.strip_prefix("TF_VAR_") {
                self.add_text(name, expr, field.value.clone());
            }
            self.is_open |= field.name.starts_with("TF_CLI_ARGS");
        }
    }

    fn add_arguments(&mut self, reader: &mut Reader, block: &Block, directory: &Path) {
        let Some((expr, _)) = block.argument("arguments") else {
            return;
        };
        let mut arguments = block.texts("arguments").into_iter();
        while let Some(argument) = arguments.next() {
            let Some(argument) = argument else {
                self.is_open = true;
                continue;
            };
            let (flag, operand) = match argument.split_once('=') {
                Some((flag, operand)) => (flag, Some(SmolStr::new(operand))),
                None => (argument.as_str(), None),
            };
            let flag = flag.trim_start_matches('-');
            if !matches!(flag, "var" | "var-file") {
                continue;
            }
            match (flag, operand.or_else(|| arguments.next().flatten())) {
                (_, None) => self.is_open = true,
                ("var", Some(assignment)) => {
                    let (name, text) = assignment.split_once('=').unwrap_or((&assignment, ""));
                    self.add_text(name, expr, Value::string(text));
                }
                (_, Some(path)) => {
                    let path = normalize(&directory.join(path.as_str()));
                    self.add_file(reader, &path, |_| Channel::NamedFile);
                }
            }
        }
    }

    fn add_named_files(&mut self, reader: &mut Reader, block: &Block, directory: &Path) {
        for (name, is_required) in [("required_var_files", true), ("optional_var_files", false)] {
            let Some((expr, _)) = block.argument(name) else {
                continue;
            };
            for text in block.texts(name) {
                let Some(text) = text else {
                    self.is_open = true;
                    continue;
                };
                let path = normalize(&directory.join(text.as_str()));
                // A relative path starts in the working copy, so the module may have the file.
                if !Path::new(text.as_str()).is_absolute() || !reader.is_missing(&path) {
                    self.add_file(reader, &path, |_| Channel::NamedFile);
                } else if is_required {
                    reader.report(problems::missing_file(expr, &reader.shown(&path)));
                }
            }
        }
    }

    fn add_file(&mut self, reader: &mut Reader, path: &Path, channel: fn(Place) -> Channel) {
        let read = reader.exists(path).then(|| reader.read_variables(path));
        let Some((file, values)) = read.flatten() else {
            self.is_open = true;
            return;
        };
        let Some(values) = values.as_mapping() else {
            self.is_open = true;
            return;
        };
        self.is_open |= !values.has_known_keys();
        for attribute in &reader.host.module().file(file).tree.body.attributes {
            let Some(field) = values.field(&attribute.name.text) else {
                continue;
            };
            let id = attribute.value;
            let span = attribute.name.span;
            let given = Override {
                expr: ExprRef { file, id },
                value: field.value.clone(),
                channel: channel(Place { file, span }),
            };
            self.values.insert(field.name.clone(), given);
        }
    }
}
