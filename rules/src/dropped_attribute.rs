use tflint_infer::{Event, Problem};
use tflint_parser::Expr;
use tflint_rule_api::{Check, Context, Draft, Rule, Safety};
use tflint_types::quote;

use crate::support::{Code, did_you_mean, variable_type};

pub(crate) static RULE: Rule = Rule {
    name: "dropped_attribute",
    page: include_str!("dropped_attribute.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::DroppedAttribute {
        name,
        path,
        suggestion,
        variable,
        given,
    } = &event.problem
    else {
        return None;
    };
    let message = format!(
        "`{name}` is discarded, because the type of `{}{path}` has no such attribute",
        variable.name
    );
    let (location, given) = (cx.at_site(event.site), cx.at_site(*given));
    let mut draft = Draft::new(location, message).label("never reaches the module");
    if given.place.file != location.place.file || !given.place.span.contains(location.place.span) {
        draft = draft.related(given, "passed here");
    }
    draft = draft.related(
        variable_type(cx, variable).map(Code::location),
        "the declared type",
    );
    let Some(meant) = suggestion else {
        return Some(draft.help(format!(
            "remove it, or add {name} = optional(...) to the type"
        )));
    };
    let draft = draft.help(did_you_mean(meant));
    Some(match Code::of(cx, event).map(|key| (key, key.expr())) {
        Some((key, Expr::Key(_))) => {
            key.rewrite(|_| meant.to_string())
                .offer(draft, Safety::Unsafe, "")
        }
        Some((key, Expr::String(text))) if text == name => {
            key.rewrite(|_| quote(meant))
                .offer(draft, Safety::Unsafe, "")
        }
        _ => draft,
    })
}
