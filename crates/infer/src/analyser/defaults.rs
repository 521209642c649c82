//! The evaluation in which each variable keeps its default.

use smallvec::SmallVec;
use tflint_module::VariableId;

use super::Analyser;
use crate::event::{Circumstance, Evidence, Input, InputSource};
use crate::instance::{Instance, PreviousEvaluation, evaluate};
use crate::problem::Problem;
use crate::site::Site;

impl Analyser<'_> {
    pub(super) fn try_defaults(&mut self) {
        let Instance {
            evaluation,
            mut raised,
        } = self.evaluate_defaults();
        raised.append(&mut self.default_losses);
        for mut caused in self.events_of(&evaluation, raised) {
            let is_doubtful = caused.event.evidence
                == Evidence::FailsSometimes(Circumstance::Reached)
                && !matches!(caused.event.problem, Problem::Branches { .. });
            if is_doubtful || !self.is_new(&caused.event) {
                continue;
            }
            // A change to data in a called module says by itself where the data came from.
            let names_inputs =
                caused.event.evidence.is_failure() || caused.event.callers.is_empty();
            caused
                .variables
                .retain(|variable| names_inputs && self.analysis.default(*variable).is_some());
            self.narrow_causes(&evaluation, &mut caused);
            let variables = caused.variables.iter();
            caused.event.inputs = variables
                .filter_map(|variable| self.default_input(*variable))
                .collect();
            self.add_possible(caused);
        }
        self.analysis.with_defaults = evaluation.into();
    }

    pub(super) fn default_input(&self, variable: VariableId) -> Option<Input> {
        let declaration = &self.module[variable];
        Some(Input {
            variable: declaration.name.clone(),
            value: self.analysis.default(variable)?.clone(),
            source: InputSource::Default,
            site: Site {
                module: self.id,
                anchor: declaration.default?.into(),
            },
        })
    }

    fn evaluate_defaults(&mut self) -> Instance {
        let analysis = &self.analysis;
        let value = |variable| match analysis.default(variable) {
            Some(default) => Some(default.clone()),
            None => Some(analysis.any_value(variable).not_null()),
        };
        let variables = self.module.variable_ids().map(value).collect();
        let mut previous = SmallVec::new();
        previous.push(PreviousEvaluation::new(&analysis.for_any_input));
        if let Some((old, counterparts)) = &self.earlier {
            let before_edit = PreviousEvaluation::before_edit(&old.with_defaults, counterparts);
            previous.push(before_edit);
        }
        self.run.refuel();
        let graph = &analysis.graph;
        evaluate(
            &mut self.run,
            self.id,
            graph,
            variables,
            &graph.order,
            previous,
        )
    }
}
