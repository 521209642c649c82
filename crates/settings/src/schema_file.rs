//! A schema file that a flag or the configuration names.

use std::path::{Path, PathBuf};

use tflint_module::{Version, normalize};
use tflint_report::RunError;
use tflint_schemas::Schemas;

use crate::read_text;

const MAX_SCHEMA_BYTES: u64 = 512 << 20;

pub(crate) struct SchemaFile {
    pub path: PathBuf,
    /// The source and version of the one provider that it is given for.
    release: Option<(String, Version)>,
}

impl SchemaFile {
    /// `written` is `FILE` or `SOURCE@VERSION=FILE`, and a relative file starts at `base`.
    pub fn new(written: &Path, base: &Path) -> SchemaFile {
        let with_release = || {
            let (release, file) = written.to_str()?.split_once('=')?;
            let (source, version) = release.split_once('@')?;
            Some(SchemaFile {
                path: normalize(&base.join(file)),
                release: Some((source.to_owned(), Version::parse(version)?)),
            })
        };
        let whole = normalize(&base.join(written));
        let named = with_release().filter(|_| !whole.exists());
        named.unwrap_or(SchemaFile {
            path: whole,
            release: None,
        })
    }

    pub fn add_to(&self, schemas: &mut Schemas) -> Result<(), RunError> {
        let text = read_text(&self.path, "provider schema", MAX_SCHEMA_BYTES)?;
        let added = match &self.release {
            Some((source, version)) => {
                let version = (version.major, version.minor, version.patch);
                schemas.add_release(source, version, text.as_bytes())
            }
            None => schemas.add_json(text.as_bytes()),
        };
        added.map_err(|error| RunError::at(&self.path, error.to_string()))
    }
}
