mod built_in;
mod files;
mod values;

use serde_json::{Value as Json, json};
use tflint_schemas::{Block, Kind, Schemas};

/// Schemas in which `acme/test` has the one resource `test_thing`.
fn with_block(block: Json) -> Schemas {
    let mut schemas = Schemas::default();
    schemas
        .add_json(document("registry.terraform.io/acme/test", block).as_bytes())
        .unwrap();
    schemas
}

fn document(address: &str, block: Json) -> String {
    let provider =
        json!({ "resource_schemas": { "test_thing": { "version": 0, "block": block } } });
    json!({ "format_version": "1.0", "provider_schemas": { address: provider } }).to_string()
}

fn thing(schemas: &Schemas) -> &Block {
    resource(schemas, "acme/test", "test_thing")
}

fn resource<'a>(schemas: &'a Schemas, source: &str, name: &str) -> &'a Block {
    schemas
        .provider(source)
        .unwrap()
        .block(Kind::Resource, name)
        .unwrap()
}

/// A line for each attribute and block, with what they hold indented below.
fn outline(block: &Block) -> Vec<String> {
    let indented = |block| outline(block).into_iter().map(|line| format!("  {line}"));
    let mut lines = Vec::new();
    for it in &block.attributes {
        lines.push(format!("{}: {:?} {}", it.name, it.usage, it.ty));
        lines.extend(it.as_block.as_deref().into_iter().flat_map(indented));
    }
    for it in &block.blocks {
        let max = it.max_items.map(|max| max.to_string()).unwrap_or_default();
        lines.push(format!(
            "{} {:?} {}..{max}",
            it.name, it.nesting, it.min_items
        ));
        lines.extend(indented(&it.block));
    }
    lines
}
