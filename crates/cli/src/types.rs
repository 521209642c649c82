//! `types`: what was inferred for each declaration of a module.

use std::io::{self, Write};
use std::path::Path;

use clap::ValueEnum;
use serde_json::{Map, Value as Json, json};
use tflint_engine::{Checker, RunError, Secrecy, Settings};
use tflint_module::{Disk, FileRole, Files, Module, Problem, normalize};
use tflint_parser::ParseErrorKind;
use tflint_types::Value;

use crate::arguments::TypesArguments;
use crate::console::{print, seen_from, tell};
use crate::{Status, working_directory};

/// A name longer than this does not push the other types to the right.
const MAX_NAME_COLUMN: usize = 40;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum TypesFormat {
    #[default]
    Default,
    Json,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Inputs {
    Any,
    /// The defaults and the tfvars.
    Given,
}

#[derive(Default)]
struct Inferred {
    variables: Vec<(String, Value)>,
    locals: Vec<(String, Value)>,
    outputs: Vec<(String, Value)>,
    is_partial: bool,
    errors: Vec<RunError>,
}

pub fn run(arguments: &TypesArguments) -> Result<Status, RunError> {
    let here = working_directory()?;
    let inputs = if arguments.any_input {
        Inputs::Any
    } else {
        Inputs::Given
    };
    let settings = Settings::load(
        &here,
        arguments.inputs.flags(vec![arguments.directory.clone()]),
        tflint_rules::all(),
    );
    let mut inferred = settings.map_or_else(Inferred::failed, |it| {
        Inferred::of(&it, &arguments.directory, inputs)
    });
    inferred.errors = inferred
        .errors
        .into_iter()
        .map(|error| seen_from(&here, error))
        .collect();
    print(|out| inferred.write(arguments.format, out))?;
    if arguments.format == TypesFormat::Default {
        inferred
            .errors
            .iter()
            .for_each(|error| tell(&format!("error: {error}")));
        if inferred.is_partial && inferred.errors.is_empty() {
            tell("notice: part of this module could not be read; `tflint-rs check` says why");
        }
    }
    Ok(if inferred.errors.is_empty() {
        Status::Clean
    } else {
        Status::CouldNotRun
    })
}

impl Inferred {
    fn failed(error: RunError) -> Inferred {
        Inferred {
            errors: vec![error],
            ..Inferred::default()
        }
    }

    fn of(settings: &Settings, directory: &Path, inputs: Inputs) -> Inferred {
        let path = normalize(&settings.start().join(directory));
        let Some(mut real) = Disk.resolve(&path) else {
            return Inferred::failed(RunError::at(path, "no such file or directory"));
        };
        if !real.is_dir() {
            real = path
                .parent()
                .and_then(|it| Disk.resolve(it))
                .unwrap_or(real);
        }
        let checker = Checker::new(settings, &Disk, tflint_rules::all());
        let (group, mut errors) = checker.analyse(std::slice::from_ref(&real));
        let Some((id, analysis)) = group
            .find(&real)
            .and_then(|id| Some((id, group.program.analysis(id)?)))
        else {
            return Inferred {
                errors,
                ..Inferred::default()
            };
        };
        let module = group.program.module(id);
        if !module.has_configuration() {
            errors.push(RunError::at(
                path,
                "this directory holds no Terraform file (.tf, .tf.json or .tofu)",
            ));
        }
        errors.extend(unread_files(module));
        let values = match inputs {
            Inputs::Any => analysis.declarations_for_any_input(),
            Inputs::Given => analysis.declarations_as_given(),
        };
        let mut secrecy = Secrecy::new(&group.program);
        let mut guarded = |values: &[Value]| -> Vec<Value> {
            values.iter().map(|value| secrecy.guard(value)).collect()
        };
        Inferred {
            variables: module
                .variables
                .iter()
                .map(|it| it.name.to_string())
                .zip(guarded(&values.variables))
                .collect(),
            locals: module
                .locals
                .iter()
                .map(|it| it.name.to_string())
                .zip(guarded(&values.locals))
                .collect(),
            outputs: module
                .outputs
                .iter()
                .map(|it| it.name.to_string())
                .zip(guarded(&values.outputs))
                .collect(),
            is_partial: module.has_unread_declarations,
            errors,
        }
    }

    fn write(&self, format: TypesFormat, out: &mut dyn Write) -> io::Result<()> {
        match format {
            TypesFormat::Default => self.write_text(out),
            TypesFormat::Json => {
                let errors: Vec<Json> = self
                    .errors
                    .iter()
                    .map(|it| json!({"message": it.to_string()}))
                    .collect();
                let (variables, locals, outputs) = (
                    table(&self.variables),
                    table(&self.locals),
                    table(&self.outputs),
                );
                writeln!(
                    out,
                    "{}",
                    json!({"variables": variables, "locals": locals, "outputs": outputs, "errors": errors})
                )
            }
        }
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let sections = [
            ("var", &self.variables),
            ("local", &self.locals),
            ("output", &self.outputs),
        ];
        let rows = sections.iter().flat_map(|(prefix, values)| {
            values
                .iter()
                .map(move |(name, value)| (format!("{prefix}.{}", name.escape_debug()), value))
        });
        let lengths = rows.clone().map(|(name, _)| name.chars().count());
        let width = lengths
            .filter(|it| *it <= MAX_NAME_COLUMN)
            .max()
            .unwrap_or(0);
        for (name, value) in rows {
            let known = value
                .brief_literal()
                .map(|it| format!(" = {it}"))
                .unwrap_or_default();
            writeln!(out, "{name:width$}  {}{known}", value.describe())?;
        }
        Ok(())
    }
}

/// The files that are past a limit or cannot be opened. A syntax error is a finding, for `check` to report.
fn unread_files(module: &Module) -> Vec<RunError> {
    let mut errors = Vec::new();
    for problem in &module.problems {
        let Problem::Unread { place, reason, .. } = problem else {
            continue;
        };
        let file = module.file(place.file);
        if file.role != FileRole::Values || !reason.is_expected(file.role) {
            errors.push(RunError::at(
                &file.path,
                format!("cannot read this file: {reason}"),
            ));
        }
    }
    for file in &module.files {
        let mut parse_errors = file.tree.errors.iter();
        if let Some(error) = parse_errors.find(|error| error.kind == ParseErrorKind::Limit) {
            let message = format!("cannot read all of this file: {}", error.message);
            errors.push(RunError::at(&file.path, message));
        }
    }
    errors
}

fn table(values: &[(String, Value)]) -> Map<String, Json> {
    let entry = |value: &Value| {
        let ty = if value.holds_failure() {
            json!("dynamic")
        } else {
            value.public_type().to_json()
        };
        let mut entry = json!({"type": ty, "display": value.describe()});
        if let Some(known) = value.to_json() {
            entry["value"] = known;
        }
        entry
    };
    values
        .iter()
        .map(|(name, value)| (name.clone(), entry(value)))
        .collect()
}
