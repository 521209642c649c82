use serde_json::json;
use tflint_schemas::{Kind, Schemas};

use crate::{document, outline, resource, thing, with_block};

fn with_attribute(address: &str, name: &str) -> String {
    document(
        address,
        json!({ "attributes": { name: { "type": "string", "optional": true } } }),
    )
}

fn error(bytes: impl AsRef<[u8]>) -> String {
    Schemas::default()
        .add_json(bytes.as_ref())
        .unwrap_err()
        .to_string()
}

#[test]
fn attributes_and_blocks() {
    let schemas = with_block(json!({
        "description": "ignored",
        "attributes": {
            "name": { "type": "string", "required": true, "sensitive": true },
            "id": { "type": "number", "computed": true },
            "tags": { "type": ["map", "bool"], "optional": true, "computed": true },
            "pair": { "type": ["tuple", ["string", "dynamic"]], "optional": true },
        },
        "block_types": {
            "rule": { "nesting_mode": "set", "min_items": 1, "max_items": 3, "block": {
                "block_types": { "empty": { "nesting_mode": "single" } },
            } },
            "by_key": { "nesting_mode": "map", "max_items": 0, "block": {} },
        },
    }));
    assert_eq!(
        outline(thing(&schemas)),
        [
            "id: ReadOnly number",
            "name: Required string",
            "pair: Optional tuple([string, any])",
            "tags: Optional map(bool)",
            "by_key Map 0..",
            "rule Set 1..3",
            "  empty Single 0..",
        ]
    );
}

#[test]
fn nested_types_become_objects_with_optional_attributes() {
    let object = "object({ a = string, b = optional(object({ c = optional(bool) })) })";
    for (mode, expected) in [
        ("single", object.to_owned()),
        ("list", format!("list({object})")),
        ("set", format!("set({object})")),
        ("map", format!("map({object})")),
    ] {
        let inner = json!({ "nesting_mode": "single", "attributes": { "c": { "type": "bool", "computed": true } } });
        let attributes = json!({
            "a": { "type": "string", "required": true },
            "b": { "nested_type": inner, "optional": true },
        });
        let nested = json!({ "nested_type": { "nesting_mode": mode, "attributes": attributes }, "required": true });
        let schemas = with_block(json!({ "attributes": { "x": nested } }));
        assert_eq!(
            outline(thing(&schemas)),
            [format!("x: Required {expected}")]
        );
    }
}

#[test]
fn lists_and_sets_of_objects_may_be_blocks_at_any_depth() {
    let ty = json!(["set", ["object", { "port": "number", "peer": ["list", ["object", { "id": "string" }]] }]]);
    let schemas = with_block(json!({ "attributes": { "rule": { "type": ty, "optional": true } } }));
    assert_eq!(
        outline(thing(&schemas)),
        [
            "rule: Optional set(object({ peer = list(object({ id = string })), port = number }))",
            "  peer: Optional list(object({ id = string }))",
            "    id: Optional string",
            "  port: Optional number",
        ]
    );
}

#[test]
fn one_modern_attribute_ends_attributes_as_blocks_in_the_whole_resource() {
    let object = json!(["object", { "a": "string" }]);
    let rule = json!({ "type": ["list", object], "optional": true });
    for (other, as_blocks) in [
        (json!({ "type": "dynamic" }), true),
        (json!({ "type": ["map", ["list", "string"]] }), true),
        (json!({ "type": ["set", object] }), true),
        (json!({ "type": object }), false),
        (json!({ "type": ["tuple", []] }), false),
        (json!({ "type": ["map", object] }), false),
        (json!({ "type": ["list", ["list", object]] }), false),
        (json!({ "nested_type": { "nesting_mode": "list" } }), false),
    ] {
        let schemas = with_block(json!({
            "attributes": { "rule": rule },
            "block_types": {
                "left": { "nesting_mode": "list", "block": { "attributes": { "rule": rule } } },
                "right": { "nesting_mode": "list", "block": { "attributes": { "other": other } } },
            },
        }));
        for block in [
            thing(&schemas),
            &thing(&schemas).nested("left").unwrap().block,
        ] {
            assert_eq!(
                block.attribute("rule").unwrap().as_block.is_some(),
                as_blocks,
                "{other}"
            );
        }
    }
}

#[test]
fn functions_and_configuration() {
    let json = json!({ "provider_schemas": { "acme/test": {
        "provider": { "block": { "attributes": { "token": { "type": "string", "required": true } } } },
        "functions": { "sum": {
            "return_type": "number",
            "parameters": [{ "name": "start", "type": "number" }],
            "variadic_parameter": { "name": "more", "type": ["list", "number"], "is_nullable": true },
        } },
    } } });
    let mut schemas = Schemas::default();
    schemas.add_json(json.to_string().as_bytes()).unwrap();
    let provider = schemas.provider("acme/test").unwrap();
    assert_eq!(
        outline(provider.configuration().unwrap()),
        ["token: Required string"]
    );
    assert_eq!(provider.function_names().collect::<Vec<_>>(), ["sum"]);
    let sum = provider.function("sum").unwrap();
    let write = |it: &tflint_schemas::Parameter| format!("{} {} {}", it.name, it.ty, it.nullable);
    assert_eq!(
        sum.parameters.iter().map(write).collect::<Vec<_>>(),
        ["start number false"]
    );
    assert_eq!(
        write(sum.variadic.as_ref().unwrap()),
        "more list(number) true"
    );
    assert_eq!(sum.result.to_string(), "number");
}

#[test]
fn a_file_replaces_the_built_in_provider_under_any_of_its_names() {
    for (address, source) in [
        ("registry.terraform.io/hashicorp/aws", "hashicorp/aws"),
        ("registry.opentofu.org/hashicorp/aws", "hashicorp/aws"),
        ("registry.opentofu.org/opentofu/aws", "hashicorp/aws"),
        ("registry.terraform.io/hashicorp/aws", "opentofu/aws"),
        (
            "registry.terraform.io/hashicorp/github",
            "integrations/github",
        ),
        ("registry.terraform.io/-/aws", "hashicorp/aws"),
        ("aws", "hashicorp/aws"),
        (
            "terraform.io/builtin/terraform",
            "terraform.io/builtin/terraform",
        ),
        ("Example.com/Acme/test", "example.com/acme/test"),
    ] {
        let mut schemas = Schemas::default();
        schemas
            .add_json(with_attribute(address, "a").as_bytes())
            .unwrap();
        let provider = schemas.provider(source).expect(address);
        assert_eq!(provider.version, None);
        assert_eq!(
            provider.type_names(Kind::Resource).collect::<Vec<_>>(),
            ["test_thing"],
            "{address}"
        );
        assert!(
            schemas
                .provider("hashicorp/random")
                .unwrap()
                .version
                .is_some()
        );
    }
}

#[test]
fn the_exact_name_wins_and_then_the_last_file() {
    let mut schemas = Schemas::default();
    for (address, name) in [
        ("hashicorp/github", "a"),
        ("hashicorp/github", "b"),
        ("integrations/github", "c"),
    ] {
        schemas
            .add_json(with_attribute(address, name).as_bytes())
            .unwrap();
    }
    assert_eq!(
        outline(resource(&schemas, "hashicorp/github", "test_thing")),
        ["b: Optional string"]
    );
    assert_eq!(
        outline(resource(&schemas, "integrations/github", "test_thing")),
        ["c: Optional string"]
    );
}

#[test]
fn every_encoding_gives_the_same_schema() {
    let plain = with_attribute("acme/test", "größe") + "\r\n";
    let marked = format!("\u{feff}{plain}");
    for text in [&plain, &marked] {
        let utf16 =
            |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
        for bytes in [
            text.clone().into_bytes(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
        ] {
            let mut schemas = Schemas::default();
            schemas.add_json(&bytes).unwrap();
            assert_eq!(outline(thing(&schemas)), ["größe: Optional string"]);
        }
    }
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let good = with_attribute("acme/test", "a");
    let attribute = |it| document("acme/test", json!({ "attributes": { "a": it } }));
    let nested = |it| document("acme/test", json!({ "block_types": { "b": it } }));
    let deep = format!(
        "{}\"string\"{}",
        "[\"list\",".repeat(10_000),
        "]".repeat(10_000)
    );
    for (text, expected) in [
        ("", "the file is empty"),
        ("\u{feff} \r\n", "the file is empty"),
        (&good[..good.len() / 2], "the file is cut off"),
        (
            "Error: Inconsistent dependency lock file",
            "cannot be read as JSON: expected value at line 1 column 1",
        ),
        (
            &good.repeat(2),
            "cannot be read as JSON: trailing characters",
        ),
        (
            &good.replace("\"string\"", &deep),
            "cannot be read as JSON: recursion limit exceeded",
        ),
        ("[]", "expected an object with `provider_schemas`"),
        (
            "null",
            "is not the output of `terraform providers schema -json`: invalid type: null",
        ),
        (r#"{"format_version": "1.0"}"#, "has no `provider_schemas`"),
        (
            r#"{"format_version": "1.2", "planned_values": {}}"#,
            "has no `provider_schemas`",
        ),
        (
            r#"{"provider_schemas": {"a/b": 1}}"#,
            "expected the schemas of a provider at line 1",
        ),
        (
            &good.replace("\"1.0\"", "\"2.0\""),
            "has `format_version` \"2.0\"",
        ),
        (
            r#"{"format_version": "2.0", "provider_schemas": []}"#,
            "has `format_version` \"2.0\"",
        ),
        (
            &attribute(json!({ "type": "text" })),
            "the type of acme/test > test_thing > a is missing or invalid",
        ),
        (
            &attribute(json!({ "optional": true })),
            "the type of acme/test > test_thing > a is missing or invalid",
        ),
        (
            &attribute(json!({ "type": "bool", "required": "yes" })),
            "expected a boolean",
        ),
        (
            &nested(json!({ "block": {} })),
            "missing field `nesting_mode`",
        ),
        (
            &nested(json!({ "nesting_mode": "heap" })),
            "unknown variant `heap`",
        ),
        (
            &nested(json!({ "nesting_mode": "list", "min_items": -1 })),
            "integer `-1`",
        ),
        (
            r#"{"provider_schemas": {"a/b": {"functions": {"f": {}}}}}"#,
            "the type of a/b > f is missing or invalid",
        ),
    ] {
        assert!(
            error(text).contains(expected),
            "expected {expected:?}, got {:?}",
            error(text)
        );
    }
    for bytes in [&b"\xFF\xFE{"[..], b"\xFF\xFE\x00\xD8{\x00"] {
        assert_eq!(
            error(bytes),
            "the file starts as UTF-16 but is not valid UTF-16"
        );
    }
    assert!(error(b"\x1F\x8B\x08\x00").starts_with("the file cannot be read as JSON"));
    assert_eq!(
        error(vec![0; (512 << 20) + 1]),
        "the file is larger than 512 MiB"
    );
}

#[test]
fn nothing_of_a_bad_file_is_added() {
    let json = r#"{"provider_schemas": {"a/good": {}, "b/bad": {"functions": {"f": {}}}}}"#;
    let mut schemas = Schemas::default();
    assert!(schemas.add_json(json.as_bytes()).is_err());
    assert!(schemas.provider("a/good").is_none());
}
