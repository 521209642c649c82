//! Where a call's `source` leads: the repository, a mapping, what its root has installed, or the cache.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tflint_cache::{Miss, ModuleRequest};
use tflint_infer::{EarlyCall, Unresolved};
use tflint_module::{
    AddressKind, Call, ExprRef, InstalledModules, Module, ModuleAddress, VersionConstraint,
    absent_submodule, address_kind, normalize,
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
    /// A remote module that is the cache's to supply.
    Cached(Arc<CachedModule>),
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

pub struct CachedModule {
    pub request: ModuleRequest,
    /// With its links resolved, if it exists.
    pub directory: Result<PathBuf, Miss>,
}

/// A call's `source` and `version`.
#[derive(Clone, Copy)]
pub(crate) struct CallSource<'a> {
    pub source: &'a str,
    pub version: Option<&'a str>,
}

impl CallTarget {
    pub fn path(&self) -> Option<&Path> {
        match self {
            CallTarget::Local(path) | CallTarget::Remote(path) => Some(path),
            CallTarget::Cached(cached) => cached.directory.as_deref().ok(),
            CallTarget::Missing | CallTarget::Unresolved(_) => None,
        }
    }
}

impl<'a> CallSource<'a> {
    /// `None` unless both are literals.
    pub fn written(module: &'a Module, call: &Call) -> Option<CallSource<'a>> {
        let source = literal(module, call.source_argument)?;
        let version = literal(module, call.version);
        let is_registry = || address_kind(source) == Some(AddressKind::Registry);
        let has_computed_version = version.is_none() && call.version.is_some() && is_registry();
        (!has_computed_version).then_some(CallSource { source, version })
    }

    pub fn evaluated(call: &'a EarlyCall) -> Option<CallSource<'a>> {
        let source = call.source.as_deref()?;
        let version = call.version.as_str().map(|version| version.as_str());
        (version.is_some() || call.version.is_null()).then_some(CallSource { source, version })
    }
}

/// `directory` is the caller's.
pub(crate) fn resolve(
    loader: &Loader,
    settings: &ModuleSettings,
    directory: &Path,
    called: Option<CallSource>,
    installed: Option<Installed>,
) -> CallTarget {
    let Some(called) = called else {
        return CallTarget::Unresolved(Unresolved::ComputedSource);
    };
    match (address_kind(called.source), settings.call_modules) {
        _ if settings.ignores_module(called.source) => CallTarget::Unresolved(Unresolved::Ignored),
        (None, _) => CallTarget::Unresolved(Unresolved::ComputedSource),
        (Some(AddressKind::Local), CallModules::All | CallModules::Local) => {
            let path = directory.join(called.source.replace('\\', "/"));
            resolve_local(loader, &normalize(&path))
        }
        (Some(_), CallModules::All) => resolve_remote(loader, called, installed),
        (Some(_), _) => CallTarget::Unresolved(Unresolved::Ignored),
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

pub(crate) fn resolve_remote(
    loader: &Loader,
    called: CallSource,
    installed: Option<Installed>,
) -> CallTarget {
    let version = called.version.and_then(VersionConstraint::parse);
    let allowed = version.clone().unwrap_or_default();
    let mapped = loader.settings.mapped_release(called.source, &allowed);
    let address = ModuleAddress::parse(called.source);
    let find_installed = || {
        let Installed { modules, key } = installed?;
        modules
            .for_call(key, &address, version.as_ref())
            .map(Path::to_owned)
    };
    let on_disk = mapped
        .or_else(find_installed)
        .or_else(|| linked_directory(loader, &address));
    if let Some(real) = on_disk.and_then(|directory| loader.files.resolve(&directory)) {
        return CallTarget::Remote(real);
    }
    let Some(request) = ModuleRequest::new(called.source, called.version) else {
        return CallTarget::Unresolved(Unresolved::ComputedSource);
    };
    let cache = loader.settings.downloads().ok_or(Miss::NotFetched);
    let directory = cache.and_then(|cache| cache.module(&request));
    let directory = directory.map(|path| loader.files.resolve(&path).unwrap_or(path));
    CallTarget::Cached(Arc::new(CachedModule { request, directory }))
}

/// Terraform links to a directory that an absolute path names, so a copy of it would go stale.
fn linked_directory(loader: &Loader, address: &ModuleAddress) -> Option<PathBuf> {
    let package = Path::new(address.package().strip_prefix("file://")?);
    let is_linked = address.getter() == Some("file") && loader.files.list(package).is_ok();
    is_linked.then(|| package.join(address.subdirectory()))
}

fn literal(module: &Module, expr: Option<ExprRef>) -> Option<&str> {
    match module.expr(expr?) {
        Expr::String(text) => Some(text),
        _ => None,
    }
}
