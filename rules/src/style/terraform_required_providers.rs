//! A provider whose source or version is left open.

use tflint_module::{RequiredProvider, Version};
use tflint_parser::{Expr, ObjectItem};
use tflint_rule_api::{Check, Context, Draft, Preset, Repair, Rule, Safety, Style};

use super::code::{Code, between, is_whole};
use super::options::Options;
use super::provider_uses::last_uses;
use super::{Drafts, warning};

pub(super) static RULE: Rule = Rule {
    name: "terraform_required_providers",
    page: include_str!("terraform_required_providers.md"),
    check: Check::Style(Style {
        options: &["source", "version"],
        ..warning(Preset::Recommended, check)
    }),
};

const BUILT_IN_NAME: &str = "terraform";
const BUILT_IN_SOURCES: &str = "terraform.io/builtin/";
const SOURCES_ADDED: Version = Version::new(0, 13, 0);

/// What an entry must have.
#[derive(Clone, Copy)]
struct Required {
    source: bool,
    version: bool,
}

fn check(cx: &Context) -> Drafts {
    let options = Options(cx.options(RULE.name));
    let required = Required {
        source: options.flag("source")?.unwrap_or(true),
        version: options.flag("version")?.unwrap_or(true),
    };
    let mut drafts = Vec::new();
    for provider in cx
        .module
        .providers
        .iter()
        .filter(|it| it.declaration.block.body.attribute("version").is_some())
    {
        let message = format!(
            "the version of provider `{}` is set in its `provider` block",
            provider.name
        );
        drafts.push(
            Draft::new(cx.at(provider.declaration.header()), message)
                .help("move it to `required_providers`"),
        );
    }
    let mut uses = last_uses(cx);
    uses.remove(BUILT_IN_NAME);
    for entry in &cx.module.settings.required_providers {
        if uses.remove(entry.local_name.as_str()).is_some() {
            check_entry(cx, entry, required, &mut drafts);
        }
    }
    for (name, place) in uses.into_iter().filter(|_| is_whole(cx.module)) {
        let help = format!("add `{name} = {{ source = \"...\", version = \"...\" }}` there");
        drafts.push(
            Draft::new(
                cx.at(place),
                format!("provider `{name}` is not in `required_providers`"),
            )
            .help(help),
        );
    }
    Ok(drafts)
}

fn check_entry(
    cx: &Context,
    entry: &RequiredProvider,
    required: Required,
    drafts: &mut Vec<Draft>,
) {
    let (name, value) = (&entry.local_name, entry.declaration.value);
    let code = Code::new(cx, value.file);
    let draft = |fault: &str| {
        Draft::new(
            cx.at_expr(value),
            format!("the entry for provider `{name}` {fault}"),
        )
    };
    let can_fix = code.is_native()
        && cx
            .module
            .settings
            .required_version
            .allows_from(SOURCES_ADDED);
    match cx.module.expr(value) {
        Expr::String(_) => drafts.push(
            draft("is only a version")
                .help("write an object with `source` and `version`")
                .repair(can_fix.then(|| as_object(&code, entry)).flatten()),
        ),
        Expr::Object(items)
            if !entry
                .source
                .as_ref()
                .is_some_and(|it| it.starts_with(BUILT_IN_SOURCES)) =>
        {
            let has = |wanted: &str| {
                items
                    .iter()
                    .any(|it| matches!(code.tree.expr(it.key), Expr::Key(key) | Expr::String(key) if key == wanted))
            };
            if required.source && !has("source") {
                let repair = can_fix.then(|| add_source(&code, entry, items)).flatten();
                drafts.push(
                    draft("has no `source`")
                        .help(format!("add `{}`", implied_source(entry)))
                        .repair(repair),
                );
            }
            if required.version && !has("version") {
                drafts
                    .push(draft("has no `version`").help("add one, as in `version = \">= 1.2\"`"));
            }
        }
        _ => {}
    }
}

/// What Terraform assumes without one.
fn implied_source(entry: &RequiredProvider) -> String {
    format!("source = \"hashicorp/{}\"", entry.local_name)
}

fn as_object(code: &Code, entry: &RequiredProvider) -> Option<Repair> {
    let span = code.tree.span(entry.declaration.value.id);
    let (source, version) = (implied_source(entry), code.text(span));
    let object = match code.indent(entry.declaration.name_span.start) {
        Some(indent) => {
            let step = if indent.ends_with('\t') { "\t" } else { "  " };
            let source = source.replacen(" =", "  =", 1);
            format!("{{\n{indent}{step}{source}\n{indent}{step}version = {version}\n{indent}}}")
        }
        None => format!("{{ {source}, version = {version} }}"),
    };
    code.repair(Safety::Safe, "write it as an object", [(span, object)])
}

fn add_source(code: &Code, entry: &RequiredProvider, items: &[ObjectItem]) -> Option<Repair> {
    let source = implied_source(entry);
    let edit = match items.first().map(|item| code.tree.span(item.key).start) {
        None => (
            code.tree.span(entry.declaration.value.id),
            format!("{{ {source} }}"),
        ),
        Some(start) => match code.indent(start) {
            Some(indent) => (between(start, start), format!("{source}\n{indent}")),
            None => (between(start, start), format!("{source}, ")),
        },
    };
    code.repair(Safety::Safe, "add the source that is implied", [edit])
}
