//! Confirms what the search found, by evaluating the whole module for each failing input.

use tflint_module::{ExprRef, VariableId};
use tflint_types::{Value, convert};

use super::Analyser;
use crate::causes::Caused;
use crate::event::{Event, Input, InputSource};
use crate::instance::Bindings;
use crate::problem::Problem;
use crate::search::{Witness, is_failure_of, is_outcome, search};
use crate::severity::is_assertion;

/// No more failing inputs than this are confirmed in one module.
const MAX_WITNESSES: usize = 64;

impl Analyser<'_> {
    pub(super) fn try_failing_inputs(&mut self) {
        if self.module.variables.is_empty() {
            return;
        }
        self.run.refuel();
        let outcome = search(&mut self.run, self.id, &self.analysis);
        self.analysis.weaknesses = outcome.weaknesses;
        for event in outcome.events {
            if self.is_new(&event) {
                self.add(event);
            }
        }

        let mut witnesses: Vec<(Witness, Vec<ExprRef>)> = Vec::new();
        self.analysis.is_search_complete = outcome.is_complete;
        for (site, witness) in outcome.failures {
            // The defaults have been tried.
            if witness.values.iter().all(|(_, value)| value.is_none()) {
                continue;
            }
            match witnesses.iter().position(|(known, _)| *known == witness) {
                Some(place) => witnesses[place].1.push(site),
                None if witnesses.len() < MAX_WITNESSES => witnesses.push((witness, vec![site])),
                None => self.analysis.is_search_complete = false,
            }
        }
        for (witness, sites) in &witnesses {
            self.confirm(witness, sites);
        }
        if outcome.null_may_override {
            self.try_omissions();
        }
    }

    fn confirm(&mut self, witness: &Witness, sites: &[ExprRef]) {
        let Some(bindings) = self.witness_bindings(witness) else {
            return;
        };
        let instance = self.evaluate(&bindings);
        let events = self.events_of(&instance.evaluation, instance.raised);
        if events.iter().any(|caused| self.rejects(caused, &bindings)) {
            return;
        }
        for mut caused in events {
            let is_wanted = sites.iter().any(|site| self.is_at(&caused.event, *site));
            if is_wanted && is_outcome(&caused.event) && self.is_new(&caused.event) {
                caused.event.inputs = self.witness_inputs(witness, &caused.variables);
                self.add_possible(caused);
            }
        }
    }

    /// `None` if a value does not fit its type.
    fn witness_bindings(&self, witness: &Witness) -> Option<Bindings> {
        let mut bindings = Bindings::new();
        for (variable, written) in &witness.values {
            let Some(written) = written else {
                continue;
            };
            let receiver = self.analysis.receiver(self.id, *variable);
            let ty = receiver.constraint;
            let value = convert(&written.with_defaults(ty), ty).ok()?;
            bindings.push((*variable, receiver.finish(value.without_changes())));
        }
        Some(bindings)
    }

    /// Whether the event is the module, or one that it calls, refusing these inputs on purpose.
    fn rejects(&self, caused: &Caused, bindings: &Bindings) -> bool {
        let event = &caused.event;
        let is_involved = || {
            let graph = &self.analysis.graph;
            let mut read = graph.variables_among(graph.with_dependencies(vec![caused.node]));
            read.any(|variable| bindings.iter().any(|(bound, _)| *bound == variable))
        };
        let is_deliberate = || {
            matches!(
                event.problem,
                Problem::Validation { .. } | Problem::FailedCondition { .. }
            ) || self
                .analysis_of(event.site.module)
                .is_some_and(|holder| is_assertion(holder, event))
        };
        event.evidence.is_certain() && is_deliberate() && is_involved()
    }

    /// Whether the event is a failure of the operation, or is caused by the argument, at `site`.
    fn is_at(&self, event: &Event, site: ExprRef) -> bool {
        if event.site.module == self.id {
            return is_failure_of(self.module, site, event);
        }
        event.callers.contains(&self.site(site))
    }

    /// The values that are set come first. A default is named only if it reaches the operation.
    fn witness_inputs(&self, witness: &Witness, reaching: &[VariableId]) -> Vec<Input> {
        let mut set = Vec::new();
        let mut kept = Vec::new();
        for (variable, written) in &witness.values {
            match written {
                Some(value) => set.push(self.chosen_input(*variable, value)),
                None if reaching.contains(variable) => kept.extend(self.default_input(*variable)),
                None => {}
            }
        }
        set.append(&mut kept);
        set
    }

    fn chosen_input(&self, variable: VariableId, value: &Value) -> Input {
        let declaration = &self.module[variable];
        Input {
            variable: declaration.name.clone(),
            value: value.clone(),
            source: InputSource::Flag,
            site: self.site(declaration.declaration.header()),
        }
    }
}
