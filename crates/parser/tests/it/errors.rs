use tflint_parser::{FileKind, MAX_ERRORS, parse};

use crate::dump;

/// The mistake is in a block of its own, between two that must survive it.
#[track_caller]
fn check(broken: &str, expected: &str) {
    for line_break in ["\n", "\r\n"] {
        let text =
            format!("locals {{ a = 1 }}\n{broken}\n\n# c\noutput \"o\" {{\n  value = \"x\"\n}}\n");
        let parsed = dump::read(&text.replace('\n', line_break), FileKind::Native);
        assert_eq!(dump::errors(&parsed), [expected]);
        assert_eq!(
            dump::body(&parsed.tree, &parsed.tree.body),
            "locals<a=1> output:o<value=\"x\">"
        );
        assert_eq!(parsed.tree.expr_count(), 2);
    }
}

#[track_caller]
fn check_value(value: &str, expected: &str) {
    check(&format!("locals {{\n  b = {value}\n  c = 1\n}}"), expected);
}

#[track_caller]
fn check_file(text: &str, errors: &[&str], body: &str) {
    let parsed = dump::read(text, FileKind::Native);
    assert_eq!(dump::errors(&parsed), errors);
    assert_eq!(dump::body(&parsed.tree, &parsed.tree.body), body);
}

#[test]
fn unclosed_brackets() {
    check("locals {\n  b = 1", "2:8 this `{` is never closed");
    check("locals {", "2:8 this `{` is never closed");
    check(
        "data a b {\n  one {\n    x = 1\n\n  two {\n  }\n}",
        "3:7 this `{` is never closed",
    );
    check_value("{\n    x = 1", "3:7 this `{` is never closed");
    check_value("[1, 2", "3:7 this `[` is never closed");
    check_value("merge({\n    x = 1\n  }", "3:12 this `(` is never closed");
    check_value("f(g(1)", "3:8 this `(` is never closed");
    check_value("[1, 2)", "3:12 expected `,` or `]`, found `)`");
}

#[test]
fn unclosed_text() {
    check_value("[\"x]", "3:8 this string is not closed on its line");
    check_value("\"${a\"", "3:8 this `${` is never closed");
    check_value(
        "<<E\n\r E",
        "4:1 this carriage return has no line feed after it",
    );
    check_value("<<E\n  x", "3:7 this heredoc is never closed");
    check_value("<<E\n  ${a\n  x\n  E", "4:3 this `${` is never closed");
    check_value("\"%{ for x in y }\"", "3:8 this `for` is never closed");
    check_value("\"a\nb\"", "3:7 this string is not closed on its line");
    check(
        "output \"a\nb\" {\n  value = 1\n}",
        "2:8 this string is not closed on its line",
    );
}

#[test]
fn half_typed_blocks() {
    check("resource", "2:1 expected `=` or `{` after this name");
    check(
        "resource \"a\" \"",
        "2:14 this string is not closed on its line",
    );
    check(
        "resource \"a\" \"b\"\n  x = 1\n}",
        "2:1 expected `{` after this block header",
    );
    check(
        "locals\n{\n  x = 1\n}",
        "2:1 a block's `{` must be on the line of its header",
    );
    check(
        "locals {\n  x = var.",
        "3:11 expected an attribute's name after `.`, found the end of the line",
    );
    check("locals {\n  x = f(", "3:8 this `(` is never closed");
    check(
        "locals {\nx = 1 1\ny = 2\nz {\n}\n}",
        "3:7 expected the end of the line, found a number",
    );
    check(
        "locals {\n  x = ;\n  y = <<E\nlocals {\nE\n}",
        "3:7 unexpected semicolon",
    );
    check("}", "2:1 this `}` closes nothing");
}

#[test]
fn habits_from_other_languages() {
    check_value("[\n    1\n    2\n  ]", "5:5 missing comma before this item");
    check_value("'x'", "3:7 a string cannot be in single quotes");
    check_value("“x”", "3:7 this is a curly quote");
    check_value("1;", "3:8 unexpected semicolon");
    check_value("\u{a0}1", "3:7 this is a non-breaking space (U+00A0)");
    check_value("${a}", "3:7 `${` works only inside a string");
    check_value("a &&\n    b", "3:9 the line ends after `&&`");
    check_value("a\n    ? 1 : 2", "4:5 a line cannot start with `?`");
    check_value(
        "{\n    x = a\n      || b\n  }",
        "5:7 a line cannot start with `||`",
    );
    check_value("a ? 1", "3:12 this conditional has no `:`");
    check_value("1\n  b = 2", "4:3 `b` is already set");
    check_value("1e99999999999", "3:7 this is not a valid number");
}

#[test]
fn top_level_attributes() {
    check_file(
        "a = [1,\nb = 2\nc = 3\n",
        &["1:5 this `[` is never closed"],
        "b=2 c=3",
    );
    check_file(
        "a = {\n  x = 1\nb = {\n  y = 2\n}\n",
        &["1:5 this `{` is never closed"],
        "b={'y=2}",
    );
    check_file(
        "a = {\nx = 1 1\ny = 2\n}\nb = 2",
        &["2:7 missing comma before this item"],
        "b=2",
    );
    check_file(
        "a = 1\na = 2\nb =\nc = 3",
        &["2:1 `a` is already set", "3:3 missing value after `=`"],
        "a=1 c=3",
    );
}

#[test]
fn errors_are_capped() {
    assert_eq!(
        dump::read(&"a = ;\n".repeat(1000), FileKind::Native)
            .tree
            .errors
            .len(),
        MAX_ERRORS
    );
}

#[test]
fn encodings() {
    let errors = |bytes: Vec<u8>, kind| dump::errors(&parse(bytes, kind));
    for kind in [FileKind::Native, FileKind::JsonConfig] {
        for text in ["\u{feff}a = 1\n", "a = 1\n"] {
            for order in [u16::to_le_bytes, u16::to_be_bytes] {
                let bytes = text.encode_utf16().flat_map(order).collect();
                assert_eq!(errors(bytes, kind), ["1:1 the file is encoded as UTF-16"]);
            }
        }
        assert_eq!(
            errors((0..=255).collect(), kind),
            ["1:1 the file is binary, not text"]
        );
    }
    assert_eq!(
        errors(b"# \xe9\na = \"\xe9\"\n".into(), FileKind::Native),
        ["2:6 this byte is not valid UTF-8"]
    );
}
