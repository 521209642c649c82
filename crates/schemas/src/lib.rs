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
        let provider = |(address, schema)| pack::pack(address, schema).map(Provider::new);
        self.added.append(
            &mut document::parse(bytes)?
                .iter()
                .map(provider)
                .collect::<Result<_, _>>()?,
        );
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

/// For `examples/pack.rs`: the source of each provider in a schema document, and the contents of its file in `data/`.
#[doc(hidden)]
pub fn pack_built_in(
    json: &[u8],
    version_of: impl Fn(&str) -> Option<(u64, u64, u64)>,
) -> Result<Vec<(String, Vec<u8>)>, SchemaError> {
    let file = |(address, schema)| {
        let packed = packed::Packed {
            version: version_of(address),
            ..pack::pack(address, schema)?
        };
        Ok((packed.source.clone(), packed::encode(&packed)))
    };
    document::parse(json)?.iter().map(file).collect()
}
