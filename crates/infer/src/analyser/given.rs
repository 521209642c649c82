//! The evaluations for the values that the repository gives to a root.

use std::collections::BTreeMap;

use smol_str::SmolStr;
use tflint_module::{Argument, VariableId, closest};

use super::Analyser;
use crate::causes::narrow_causes;
use crate::eval::{Evaluator, Raised};
use crate::event::{Event, Evidence, Input, InputSource};
use crate::graph::NodeId;
use crate::instance::{Bindings, Instance};
use crate::problem::{Giver, Problem};
use crate::root::{GivenInput, InputOrigin, Root};
use crate::severity;
use crate::site::Site;

/// For one file, no more pairs of an undeclared and a declared name are compared.
const MAX_COMPARED_NAMES: usize = 50_000;

/// What each variable is given in the end.
type Assignments = BTreeMap<VariableId, GivenInput>;

impl Analyser<'_> {
    pub(super) fn try_given_inputs(&mut self) {
        for root in self.run.program.roots_of(self.id) {
            if !root.inputs.is_empty() {
                self.try_root(root);
            }
        }
    }

    fn try_root(&mut self, root: &Root) {
        let assignments = self.assignments(root);
        let (bindings, mut raised_by_values) = self.bindings(&assignments);
        let Instance {
            evaluation,
            mut raised,
        } = self.evaluate(&bindings);
        raised.append(&mut raised_by_values);
        for mut caused in self.events_of(&evaluation, raised) {
            narrow_causes(
                &mut self.run,
                self.id,
                &self.analysis,
                &evaluation,
                &mut caused,
            );
            let input = |variable: &VariableId| match assignments.get(variable) {
                Some(given) => Some(Input {
                    variable: self.module[*variable].name.clone(),
                    value: evaluation.values[variable.index()].clone()?,
                    source: InputSource::Given,
                    site: self.site(given.argument.value),
                }),
                None => self.default_input(*variable),
            };
            let mut event = caused.event;
            event.inputs = caused.variables.iter().filter_map(input).collect();
            // A default may be overridden by a file that we were not told of.
            if self.is_caused_by_values(&event, &assignments) {
                event.evidence = severity::for_given_inputs(event.evidence);
            } else if self.is_new(&event) {
                event.evidence = severity::for_legal_inputs(event.evidence);
            } else {
                continue;
            }
            // These say nothing about other callers, so they hide nothing from them.
            self.analysis.events.push(event);
        }
        self.analysis.with_values.get_or_insert(evaluation.values);
    }

    /// A later layer wins.
    fn assignments(&mut self, root: &Root) -> Assignments {
        let mut assignments = Assignments::new();
        for layer in &root.inputs {
            let mut undeclared = Vec::new();
            let mut is_set = vec![false; self.module.variables.len()];
            for given in layer.given(self.module) {
                match self.module.variable_id(&given.argument.name) {
                    Some(variable) => {
                        is_set[variable.index()] = true;
                        assignments.insert(variable, given);
                    }
                    None => undeclared.push(given.argument),
                }
            }
            self.note_unknown_inputs(&undeclared, &is_set, layer.origin);
        }
        assignments
    }

    /// The values as the variables receive them, and what converting them raised.
    fn bindings(&mut self, assignments: &Assignments) -> (Bindings, Vec<Raised>) {
        let graph = &self.analysis.graph;
        let mut evaluator = Evaluator::new(&mut self.run, self.id, graph, &[], NodeId(0));
        let mut bindings = Bindings::new();
        for (&variable, given) in assignments {
            let expr = given.argument.value;
            evaluator.node = graph.variable(variable);
            let receiver = self.analysis.receiver(self.id, variable);
            let value = match &given.value {
                Some(value) => value.clone(),
                None => evaluator.evaluate_constant(expr),
            };
            let received = evaluator.give(&receiver, expr, value, Giver::ValuesFile);
            bindings.push((variable, received));
        }
        (bindings, evaluator.raised)
    }

    fn is_caused_by_values(&self, event: &Event, assignments: &Assignments) -> bool {
        if !event.inputs.is_empty() {
            return event
                .inputs
                .iter()
                .all(|input| input.source == InputSource::Given);
        }
        let is_in_file = |given: &GivenInput| {
            given.argument.value.file == event.site.anchor.place(self.module).file
        };
        event.site.module == self.id && assignments.values().any(is_in_file)
    }

    /// Terraform only warns of these, and one file often serves several modules.
    ///
    /// `is_set` says by variable whether the same layer sets it, so that it cannot have been meant.
    fn note_unknown_inputs(
        &mut self,
        undeclared: &[Argument],
        is_set: &[bool],
        origin: InputOrigin,
    ) {
        if undeclared.is_empty() || self.module.has_unread_declarations {
            return;
        }
        let variables = self.module.variables.iter().zip(is_set);
        let unset = variables.filter(|(_, is_set)| !**is_set);
        let unset: Vec<&str> = unset.map(|(variable, _)| variable.name.as_str()).collect();
        let searches = MAX_COMPARED_NAMES / unset.len().max(1);
        for (index, argument) in undeclared.iter().enumerate() {
            let candidates = if index <= searches { &unset[..] } else { &[] };
            let suggestion = closest(&argument.name, candidates.iter().copied()).map(SmolStr::new);
            let evidence = match (&suggestion, origin) {
                (Some(_), _) => Evidence::ChangesData,
                (None, InputOrigin::AutomaticFile) => Evidence::MayBeIntended,
                (None, _) => continue,
            };
            let problem = Problem::UnknownInput {
                name: argument.name.clone(),
                suggestion,
                giver: Giver::ValuesFile,
            };
            let event = Event::new(self.site(argument.name_place()), problem, evidence);
            self.analysis.events.push(event);
        }
    }

    pub(super) fn site(&self, anchor: impl Into<crate::Anchor>) -> Site {
        Site {
            module: self.id,
            anchor: anchor.into(),
        }
    }
}
