//! Comparisons with `[]`.

use tflint_module::ExprRef;
use tflint_parser::{BinaryOperator, Expr};
use tflint_rule_api::{Check, Context, Draft, Preset, Rule, Safety, Style};

use super::code::{between, native_files};
use super::{Drafts, warning};
use crate::support::{self, runs_despite_null_test};

pub(super) static RULE: Rule = Rule {
    name: "terraform_empty_list_equality",
    page: include_str!("terraform_empty_list_equality.md"),
    check: Check::Style(Style {
        superseded_by: &["constant_comparison"],
        ..warning(Preset::Recommended, check)
    }),
};

fn check(cx: &Context) -> Drafts {
    let mut drafts = Vec::new();
    for code in native_files(cx) {
        let is_empty = |id| matches!(code.tree.expr(id), Expr::Tuple(items) if items.is_empty());
        for (id, expr) in code.tree.exprs() {
            let Expr::Binary {
                operator: operator @ (BinaryOperator::Equal | BinaryOperator::NotEqual),
                left,
                right,
            } = *expr
            else {
                continue;
            };
            let other = match (is_empty(left), is_empty(right)) {
                (true, _) => right,
                (_, true) => left,
                _ => continue,
            };
            let operand = |id| support::Code::new(cx, ExprRef { file: code.id, id });
            let (open, close) = if runs_despite_null_test(operand(id), operand(other)) {
                ("try(length(", "), 0)")
            } else {
                ("length(", ")")
            };
            let whole = code.tree.span(id);
            let other = code.tree.span(other);
            let test = format!("{close} {} 0", operator.symbol());
            let edits = [
                (between(whole.start, other.start), open),
                (between(other.end, whole.end), &test),
            ];
            let draft = Draft::new(
                code.at(whole),
                "`[]` is a tuple, which no list or set equals",
            )
            .help(format!("write `{open}...{test}`"));
            drafts.push(draft.repair(code.repair(
                Safety::Unsafe,
                "compare the length with 0",
                edits,
            )));
        }
    }
    Ok(drafts)
}
