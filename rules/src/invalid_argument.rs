use tflint_infer::{Event, Expected, Fault, Problem, Role};
use tflint_rule_api::{Check, Context, Draft, Repair, Rule, Safety};
use tflint_types::{Class, MismatchKind, SequenceKinds, Value};

use crate::lossy_conversion::first_non_null;
use crate::support::{Code, did_you_mean, unfit};

pub(crate) static RULE: Rule = Rule {
    name: "invalid_argument",
    page: include_str!("invalid_argument.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let draft = |message: String| Draft::new(cx.at_site(event.site), message);
    match &event.problem {
        Problem::Unfit {
            role: role @ (Role::Argument { .. } | Role::Arguments { .. } | Role::Expansion),
            value,
            fault,
        } => {
            let draft = unfit(cx, event, role, value, fault);
            Some(match Code::of(cx, event) {
                Some(code) => advise(draft, event, code, role, value, fault),
                None => draft,
            })
        }
        Problem::ArgumentCount {
            function,
            given,
            min,
            max,
        } => Some(draft(describe_count(function, *given, *min, *max))),
        Problem::TemplateSyntax { message } => {
            Some(draft(format!("the template does not parse: {message}")))
        }
        Problem::TemplateVariable { name, suggestion } => {
            let advice = suggestion.as_deref().map_or_else(
                || format!("add {name} = ... to the second argument"),
                did_you_mean,
            );
            Some(
                draft(format!(
                    "the template uses `{name}`, which this call does not give it"
                ))
                .help(advice),
            )
        }
        _ => None,
    }
}

pub(crate) fn describe_count(
    function: &str,
    given: usize,
    min: usize,
    max: Option<usize>,
) -> String {
    let wanted = match max {
        Some(max) if max == min => min.to_string(),
        Some(max) => format!("{min} or {max}"),
        None => format!("at least {min}"),
    };
    let noun = if max.unwrap_or(min) == 1 {
        "argument"
    } else {
        "arguments"
    };
    format!("{function}() takes {wanted} {noun}, but is given {given}")
}

fn advise(
    draft: Draft,
    event: &Event,
    code: Code,
    role: &Role,
    value: &Value,
    fault: &Fault,
) -> Draft {
    let function = match role {
        Role::Argument { function, .. } | Role::Arguments { function } => function.as_str(),
        _ => "",
    };
    let is_set = value
        .as_sequence()
        .is_some_and(|it| it.kinds == SequenceKinds::SET);
    let is_primitive = value.class().is_some_and(Class::is_primitive);
    match fault {
        Fault::Kind(Expected::ListOrTuple) if is_set => code.wrapped("tolist(", ")").offer(
            draft,
            code.safety_of_mending(event),
            "a set has no positions; to sort it into a list",
        ),
        Fault::Kind(Expected::ListOrTuple | Expected::Sequence) if is_primitive => {
            code.wrapped("[", "]").offer(draft, Safety::Unsafe, "for a list of this one value")
        }
        Fault::Kind(Expected::ListOrTuple | Expected::Sequence) => {
            draft.help(format!("write keys({0}) or values({0})", code.brief()))
        }
        Fault::Kind(Expected::Mapping) if function == "merge" && value.class() == Some(Class::Sequence) => {
            draft.help(format!("concat() joins lists; to merge the maps in this list, write {}...", code.brief()))
        }
        Fault::Kind(Expected::CollectionOrString) => {
            draft.help(format!("if this is the number you want, write {} alone", code.brief()))
        }
        Fault::Value(_) if function == "sum" => {
            let repair: Option<Repair> =
                code.wrapped("concat([0], ", ")").repair(Safety::Unsafe, "start the sum with 0");
            draft.help(format!("so that it is never empty, write concat([0], {})", code.brief())).repair(repair)
        }
        Fault::Mismatch(mismatch) => match &mismatch.kind {
            MismatchKind::NoCommonType(_)
                if function == "coalesce"
                    && value.as_sequence().is_some_and(|it| it.parts().all(|it| it.class() > Some(Class::String))) =>
            {
                first_non_null(draft, code)
            }
            MismatchKind::Type { found, .. }
                if mismatch.path.0.len() == 1
                    && found.class() == Some(Class::Sequence)
                    && value.class() == Some(Class::Sequence)
                    && function != "lookup" =>
            {
                code.wrapped("flatten(", ")").offer(draft, Safety::Unsafe, "to open the inner lists")
            }
            _ if function == "lookup" => draft
                .note("A map converts the default to the type of its elements, even when the key is there.")
                .help("give a default of that type or null, or write try(map[key], default)"),
            _ => draft,
        },
        _ => draft,
    }
}
