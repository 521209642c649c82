//! The output of `terraform providers schema -json`, without what types do not need.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value as Json;
use serde_json::error::Category;

use crate::error::SchemaError;
use crate::model::Nesting;

/// Keeps every offset of the packed form within 32 bits. The largest providers take about 20 MiB each.
pub const MAX_BYTES: usize = 512 << 20;

/// A JSON object, sorted by name. Most have few entries, and as maps they would take several times the memory.
#[derive(Deserialize)]
#[serde(from = "BTreeMap<String, T>")]
pub struct Named<T>(Vec<(String, T)>);

impl<T> Named<T> {
    pub fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        self.0.iter().map(|(name, item)| (name.as_str(), item))
    }
}

impl<T> Default for Named<T> {
    fn default() -> Self {
        Named(Vec::new())
    }
}

impl<T> From<BTreeMap<String, T>> for Named<T> {
    fn from(map: BTreeMap<String, T>) -> Self {
        let mut entries = Vec::with_capacity(map.len());
        entries.extend(map);
        Named(entries)
    }
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `provider_schemas`")]
struct Document {
    #[serde(default)]
    provider_schemas: Named<Provider>,
    format_version: Option<String>,
}

#[derive(Deserialize)]
struct Header {
    format_version: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "the schemas of a provider")]
pub struct Provider {
    pub provider: Option<Schema>,
    pub resource_schemas: Named<Schema>,
    pub data_source_schemas: Named<Schema>,
    pub ephemeral_resource_schemas: Named<Schema>,
    pub action_schemas: Named<Schema>,
    pub functions: Named<Function>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object with a `block`")]
pub struct Schema {
    pub block: Block,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a block")]
pub struct Block {
    pub attributes: Named<Attribute>,
    pub block_types: Named<BlockType>,
    pub deprecated: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an attribute")]
pub struct Attribute {
    pub r#type: Json,
    pub nested_type: Option<NestedType>,
    pub required: bool,
    pub optional: bool,
    pub computed: bool,
    pub sensitive: bool,
    pub write_only: bool,
    pub deprecated: bool,
}

#[derive(Deserialize)]
#[serde(expecting = "a nested type")]
pub struct NestedType {
    pub nesting_mode: Nesting,
    #[serde(default)]
    pub attributes: Named<Attribute>,
}

#[derive(Deserialize)]
#[serde(expecting = "a nested block")]
pub struct BlockType {
    pub nesting_mode: Nesting,
    #[serde(default)]
    pub block: Block,
    #[serde(default)]
    pub min_items: u32,
    /// Zero is no limit.
    #[serde(default)]
    pub max_items: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a function")]
pub struct Function {
    pub parameters: Vec<Parameter>,
    pub variadic_parameter: Option<Parameter>,
    pub return_type: Json,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a parameter")]
pub struct Parameter {
    pub name: String,
    pub r#type: Json,
    pub is_nullable: bool,
}

/// The providers by address. The JSON parser's own limit on nesting bounds every walk over them.
pub fn parse(bytes: &[u8]) -> Result<Named<Provider>, SchemaError> {
    if bytes.len() > MAX_BYTES {
        return Err(SchemaError::TooLarge);
    }
    let text = as_utf8(bytes)?;
    if text.trim_ascii().is_empty() {
        return Err(SchemaError::Empty);
    }
    let document: Document =
        serde_json::from_slice(&text).map_err(|error| explain(error, &text))?;
    if document.provider_schemas.0.is_empty() {
        return Err(SchemaError::NoProviders);
    }
    unsupported(document.format_version).map_or(Ok(document.provider_schemas), Err)
}

fn explain(error: serde_json::Error, text: &[u8]) -> SchemaError {
    match error.classify() {
        Category::Eof => SchemaError::Truncated,
        Category::Syntax | Category::Io => SchemaError::NotJson(error),
        Category::Data => (serde_json::from_slice(text).ok())
            .and_then(|header: Header| unsupported(header.format_version))
            .unwrap_or(SchemaError::NotSchema(error)),
    }
}

fn unsupported(format_version: Option<String>) -> Option<SchemaError> {
    format_version
        .filter(|it| !matches!(it.split('.').next(), Some("0" | "1")))
        .map(SchemaError::UnsupportedFormat)
}

/// Windows PowerShell's `>` writes UTF-16.
fn as_utf8(bytes: &[u8]) -> Result<Cow<'_, [u8]>, SchemaError> {
    match bytes {
        [0xEF, 0xBB, 0xBF, rest @ ..] => Ok(rest.into()),
        [0xFF, 0xFE, rest @ ..] => from_utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => from_utf16(rest, u16::from_be_bytes),
        [b'{', 0, ..] => from_utf16(bytes, u16::from_le_bytes),
        [0, b'{', ..] => from_utf16(bytes, u16::from_be_bytes),
        _ => Ok(bytes.into()),
    }
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'static, [u8]>, SchemaError> {
    let (pairs, []) = bytes.as_chunks() else {
        return Err(SchemaError::BrokenUtf16);
    };
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    text.map(|text| text.into_bytes().into())
        .map_err(|_| SchemaError::BrokenUtf16)
}
