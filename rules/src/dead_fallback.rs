use tflint_infer::{Event, FallbackFault, Problem};
use tflint_rule_api::{Check, Context, Draft, Location, Rule};

use crate::support::{origin_of, unfit};
use crate::{
    inconsistent_conditional, invalid_argument, invalid_index, unknown_function,
    unsupported_attribute,
};

pub(crate) static RULE: Rule = Rule {
    name: "dead_fallback",
    page: include_str!("dead_fallback.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let location = cx.at_site(event.site);
    match &event.problem {
        Problem::Masked { function, hidden } => {
            let mut draft = match &**hidden {
                Problem::UnknownFunction { name, reason } => unknown_function::word(cx, event, name, reason),
                Problem::Attribute { base, name } => unsupported_attribute::word(cx, event, base, name),
                Problem::Index { base, key, fault } => invalid_index::word(cx, event, base, key, *fault),
                Problem::Unfit { role, value, fault } => unfit(cx, event, role, value, fault),
                Problem::ArgumentCount { function, given, min, max } => {
                    Draft::new(location, invalid_argument::describe_count(function, *given, *min, *max))
                }
                Problem::Branches { branches, mismatch } => {
                    Draft::new(location, inconsistent_conditional::describe(branches, mismatch))
                }
                _ => Draft::new(location, "this fails for every input"),
            };
            let effect = match function.as_str() {
                "can" => "can() is always false here",
                "lookup" => "lookup() always gives its default here",
                _ => "try() always falls back here",
            };
            draft.message = format!("{effect}: {}", draft.message);
            Some(draft)
        }
        Problem::BypassedDefault { function, null, .. } => Some(
            Draft::new(
                location,
                format!("{function}() gives null here, not its default, when the optional attribute is left out"),
            )
            .label("null")
            .related(origin_of(cx, null.origin, location), "left out, this attribute still exists, as null")
            .help(format!(
                "put the default in the type, as in optional({}, ...), or use coalesce()",
                null.ty().brief()
            )),
        ),
        Problem::Fallback(fault) => Some(word_fault(cx, location, fault)),
_ => None,
    }
}

fn word_fault(cx: &Context, location: Location, fault: &FallbackFault) -> Draft {
    match fault {
        FallbackFault::NeverSkipped { first } => {
            let help = match first.as_sequence() {
                Some(_) => "to pass over an empty list, use coalescelist()",
                None => "to pass over an empty map, test its length()",
            };
            Draft::new(location, "coalesce() always gives its first argument here, even when that is empty")
                .related(origin_of(cx, first.origin, location), "this is never null")
                .help(help)
        }
        FallbackFault::DeclaredAttribute { name, declared } => {
            Draft::new(location, format!("lookup() never gives its default here: `{name}` is always there, if only as null"))
                .related(origin_of(cx, *declared, location), "the type requires it")
                .help("to replace a null, use coalesce(); to let callers leave it out, declare it with optional()")
        }
        FallbackFault::DiscardedValue => {
            Draft::new(location, "try() discards the first argument of coalesce() here, because a later one reads an absent instance")
                .note("Terraform evaluates every argument of coalesce(), whichever it gives.")
                .help("read the instance with one(), as in one(name[*].id)")
        }
    }
}
