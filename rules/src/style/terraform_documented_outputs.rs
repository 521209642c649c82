//! Outputs without a description.

use tflint_rule_api::{Check, Context, Draft, Preset, Rule};

use super::{Drafts, is_blank, notice};

pub(super) static RULE: Rule = Rule {
    name: "terraform_documented_outputs",
    page: include_str!("terraform_documented_outputs.md"),
    check: Check::Style(notice(Preset::All, check)),
};

fn check(cx: &Context) -> Drafts {
    let undocumented = cx
        .module
        .outputs
        .iter()
        .filter(|output| is_blank(cx, output.description));
    let drafts = undocumented.map(|output| {
        Draft::new(
            cx.at(output.declaration.header()),
            format!("output `{}` is not described", output.name),
        )
        .help("add a `description` that says what it holds")
    });
    Ok(drafts.collect())
}
