//! The evaluations for the values that the repository gives to a root.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use smol_str::SmolStr;
use tflint_module::{Argument, Place, Suggester, VariableId};
use tflint_parser::Span;
use tflint_types::join;

use super::Analyser;
use super::workspaces::Workspaces;
use crate::eval::{Evaluator, Raised};
use crate::event::{Event, Evidence, Input, InputSource};
use crate::graph::NodeId;
use crate::instance::{Bindings, Instance, Values, as_stored, evaluate, outputs_object};
use crate::problem::{Giver, Problem};
use crate::program::{Ownership, Program};
use crate::root::{InputOrigin, Root};
use crate::severity;
use crate::site::{ModuleId, Site};

/// No more of the tfvars files that were matched to one module are evaluated.
const MAX_PARTIAL_ROOTS: usize = 32;
/// Nor more than this divided by the text of the module and of all that it calls.
const PARTIAL_ROOTS_BYTES: usize = 8 << 20;

/// What each variable is given in the end.
type Assignments = BTreeMap<VariableId, Argument>;

impl Analyser<'_> {
    pub(super) fn try_given_inputs(&mut self) {
        let program = self.run.program;
        let id = self.id;
        let mut partial_roots = 0;
        let affordable = LazyCell::new(|| affordable_roots(program, id));
        let mut has_inputs = false;
        for root in program
            .roots_of(self.id)
            .filter(|root| !root.inputs.is_empty())
        {
            has_inputs = true;
            partial_roots += usize::from(root.is_partial());
            self.try_root(root, !root.is_partial() || partial_roots <= *affordable);
        }
        if !has_inputs
            && program.unit(self.id).ownership == Ownership::Local
            && self.analysis.graph.reads_workspace()
        {
            let workspaces = self.named_workspaces(&self.analysis.with_defaults.values.clone());
            self.try_workspaces(workspaces, &Bindings::new(), |this, variable, _| {
                this.default_input(variable)
            });
        }
        if program.context(self.id).is_producer && self.analysis.stored_outputs.is_none() {
            self.analysis.stored_outputs = Some(as_stored(&self.analysis.outputs));
        }
    }

    /// Without `is_evaluated`, the values only meet the variables' types.
    fn try_root(&mut self, root: &Root, is_evaluated: bool) {
        let assignments = self.assignments(root);
        let (given, mut raised_by_values) = self.bindings(&assignments);
        if self.run.program.context(self.id).is_producer {
            self.add_stored_outputs(&given);
        }
        let bindings = match root.is_partial() {
            true => self.with_others_open(&given),
            false => given,
        };
        let Instance {
            evaluation,
            mut raised,
        } = match is_evaluated {
            true => self.evaluate(&bindings),
            false => self.unevaluated(&bindings),
        };
        raised.append(&mut raised_by_values);
        let input =
            |this: &Self, variable: VariableId, values: &Values| match assignments.get(&variable) {
                Some(given) => Some(Input {
                    variable: this.module[variable].name.clone(),
                    value: values[variable.index()].clone()?,
                    source: InputSource::Given,
                    site: this.site(given.value),
                }),
                None => this.default_input(variable).filter(|_| !root.is_partial()),
            };
        for mut caused in self.events_of(&evaluation, raised) {
            self.narrow_causes(&evaluation, &mut caused);
            let mut event = caused.event;
            event.inputs = caused
                .variables
                .iter()
                .filter_map(|id| input(self, *id, &evaluation.values))
                .collect();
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
        if is_evaluated {
            let workspaces = self.workspaces_of(root, &evaluation.values);
            self.try_workspaces(workspaces, &bindings, input);
        }
        if !root.is_partial() {
            self.analysis
                .with_values
                .get_or_insert_with(|| evaluation.values.into());
        }
    }

    /// A tfvars file for one environment is not tried in the workspaces of the others.
    fn workspaces_of(&mut self, root: &Root, values: &Values) -> Workspaces {
        let mut workspaces = self.named_workspaces(values);
        let mut layers = root.inputs.iter().rev();
        let chosen = layers.find(|layer| {
            matches!(
                layer.origin,
                InputOrigin::NamedFile | InputOrigin::MatchedFile
            )
        });
        let Some(file) = chosen.map(|layer| layer.file) else {
            return workspaces;
        };
        if let Some(name) = root
            .workspace
            .clone()
            .filter(|_| self.analysis.graph.reads_workspace())
        {
            let top = Place {
                file,
                span: Span::default(),
            };
            workspaces.entry(name).or_insert(self.site(top));
        }
        let path = &self.module.file(file).path;
        let names = [path.file_prefix(), path.parent().and_then(Path::file_name)];
        workspaces.retain(|name, _| names.contains(&Some(name.as_str().as_ref())));
        workspaces
    }

    /// Every other variable may be anything.
    fn with_others_open(&self, given: &Bindings) -> Bindings {
        let open = self
            .module
            .variable_ids()
            .map(|id| (id, self.analysis.any_value(id)));
        let mut bindings: Bindings = open.collect();
        for (variable, value) in given {
            bindings[variable.index()].1 = value.clone();
        }
        bindings
    }

    fn unevaluated(&mut self, bindings: &Bindings) -> Instance {
        let variables = self.analysis.bind(bindings);
        evaluate(
            &mut self.run,
            self.id,
            &self.analysis.graph,
            variables,
            &[],
            SmallVec::new(),
        )
    }

    /// A state comes of one of the roots, whose defaults may be replaced where we cannot see.
    fn add_stored_outputs(&mut self, given: &Bindings) {
        let values = self
            .evaluate(&self.with_others_open(given))
            .evaluation
            .values;
        let own = as_stored(&outputs_object(self.module, &self.analysis.graph, &values));
        self.analysis.stored_outputs = Some(match &self.analysis.stored_outputs {
            Some(others) => join(others, &own),
            None => own,
        });
    }

    /// A later layer wins.
    pub(super) fn assignments(&mut self, root: &Root) -> Assignments {
        let mut assignments = Assignments::new();
        for layer in &root.inputs {
            let mut undeclared = Vec::new();
            let mut is_set = vec![false; self.module.variables.len()];
            for given in layer.arguments(self.module) {
                match self.module.variable_id(&given.name) {
                    Some(variable) => {
                        is_set[variable.index()] = true;
                        assignments.insert(variable, given);
                    }
                    None => undeclared.push(given),
                }
            }
            self.note_unknown_inputs(&undeclared, &is_set, layer.origin);
        }
        assignments
    }

    /// The values as the variables receive them, and what converting them raised.
    pub(super) fn bindings(&mut self, assignments: &Assignments) -> (Bindings, Vec<Raised>) {
        let graph = &self.analysis.graph;
        let mut evaluator = Evaluator::new(&mut self.run, self.id, graph, &[], NodeId(0));
        let mut bindings = Bindings::new();
        for (&variable, given) in assignments {
            let expr = given.value;
            evaluator.node = graph.variable(variable);
            let receiver = self.analysis.receiver(self.id, variable);
            let value = evaluator.evaluate_constant(expr);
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
        let is_in_file =
            |given: &Argument| given.value.file == event.site.anchor.place(self.module).file;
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
        if undeclared.is_empty()
            || origin == InputOrigin::SharedFile
            || self.module.has_unread_declarations
        {
            return;
        }
        let variables = self.module.variables.iter().zip(is_set);
        let unset = variables.filter(|(_, is_set)| !**is_set);
        let unset: Vec<&str> = unset.map(|(variable, _)| variable.name.as_str()).collect();
        let mut suggester = Suggester::default();
        for argument in undeclared {
            let suggestion = suggester
                .closest(&argument.name, unset.iter().copied())
                .map(SmolStr::new);
            let evidence = match (&suggestion, origin) {
                (Some(_), _) => Evidence::ChangesData,
                (None, InputOrigin::AutomaticFile | InputOrigin::MatchedFile) => {
                    Evidence::MayBeIntended
                }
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

/// How many matched tfvars files are evaluated. It goes by size, so that no path changes it.
fn affordable_roots(program: &Program, id: ModuleId) -> usize {
    let mut seen = FxHashSet::default();
    let mut pending = vec![id];
    let mut bytes = 0;
    while let Some(id) = pending.pop() {
        if seen.insert(id) {
            let files = program.module(id).files.iter();
            let configuration = files.filter(|file| file.role.is_configuration());
            bytes += configuration.map(|file| file.text.len()).sum::<usize>();
            pending.extend(program.unit(id).called_modules());
        }
    }
    (PARTIAL_ROOTS_BYTES / bytes.max(1)).clamp(1, MAX_PARTIAL_ROOTS)
}
