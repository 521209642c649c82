use tflint_infer::{ConditionKind, Event, Problem};
use tflint_rule_api::{Check, Context, Draft, Rule};

pub(crate) static RULE: Rule = Rule {
    name: "failed_condition",
    page: include_str!("failed_condition.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::FailedCondition { kind, message } = &event.problem else {
        return None;
    };
    let noun = match kind {
        ConditionKind::Precondition => "precondition",
        ConditionKind::Postcondition => "postcondition",
    };
    let draft =
        Draft::new(cx.at_site(event.site), format!("this {noun} fails")).label("this is false");
    Some(match message {
        Some(message) => draft.note(format!("Terraform stops with: {}", message.trim())),
        None => draft,
    })
}
