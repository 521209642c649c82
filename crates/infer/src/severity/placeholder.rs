//! Empty defaults, and the signs that a variable with one is meant to be set.

use tflint_module::{ModuleSource, VariableId};
use tflint_types::{Marks, Shape, Value};

use crate::analysis::Analysis;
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

    /// False if nothing calls the module.
    fn is_set_by_every_call(&self, id: ModuleId, variable: &str) -> bool {
        let calls = self.calls_to(id);
        !calls.is_empty()
            && calls.iter().all(|(caller, call)| {
                let mut arguments = self.module(*caller)[*call].arguments.iter();
                arguments.any(|argument| argument.name == variable)
            })
    }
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
