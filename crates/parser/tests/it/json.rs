use tflint_parser::FileKind;

use crate::dump;

#[track_caller]
fn check(text: &str, expected: &str) {
    let parsed = dump::read(text, FileKind::JsonConfig);
    assert_eq!(dump::errors(&parsed), [""; 0]);
    assert_eq!(dump::body(&parsed.tree, &parsed.tree.body), expected);
}

#[track_caller]
fn check_resource(body: &str, expected: &str) {
    check(
        &format!(r#"{{"resource": {{"t": {{"n": {body}}}}}}}"#),
        &format!("resource:t:n<{expected}>"),
    );
}

#[track_caller]
fn check_error(text: &str, expected: &str) {
    assert_eq!(
        dump::errors(&dump::read(text, FileKind::JsonConfig)),
        [expected]
    );
}

#[test]
fn labels_nest_in_objects_and_arrays() {
    check(
        r#"{"data": {"a": {"x": {}, "y": null}, "b": [{"z": [{}, {}]}]}}"#,
        "data:a:x<> data:b:z<> data:b:z<>",
    );
    check(
        "\u{feff}[{\"locals\": {}},\r\n{\"locals\": [{\"a\": 1}], \"other\": \"${\"}]",
        "other=\"${\" locals<> locals<a=1>",
    );
}

#[test]
fn values() {
    check(
        r#"{"locals": {"a": [-1.50, 1e400, null, true]}}"#,
        "locals<a=[(- 1.50) 1e400 null true]>",
    );
    check(
        r#"{"locals": {"a": "\/\ud83d\ude00\ud800\u0041"}}"#,
        "locals<a=\"/😀\u{fffd}A\">",
    );
    check(
        r#"{"locals": {"a": {"${k}": "x${f(\"y\")}$${"}}}"#,
        r#"locals<a={(interpolation k)=(template "x" f("y") "${")}>"#,
    );
}

#[test]
fn comments() {
    let text = r#"{"//": "top", "locals": {"//": "${", "a": {"//": "kept"}}}"#;
    check(text, r#"locals<a={"//"="kept"}>"#);
    let comments = dump::read(text, FileKind::JsonConfig).tree.comments;
    assert_eq!(
        comments
            .iter()
            .map(|span| &text[span.range()])
            .collect::<Vec<_>>(),
        ["\"top\""]
    );
    check_resource(r#"{"rule": [{"//": "${", "a": 1}]}"#, r#"rule=[{"a"=1}]"#);
}

#[test]
fn literal_strings_and_expressions() {
    check(
        r#"{"variable": {"v": {"type": "list(any)", "default": ["${a}"], "validation": {"condition": "${b}"}}}}"#,
        r#"variable:v<type=list(any) default=["${a}"] validation<condition=(interpolation b)>>"#,
    );
    check(
        r#"{"module": {"m": {"providers": {"a": "b", "a.x": "b.y"}, "depends_on": ["c.d"], "type": "e f"}}}"#,
        r#"module:m<providers={'a=b a.x=b.y} depends_on=[c.d] type="e f">"#,
    );
    check(
        r#"{"terraform": {"required_providers": {"p": {"source": "a/b", "configuration_aliases": ["p.x"]}}}}"#,
        r#"terraform<required_providers<p={"source"="a/b" "configuration_aliases"=[p.x]}>>"#,
    );
    check(
        r#"{"moved": [{"from": "a.b[\"c\"]", "to": "d.e"}]}"#,
        r#"moved<from=a.b["c"] to=d.e>"#,
    );
    check_resource(
        r#"{"to": "a b", "lifecycle": {"ignore_changes": "all"}, "provisioner": [{"p": {"when": "destroy"}}]}"#,
        r#"to="a b" lifecycle<ignore_changes=all> provisioner:p<when=destroy>"#,
    );
}

#[test]
fn dynamic_blocks() {
    check_resource(
        r#"{"outer": [{"dynamic": {"d": {"for_each": [], "iterator": "i", "content": {"a": "${i.key}"}}}}]}"#,
        "outer<dynamic:d<for_each=[] iterator=i content<a=(interpolation i.key)>>>",
    );
    check_resource(
        r#"{"dynamic": true, "tags": {"dynamic": "x"}}"#,
        r#"dynamic=true tags={"dynamic"="x"}"#,
    );
}

#[test]
fn spans_pass_escapes() {
    let text = r#"{"locals": {"a": "\u00e9\n${f(\"x\").b}"}}"#;
    let expected = r#"\"x\" | f(\"x\") | f(\"x\").b | "\u00e9\n${f(\"x\").b}""#;
    assert_eq!(
        dump::spans(text, &dump::read(text, FileKind::JsonConfig).tree),
        expected
    );
}

#[test]
fn variable_values() {
    let parsed = dump::read(
        r#"{"//": "c", "locals": {"${a}": "${"}}"#,
        FileKind::JsonValues,
    );
    assert_eq!(
        dump::body(&parsed.tree, &parsed.tree.body),
        r#"locals={"${a}"="${"}"#
    );
    assert_eq!(
        dump::errors(&dump::read("[]", FileKind::JsonValues)),
        ["1:1 the file must hold one JSON object"]
    );
}

#[test]
fn mistakes() {
    check_error("", "1:1 expected a value, found the end of the file");
    check_error(
        r#"{"a": 1,}"#,
        "1:8 JSON allows no comma after the last item",
    );
    check_error(r#"{"a": 1 "b": 2}"#, "1:9 missing comma before this item");
    check_error(r#"{"a": [1}"#, "1:7 this `[` is never closed");
    check_error(r#"{"a": 01}"#, "1:7 this is not a JSON value");
    check_error("{ // c\n}", "1:3 JSON has no comments");
    check_error(r#"{"variable": {}}"#, "1:14 this `variable` has no label");
    check_error(r#"{"variable": {"v": 1}}"#, "1:20 expected a JSON object");
    check_error(r#"{"locals": {"a": 1, "a": 2}}"#, "1:21 `a` is already set");
    check_error(
        r#"{"locals": {"a": "\n${b"}}"#,
        "1:21 this `${` is never closed",
    );
    check_error(
        r#"{"variable": {"v": {"type": "${any}"}}}"#,
        "1:30 this argument is an expression, not a template",
    );
}
