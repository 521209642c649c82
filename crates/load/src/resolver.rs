//! Where a call's `source` leads: the repository, a mapping, or what its root has installed.

use std::path::{Path, PathBuf};

use tflint_infer::Unresolved;
use tflint_module::{
    Call, ExprRef, InstalledModules, Module, ModuleAddress, ModuleSource, VersionConstraint,
    absent_submodule,
};
use tflint_parser::Expr;
use tflint_settings::{CallModules, ModuleSettings};

use crate::Loader;

/// Its paths have their links resolved.
#[derive(Clone)]
pub(crate) enum CallTarget {
    /// It has the caller's owner.
    Local(PathBuf),
    Remote(PathBuf),
    /// A local source that does not exist.
    Missing,
    Unresolved(Unresolved),
}

/// A root's manifest, as one call sees it.
#[derive(Clone, Copy)]
pub(crate) struct Installed<'a> {
    pub modules: &'a InstalledModules,
    /// The call's key, unless the manifest surely has none for it.
    pub key: Option<&'a str>,
}

pub(crate) fn resolve(
    loader: &Loader,
    settings: &ModuleSettings,
    module: &Module,
    call: &Call,
    installed: Option<Installed>,
) -> CallTarget {
    let is_ignored =
        literal(module, call.source_argument).is_some_and(|source| settings.ignores_module(source));
    match (&call.source, settings.call_modules) {
        _ if is_ignored => CallTarget::Unresolved(Unresolved::Ignored),
        (_, CallModules::None) | (ModuleSource::Remote(_), CallModules::Local) => {
            CallTarget::Unresolved(Unresolved::Ignored)
        }
        (ModuleSource::Local(path), _) => resolve_local(loader, path),
        (ModuleSource::Remote(source), _) => {
            let version = literal(module, call.version).and_then(VersionConstraint::parse);
            let directory = remote_directory(loader, source, version.as_ref(), installed);
            match directory.and_then(|directory| loader.files.resolve(&directory)) {
                Some(real) => CallTarget::Remote(real),
                None => CallTarget::Unresolved(Unresolved::NotInstalled),
            }
        }
        (ModuleSource::Unknown, _) => CallTarget::Unresolved(Unresolved::ComputedSource),
    }
}

fn resolve_local(loader: &Loader, path: &Path) -> CallTarget {
    match loader.files.resolve(path) {
        Some(real) => CallTarget::Local(real),
        None => match absent_submodule(loader.files, loader.settings.root(), path) {
            Some(submodule) => CallTarget::Unresolved(Unresolved::AbsentSubmodule(submodule)),
            None => CallTarget::Missing,
        },
    }
}

pub(crate) fn remote_directory(
    loader: &Loader,
    source: &str,
    version: Option<&VersionConstraint>,
    installed: Option<Installed>,
) -> Option<PathBuf> {
    if let Some(mapped) = loader.settings.mapped_module(source) {
        return Some(mapped);
    }
    let Installed { modules, key } = installed?;
    let address = ModuleAddress::parse(source);
    modules.for_call(key, &address, version).map(Path::to_owned)
}

fn literal(module: &Module, expr: Option<ExprRef>) -> Option<&str> {
    match module.expr(expr?) {
        Expr::String(text) => Some(text),
        _ => None,
    }
}
