use tflint_infer::{Event, Misuse, Problem, Site, VariableRef};
use tflint_parser::Expr;
use tflint_rule_api::{Check, Context, Draft, Location, Rule, Safety};
use tflint_types::quote;

use crate::support::{Code, did_you_mean, variable_type};

pub(crate) static RULE: Rule = Rule {
    name: "dropped_attribute",
    page: include_str!("dropped_attribute.md"),
    check: Check::Event(check),
};

const OTHER_RELEASE: &str = "remove it, or call a release of the module that has it";

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    match &event.problem {
        Problem::DroppedAttribute {
            name,
            path,
            suggestion,
            variable,
            given,
        } => {
            let message = is_discarded(name, variable, path);
            let draft = discarded(cx, event, message, variable, *given);
            Some(match suggestion {
                Some(meant) => offer_renaming(cx, event, draft, name, meant),
                None if cx.is_remote(variable.module) => draft.help(OTHER_RELEASE),
                None => draft.help(format!(
                    "remove it, or add {name} = optional(...) to the type"
                )),
            })
        }
        Problem::DroppedDataKey {
            name,
            path,
            suggestion,
            variable,
            ..
        } => {
            let message = is_discarded(name, variable, path);
            let draft = discarded(cx, event, message, variable, event.site);
            Some(match suggestion {
                Some(meant) => draft.help(did_you_mean(meant)),
                None => draft.help(format!(
                    "remove it, or add {name} = optional(...) to the type"
                )),
            })
        }
        Problem::Misuse(Misuse::UnreadKey {
            name,
            suggestion,
            variable,
        }) => {
            let message = format!(
                "`{name}` has no effect, because nothing reads it from `var.{}`",
                variable.name
            );
            let draft = Draft::new(cx.at_site(event.site), message)
                .label("never read")
                .related(
                    variable_header(cx, variable),
                    "its type lets any key through",
                );
            Some(match suggestion {
                Some(meant) => offer_renaming(cx, event, draft, name, meant),
                None if cx.is_remote(variable.module) => draft.help(OTHER_RELEASE),
                None => draft.help("remove it, or make the module read it"),
            })
        }
        Problem::Misuse(Misuse::ForwardedInVain {
            variable,
            path,
            receiver,
            suggestion,
        }) => {
            let message = format!(
                "`var.{}{path}` has no effect: it is only passed to `{}`, whose type has no such attribute",
                variable.name, receiver.name
            );
            let help = match suggestion {
                Some(meant) => format!("the called module names it `{meant}`"),
                None if cx.is_remote(receiver.module) => OTHER_RELEASE.to_owned(),
                None => "add it to the called module's type, or remove it from this one".to_owned(),
            };
            let draft = Draft::new(cx.at_site(event.site), message)
                .label("dropped here")
                .related(variable_header(cx, variable), "callers may set it")
                .related(
                    variable_type(cx, receiver).map(Code::location),
                    "the type that drops it",
                );
            Some(draft.help(help))
        }
        _ => None,
    }
}

fn is_discarded(name: &str, variable: &VariableRef, path: &tflint_types::Path) -> String {
    format!(
        "`{name}` is discarded, because the type of `{}{path}` has no such attribute",
        variable.name
    )
}

fn discarded(
    cx: &Context,
    event: &Event,
    message: String,
    variable: &VariableRef,
    given: Site,
) -> Draft {
    let (location, given) = (cx.at_site(event.site), cx.at_site(given));
    let mut draft = Draft::new(location, message).label("never reaches the module");
    if given.place.file != location.place.file || !given.place.span.contains(location.place.span) {
        draft = draft.related(given, "passed here");
    }
    draft.related(
        variable_type(cx, variable).map(Code::location),
        "the declared type",
    )
}

fn offer_renaming(cx: &Context, event: &Event, draft: Draft, name: &str, meant: &str) -> Draft {
    let draft = draft.help(did_you_mean(meant));
    match Code::of(cx, event).map(|key| (key, key.expr())) {
        Some((key, Expr::Key(_))) => {
            key.rewrite(|_| meant.to_string())
                .offer(draft, Safety::Unsafe, "")
        }
        Some((key, Expr::String(text))) if text == name => {
            key.rewrite(|_| quote(meant))
                .offer(draft, Safety::Unsafe, "")
        }
        _ => draft,
    }
}

fn variable_header(cx: &Context, variable: &VariableRef) -> Location {
    let cx = cx.in_module(variable.module);
    cx.at(cx.module.variables[variable.index].declaration.header())
}
