use tflint_infer::{Event, Problem, Role};
use tflint_rule_api::{Check, Context, Draft, Rule};
use tflint_types::Class;

use crate::support::{Code, unfit};

pub(crate) static RULE: Rule = Rule {
    name: "invalid_count",
    page: include_str!("invalid_count.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::Unfit {
        role: role @ Role::Count,
        value,
        fault,
    } = &event.problem
    else {
        return None;
    };
    let draft = unfit(cx, event, role, value, fault);
    let Some(code) = Code::of(cx, event) else {
        return Some(draft);
    };
    let is_conditional = matches!(code.expr(), tflint_parser::Expr::Conditional { .. });
    let (rewrite, purpose) = match value.class() {
        Some(Class::Bool) if is_conditional => {
            (code.wrapped("(", ") ? 1 : 0"), "for one instance or none")
        }
        Some(Class::Bool) => (code.wrapped("", " ? 1 : 0"), "for one instance or none"),
        Some(Class::Sequence | Class::Mapping) => {
            (code.wrapped("length(", ")"), "for one instance per element")
        }
        _ => return Some(draft),
    };
    Some(rewrite.offer(draft, code.safety_of_mending(event), purpose))
}
