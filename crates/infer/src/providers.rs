//! Which schema describes a module's provider, and how far it can be trusted.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};
use tflint_module::{Module, Resource, ResourceMode, Version};
use tflint_schemas::{Block, Kind, Provider, Schemas};

use crate::program::Program;
use crate::site::ModuleId;

const BETA_SOURCE: &str = "hashicorp/google-beta";
const BUILT_IN_SOURCE: &str = "terraform.io/builtin/terraform";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Trust {
    /// The module uses the very release that the schema describes.
    Exact,
    /// Another release of the same major version: known attributes keep their types, but names come and go.
    SameMajor,
    /// As `SameMajor`, but the constraint admits older major versions, for which the module may be written.
    Loose,
    /// The provider in use has more than the schema, so an unknown name says nothing.
    Subset,
}

/// `namespace/type` of the provider that `module` calls `local_name`.
pub(crate) fn source_of(module: &Module, local_name: &str) -> SmolStr {
    let required = module
        .settings
        .required_providers
        .iter()
        .find(|it| it.local_name == local_name);
    match required.and_then(|it| it.source.clone()) {
        Some(source) => source,
        None if local_name == "terraform" => BUILT_IN_SOURCE.into(),
        None => format_smolstr!("hashicorp/{}", local_name.to_lowercase()),
    }
}

/// The schema for a source. `google-beta` has all that `google` has, and more.
pub(crate) fn schema_for<'a>(schemas: &'a Schemas, source: &str) -> Option<&'a Provider> {
    schemas.provider(source).or_else(|| {
        (source == BETA_SOURCE)
            .then(|| schemas.provider("hashicorp/google"))
            .flatten()
    })
}

/// How well the schema fits what `module` itself says of the version. `None` when they may disagree on anything.
pub(crate) fn trust(module: &Module, source: &str, provider: &Provider) -> Option<Trust> {
    let is_stand_in = source == BETA_SOURCE && provider.source != source;
    trust_by_version(module, source, provider)
        .map(|trust| if is_stand_in { Trust::Subset } else { trust })
}

fn trust_by_version(module: &Module, source: &str, provider: &Provider) -> Option<Trust> {
    let Some((major, minor, patch)) = provider.version else {
        return Some(if source == BUILT_IN_SOURCE {
            Trust::SameMajor
        } else {
            Trust::Exact
        });
    };
    let ours = Version::new(major, minor, patch);
    let of_release = |release: Version| match release {
        _ if release == ours => Some(Trust::Exact),
        // Before 1.0 any minor release may break.
        _ if release.major == major && (major > 0 || release.minor == minor) => {
            Some(Trust::SameMajor)
        }
        _ => None,
    };
    if let Some((_, locked)) = module
        .settings
        .locked_providers
        .iter()
        .find(|(name, _)| name == source)
    {
        return of_release(*locked);
    }
    let mut trust = Trust::SameMajor;
    for required in module
        .settings
        .required_providers
        .iter()
        .filter(|it| source_of(module, &it.local_name) == source)
    {
        let Some(constraint) = &required.version else {
            continue;
        };
        let first_of_major = Version::new(major, if major == 0 { minor } else { 0 }, 0);
        if constraint.exact() == Some(ours) {
            trust = Trust::Exact;
        } else if !constraint.allows_from(first_of_major)
            || !constraint.allows_below(Version {
                patch: patch + 1,
                ..ours
            })
        {
            return None;
        } else if !constraint.is_any() && constraint.allows_below(first_of_major) {
            trust = Trust::Loose;
        }
    }
    Some(trust)
}

/// The sources whose schema `module` rules out, for itself and for the modules that it calls.
pub fn ruled_out_providers(module: &Module, schemas: &Schemas) -> Vec<String> {
    let required = module
        .settings
        .required_providers
        .iter()
        .map(|it| source_of(module, &it.local_name));
    let locked = module
        .settings
        .locked_providers
        .iter()
        .map(|(source, _)| source.clone());
    required
        .chain(locked)
        .filter(|source| {
            schema_for(schemas, source)
                .is_some_and(|provider| trust(module, source, provider).is_none())
        })
        .map(String::from)
        .collect()
}

/// By resource of the module. Decoding takes time, so those that are not wanted have none.
pub(crate) fn resource_schemas(
    program: &Program,
    id: ModuleId,
    is_wanted: impl Fn(usize) -> bool,
) -> Vec<Option<(Arc<Block>, Trust)>> {
    let mut providers = FxHashMap::default();
    let schema = |(index, it): (usize, &Resource)| {
        let look_up = || program.provider(id, &it.provider).ok();
        let (provider, trust) = is_wanted(index)
            .then(|| *providers.entry(it.provider.clone()).or_insert_with(look_up))??;
        Some((provider.block(kind_of(it), &it.type_name)?.clone(), trust))
    };
    program
        .module(id)
        .resources
        .iter()
        .enumerate()
        .map(schema)
        .collect()
}

pub(crate) fn kind_of(resource: &Resource) -> Kind {
    match resource.mode {
        ResourceMode::Managed => Kind::Resource,
        ResourceMode::Data => Kind::Data,
        ResourceMode::Ephemeral => Kind::Ephemeral,
        ResourceMode::Action => Kind::Action,
    }
}

/// Whether the module has a lock or an upper bound of its own, so that it is not just following another.
pub(crate) fn is_constrained(module: &Module, source: &str) -> bool {
    let is_bounded = |it: &tflint_module::VersionConstraint| {
        !it.allows_from(Version::new(u32::MAX.into(), 0, 0))
    };
    let mut required = module
        .settings
        .required_providers
        .iter()
        .filter(|it| source_of(module, &it.local_name) == source);
    module
        .settings
        .locked_providers
        .iter()
        .any(|(name, _)| name == source)
        || required.any(|it| it.version.as_ref().is_some_and(is_bounded))
}
