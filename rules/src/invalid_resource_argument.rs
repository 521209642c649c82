use tflint_infer::{Event, Evidence, Problem, Role, SchemaFault};
use tflint_rule_api::{Check, Context, Draft, Repair, Rule, Safety};

use crate::invalid_input::advise_on_shape;
use crate::support::{Code, did_you_mean, safety_of_renaming, unfit};

pub(crate) static RULE: Rule = Rule {
    name: "invalid_resource_argument",
    page: include_str!("invalid_resource_argument.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let draft = describe(cx, event)?;
    // Two roots may differ, so say which release it is. Other evidence has a note of its own.
    let release = cx.schema_release_at(cx.at_site(event.site).place);
    Some(match (&event.problem, event.evidence, release) {
        (Problem::Schema { .. }, Evidence::AlwaysFails, Some(release)) => {
            draft.note(format!("This goes by the schema of {release}."))
        }
        _ => draft,
    })
}

fn describe(cx: &Context, event: &Event) -> Option<Draft> {
    let (owner, name, fault) = match &event.problem {
        Problem::Unfit {
            role: role @ Role::ResourceArgument { .. },
            value,
            fault,
        } => {
            return Some(advise_on_shape(
                unfit(cx, event, role, value, fault),
                Code::of(cx, event),
                fault,
            ));
        }
        Problem::Schema { owner, name, fault } => (owner, name, fault),
        _ => return None,
    };
    let location = cx.at_site(event.site);
    let unknown = |what: &str, suggestion: Option<&str>| {
        let draft = Draft::new(location, format!("{owner} has no {what} `{name}`"));
        let Some(meant) = suggestion else {
            return draft;
        };
        let safety = if event.evidence == Evidence::AlwaysFails {
            safety_of_renaming(name, meant)
        } else {
            Safety::Unsafe
        };
        let text = cx.text(location).replace(name.as_str(), meant);
        draft.help(did_you_mean(meant)).repair(Repair::replace(
            safety,
            format!("write {meant}"),
            location,
            text,
        ))
    };
    let (message, advice) = match fault {
        SchemaFault::UnknownType { suggestion } => {
            return Some(unknown("type", suggestion.as_deref()));
        }
        SchemaFault::UnknownArgument { suggestion } => {
            return Some(unknown("argument", suggestion.as_deref()));
        }
        SchemaFault::UnknownBlock { suggestion } => {
            return Some(unknown("block", suggestion.as_deref()));
        }
        SchemaFault::MissingArgument => (
            format!("{owner} needs the argument `{name}`"),
            format!("add {name} = ..."),
        ),
        SchemaFault::MissingBlock => (
            format!("{owner} needs a `{name}` block"),
            format!("add {name} {{ ... }}"),
        ),
        SchemaFault::TooManyBlocks { max } => (
            format!("{owner} takes at most {max} `{name}` block(s)"),
            "merge them, or remove one".to_owned(),
        ),
        SchemaFault::ReadOnly => (
            format!("`{name}` of {owner} is set by the provider and cannot be given"),
            "remove it".to_owned(),
        ),
        SchemaFault::BlockAsArgument => (
            format!("`{name}` of {owner} is a block, not an argument"),
            format!("write {name} {{ ... }} with no `=`, or use a dynamic block"),
        ),
        SchemaFault::ArgumentAsBlock => (
            format!("`{name}` of {owner} is an argument, not a block"),
            format!("write {name} = ..."),
        ),
    };
    Some(Draft::new(location, message).help(advice))
}
