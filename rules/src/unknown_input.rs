use tflint_infer::{Event, Giver, Problem};
use tflint_rule_api::{Check, Context, Draft, Repair, Rule, Safety};

use crate::support::{did_you_mean, safety_of_renaming};

pub(crate) static RULE: Rule = Rule {
    name: "unknown_input",
    page: include_str!("unknown_input.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::UnknownInput {
        name,
        suggestion,
        giver,
    } = &event.problem
    else {
        return None;
    };
    let location = cx.at_site(event.site);
    let (message, safety) = match giver {
        Giver::Caller => (
            format!("the called module has no variable `{name}`"),
            Safety::Safe,
        ),
        _ => (
            format!("the module has no variable `{name}`, so this value is ignored"),
            Safety::Unsafe,
        ),
    };
    let draft = Draft::new(location, message);
    Some(match suggestion {
        Some(meant) => {
            let text = cx.text(location).replace(name.as_str(), meant);
            draft.help(did_you_mean(meant)).repair(Repair::replace(
                safety.max(safety_of_renaming(name, meant)),
                format!("write {meant}"),
                location,
                text,
            ))
        }
        None if cx.calls_remote_at(location.place) => {
            draft.help("remove it, or call a release of the module that has it")
        }
        None => draft.help(format!(
            "remove it, or add variable \"{name}\" {{}} to the module"
        )),
    })
}
