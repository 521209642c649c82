//! `expect_failures`.

use smol_str::SmolStr;
use tflint_infer::{Circumstance, Evidence, Worded};
use tflint_module::{
    BlockRef, Dialect, ExprRef, Module, ObjectName, Traversal, VariableId, closest,
};
use tflint_parser::Expr;

use crate::check::Checker;
use crate::run::{Command, Run, Subject, Unset};

/// What an entry names.
enum Expected<'a> {
    Variable(VariableId),
    /// Whether it has a condition that could fail.
    Other(bool),
    Undeclared {
        name: SmolStr,
        meant: Option<&'a str>,
    },
    Invalid,
}

impl Checker<'_> {
    pub fn expected_failures(&self, run: &BlockRef) -> impl Iterator<Item = ExprRef> {
        let list = run.argument("expect_failures");
        list.into_iter().flat_map(|list| self.test.list_items(list))
    }

    pub fn check_expected_failures(&mut self, run: &Run, subject: &Subject) {
        let entries: Vec<ExprRef> = self.expected_failures(run.block).collect();
        for entry in entries {
            if *self.test.expr(entry) == Expr::Missing {
                continue;
            }
            let traversal =
                Traversal::read_maybe_quoted(&self.test.file(entry.file).tree, entry.id);
            let text = traversal
                .as_ref()
                .map(Traversal::to_string)
                .unwrap_or_default();
            let expected =
                traversal.map_or(Expected::Invalid, |entry| look_up(subject.module, &entry));
            let problem = |rule, message| Worded::new(rule, entry.into(), message);
            let problem = match expected {
                Expected::Invalid => problem(
                    "invalid_address",
                    "`expect_failures` takes the module's own variables, outputs, resources and checks".to_owned(),
                ),
                _ if subject.module.has_unread_declarations => continue,
                Expected::Undeclared { name, meant } => {
                    let message = format!("the module that this run tests does not declare `{text}`");
                    problem("undeclared_reference", message).misspelt(&name, meant)
                }
                Expected::Other(true) => continue,
                Expected::Other(false) => problem(
                    "failed_condition",
                    format!("`{text}` is expected to fail, but it has no condition"),
                ),
                Expected::Variable(variable) => match self.unmet_validation(run, subject, variable, entry) {
                    Some(problem) => problem,
                    None => continue,
                },
            };
            self.report(problem);
        }
    }

    fn unmet_validation(
        &self,
        run: &Run,
        subject: &Subject,
        variable: VariableId,
        entry: ExprRef,
    ) -> Option<Worded> {
        let name = &subject.module[variable].name;
        let passes = subject
            .values
            .passes_validations(variable)
            .filter(|_| self.is_whole())?;
        let problem = |message| Worded::new("failed_condition", entry.into(), message);
        let problem = if subject.module[variable].validations.is_empty() {
            problem(format!(
                "`var.{name}` is expected to fail, but it has no validation"
            ))
        } else if passes {
            problem(format!(
                "`var.{name}` is expected to fail, but it passes its validations in this run"
            ))
        } else if run.command == Command::Apply && self.test.dialect == Dialect::Terraform {
            problem(format!(
                "`var.{name}` fails as expected, but that stops a run that applies"
            ))
            .with_help("add `command = plan`")
        } else {
            return None;
        };
        let for_any_default = self.subject(run, Unset::Anything)?;
        Some(match for_any_default.values.passes_validations(variable) {
            Some(_) => problem,
            None => problem
                .with_evidence(Evidence::FailsSometimes(Circumstance::Inputs))
                .with_note(
                    "It fails while the variables that the run does not set keep their defaults.",
                ),
        })
    }
}

fn look_up<'a>(module: &'a Module, entry: &Traversal) -> Expected<'a> {
    let Some(name) = entry.attribute(0).filter(|_| entry.is_static()) else {
        return Expected::Invalid;
    };
    let undeclared =
        |name: &SmolStr, names: &mut dyn Iterator<Item = &'a SmolStr>| Expected::Undeclared {
            name: name.clone(),
            meant: closest(name, names.map(SmolStr::as_str)),
        };
    match entry.root.as_str() {
        "var" => match module.variable_id(name) {
            Some(variable) => Expected::Variable(variable),
            None => undeclared(
                name,
                &mut module.variables.iter().map(|variable| &variable.name),
            ),
        },
        "output" => match module.output_id(name) {
            Some(output) => Expected::Other(!module[output].preconditions.is_empty()),
            None => undeclared(name, &mut module.outputs.iter().map(|output| &output.name)),
        },
        "check" => {
            let labels = || {
                module
                    .other_blocks_named("check")
                    .filter_map(|check| check.block.labels.first())
            };
            match labels().any(|label| label.text == *name) {
                true => Expected::Other(true),
                false => undeclared(name, &mut labels().map(|label| &label.text)),
            }
        }
        "local" | "module" | "path" | "terraform" | "run" | "each" | "count" | "self" => {
            Expected::Invalid
        }
        "action" => Expected::Other(true),
        _ => {
            let Some(
                ref object @ ObjectName::Resource {
                    mode,
                    ref type_name,
                    ref name,
                },
            ) = entry.object()
            else {
                return Expected::Invalid;
            };
            // An error of the provider at the resource may be the failure.
            if module.resource_named(object).is_some() {
                return Expected::Other(true);
            }
            let resources = module.resources.iter();
            let siblings =
                resources.filter(|other| other.mode == mode && other.type_name == *type_name);
            undeclared(name, &mut siblings.map(|other| &other.name))
        }
    }
}
