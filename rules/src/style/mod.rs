//! TFLint's bundled rules, under their own names.

mod code;
mod deletion;
mod elsewhere;
mod options;
mod provider_uses;
mod repository;
mod terraform_comment_syntax;
mod terraform_deprecated_index;
mod terraform_deprecated_interpolation;
mod terraform_deprecated_lookup;
mod terraform_documented_outputs;
mod terraform_documented_variables;
mod terraform_empty_list_equality;
mod terraform_json_syntax;
mod terraform_map_duplicate_keys;
mod terraform_module_pinned_source;
mod terraform_module_shallow_clone;
mod terraform_module_version;
mod terraform_naming_convention;
mod terraform_required_providers;
mod terraform_required_version;
mod terraform_standard_module_structure;
mod terraform_typed_variables;
mod terraform_unused_declarations;
mod terraform_unused_required_providers;
mod terraform_workspace_remote;

use tflint_module::ExprRef;
use tflint_parser::Expr;
use tflint_rule_api::{Context, Draft, LinkedFiles, Preset, Rule, Severity, Style};

pub(crate) static RULES: &[&Rule] = &[
    &terraform_comment_syntax::RULE,
    &terraform_deprecated_index::RULE,
    &terraform_deprecated_interpolation::RULE,
    &terraform_deprecated_lookup::RULE,
    &terraform_documented_outputs::RULE,
    &terraform_documented_variables::RULE,
    &terraform_empty_list_equality::RULE,
    &terraform_json_syntax::RULE,
    &terraform_map_duplicate_keys::RULE,
    &terraform_module_pinned_source::RULE,
    &terraform_module_shallow_clone::RULE,
    &terraform_module_version::RULE,
    &terraform_naming_convention::RULE,
    &terraform_required_providers::RULE,
    &terraform_required_version::RULE,
    &terraform_standard_module_structure::RULE,
    &terraform_typed_variables::RULE,
    &terraform_unused_declarations::RULE,
    &terraform_unused_required_providers::RULE,
    &terraform_workspace_remote::RULE,
];

/// A rule's findings, or what is wrong with its options.
type Drafts = Result<Vec<Draft>, String>;

const fn warning(preset: Preset, run: fn(&Context) -> Drafts) -> Style {
    let linked_files = LinkedFiles::InAnyModule;
    Style {
        severity: Severity::Warning,
        preset,
        linked_files,
        options: &[],
        superseded_by: &[],
        run,
    }
}

const fn notice(preset: Preset, run: fn(&Context) -> Drafts) -> Style {
    Style {
        severity: Severity::Notice,
        ..warning(preset, run)
    }
}

/// Whether a description is absent, null or empty.
fn is_blank(cx: &Context, description: Option<ExprRef>) -> bool {
    description.is_none_or(|it| match cx.module.expr(it) {
        Expr::String(text) => text.is_empty(),
        other => *other == Expr::Null,
    })
}

fn has_required_version(cx: &Context) -> bool {
    cx.module
        .settings
        .blocks
        .iter()
        .any(|it| it.block.body.attribute("required_version").is_some())
}
