use tflint_infer::{Event, Problem};
use tflint_rule_api::{Check, Context, Draft, Rule, Safety};

use crate::support::Code;

pub(crate) static RULE: Rule = Rule {
    name: "literal_key",
    page: include_str!("literal_key.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::LiteralKey { name } = &event.problem else {
        return None;
    };
    let draft = Draft::new(
        cx.at_site(event.site),
        format!("this key is the text \"{name}\", not the value of the loop variable `{name}`"),
    );
    Some(
        Code::of(cx, event)?
            .wrapped("(", ")")
            .offer(draft, Safety::Unsafe, "to use the variable"),
    )
}
