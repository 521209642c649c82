//! Variables, locals, data sources and provider aliases that nothing refers to.

use std::cell::OnceCell;
use std::ffi::OsStr;

use rustc_hash::FxHashSet;
use tflint_module::{Argument, BlockRef, Module, Place, ResourceMode};
use tflint_parser::{Expr, ExprId, Tree};
use tflint_rule_api::{Check, Context, Draft, LinkedFiles, Preset, Repair, Rule, Safety, Style};

use super::code::{Code, files, is_whole};
use super::deletion::delete;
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

/// A local that nothing reads is still evaluated, and modules call these in one to stop on a bad input.
const ASSERTING_FUNCTIONS: [&str; 5] = ["file", "index", "regex", "tobool", "tonumber"];
/// The ends of the names of files that can read a module's locals: tests, and what only the other tool loads.
const READER_SUFFIXES: [&str; 4] = ["test.hcl", "test.json", ".tf", ".tofu"];

fn check(cx: &Context) -> Drafts {
    let module = cx.module;
    if !is_whole(module) {
        return Ok(Vec::new());
    }
    let uses = Uses::of(cx);
    let is_used = |root: &str, name: &str| uses.names.contains(&(root, name));
    let block = |declaration: &BlockRef, subject: String| {
        let repair = delete(
            &Code::new(cx, declaration.file),
            declaration.block.span,
            Safety::Unsafe,
            "delete it",
        );
        unused(cx, declaration.header(), subject).repair(repair)
    };
    let mut drafts = Vec::new();
    for it in module
        .variables
        .iter()
        .filter(|it| !is_used("var", &it.name))
    {
        drafts.push(block(&it.declaration, format!("variable `{}`", it.name)));
    }
    for it in module
        .resources
        .iter()
        .filter(|it| it.mode == ResourceMode::Data)
    {
        if !uses
            .data_sources
            .contains(&(it.type_name.as_str(), it.name.as_str()))
        {
            drafts.push(block(
                &it.declaration,
                format!("`data.{}.{}`", it.type_name, it.name),
            ));
        }
    }
    for it in &module.providers {
        if let Some(alias) = it.alias.as_ref().filter(|alias| !is_used(&it.name, alias)) {
            drafts.push(block(
                &it.declaration,
                format!("the provider configuration `{}.{alias}`", it.name),
            ));
        }
    }
    let read_elsewhere = OnceCell::new();
    for it in module
        .locals
        .iter()
        .filter(|it| !is_used("local", &it.name))
    {
        let has_purpose = read_elsewhere
            .get_or_init(|| locals_read_elsewhere(cx))
            .contains(it.name.as_str())
            || may_assert(&module.file(it.value.file).tree, it.value.id);
        let repair = delete_local(
            cx,
            it,
            if has_purpose {
                Safety::Unsafe
            } else {
                Safety::Safe
            },
        );
        drafts.push(unused(cx, it.name_place(), format!("`local.{}`", it.name)).repair(repair));
    }
    Ok(drafts)
}

fn unused(cx: &Context, place: Place, subject: String) -> Draft {
    Draft::new(cx.at(place), format!("{subject} is never used")).help("use it, or delete it")
}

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
                match (code.reference(expr), code.reference(code.tree.expr(*base))) {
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

fn may_assert(tree: &Tree, id: ExprId) -> bool {
    let mut found = matches!(tree.expr(id), Expr::Call(call) if ASSERTING_FUNCTIONS.contains(&&*call.name.text));
    tree.expr(id)
        .for_each_child(&mut |child| found = found || may_assert(tree, child));
    found
}

/// The words after `local.` in files that are not part of the module as it was loaded.
fn locals_read_elsewhere(cx: &Context) -> FxHashSet<String> {
    let is_reader = |name: &OsStr| {
        let name = name.as_encoded_bytes();
        READER_SUFFIXES
            .iter()
            .any(|suffix| name.ends_with(suffix.as_bytes()))
    };
    let word = |rest: &str| -> String {
        rest.chars()
            .take_while(|c| c.is_alphanumeric() || "_-".contains(*c))
            .collect()
    };
    let mut names = FxHashSet::default();
    for folder in [".", "tests"] {
        for text in cx.unloaded_files(folder, is_reader) {
            names.extend(text.split("local.").skip(1).map(word));
        }
    }
    names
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
