//! A null test that always has the same result, and does no harm.

use tflint_module::Module;
use tflint_parser::{BinaryOperator, Expr, ExprId, Tree};

use crate::event::Event;
use crate::problem::Problem;

/// Whether the branch that the test never takes is empty. Then an empty collection, which the
/// author may have meant to catch, gives much the same.
pub(super) fn is_harmless_null_test(module: &Module, event: &Event) -> bool {
    let (Problem::NeverNull { .. }, Some(test)) = (&event.problem, event.site.anchor.expr()) else {
        return false;
    };
    let tree = &module.file(test.file).tree;
    let Expr::Binary { operator, .. } = tree.expr(test.id) else {
        return false;
    };
    let result = *operator == BinaryOperator::NotEqual;
    dead_branch(tree, test.id, result)
        .is_some_and(|branch| is_empty(tree.expr(tree.unwrap(branch))))
}

/// The branch that would run if `test` did not have `result`.
fn dead_branch(tree: &Tree, test: ExprId, result: bool) -> Option<ExprId> {
    let parent = tree.parent(test)?;
    match tree.expr(parent) {
        Expr::Conditional {
            condition,
            then,
            otherwise,
        } if *condition == test => Some(if result { *otherwise } else { *then }),
        Expr::Parenthesized(_) => dead_branch(tree, parent, result),
        Expr::Binary {
            operator: BinaryOperator::And,
            ..
        } if result => dead_branch(tree, parent, result),
        Expr::Binary {
            operator: BinaryOperator::Or,
            ..
        } if !result => dead_branch(tree, parent, result),
        _ => None,
    }
}

fn is_empty(expr: &Expr) -> bool {
    match expr {
        Expr::Null => true,
        Expr::Tuple(items) => items.is_empty(),
        Expr::Object(items) => items.is_empty(),
        _ => false,
    }
}
