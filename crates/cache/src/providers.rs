//! Provider schemas in the cache.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use tflint_schemas::Provider;

use crate::request::{ProviderRequest, file_name_part, hash};
use crate::{Cache, Miss, locked, sealed};

impl Cache {
    /// The schema of the release that the request selected when it was fetched.
    pub fn provider(&self, request: &ProviderRequest) -> Result<Arc<Provider>, Miss> {
        let name = self.entry_name(&request.key())?;
        self.schema(&name).ok_or(Miss::Damaged)
    }

    pub fn has_schema(&self, source: &str, version: &str) -> bool {
        self.schema(&schema_name(source, version)).is_some()
    }

    /// `packed` is from [`tflint_schemas::pack_release`].
    pub fn store_schema(&self, source: &str, version: &str, packed: &[u8]) -> io::Result<()> {
        self.write_sealed(&self.schema_path(&schema_name(source, version)), packed)
    }

    /// Records that the request selects a release whose schema is stored.
    pub fn select_release(&self, request: &ProviderRequest, version: &str) -> io::Result<()> {
        self.record_entry(&request.key(), &schema_name(&request.source, version))
    }

    fn schema(&self, name: &str) -> Option<Arc<Provider>> {
        let mut schemas = locked(&self.schemas);
        if let Some(known) = schemas.get(name) {
            return Some(known.clone());
        }
        let provider = Provider::unpack(&sealed::read(&self.schema_path(name)).ok()?)?;
        schemas.insert(name.to_owned(), provider.clone());
        Some(provider)
    }

    fn schema_path(&self, name: &str) -> PathBuf {
        self.directory.join("schemas").join(name)
    }
}

fn schema_name(source: &str, version: &str) -> String {
    let full_name = format!("{source} {version}");
    format!(
        "{}-{}",
        file_name_part(&full_name),
        hash(full_name.as_bytes())
    )
}
