use tflint_parser::{
    FileKind, MAX_DEPTH, MAX_FILE_BYTES, MAX_NESTING, MAX_OPERATORS, MAX_TERMS, ParseErrorKind,
};

use crate::dump;

const MANY: usize = 20_000;
/// hcl-edit needs more than a test thread has when it is not optimised.
const STACK_BYTES: usize = 8 << 20;

fn error_kinds(text: String, kind: FileKind) -> Vec<ParseErrorKind> {
    let thread = std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || dump::read(&text, kind));
    thread
        .unwrap()
        .join()
        .unwrap()
        .tree
        .errors
        .iter()
        .map(|error| error.kind)
        .collect()
}

/// `before` and `after` are repeated around `x`: `allowed` times parse, and more are past a limit.
#[track_caller]
fn check(before: &str, after: &str, allowed: usize) {
    let kinds = |count| {
        error_kinds(
            format!("a = {}x{}\n", before.repeat(count), after.repeat(count)),
            FileKind::Native,
        )
    };
    assert_eq!(kinds(allowed), []);
    assert_eq!(kinds(allowed + 1), [ParseErrorKind::Limit]);
    assert_eq!(kinds(MANY), [ParseErrorKind::Limit]);
}

#[test]
fn nesting() {
    for (before, after) in [
        ("(", ")"),
        ("[", "]"),
        ("{a=", "}"),
        ("f(", ")"),
        ("\"${", "}\""),
        ("[for a in b : ", "]"),
    ] {
        check(before, after, MAX_NESTING);
    }
    assert_eq!(
        error_kinds("a {\n".repeat(MANY) + &"}\n".repeat(MANY), FileKind::Native),
        [ParseErrorKind::Limit]
    );
    assert_eq!(
        error_kinds("[".repeat(MANY), FileKind::JsonConfig),
        [ParseErrorKind::Limit]
    );
    let directives = format!(
        "a = \"{}{}\"",
        "%{if a}".repeat(MANY),
        "%{endif}".repeat(MANY)
    );
    assert_eq!(
        error_kinds(directives, FileKind::Native),
        [ParseErrorKind::Limit]
    );
}

#[test]
fn chains() {
    check("!", "", MAX_NESTING);
    check("a ? b : ", "", MAX_NESTING);
    check("", " + 1", MAX_OPERATORS);
    for step in [".a", "[0]", "[*]"] {
        check("", step, MAX_DEPTH - 1);
    }
}

#[test]
fn chains_add_up() {
    check("[", &format!("]{}", ".a".repeat(MAX_DEPTH / 3)), 2);
}

#[test]
fn sizes() {
    let arguments = format!("a = f({})", "1,".repeat(MAX_TERMS));
    assert_eq!(
        error_kinds(arguments, FileKind::Native),
        [ParseErrorKind::Limit]
    );
    assert_eq!(
        error_kinds(" ".repeat(MAX_FILE_BYTES + 1), FileKind::Native),
        [ParseErrorKind::Limit]
    );
}

#[test]
fn wide_bodies_and_collections_have_no_limit() {
    let items: String = (0..=MAX_TERMS)
        .map(|index| format!("k{index} = 1\n"))
        .collect();
    assert_eq!(
        error_kinds(
            format!("a = {{\n{items}}}\nb {{\n{items}}}"),
            FileKind::Native
        ),
        []
    );
}
