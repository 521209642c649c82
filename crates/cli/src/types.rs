//! `types`: what was inferred for each declaration of a module.

use std::io::{self, Write};

use clap::ValueEnum;
use serde_json::{Map, Value as Json, json};
use tflint_engine::{Checker, RunError, Secrecy, Settings};
use tflint_module::{Disk, FileRole, Files, Module, Problem, normalize};
use tflint_parser::ParseErrorKind;
use tflint_types::{Type, Value, quote, wrap};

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

#[derive(Default)]
struct Inferred {
    variables: Vec<(String, Value)>,
    locals: Vec<(String, Value)>,
    outputs: Vec<(String, Value)>,
    /// With `--suggest`, these are shown in place of the values.
    suggestions: Option<Vec<(String, Type)>>,
    is_partial: bool,
    errors: Vec<RunError>,
}

pub fn run(arguments: &TypesArguments) -> Result<Status, RunError> {
    let here = working_directory()?;
    let settings = Settings::load(
        &here,
        arguments.inputs.flags(vec![arguments.directory.clone()]),
        tflint_rules::all(),
    );
    let mut inferred = settings.map_or_else(Inferred::failed, |settings| {
        Inferred::of(&settings, arguments)
    });
    if !arguments.names.is_empty() && inferred.errors.is_empty() {
        inferred.keep_only(&arguments.names);
    }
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
        if inferred.suggestions.as_ref().is_some_and(Vec::is_empty) && inferred.errors.is_empty() {
            tell("notice: there is no more precise type to suggest");
        }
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

    fn of(settings: &Settings, arguments: &TypesArguments) -> Inferred {
        let path = normalize(&settings.start().join(&arguments.directory));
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
        let (group, mut errors) = if arguments.suggest {
            checker.analyse_with_callers(&real)
        } else {
            checker.analyse(std::slice::from_ref(&real))
        };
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
        let values = if arguments.any_input {
            analysis.declarations_for_any_input()
        } else {
            analysis.declarations_as_given()
        };
        let suggestion = |variable| {
            let ty = group.program.suggested_type(id, variable)?;
            Some((module[variable].name.to_string(), ty))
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
            suggestions: arguments
                .suggest
                .then(|| module.variable_ids().filter_map(suggestion).collect()),
            is_partial: module.has_unread_declarations,
            errors,
        }
    }

    /// A name may come with its prefix, as in `local.zones`.
    fn keep_only(&mut self, names: &[String]) {
        let is_meant = |asked: &str, prefix: &str, name: &str| {
            asked == name || asked.split_once('.') == Some((prefix, name))
        };
        let is_asked =
            |prefix: &str, name: &str| names.iter().any(|asked| is_meant(asked, prefix, name));
        for asked in names {
            if !self
                .rows()
                .any(|(prefix, name, _)| is_meant(asked, prefix, name))
            {
                let message = format!(
                    "the module has no variable, local or output `{}`",
                    asked.escape_debug()
                );
                self.errors.push(RunError::new(message));
            }
        }
        self.variables.retain(|(name, _)| is_asked("var", name));
        self.locals.retain(|(name, _)| is_asked("local", name));
        self.outputs.retain(|(name, _)| is_asked("output", name));
        if let Some(suggestions) = &mut self.suggestions {
            suggestions.retain(|(name, _)| is_asked("var", name));
        }
    }

    /// Each declaration with its prefix.
    fn rows(&self) -> impl Iterator<Item = (&str, &str, &Value)> {
        let sections = [
            ("var", &self.variables),
            ("local", &self.locals),
            ("output", &self.outputs),
        ];
        sections.into_iter().flat_map(|(prefix, values)| {
            values
                .iter()
                .map(move |(name, value)| (prefix, name.as_str(), value))
        })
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
                if let Some(suggestions) = &self.suggestions {
                    let entry = |(name, ty): &(String, Type)| {
                        (
                            name.clone(),
                            json!({"type": ty.to_json(), "display": ty.to_string()}),
                        )
                    };
                    let variables: Map<String, Json> = suggestions.iter().map(entry).collect();
                    return writeln!(out, "{}", json!({"variables": variables, "errors": errors}));
                }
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
        if let Some(suggestions) = &self.suggestions {
            return write_suggestions(suggestions, out);
        }
        let rows: Vec<(String, &Value)> = self
            .rows()
            .map(|(prefix, name, value)| (format!("{prefix}.{}", name.escape_debug()), value))
            .collect();
        let lengths = rows.iter().map(|(name, _)| name.chars().count());
        let width = lengths
            .filter(|it| *it <= MAX_NAME_COLUMN)
            .max()
            .unwrap_or(0);
        for (name, value) in rows {
            let known = value
                .brief_literal()
                .map(|it| format!(" = {it}"))
                .unwrap_or_default();
            let described = wrap(&value.describe(), width + 2, "");
            writeln!(out, "{name:width$}  {described}{known}")?;
        }
        Ok(())
    }
}

fn write_suggestions(suggestions: &[(String, Type)], out: &mut dyn Write) -> io::Result<()> {
    const LINE_START: &str = "  type = ";
    for (index, (name, ty)) in suggestions.iter().enumerate() {
        let gap = if index == 0 { "" } else { "\n" };
        let written = wrap(&ty.to_string(), LINE_START.len(), "  ");
        writeln!(
            out,
            "{gap}variable {} {{\n{LINE_START}{written}\n}}",
            quote(name)
        )?;
    }
    Ok(())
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
