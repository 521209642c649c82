//! Replays `testdata/syntax`: files that Terraform accepts, with their outputs, and files that it rejects.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tflint_parser::*;

use crate::dump;

pub fn files(folder: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../testdata/syntax")
        .join(folder);
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|it| it == "tf"))
        .collect();
    paths.sort();
    assert!(!paths.is_empty());
    paths
}

fn read(path: &Path) -> Parsed {
    parse(fs::read(path).unwrap(), FileKind::Native)
}

#[test]
fn invalid_files_get_a_syntax_error() {
    for path in files("invalid") {
        assert_eq!(
            read(&path).tree.errors.first().map(|error| error.kind),
            Some(ParseErrorKind::Syntax),
            "{path:?}"
        );
    }
}

#[test]
fn valid_files_parse() {
    for path in files("valid") {
        assert_eq!(dump::errors(&read(&path)), [""; 0], "{path:?}");
    }
}

#[test]
fn constant_outputs_have_the_recorded_values() {
    let mut compared = 0;
    for path in files("valid") {
        let Ok(recorded) = fs::read(path.with_extension("json")) else {
            continue;
        };
        let recorded: Value = serde_json::from_slice(&recorded).unwrap();
        let tree = read(&path).tree;
        for output in tree.body.blocks_named("output") {
            if let Some(value) = constant(&tree, output.body.attribute("value").unwrap().value) {
                assert_eq!(
                    value,
                    recorded[output.labels[0].text.as_str()]["value"],
                    "{path:?}"
                );
                compared += 1;
            }
        }
    }
    assert!(compared >= 40, "{compared}");
}

/// The value of what needs no evaluator: literals, and templates and collections of them.
fn constant(tree: &Tree, id: ExprId) -> Option<Value> {
    Some(match tree.expr(tree.unwrap(id)) {
        Expr::Bool(value) => (*value).into(),
        Expr::Number(digits) => digits.parse::<u64>().ok()?.into(),
        Expr::String(text) | Expr::Key(text) => text.as_str().into(),
        Expr::Template(parts) => render(tree, parts)?.into(),
        Expr::Tuple(items) => items
            .iter()
            .map(|item| constant(tree, *item))
            .collect::<Option<_>>()?,
        Expr::Object(items) => {
            let items = items
                .iter()
                .map(|item| Some((text(tree, item.key)?, constant(tree, item.value)?)));
            items.collect::<Option<_>>()?
        }
        _ => return None,
    })
}

fn text(tree: &Tree, id: ExprId) -> Option<String> {
    constant(tree, id).map(|value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    })
}

fn render(tree: &Tree, parts: &[TemplatePart]) -> Option<String> {
    let render_part = |part: &TemplatePart| match part {
        TemplatePart::Text(text) => Some(text.to_string()),
        TemplatePart::Interpolation(inner) => text(tree, *inner),
        TemplatePart::If {
            condition,
            then,
            otherwise,
        } => render(
            tree,
            if constant(tree, *condition)?.as_bool()? {
                then
            } else {
                otherwise
            },
        ),
        TemplatePart::For { .. } => None,
    };
    parts.iter().map(render_part).collect()
}
