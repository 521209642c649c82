//! Empty defaults, and the signs that a variable with one is meant to be set.

use tflint_module::{Call, ModuleSource, VariableId};
use tflint_parser::Expr;
use tflint_types::{Marks, Shape, Value};

use crate::analysis::Analysis;
use crate::event::{Event, Input, InputSource};
use crate::graph::Reference;
use crate::problem::{Fault, IndexFault, Problem};
use crate::program::Program;
use crate::site::ModuleId;

/// A default that stands for "not given".
pub(crate) fn is_placeholder(default: &Value) -> bool {
    match &default.shape {
        Shape::Null(_) => true,
        Shape::Sequence(sequence) => sequence.element().is_none(),
        Shape::Mapping(mapping) => mapping
            .parts()
            .all(|part| part.marks.contains(Marks::OMITTED)),
        _ => default.as_str().is_some_and(|text| text.is_empty()),
    }
}

impl Program<'_> {
    /// Whether the failure is only that of a caller who left out something that it must give.
    pub(super) fn is_due_to_placeholder(
        &self,
        id: ModuleId,
        analysis: &Analysis,
        event: &Event,
    ) -> bool {
        self.needs_unused_default(id, analysis, event)
            || self.lacks_companion(id, event)
            || self.lacks_elements(event)
    }

    /// Whether it fails only with an empty default of a variable that is meant to be set.
    fn needs_unused_default(&self, id: ModuleId, analysis: &Analysis, event: &Event) -> bool {
        let is_about_value = event.problem.hangs_on_value()
            || matches!(
                event.problem,
                Problem::Attribute { .. } | Problem::Index { .. } | Problem::Unfit { .. }
            );
        let mut variables =
            empty_defaults(event).filter_map(|input| analysis.module.variable_id(&input.variable));
        is_about_value && variables.any(|variable| self.is_meant_to_be_set(id, analysis, variable))
    }

    /// Whether a value is refused for an empty default that every comparable call replaces.
    /// An absent instance is left out: there the guard is at fault, whatever the calls do.
    fn lacks_companion(&self, id: ModuleId, event: &Event) -> bool {
        let is_refused_value = matches!(
            event.problem,
            Problem::Unfit {
                fault: Fault::Null | Fault::Value(_),
                ..
            }
        );
        is_refused_value
            && empty_defaults(event)
                .any(|input| self.is_set_by_every_call(id, &input.variable, &event.inputs))
    }

    /// Whether a feature was turned on without the list that it takes an element from.
    fn lacks_elements(&self, event: &Event) -> bool {
        let list = match &event.problem {
            Problem::Unfit {
                value,
                fault: Fault::Value(_),
                ..
            } => value,
            Problem::Index {
                base,
                fault: IndexFault::OutOfRange,
                ..
            } if !self.may_read_instance(event) => base,
            _ => return false,
        };
        let is_empty_list = |value: &Value| value.as_sequence().is_some() && is_placeholder(value);
        event.has_chosen_input()
            && is_empty_list(list)
            && empty_defaults(event).any(|input| is_empty_list(&input.value))
    }

    fn may_read_instance(&self, event: &Event) -> bool {
        let analysis = self.analysis(event.site.module);
        let Some((analysis, site)) = analysis.zip(event.site.anchor.expr()) else {
            return true;
        };
        let Expr::Index { base, .. } = analysis.module.expr(site) else {
            return true;
        };
        matches!(
            analysis.reference(site.with(*base)),
            Some(Reference::Resource(_) | Reference::Call(_))
        )
    }

    fn is_meant_to_be_set(&self, id: ModuleId, analysis: &Analysis, variable: VariableId) -> bool {
        let is_null = analysis.default(variable).is_some_and(Value::is_null);
        (is_null && is_handed_on(analysis, variable))
            || self.is_set_by_every_call(id, &analysis.module[variable].name, &[])
    }

    /// Only the calls count that set and leave the same other variables as `inputs`.
    /// False if there is no such call.
    fn is_set_by_every_call(&self, id: ModuleId, variable: &str, inputs: &[Input]) -> bool {
        let agrees = |call: &&Call| {
            let mut others = inputs.iter().filter(|input| input.variable != variable);
            others.all(|input| match input.source {
                InputSource::Default => !sets(call, &input.variable),
                InputSource::Flag => sets(call, &input.variable),
                InputSource::Given | InputSource::Workspace => true,
            })
        };
        let calls = self.calls_to(id).iter();
        let calls = calls.map(|(caller, call)| &self.module(*caller)[*call]);
        let mut alike = calls.filter(agrees).peekable();
        alike.peek().is_some() && alike.all(|call| sets(call, variable))
    }
}

fn empty_defaults(event: &Event) -> impl Iterator<Item = &Input> {
    let inputs = event.inputs.iter();
    inputs.filter(|input| input.source == InputSource::Default && is_placeholder(&input.value))
}

fn sets(call: &Call, variable: &str) -> bool {
    let mut arguments = call.arguments.iter();
    arguments.any(|argument| argument.name == variable)
}

/// To a remote module's variable of the same name, which then makes the choice.
fn is_handed_on(analysis: &Analysis, variable: VariableId) -> bool {
    let module = &analysis.module;
    let calls = module.calls.iter();
    calls
        .filter(|call| matches!(call.source, ModuleSource::Remote(_)))
        .flat_map(|call| &call.arguments)
        .filter(|argument| argument.name == module[variable].name)
        .any(|argument| analysis.reference(argument.value) == Some(Reference::Variable(variable)))
}
