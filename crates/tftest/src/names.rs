//! What the names in a test file refer to.

use std::cell::Cell;
use std::path::PathBuf;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use tflint_infer::{Circumstance, Effects, Evidence, Failure, Scope, Worded};
use tflint_module::{ExprRef, Module, Place, ResourceMode, closest, normalize};
use tflint_parser::{Expr, Name};
use tflint_types::{Field, Reason, Value};

use crate::check::{Checker, Given};
use crate::run::Subject;

const RULE: &str = "undeclared_reference";

/// Where an expression stands, which decides what it can read.
#[derive(Clone, Copy)]
pub(crate) enum Visible<'a> {
    /// Evaluated for each run that needs it, so any run may have come before.
    SharedVariables,
    /// With the names that the same block sets.
    RunVariables(&'a [SmolStr]),
    Assertion {
        own: &'a FxHashMap<SmolStr, Given>,
        /// `None` for a module that is not at hand.
        subject: Option<&'a Subject<'a>>,
    },
}

pub(crate) struct Names<'a> {
    checker: &'a Checker<'a>,
    visible: Visible<'a>,
    reads_secret: Cell<bool>,
}

/// One `.name` of a reference.
#[derive(Clone, Copy)]
struct Step<'a> {
    expr: ExprRef,
    name: &'a Name,
}

pub(crate) fn unknown() -> Value {
    Value::unknown(Reason::Computed)
}

impl<'a> Names<'a> {
    pub fn new(checker: &'a Checker<'a>, visible: Visible<'a>) -> Self {
        Names {
            checker,
            visible,
            reads_secret: Cell::new(false),
        }
    }

    /// What a secret is compared or joined with is as secret as itself.
    pub fn evaluate(&self, expr: ExprRef) -> (Value, Effects) {
        let (value, mut effects) = self
            .checker
            .program
            .evaluate_in(self.checker.id, expr, self);
        if self.reads_secret.get() {
            effects.flows.secrets.push(expr);
        }
        (value, effects)
    }

    fn step_after(&self, at: ExprRef) -> Option<Step<'a>> {
        let tree = &self.checker.test.file(at.file).tree;
        let parent = tree.parent(at.id)?;
        match tree.expr(parent) {
            Expr::Attribute { name, .. } => Some(Step {
                expr: at.with(parent),
                name,
            }),
            _ => None,
        }
    }

    /// The value of `root.step`.
    fn member(&self, root: &str, step: Step) -> Result<Value, Failure> {
        match (root, self.visible) {
            ("run", _) => self.run(step),
            ("var", Visible::Assertion { own, subject }) => {
                self.asserted_variable(step, own, subject)
            }
            ("var", _) => self.given_variable(step),
            (_, Visible::Assertion { subject: None, .. }) => Ok(unknown()),
            (
                _,
                Visible::Assertion {
                    subject: Some(subject),
                    ..
                },
            ) => self.declared(root, step, subject),
            _ => {
                let message = format!("a test's `variables` cannot read `{root}`");
                let help =
                    "use `var` for the file's variables, or `run` for an earlier run's outputs";
                Err(Worded::new(RULE, step.expr.into(), message)
                    .with_help(help)
                    .into())
            }
        }
    }

    fn run(&self, step: Step) -> Result<Value, Failure> {
        let checker = self.checker;
        let name = &step.name.text;
        if let Some(outputs) = checker.results.get(name) {
            return Ok(outputs.clone());
        }
        let is_declared = checker.run_names.contains(name);
        if is_declared && !matches!(self.visible, Visible::SharedVariables) {
            let message = format!("the run `{name}` has not ended by then");
            let help = "a run can only read the outputs of the runs above it";
            return Err(Worded::new(RULE, step.expr.into(), message)
                .with_help(help)
                .into());
        }
        if is_declared || !checker.is_whole() {
            return Ok(unknown());
        }
        let problem = undeclared(step, format!("this file has no run `{name}`"));
        let names = checker.run_names.iter().map(SmolStr::as_str);
        Err(problem.misspelt(name, closest(name, names)).into())
    }

    /// In `variables`, a name that the file does not set may come from the command line.
    fn given_variable(&self, step: Step) -> Result<Value, Failure> {
        let checker = self.checker;
        let name = &step.name.text;
        // The two tools differ on which of them is meant.
        if matches!(self.visible, Visible::RunVariables(own) if own.contains(name)) {
            return Ok(unknown());
        }
        if let Some(given) = checker.shared.get(name) {
            return Ok(given.value.clone());
        }
        let meant = closest(name, checker.shared.keys().map(SmolStr::as_str));
        if meant.is_none() || self.may_come_from_outside(name) {
            return Ok(unknown());
        }
        let problem = undeclared(step, format!("this file does not set `var.{name}`"));
        Err(unless_given(problem.misspelt(name, meant)))
    }

    fn may_come_from_outside(&self, name: &SmolStr) -> bool {
        let checker = self.checker;
        checker.declared.contains(name)
            || checker.set_by_files.contains(name)
            || !checker.is_whole()
    }

    fn asserted_variable(
        &self,
        step: Step,
        own: &FxHashMap<SmolStr, Given>,
        subject: Option<&Subject>,
    ) -> Result<Value, Failure> {
        let name = &step.name.text;
        let Some(subject) = subject else {
            return Ok(unknown());
        };
        let module = subject.module;
        if let Some(variable) = module.variable_id(name) {
            return Ok(subject.variable(variable));
        }
        if module.has_unread_declarations || self.may_come_from_outside(name) {
            return Ok(unknown());
        }
        if let Some(given) = own.get(name).or(self.checker.shared.get(name)) {
            return Ok(given.value.clone());
        }
        let declared = module.variables.iter().map(|variable| &variable.name);
        let names = declared.chain(own.keys()).chain(self.checker.shared.keys());
        let message = format!("neither the module nor this file has `var.{name}`");
        let meant = closest(name, names.map(SmolStr::as_str));
        let problem = undeclared(step, message).misspelt(name, meant);
        Err(match meant {
            Some(_) => problem.into(),
            None => unless_given(problem),
        })
    }

    /// An assertion sees all that the module declares.
    fn declared(&self, root: &str, step: Step, subject: &Subject) -> Result<Value, Failure> {
        let module = subject.module;
        let name = &step.name.text;
        let (value, names): (_, &mut dyn Iterator<Item = &SmolStr>) = match root {
            "path" | "terraform" | "tofu" | "check" | "action" => return Ok(unknown()),
            "data" => return self.prefixed(root, ResourceMode::Data, step, subject),
            "ephemeral" => return self.prefixed(root, ResourceMode::Ephemeral, step, subject),
            "resource" => return self.prefixed(root, ResourceMode::Managed, step, subject),
            "local" => (
                module.local_id(name).map(|id| subject.local(id)),
                &mut module.locals.iter().map(|local| &local.name),
            ),
            "output" => (
                module.output_id(name).map(|id| subject.output(id)),
                &mut module.outputs.iter().map(|output| &output.name),
            ),
            "module" => (
                module.call_id(name).map(|id| subject.call(id)),
                &mut module.calls.iter().map(|call| &call.name),
            ),
            _ => return resource(subject, ResourceMode::Managed, &root.into(), step),
        };
        value.map_or_else(|| missing(module, root, step, names), Ok)
    }

    /// The value of `root.type`, which has just the one resource that is read.
    fn prefixed(
        &self,
        root: &str,
        mode: ResourceMode,
        type_step: Step,
        subject: &Subject,
    ) -> Result<Value, Failure> {
        let step = self.step_after(type_step.expr);
        let step = step.ok_or_else(|| incomplete(type_step.expr, root))?;
        let value = resource(subject, mode, &type_step.name.text, step)?;
        Ok(holding(step, value))
    }
}

fn resource(
    subject: &Subject,
    mode: ResourceMode,
    type_name: &SmolStr,
    step: Step,
) -> Result<Value, Failure> {
    let module = subject.module;
    if let Some(id) = module.resource_id(mode, type_name, &step.name.text) {
        return Ok(subject.resource(id));
    }
    let resources = module.resources.iter();
    let siblings = resources.filter(|other| other.mode == mode && other.type_name == *type_name);
    let prefix = format!("{}{type_name}", mode.prefix());
    missing(
        module,
        &prefix,
        step,
        &mut siblings.map(|other| &other.name),
    )
}

fn missing(
    module: &Module,
    prefix: &str,
    step: Step,
    names: &mut dyn Iterator<Item = &SmolStr>,
) -> Result<Value, Failure> {
    if module.has_unread_declarations {
        return Ok(unknown());
    }
    let name = &step.name.text;
    let message = format!("the module that this run tests does not declare `{prefix}.{name}`");
    let meant = closest(name, names.map(SmolStr::as_str));
    Err(undeclared(step, message).misspelt(name, meant).into())
}

fn undeclared(step: Step, message: String) -> Worded {
    let place = Place {
        file: step.expr.file,
        span: step.name.span,
    };
    Worded::new(RULE, place.into(), message)
}

fn unless_given(problem: Worded) -> Failure {
    let evidence = Evidence::FailsSometimes(Circumstance::Inputs);
    let problem = problem.with_evidence(evidence);
    let note = "It fails unless the command line or the environment sets it.";
    Failure::Likely(Box::new(problem.with_note(note)))
}

fn incomplete(at: ExprRef, root: &str) -> Failure {
    let message = format!("`{root}` on its own refers to nothing");
    let help = format!("for text, write \"{root}\"");
    Worded::new(RULE, at.into(), message).with_help(help).into()
}

fn holding(step: Step, value: Value) -> Value {
    Value::object(vec![Field::declared(step.name.text.clone(), value)])
}

impl Scope for Names<'_> {
    /// Only the member that is read is looked up, so that no more of a module is evaluated.
    fn variable(&self, at: ExprRef, name: &str) -> Result<Value, Failure> {
        let tree = &self.checker.test.file(at.file).tree;
        let is_indexed = tree.parent(at.id).is_some_and(
            |parent| matches!(tree.expr(parent), Expr::Index { base, .. } if *base == at.id),
        );
        // In a template file, `at` is the call that renders it.
        if is_indexed || !matches!(tree.expr(at.id), Expr::Name(_)) {
            return Ok(unknown());
        }
        let step = self.step_after(at).ok_or_else(|| incomplete(at, name))?;
        let value = self.member(name, step)?;
        self.reads_secret
            .update(|so_far| so_far || value.holds_secret());
        Ok(holding(step, value))
    }

    /// Which providers a test has is not known here.
    fn has_function(&self, name: &str) -> bool {
        name.starts_with("provider::")
    }

    fn call(&self, _: ExprRef, _: &str, _: &[Value]) -> Result<Value, Failure> {
        Ok(unknown())
    }

    fn file_path(&self, path: &str) -> Option<PathBuf> {
        let directory = self.checker.check.file.working_directory.as_ref()?;
        (!path.starts_with('~')).then(|| normalize(&directory.join(path)))
    }
}
