//! Arguments that Terraform reads as they are written, before it evaluates anything.

use tflint_parser::Expr;

use super::constant::first_non_constant;
use super::layout::ArgumentRule;
use crate::context::Context;
use crate::literal;
use crate::model::{Dialect, ExprRef};
use crate::problem::{StructureProblem, alternatives};
use crate::provider_reference::ProviderReference;

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Any,
    /// Anything without a variable or a function.
    Constant,
    /// A constant string.
    Text,
    /// A constant `true` or `false`.
    Flag,
    /// A flag that OpenTofu can compute.
    FlagInTerraform,
    /// `[a.b, c.d]`.
    References,
    ReferencesOrAll,
    /// `aws` or `aws.west`.
    Provider,
    /// `{ aws = aws.west }`.
    ProviderMap,
    Keyword(&'static [&'static str]),
    Name,
}

pub(super) fn check(cx: &mut Context, rule: &ArgumentRule, at: ExprRef) {
    // In JSON these are strings, which Terraform reads by rules of their own.
    if cx.is_native(at.file)
        && let Some(expected) = mismatch(cx, rule.shape, at)
    {
        cx.report_unknown(StructureProblem::new(
            cx.place(at),
            format!("`{}` must be {expected}", rule.name),
        ));
    }
}

/// What was expected, if the value is sure not to be that.
fn mismatch(cx: &Context, shape: Shape, at: ExprRef) -> Option<String> {
    let value = cx.value(at);
    let unless = |fits: bool, expected: &str| (!fits).then(|| expected.to_owned());
    match shape {
        _ if *value == Expr::Missing => None,
        Shape::Any => None,
        Shape::Constant | Shape::Text if first_non_constant(cx, at).is_some() => {
            Some("written out, with no variable or function".to_owned())
        }
        Shape::Constant => None,
        Shape::Text => unless(
            !matches!(value, Expr::Null | Expr::Tuple(_) | Expr::Object(_)),
            "a string",
        ),
        Shape::FlagInTerraform if cx.dialect == Dialect::OpenTofu => None,
        Shape::Flag | Shape::FlagInTerraform => unless(
            may_be_constant_flag(cx, at),
            "`true` or `false`, with no variable or function",
        ),
        Shape::References => unless(
            matches!(value, Expr::Tuple(_)),
            "a list written out in brackets",
        ),
        Shape::ReferencesOrAll => unless(
            matches!(value, Expr::Tuple(_)) || matches!(value, Expr::Name(name) if name == "all"),
            "`all`, or a list written out in brackets",
        ),
        Shape::Provider => unless(
            is_provider(cx, at),
            "a provider's name, or its name and alias as in `aws.west`",
        ),
        Shape::ProviderMap => unless(
            matches!(value, Expr::Object(_)),
            "a map written out in braces",
        ),
        Shape::Keyword(keywords) => match value {
            Expr::Name(word) | Expr::String(word) if keywords.contains(&word.as_str()) => None,
            _ => Some(alternatives(keywords.iter().copied())),
        },
        Shape::Name => unless(
            matches!(value, Expr::Name(_) | Expr::Bool(_) | Expr::Null),
            "one name, without quotes",
        ),
    }
}

fn may_be_constant_flag(cx: &Context, at: ExprRef) -> bool {
    match cx.value(at) {
        value @ Expr::String(_) => literal::flag(value).is_some(),
        Expr::Null | Expr::Number(_) | Expr::Tuple(_) | Expr::Object(_) => false,
        _ => first_non_constant(cx, at).is_none(),
    }
}

pub(crate) fn is_provider(cx: &Context, at: ExprRef) -> bool {
    let reference = ProviderReference::read(&cx.file(at.file).tree, at);
    reference.is_some_and(|reference| !reference.has_key || cx.may_run_on(Dialect::OpenTofu))
}
