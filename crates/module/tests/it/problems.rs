//! Replays `cases/*.txt`.
//!
//! `=== title` starts a case, and `[terraform]` or `[opentofu]` in the title chooses a dialect. Each problem is
//! `! file:line message @ text at its place => replacement`, with its help on the next line.

use std::fs;
use std::path::Path;

use tflint_module::{Dialect, Module, Problem};

use crate::{load, load_as};

fn render(module: &Module) -> Vec<String> {
    let mut lines = Vec::new();
    for problem in &module.problems {
        let Problem::Structure(problem) = problem else {
            panic!("unexpected {problem:?}")
        };
        let file = module.file(problem.place.file);
        let name = file.path.file_name().unwrap().display();
        let line = file.text[..problem.place.span.start as usize]
            .matches('\n')
            .count()
            + 1;
        let edit = problem
            .replacement
            .as_ref()
            .map(|text| format!(" => {text}"))
            .unwrap_or_default();
        lines.push(format!(
            "! {name}:{line} {} @ {}{edit}",
            problem.message,
            module.text(problem.place)
        ));
        lines.extend(problem.help.as_ref().map(|help| format!("!   {help}")));
    }
    lines
}

fn replay(group: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/it/cases/{group}.txt"));
    let text = fs::read_to_string(path).unwrap();
    assert!(text.starts_with("=== "));
    for case in text.split("=== ").skip(1) {
        let (title, body) = case.split_once('\n').unwrap();
        let (expected, source): (Vec<_>, Vec<_>) =
            body.lines().partition(|line| line.starts_with("! "));
        let dialect = [
            ("[terraform]", Dialect::Terraform),
            ("[opentofu]", Dialect::OpenTofu),
        ]
        .into_iter()
        .find_map(|(marker, dialect)| title.contains(marker).then_some(dialect));
        for line_end in ["\n", "\r\n"] {
            let module = load_as(dialect, &source.join(line_end));
            assert_eq!(render(&module), expected, "{title}");
            assert_eq!(
                module.files.iter().any(|file| !file.tree.errors.is_empty()),
                group == "damaged",
                "{title}"
            );
            assert_eq!(
                module.with_replaced_files(&[]).problems,
                module.problems,
                "{title}"
            );
        }
    }
}

#[test]
fn blocks() {
    replay("blocks");
}

#[test]
fn variables() {
    replay("variables");
}

#[test]
fn resources() {
    replay("resources");
}

#[test]
fn calls() {
    replay("calls");
}

#[test]
fn settings() {
    replay("settings");
}

#[test]
fn provisioners() {
    replay("provisioners");
}

#[test]
fn constants() {
    replay("constants");
}

#[test]
fn conditions() {
    replay("conditions");
}

#[test]
fn overrides() {
    replay("overrides");
}

#[test]
fn json() {
    replay("json");
}

#[test]
fn damaged() {
    replay("damaged");
}

#[test]
fn a_duplicate_points_at_the_first_and_is_left_out() {
    let module = load("locals { a = 1 }\nlocals { a = 2 }");
    let [Problem::Structure(problem)] = &module.problems[..] else {
        panic!("{:?}", module.problems)
    };
    assert_eq!(
        problem.related,
        Some((
            module.locals[0].name_place(),
            "first declared here".to_owned()
        ))
    );
    assert_eq!(module.locals.len(), 1);
}

#[test]
fn a_declaration_that_could_not_be_read_is_remembered() {
    for (text, expected) in [
        ("variable \"a\" {", true),
        ("varible \"a\" {}", true),
        ("resource \"a\" {}", true),
        ("variable \"a\" { defualt = 1 }", false),
        ("variable \"a\" {}\n--- terraform.tfvars\na = [", false),
    ] {
        assert_eq!(load(text).has_unread_declarations, expected, "{text}");
    }
}

#[test]
fn a_name_cannot_put_control_characters_in_a_message() {
    let module = load("--- main.tf.json\n{\"variable\": {\"a\": {\"x\\u001b\\ny\": 1}}}");
    assert!(
        render(&module)[0].contains(r"unknown argument `x\u{1b}\ny` in"),
        "{:?}",
        render(&module)
    );
}
