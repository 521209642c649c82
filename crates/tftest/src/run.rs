//! One `run` block: its module, and what its variables make of that.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use tflint_infer::{
    Circumstance, Event, Evidence, ModuleId, ModuleValues, Problem, RunArgument, Worded,
};
use tflint_module::{
    BlockRef, CallId, LocalId, Module, OutputId, Place, ResourceId, VariableId, closest,
};
use tflint_parser::Expr;
use tflint_types::{Field, Value};

use crate::check::{Checker, Given, RunModule};
use crate::names::unknown;
use crate::overrides::Overrides;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Command {
    Plan,
    Apply,
}

/// What a run lets us know of its module.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Knowledge {
    /// It plans from an empty state, with nothing in the place of what apply would tell.
    FirstPlan,
    Values,
    /// Part of the module is replaced, left out or meant to fail.
    OnlyVariables,
}

/// The module of a run, with the run's variables.
pub(crate) struct Subject<'a> {
    pub module: &'a Module,
    pub values: ModuleValues<'a>,
    knowledge: Knowledge,
}

/// A run whose module is at hand.
pub(crate) struct Run<'a> {
    pub block: &'a BlockRef,
    pub command: Command,
    pub target: ModuleId,
    pub own: &'a FxHashMap<SmolStr, Given>,
    pub overrides: Overrides,
    arguments: Vec<RunArgument>,
    knowledge: Knowledge,
}

/// What stands in for the variables that a run does not set.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unset {
    Default,
    Anything,
}

impl<'a> Checker<'a> {
    /// Returns the run's module, if that is at hand.
    pub fn check_run(&mut self, block: &BlockRef) -> Option<ModuleId> {
        let target = self.target_of(block);
        let module = target.map(|id| self.program.module(id));
        let own = self.run_variables(block);
        self.hide_secrets(&own, module);
        self.check_passed_providers(block);
        let command = self.command_of(block);
        let outputs = match target.zip(module) {
            Some((target, module)) => {
                let span = block.block.span;
                let place = Place {
                    file: block.file,
                    span,
                };
                self.effects.flows.uses.push((place, target));
                self.check_run_names(&own, module);
                let run = self.prepare(block, command, target, &own);
                self.carry_out(&run)
            }
            None => {
                self.check_blind_assertions(block, &own);
                unknown()
            }
        };
        self.results.insert(block.label(0), outputs);
        self.has_applied |= command == Command::Apply;
        target
    }

    fn command_of(&self, run: &BlockRef) -> Command {
        match run
            .argument("command")
            .map(|command| self.test.expr(command))
        {
            Some(Expr::Name(word) | Expr::String(word)) if word == "plan" => Command::Plan,
            _ => Command::Apply,
        }
    }

    fn target_of(&mut self, run: &BlockRef) -> Option<ModuleId> {
        if run.nested("module").next().is_none() && self.may_have_lost_module(run) {
            return None;
        }
        match self
            .check
            .module_of(self.program.environment.files, self.test, run)
        {
            RunModule::Known(id) => self.program.analysis(id).map(|_| id),
            RunModule::Unknown => None,
            RunModule::Missing(source) => {
                let message = "there is no directory at this source".to_owned();
                let help =
                    "a run's `source` starts at the module that is tested, not at the test file";
                self.report(Worded::new("missing_module", source.into(), message).with_help(help));
                None
            }
        }
    }

    /// Whether its `module` block may be lost to a syntax error, or be misspelt.
    fn may_have_lost_module(&self, run: &BlockRef) -> bool {
        let body = &run.block.body;
        let arguments = body.attributes.iter().map(|argument| &argument.name.text);
        let mut names = arguments.chain(body.blocks.iter().map(|block| &block.kind.text));
        let errors = &self.test.file(run.file).tree.errors;
        names.any(|name| name == "module" || closest(name, ["module"]).is_some())
            || errors
                .iter()
                .any(|error| run.block.span.contains(error.span))
    }

    fn prepare<'r>(
        &self,
        block: &'r BlockRef,
        command: Command,
        target: ModuleId,
        own: &'r FxHashMap<SmolStr, Given>,
    ) -> Run<'r> {
        let module = self.program.module(target);
        let argument = |variable: VariableId| {
            let name = &module[variable].name;
            let given = own.get(name).or(self.shared.get(name))?;
            Some(RunArgument {
                variable,
                expr: given.argument.value,
                value: given.value.clone(),
            })
        };
        let overrides = self.overrides.and(Overrides::of_run(block));
        let is_partial = block
            .nested("plan_options")
            .any(|options| options.argument("target").is_some());
        let expects_failure = self.expected_failures(block).next().is_some();
        let knowledge = if overrides.replace_modules || is_partial || expects_failure {
            Knowledge::OnlyVariables
        } else if command == Command::Plan
            && !self.has_applied
            && !overrides.may_act_on_plan(self.test)
        {
            Knowledge::FirstPlan
        } else {
            Knowledge::Values
        };
        Run {
            block,
            command,
            target,
            own,
            overrides,
            arguments: module.variable_ids().filter_map(argument).collect(),
            knowledge,
        }
    }

    /// Returns the run's outputs.
    fn carry_out(&mut self, run: &Run) -> Value {
        let module = self.program.module(run.target);
        let replaced_default = self.set_outside(module).next().is_some();
        let (outputs, mut effects) = match run.knowledge {
            Knowledge::OnlyVariables => (
                unknown(),
                self.program.give_to(self.id, run.target, &run.arguments),
            ),
            _ => self.program.run_from(self.id, run.target, &run.arguments),
        };
        let is_first_plan = run.knowledge == Knowledge::FirstPlan && !run.overrides.exist;
        effects.retain(|event: &Event| match event.problem {
            Problem::UnknownAtPlan { .. } => is_first_plan,
            _ => {
                !(replaced_default
                    && event.evidence == Evidence::FailsSometimes(Circumstance::Inputs))
            }
        });
        let has_failed = effects.has_failure();
        self.effects.append(effects);

        self.check_overrides(run.block, &[run.target]);
        if let Some(subject) = self.subject(run, Unset::Default) {
            self.check_expected_failures(run, &subject);
            self.check_assertions(run, &subject, has_failed);
        }
        if run.knowledge == Knowledge::OnlyVariables || has_failed || replaced_default {
            return unknown_outputs(module);
        }
        without_plan_marks(&outputs)
    }

    pub fn subject(&self, run: &Run, unset: Unset) -> Option<Subject<'a>> {
        let module = self.program.module(run.target);
        let open: Vec<VariableId> = match unset {
            Unset::Default => self.set_outside(module).collect(),
            Unset::Anything => module.variable_ids().collect(),
        };
        Some(Subject {
            module,
            values: ModuleValues::new(self.program, self.id, run.target, &run.arguments, &open)?,
            knowledge: run.knowledge,
        })
    }

    /// The variables whose defaults give way to a value that is not read here.
    fn set_outside(&self, module: &Module) -> impl Iterator<Item = VariableId> {
        let names = self.set_by_files.iter().chain(&self.declared);
        let variables = names.filter_map(|name| module.variable_id(name));
        variables.filter(|variable| module[*variable].default.is_some())
    }
}

fn unknown_outputs(module: &Module) -> Value {
    if module.has_unread_declarations {
        return unknown();
    }
    let outputs = module.outputs.iter();
    Value::object(
        outputs
            .map(|output| Field::declared(output.name.clone(), unknown()))
            .collect(),
    )
}

/// The value as it is once apply has told the rest.
fn without_plan_marks(value: &Value) -> Value {
    if !value.holds_unknown_at_plan() {
        return value.clone();
    }
    value.map_parts(without_plan_marks).with_after_apply(None)
}

impl Subject<'_> {
    pub fn variable(&self, id: VariableId) -> Value {
        self.values.variable(id)
    }

    pub fn local(&self, id: LocalId) -> Value {
        self.seen(|| self.values.local(id))
    }

    pub fn resource(&self, id: ResourceId) -> Value {
        self.seen(|| self.values.resource(id))
    }

    pub fn call(&self, id: CallId) -> Value {
        self.seen(|| self.values.call(id))
    }

    pub fn output(&self, id: OutputId) -> Value {
        let value = self.seen(|| self.values.output(id));
        if self.module[id].sensitive {
            value.sensitive()
        } else {
            value
        }
    }

    fn seen(&self, value: impl FnOnce() -> Value) -> Value {
        match self.knowledge {
            Knowledge::FirstPlan => value(),
            Knowledge::Values => without_plan_marks(&value()),
            Knowledge::OnlyVariables => unknown(),
        }
    }
}
