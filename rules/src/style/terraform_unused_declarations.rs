//! Variables, locals, data sources and provider aliases that nothing refers to.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;
use tflint_infer::{Problem, ReferenceProblem};
use tflint_module::{Argument, BlockRef, Module, Place, ResourceMode};
use tflint_parser::{Expr, ExprId, Tree};
use tflint_rule_api::{Check, Context, Draft, LinkedFiles, Preset, Repair, Rule, Safety, Style};

use super::code::{Code, files, is_whole};
use super::deletion::delete;
use super::elsewhere::Elsewhere;
use super::provider_uses::passed_providers;
use super::{Drafts, warning};

pub(super) static RULE: Rule = Rule {
    name: "terraform_unused_declarations",
    page: include_str!("terraform_unused_declarations.md"),
    check: Check::Style(Style {
        linked_files: LinkedFiles::InEveryModule,
        ..warning(Preset::Recommended, check)
    }),
};

fn check(cx: &Context) -> Drafts {
    let module = cx.module;
    if !is_whole(module) {
        return Ok(Vec::new());
    }
    let uses = Uses::of(cx);
    let is_used = |root: &str, name: &str| uses.names.contains(&(root, name));
    let misspelt = misspelt_references(cx);
    let block = |declaration: &BlockRef, subject: String, may_delete: bool| {
        let code = Code::new(cx, declaration.file);
        let repair = delete(&code, declaration.block.span, Safety::Unsafe, "delete it");
        unused(cx, declaration.header(), subject).repair(repair.filter(|_| may_delete))
    };
    let mut drafts = Vec::new();
    let elsewhere = LazyCell::new(|| Elsewhere::of(cx));
    for variable in &module.variables {
        if !is_used("var", &variable.name) {
            let is_wanted = misspelt.contains(format!("var.{}", variable.name).as_str())
                || elsewhere.variables.contains(&variable.name);
            let subject = format!("variable `{}`", variable.name);
            drafts.push(block(&variable.declaration, subject, !is_wanted));
        }
    }
    for resource in &module.resources {
        let key = (resource.type_name.as_str(), resource.name.as_str());
        if resource.mode == ResourceMode::Data && !uses.data_sources.contains(&key) {
            let address = format!("data.{}.{}", resource.type_name, resource.name);
            let is_wanted = misspelt.contains(address.as_str());
            drafts.push(block(
                &resource.declaration,
                format!("`{address}`"),
                !is_wanted,
            ));
        }
    }
    for provider in &module.providers {
        if let Some(alias) = provider
            .alias
            .as_ref()
            .filter(|alias| !is_used(&provider.name, alias))
        {
            let subject = format!("the provider configuration `{}.{alias}`", provider.name);
            drafts.push(block(&provider.declaration, subject, true));
        }
    }
    for local in module
        .locals
        .iter()
        .filter(|local| !is_used("local", &local.name))
    {
        let has_purpose = elsewhere.locals.contains(&local.name)
            || may_assert(&module.file(local.value.file).tree, local.value.id);
        let safety = if has_purpose {
            Safety::Unsafe
        } else {
            Safety::Safe
        };
        let address = format!("local.{}", local.name);
        let repair =
            delete_local(cx, local, safety).filter(|_| !misspelt.contains(address.as_str()));
        drafts.push(unused(cx, local.name_place(), format!("`{address}`")).repair(repair));
    }
    Ok(drafts)
}

/// What the references that lead nowhere seem to mean. Such a declaration only looks unused.
fn misspelt_references<'a>(cx: &Context<'a>) -> FxHashSet<&'a str> {
    let events = cx
        .analysis()
        .into_iter()
        .flat_map(|analysis| &analysis.events);
    let meant = events.filter_map(|event| match &event.problem {
        Problem::Reference(
            ReferenceProblem::Undeclared { suggestion, .. }
            | ReferenceProblem::Incomplete { suggestion, .. },
        ) => suggestion.as_deref(),
        _ => None,
    });
    meant.collect()
}

fn unused(cx: &Context, place: Place, subject: String) -> Draft {
    Draft::new(cx.at(place), format!("{subject} is never used")).help("use it, or delete it")
}

/// By name, since a use also counts where Terraform resolves nothing, as in a block that an override replaces.
#[derive(Default)]
struct Uses<'a> {
    /// Each `root.name`.
    names: FxHashSet<(&'a str, &'a str)>,
    /// Each `data.type.name`.
    data_sources: FxHashSet<(&'a str, &'a str)>,
}

impl<'a> Uses<'a> {
    fn of(cx: &Context<'a>) -> Self {
        let (module, mut uses) = (cx.module, Uses::default());
        for code in files(cx) {
            for (id, expr) in code.tree.exprs() {
                let Expr::Attribute { base, name } = expr else {
                    continue;
                };
                match (code.qualified_name(id), code.qualified_name(*base)) {
                    (Some(("var", name)), _)
                        if validates_itself(module, name, code.at_expr(id).place) => {}
                    (Some(reference), _) => _ = uses.names.insert(reference),
                    (_, Some(("data", type_name))) => {
                        _ = uses.data_sources.insert((type_name, &name.text))
                    }
                    _ => {}
                }
            }
        }
        // Terraform still accepts `provider = "aws.west"`.
        let chosen = module
            .resources
            .iter()
            .filter_map(|it| it.provider_argument);
        let passed = module
            .calls
            .iter()
            .flat_map(|call| passed_providers(module, call));
        uses.names.extend(chosen.chain(passed).filter_map(
            |reference| match module.expr(reference) {
                Expr::String(text) => text.split_once('.'),
                // The name of this provider reads as a keyword.
                Expr::Attribute { base, name }
                    if *module.expr(reference.with(*base)) == Expr::Null =>
                {
                    Some(("null", name.text.as_str()))
                }
                _ => None,
            },
        ));
        uses
    }
}

fn validates_itself(module: &Module, variable: &str, place: Place) -> bool {
    let declaration = module
        .variable_index(variable)
        .map(|index| &module.variables[index].declaration);
    declaration.is_some_and(|it| it.file == place.file && it.block.span.contains(place.span))
}

/// A local that nothing reads is still evaluated, and may be there to stop on a bad input.
fn may_assert(tree: &Tree, id: ExprId) -> bool {
    let mut found = matches!(tree.expr(id), Expr::Call(call) if tflint_infer::QUOTING_FUNCTIONS.contains(&&*call.name.text));
    tree.expr(id)
        .for_each_child(&mut |child| found = found || may_assert(tree, child));
    found
}

/// The last local of a block takes the block with it.
fn delete_local(cx: &Context, local: &Argument, safety: Safety) -> Option<Repair> {
    let code = Code::new(cx, local.value.file);
    let own = local.name_span.cover(code.tree.span(local.value.id));
    let blocks = &code.tree.body.blocks;
    let block = blocks.get(blocks.partition_point(|block| block.span.end < own.end))?;
    let is_alone = block.body.attributes.len() == 1 && !code.has_comment(block.span);
    delete(
        &code,
        if is_alone { block.span } else { own },
        safety,
        "delete it",
    )
}
