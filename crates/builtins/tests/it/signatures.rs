//! What the crate says about calls whose arguments are not known.

use tflint_builtins::{
    CallError, ParameterKind, all, find, format_verbs, normalize_text, regex_result,
};
use tflint_types::Value;

#[test]
fn finds_each_function_by_its_name() {
    assert!(all().all(|builtin| std::ptr::eq(find(builtin.name).unwrap(), builtin)));
    assert!(find("concat").is_none());
}

#[test]
fn leaves_unknown_arguments_unknown() {
    for builtin in all() {
        let arguments = vec![
            Value::some_string();
            builtin.parameters.len() + usize::from(builtin.variadic.is_some())
        ];
        if let Some(evaluate) = builtin.evaluate {
            assert_eq!(
                evaluate(&arguments).err(),
                Some(CallError::Unknown),
                "{}",
                builtin.name
            );
        }
    }
}

#[test]
fn lists_the_verbs_of_a_format() {
    use ParameterKind::{Any, Bool, Number, String};
    let verbs = format_verbs("%s %% %05.1[3]f %t %#[1]v").unwrap();
    let verbs: Vec<_> = verbs
        .iter()
        .map(|verb| (verb.argument, verb.needs))
        .collect();
    assert_eq!(verbs, [(0, String), (2, Number), (3, Bool), (0, Any)]);
    assert!(matches!(
        format_verbs("100%"),
        Err(CallError::Invalid {
            argument: Some(0),
            ..
        })
    ));
}

#[test]
fn types_a_match_from_its_pattern() {
    let ty = |pattern| regex_result(pattern).map(|ty| ty.to_json().to_string());
    assert_eq!(ty("(?:a)[(]").unwrap(), r#""string""#);
    assert_eq!(ty("(a*)*(b)").unwrap(), r#"["tuple",["string","string"]]"#);
    assert_eq!(
        ty("(?P<n>a)|(?<n>b)").unwrap(),
        r#"["object",{"n":"string"}]"#
    );
    assert!(matches!(ty("(?P<n>a)(b)"), Err(CallError::Invalid { .. })));
}

#[test]
fn composes_text() {
    assert_eq!(normalize_text("e\u{301}".into()), "é");
}
