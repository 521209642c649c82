use tflint_infer::{Cause, Event, Problem};
use tflint_rule_api::{Check, Context, Draft, Rule};
use tflint_types::LossKind;

use crate::support::{Code, is_about_sets, origin_of, variable_type};

pub(crate) static RULE: Rule = Rule {
    name: "set_conversion",
    page: include_str!("set_conversion.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::Loss { cause, losses } = &event.problem else {
        return None;
    };
    let loss = losses.first().filter(|_| is_about_sets(losses))?;
    let location = cx.at_site(event.site);
    let (message, advice) = match loss.kind {
        LossKind::Deduplicated => (
            "this becomes a set, which drops the repeated elements",
            "remove the repeats, or use a list if they count",
        ),
        _ => (
            "this becomes a set, which is sorted and forgets the order written here",
            "use a list if the order matters",
        ),
    };
    let draft = Draft::new(location, message)
        .related(origin_of(cx, loss.value.origin, location), "written here")
        .help(advice);
    Some(match cause {
        Cause::Variable { variable, .. } if cx.is_remote(variable.module) => draft
            .related(
                variable_type(cx, variable).map(Code::location),
                "declared as a set",
            )
            .help("the module takes a set, so rely neither on the order nor on repeats"),
        Cause::Variable { variable, .. } => draft.related(
            variable_type(cx, variable).map(Code::location),
            "declared as a set",
        ),
        _ => draft,
    })
}
