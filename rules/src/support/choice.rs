//! Ways to choose between two values without a conditional, which would force one type on both.

use tflint_engine::{Draft, Safety};
use tflint_infer::{Branches, Event};
use tflint_parser::{BinaryOperator, Expr, UnaryOperator};
use tflint_types::Class;

use super::code::{Code, Rewrite};

/// Offers what an experienced author would write for `conditional`, the most specific first.
pub(crate) fn without_unification(draft: Draft, event: &Event, conditional: Code, facts: &Branches) -> Draft {
    let Expr::Conditional { condition, then, otherwise } = conditional.expr() else { return draft };
    let (condition, branches) = (conditional.with(*condition), [*then, *otherwise].map(|id| conditional.with(id)));
    let whole = conditional.outer();
    // What was found for particular inputs says nothing about whether a branch can fail for others.
    let is_for_any_input = event.inputs.is_empty() && event.callers.is_empty();
    let is_sure = |side: usize| !facts.may_fail[side] && (is_for_any_input || is_plain(branches[side]));
    let mut draft = draft;
    for (side, empty) in [(0, 1), (1, 0)] {
        let (value, other) = (branches[side].inner(), branches[empty].inner());
        if matches!(other.expr(), Expr::Tuple(items) if items.len() == 1 && other.with(items[0]).text() == value.text()) {
            draft = whole.rewrite(|text| format!("flatten([{}])", text(value))).offer(draft, Safety::Unsafe, "to accept one value or a list");
        }
        let class = facts.values[side].class().filter(|class| !class.is_primitive());
        let Some(class) = class.filter(|_| is_placeholder(other)) else { continue };
        if facts.values[empty].class() != Some(class) {
            let literal = if class == Class::Sequence { "[]" } else { "{}" };
            let purpose = format!("in place of {}", other.text());
            draft = other.rewrite(|_| literal.to_owned()).offer(draft, Safety::Unsafe, &purpose);
        }
        let when = |text: &dyn Fn(Code) -> String| if side == 0 { text(condition) } else { negated(condition, text) };
        let (k, v) = (condition.fresh_name(&["k", "key", "name"]), condition.fresh_name(&["v", "item", "element"]));
        let unused = conditional.fresh_name(&["_", "unused"]);
        let once = |text: &dyn Fn(Code) -> String| format!("[for {unused} in [1] : {} if {}]...", text(value), when(text));
        let optional = match (class, is_sure(side) && !facts.values[side].may_be_null()) {
            (Class::Sequence, true) => whole.rewrite(|text| format!("[for {v} in {} : {v} if {}]", text(value), when(text))),
            (_, true) => whole.rewrite(|text| format!("{{ for {k}, {v} in {} : {k} => {v} if {} }}", text(value), when(text))),
            // A filtered loop body is not evaluated, just as a branch that is not taken cannot fail.
            (Class::Sequence, false) => whole.rewrite(|text| format!("concat([], {})", once(text))),
            (_, false) => whole.rewrite(|text| format!("merge({})", once(text))),
        };
        draft = optional.offer(draft, Safety::Unsafe, "to have it or nothing, with no conversion");
    }
    let by_index = by_index(whole, condition, branches);
    if is_sure(0) && is_sure(1) {
        by_index.offer(draft, Safety::Unsafe, "give both branches one type or, to choose with no conversion")
    } else if draft.help.is_none() {
        draft.help(format!("give both branches one type or, if neither can fail, write {}", by_index.brief))
    } else {
        draft
    }
}

fn by_index(whole: Code, condition: Code, [then, otherwise]: [Code; 2]) -> Rewrite {
    whole.rewrite(|text| format!("[{}, {}][{} ? 0 : 1]", text(then), text(otherwise), text(condition)))
}

/// `[]`, `{}` or `""`: a way of saying "nothing".
fn is_placeholder(code: Code) -> bool {
    code.is_empty_literal() || matches!(code.expr(), Expr::String(text) if text.is_empty())
}

/// Literals and whole variables or locals, which cannot fail whatever the input.
fn is_plain(code: Code) -> bool {
    match code.inner().expr() {
        Expr::Null | Expr::Bool(_) | Expr::Number(_) | Expr::String(_) | Expr::Key(_) | Expr::Name(_) => true,
        Expr::Tuple(items) => items.iter().all(|id| is_plain(code.with(*id))),
        Expr::Object(items) => items.iter().all(|it| matches!(code.with(it.key).expr(), Expr::Key(_) | Expr::String(_)) && is_plain(code.with(it.value))),
        Expr::Attribute { base, .. } => matches!(code.with(*base).expr(), Expr::Name(root) if matches!(root.as_str(), "var" | "local" | "each")),
        _ => false,
    }
}

fn negated(condition: Code, text: &dyn Fn(Code) -> String) -> String {
    match condition.inner().expr() {
        Expr::Unary { operator: UnaryOperator::Not, operand } => text(condition.with(*operand)),
        Expr::Binary { operator: operator @ (BinaryOperator::Equal | BinaryOperator::NotEqual), left, right } => {
            let opposite = if *operator == BinaryOperator::Equal { "!=" } else { "==" };
            format!("{} {opposite} {}", text(condition.with(*left)), text(condition.with(*right)))
        }
        _ if condition.needs_parentheses() => format!("!({})", text(condition)),
        _ => format!("!{}", text(condition)),
    }
}
