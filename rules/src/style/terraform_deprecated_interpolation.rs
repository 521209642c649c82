//! A string that is nothing but one `${...}`.

use tflint_parser::{Expr, ExprId};
use tflint_rule_api::{Check, Context, Draft, Preset, Repair, Rule, Safety};

use super::code::{Code, between, native_files};
use super::{Drafts, warning};

pub(super) static RULE: Rule = Rule {
    name: "terraform_deprecated_interpolation",
    page: include_str!("terraform_deprecated_interpolation.md"),
    check: Check::Style(warning(Preset::Recommended, check)),
};

fn check(cx: &Context) -> Drafts {
    let mut drafts = Vec::new();
    for code in native_files(cx) {
        for (id, expr) in code.tree.exprs() {
            let Expr::Interpolation(inner) = *expr else {
                continue;
            };
            let draft = Draft::new(
                code.at_expr(id),
                "this string holds nothing but one interpolation",
            );
            drafts.push(
                draft
                    .help("write the expression without `\"${ }\"`")
                    .repair(unwrap(&code, id, inner)),
            );
        }
    }
    Ok(drafts)
}

fn unwrap(code: &Code, string: ExprId, inner: ExprId) -> Option<Repair> {
    if code.is_heredoc(string) || code.is_heredoc(inner) {
        return None;
    }
    let (open, close) = if needs_parentheses(code, string, inner) {
        ("(", ")")
    } else {
        ("", "")
    };
    let (string, inner) = (code.tree.span(string), code.tree.span(inner));
    let edits = [
        (between(string.start, inner.start), open),
        (between(inner.end, string.end), close),
    ];
    code.repair(Safety::Safe, "remove the `\"${ }\"`", edits)
}

fn needs_parentheses(code: &Code, string: ExprId, inner: ExprId) -> bool {
    if matches!(code.tree.expr(inner), Expr::Parenthesized(_)) {
        return false;
    }
    // Without its quotes, `"${a}"-1` would be the name `a-1`.
    let is_in_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
    let span = code.tree.span(string);
    let touches_name = code.after(span.end).starts_with(is_in_name)
        || code
            .before(span.start)
            .trim_end_matches('-')
            .ends_with(is_in_name);
    // A nested string may be unwrapped in the same round, so what it holds decides too.
    let mut innermost = inner;
    while let Expr::Interpolation(next) = code.tree.expr(innermost) {
        innermost = *next;
    }
    let binds_to_parent = |parent: ExprId| match code.tree.expr(parent) {
        Expr::Object(items) => items.binary_search_by_key(&string, |item| item.key).is_ok(),
        _ if code.has_operator(parent) => code.has_operator(innermost),
        _ => code.base(parent) == Some(string),
    };
    touches_name || code.needs_brackets(inner) || code.parent(string).is_some_and(binds_to_parent)
}
