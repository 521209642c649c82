//! `lookup` without a default.

use tflint_infer::Reference;
use tflint_parser::{Expr, ExprId, is_identifier};
use tflint_rule_api::{Check, Context, Draft, Preset, Repair, Rule, Safety, Style};

use super::code::{Code, between, native_files};
use super::{Drafts, warning};

pub(super) static RULE: Rule = Rule {
    name: "terraform_deprecated_lookup",
    page: include_str!("terraform_deprecated_lookup.md"),
    check: Check::Style(Style {
        superseded_by: &["unsupported_attribute"],
        ..warning(Preset::Recommended, check)
    }),
};

fn check(cx: &Context) -> Drafts {
    let mut drafts = Vec::new();
    for code in native_files(cx) {
        for (id, expr) in code.tree.exprs() {
            if let Expr::Call(call) = expr
                && call.name.text == "lookup"
                && !call.expands_last
                && let [map, key] = *call.arguments
            {
                let draft = Draft::new(code.at_expr(id), "this `lookup` has no default")
                    .help("write `map[key]`, or add a default as the third argument");
                drafts.push(draft.repair(as_index(&code, id, map, key)));
            }
        }
    }
    Ok(drafts)
}

fn as_index(code: &Code, call: ExprId, map: ExprId, key: ExprId) -> Option<Repair> {
    // `"${a ? b : c}"` may lose its quotes in the same round, and would then need parentheses.
    if code.is_heredoc(map)
        || code.is_heredoc(key)
        || matches!(code.tree.expr(map), Expr::Interpolation(_))
    {
        return None;
    }
    let name = if let Expr::String(name) = code.tree.expr(key) {
        Some(name)
    } else {
        None
    };
    let is_caught = is_caught(code, call);
    // `lookup` fails on a list and an index does not, which `try` and `can` would notice.
    let may_be_position = name.is_none_or(|name| name.parse::<f64>().is_ok());
    let safety = if is_caught && may_be_position {
        Safety::Unsafe
    } else {
        Safety::Safe
    };

    // Terraform checks `type.name["id"]` against the schema and rejects it. Parentheses end what it checks.
    let steps = steps_into_resource(code, map).filter(|_| name.is_some());
    let is_last_step = !code.is_followed_by_step(call)
        && !code
            .parent(call)
            .is_some_and(|it| calls(code, it, "lookup"));
    let can_be_attribute = is_last_step && !is_caught && steps.is_some_and(|steps| steps > 0);
    let attribute = name.filter(|name| can_be_attribute && is_identifier(name));
    let is_wrapped =
        code.is_loose(map) || code.needs_brackets(map) || (steps.is_some() && attribute.is_none());
    let (open, close) = if is_wrapped { ("(", ")") } else { ("", "") };

    let [call, map, key] = [call, map, key].map(|id| code.tree.span(id));
    let mut edits = vec![(between(call.start, map.start), open.to_owned())];
    match attribute {
        Some(name) => edits.push((between(map.end, call.end), format!("{close}.{name}"))),
        None => edits.extend([
            (between(map.end, key.start), format!("{close}[")),
            (between(key.end, call.end), "]".to_owned()),
        ]),
    }
    code.repair(safety, "index the map", edits)
}

fn is_caught(code: &Code, id: ExprId) -> bool {
    std::iter::successors(code.parent(id), |id| code.parent(*id))
        .any(|id| calls(code, id, "try") || calls(code, id, "can"))
}

fn calls(code: &Code, id: ExprId, function: &str) -> bool {
    matches!(code.tree.expr(id), Expr::Call(call) if call.name.text == function)
}

/// How many steps follow the resource's address, if `map` starts with one.
fn steps_into_resource(code: &Code, map: ExprId) -> Option<usize> {
    code.bases(map).position(|id| match code.reference(id) {
        Some(Reference::Resource(_)) => true,
        Some(Reference::Instance) => {
            matches!(code.tree.expr(id), Expr::Name(root) if root == "self")
        }
        _ => false,
    })
}
