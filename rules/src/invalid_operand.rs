use tflint_infer::{Event, Problem, Role};
use tflint_parser::Expr;
use tflint_rule_api::{Check, Context, Draft, Rule, Safety};
use tflint_types::{Class, Value};

use crate::support::{Code, unfit};

pub(crate) static RULE: Rule = Rule {
    name: "invalid_operand",
    page: include_str!("invalid_operand.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let (location, code) = (cx.at_site(event.site), Code::of(cx, event));
    match &event.problem {
        Problem::Unfit {
            role:
                role @ (Role::Operand(_)
                | Role::Condition
                | Role::TemplatePart
                | Role::Key
                | Role::Collection),
            value,
            fault,
        } => {
            let draft = unfit(cx, event, role, value, fault);
            Some(match code.and_then(|code| advice(code, role, value)) {
                Some(advice) => draft.help(advice),
                None => draft,
            })
        }
        Problem::DuplicateKey { key } => {
            let key = key
                .brief_literal()
                .map_or_else(|| "the same key".to_owned(), |it| format!("the key {it}"));
            Some(
                Draft::new(location, format!("two elements give {key}"))
                    .help("use a key that differs, or put ... after the value to group them"),
            )
        }
        Problem::AmbiguousKey => {
            let draft = Draft::new(location, "a key with a dot could be a reference or a name");
            Some(match code {
                Some(code) => code.wrapped("(", ")").offer(
                    draft,
                    Safety::Unsafe,
                    "for a name, put it in quotes; for a reference",
                ),
                None => draft,
            })
        }
        _ => None,
    }
}

fn advice(code: Code, role: &Role, value: &Value) -> Option<String> {
    let text = code.brief();
    Some(match (role, value.class()?) {
        (Role::Operand("+"), Class::String) => match code.parent()?.expr() {
            Expr::Binary { left, right, .. } => {
                let part = |it: Code| match it.expr() {
                    Expr::String(_) => it.brief().trim_matches('"').to_owned(),
                    _ => format!("${{{}}}", it.brief()),
                };
                format!(
                    "to join strings, write \"{}{}\"",
                    part(code.with(*left)),
                    part(code.with(*right))
                )
            }
            _ => return None,
        },
        (Role::Operand("+"), Class::Sequence) => "to join lists, use concat()".to_owned(),
        (Role::Condition | Role::Operand("!" | "&&" | "||"), Class::Number) => {
            format!("write {text} > 0")
        }
        (Role::Condition | Role::Operand("!" | "&&" | "||"), Class::String) => {
            format!("write {text} != \"\"")
        }
        (Role::Condition | Role::Operand("!" | "&&" | "||"), _) => {
            format!("write length({text}) > 0, or {text} != null")
        }
        (Role::Operand(_), Class::Bool) => format!("write ({text} ? 1 : 0)"),
        (Role::TemplatePart | Role::Key, Class::Sequence) => {
            format!("write join(\",\", {text}), or pick one element")
        }
        (Role::TemplatePart | Role::Key, Class::Mapping) => {
            format!("pick one attribute, or write jsonencode({text})")
        }
        (Role::Collection, _) => format!("for a list of this one value, write [{text}]"),
        _ => return None,
    })
}
