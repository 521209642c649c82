use tflint_parser::{FileKind, is_identifier, parse_expression, parse_floor, parse_template};

use crate::dump;

#[track_caller]
fn check(source: &str, expected: &str) {
    let parsed = dump::read(&format!("a = {source}\n"), FileKind::Native);
    assert_eq!(dump::errors(&parsed), [""; 0]);
    assert_eq!(
        dump::expr(&parsed.tree, parsed.tree.body.attributes[0].value),
        expected
    );
}

#[track_caller]
fn check_spans(source: &str, expected: &str) {
    assert_eq!(dump::spans(source, &parse_expression(source).0), expected);
}

#[test]
fn bodies() {
    let parsed = dump::read(
        "\u{feff}x = 1\r\nr \"a b\" c {\r\n  for = 2\n  n { y = 3 }\n  e {}\n}",
        FileKind::Native,
    );
    assert_eq!(
        dump::body(&parsed.tree, &parsed.tree.body),
        "x=1 r:a b:c<for=2 n<y=3> e<>>"
    );
    let block = &parsed.tree.body.blocks[0];
    assert_eq!(&parsed.text[block.header().range()], "r \"a b\" c");
    assert_eq!(block.span.end as usize, parsed.text.len());
}

#[test]
fn comments() {
    let parsed = dump::read(
        "# a\r\nx = [ // b\n \"# no ${1 /* c */}\"] /* d\n*/ #",
        FileKind::Native,
    );
    let comments: Vec<_> = parsed
        .tree
        .comments
        .iter()
        .map(|span| &parsed.text[span.range()])
        .collect();
    assert_eq!(comments, ["# a", "// b", "/* c */", "/* d\n*/", "#"]);
}

#[test]
fn operators() {
    check("1 + 20 * 300", "(+ 1 (* 20 300))");
    check("a || b && !c == -d", "(|| a (&& b (== (! c) (- d))))");
    check(
        "a ? b ? 1 : 2 : c ? 3 : \"x\"",
        "(? a (? b 1 2) (? c 3 \"x\"))",
    );
    check("-1[*]", "(- (splat 1 item))");
    check(
        "[a-1, a -1, 1-1, \"a\"-1, []-1, a.0-1]",
        "[a-1 (- a 1) (- 1 1) (- \"a\" 1) (- [] 1) (- a.[0] 1)]",
    );
}

#[test]
fn numbers_keep_their_digits() {
    check(
        "[007, 1e400, 18446744073709551617 + 1.50, 1.e2]",
        "[007 1e400 (+ 18446744073709551617 1.50) 1.e2]",
    );
}

#[test]
fn steps_and_splats() {
    check("a.b[0].é . d.01", "a.b[0].é.d.[01]");
    check("a[*].b[0][*].c", "(splat a (splat item.b[0] item.c))");
    check("a.*.b.0[1].c", "(.splat a item.b.[0])[1].c");
    check(
        "a.*.b[*].c.*",
        "(splat (.splat a item.b) (.splat item.c item))",
    );
    check("(a[*].b)[0]", "(parens (splat a item.b))[0]");
}

#[test]
fn calls() {
    check("provider :: a::/**/f(1, b...)", "provider::a::f(1 b...)");
    check("[null(), true.x, (for)]", "[null() true.x (parens for)]");
}

#[test]
fn objects() {
    check(
        "{ a = 1, a : 2, null = 3, (b) = 4, \"c\" = 5, d.e = 6 }",
        "{'a=1 'a=2 'null=3 (parens b)=4 \"c\"=5 d.e=6}",
    );
    check(
        "{\n a = f(1)\n (b) = []\n -1 = x ? y : z\n}",
        "{'a=f(1) (parens b)=[] (- 1)=(? x y z)}",
    );
}

#[test]
fn loops() {
    check("[for x in[1]:1if\"\"==x]", "(for x [1] 1 if (== \"\" x))");
    check(
        "{\r\nfor\r\nk, v in a\n? b : c : k => v\n... if v\n}",
        "(for k,v (? a b c) k => v... if v)",
    );
    check("[format(1), for_each]", "[format(1) for_each]");
}

#[test]
fn strings() {
    check(r#""\u00e9\n$${a}%%{b}$$${c}$""#, r#""é\n${a}%{b}$${c}$""#);
    check("\"e\u{301}\"", "\"\u{e9}\"");
    check(r#""${a}""#, "(interpolation a)");
    check(r#""${a~} ""#, "(template a)");
    check(
        r#""${for}-${"${b}"}""#,
        r#"(template for "-" (interpolation b))"#,
    );
    check(
        r#""%{if a}\n%{else~} x%{endif}""#,
        r#"(template (if a ["\n"] ["x"]))"#,
    );
    check(
        r#""%{ for k, v in a }${v} %{~ endfor }""#,
        "(template (for k,v a v))",
    );
}

#[test]
fn heredocs() {
    check("<<E\nE", "\"\"");
    check("<<E\n${a}\nE", r#"(template a "\n")"#);
    check(
        "<<-E\n    a\\n\n\n  E2 ${b}\n  E",
        r#"(template "  a\\n\n\nE2 " b "\n")"#,
    );
    check("<<-E\n  ${a ~}\n  b\n  E", r#"(template a "  b\n")"#);
    check("<<E\n1% \n${~a} \n${~b}\nE", r#"(template "1% " a b "\n")"#);
    check("f(<<E\n${a}E\n E \r\n, 1)", r#"f((template a "E\n") 1)"#);
}

#[test]
fn spans() {
    check_spans("-a.b + \"x\"", "a | a.b | \"x\" | -a.b | -a.b + \"x\"");
    check_spans("a[*].b.10", "a | 10 | [*] | a[*].b | a[*].b.10 | a[*].b.10");
    check_spans(
        "f( [] ) ? ( 10 ) : {}",
        "[] | 10 | {} | f( [] ) | ( 10 ) | f( [] ) ? ( 10 ) : {}",
    );
    check_spans(
        "[ for x in y : !\"\" ] # c",
        "y | \"\" | !\"\" | [ for x in y : !\"\" ]",
    );
    check_spans("<<E\n${ a }\n  E \n", "a | <<E\n${ a }\n  E");
}

#[test]
fn fragments() {
    let show = |(tree, root)| (dump::expr(&tree, root), tree.errors.len());
    assert_eq!(show(parse_expression("\n1 +\n2\n")), ("(+ 1 2)".into(), 0));
    assert_eq!(show(parse_expression("1 2")), ("missing".into(), 1));
    assert_eq!(show(parse_expression("")), ("missing".into(), 1));
    assert_eq!(
        show(parse_template("${a}")),
        ("(interpolation a)".into(), 0)
    );
    assert_eq!(
        show(parse_template("\"\\\n${a~}\n b$")),
        (r#"(template "\"\\\n" a " b$")"#.into(), 0)
    );
    assert_eq!(
        show(parse_template("a\r${b}$${c}")),
        (r#""a\r${b}${c}""#.into(), 0)
    );
    assert_eq!(show(parse_template("%{ if a }")), ("missing".into(), 1));
}

#[test]
fn identifiers() {
    assert!(["a", "_", "a-1", "名前"].into_iter().all(is_identifier));
    assert!(
        !["", "1a", "-a", "a.b", "a b"]
            .into_iter()
            .any(is_identifier)
    );
}

#[test]
fn the_floor_tells_valid_from_invalid() {
    assert!(parse_floor("a = 1\n") && !parse_floor("a =\n"));
}
