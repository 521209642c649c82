//! `terraform` blocks.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use tflint_parser::{Expr, ExprId, ObjectItem};

use crate::closest::closest;
use crate::context::Context;
use crate::literal;
use crate::model::{Argument, BlockRef, ExprRef, FileId, FileRole, Place, RequiredProvider};
use crate::problem::{StructureProblem, alternatives, quoted};
use crate::source::{is_provider_word, provider_address};
use crate::structure::first_non_constant;
use crate::traversal::Traversal;
use crate::version::{Subject, Version, VersionConstraint};

/// Before this release a provider had no source, and its name and its entry were hardly checked.
const PROVIDER_SOURCES_ADDED: Version = Version::new(0, 13, 0);
const PROVIDER_KEYS_CHECKED: Version = Version::new(0, 15, 0);
const PROVIDER_VERSIONS_CHECKED: Version = Version::new(1, 3, 0);
const PRERELEASES_REJECTED: Version = Version::new(1, 3, 0);
const PROVIDER_META_CHECKED: Version = Version::new(1, 3, 0);
const EXPERIMENTS_REJECTED: Version = Version::new(1, 3, 0);

const PROVIDER_KEYS: [&str; 3] = ["source", "version", "configuration_aliases"];

/// Runs before everything else, since what counts as a problem depends on it.
pub(super) fn read_required_version(cx: &mut Context) {
    let mut combined = VersionConstraint::default();
    let mut prereleases = Vec::new();
    for (file, source) in cx
        .files_with_role(FileRole::Primary)
        .chain(cx.files_with_role(FileRole::Override))
    {
        let attributes = source
            .tree
            .body
            .blocks_named("terraform")
            .filter_map(|it| it.body.attribute("required_version"));
        for (index, attribute) in attributes.enumerate() {
            // An override file's constraints replace all earlier ones.
            if index == 0 && source.role == FileRole::Override {
                combined = VersionConstraint::default();
                prereleases.clear();
            }
            let at = ExprRef {
                file,
                id: attribute.value,
            };
            let constraint =
                version_constraint(cx, Subject::TerraformOrModule, at).unwrap_or_default();
            prereleases.extend(constraint.names_prerelease().then_some(at));
            combined.narrow(constraint);
        }
    }
    cx.required_version = combined;
    for at in prereleases {
        let problem =
            StructureProblem::new(cx.place(at), "`required_version` cannot name a pre-release");
        cx.report_since(
            PRERELEASES_REJECTED,
            problem.with_help(
                "remove the suffix: a pre-release counts as the release that it leads to",
            ),
        );
    }
}

/// `None` when it is computed or invalid.
pub(super) fn version_constraint(
    cx: &mut Context,
    subject: Subject,
    at: ExprRef,
) -> Option<VersionConstraint> {
    let text = literal::text(cx.value(at))?;
    let constraint = VersionConstraint::parse_for(subject, text);
    if constraint.is_none() {
        let problem = StructureProblem::new(cx.place(at), "this is not a valid version constraint");
        if VersionConstraint::parse(text).is_some() {
            cx.report_since(
                PROVIDER_VERSIONS_CHECKED,
                problem.with_help("a provider's version has no `v` and at most three numbers"),
            );
        } else {
            cx.report(problem.with_help(
                "write it like \">= 1.2, < 2.0\" or \"~> 1.2\"; the operators are =, !=, >, >=, <, <= and ~>",
            ));
        }
    }
    constraint
}

/// An entry in an override file replaces the whole entry of that name.
pub(super) fn required_providers(cx: &mut Context, settings: &[BlockRef]) -> Vec<RequiredProvider> {
    let mut providers = Vec::new();
    let mut positions = FxHashMap::default();
    for block in settings
        .iter()
        .flat_map(|settings| settings.nested("required_providers"))
    {
        for argument in block.arguments() {
            let provider = required_provider(cx, argument);
            match positions.entry(provider.local_name.clone()) {
                Entry::Vacant(entry) => {
                    entry.insert(providers.len());
                    providers.push(provider);
                }
                Entry::Occupied(entry) if cx.file(block.file).role == FileRole::Override => {
                    providers[*entry.get()] = provider
                }
                Entry::Occupied(_) => {}
            }
        }
    }
    providers
}

fn required_provider(cx: &mut Context, declaration: Argument) -> RequiredProvider {
    let at = declaration.value;
    let mut provider = RequiredProvider {
        local_name: declaration.name.clone(),
        declaration,
        source: None,
        version: None,
    };
    match cx.value(at) {
        Expr::Object(items) => {
            check_provider_name(cx, &provider.local_name, provider.declaration.name_place());
            for ObjectItem { key, value } in items {
                read_provider_item(cx, &mut provider, at.with(*key), at.with(*value));
            }
        }
        Expr::Null
        | Expr::Bool(_)
        | Expr::Tuple(_)
        | Expr::Name(_)
        | Expr::Attribute { .. }
        | Expr::Call(_) => {
            let problem = StructureProblem::new(
                cx.place(at),
                "a required provider must be written out as an object",
            );
            cx.report_since(
                PROVIDER_SOURCES_ADDED,
                problem.with_help("write `{ source = \"namespace/type\", version = \"~> 1.0\" }`"),
            );
        }
        _ => {
            check_constant(cx, &provider.local_name, at);
            provider.version = version_constraint(cx, Subject::Provider, at);
        }
    }
    provider
}

fn read_provider_item(
    cx: &mut Context,
    provider: &mut RequiredProvider,
    key: ExprRef,
    value: ExprRef,
) {
    let Some(name) = literal::key(cx.value(key)) else {
        return;
    };
    if name == "version" || name == "source" {
        check_constant(cx, name, value);
    }
    match name.as_str() {
        "configuration_aliases" => check_aliases(cx, &provider.local_name, value),
        "version" => provider.version = version_constraint(cx, Subject::Provider, value),
        "source" => {
            let Some(text) = literal::text(cx.value(value)) else {
                return;
            };
            provider.source = provider_address(text);
            let type_name = provider
                .source
                .as_ref()
                .and_then(|source| source.rsplit('/').next());
            if type_name.is_some_and(|type_name| type_name.starts_with("terraform-")) {
                let message = "a provider's source has no `terraform-provider-` in its last part";
                let problem = StructureProblem::new(cx.place(value), message);
                let help = "write the provider's name, not that of its repository";
                cx.report_since(PROVIDER_KEYS_CHECKED, problem.with_help(help));
            } else if provider.source.is_none() {
                let problem =
                    StructureProblem::new(cx.place(value), "this is not a valid provider source");
                let help = "write `namespace/type` or `host/namespace/type`, with only letters, digits and `-` in the names";
                cx.report_since(PROVIDER_SOURCES_ADDED, problem.with_help(help));
            }
        }
        _ if !cx.knows_language() => {}
        name => {
            let problem = StructureProblem::new(
                cx.place(key),
                format!("unknown attribute {} in a required provider", quoted(name)),
            );
            let problem = match closest(name, PROVIDER_KEYS) {
                Some(meant) => cx.suggest(problem, name, meant),
                None => problem.with_help(format!(
                    "expected {}; settings go in a `provider` block",
                    alternatives(PROVIDER_KEYS)
                )),
            };
            cx.report_since(PROVIDER_KEYS_CHECKED, problem);
        }
    }
}

fn check_constant(cx: &mut Context, name: &str, value: ExprRef) {
    let is_null = *cx.value(value) == Expr::Null;
    let fault = first_non_constant(cx, value).or(is_null.then_some(value));
    if let Some(part) = fault.filter(|_| cx.knows_language()) {
        let message = format!(
            "{} must be a string, with no variable or function",
            quoted(name)
        );
        cx.report_since(
            PROVIDER_SOURCES_ADDED,
            StructureProblem::new(cx.place(part), message),
        );
    }
}

fn check_aliases(cx: &mut Context, local_name: &str, list: ExprRef) {
    let tree = &cx.file(list.file).tree;
    let is_own = |item: ExprId| {
        *tree.expr(item) == Expr::Missing
            || Traversal::read(tree, item).is_some_and(|alias| alias.root == local_name)
    };
    let wrong = match cx.expr(list) {
        Expr::Tuple(items) => items.iter().copied().find(|item| !is_own(*item)),
        Expr::Missing => None,
        _ => Some(list.id),
    };
    if let Some(wrong) = wrong.filter(|_| cx.knows_language()) {
        let message = format!(
            "`configuration_aliases` must list aliases of {}, without quotes",
            quoted(local_name)
        );
        let help = format!("write it like `[{}.west]`", local_name.escape_debug());
        let problem = StructureProblem::new(cx.place(list.with(wrong)), message);
        cx.report_since(PROVIDER_KEYS_CHECKED, problem.with_help(help));
    }
}

/// Only the alpha builds of recent releases run experiments.
pub(super) fn check_experiments(cx: &mut Context, settings: &[BlockRef]) {
    for experiments in settings
        .iter()
        .filter_map(|block| block.argument("experiments"))
    {
        if matches!(cx.value(experiments), Expr::Tuple(items) if !items.is_empty())
            && cx.knows_language()
        {
            let message = "no release since 1.3 accepts `experiments`";
            let help = "remove it: `optional()` and `validation` are part of the language now";
            let problem = StructureProblem::new(cx.place(experiments), message);
            cx.report_since(EXPERIMENTS_REJECTED, problem.with_help(help));
        }
    }
}

pub(super) fn check_provider_name(cx: &mut Context, name: &str, place: Place) {
    if !is_provider_word(name) || name.contains(|c: char| c.is_ascii_uppercase()) {
        let problem = StructureProblem::new(place, "this is not a valid name for a provider");
        cx.report_since(
            PROVIDER_KEYS_CHECKED,
            problem
                .with_help("use lower-case letters and digits, with single dashes between words"),
        );
    }
}

pub(super) fn check_provider_meta(cx: &mut Context, settings: &[BlockRef]) {
    for meta in settings
        .iter()
        .flat_map(|block| block.nested("provider_meta"))
    {
        if meta.block.labels.len() == 1 {
            check_provider_name(cx, &meta.label(0), meta.header());
        }
        for argument in meta.arguments() {
            if let Some(part) =
                first_non_constant(cx, argument.value).filter(|_| cx.knows_language())
            {
                let message = "`provider_meta` allows no variable or function";
                cx.report_since(
                    PROVIDER_META_CHECKED,
                    StructureProblem::new(cx.place(part), message),
                );
            }
        }
    }
}

/// Reports the blocks that a module may have only once, whichever `terraform` blocks they are in.
pub(super) fn check_unique_blocks(cx: &mut Context, settings: &[BlockRef]) {
    let mut seen: FxHashMap<(Option<FileId>, String), BlockRef> = FxHashMap::default();
    for at in settings.iter().flat_map(BlockRef::all_nested) {
        // Each override file may replace them once more.
        let override_file = Some(at.file).filter(|file| cx.file(*file).role == FileRole::Override);
        let what = match (at.block.kind.text.as_str(), override_file) {
            ("backend" | "cloud", None) => "the backend".to_owned(),
            (kind @ ("backend" | "cloud" | "encryption"), _) => quoted(kind),
            (kind @ "required_providers", None) if cx.surely_reaches(PROVIDER_SOURCES_ADDED) => {
                quoted(kind)
            }
            ("provider_meta", None) => format!("`provider_meta` for {}", quoted(&at.label(0))),
            _ => continue,
        };
        match seen.entry((override_file, what)) {
            Entry::Occupied(first) => {
                cx.report_duplicate(&first.key().1, at.header(), first.get().header())
            }
            Entry::Vacant(entry) => {
                entry.insert(at);
            }
        }
    }
}
