//! What a root says of the providers' versions, for every module below it.

use smol_str::SmolStr;
use tflint_module::Module;
use tflint_schemas::Schemas;

use crate::providers::{Trust, schema_for, source_of, trust};

/// By source, how well our schema fits the release in use. `None` where it does not fit at all.
///
/// Roots with equal versions share the analyses of their modules.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ProviderVersions(Vec<(SmolStr, Option<Trust>)>);

impl ProviderVersions {
    /// `modules` are the root's own and then all that it calls, directly or not.
    pub fn of_root(modules: &[&Module], schemas: &Schemas) -> ProviderVersions {
        let mut versions = Vec::new();
        let Some(root) = modules.first() else {
            return ProviderVersions::default();
        };
        for (source, _) in &root.settings.locked_providers {
            if let Some(provider) = schema_for(schemas, source) {
                versions.push((source.clone(), trust(root, source, provider)));
            }
        }
        versions.sort_by(|(left, _), (right, _)| left.cmp(right));
        ProviderVersions(versions)
    }

    /// Without the providers that make no difference to `module`.
    pub fn for_module(&self, module: &Module) -> ProviderVersions {
        let is_used = |source: &SmolStr| {
            let required = module.settings.required_providers.iter();
            let of_resources = module.resources.iter().map(|resource| &resource.provider);
            let mut names = required
                .map(|required| &required.local_name)
                .chain(of_resources);
            names.any(|name| source_of(module, name) == *source)
        };
        let used = self.0.iter().filter(|(source, _)| is_used(source));
        ProviderVersions(used.cloned().collect())
    }

    pub(crate) fn locked(&self, source: &str) -> Option<Option<Trust>> {
        let (_, trust) = self.0.iter().find(|(known, _)| known == source)?;
        Some(*trust)
    }
}
