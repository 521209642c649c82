//! Which schema describes a module's provider, and how far it can be trusted.

mod choice;
mod versions;

use std::sync::Arc;

use smol_str::{SmolStr, format_smolstr};
use tflint_module::{Module, Resource, ResourceMode};
use tflint_schemas::{Block, Kind, Provider, Schemas};

use crate::program::Program;
use crate::site::ModuleId;

pub(crate) use choice::OlderMajors;
pub use choice::{SchemaChoice, Trust};
pub use versions::{AllowedVersions, ProviderSchemas, ProviderVersions, VersionCertainty};

pub(crate) const BUILT_IN_SOURCE: &str = "terraform.io/builtin/terraform";

/// `namespace/type` of the provider that `module` calls `local_name`.
pub fn source_of(module: &Module, local_name: &str) -> SmolStr {
    let mut required = module.settings.required_providers.iter();
    let required = required.find(|required| required.local_name == local_name);
    match required.and_then(|required| required.source.clone()) {
        Some(source) => source,
        None if local_name == "terraform" => BUILT_IN_SOURCE.into(),
        None => format_smolstr!("hashicorp/{}", local_name.to_lowercase()),
    }
}

/// The sources that have a schema, but none near the versions that `module` allows.
pub fn ruled_out_providers(module: &Module, schemas: &Schemas) -> Vec<String> {
    let versions = ProviderVersions::of_root(&[module]);
    let is_ruled_out = |(source, allowed): &(&SmolStr, &AllowedVersions)| {
        let choose = |allowed| SchemaChoice::new(schemas, source, allowed, None);
        choose(allowed).is_none() && choose(&AllowedVersions::default()).is_some()
    };
    let ruled_out = versions.iter().filter(is_ruled_out);
    ruled_out.map(|(source, _)| source.to_string()).collect()
}

impl Program<'_> {
    /// For the provider that the module calls `local_name`.
    pub fn schema_choice(&self, id: ModuleId, local_name: &str) -> Option<&Arc<SchemaChoice>> {
        let source = source_of(self.module(id), local_name);
        self.context(id).providers.get(&source)
    }

    /// The error is the source that has no schema.
    pub(crate) fn provider(
        &self,
        id: ModuleId,
        local_name: &str,
    ) -> Result<(&Provider, Trust), SmolStr> {
        match self.schema_choice(id, local_name) {
            Some(choice) => Ok((&choice.schema, choice.trust)),
            None => Err(source_of(self.module(id), local_name)),
        }
    }
}

/// The schema of one resource's type.
pub(crate) struct ResourceSchema {
    pub block: Arc<Block>,
    pub choice: Arc<SchemaChoice>,
}

/// By resource of the module. Decoding takes time, so those that are not wanted have none.
pub(crate) fn resource_schemas(
    program: &Program,
    id: ModuleId,
    is_wanted: impl Fn(usize) -> bool,
) -> Vec<Option<ResourceSchema>> {
    let schema = |(index, resource): (usize, &Resource)| {
        if !is_wanted(index) {
            return None;
        }
        let choice = program.schema_choice(id, &resource.provider)?.clone();
        let block = choice
            .schema
            .block(kind_of(resource), &resource.type_name)?
            .clone();
        Some(ResourceSchema { block, choice })
    };
    let resources = program.module(id).resources.iter();
    resources.enumerate().map(schema).collect()
}

pub fn kind_of(resource: &Resource) -> Kind {
    match resource.mode {
        ResourceMode::Managed => Kind::Resource,
        ResourceMode::Data => Kind::Data,
        ResourceMode::Ephemeral => Kind::Ephemeral,
        ResourceMode::Action => Kind::Action,
    }
}
