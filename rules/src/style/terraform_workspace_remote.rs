//! `terraform.workspace` where a remote run makes it `default`.

use tflint_module::Version;
use tflint_rule_api::{Check, Context, Draft, Preset, Rule};

use super::code::files;
use super::{Drafts, has_required_version, warning};

pub(super) static RULE: Rule = Rule {
    name: "terraform_workspace_remote",
    page: include_str!("terraform_workspace_remote.md"),
    check: Check::Style(warning(Preset::Recommended, check)),
};

/// The last release before remote runs learnt their workspace's name is 1.0.11.
const LAST_AFFECTED_PATCH: u64 = 11;

fn check(cx: &Context) -> Drafts {
    let settings = &cx.module.settings;
    let mut backends = settings
        .blocks
        .iter()
        .flat_map(|it| it.block.body.blocks_named("backend"));
    let is_affected = backends.any(|backend| {
        backend
            .labels
            .first()
            .is_some_and(|label| label.text == "remote")
    }) && has_required_version(cx)
        && (0..=LAST_AFFECTED_PATCH)
            .any(|patch| settings.required_version.allows(Version::new(1, 0, patch)));
    let mut drafts = Vec::new();
    for code in files(cx).filter(|_| is_affected) {
        let uses = code
            .tree
            .exprs()
            .filter(|(id, _)| code.qualified_name(*id) == Some(("terraform", "workspace")));
        drafts.extend(uses.map(|(id, _)| {
            Draft::new(
                code.at_expr(id),
                "`terraform.workspace` is always \"default\" in a remote run of Terraform 1.0",
            )
            .help("pass the name in a variable, or set `required_version = \">= 1.1\"`")
        }));
    }
    Ok(drafts)
}
