use tflint_infer::{Event, Problem};
use tflint_rule_api::{Check, Context, Draft, Rule, Safety};
use tflint_types::Class;

use crate::support::Code;

pub(crate) static RULE: Rule = Rule {
    name: "output_type_change",
    page: include_str!("output_type_change.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::OutputChangesType { result } = &event.problem else {
        return None;
    };
    let (written, call) = if result.class() == Some(Class::Sequence) {
        ("tuples", "tolist(")
    } else {
        ("objects", "tomap(")
    };
    let draft = Draft::new(cx.at_site(event.site), format!("this output is written as {written}, but leaves the module as {}", result.brief()))
        .note("The conditional converts both branches to one type. A caller sees that in `==`, and a plan shows it as a change.");
    Some(
        Code::of(cx, event)?
            .wrapped(call, ")")
            .offer(draft, Safety::Safe, "to say so"),
    )
}
