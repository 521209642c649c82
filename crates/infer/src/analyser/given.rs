//! The evaluations for the values that the repository gives to a root.

use std::collections::BTreeMap;

use smol_str::SmolStr;
use tflint_module::{ExprRef, FileId, Place, VariableId, closest};
use tflint_parser::Name;

use super::Analyser;
use crate::causes::narrow_causes;
use crate::eval::{Evaluator, Raised};
use crate::event::{Event, Evidence, Input, InputSource};
use crate::graph::NodeId;
use crate::instance::{Bindings, Instance};
use crate::problem::{Giver, Problem};
use crate::severity;
use crate::site::Site;

/// Where the value of each variable is written.
type Assignments = BTreeMap<VariableId, ExprRef>;

impl Analyser<'_> {
    pub(super) fn try_given_inputs(&mut self) {
        for files in &self.run.program.unit(self.id).value_sets {
            self.try_values(files);
        }
    }

    fn try_values(&mut self, files: &[FileId]) {
        let assignments = self.assignments(files);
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
                Some(expr) => Some(Input {
                    variable: self.module[*variable].name.clone(),
                    value: evaluation.values[variable.index()].clone()?,
                    source: InputSource::Given,
                    site: self.site(*expr),
                }),
                None => self.default_input(*variable),
            };
            let mut event = caused.event;
            event.inputs = caused.variables.iter().filter_map(input).collect();
            // A default may be overridden by a file that we were not told of.
            if self.is_caused_by_values(&event, files) {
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

    /// A later file wins.
    fn assignments(&mut self, files: &[FileId]) -> Assignments {
        let mut assignments = Assignments::new();
        for &file in files {
            for attribute in &self.module.file(file).tree.body.attributes {
                let value = ExprRef {
                    file,
                    id: attribute.value,
                };
                match self.module.variable_id(&attribute.name.text) {
                    Some(variable) => _ = assignments.insert(variable, value),
                    None => self.note_unknown_input(file, &attribute.name),
                }
            }
        }
        assignments
    }

    /// The values as the variables receive them, and what converting them raised.
    fn bindings(&mut self, assignments: &Assignments) -> (Bindings, Vec<Raised>) {
        let graph = &self.analysis.graph;
        let mut evaluator = Evaluator::new(&mut self.run, self.id, graph, &[], NodeId(0));
        let mut bindings = Bindings::new();
        for (&variable, &expr) in assignments {
            evaluator.node = graph.variable(variable);
            let receiver = self.analysis.receiver(self.id, variable);
            let value = evaluator.evaluate_constant(expr);
            let received = evaluator.give(&receiver, expr, value, Giver::ValuesFile);
            bindings.push((variable, received));
        }
        (bindings, evaluator.raised)
    }

    fn is_caused_by_values(&self, event: &Event, files: &[FileId]) -> bool {
        if !event.inputs.is_empty() {
            return event
                .inputs
                .iter()
                .all(|input| input.source == InputSource::Given);
        }
        event.site.module == self.id && files.contains(&event.site.anchor.place(self.module).file)
    }

    /// Terraform only warns of these, and one file often serves several modules.
    fn note_unknown_input(&mut self, file: FileId, name: &Name) {
        let body = &self.module.file(file).tree.body;
        let declared = self
            .module
            .variables
            .iter()
            .map(|variable| variable.name.as_str());
        let unset = declared.filter(|name| body.attribute(name).is_none());
        let suggestion = closest(&name.text, unset).map(SmolStr::new);
        let evidence = match suggestion {
            _ if self.module.has_unread_declarations => return,
            Some(_) => Evidence::ChangesData,
            None if self.module.automatic_values.contains(&file) => Evidence::MayBeIntended,
            None => return,
        };
        let problem = Problem::UnknownInput {
            name: name.text.clone(),
            suggestion,
            giver: Giver::ValuesFile,
        };
        let site = self.site(Place {
            file,
            span: name.span,
        });
        self.analysis
            .events
            .push(Event::new(site, problem, evidence));
    }

    pub(super) fn site(&self, anchor: impl Into<crate::Anchor>) -> Site {
        Site {
            module: self.id,
            anchor: anchor.into(),
        }
    }
}
