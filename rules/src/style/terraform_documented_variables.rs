//! Variables without a description.

use tflint_rule_api::{Check, Context, Draft, Preset, Rule};

use super::{Drafts, is_blank, notice};

pub(super) static RULE: Rule = Rule {
    name: "terraform_documented_variables",
    page: include_str!("terraform_documented_variables.md"),
    check: Check::Style(notice(Preset::All, check)),
};

fn check(cx: &Context) -> Drafts {
    let undocumented = cx
        .module
        .variables
        .iter()
        .filter(|variable| is_blank(cx, variable.description));
    let drafts = undocumented.map(|variable| {
        Draft::new(
            cx.at(variable.declaration.header()),
            format!("variable `{}` is not described", variable.name),
        )
        .help("add a `description` that says what it is for")
    });
    Ok(drafts.collect())
}
