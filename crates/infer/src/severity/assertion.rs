//! Code that fails on purpose, as modules did before they had preconditions.

use tflint_module::{ExprRef, Module};
use tflint_parser::{Expr, ExprId, Tree};

use crate::analysis::Analysis;
use crate::event::Event;
use crate::graph::Reference;
use crate::problem::{Fault, Problem};

/// Their failures quote the text that they were given, so modules call them to stop on a bad input.
pub const QUOTING_FUNCTIONS: [&str; 6] =
    ["file", "index", "parseint", "regex", "tobool", "tonumber"];

/// Whether the event is an assertion that does its job. `analysis` is of the module that holds it.
pub(crate) fn is_assertion(analysis: &Analysis, event: &Event) -> bool {
    let is_slip = matches!(
        event.problem,
        Problem::Unfit {
            fault: Fault::Null,
            ..
        } | Problem::Validation { .. }
            | Problem::FailedCondition { .. }
            | Problem::MissingFile {
                is_anchored: true,
                ..
            }
    );
    let Some(site) = event.site.anchor.expr() else {
        return false;
    };
    if is_slip || !event.problem.hangs_on_value() {
        return false;
    }
    let tree = &analysis.module.file(site.file).tree;
    let quoting_call = [Some(site.id), tree.parent(site.id)]
        .into_iter()
        .flatten()
        .find(|id| is_quoting_call(tree.expr(*id)));
    match quoting_call {
        Some(call) => {
            is_branch(tree, call) && is_message(analysis, site)
                || has_message_branch(analysis, site)
                || is_unread_local(analysis, site)
        }
        None => match tree.expr(site.id) {
            // `ok ? 0 : []["message"]`
            Expr::Index { base, key, .. } => {
                is_branch(tree, site.id)
                    && matches!(tree.expr(*base), Expr::Tuple(_) | Expr::Object(_))
                    && is_message(analysis, site.with(*key))
            }
            // `count = ok ? 0 : "message"`
            _ => has_message_branch(analysis, site),
        },
    }
}

fn is_quoting_call(expr: &Expr) -> bool {
    matches!(expr, Expr::Call(call) if QUOTING_FUNCTIONS.contains(&call.name.text.as_str()))
}

fn is_branch(tree: &Tree, id: ExprId) -> bool {
    match tree.parent(id).map(|parent| (parent, tree.expr(parent))) {
        Some((parent, Expr::Parenthesized(_) | Expr::Interpolation(_))) => is_branch(tree, parent),
        Some((_, Expr::Conditional { condition, .. })) => *condition != id,
        _ => false,
    }
}

fn has_message_branch(analysis: &Analysis, expr: ExprRef) -> bool {
    let Expr::Conditional {
        then, otherwise, ..
    } = unwrapped(&analysis.module, expr)
    else {
        return false;
    };
    is_message(analysis, expr.with(*then)) || is_message(analysis, expr.with(*otherwise))
}

/// Text that the author wrote out, here or in a local, or a call that is given only such.
fn is_message(analysis: &Analysis, expr: ExprRef) -> bool {
    let module = &analysis.module;
    let is_text = |expr: ExprRef| {
        let written = match analysis.reference(expr) {
            Some(Reference::Local(local)) => module[local].value,
            _ => expr,
        };
        matches!(
            unwrapped(module, written),
            Expr::String(_) | Expr::Template(_)
        )
    };
    match unwrapped(module, expr) {
        Expr::Call(call) => call
            .arguments
            .first()
            .is_some_and(|first| is_text(expr.with(*first))),
        _ => is_text(expr),
    }
}

/// Such a local can only be there to fail.
fn is_unread_local(analysis: &Analysis, expr: ExprRef) -> bool {
    let module = &analysis.module;
    let place = module.place(expr);
    let holder = module.local_ids().find(|local| {
        let whole = module.place(module[*local].value);
        whole.file == place.file && whole.span.contains(place.span)
    });
    holder.is_some_and(|local| {
        let mut references = analysis.references();
        !references.any(|(_, reference)| reference == Reference::Local(local))
    })
}

fn unwrapped(module: &Module, expr: ExprRef) -> &Expr {
    let tree = &module.file(expr.file).tree;
    tree.expr(tree.unwrap(expr.id))
}
