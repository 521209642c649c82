//! `list.0` and `list.*`.

use tflint_parser::{Expr, ExprId, Notation, Span};
use tflint_rule_api::{Check, Context, Draft, Preset, Repair, Rule, Safety};

use super::code::{Code, between, files};
use super::{Drafts, warning};

pub(super) static RULE: Rule = Rule {
    name: "terraform_deprecated_index",
    page: include_str!("terraform_deprecated_index.md"),
    check: Check::Style(warning(Preset::Recommended, check)),
};

const TITLE: &str = "use square brackets";

fn check(cx: &Context) -> Drafts {
    let mut drafts = Vec::new();
    for code in files(cx) {
        for (id, expr) in code.tree.exprs() {
            let (step, message) = match *expr {
                Expr::Index {
                    notation: Notation::Legacy,
                    ..
                } => (id, "this index is written with a dot"),
                Expr::Splat {
                    each,
                    notation: Notation::Legacy,
                    ..
                } if code.is_native() => (
                    code.bases(each).last().unwrap_or(each),
                    "this splat is written with a dot",
                ),
                _ => continue,
            };
            let Some((span, text)) = in_brackets(&code, step) else {
                continue;
            };
            let draft = Draft::new(code.at(span), message).help(format!("write `{text}`"));
            drafts.push(draft.repair(match dotted_splat_over(&code, step) {
                Some((splat, each)) => rewrite_splat(&code, splat, each),
                None => code.repair(Safety::Safe, TITLE, [(span, text)]),
            }));
        }
    }
    Ok(drafts)
}

/// The range of a `.0` or a `.*`, and what replaces it.
fn in_brackets(code: &Code, step: ExprId) -> Option<(Span, String)> {
    match *code.tree.expr(step) {
        Expr::SplatItem => Some((code.tree.span(step), "[*]".to_owned())),
        Expr::Index {
            key,
            notation: Notation::Legacy,
            ..
        } => {
            let key = code.tree.span(key);
            let dot = code.before(key.start).rfind('.')?;
            Some((
                between(dot as u32, key.end),
                format!("[{}]", code.text(key)),
            ))
        }
        _ => None,
    }
}

/// The `.*` that applies this step to each element, with its last such step.
fn dotted_splat_over(code: &Code, mut step: ExprId) -> Option<(ExprId, ExprId)> {
    while code.is_followed_by_step(step) {
        step = code.parent(step)?;
    }
    let splat = code.parent(step)?;
    matches!(*code.tree.expr(splat), Expr::Splat { each, notation: Notation::Legacy, .. } if each == step)
        .then_some((splat, step))
}

/// `.*` ends at the first bracket and `[*]` never ends, so all its steps change at once, and parentheses end it.
fn rewrite_splat(code: &Code, splat: ExprId, each: ExprId) -> Option<Repair> {
    let mut edits: Vec<(Span, String)> = code
        .bases(each)
        .filter_map(|step| in_brackets(code, step))
        .collect();
    edits.reverse();
    if code.is_followed_by_step(splat) {
        if *code.root(splat) == Expr::SplatItem {
            return None;
        }
        let Span { start, end } = code.tree.span(splat);
        edits.insert(0, (between(start, start), "(".to_owned()));
        match edits.last_mut() {
            Some((span, text)) if span.end == end => text.push(')'),
            _ => edits.push((between(end, end), ")".to_owned())),
        }
    }
    code.repair(Safety::Safe, TITLE, edits)
}
