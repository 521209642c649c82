//! Blocks whose arguments a provider defines.

use smol_str::SmolStr;

use super::layers::{Content, Layers, merge};
use super::settings::{check_provider_name, version_constraint};
use crate::context::Context;
use crate::literal;
use crate::model::{
    BlockRef, Dialect, ExprRef, Place, ProviderConfig, Repetition, Resource, ResourceMode,
};
use crate::problem::StructureProblem;
use crate::provider_reference::ProviderReference;
use crate::source::is_provider_word;
use crate::structure::{DATA, NAME_HELP, PROVIDER, RESOURCE, check_dynamic_blocks, generated_type};
use crate::version::{Subject, Version};

const PROVIDER_PREFIXES_CHECKED: Version = Version::new(1, 3, 0);

pub(super) fn resource(cx: &mut Context, layers: &Layers) -> Resource {
    let base = layers.base();
    let (mode, mut content) = match base.block.kind.text.as_str() {
        "resource" => (ResourceMode::Managed, layers.content(cx, &RESOURCE)),
        "data" => (ResourceMode::Data, layers.content(cx, &DATA)),
        "ephemeral" => (ResourceMode::Ephemeral, layers.content(cx, &DATA)),
        _ => (
            ResourceMode::Action,
            merge(layers.iter().filter_map(action_config).collect()),
        ),
    };
    if mode == ResourceMode::Managed {
        reject_dynamic_meta_blocks(cx, &mut content.blocks);
    }
    check_dynamic_blocks(cx, &content.blocks);

    let type_name = base.label(0);
    let provider_argument = layers.argument("provider");
    let provider = provider_name(cx, base, provider_argument);
    let conditions = |kind| {
        base.nested("lifecycle")
            .flat_map(|lifecycle| lifecycle.conditions(kind))
            .collect()
    };
    Resource {
        mode,
        provider,
        type_name,
        name: base.label(1),
        declaration: base.clone(),
        repetition: layers.repetition(cx),
        provider_argument,
        depends_on: layers.depends_on(cx),
        arguments: content.arguments,
        blocks: content.blocks,
        preconditions: conditions("precondition"),
        postconditions: conditions("postcondition"),
        provisioning: match mode {
            // Terraform never looks into a connection that no provisioner uses.
            ResourceMode::Managed if !layers.blocks("provisioner").is_empty() => {
                [layers.blocks("connection"), layers.blocks("provisioner")].concat()
            }
            _ => Vec::new(),
        },
    }
}

fn action_config(action: &BlockRef) -> Option<Content> {
    let config = action.nested("config").next()?;
    Some(Content {
        arguments: config.arguments().collect(),
        blocks: config.all_nested().collect(),
    })
}

/// The provider's local name: from the `provider` argument, else the type's prefix.
fn provider_name(cx: &mut Context, resource: &BlockRef, argument: Option<ExprRef>) -> SmolStr {
    if let Some(at) = argument
        && let Some(reference) = ProviderReference::read(&cx.file(at.file).tree, at)
    {
        check_provider_name(cx, &reference.name.local_name, cx.place(at));
        return reference.name.local_name;
    }
    let type_name = resource.label(0);
    let prefix = type_name.split('_').next().unwrap_or_default();
    if argument.is_none() && literal::is_identifier(&type_name) && !is_provider_word(prefix) {
        let message = "this type does not start with a valid name for a provider";
        cx.report_since(
            PROVIDER_PREFIXES_CHECKED,
            StructureProblem::new(resource.header(), message),
        );
    }
    prefix.into()
}

/// `dynamic` makes only the blocks that a provider defines.
fn reject_dynamic_meta_blocks(cx: &mut Context, blocks: &mut Vec<BlockRef>) {
    blocks.retain(|at| {
        let kind = generated_type(&at.block);
        let is_meta =
            at.block.kind.text == "dynamic" && matches!(kind.as_str(), "lifecycle" | "provisioner");
        if is_meta {
            let message = format!("a `{kind}` block cannot be `dynamic`");
            let help = "write the block out; Terraform reads it before it evaluates anything";
            cx.report_unknown(StructureProblem::new(at.header(), message).with_help(help));
        }
        !is_meta
    });
}

pub(super) fn provider(cx: &mut Context, layers: &Layers) -> ProviderConfig {
    let base = layers.base();
    if let Some(label) = base.block.labels.first() {
        check_provider_name(
            cx,
            &label.text,
            Place {
                file: base.file,
                span: label.span,
            },
        );
    }
    if let Some(version) = layers.argument("version") {
        version_constraint(cx, Subject::Provider, version);
    }
    let alias = base.argument("alias");
    let alias_name = alias.and_then(|at| literal::text(cx.value(at)));
    if let (Some(at), Some(name)) = (alias, alias_name)
        && !literal::is_identifier(name)
    {
        cx.report(
            StructureProblem::new(cx.place(at), "this is not a valid alias").with_help(NAME_HELP),
        );
    }
    let for_each = layers.argument("for_each");
    if let (Some(at), None) = (for_each, alias)
        && cx.may_run_on(Dialect::OpenTofu)
    {
        let problem =
            StructureProblem::new(cx.place(at), "a provider with `for_each` needs an `alias`");
        cx.report_unknown(
            problem.with_help("only OpenTofu accepts `for_each` here, and only with an alias"),
        );
    }

    let Content { arguments, blocks } = layers.content(cx, &PROVIDER);
    check_dynamic_blocks(cx, &blocks);
    ProviderConfig {
        name: base.label(0),
        alias: alias_name.cloned(),
        declaration: base.clone(),
        repetition: for_each.map_or(Repetition::Single, Repetition::ForEach),
        arguments,
        blocks,
    }
}
