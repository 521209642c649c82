//! Provider schemas, built in or given by the user.
//!
//! Both sorts are held in one packed form, from which a [`Provider`] decodes only the types that are asked for.

mod built_in;
mod document;
mod error;
mod instance;
mod model;
mod pack;
mod packed;
mod provider;
mod source;

pub use error::SchemaError;
pub use model::{Attribute, Block, Function, Kind, NestedBlock, Nesting, Parameter, Usage};
pub use provider::Provider;

/// The built-in schemas, and those that were added.
#[derive(Debug, Default)]
pub struct Schemas {
    added: Vec<Provider>,
}

impl Schemas {
    /// Adds the output of `terraform providers schema -json`. It wins over what is built in or was added before.
    /// After an error nothing of it has been added.
    pub fn add_json(&mut self, bytes: &[u8]) -> Result<(), SchemaError> {
        let providers = read(bytes)?;
        self.added.extend(providers.into_iter().map(Provider::new));
        Ok(())
    }

    /// `source` is `namespace/type` in lower case, with a host in front only if it is not a public registry.
    pub fn provider(&self, source: &str) -> Option<&Provider> {
        let current = source::current_name(source);
        let mut newest_first = self.added.iter().rev();
        (newest_first.clone().find(|it| it.source == source))
            .or_else(|| newest_first.find(|it| source::current_name(&it.source) == current))
            .or_else(|| built_in::provider(&current))
    }

    /// The sources of the providers that need no file.
    pub fn built_in_sources() -> impl Iterator<Item = &'static str> {
        built_in::sources()
    }
}

/// The contents of a file in `data/`, for the provider `source` of a schema document.
#[doc(hidden)]
pub fn pack_built_in(json: &[u8], source: &str, version: Option<(u64, u64, u64)>) -> Result<Vec<u8>, SchemaError> {
    let packed = read(json)?.into_iter().find(|it| it.source == source).ok_or(SchemaError::NoProviders)?;
    Ok(packed::encode(&packed::Packed { version, ..packed }))
}

fn read(json: &[u8]) -> Result<Vec<packed::Packed<'static>>, SchemaError> {
    document::parse(json)?.iter().map(|(address, schema)| pack::pack(source::from_address(address), schema)).collect()
}
