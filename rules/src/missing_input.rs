use tflint_infer::{Event, Problem};
use tflint_rule_api::{Check, Context, Draft, Rule};

use crate::support::and_list;

pub(crate) static RULE: Rule = Rule {
    name: "missing_input",
    page: include_str!("missing_input.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::MissingInputs { callee, variables } = &event.problem else {
        return None;
    };
    let callee = cx.in_module(*callee);
    let missing: Vec<_> = variables
        .iter()
        .map(|index| &callee.module.variables[*index])
        .collect();
    let first = missing.first()?;
    let noun = if missing.len() == 1 {
        "input"
    } else {
        "inputs"
    };
    let message = format!(
        "this call lacks the required {noun} {}",
        and_list(missing.iter().map(|it| &it.name))
    );
    let draft = Draft::new(cx.at_site(event.site), message).related(
        callee.at(first.declaration.header()),
        "declared with no default",
    );
    Some(draft.help(format!("add {} = ...", first.name)))
}
