//! The schemas of a module's blocks, for those who read its text.

use tflint_module::{BlockRef, Resource};
use tflint_schemas::Block;

use crate::program::Program;
use crate::providers::kind_of;
use crate::site::ModuleId;

impl Program<'_> {
    /// The module's resources and provider configurations that have a schema, each with it.
    pub fn schemas_of_blocks(&self, id: ModuleId) -> Vec<(&BlockRef, &Block)> {
        let module = self.module(id);
        let mut blocks = Vec::new();
        for resource in &module.resources {
            if let Some(schema) = self.schema_of(id, resource) {
                blocks.push((&resource.declaration, schema));
            }
        }
        for configuration in &module.providers {
            if let Ok((provider, _)) = self.provider(id, &configuration.name)
                && let Some(schema) = provider.configuration()
            {
                blocks.push((&configuration.declaration, schema));
            }
        }
        blocks
    }

    pub(crate) fn schema_of(&self, id: ModuleId, resource: &Resource) -> Option<&Block> {
        let (provider, _) = self.provider(id, &resource.provider).ok()?;
        Some(provider.block(kind_of(resource), &resource.type_name)?)
    }
}
