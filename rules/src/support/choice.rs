//! Ways to choose between two values without a conditional, which would force one type on both.

use tflint_infer::{Branches, Event, Reference};
use tflint_parser::{BinaryOperator, Expr, UnaryOperator};
use tflint_rule_api::{Draft, Safety};
use tflint_types::{Class, Value, unify_values};

use super::code::Code;
use super::rewrite::Rewrite;

/// `[a, b][c ? 0 : 1]` and `for _ in [1]` always work, and nobody likes to read them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LastResorts {
    /// For an error, or a loss that does harm.
    Wanted,
    Unwanted,
}

/// Offers what an experienced author would write for `conditional`, the most specific first.
pub(crate) fn without_unification(
    mut draft: Draft,
    event: &Event,
    conditional: Code,
    facts: &Branches,
    last_resorts: LastResorts,
) -> Draft {
    let Some((condition, branches)) = operands(conditional) else {
        return draft;
    };
    let whole = conditional.outer();
    // What was found for particular inputs says nothing about whether a branch can fail for others.
    let is_for_any_input = event.inputs.is_empty() && event.callers.is_empty();
    let is_sure =
        |side: usize| !facts.may_fail[side] && (is_for_any_input || is_plain(branches[side]));
    for (side, empty) in [(0, 1), (1, 0)] {
        let value = branches[side].inner();
        let other = branches[empty].inner();
        if matches!(other.expr(), Expr::Tuple(items) if items.len() == 1 && other.with(items[0]).is_like(value))
        {
            let flattened = whole.rewrite(|text| format!("flatten([{}])", text(value)));
            draft = flattened.offer(draft, Safety::Unsafe, "to accept one value or a list");
        }
        let Some(class) = facts.values[side].class().filter(|_| is_placeholder(other)) else {
            continue;
        };
        let is_beside_list = facts.values[empty].class() == Some(Class::Sequence);
        if is_beside_list && is_one_element(&facts.values[side]) {
            draft = value.wrapped("[", "]").offer(
                draft,
                Safety::Unsafe,
                "for a list of this one value",
            );
            continue;
        }
        if class.is_primitive() {
            continue;
        }
        if facts.values[empty].class() != Some(class) {
            draft = with_other_placeholder(draft, conditional, other, &facts.values[side]);
        }
        let optional = Optional {
            conditional,
            condition,
            is_negated: side == 1,
            value,
            class,
            can_fail: !is_sure(side) || facts.values[side].may_be_null(),
        };
        if !optional.can_fail || last_resorts == LastResorts::Wanted {
            draft = optional.rewrite().offer(
                draft,
                Safety::Unsafe,
                "to have it or nothing, with no conversion",
            );
        }
    }
    if last_resorts == LastResorts::Wanted && is_sure(0) && is_sure(1) {
        let purpose = "give both branches one type or, to choose with no conversion";
        return by_index(conditional, condition, branches).offer(draft, Safety::Unsafe, purpose);
    }
    draft
}

fn operands<'a>(conditional: Code<'a>) -> Option<(Code<'a>, [Code<'a>; 2])> {
    let Expr::Conditional {
        condition,
        then,
        otherwise,
    } = conditional.expr()
    else {
        return None;
    };
    let branches = [*then, *otherwise].map(|id| conditional.with(id));
    Some((conditional.with(*condition), branches))
}

/// Whether, beside `[]`, it is a thing that lacks its brackets, and no collection with the wrong kind of empty one.
fn is_one_element(value: &Value) -> bool {
    match value.as_mapping() {
        Some(mapping) => mapping.has_declared_field(),
        None => value.class().is_some_and(Class::is_primitive),
    }
}

/// Offers the empty literal that suits `value` in place of `placeholder`, if that gives the two a common type.
fn with_other_placeholder(
    draft: Draft,
    conditional: Code,
    placeholder: Code,
    value: &Value,
) -> Draft {
    let (literal, empty, conversion) = match value.class() {
        Some(Class::Sequence) => ("[]", Value::tuple(Vec::new()), "tolist("),
        _ => ("{}", Value::object(Vec::new()), "tomap("),
    };
    if unify_values(&[value.clone(), empty]).is_err() {
        return draft;
    }
    let replaced = |code: Code| code.rewrite(|_| literal.to_owned());
    let mut rewrite = replaced(placeholder);
    // Conditionals around it that fall back in the same way would fail next.
    let mut inner = conditional.outer();
    while let Some(around) = inner.parent()
        && let Some((_, branches)) = operands(around)
        && let Some(same) = branches.iter().find(|branch| branch.is_like(placeholder))
    {
        rewrite = rewrite.and(replaced(same.inner()));
        inner = around.outer();
    }
    let draft = rewrite.offer(
        draft,
        Safety::Unsafe,
        &format!("in place of {}", placeholder.brief()),
    );
    // As a whole output, that would be a list or map which does not say so.
    let explicit = conditional.rewrite(|text| match operands(conditional) {
        Some((condition, branches)) => {
            let branch = |code: Code| {
                if code.inner().location() == placeholder.location() {
                    literal.to_owned()
                } else {
                    text(code)
                }
            };
            let [then, otherwise] = branches.map(branch);
            format!("{conversion}{} ? {then} : {otherwise})", text(condition))
        }
        None => text(conditional),
    });
    explicit.offer(draft, Safety::Unsafe, "")
}

/// Offers an empty collection in place of `null`, if that is one branch of a conditional and the other is written out.
pub(crate) fn without_null_branch(draft: Draft, null: Code) -> Draft {
    let Some(conditional) = null.parent() else {
        return draft;
    };
    let Some((condition, [then, otherwise])) = operands(conditional) else {
        return draft;
    };
    let is_negated = then.location() == null.location();
    let value = if is_negated { otherwise } else { then }.inner();
    let class = match value.expr() {
        Expr::Tuple(_) => Class::Sequence,
        Expr::Object(_) => Class::Mapping,
        _ => return draft,
    };
    let optional = Optional {
        conditional,
        condition,
        is_negated,
        value,
        class,
        can_fail: !is_plain(value),
    };
    let literal = if class == Class::Sequence { "[]" } else { "{}" };
    let draft = null.rewrite(|_| literal.to_owned()).offer(
        draft,
        Safety::Unsafe,
        "for an empty value in place of the null",
    );
    optional.rewrite().offer(draft, Safety::Unsafe, "")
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
        let key = condition.fresh_name(&["k", "key", "name"]);
        let item = condition.fresh_name(&["v", "item", "element"]);
        let unused = conditional.fresh_name(&["_", "unused"]);
        let rewrite = |lines: Lines| {
            conditional.outer().rewrite(|text| {
                let value = text(value);
                let when = if self.is_negated {
                    negated(condition, text)
                } else {
                    text(condition)
                };
                // A filtered loop body is not evaluated, just as a branch that is not taken cannot fail.
                let once = || format!("for {unused} in [1] : {value}");
                let (open, head, close) = match (self.class, self.can_fail) {
                    (Class::Sequence, false) => {
                        ("[", format!("for {item} in {value} : {item}"), "]")
                    }
                    (_, false) => (
                        "{ ",
                        format!("for {key}, {item} in {value} : {key} => {item}"),
                        " }",
                    ),
                    (Class::Sequence, true) => ("concat([], [", once(), "]...)"),
                    (_, true) => ("merge([", once(), "]...)"),
                };
                lines.enclose(open, [head, format!("if {when}")], close)
            })
        };
        rewrite(Lines::of(conditional)).described_as(rewrite(Lines::One))
    }
}

fn by_index(conditional: Code, condition: Code, [then, otherwise]: [Code; 2]) -> Rewrite {
    let rewrite = |lines: Lines| {
        conditional.outer().rewrite(|text| {
            let close = format!("][{} ? 0 : 1]", text(condition));
            lines.enclose("[", [format!("{},", text(then)), text(otherwise)], &close)
        })
    };
    rewrite(Lines::of(conditional)).described_as(rewrite(Lines::One))
}

/// How the author laid out a conditional, which what replaces it follows.
#[derive(Clone, Copy)]
enum Lines<'a> {
    One,
    Several { indent: &'a str },
}

impl<'a> Lines<'a> {
    fn of(conditional: Code<'a>) -> Self {
        let is_broken = operands(conditional).is_some_and(|(condition, [then, otherwise])| {
            condition.text_up_to(then).contains('\n') || then.text_up_to(otherwise).contains('\n')
        });
        if is_broken {
            let indent = conditional.outer().indent();
            Lines::Several { indent }
        } else {
            Lines::One
        }
    }

    fn enclose(self, open: &str, [first, second]: [String; 2], close: &str) -> String {
        match self {
            Lines::One => format!("{open}{first} {second}{close}"),
            Lines::Several { indent } => {
                let (open, close) = (open.trim_end(), close.trim_start());
                format!("{open}\n{indent}  {first}\n{indent}  {second}\n{indent}{close}")
            }
        }
    }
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
            matches!(
                code.reference(),
                Some(Reference::Variable(_) | Reference::Local(_))
            ) || code.with(*base).reference() == Some(Reference::Instance)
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
