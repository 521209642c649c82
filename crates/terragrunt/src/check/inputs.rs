//! A unit's inputs against its module's variables.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use tflint_infer::{Evidence, ModuleId, RunArgument, Site};
use tflint_module::{ExprRef, Module, Place, Suggester, Variable, VariableId};
use tflint_parser::Expr;
use tflint_types::{Value, equals};

use super::overrides::{Channel, Overrides};
use super::secrets::is_secret;
use super::text::Receiver;
use super::{heading, secrets};
use crate::inputs::{Input, Written, unknown};
use crate::problems;
use crate::read::{Reader, Reading};
use crate::repository::undeclared_references;
use crate::unit::Unit;

struct InputCheck<'c, 'a> {
    reader: &'c mut Reader<'a>,
    unit: &'c Unit,
    reading: &'c Reading,
    overrides: Overrides,
    target: ModuleId,
    module: &'c Module,
    /// What the module's own tfvars files set.
    module_values: FxHashMap<&'c SmolStr, ExprRef>,
    /// The undeclared inputs that stand for a variable which is no secret.
    slips: FxHashSet<SmolStr>,
}

pub(super) fn check(
    reader: &mut Reader,
    unit: &Unit,
    reading: &Reading,
    overrides: Overrides,
    target: ModuleId,
) {
    let module = reader.host.program().unit(target).module.clone();
    let mut module_values = FxHashMap::default();
    // A unit with no source is its own module, and its tfvars files are among the overrides.
    if module.directory != reader.locate(&unit.directory) {
        for &file in &module.automatic_values {
            for attribute in &module.file(file).tree.body.attributes {
                let id = attribute.value;
                module_values.insert(&attribute.name.text, ExprRef { file, id });
            }
        }
    }
    let mut check = InputCheck {
        reader,
        unit,
        reading,
        overrides,
        target,
        module: &module,
        module_values,
        slips: FxHashSet::default(),
    };
    check.check_names();
    check.run_module();
    let inputs = &reading.config.inputs;
    secrets::note(
        check.reader,
        inputs,
        &check.overrides,
        &module,
        &check.slips,
    );
}

impl InputCheck<'_, '_> {
    fn is_open(&self) -> bool {
        self.reading.config.inputs.is_open || self.overrides.is_open
    }

    fn is_set(&self, name: &SmolStr) -> bool {
        self.reading.config.inputs.entries.contains_key(name)
            || self.overrides.values.contains_key(name)
            || self.module_values.contains_key(name)
    }

    fn in_module(&self, anchor: impl Into<tflint_infer::Anchor>) -> Site {
        Site {
            module: self.target,
            anchor: anchor.into(),
        }
    }

    /// The key, if it is written out in a file that serves this module alone.
    fn dedicated_key(&self, input: &Input) -> Option<Place> {
        let Written::Item { key, .. } = input.written else {
            return None;
        };
        let files = self.reader.host.module();
        let is_dedicated = key.file == self.reading.file
            || self
                .unit
                .dedicated_files
                .contains(&files.file(key.file).path);
        let is_literal = matches!(files.expr(key), Expr::Key(_) | Expr::String(_));
        (is_dedicated && is_literal).then(|| files.place(key))
    }

    fn check_names(&mut self) {
        let module = self.module;
        if module.has_unread_files() {
            return;
        }
        let variables = module.variables.iter();
        let mut unset: Vec<&Variable> = variables
            .filter(|variable| !self.is_set(&variable.name))
            .collect();
        let undeclared = self.undeclared_names();
        let mut suggester = Suggester::default();
        // Either a generated file declares these, or the module is at fault.
        let read_anyway: FxHashSet<&SmolStr> = match undeclared.is_empty() {
            true => FxHashSet::default(),
            false => undeclared_references(module, "var").collect(),
        };
        for (name, place, is_own) in undeclared {
            if read_anyway.contains(&name) {
                continue;
            }
            let candidates = unset.iter().map(|variable| variable.name.as_str());
            let meant = suggester.closest(&name, candidates);
            // A shared file gives each module more than it takes.
            if meant.is_none() && !is_own {
                continue;
            }
            let mut problem = problems::unknown_input(place, &name, meant);
            let is_one_lacking = !self.is_open() && unset.iter().copied().any(is_required);
            if module.has_unread_declarations && meant.is_none() && !is_one_lacking {
                problem.evidence = Evidence::MayBeIntended;
            }
            self.reader.report(problem);
            let variable = meant.and_then(|meant| module.variable_id(meant));
            if variable.is_some_and(|variable| !is_secret(&module[variable])) {
                self.slips.insert(name);
            }
            unset.retain(|variable| Some(variable.name.as_str()) != meant);
        }
        unset.retain(|variable| is_required(variable));
        if let Some(first) = unset.first().filter(|_| !self.is_open()) {
            let names = unset.iter().map(|variable| variable.name.as_str());
            let declared = self.in_module(first.declaration.header());
            let place = heading(self.reader, self.reading);
            let problem = problems::missing_inputs(place, names, declared);
            self.reader.report(problem);
        }
    }

    /// Each with its place, and whether that is in the unit's own file.
    fn undeclared_names(&self) -> Vec<(SmolStr, Place, bool)> {
        let mut names = Vec::new();
        for (name, input) in &self.reading.config.inputs.entries {
            if let Some(key) = self.dedicated_key(input) {
                names.push((name.clone(), key, key.file == self.reading.file));
            }
        }
        // The module itself is told of its own files.
        let has_own_module = self.module.directory == self.reader.locate(&self.unit.directory);
        for (name, given) in &self.overrides.values {
            if let Channel::AutomaticFile(place) = given.channel
                && !has_own_module
            {
                names.push((name.clone(), place, false));
            }
        }
        names.retain(|(name, ..)| self.module.variable_id(name).is_none());
        names
    }

    fn run_module(&mut self) {
        let program = self.reader.host.program();
        let id = self.reader.host.id();
        let Some(analysis) = program.analysis(self.target) else {
            return;
        };
        let constraints = analysis.constraints.clone();
        let mut arguments = Vec::new();
        let mut unknowns = Vec::new();
        for variable in self.module.variable_ids() {
            let name = &self.module[variable].name;
            let receiver = Receiver {
                module: self.target,
                variable,
                constraint: &constraints[variable.index()],
            };
            match self.argument(&receiver) {
                Some((expr, value)) => arguments.push(RunArgument {
                    variable,
                    expr,
                    value,
                }),
                None if self.is_open() || self.is_set(name) => unknowns.push(variable),
                None => {}
            }
        }
        let Some(expr) = arguments.first().map(|argument| argument.expr) else {
            return;
        };
        arguments.extend(unknowns.into_iter().map(|variable| RunArgument {
            variable,
            expr,
            value: unknown(),
        }));
        let program = self.reader.host.program();
        let (_, effects) = program.run_from(id, self.target, &arguments);
        self.reader.effects.append(effects);
    }

    /// What the variable gets in the end, if that is written in one of the unit's files.
    fn argument(&mut self, receiver: &Receiver) -> Option<(ExprRef, Value)> {
        let name = &self.module[receiver.variable].name;
        self.check_outranked(receiver.variable);
        let input = self.reading.config.inputs.entries.get(name);
        let (expr, value) = match self.overrides.values.get(name) {
            Some(given) if given.channel == Channel::NamedFile => {
                return Some((given.expr, given.value.clone()));
            }
            _ if self.module_values.contains_key(name) => return None,
            Some(given) if given.channel != Channel::Text => {
                return Some((given.expr, given.value.clone()));
            }
            Some(given) => (given.expr, given.value.clone()),
            None => input.map(|input| (input.written.expr(), input.value.clone()))?,
        };
        Some((expr, receiver.receive(self.reader, expr, &value)))
    }

    fn check_outranked(&mut self, variable: VariableId) {
        let name = &self.module[variable].name;
        let Some(input) = self.reading.config.inputs.entries.get(name) else {
            return;
        };
        let own_key = self.dedicated_key(input);
        let Some(key) = own_key.filter(|key| key.file == self.reading.file) else {
            return;
        };
        let winner = match self.overrides.values.get(name) {
            Some(given) if matches!(given.channel, Channel::AutomaticFile(_)) => {
                self.reader.site(given.expr)
            }
            None if self.module_values.contains_key(name) => {
                self.in_module(self.module_values[name])
            }
            _ => return,
        };
        let (value, _) = self.reader.evaluate_constant(winner);
        if equals(&value, &input.value) != Some(true) {
            let problem = problems::outranked_input(key, name, winner);
            self.reader.report(problem);
        }
    }
}

/// A pipeline is the usual place for a secret.
fn is_required(variable: &Variable) -> bool {
    variable.default.is_none() && !is_secret(variable)
}
