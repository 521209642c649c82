use tflint_infer::{Event, Problem, Sink};
use tflint_rule_api::{Check, Context, Draft, Rule};
use tflint_types::Marks;

use crate::support::with_marked_part;

pub(crate) static RULE: Rule = Rule {
    name: "ephemeral_value",
    page: include_str!("ephemeral_value.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let location = cx.at_site(event.site);
    let (sink, value) = match &event.problem {
        Problem::Ephemeral { sink, value } => (sink, value),
        Problem::EphemeralOutput { name } => {
            let message =
                format!("the output `{name}` is ephemeral, which a root module does not allow");
            return Some(
                Draft::new(location, message)
                    .help("remove the output, or give it a value that may be stored"),
            );
        }
        _ => return None,
    };
    let stored = "use a value that is not ephemeral, since this one would be stored";
    let (subject, help) = match sink {
        Sink::Output { name } => (
            format!("the output `{name}`"),
            "in a called module add ephemeral = true; in a root, leave the value out with ephemeralasnull()",
        ),
        Sink::Input { variable } => (
            format!("the input `{}`", variable),
            "add ephemeral = true to the variable",
        ),
        Sink::ResourceArgument { name } => (
            format!("the argument `{name}`"),
            "use a write-only argument if the resource has one, or a value that is not ephemeral",
        ),
        Sink::Count => ("`count`".to_owned(), stored),
        Sink::Enabled => ("`enabled`".to_owned(), stored),
        Sink::ForEach => ("`for_each`".to_owned(), stored),
        Sink::ImportId => ("the `id` of an import".to_owned(), stored),
    };
    let draft = Draft::new(
        location,
        format!("{subject} does not accept an ephemeral value"),
    );
    Some(with_marked_part(cx, draft, value, Marks::EPHEMERAL, "ephemeral").help(help))
}
