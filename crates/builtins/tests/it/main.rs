//! Checks the functions against answers of Terraform 1.15 and OpenTofu 1.11.

mod evaluate;
mod limits;
mod signatures;

use evaluate::evaluate;
use tflint_builtins::CallError;

/// A value as JSON, `error` where Terraform fails, or `unknown` where we leave it open.
fn answer(expression: &str) -> String {
    match evaluate(expression) {
        Ok(value) => value
            .to_json()
            .map_or_else(|| "unknown".into(), |json| json.to_string()),
        Err(CallError::Invalid { .. }) => "error".into(),
        Err(CallError::Unknown) => "unknown".into(),
    }
}

#[test]
fn gives_the_recorded_answers() {
    let cases = include_str!("cases.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    let wrong = cases.filter_map(|line| {
        let (expression, expected) = line.split_once(" => ").unwrap();
        let found = answer(expression);
        (found != expected).then(|| format!("{line}, but found {found}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn gives_exact_types() {
    for (expression, expected) in [
        (r#"split("", "")"#, r#"["list","string"]"#),
        ("range(0)", r#"["list","number"]"#),
        (
            r#"regex("(a)|(b)", "a")"#,
            r#"["tuple",["string","string"]]"#,
        ),
        (
            r#"regexall("(?P<n>a)", "")"#,
            r#"["list",["object",{"n":"string"}]]"#,
        ),
        (r#"csvdecode("a")"#, r#"["list",["object",{"a":"string"}]]"#),
        (
            r#"jsondecode("[null, 1e999999]")"#,
            r#"["tuple",["dynamic","number"]]"#,
        ),
        (
            r#"yamldecode("- ~\n- |-\n  ~\n")"#,
            r#"["tuple",["dynamic","string"]]"#,
        ),
    ] {
        assert_eq!(
            evaluate(expression).unwrap().ty().to_json().to_string(),
            expected,
            "{expression}"
        );
    }
}

#[test]
fn blames_an_argument_without_quoting_it() {
    for (expression, blamed) in [
        (r#"format("%s %d", "a", "hunter2")"#, 2),
        (r#"format("%s", "a", "hunter2")"#, 2),
        (r#"formatlist("%s%s", ["a"], ["hunter2", "b"])"#, 2),
        (r#"replace("a", "/hunter2(/", "b")"#, 1),
        (r#"join(",", ["a"], ["hunter2", null])"#, 2),
        (r#"timeadd("2020-01-01T00:00:00Z", "hunter2")"#, 1),
        (r#"jsondecode("{hunter2}")"#, 0),
        (r#"yamldecode("a: *hunter2")"#, 0),
        (r#"provider::terraform::decode_tfvars("a = 1 hunter2")"#, 0),
    ] {
        let Err(CallError::Invalid { argument, reason }) = evaluate(expression) else {
            panic!("{expression}")
        };
        assert_eq!(argument, Some(blamed), "{expression}");
        assert!(
            !reason.contains("hunter2") && reason.starts_with(|it: char| !it.is_uppercase()),
            "{reason}"
        );
    }
}
