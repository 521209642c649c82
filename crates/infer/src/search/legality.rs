//! An input that a validation or a precondition rejects is never the reason for a finding.

use tflint_module::VariableId;
use tflint_types::{Type, Value};

use super::inputs::Choice;
use super::steps::{Step, StepId};
use super::tag::{InputId, Tag};
use super::{Search, Witness};
use crate::eval::Raised;
use crate::graph::Node;
use crate::problem::Problem;

/// The combinations that are tried to complete one failing input so that every check passes.
const MAX_COMPLETIONS: u32 = 96;

/// For a string that must have some form, and that the failure does not depend on.
const WELL_FORMED_STRINGS: [&str; 2] = ["10.0.0.0/16", "arn:aws:iam::123456789012:role/example"];

enum Legality {
    Accepted,
    Rejected,
    WaitsFor(InputId, Vec<Choice>),
}

impl Search<'_, '_, '_> {
    /// Keeps the choices so far as the witness of a hazard, if they can be made legal.
    pub(super) fn keep_if_legal(&mut self, hazard: usize) {
        let deciding = self.refined_variables();
        let Some(witness) = self.complete(self.hazards[hazard].step, &deciding, &mut {
            MAX_COMPLETIONS
        }) else {
            return;
        };
        let best = &mut self.hazards[hazard].witness;
        if best.as_ref().is_none_or(|best| witness.cost < best.cost) {
            *best = Some(witness);
        }
    }

    fn complete(
        &mut self,
        failing: StepId,
        deciding: &[VariableId],
        attempts: &mut u32,
    ) -> Option<Witness> {
        *attempts = attempts.checked_sub(1)?;
        match self.legality(failing) {
            Legality::Accepted => Some(self.witness(deciding)),
            Legality::Rejected => None,
            Legality::WaitsFor(input, choices) => choices.into_iter().find_map(|choice| {
                self.with_choice(input, choice, |search| {
                    search.complete(failing, deciding, attempts)
                })
            }),
        }
    }

    fn legality(&mut self, failing: StepId) -> Legality {
        let mut legality = Legality::Accepted;
        for variable in self.refined_variables() {
            for check in self.checks_of(variable) {
                // A validation that breaks down has not rejected the value.
                if check == failing && !self.rejects_on_purpose(check) {
                    continue;
                }
                match self.run_check(check) {
                    Legality::Rejected => return Legality::Rejected,
                    waiting if matches!(legality, Legality::Accepted) => legality = waiting,
                    _ => {}
                }
            }
        }
        legality
    }

    fn rejects_on_purpose(&mut self, check: StepId) -> bool {
        self.refresh(check);
        let is_rejection =
            |raised: &Raised| matches!(raised.event.problem, Problem::Validation { .. });
        self.results.raised(check).iter().any(is_rejection)
    }

    fn run_check(&mut self, check: StepId) -> Legality {
        self.refresh(check);
        let is_validation = matches!(
            self.analysis.graph.node(self.steps.node(check)),
            Node::Validation(_)
        );
        let Some(verdict) = self.results.value(check) else {
            return Legality::Rejected;
        };
        let blocker = Tag::of(verdict.origin);
        let refinement = blocker.and_then(|tag| self.assignment.next_refinement(tag.input));
        match (verdict.as_bool(), refinement) {
            (Some(true), _) => Legality::Accepted,
            (Some(false), _) if is_validation => Legality::Rejected,
            // A precondition that fails may be of a resource that has no instance.
            (_, Some((input, mut choices))) => {
                if *self.assignment.inputs.get(input).ty == Type::String
                    && choices.contains(&Choice::Invented)
                {
                    choices.extend(
                        WELL_FORMED_STRINGS.map(|text| Choice::Literal(Value::string(text))),
                    );
                }
                Legality::WaitsFor(input, choices)
            }
            // It waits for something that only a provider can tell.
            (None, None) if !is_validation => Legality::Accepted,
            _ => Legality::Rejected,
        }
    }

    /// The validations and preconditions that read a variable, at any depth.
    fn checks_of(&mut self, variable: VariableId) -> Vec<StepId> {
        if let Some(known) = &self.checks[variable.index()] {
            return known.clone();
        }
        let dependents = self.results.dependents(&self.steps, variable).iter();
        let is_check = |step: &StepId| match self.steps.step(*step) {
            Step::Node(node) => matches!(
                self.analysis.graph.node(node),
                Node::Validation(_) | Node::Preconditions(_)
            ),
            Step::OutputPreconditions(_) => true,
            Step::CallArgument(..) => false,
        };
        let mut checks: Vec<StepId> = dependents.copied().filter(is_check).collect();
        checks.sort_unstable();
        self.checks[variable.index()] = Some(checks.clone());
        checks
    }

    fn refined_variables(&self) -> Vec<VariableId> {
        let refined = self.assignment.refined();
        let mut variables: Vec<VariableId> = refined
            .map(|input| self.assignment.inputs.get(input).variable)
            .collect();
        variables.sort_unstable();
        variables.dedup();
        variables
    }

    /// A default is part of it only if it is among the variables that are `deciding` the failure.
    fn witness(&self, deciding: &[VariableId]) -> Witness {
        let variables = self.refined_variables().into_iter();
        let mut values: Vec<_> = variables
            .map(|variable| {
                (
                    variable,
                    self.assignment.written_value(variable, &self.examples()),
                )
            })
            .collect();
        values.retain(|(variable, value)| value.is_some() || deciding.contains(variable));
        Witness {
            values,
            cost: self.assignment.cost(),
        }
    }
}
