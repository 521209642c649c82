use tflint_infer::{Cause, Event, Problem};
use tflint_rule_api::{Check, Context, Draft, Rule};

use crate::inconsistent_conditional::at_branches;
use crate::support::{Code, describe_losses, loss_advice, without_unification};

pub(crate) static RULE: Rule = Rule {
    name: "lossy_conditional",
    page: include_str!("lossy_conditional.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::Loss {
        cause: Cause::Conditional(branches),
        losses,
    } = &event.problem
    else {
        return None;
    };
    let message = format!(
        "this conditional {}",
        describe_losses(losses, &branches.values)
    );
    let draft = at_branches(cx, event, branches, message)
        .note("Terraform converts both branches to one type, and does not say so.");
    let draft = loss_advice(cx, draft, losses);
    Some(match Code::of(cx, event) {
        Some(code) => without_unification(draft, event, code, branches),
        None => draft,
    })
}
