use tflint_infer::{Cause, Event, Problem, Role};
use tflint_parser::Expr;
use tflint_rule_api::{Check, Context, Draft, Rule, Safety};
use tflint_types::{Class, Value};

use crate::support::{Code, describe_losses, loss_advice, name_role, origin_of, variable_type};

pub(crate) static RULE: Rule = Rule {
    name: "lossy_conversion",
    page: include_str!("lossy_conversion.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    match &event.problem {
        Problem::Loss {
            cause: Cause::Function { name, arguments },
            losses,
        } => {
            let draft = Draft::new(
                cx.at_site(event.site),
                format!("{name}() {}", describe_losses(losses, arguments)),
            );
            let draft = loss_advice(cx, draft.label("converted to one type here"), losses);
            let was = losses
                .first()
                .map(|loss| loss.value.clone().not_null().ty())
                .filter(tflint_types::Type::is_primitive);
            Some(match Code::of(cx, event) {
                Some(call) => advise(draft, call, name, arguments, was),
                None => draft,
            })
        }
        Problem::StringifiedRecords { variable, losses } => {
            let message = format!(
                "the type of `{}` {}",
                variable.name,
                describe_losses(losses, &[])
            );
            let draft = Draft::new(cx.at_site(event.site), message).related(
                variable_type(cx, variable).map(Code::location),
                "every value becomes a string here",
            );
            Some(draft.help(match cx.is_remote(variable.module) {
                true => "if strings are meant, write them in quotes",
                false => {
                    "declare list(object({ ... })) or, if strings are meant, write them in quotes"
                }
            }))
        }
        Problem::Respelt {
            before,
            after,
            role,
        } => Some(respelt(cx, event, before, after, role)),
        _ => None,
    }
}

fn advise(
    draft: Draft,
    call: Code,
    function: &str,
    arguments: &[Value],
    was: Option<tflint_types::Type>,
) -> Draft {
    let is_collection = |value: &Value| value.class() > Some(Class::String);
    match (function, call.argument_of(&["tolist", "tomap"])) {
        (_, Some(argument)) => {
            let (open, close) =
                if argument.needs_parentheses() && call.parent().is_some() { ("(", ")") } else { ("", "") };
            call.rewrite(|text| format!("{open}{}{close}", text(argument))).offer(
                draft,
                Safety::Unsafe,
                "to keep each element as it is",
            )
        }
        ("coalesce", _) if arguments.iter().any(is_collection) => first_non_null(draft, call),
        ("coalesce" | "lookup", _) if !arguments.last().is_some_and(is_collection) => {
            let back = was.map_or_else(|| "tostring".to_owned(), |ty| format!("to{ty}"));
            draft.help(format!("say which type you mean: {back}({0}) or tostring({0})", call.brief()))
        }
        ("lookup", _) => draft.help(
            "a map converts the default to the type of its elements; write try(map[key], default) to keep it as it is",
        ),
        ("sort", _) => draft
            .note("sort() orders text, so 10 comes before 9.")
            .help("for numbers in order, write tolist(toset(...)), which also drops repeats"),
        _ => draft.help("give the elements one type, with tostring() if strings are meant"),
    }
}

/// Offers `coalesce` without its unification.
pub(crate) fn first_non_null(draft: Draft, call: Code) -> Draft {
    match call.with_arguments_in("[for v in [", "] : v if v != null][0]") {
        Some(rewrite) => rewrite.offer(
            draft,
            Safety::Unsafe,
            "for the first that is not null, with no conversion",
        ),
        None => draft,
    }
}

fn respelt(cx: &Context, event: &Event, before: &str, after: &Value, role: &Role) -> Draft {
    let whole = cx.at_site(event.site);
    let literal = tflint_infer::Site::of_origin(after.origin)
        .and_then(|site| Code::at(cx, site))
        .filter(|code| {
            matches!(
                code.expr(),
                Expr::Number(_) | Expr::Bool(_) | Expr::String(_)
            )
        });
    let is_in_place = origin_of(cx, after.origin, whole).is_none();
    let location = literal
        .filter(|_| is_in_place)
        .map_or(whole, Code::location);
    let message = format!(
        "{before} becomes the {} {} in {}",
        after.ty(),
        after.literal().unwrap_or_default(),
        name_role(role)
    );
    let mut draft =
        Draft::new(location, message).related(literal.map(Code::location), "written here");
    if let Role::Input { variable, .. } = role {
        draft = draft.related(
            variable_type(cx, variable).map(Code::location),
            "the declared type",
        );
    }
    match (after.class(), literal) {
        (Some(Class::Number), _) if matches!(role, Role::Input { variable, .. } if cx.is_remote(variable.module)) => {
            draft.help("the module takes a number; if that is what you mean, write it as one")
        }
        (Some(Class::Number), _) => draft.help("an identifier is text: declare it as a string"),
        _ if Code::of(cx, event)
            .is_some_and(|code| matches!(code.inner().expr(), Expr::Bool(_))) =>
        {
            draft.help("for no value, leave the default out; for a flag, use bool")
        }
        (_, Some(code)) => {
            code.wrapped("\"", "\"")
                .offer(draft, Safety::Unsafe, "to keep its spelling")
        }
        _ => draft.help(format!("to keep its spelling, write \"{before}\"")),
    }
}
