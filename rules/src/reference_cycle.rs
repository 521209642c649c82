use tflint_infer::{Event, Problem};
use tflint_rule_api::{Check, Context, Draft, Rule};

pub(crate) static RULE: Rule = Rule {
    name: "reference_cycle",
    page: include_str!("reference_cycle.md"),
    check: Check::Event(check),
};

/// A longer cycle is shown by its ends.
const MAX_SHOWN: usize = 8;

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let location = cx.at_site(event.site);
    match &event.problem {
        Problem::Cycle(names) => {
            let first = names.first()?;
            let mut steps: Vec<&str> = names.iter().take(MAX_SHOWN).map(String::as_str).collect();
            steps.extend((names.len() > MAX_SHOWN).then_some("..."));
            let message = format!(
                "`{first}` depends on itself: {} -> {first}",
                steps.join(" -> ")
            );
            Some(
                Draft::new(location, message)
                    .help("move the shared value into a local that depends on none of them"),
            )
        }
        Problem::ModuleCycle { call } => {
            let message = format!("module `{call}` leads back to the module that calls it");
            Some(
                Draft::new(location, message).note(
                    "Terraform loads every call, even one with count = 0, so this never ends.",
                ),
            )
        }
        _ => None,
    }
}
