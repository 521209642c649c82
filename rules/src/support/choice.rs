//! Ways to choose between two values without a conditional, which would force one type on both.

use tflint_infer::{Branches, Event};
use tflint_parser::{BinaryOperator, Expr, UnaryOperator};
use tflint_rule_api::{Draft, Safety};
use tflint_types::Class;

use super::code::{Code, Rewrite};

/// Offers what an experienced author would write for `conditional`, the most specific first.
pub(crate) fn without_unification(
    draft: Draft,
    event: &Event,
    conditional: Code,
    facts: &Branches,
) -> Draft {
    let Expr::Conditional {
        condition,
        then,
        otherwise,
    } = conditional.expr()
    else {
        return draft;
    };
    let (condition, branches) = (
        conditional.with(*condition),
        [*then, *otherwise].map(|id| conditional.with(id)),
    );
    let whole = conditional.outer();
    // What was found for particular inputs says nothing about whether a branch can fail for others.
    let is_for_any_input = event.inputs.is_empty() && event.callers.is_empty();
    let is_sure =
        |side: usize| !facts.may_fail[side] && (is_for_any_input || is_plain(branches[side]));
    let mut draft = draft;
    for (side, empty) in [(0, 1), (1, 0)] {
        let (value, other) = (branches[side].inner(), branches[empty].inner());
        if matches!(other.expr(), Expr::Tuple(items) if items.len() == 1 && other.with(items[0]).text() == value.text())
        {
            draft = whole
                .rewrite(|text| format!("flatten([{}])", text(value)))
                .offer(draft, Safety::Unsafe, "to accept one value or a list");
        }
        let class = facts.values[side]
            .class()
            .filter(|class| !class.is_primitive());
        let Some(class) = class.filter(|_| is_placeholder(other)) else {
            continue;
        };
        if facts.values[empty].class() != Some(class) {
            let literal = if class == Class::Sequence { "[]" } else { "{}" };
            let purpose = format!("in place of {}", other.text());
            draft = other
                .rewrite(|_| literal.to_owned())
                .offer(draft, Safety::Unsafe, &purpose);
            // As a whole output, that would be a list or map which does not say so.
            let function = if class == Class::Sequence {
                "tolist"
            } else {
                "tomap"
            };
            let explicit = conditional.rewrite(|text| {
                let (then, otherwise) = if side == 0 {
                    (text(value), literal.to_owned())
                } else {
                    (literal.to_owned(), text(value))
                };
                format!("{function}({} ? {then} : {otherwise})", text(condition))
            });
            draft = explicit.offer(draft, Safety::Unsafe, &purpose);
        }
        let can_fail = !is_sure(side) || facts.values[side].may_be_null();
        let optional = Optional {
            conditional,
            condition,
            is_negated: side == 1,
            value,
            class,
            can_fail,
        };
        draft = optional.rewrite().offer(
            draft,
            Safety::Unsafe,
            "to have it or nothing, with no conversion",
        );
    }
    let by_index = by_index(whole, condition, branches);
    if is_sure(0) && is_sure(1) {
        by_index.offer(
            draft,
            Safety::Unsafe,
            "give both branches one type or, to choose with no conversion",
        )
    } else if draft.help.is_none() {
        draft.help(format!(
            "give both branches one type or, if neither can fail, write {}",
            by_index.brief
        ))
    } else {
        draft
    }
}

/// Offers an empty collection in place of `null`, if that is one branch of a conditional and the other is written out.
pub(crate) fn without_null_branch(draft: Draft, null: Code) -> Draft {
    let Some((
        conditional,
        Expr::Conditional {
            condition,
            then,
            otherwise,
        },
    )) = null.parent().map(|it| (it, it.expr()))
    else {
        return draft;
    };
    let is_negated = conditional.with(*then).location() == null.location();
    let value = conditional
        .with(if is_negated { *otherwise } else { *then })
        .inner();
    let class = match value.expr() {
        Expr::Tuple(_) => Class::Sequence,
        Expr::Object(_) => Class::Mapping,
        _ => return draft,
    };
    let optional = Optional {
        conditional,
        condition: conditional.with(*condition),
        is_negated,
        value,
        class,
        can_fail: !is_plain(value),
    };
    optional.rewrite().offer(
        draft,
        Safety::Unsafe,
        "for an empty value in place of the null",
    )
}

/// A conditional that means "this collection, or an empty one".
struct Optional<'a> {
    conditional: Code<'a>,
    condition: Code<'a>,
    is_negated: bool,
    value: Code<'a>,
    class: Class,
    can_fail: bool,
}

impl Optional<'_> {
    fn rewrite(&self) -> Rewrite {
        let Optional {
            conditional,
            condition,
            value,
            ..
        } = *self;
        let (k, v) = (
            condition.fresh_name(&["k", "key", "name"]),
            condition.fresh_name(&["v", "item", "element"]),
        );
        let unused = conditional.fresh_name(&["_", "unused"]);
        conditional.outer().rewrite(|text| {
            let (value, when) = (
                text(value),
                if self.is_negated {
                    negated(condition, text)
                } else {
                    text(condition)
                },
            );
            match (self.class, self.can_fail) {
                (Class::Sequence, false) => format!("[for {v} in {value} : {v} if {when}]"),
                (_, false) => format!("{{ for {k}, {v} in {value} : {k} => {v} if {when} }}"),
                // A filtered loop body is not evaluated, just as a branch that is not taken cannot fail.
                (Class::Sequence, true) => {
                    format!("concat([], [for {unused} in [1] : {value} if {when}]...)")
                }
                (_, true) => format!("merge([for {unused} in [1] : {value} if {when}]...)"),
            }
        })
    }
}

fn by_index(whole: Code, condition: Code, [then, otherwise]: [Code; 2]) -> Rewrite {
    whole.rewrite(|text| {
        format!(
            "[{}, {}][{} ? 0 : 1]",
            text(then),
            text(otherwise),
            text(condition)
        )
    })
}

/// `[]`, `{}` or `""`: a way of saying "nothing".
fn is_placeholder(code: Code) -> bool {
    code.is_empty_literal() || matches!(code.expr(), Expr::String(text) if text.is_empty())
}

/// Literals and whole variables or locals, which cannot fail whatever the input.
fn is_plain(code: Code) -> bool {
    match code.inner().expr() {
        Expr::Null
        | Expr::Bool(_)
        | Expr::Number(_)
        | Expr::String(_)
        | Expr::Key(_)
        | Expr::Name(_) => true,
        Expr::Tuple(items) => items.iter().all(|id| is_plain(code.with(*id))),
        Expr::Object(items) => items.iter().all(|it| {
            matches!(code.with(it.key).expr(), Expr::Key(_) | Expr::String(_))
                && is_plain(code.with(it.value))
        }),
        Expr::Attribute { base, .. } => {
            matches!(code.with(*base).expr(), Expr::Name(root) if matches!(root.as_str(), "var" | "local" | "each"))
        }
        _ => false,
    }
}

fn negated(condition: Code, text: &dyn Fn(Code) -> String) -> String {
    match condition.inner().expr() {
        Expr::Unary {
            operator: UnaryOperator::Not,
            operand,
        } => text(condition.with(*operand)),
        Expr::Binary {
            operator: operator @ (BinaryOperator::Equal | BinaryOperator::NotEqual),
            left,
            right,
        } => {
            let opposite = if *operator == BinaryOperator::Equal {
                "!="
            } else {
                "=="
            };
            format!(
                "{} {opposite} {}",
                text(condition.with(*left)),
                text(condition.with(*right))
            )
        }
        _ if condition.needs_parentheses() => format!("!({})", text(condition)),
        _ => format!("!{}", text(condition)),
    }
}
