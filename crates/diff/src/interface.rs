//! What a module accepts and returns.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use tflint_engine::{Checker, Settings, relative_path};
use tflint_infer::{Analysis, Expansion, Ownership};
use tflint_module::{ExprRef, FileRole, Files, Module, Place, Problem};
use tflint_parser::{Expr, LineIndex, NormalForm};
use tflint_types::{Type, Value};

pub struct Interface {
    pub inputs: BTreeMap<String, Input>,
    pub outputs: BTreeMap<String, Output>,
}

pub struct Input {
    pub constraint: Type,
    pub default: Option<Value>,
    pub is_nullable: bool,
    pub is_sensitive: bool,
    pub is_ephemeral: bool,
    /// Of each validation.
    pub conditions: BTreeSet<NormalForm>,
}

impl Input {
    pub fn is_secret(&self) -> bool {
        self.is_sensitive || self.is_ephemeral
    }
}

pub struct Output {
    /// For any input.
    pub value: Value,
    pub is_sensitive: bool,
    pub is_ephemeral: bool,
}

/// Every name of either side, in order, with what each side has under it.
pub fn pair_up<'a, T>(
    old: &'a BTreeMap<String, T>,
    new: &'a BTreeMap<String, T>,
) -> impl Iterator<Item = (&'a str, Option<&'a T>, Option<&'a T>)> {
    let names: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    names
        .into_iter()
        .map(|name| (name.as_str(), old.get(name), new.get(name)))
}

impl Interface {
    /// Fails unless all of the module could be read, since a declaration that is missed would pass for removed.
    pub fn read(
        settings: &Settings,
        files: &dyn Files,
        directory: &Path,
        inspect: &mut dyn FnMut(&mut Expansion),
    ) -> Result<Interface, String> {
        let checker = Checker::new(settings, files, &[]);
        let (group, errors) = checker.analyse(&[directory.to_owned()]);
        if let Some(error) = errors.first() {
            return Err(error.to_string());
        }
        let program = &group.program;
        let mut own = program
            .ids()
            .filter(|id| program.unit(*id).ownership == Ownership::Local);
        if let Some(damage) =
            own.find_map(|id| damage(program.module(id), settings.working_directory()))
        {
            return Err(damage);
        }
        let id = group
            .find(directory)
            .filter(|id| program.module(*id).has_configuration());
        if let Some(mut expansion) = id.and_then(|id| Expansion::as_given(program, id)) {
            inspect(&mut expansion);
        }
        let found =
            id.and_then(|id| Some(Interface::of(program.module(id), program.analysis(id)?)));
        found.ok_or_else(|| {
            "this directory holds no Terraform file (.tf, .tf.json or .tofu)".to_owned()
        })
    }

    fn of(module: &Module, analysis: &Analysis) -> Interface {
        let normal_form = |expr: ExprRef| module.file(expr.file).tree.normal_form(expr.id);
        let inputs = module
            .variables
            .iter()
            .enumerate()
            .map(|(index, variable)| {
                let input = Input {
                    constraint: analysis.constraints[index].clone(),
                    default: analysis.defaults[index].clone(),
                    is_nullable: variable.nullable,
                    is_sensitive: variable.sensitive,
                    is_ephemeral: variable.ephemeral,
                    conditions: variable
                        .validations
                        .iter()
                        .map(|validation| normal_form(validation.condition))
                        .collect(),
                };
                (variable.name.to_string(), input)
            });
        let outputs = module
            .outputs
            .iter()
            .zip(analysis.declarations_for_any_input().outputs)
            .map(|(output, value)| {
                let (file, body) = (output.declaration.file, &output.declaration.block.body);
                let is_true = |id| *module.expr(ExprRef { file, id }) == Expr::Bool(true);
                let is_ephemeral = body
                    .attribute("ephemeral")
                    .is_some_and(|it| is_true(it.value));
                let value = if output.sensitive {
                    value.sensitive()
                } else {
                    value
                };
                (
                    output.name.to_string(),
                    Output {
                        value,
                        is_sensitive: output.sensitive,
                        is_ephemeral,
                    },
                )
            });
        Interface {
            inputs: inputs.collect(),
            outputs: outputs.collect(),
        }
    }
}

/// The first thing that keeps part of the configuration from being read.
fn damage(module: &Module, base: &Path) -> Option<String> {
    let is_configuration = |place: &Place| module.file(place.file).role != FileRole::Values;
    let syntax = module.file_ids().filter_map(|file| {
        let error = module.file(file).tree.errors.first()?;
        Some((
            Place {
                file,
                span: error.span,
            },
            error.message.clone(),
        ))
    });
    let problems = module.problems.iter().filter_map(|problem| match problem {
        Problem::Unread { place, reason, .. } => {
            Some((*place, format!("cannot read this file: {reason}")))
        }
        Problem::Structure(it) => module
            .has_unread_declarations
            .then(|| (it.place, it.message.clone())),
    });
    let (place, message) = syntax
        .chain(problems)
        .find(|(place, _)| is_configuration(place))?;
    let file = module.file(place.file);
    let line = 1 + LineIndex::new(&file.text).line_at(place.span.start as usize);
    Some(format!(
        "{}:{line}: {message}",
        relative_path(&file.path, base).display()
    ))
}
