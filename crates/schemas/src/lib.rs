//! Provider schemas: built in, given by the user, or packed for the cache.
//!
//! All are held in one packed form, from which a [`Provider`] decodes only the types that are asked for.

mod built_in;
mod decoder;
mod document;
mod error;
mod instance;
mod model;
mod pack;
mod packed;
mod provider;
mod source;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use error::SchemaError;
pub use instance::Objects;
pub use model::{
    Attribute, Block, Function, Kind, NestedBlock, Nesting, Parameter, ProviderVersion, Usage,
};
pub use packed::FORMAT as PACKED_FORMAT;
pub use provider::Provider;

use crate::pack::Packer;

/// The built-in schemas, and those that were added.
#[derive(Debug, Default)]
pub struct Schemas {
    added: Vec<Arc<Provider>>,
}

impl Schemas {
    /// Adds the output of `terraform providers schema -json`, for every version of its providers.
    /// It wins over what is built in or was added before. After an error nothing of it has been added.
    pub fn add_json(&mut self, bytes: &[u8]) -> Result<(), SchemaError> {
        let mut providers = Vec::new();
        for (address, schema) in document::parse(bytes)?.iter() {
            let packed = pack::pack(address, None, schema)?;
            providers.extend(Provider::releases_of(packed));
        }
        self.added.extend(providers);
        Ok(())
    }

    /// Adds one provider of such output, as one release.
    pub fn add_release(
        &mut self,
        source: &str,
        version: ProviderVersion,
        json: &[u8],
    ) -> Result<(), SchemaError> {
        let packed = pack_one(source, version, json)?;
        self.added.extend(Provider::releases_of(packed));
        Ok(())
    }

    /// The schema that was added last, else the newest that is built in.
    ///
    /// `source` is `namespace/type` in lower case, with a host in front only if it is not a public registry.
    pub fn provider(&self, source: &str) -> Option<&Provider> {
        let newest_built_in = || Schemas::built_in(source).last();
        let provider = self.added(source).next().or_else(newest_built_in)?;
        Some(provider)
    }

    /// The schemas that were added for `source`. One that comes earlier wins.
    pub fn added(&self, source: &str) -> impl Iterator<Item = &Arc<Provider>> {
        let last_first = self.added.iter().rev();
        let mut matching: Vec<&Arc<Provider>> = last_first
            .filter(|provider| source::is_same(&provider.source, source))
            .collect();
        matching.sort_by_key(|provider| provider.source != source);
        matching.into_iter()
    }

    /// The releases that need no file: one for each major version, the oldest first.
    pub fn built_in(source: &str) -> &'static [Arc<Provider>] {
        built_in::releases(&source::current_name(source))
    }

    /// The sources of the providers that need no file.
    pub fn built_in_sources() -> impl Iterator<Item = &'static str> {
        built_in::sources()
    }

    /// The last release of a built-in major version, if no more will come.
    pub fn last_release(source: &str, major: u64) -> Option<ProviderVersion> {
        built_in::last_release(&source::current_name(source), major)
    }
}

/// One provider of a schema document, in the form that [`Provider::unpack`] reads.
pub fn pack_release(
    source: &str,
    version: ProviderVersion,
    json: &[u8],
) -> Result<Vec<u8>, SchemaError> {
    Ok(packed::encode(&pack_one(source, version, json)?))
}

fn pack_one(
    source: &str,
    version: ProviderVersion,
    json: &[u8],
) -> Result<packed::Packed<'static>, SchemaError> {
    let source = source::from_address(source);
    let providers = document::parse(json)?;
    let (address, schema) = providers
        .iter()
        .find(|(address, _)| source::is_same(&source::from_address(address), &source))
        .ok_or(SchemaError::MissingProvider(source))?;
    pack::pack(address, Some(version), schema)
}

/// For `examples/pack.rs`: gathers the releases of each provider from several schema documents.
#[doc(hidden)]
#[derive(Default)]
pub struct BuiltInPacker(BTreeMap<String, Packer>);

impl BuiltInPacker {
    pub fn add(
        &mut self,
        json: &[u8],
        version_of: impl Fn(&str) -> Option<ProviderVersion>,
    ) -> Result<(), SchemaError> {
        for (address, schema) in document::parse(json)?.iter() {
            let source = source::from_address(address);
            let entry = self.0.entry(source::current_name(&source).into_owned());
            let packer = entry.or_insert_with_key(|source| Packer::new(source.clone()));
            packer.add_release(version_of(address), schema)?;
        }
        Ok(())
    }

    /// The source of each provider, and the contents of its file in `data/`.
    pub fn finish(self) -> Vec<(String, Vec<u8>)> {
        let file = |(source, packer): (String, Packer)| (source, packed::encode(&packer.finish()));
        self.0.into_iter().map(file).collect()
    }
}

/// [`BuiltInPacker`] for a single document.
#[doc(hidden)]
pub fn pack_built_in(
    json: &[u8],
    version_of: impl Fn(&str) -> Option<ProviderVersion>,
) -> Result<Vec<(String, Vec<u8>)>, SchemaError> {
    let mut packer = BuiltInPacker::default();
    packer.add(json, version_of)?;
    Ok(packer.finish())
}
