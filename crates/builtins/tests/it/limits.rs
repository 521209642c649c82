//! Calls that would take too much time or memory are unknown.

use crate::answer;

#[test]
fn does_not_build_huge_strings() {
    let wide = r#"format("%9000s", "")"#;
    for expression in [
        r#"format("%999999999d", 1)"#.into(),
        r#"format("%999999999s", "")"#.into(),
        r#"format("%.99999999999999999999f", 1)"#.into(),
        r#"indent(999999999999, "a\nb")"#.into(),
        format!(r#"replace({wide}, "", {wide})"#),
        format!(r#"replace({wide}, "/ /", {wide})"#),
        format!(r#"replace({wide}, "/.+/", replace({wide}, " ", "$0"))"#),
        format!(r#"join({wide}, split("", {wide}))"#),
        r#"formatlist("%999999s", range(1000))"#.into(),
        r#"split("", format("%999999s", ""))"#.into(),
    ] {
        assert_eq!(answer(&expression), "unknown", "{expression}");
    }
}

#[test]
fn does_not_follow_deep_nesting() {
    let (open, close) = ("[".repeat(20_000), "]".repeat(20_000));
    for expression in [
        format!(r#"jsondecode("{open}{close}")"#),
        format!(r#"yamldecode("{open}{close}")"#),
        format!(r#"yamldecode("{}")"#, "- ".repeat(20_000)),
        format!(r#"provider::terraform::decode_tfvars("a = {open}{close}")"#),
        format!(r#"regex("{}{}", "")"#, "(".repeat(900), ")".repeat(900)),
    ] {
        assert_eq!(answer(&expression), "unknown", "{}", &expression[..40]);
    }
}

#[test]
fn does_not_expand_an_alias_bomb() {
    let levels: String = (0..60)
        .map(|level| format!("- &a{} [*a{level}, *a{level}]\\n", level + 1))
        .collect();
    assert_eq!(
        answer(&format!(r#"yamldecode("- &a0 x\n{levels}")"#)),
        "unknown"
    );
}

#[test]
fn does_not_run_a_huge_search() {
    assert_eq!(answer(r#"regexall("\\pL{1000}", "a")"#), "unknown");
    assert_eq!(
        answer(r#"regexall(" {1000}x", format("%999999s", ""))"#),
        "unknown"
    );
}
