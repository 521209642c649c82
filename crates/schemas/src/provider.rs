//! The schemas of one release of a provider, decoded as they are asked for.

use std::fmt;
use std::sync::Arc;

use smol_str::SmolStr;

use crate::decoder::{Cache, Decoder};
use crate::model::{Block, Function, Kind, Parameter, ProviderVersion};
use crate::packed::{BlockId, FunctionRecord, Packed, ParameterRecord, ReleaseRecord};

pub struct Provider {
    pub source: SmolStr,
    /// `None` for a user's file that is given for every version, and for Terraform's own provider.
    pub version: Option<ProviderVersion>,
    release: ReleaseRecord<'static>,
    decoder: Arc<Decoder>,
    functions: Cache<Function>,
}

impl Provider {
    /// Reads what [`crate::pack_release`] wrote. The caller has made sure that the bytes are unchanged.
    pub fn unpack(bytes: &[u8]) -> Option<Arc<Provider>> {
        let packed: Packed = postcard::from_bytes(bytes).ok()?;
        Provider::releases_of(packed.into_owned()).pop()
    }

    pub(crate) fn releases_of(packed: Packed<'static>) -> Vec<Arc<Provider>> {
        let source = SmolStr::new(&packed.source);
        let decoder = Arc::new(Decoder::new(packed.records));
        let provider = |release: ReleaseRecord<'static>| {
            Arc::new(Provider {
                source: source.clone(),
                version: release.version,
                functions: Cache::new(release.functions.len()),
                decoder: decoder.clone(),
                release,
            })
        };
        packed.releases.into_iter().map(provider).collect()
    }

    pub fn block(&self, kind: Kind, type_name: &str) -> Option<&Arc<Block>> {
        let table = &self.release.kinds[kind as usize];
        let (_, id): (&str, BlockId) = table.get(table.find(type_name)?)?;
        self.decoder.block_at(id)
    }

    /// Decodes nothing.
    pub fn has_type(&self, kind: Kind, type_name: &str) -> bool {
        self.release.kinds[kind as usize].find(type_name).is_some()
    }

    /// In sorted order.
    pub fn type_names(&self, kind: Kind) -> impl Iterator<Item = &str> {
        self.release.kinds[kind as usize].names()
    }

    /// The body of a `provider` block.
    pub fn configuration(&self) -> Option<&Block> {
        let block = self.decoder.block_at(self.release.configuration?)?;
        Some(block)
    }

    pub fn function(&self, name: &str) -> Option<&Function> {
        let index = self.release.functions.find(name)?;
        self.functions.get(index, || {
            let (_, record): (&str, FunctionRecord) = self.release.functions.get(index)?;
            let parameter = |record: &ParameterRecord| {
                Some(Parameter {
                    name: self.decoder.name(record.name)?,
                    ty: self.decoder.ty(record.ty)?,
                    nullable: record.nullable,
                })
            };
            let parameters = record.parameters.iter().map(parameter);
            Some(Function {
                parameters: parameters.collect::<Option<_>>()?,
                variadic: record.variadic.as_ref().and_then(parameter),
                result: self.decoder.ty(record.result)?,
            })
        })
    }

    /// In sorted order.
    pub fn function_names(&self) -> impl Iterator<Item = &str> {
        self.release.functions.names()
    }
}

impl fmt::Debug for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Provider")
            .field("source", &self.source)
            .field("version", &self.version)
            .finish_non_exhaustive()
    }
}
