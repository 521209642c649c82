//! What a root says of its providers' versions, and the schemas that follow for the modules below it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use smol_str::SmolStr;
use tflint_module::{Module, ProviderConfig, Version, VersionConstraint};
use tflint_parser::Expr;

use super::choice::SchemaChoice;
use super::{BUILT_IN_SOURCE, source_of};

/// By source, for every provider that a root or a module below it names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ProviderVersions(BTreeMap<SmolStr, AllowedVersions>);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AllowedVersions {
    /// A lock allows one release.
    pub constraint: VersionConstraint,
    pub certainty: VersionCertainty,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum VersionCertainty {
    /// `terraform init` goes by this constraint.
    #[default]
    Sure,
    /// A module that we cannot read may narrow it.
    MayBeNarrower,
    /// It comes from a directory above, which need not be what runs the module.
    Inherited,
}

/// By source. Units with equal schemas share their analysis, whatever constraints led to them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ProviderSchemas(BTreeMap<SmolStr, Arc<SchemaChoice>>);

impl ProviderVersions {
    /// `modules` are the root's own and then all that it calls, directly or not.
    pub fn of_root(modules: &[&Module]) -> ProviderVersions {
        let mut versions = ProviderVersions::default();
        for module in modules {
            versions.add_constraints(module);
        }
        let locks = modules.first().map(|root| &root.settings.locked_providers);
        for (source, version) in locks.into_iter().flatten() {
            if let Some(allowed) = versions.0.get_mut(source) {
                allowed.lock(*version);
            }
        }
        versions
    }

    /// What holds for `module` when these are its caller's.
    pub(crate) fn below(&self, module: &Module) -> ProviderVersions {
        let mut versions = ProviderVersions::of_root(&[module]);
        for (source, allowed) in &self.0 {
            versions.narrow(source.clone(), &allowed.constraint);
        }
        versions
    }

    fn add_constraints(&mut self, module: &Module) {
        for source in sources_in(module) {
            self.0.entry(source).or_default();
        }
        for required in &module.settings.required_providers {
            if let Some(constraint) = &required.version {
                self.narrow(source_of(module, &required.local_name), constraint);
            }
        }
        for configuration in &module.providers {
            if let Some(constraint) = legacy_constraint(module, configuration) {
                self.narrow(source_of(module, &configuration.name), &constraint);
            }
        }
    }

    fn narrow(&mut self, source: SmolStr, constraint: &VersionConstraint) {
        let allowed = self.0.entry(source).or_default();
        allowed.constraint = allowed.constraint.and(constraint);
    }

    /// For a root with a call that cannot be followed. Only a pinned release stays sure.
    pub fn allow_for_unread_modules(&mut self) {
        for allowed in self.0.values_mut() {
            if allowed.constraint.exact().is_none() {
                allowed.certainty = VersionCertainty::MayBeNarrower;
            }
        }
    }

    /// Takes over the upper bounds of `other` where it has none, and they leave some release.
    pub fn assume_bounds_of(&mut self, other: &ProviderVersions) {
        for (source, allowed) in &mut self.0 {
            let Some(bound) = other.get(source).filter(|bound| bound.is_bounded()) else {
                continue;
            };
            let both = allowed.constraint.and(&bound.constraint);
            if !allowed.is_bounded() && both.allows_from(Version::default()) {
                allowed.constraint = both;
                allowed.certainty = VersionCertainty::Inherited;
            }
        }
    }

    /// Every lock of the module, also of a provider that it does not name, and its own constraints.
    pub fn stated_by(module: &Module) -> ProviderVersions {
        let mut versions = ProviderVersions::of_root(&[module]);
        for (source, version) in &module.settings.locked_providers {
            versions.0.entry(source.clone()).or_default().lock(*version);
        }
        versions
    }

    pub fn get(&self, source: &str) -> Option<&AllowedVersions> {
        self.0.get(source)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&SmolStr, &AllowedVersions)> {
        self.0.iter()
    }

    /// Those that `terraform init` downloads.
    pub fn external(&self) -> impl Iterator<Item = (&SmolStr, &AllowedVersions)> {
        self.iter().filter(|(source, _)| *source != BUILT_IN_SOURCE)
    }

    pub fn choose(
        &self,
        mut choose: impl FnMut(&SmolStr, &AllowedVersions) -> Option<Arc<SchemaChoice>>,
    ) -> ProviderSchemas {
        let chosen = self.iter().filter_map(|(source, allowed)| {
            let choice = choose(source, allowed)?;
            Some((source.clone(), choice))
        });
        ProviderSchemas(chosen.collect())
    }
}

impl AllowedVersions {
    pub fn is_bounded(&self) -> bool {
        self.constraint.end().is_some()
    }

    fn lock(&mut self, version: Version) {
        // The lock's version has lost its suffix, and a pre-release is only ever selected by name.
        if !self.constraint.names_prerelease() || self.constraint.exact() != Some(version) {
            self.constraint = VersionConstraint::only(version);
        }
    }
}

impl ProviderSchemas {
    /// Without the providers that make no difference to `module`.
    pub fn for_module(&self, module: &Module) -> ProviderSchemas {
        let used = sources_in(module).into_iter().filter_map(|source| {
            let choice = self.0.get(&source)?.clone();
            Some((source, choice))
        });
        ProviderSchemas(used.collect())
    }

    pub fn get(&self, source: &str) -> Option<&Arc<SchemaChoice>> {
        self.0.get(source)
    }
}

fn sources_in(module: &Module) -> Vec<SmolStr> {
    let mut names = BTreeSet::new();
    let required = module.settings.required_providers.iter();
    names.extend(required.map(|required| &required.local_name));
    names.extend(
        module
            .providers
            .iter()
            .map(|configuration| &configuration.name),
    );
    for resource in &module.resources {
        names.insert(&resource.provider);
    }
    names
        .into_iter()
        .map(|name| source_of(module, name))
        .collect()
}

/// The `version` of a `provider` block, which Terraform deprecates and still obeys.
fn legacy_constraint(module: &Module, configuration: &ProviderConfig) -> Option<VersionConstraint> {
    let declaration = &configuration.declaration;
    let version = declaration.block.body.attribute("version")?;
    match module.file(declaration.file).tree.expr(version.value) {
        Expr::String(text) => VersionConstraint::parse_for_provider(text),
        _ => None,
    }
}
