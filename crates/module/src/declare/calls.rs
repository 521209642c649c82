//! `module` blocks.

use std::path::Path;

use rustc_hash::FxHashMap;
use tflint_parser::Expr;

use super::layers::Layers;
use super::settings::version_constraint;
use crate::context::Context;
use crate::files::normalize;
use crate::literal;
use crate::model::{Call, ExprRef, ModuleSource};
use crate::problem::{StructureProblem, quoted};
use crate::provider_reference::ProviderReference;
use crate::source::{AddressKind, address_kind};
use crate::structure::{MODULE, is_provider};
use crate::version::{Subject, Version};

/// Older releases let an override put a local source under a `version`.
const OVERRIDDEN_SOURCES_CHECKED: Version = Version::new(1, 15, 0);

pub(super) fn call(cx: &mut Context, directory: &Path, layers: &Layers) -> Call {
    let source_argument = layers.argument("source");
    let version = layers.argument("version");
    if let Some(version) = version {
        version_constraint(cx, Subject::TerraformOrModule, version);
    }
    if let Some(providers) = layers.argument("providers") {
        check_passed_providers(cx, providers);
    }
    Call {
        name: layers.base().label(0),
        declaration: layers.base().clone(),
        source: source_argument.map_or(ModuleSource::Unknown, |at| {
            source(cx, directory, at, version)
        }),
        source_argument,
        version,
        repetition: layers.repetition(cx),
        providers: layers.argument("providers"),
        depends_on: layers.depends_on(cx),
        arguments: layers.content(cx, &MODULE).arguments,
    }
}

fn check_passed_providers(cx: &mut Context, map: ExprRef) {
    let Expr::Object(items) = cx.value(map) else {
        return;
    };
    let mut first_keys = FxHashMap::default();
    for item in items {
        let key = map.with(item.key);
        for side in [key, map.with(item.value)] {
            if !is_provider(cx, side) && *cx.value(side) != Expr::Missing {
                let message =
                    "this must be a provider's name, or its name and alias as in `aws.west`";
                let help = "Terraform chooses providers before it evaluates anything";
                cx.report_unknown(StructureProblem::new(cx.place(side), message).with_help(help));
            }
        }
        if let Some(reference) = ProviderReference::read(&cx.file(key.file).tree, key) {
            let first = *first_keys.entry(reference.name.clone()).or_insert(key);
            if first != key {
                let what = format!("provider {}", quoted(&reference.name.to_string()));
                cx.report_duplicate(&what, cx.place(key), cx.place(first));
            }
        }
    }
}

fn source(
    cx: &mut Context,
    directory: &Path,
    at: ExprRef,
    version: Option<ExprRef>,
) -> ModuleSource {
    let Some(address) = literal::text(cx.value(at)) else {
        return ModuleSource::Unknown;
    };
    let kind = address_kind(address);
    if !cx.has_unread_override {
        match (kind, version) {
            (None, _) => report_invalid_source(cx, at),
            (Some(AddressKind::Registry), _) | (_, None) => {}
            (Some(kind), Some(version)) => check_needless_version(cx, kind, at, version),
        }
    }
    match kind {
        Some(AddressKind::Local) => {
            ModuleSource::Local(normalize(&directory.join(address.replace('\\', "/"))))
        }
        Some(AddressKind::Registry | AddressKind::Package) => ModuleSource::Remote(address.clone()),
        None => ModuleSource::Unknown,
    }
}

fn report_invalid_source(cx: &mut Context, at: ExprRef) {
    let problem = StructureProblem::new(
        cx.place(at),
        "this source is neither a local path nor a remote address",
    );
    cx.report(problem.with_help(
        "start a local path with `./` or `../`; a registry address is `namespace/name/provider`",
    ));
}

fn check_needless_version(cx: &mut Context, kind: AddressKind, source: ExprRef, version: ExprRef) {
    if source.file != version.file && !cx.surely_reaches(OVERRIDDEN_SOURCES_CHECKED) {
        return;
    }
    // A computed version may be null, which is allowed with any source.
    if literal::text(cx.value(version)).is_some() {
        let (label, help) = match kind {
            AddressKind::Local => ("this is a local path", "remove `version`"),
            _ => (
                "this is not a registry address",
                "remove `version`; to choose a git tag, end the source in `?ref=TAG`",
            ),
        };
        let problem = StructureProblem::new(
            cx.place(version),
            "only a module from a registry can have a `version`",
        );
        cx.report(
            problem
                .with_related(cx.place(source), label)
                .with_help(help),
        );
    }
}
