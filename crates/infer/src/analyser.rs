//! Analyses one module: for any input, then for its defaults, its tfvars, and a few telling inputs.

use std::mem::Discriminant;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use tflint_module::{ExprRef, FileId, Module, ModuleSource, Place, closest};
use tflint_parser::Expr;
use tflint_types::{Class, Marks, Type, Value};

use crate::analysis::{Analysis, Gaps, Version};
use crate::eval::{Evaluator, Raised};
use crate::event::{Circumstance, Event, Evidence, Input, InputSource};
use crate::findings::{Caused, for_any_input, for_particular_inputs, is_assertion, key_of};
use crate::instance::{
    CallDepth, Calls, Instance, Precedent, Receiver, Run, State, evaluate, outputs_object,
};
use crate::placeholder::{is_placeholder, is_required_by_validation};
use crate::plan::{Change, Node, NodeId, Plan};
use crate::problem::{Giver, Problem};
use crate::program::{Callee, Ownership, Program};
use crate::site::{ModuleId, Site, origin_of};
use crate::trace::Trace;
use crate::witness::{Omit, can_omit, flag_values, sparse_value};

/// No more flags than this are tried, one at a time, in one module.
const MAX_FLAGS: usize = 64;

pub(crate) fn analyse(program: &Program, id: ModuleId) -> Analysis {
    let mut analyser = Analyser::for_any_input(Run::new(program, id), id, program.earlier(id));
    analyser.try_defaults();
    let unit = program.unit(id);
    unit.value_sets
        .iter()
        .for_each(|files| analyser.try_values(files));
    if unit.ownership == Ownership::Local {
        analyser.run.calls = CallDepth::Summarised;
        [Omit::All, Omit::Innermost]
            .into_iter()
            .for_each(|omit| analyser.try_omitting(omit));
        analyser.try_flags();
    }
    analyser.finish()
}

pub(crate) fn trace(program: &Program, id: ModuleId) -> Trace {
    let mut run = Run::new(program, id);
    run.trace = Some(Trace::default());
    Analyser::for_any_input(run, id, None)
        .run
        .trace
        .unwrap_or_default()
}

/// Where a bad input is written, and for an omitted attribute the declaration that uses it.
type Source = (Site, Option<NodeId>);

struct Analyser<'p> {
    run: Run<'p>,
    id: ModuleId,
    module: &'p Module,
    analysis: Analysis,
    /// The analysis from before an edit, and by node what has changed since.
    earlier: Option<(&'p Analysis, Vec<Change>)>,
    /// What converting the defaults changed. It matters only if something can tell once they are in use.
    default_losses: Vec<Raised>,
    /// By the input that causes it, the index of the first event of each kind.
    first_for_input: FxHashMap<(Source, Discriminant<Problem>), usize>,
}

impl<'p> Analyser<'p> {
    fn for_any_input(mut run: Run<'p>, id: ModuleId, earlier: Option<&'p Analysis>) -> Self {
        let module = run.program.module(id);
        let (mut plan, mut events) = Plan::new(run.program, id);
        let mut evaluator = Evaluator::new(&mut run, id, &plan, &[], NodeId(0));
        let (mut constraints, mut defaults, mut variables) = (Vec::new(), Vec::new(), Vec::new());
        for (index, variable) in module.variables.iter().enumerate() {
            evaluator.node = plan.variable(index);
            let is_needed = plan.is_needed(evaluator.node);
            let constraint = match &variable.constraint {
                _ if !is_needed => Type::Unknown,
                Some(annotation) => evaluator.constraint(&annotation.ty),
                None => Type::Dynamic,
            };
            let receiver = Receiver::new(id, module, index, &constraint, None);
            defaults.push(variable.default.filter(|_| is_needed).map(|expr| {
                let value = evaluator.evaluate_constant(expr);
                evaluator.give(&receiver, expr, value, Giver::Default)
            }));
            variables.push((index, receiver.any_value()));
            constraints.push(constraint);
        }
        let (default_losses, mut raised): (Vec<_>, Vec<_>) = evaluator
            .raised
            .into_iter()
            .partition(|it| matches!(it.event.problem, Problem::Loss { .. }));
        let callee_versions = run.program.callee_versions(id);
        // What waits for a dynamic block to expand is found only by evaluating it.
        let earlier = earlier
            .filter(|_| plan.on_expansion.is_empty())
            .and_then(|old| {
                let has_other_callee = |call: usize| {
                    callee_versions[call].is_none()
                        || callee_versions[call] != old.callee_versions[call]
                };
                Some((
                    old,
                    plan.changes_since(module, (&old.plan, &old.module), has_other_callee)?,
                ))
            });
        let precedent = earlier
            .as_ref()
            .map(|(old, changes)| Precedent::new(&old.for_any_input, &old.plan, changes));
        run.checks_names = true;
        let mut instance = evaluate(&mut run, (id, &plan), None, precedent, variables);
        run.checks_names = false;
        raised.append(&mut instance.raised);
        events.extend(for_any_input(raised));
        events.extend(
            plan.on_expansion
                .drain(..)
                .filter(|(content, _)| run.expanded.contains(content))
                .map(|(_, event)| event),
        );
        let analysis = Analysis {
            events: Vec::new(),
            gaps: Gaps::default(),
            constraints,
            defaults,
            version: Version::fresh(),
            module: run.program.unit(id).module.clone(),
            callee_versions,
            outputs: outputs_object(module, &plan, &instance.state.values),
            plan,
            for_any_input: instance.state,
            with_defaults: State::default(),
            with_values: None,
            evidence_at: FxHashMap::default(),
            calls: Calls::default(),
        };
        let mut analyser = Analyser {
            run,
            id,
            module,
            analysis,
            earlier,
            default_losses,
            first_for_input: FxHashMap::default(),
        };
        for event in events {
            analyser
                .analysis
                .evidence_at
                .insert(key_of(&event), event.evidence);
            analyser.analysis.events.push(event);
        }
        analyser
    }

    /// Every other variable keeps its default.
    fn evaluate(&mut self, variables: Vec<(usize, Value)>) -> Instance {
        self.run.refuel();
        evaluate(
            &mut self.run,
            (self.id, &self.analysis.plan),
            Some(&self.analysis.with_defaults),
            None,
            variables,
        )
    }

    fn events_of(&self, Instance { state, raised }: Instance) -> Vec<Caused> {
        for_particular_inputs(
            self.id,
            self.module,
            &self.analysis.plan,
            &state.values,
            raised,
        )
        .0
    }

    /// The events of an instance that say something new.
    fn news(&self, instance: Instance) -> Vec<Caused> {
        let mut caused = self.events_of(instance);
        caused.retain(|it| !self.analysis.evidence_at.contains_key(&key_of(&it.event)));
        caused
    }

    /// Keeps an event that holds for legal inputs which nobody has asked for. One input is one mistake.
    fn add_possible(
        &mut self,
        Caused {
            mut event, node, ..
        }: Caused,
    ) {
        if event.evidence.is_certain() {
            event.evidence = Evidence::FailsSometimes(Circumstance::Inputs);
        }
        self.analysis
            .evidence_at
            .insert(key_of(&event), event.evidence);
        let omitted = event
            .problem
            .culprit()
            .filter(|it| it.marks.contains(Marks::OMITTED))
            .and_then(|it| Site::of_origin(it.origin));
        // A default is mended in one place, but each user of an optional attribute needs its own guard.
        let cause = omitted
            .map(|site| (site, Some(node)))
            .or(event.inputs.first().map(|input| (input.site, None)));
        if let Some(cause) =
            cause.filter(|_| event.evidence.is_failure() && event.problem.hangs_on_value())
        {
            let first = *self
                .first_for_input
                .entry((cause, std::mem::discriminant(&event.problem)))
                .or_insert(self.analysis.events.len());
            if let Some(first) = self.analysis.events.get_mut(first) {
                return first.repeats.push(event.site);
            }
        }
        self.analysis.events.push(event);
    }

    fn default_input(&self, index: usize) -> Option<Input> {
        let variable = &self.module.variables[index];
        let (value, site) = (
            self.analysis.defaults[index].clone()?,
            Site {
                module: self.id,
                anchor: variable.default?.into(),
            },
        );
        Some(Input {
            variable: variable.name.clone(),
            value,
            source: InputSource::Default,
            site,
        })
    }

    /// The inputs behind an event, or only the one that holds the value at fault if there is such.
    fn blame(&self, caused: &Caused, input: impl Fn(usize) -> Option<Input>) -> Vec<Input> {
        let mut inputs: Vec<Input> = caused
            .variables
            .iter()
            .filter_map(|index| input(*index))
            .collect();
        let culprit = caused
            .event
            .problem
            .culprit()
            .and_then(|value| Site::of_origin(value.origin));
        let culprit = culprit
            .filter(|site| site.module == self.id)
            .map(|site| site.anchor.place(self.module));
        let holds_culprit = |input: &Input| {
            let whole = input.site.anchor.place(self.module);
            culprit.is_some_and(|it| it.file == whole.file && whole.span.contains(it.span))
        };
        if inputs.iter().any(holds_culprit) {
            inputs.retain(holds_culprit);
        } else if caused.event.problem.hangs_on_value()
            && inputs.iter().any(|input| is_placeholder(&input.value))
        {
            inputs.retain(|input| is_placeholder(&input.value));
            // Something empty comes of the input that decides its shape, which is the first.
            let is_empty = |value: &Value| {
                is_placeholder(value) && !value.is_null() && value.class() > Some(Class::String)
            };
            if matches!(caused.event.problem, Problem::Index { .. })
                && caused.event.problem.culprit().is_some_and(is_empty)
            {
                inputs.truncate(1);
            }
        }
        inputs
    }

    fn try_defaults(&mut self) {
        let set = |index: usize| {
            self.analysis.defaults[index]
                .clone()
                .unwrap_or_else(|| self.analysis.any_value(index).not_null())
        };
        let variables = (0..self.module.variables.len()).map(|index| (index, set(index)));
        let precedent = self
            .earlier
            .as_ref()
            .map(|(old, changes)| Precedent::new(&old.with_defaults, &old.plan, changes));
        let Analysis {
            plan,
            for_any_input,
            ..
        } = &self.analysis;
        self.run.refuel();
        let mut instance = evaluate(
            &mut self.run,
            (self.id, plan),
            Some(for_any_input),
            precedent,
            variables,
        );
        instance.raised.append(&mut self.default_losses);
        self.analysis.with_defaults = instance.state.clone();
        for mut caused in self.news(instance) {
            caused.event.inputs = self.blame(&caused, |index| self.default_input(index));
            if is_required_by_validation(self.run.program, &self.analysis, &caused.event) {
                caused.event.evidence = Evidence::MayBeIntended;
            }
            let is_clash = matches!(caused.event.problem, Problem::Branches { .. });
            if is_clash || caused.event.evidence != Evidence::FailsSometimes(Circumstance::Reached)
            {
                self.add_possible(caused);
            }
        }
    }

    fn try_values(&mut self, files: &[FileId]) {
        let mut given: FxHashMap<usize, ExprRef> = FxHashMap::default();
        for &file in files {
            for attribute in &self.module.file(file).tree.body.attributes {
                match self.module.variable_index(&attribute.name.text) {
                    Some(index) => {
                        _ = given.insert(
                            index,
                            ExprRef {
                                file,
                                id: attribute.value,
                            },
                        )
                    }
                    None => self.note_unknown_input(file, &attribute.name),
                }
            }
        }
        let mut given: Vec<(usize, ExprRef)> = given.into_iter().collect();
        given.sort_unstable();
        let mut evaluator =
            Evaluator::new(&mut self.run, self.id, &self.analysis.plan, &[], NodeId(0));
        let mut variables = Vec::new();
        for &(index, expr) in &given {
            evaluator.node = self.analysis.plan.variable(index);
            let value = evaluator.evaluate_constant(expr);
            variables.push((
                index,
                evaluator.give(
                    &self.analysis.receiver(self.id, index),
                    expr,
                    value,
                    Giver::ValuesFile,
                ),
            ));
        }
        let mut raised = evaluator.raised;
        let mut instance = self.evaluate(variables);
        instance.raised.append(&mut raised);
        let values = instance.state.values.clone();
        let given_input = |index: usize| {
            let (_, expr) = given.iter().find(|(it, _)| *it == index)?;
            let (variable, site) = (
                self.module.variables[index].name.clone(),
                Site {
                    module: self.id,
                    anchor: (*expr).into(),
                },
            );
            Some(Input {
                variable,
                value: values[index].clone()?,
                source: InputSource::Given,
                site,
            })
        };
        let mut events = Vec::new();
        for mut caused in self.events_of(instance) {
            caused.event.inputs = self.blame(&caused, |index| {
                given_input(index).or_else(|| self.default_input(index))
            });
            // A default may be overridden by a file that we were not told of.
            let is_given = caused
                .event
                .inputs
                .iter()
                .all(|input| input.source == InputSource::Given)
                && (!caused.event.inputs.is_empty()
                    || files.contains(
                        &caused
                            .event
                            .site
                            .anchor
                            .place(self.run.program.module(caused.event.site.module))
                            .file,
                    ));
            let is_certain = caused.event.evidence.is_certain();
            if is_certain {
                caused.event.evidence = if is_given {
                    Evidence::FailsForGivenInputs
                } else {
                    Evidence::FailsSometimes(Circumstance::Inputs)
                };
            }
            let known = self.analysis.evidence_at.get(&key_of(&caused.event));
            if known.is_none_or(|known| !known.is_certain() && is_certain && is_given) {
                events.push(caused.event);
            }
        }
        // These say nothing about other callers, so they hide nothing from them.
        self.analysis.events.append(&mut events);
        self.analysis.with_values.get_or_insert(values);
    }

    /// Terraform only warns of these, and one file often serves several modules.
    fn note_unknown_input(&mut self, file: FileId, name: &tflint_parser::Name) {
        let body = &self.module.file(file).tree.body;
        let unset = self
            .module
            .variables
            .iter()
            .map(|it| it.name.as_str())
            .filter(|it| body.attribute(it).is_none());
        let suggestion = closest(&name.text, unset).map(SmolStr::new);
        let is_automatic = self.module.automatic_values.contains(&file);
        if !self.module.has_unread_declarations && (suggestion.is_some() || is_automatic) {
            let evidence = if suggestion.is_some() {
                Evidence::ChangesData
            } else {
                Evidence::MayBeIntended
            };
            let site = Site {
                module: self.id,
                anchor: Place {
                    file,
                    span: name.span,
                }
                .into(),
            };
            let problem = Problem::UnknownInput {
                name: name.text.clone(),
                suggestion,
                giver: Giver::ValuesFile,
            };
            self.analysis
                .events
                .push(Event::new(site, problem, evidence));
        }
    }

    fn try_omitting(&mut self, omit: Omit) {
        let sparse = self
            .analysis
            .constraints
            .iter()
            .enumerate()
            .filter(|(_, ty)| can_omit(ty, omit));
        let variables: Vec<(usize, Value)> = sparse
            .map(|(index, ty)| {
                (
                    index,
                    sparse_value(ty, omit).marked_like(&self.analysis.any_value(index)),
                )
            })
            .collect();
        if variables.is_empty() {
            return;
        }
        let instance = self.evaluate(variables);
        let undecided = |node: &Node, value: &Option<Value>| match node {
            Node::Validation(index) if value.as_ref()?.as_bool().is_none() => Some(*index),
            _ => None,
        };
        let undecided: Vec<usize> = self
            .analysis
            .plan
            .nodes
            .iter()
            .zip(&instance.state.values)
            .filter_map(|(node, value)| undecided(node, value))
            .collect();
        for caused in self.news(instance) {
            let Some(null) = caused
                .event
                .problem
                .culprit()
                .filter(|it| it.is_null() && it.marks.contains(Marks::OMITTED))
            else {
                continue;
            };
            let may_be_ruled_out = caused
                .variables
                .iter()
                .any(|it| undecided.contains(it) && self.validates(*it, null));
            if !may_be_ruled_out
                && caused.event.evidence != Evidence::FailsSometimes(Circumstance::Reached)
            {
                self.add_possible(caused);
            }
        }
    }

    /// Whether a validation of the variable mentions the attribute that `null` stands in for.
    fn validates(&self, variable: usize, null: &Value) -> bool {
        let attribute = Site::of_origin(null.origin)
            .filter(|site| site.module == self.id)
            .and_then(|site| site.anchor.expr());
        let Some(Expr::Key(name) | Expr::String(name)) = attribute.map(|key| self.module.expr(key))
        else {
            return true;
        };
        let conditions = self.module.variables[variable].validations.iter();
        conditions
            .map(|it| self.module.text(self.module.place(it.condition)))
            .any(|text| text.contains(name.as_str()))
    }

    fn try_flags(&mut self) {
        let settings = self
            .module
            .variables
            .iter()
            .enumerate()
            .flat_map(|(index, variable)| {
                let values = flag_values(
                    variable,
                    &self.analysis.constraints[index],
                    self.analysis.defaults[index].as_ref(),
                );
                values.iter().map(move |value| (index, *value))
            });
        for (index, setting) in settings.take(MAX_FLAGS).collect::<Vec<_>>() {
            let variable = &self.module.variables[index];
            let origin = variable
                .constraint
                .as_ref()
                .map(|it| origin_of(self.id, it.expr))
                .unwrap_or_default();
            let value = Value::bool(setting).made_at(origin);
            let instance = self.evaluate(vec![(index, value.clone())]);
            if instance
                .raised
                .iter()
                .any(|it| matches!(it.event.problem, Problem::Validation { .. }))
            {
                continue;
            }
            for mut caused in self.news(instance) {
                // With the flag off, the user is often meant to fill in what is empty by default.
                let needs_other_input = caused.variables.iter().any(|it| {
                    self.analysis.defaults[*it]
                        .as_ref()
                        .is_some_and(is_placeholder)
                });
                if caused.event.evidence.is_certain() && !needs_other_input {
                    let site = Site {
                        module: self.id,
                        anchor: variable.declaration.header().into(),
                    };
                    caused.event.inputs = vec![Input {
                        variable: variable.name.clone(),
                        value: value.clone(),
                        source: InputSource::Flag,
                        site,
                    }];
                    self.add_possible(caused);
                }
            }
        }
    }

    fn finish(mut self) -> Analysis {
        let (program, module) = (self.run.program, self.module);
        self.analysis.events.retain(|it| {
            !(matches!(it.evidence, Evidence::FailsSometimes(_)) && is_assertion(program, it))
        });
        let calls = module.calls.iter().zip(&program.unit(self.id).callees);
        let is_unavailable = |(call, callee): &(&tflint_module::Call, &Callee)| {
            **callee == Callee::Unavailable && !matches!(call.source, ModuleSource::Local(_))
        };
        let mut names: Vec<&SmolStr> = module.resources.iter().map(|it| &it.provider).collect();
        names.sort_unstable();
        names.dedup();
        self.analysis.gaps = Gaps {
            unavailable_calls: calls.filter(is_unavailable).count(),
            providers: names
                .into_iter()
                .filter_map(|name| program.provider(self.id, name).err())
                .collect(),
            has_hit_limit: self.run.has_hit_limit || !self.run.has_fuel(),
        };
        self.analysis.calls = self.run.memo;
        self.analysis
    }
}
