//! Variables without a type.

use tflint_rule_api::{Check, Context, Draft, Preset, Rule};

use super::{Drafts, warning};

pub(super) static RULE: Rule = Rule {
    name: "terraform_typed_variables",
    page: include_str!("terraform_typed_variables.md"),
    check: Check::Style(warning(Preset::Recommended, check)),
};

fn check(cx: &Context) -> Drafts {
    let untyped = cx
        .module
        .variables
        .iter()
        .filter(|variable| variable.constraint.is_none());
    let drafts = untyped.map(|variable| {
        Draft::new(
            cx.at(variable.declaration.header()),
            format!("variable `{}` declares no type", variable.name),
        )
        .help("add a `type`, or `type = any` if every value will do")
    });
    Ok(drafts.collect())
}
