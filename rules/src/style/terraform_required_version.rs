//! A module that does not say which releases of Terraform it works with.

use tflint_rule_api::{Check, Context, Draft, Preset, Rule};

use super::code::{Code, files, is_whole};
use super::{Drafts, has_required_version, warning};

pub(super) static RULE: Rule = Rule {
    name: "terraform_required_version",
    page: include_str!("terraform_required_version.md"),
    check: Check::Style(warning(Preset::Recommended, check)),
};

const MESSAGE: &str = "this module has no `required_version`";

fn check(cx: &Context) -> Drafts {
    if has_required_version(cx) || !is_whole(cx.module) {
        return Ok(Vec::new());
    }
    if let Some(block) = cx.module.settings.blocks.first() {
        let help = "add one here, as in `required_version = \">= 1.5\"`";
        return Ok(vec![Draft::new(cx.at(block.header()), MESSAGE).help(help)]);
    }
    let files: Vec<Code> = files(cx).collect();
    let named = |stem| files.iter().find(|code| code.is_named(stem));
    let draft = match (named("terraform").or_else(|| named("main")), &files[..]) {
        (Some(code), _) | (None, [code]) => Draft::new(code.top(), MESSAGE),
        (None, [code, ..]) => Draft {
            file_name: Some("terraform.tf".to_owned()),
            ..Draft::new(code.top(), MESSAGE)
        },
        (None, []) => return Ok(Vec::new()),
    };
    Ok(vec![draft.help(
        "add a block such as `terraform { required_version = \">= 1.5\" }`",
    )])
}
