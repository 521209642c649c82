use tflint_infer::{Event, Fault, Problem, Role, Site};
use tflint_module::Dialect;
use tflint_rule_api::{Check, Context, Draft, Rule};
use tflint_types::{Marks, Type, Value};

use crate::support::{Code, name_role, origin_of, without_null_branch};

pub(crate) static RULE: Rule = Rule {
    name: "null_value",
    page: include_str!("null_value.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let location = cx.at_site(event.site);
    let (role, value) = match &event.problem {
        Problem::Unfit {
            role,
            value,
            fault: Fault::Null,
        } => (role, value),
        Problem::NoShortCircuit { operator, dialect } => {
            let (tool, release) = if *dialect == Dialect::Terraform {
                ("Terraform", "1.12")
            } else {
                ("OpenTofu", "1.10")
            };
            let message = format!(
                "before {tool} {release}, `{}` does not guard its other side, which fails here",
                operator.symbol()
            );
            return Some(Draft::new(location, message).help(format!(
                "use a conditional, or write required_version = \">= {release}\""
            )));
        }
        _ => return None,
    };
    let code = Code::of(cx, event);
    let subject = code.map_or_else(|| "this".to_owned(), |code| code.named_or("this"));
    let verb = if event.evidence == tflint_infer::Evidence::AlwaysFails {
        "is"
    } else {
        "can be"
    };
    let message = match role {
        Role::Container => format!("{subject} {verb} null, and nothing can be read from null"),
        Role::Arguments { function } => {
            format!("every argument of {function}() {verb} null or empty")
        }
        _ => format!("{subject} {verb} null, but {} must not be", name_role(role)),
    };
    let mut draft = Draft::new(location, message).label(if value.is_null() {
        "null"
    } else {
        "no value is left"
    });
    let is_omitted = value.marks.contains(Marks::OMITTED);
    if is_omitted || !event.inputs.iter().any(|input| input.value.is_null()) {
        let label = if is_omitted {
            "null when this optional attribute is left out"
        } else {
            "the null comes from here"
        };
        draft = draft.related(origin_of(cx, value.origin, location), label);
    }
    let written = Site::of_origin(value.origin).and_then(|site| Code::at(cx, site));
    if let Some(null) = written.filter(|_| !matches!(role, Role::Container)) {
        draft = without_null_branch(draft, null);
    }
    Some(if draft.help.is_some() {
        draft
    } else {
        draft.help(advice(role, value, code))
    })
}

fn advice(role: &Role, value: &Value, code: Option<Code>) -> String {
    let text = code.map_or_else(|| "x".to_owned(), Code::brief);
    let empty = match value.ty() {
        Type::String => Some("\"\""),
        Type::Number => Some("0"),
        Type::Bool => Some("false"),
        Type::Map(_) => Some("{}"),
        Type::List(_) | Type::Set(_) => Some("[]"),
        _ => None,
    };
    match role {
        Role::Arguments { .. } => {
            "add a last argument that is never empty, or wrap the call in try(..., null)".to_owned()
        }
        Role::Input { .. } => "pass a value, or give the variable a default".to_owned(),
        Role::Container => format!(
            "test it first: {text} == null ? null : {}",
            code.and_then(Code::parent)
                .map_or_else(|| "...".to_owned(), Code::brief)
        ),
        _ => {
            let remedy = match (value.marks.contains(Marks::OMITTED), empty) {
                (true, Some(empty)) => format!(
                    "give the attribute a default, as in optional({}, {empty})",
                    value.ty().brief()
                ),
                (true, None) => {
                    "give the attribute a default, as the second argument of optional()".to_owned()
                }
                (false, Some(empty)) => format!("let the value be {empty} when it is not set"),
                (false, None) => "give it a value that is never null".to_owned(),
            };
            format!("{remedy}, or test {text} != null first")
        }
    }
}
