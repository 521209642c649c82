use serde_json::{Value as Json, json};
use tflint_schemas::Schemas;
use tflint_types::{MappingKinds, Reason, SequenceKinds, Shape, Value};

use crate::{resource, thing, with_block};

/// Follows attribute names, and `*` to an element.
fn at<'a>(value: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(value, |value, step| {
        match (step, value.as_sequence(), value.as_mapping()) {
            ("*", Some(sequence), _) => sequence.element().unwrap(),
            ("*", _, Some(mapping)) => mapping.element().unwrap(),
            (name, _, mapping) => &mapping.and_then(|it| it.field(name)).expect(path).value,
        }
    })
}

/// The type, and `?` if the value may be null.
fn describe(value: &Value) -> String {
    format!(
        "{}{}",
        value.ty(),
        if value.may_be_null() { "?" } else { "" }
    )
}

fn nested(mode: &str, ty: &str) -> Json {
    json!({ "nesting_mode": mode, "block": { "attributes": { "a": { "type": ty, "required": true } } } })
}

#[test]
fn attributes_and_blocks_are_declared_fields() {
    let options = json!({ "nesting_mode": "list", "attributes": { "a": { "type": "bool", "optional": true } } });
    let schemas = with_block(json!({
        "attributes": {
            "name": { "type": "string", "required": true },
            "password": { "type": "string", "required": true, "write_only": true },
            "ids": { "type": ["set", "number"], "computed": true },
            "anything": { "type": "dynamic", "optional": true },
            "options": { "nested_type": options, "optional": true },
        },
        "block_types": {
            "single": nested("single", "string"),
            "group": nested("group", "string"),
            "list": nested("list", "string"),
            "set": nested("set", "string"),
            "map": nested("map", "string"),
        },
    }));
    let value = thing(&schemas).value();
    assert!(value.as_mapping().unwrap().is_declared());
    for (path, expected) in [
        ("name", "string"),
        ("password", "string?"),
        ("ids", "set(number)?"),
        ("options", "list(object({ a = bool }))?"),
        ("single", "object({ a = string })?"),
        ("group", "object({ a = string })"),
        ("list", "list(object({ a = string }))"),
        ("list.*", "object({ a = string })"),
        ("list.*.a", "string"),
        ("set", "set(object({ a = string }))"),
        ("map", "map(object({ a = string }))"),
    ] {
        assert_eq!(describe(at(value, path)), expected, "{path}");
    }
    assert!(matches!(
        at(value, "anything").shape,
        Shape::Unknown(Reason::NoSchema)
    ));
    assert_eq!(at(value, "list").as_sequence().unwrap().known_len(), None);
}

#[test]
fn blocks_with_dynamic_types_have_no_certain_kind() {
    let outer = json!({ "nesting_mode": "list", "block": { "block_types": { "map": nested("map", "dynamic") } } });
    let schemas = with_block(json!({ "block_types": { "list": outer } }));
    let value = thing(&schemas).value();
    assert_eq!(
        at(value, "list").as_sequence().unwrap().kinds,
        SequenceKinds::LIST | SequenceKinds::TUPLE
    );
    assert_eq!(
        at(value, "list.*.map").as_mapping().unwrap().kinds,
        MappingKinds::MAP | MappingKinds::OBJECT
    );
}

#[test]
fn an_open_value_keeps_the_types_and_allows_more_attributes() {
    let schemas = Schemas::default();
    let group = resource(&schemas, "hashicorp/aws", "aws_security_group");
    for (value, open) in [(group.value(), false), (group.open_value(), true)] {
        for object in [value, at(value, "timeouts"), at(value, "ingress.*")] {
            assert_eq!(
                object
                    .as_mapping()
                    .unwrap()
                    .rest
                    .as_ref()
                    .map(|it| it.value.is_unknown()),
                open.then_some(true)
            );
        }
        assert_eq!(
            at(value, "ingress").as_sequence().unwrap().kinds,
            SequenceKinds::SET
        );
        assert_eq!(
            describe(at(value, "ingress.*.cidr_blocks")),
            "list(string)?"
        );
        assert_eq!(describe(at(value, "tags")), "map(string)?");
    }
}

#[test]
fn a_giant_resource_keeps_its_upper_levels() {
    let schemas = Schemas::default();
    let acl = resource(&schemas, "hashicorp/aws", "aws_wafv2_web_acl");
    assert_eq!(describe(at(acl.value(), "arn")), "string?");
    assert_eq!(
        describe(at(acl.value(), "rule.*.visibility_config.*.metric_name")),
        "string"
    );

    let mut statement = at(acl.value(), "rule.*.statement.*");
    while !statement.is_unknown() {
        let list = at(statement, "and_statement.*");
        statement = if list.is_unknown() {
            list
        } else {
            at(list, "statement.*")
        };
    }
    assert!(matches!(statement.shape, Shape::Unknown(Reason::NoSchema)));
}

#[test]
fn a_giant_attribute_is_cut_off_too() {
    let wide = |ty: Json| {
        json!([
            "object",
            (0..50)
                .map(|index| (format!("a{index}"), ty.clone()))
                .collect::<Json>()
        ])
    };
    let schemas = with_block(
        json!({ "attributes": { "x": { "type": ["list", wide(wide(json!("bool")))] } } }),
    );
    assert!(at(thing(&schemas).value(), "x.*.a0").is_unknown());
}

#[test]
fn the_deepest_readable_blocks_fit_the_stack_and_the_limits() {
    let wrap =
        |block, _| json!({ "block_types": { "b": { "nesting_mode": "list", "block": block } } });
    let schemas = with_block((0..40).fold(json!({}), wrap));
    assert_eq!(
        describe(at(thing(&schemas).value(), &["b.*"; 40].join("."))),
        "object({})"
    );
}
