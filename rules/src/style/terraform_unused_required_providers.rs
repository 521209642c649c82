//! An entry of `required_providers` that the module does not use.

use tflint_rule_api::{Check, Context, Draft, LinkedFiles, Preset, Rule, Style};

use super::code::is_whole;
use super::provider_uses::last_uses;
use super::{Drafts, warning};

pub(super) static RULE: Rule = Rule {
    name: "terraform_unused_required_providers",
    page: include_str!("terraform_unused_required_providers.md"),
    check: Check::Style(Style {
        linked_files: LinkedFiles::InEveryModule,
        ..warning(Preset::All, check)
    }),
};

fn check(cx: &Context) -> Drafts {
    let entries = &cx.module.settings.required_providers;
    if entries.is_empty() || !is_whole(cx.module) {
        return Ok(Vec::new());
    }
    let uses = last_uses(cx);
    let drafts = entries
        .iter()
        .filter(|entry| !uses.contains_key(entry.local_name.as_str()))
        .map(|entry| {
            let message = format!(
                "provider `{}` is required, but this module never uses it",
                entry.local_name
            );
            Draft::new(cx.at(entry.declaration.name_place()), message)
                .help("delete the entry, or pass the provider to a module with `providers`")
        });
    Ok(drafts.collect())
}
