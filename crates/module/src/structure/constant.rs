//! Whether an expression can be evaluated with no variables and no functions.

use tflint_parser::{BinaryOperator, Expr, ExprId, TemplatePart};

use crate::context::Context;
use crate::model::ExprRef;

/// The first reference or call that is evaluated whatever happens. The errors of the others may be dropped.
pub(crate) fn first_non_constant(cx: &Context, at: ExprRef) -> Option<ExprRef> {
    match cx.expr(at) {
        Expr::Name(_) | Expr::Call(_) => Some(at),
        Expr::Attribute { base, .. } if matches!(cx.expr(at.with(*base)), Expr::Name(_)) => {
            Some(at)
        }
        expr => sure_operands(expr)
            .into_iter()
            .find_map(|operand| first_non_constant(cx, at.with(operand))),
    }
}

/// The parts that are evaluated whenever the whole is.
pub(crate) fn sure_operands(expr: &Expr) -> Vec<ExprId> {
    let mut operands = Vec::new();
    match expr {
        Expr::Binary {
            operator: BinaryOperator::And | BinaryOperator::Or,
            ..
        } => {}
        Expr::Conditional { condition, .. } => operands.push(*condition),
        Expr::For(comprehension) => operands.push(comprehension.head.collection),
        Expr::Splat { base, .. } => operands.push(*base),
        Expr::Template(parts) => operands.extend(parts.iter().filter_map(|part| match part {
            TemplatePart::Text(_) => None,
            TemplatePart::Interpolation(id) | TemplatePart::If { condition: id, .. } => Some(*id),
            TemplatePart::For { head, .. } => Some(head.collection),
        })),
        other => other.for_each_child(&mut |child| operands.push(child)),
    }
    operands
}
