//! Empty defaults, and the signs that a variable with one is meant to be set.

use tflint_module::{Call, ModuleSource, VariableId};
use tflint_types::{Marks, Shape, Value};

use crate::analysis::Analysis;
use crate::event::{Input, InputSource};
use crate::graph::Reference;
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
    pub(super) fn is_meant_to_be_set(
        &self,
        id: ModuleId,
        analysis: &Analysis,
        variable: VariableId,
    ) -> bool {
        let is_null = analysis.default(variable).is_some_and(Value::is_null);
        (is_null && is_handed_on(analysis, variable))
            || self.is_set_by_every_call(id, &analysis.module[variable].name)
    }

    /// Whether the calls show that `variable` goes with the rest of a failing input: each call that
    /// sets and leaves the same other variables sets this one too. False if there is no such call.
    pub(super) fn is_set_along_with(&self, id: ModuleId, variable: &str, inputs: &[Input]) -> bool {
        let agrees = |call: &&Call| {
            let mut others = inputs.iter().filter(|input| input.variable != variable);
            others.all(|input| match input.source {
                InputSource::Default => !sets(call, &input.variable),
                InputSource::Flag => sets(call, &input.variable),
                InputSource::Given | InputSource::Workspace => true,
            })
        };
        let mut alike = self.calls(id).filter(agrees).peekable();
        alike.peek().is_some() && alike.all(|call| sets(call, variable))
    }

    /// False if nothing calls the module.
    fn is_set_by_every_call(&self, id: ModuleId, variable: &str) -> bool {
        let mut calls = self.calls(id).peekable();
        calls.peek().is_some() && calls.all(|call| sets(call, variable))
    }

    fn calls(&self, id: ModuleId) -> impl Iterator<Item = &Call> {
        let calls = self.calls_to(id).iter();
        calls.map(|(caller, call)| &self.module(*caller)[*call])
    }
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
