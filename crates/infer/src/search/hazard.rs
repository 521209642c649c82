//! Which operations may fail for some value of an open input.

use tflint_parser::{BinaryOperator, Expr, ExprId, Tree};
use tflint_types::Value;

use super::probe::Operand;
use super::tag::{Relation, Tag, blocker};

/// The open input that decides whether the value is null.
pub(super) fn null_blocker(value: &Value) -> Option<Tag> {
    // What is merely computed from an input is null for other reasons, as a provider's attribute is.
    let tag = blocker(value).filter(|_| value.may_be_null())?;
    matches!(tag.relation, Relation::Is | Relation::Selected).then_some(tag)
}

/// The open input that decides whether the operation fails.
pub(super) fn hazard(
    tree: &Tree,
    expr: &Expr,
    operands: &[Operand],
    has_own_risk: bool,
) -> Option<Tag> {
    let null_in = |is_checked: &dyn Fn(ExprId) -> bool| {
        let mut checked = operands.iter().filter(|operand| is_checked(operand.id));
        checked.find_map(|operand| null_blocker(&operand.value))
    };
    let values = || operands.iter().map(|operand| &operand.value);
    let selected = || {
        values()
            .filter_map(blocker)
            .find(|tag| tag.relation == Relation::Selected)
    };
    let is_splat = |operand: &Operand| matches!(tree.expr(operand.id), Expr::Splat { .. });
    // It may fail whether or not the input is null.
    let computed = |tag: Tag| Tag::new(tag.input, Relation::Computed);
    match expr {
        Expr::Conditional { condition, .. } => null_in(&|id| id == *condition),
        Expr::For(each) => null_in(&|id| id != each.value),
        Expr::Object(items) if operands.len() > items.len() => {
            null_in(&|id| items.iter().any(|item| item.key == id))
        }
        Expr::Binary {
            operator: BinaryOperator::Equal | BinaryOperator::NotEqual,
            ..
        } => None,
        Expr::Binary { .. } | Expr::Unary { .. } | Expr::Template(_) => null_in(&|_| true),
        Expr::Call(call) if call.name.text == "try" => operands[0].coalesced.map(computed),
        _ if !has_own_risk => None,
        Expr::Splat { base, .. } => null_in(&|id| id == *base),
        Expr::Attribute { .. } => null_in(&|_| true).or_else(selected),
        Expr::Index { .. } if may_lack_element(tree, operands) => {
            values().find_map(blocker).map(computed)
        }
        Expr::Index { .. } => null_in(&|_| true),
        Expr::Call(call) => match call.name.text.as_str() {
            "can" => None,
            "lookup" if operands.len() > 2 => null_in(&|id| id != operands[2].id).or_else(selected),
            "coalesce"
                if operands
                    .iter()
                    .all(|operand| may_be_passed_over(tree, operand)) =>
            {
                values().find_map(blocker).map(computed)
            }
            "coalesce" => None,
            "one" | "element" if is_splat(&operands[0]) => {
                blocker(&operands[0].value).map(computed)
            }
            "zipmap" => values().find_map(blocker).map(computed),
            _ => selected().or_else(|| null_in(&|_| true)),
        },
        _ => None,
    }
}

/// Whether it is up to the module that the element is there. An input's elements are up to its
/// user, and so are those of what a function takes out of a string or a map.
fn may_lack_element(tree: &Tree, operands: &[Operand]) -> bool {
    let [base, ..] = operands else {
        return false;
    };
    let is_input = blocker(&base.value).is_some_and(|tag| tag.relation == Relation::Is);
    let is_from_data = matches!(
        tree.expr(base.id),
        Expr::Call(call) if matches!(call.name.text.as_str(), "split" | "regex" | "regexall" | "lookup" | "try")
    );
    !is_input && !is_from_data && base.value.class().is_some()
}

/// Whether the inputs can make an argument of `coalesce` null or empty.
fn may_be_passed_over(tree: &Tree, operand: &Operand) -> bool {
    let value = &operand.value;
    let is_empty = value.is_null() || value.as_str().is_some_and(|text| text.is_empty());
    is_empty || (blocker(value).is_some() && !matches!(tree.expr(operand.id), Expr::Template(_)))
}
