use tflint_infer::{CycleLink, Event, Problem};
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
            let help = "move the shared value into a local that depends on none of them";
            Some(Draft::new(location, describe(names)?).help(help))
        }
        Problem::IndirectCycle { names, link } => {
            let draft = Draft::new(location, describe(names)?);
            Some(explain(draft, link))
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

fn describe(names: &[String]) -> Option<String> {
    let first = names.first()?;
    let mut steps: Vec<&str> = names.iter().take(MAX_SHOWN).map(String::as_str).collect();
    steps.extend((names.len() > MAX_SHOWN).then_some("..."));
    let path = steps.join(" -> ");
    Some(format!("`{first}` depends on itself: {path} -> {first}"))
}

fn explain(draft: Draft, link: &CycleLink) -> Draft {
    match link {
        CycleLink::WholeCall(call) => draft
            .label(format!("this waits for everything in `module.{call}`"))
            .note("Terraform waits for just one output only if a reference names it directly, after no key or a literal one.")
            .help("name one output; if both calls repeat, call them once in a wrapper module and repeat that"),
        CycleLink::CallStart => draft
            .note("Everything in a module waits for its call's `count`, `for_each` and `depends_on`.")
            .help("drop that dependency, and pass the value to what needs it as an argument"),
        CycleLink::Validation => draft
            .note("Whatever reads a variable waits for its validations.")
            .help("keep the test on one variable alone, or make it a precondition"),
        CycleLink::Provider => draft
            .note("A resource waits for the configuration of its provider.")
            .help("configure the provider from something that it does not manage"),
    }
}
