//! Empty defaults, and the signs that a variable with one is meant to be set. A failure with such a default is no news.

use tflint_module::{Call, Module, ModuleSource};
use tflint_types::{Marks, Value};

use crate::analysis::Analysis;
use crate::event::{Circumstance, Event, Evidence, Input, InputSource};
use crate::problem::Problem;
use crate::program::{Callee, Program};
use crate::site::ModuleId;

/// A default that stands for "not given".
pub(crate) fn is_placeholder(default: &Value) -> bool {
    default.is_null()
        || default.as_str().is_some_and(|text| text.is_empty())
        || default
            .as_sequence()
            .is_some_and(|it| it.element().is_none())
        || default
            .as_mapping()
            .is_some_and(|it| it.parts().all(|part| part.marks.contains(Marks::OMITTED)))
}

/// Whether a validation rejects an empty default in order to make its variable required, as opposed to by a slip.
pub(crate) fn is_required_by_validation(
    program: &Program,
    analysis: &Analysis,
    event: &Event,
) -> bool {
    let Problem::Validation { variable, .. } = &event.problem else {
        return false;
    };
    let default = analysis
        .module
        .variable_index(variable)
        .and_then(|index| analysis.defaults[index].as_ref());
    let condition = event.site.anchor.place(program.module(event.site.module));
    let means_to_allow_it = analysis.events.iter().any(|it| {
        let place = it.site.anchor.place(program.module(it.site.module));
        matches!(it.problem, Problem::NeverNull { .. })
            && place.file == condition.file
            && condition.span.contains(place.span)
    });
    event.callers.is_empty() && default.is_some_and(is_placeholder) && !means_to_allow_it
}

impl Program<'_> {
    /// An event's evidence, given how the module `id` is used. The analysis cannot say, since it knows no callers.
    pub fn evidence(&self, id: ModuleId, event: &Event) -> Evidence {
        let module = self.module(id);
        let is_meant_to_be_set = |Input {
                                      variable,
                                      value,
                                      source,
                                      ..
                                  }: &Input| {
            *source == InputSource::Default
                && is_placeholder(value)
                && ((value.is_null() && is_handed_on(module, variable))
                    || is_described_as_required(module, variable)
                    || self.is_set_by_every_call(id, variable))
        };
        let is_about_value = event.problem.hangs_on_value()
            || matches!(
                event.problem,
                Problem::Attribute { .. } | Problem::Index { .. }
            );
        let is_no_news = event.evidence == Evidence::FailsSometimes(Circumstance::Inputs)
            && is_about_value
            && event.inputs.iter().any(is_meant_to_be_set);
        if is_no_news {
            Evidence::MayBeIntended
        } else {
            event.evidence
        }
    }

    /// False if nothing calls the module.
    fn is_set_by_every_call(&self, id: ModuleId, variable: &str) -> bool {
        let calls = self
            .ids()
            .map(|it| self.unit(it))
            .flat_map(|unit| unit.module.calls.iter().zip(&unit.callees));
        let mut calls = calls
            .filter(|(_, callee)| **callee == Callee::Module(id))
            .map(|(call, _)| call)
            .peekable();
        calls.peek().is_some()
            && calls.all(|call: &Call| call.arguments.iter().any(|it| it.name == variable))
    }
}

/// To a remote module's variable of the same name, which then makes the choice.
fn is_handed_on(module: &Module, variable: &str) -> bool {
    let remote = module
        .calls
        .iter()
        .filter(|call| matches!(call.source, ModuleSource::Remote(_)));
    let mut arguments = remote.flat_map(|call| &call.arguments);
    arguments.any(|it| {
        it.name == variable
            && module.text(module.place(it.value)).strip_prefix("var.") == Some(variable)
    })
}

/// As in "required if the cluster is regional".
fn is_described_as_required(module: &Module, variable: &str) -> bool {
    let description = module
        .variable_index(variable)
        .and_then(|index| module.variables[index].description);
    let text = description
        .map_or("", |it| module.text(module.place(it)))
        .to_lowercase();
    text.split(|it: char| !it.is_alphabetic())
        .any(|word| word == "required")
        && !text.contains("not required")
}
