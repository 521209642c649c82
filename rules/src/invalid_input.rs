use tflint_infer::{Event, Fault, Misuse, Problem, Role, Use};
use tflint_parser::Expr;
use tflint_rule_api::{Check, Context, Draft, Rule, Safety};
use tflint_types::{Class, MismatchKind, Type};

use crate::support::{Code, unfit, variable_type};

pub(crate) static RULE: Rule = Rule {
    name: "invalid_input",
    page: include_str!("invalid_input.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let location = cx.at_site(event.site);
    match &event.problem {
        Problem::Unfit {
            role: role @ (Role::Input { .. } | Role::AttributeDefault { .. } | Role::Output { .. }),
            value,
            fault,
        } => {
            let mut draft = unfit(cx, event, role, value, fault);
            if let Role::Input { variable, .. } = role {
                draft = draft.related(
                    variable_type(cx, variable).map(Code::location),
                    "the declared type",
                );
            }
            Some(advise_on_shape(draft, Code::of(cx, event), fault))
        }
        Problem::Validation {
            variable,
            value,
            message,
        } => {
            let given = value
                .brief_literal()
                .map_or_else(|| "the value".to_owned(), |it| format!("the value {it}"));
            let draft = Draft::new(
                location,
                format!("{given} fails the validation of `{variable}`"),
            )
            .label("false for this value");
            Some(match message {
                Some(message) => draft.note(message.trim()),
                None => draft,
            })
        }
        Problem::Misuse(Misuse::ConflictingUses {
            variable,
            path,
            uses,
        }) => {
            let [first, second] = uses.each_ref().map(describe_use);
            let message = format!(
                "no value fits `var.{}{path}`: it is used as {first} and as {second}",
                variable.name
            );
            let mut draft = Draft::new(location, message);
            for usage in uses.iter() {
                let label = format!("this needs {}", describe_use(usage));
                draft = match usage.site == event.site {
                    true => draft.label(label),
                    false => draft.related(cx.at_site(usage.site), label),
                };
            }
            Some(draft.help("decide which it is, and declare that as the variable's type"))
        }
        Problem::NotConstant => Some(
            Draft::new(
                location,
                "a default or a tfvars value cannot refer to anything or call a function",
            )
            .help("write the value out, or compute it in a local"),
        ),
        _ => None,
    }
}

fn describe_use(usage: &Use) -> &'static str {
    match usage.classes[..] {
        [Class::Sequence] => "a list",
        [Class::Mapping] => "an object or a map",
        [Class::Sequence, Class::Mapping] => "a collection",
        _ => "a single value",
    }
}

/// Advice for a value that has one level of lists too many or too few.
pub(crate) fn advise_on_shape(draft: Draft, code: Option<Code>, fault: &Fault) -> Draft {
    let (Some(code), Fault::Mismatch(mismatch)) = (code, fault) else {
        return draft;
    };
    let MismatchKind::Type { found, wanted } = &mismatch.kind else {
        return draft;
    };
    let (part, is_whole) = (code.part_at(&mismatch.path), mismatch.path.is_empty());
    match (found.class(), wanted) {
        (Some(Class::Mapping), Type::List(_) | Type::Set(_)) if part.is_empty_literal() => part
            .rewrite(|_| "[]".to_owned())
            .offer(draft, Safety::Unsafe, "for an empty list"),
        (Some(Class::Sequence), Type::Map(_) | Type::Object(_)) if part.is_empty_literal() => part
            .rewrite(|_| "{}".to_owned())
            .offer(draft, Safety::Unsafe, "for an empty map"),
        (Some(class), Type::List(element) | Type::Set(element))
            if is_whole && element.class().is_none_or(|it| it == class) =>
        {
            code.wrapped("[", "]")
                .offer(draft, Safety::Unsafe, "for a list of this one value")
        }
        (Some(Class::Sequence), _) if is_whole && wanted.is_primitive() => draft.help(format!(
            "write one({0}) if it has at most one element, or pick one with {0}[0]",
            code.brief()
        )),
        (Some(Class::Sequence), _)
            if matches!(
                mismatch.path.0[..],
                [tflint_types::Step::Index(_) | tflint_types::Step::Each]
            ) =>
        {
            // `["${list}"]` was how Terraform 0.11 passed a list.
            let draft = match code.expr() {
                Expr::Tuple(items) if items.len() == 1 => {
                    let list = code.with(items[0]).inner();
                    code.rewrite(|text| text(list)).offer(
                        draft,
                        Safety::Unsafe,
                        "since it is a list already",
                    )
                }
                _ => draft,
            };
            code.wrapped("flatten(", ")")
                .offer(draft, Safety::Unsafe, "to open the inner lists")
        }
        _ => draft,
    }
}
