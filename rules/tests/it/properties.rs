//! Making an input less known never creates an error, and what is inferred then still admits the real value.
//!
//! Each round takes a recorded expression that Terraform accepts, and hides some of its parts behind variables.

use std::path::{Path, PathBuf};

use tflint_engine::{Checker, Settings};
use tflint_infer::{Evidence, Trace};
use tflint_module::{MemoryFiles, Module};
use tflint_parser::{Expr, Span};
use tflint_types::{Shape, Text, Type, Value};

use crate::random::{Random, rounds};

const PREFIX: &str = "output \"o\" {\n  value = ";

struct Evaluated {
    value: Value,
    errors: Vec<String>,
    /// The parts that could be a variable's value.
    parts: Vec<(Span, Value)>,
    has_hidden_failure: bool,
}

fn evaluate(expression: &str, variables: &str) -> Evaluated {
    let (directory, mut files) = (PathBuf::from("/project"), MemoryFiles::default());
    files.insert(
        directory.join("main.tf"),
        format!("{PREFIX}{expression}\n}}\n{variables}"),
    );
    let settings = Settings::plain(&directory);
    let checker = Checker::new(&settings, &files, tflint_rules::all());
    let (group, failures) = checker.analyse(std::slice::from_ref(&directory));
    assert!(
        failures.is_empty(),
        "{expression}\n{variables}\n{failures:?}"
    );
    let id = group.find(&directory).unwrap();
    let (module, analysis, trace) = (
        group.program.module(id),
        group.program.analysis(id).unwrap(),
        group.program.trace(id),
    );
    assert!(
        module.files[0].tree.errors.is_empty() && module.problems.is_empty(),
        "{expression}\n{variables}"
    );
    let errors = analysis
        .events
        .iter()
        .filter(|it| it.evidence == Evidence::AlwaysFails);
    Evaluated {
        value: analysis.declarations_for_any_input().outputs.remove(0),
        errors: errors.map(|it| format!("{:?}", it.problem)).collect(),
        parts: parts_of(module, &trace),
        has_hidden_failure: trace.expressions.values().any(Value::holds_failure),
    }
}

fn parts_of(module: &Module, trace: &Trace) -> Vec<(Span, Value)> {
    let is_plain = |expr: &Expr| {
        matches!(
            expr,
            Expr::String(_)
                | Expr::Number(_)
                | Expr::Bool(_)
                | Expr::Tuple(_)
                | Expr::Object(_)
                | Expr::Call(_)
        )
    };
    let known = trace.expressions.iter().filter(|(at, value)| {
        is_plain(module.expr(**at)) && value.is_wholly_known() && !value.is_null()
    });
    let mut parts: Vec<(Span, Value)> = known
        .map(|(at, value)| (module.place(*at).span, value.clone()))
        .collect();
    parts.sort_by_key(|(span, _)| *span);
    parts
}

/// An expression over `var.{name}` that can have exactly `value`, and the type of that variable.
fn stand_in(
    random: &mut Random,
    name: &str,
    value: &Value,
    text: &str,
    other: &str,
) -> (String, Type) {
    let ty = value.ty();
    let parts: Vec<Type> = match &ty {
        Type::Tuple(elements) => elements.to_vec(),
        Type::Object(attributes) => attributes.iter().map(|it| it.ty.clone()).collect(),
        _ => Vec::new(),
    };
    let element = parts
        .first()
        .filter(|first| parts.iter().all(|it| it == *first))
        .cloned()
        .unwrap_or(Type::Dynamic);
    match (random.below(6), &ty) {
        (0, _) => (format!("var.{name}"), Type::Dynamic),
        (1, _) => (format!("[{text}, {other}][var.{name}]"), Type::Number),
        (2, _) => (format!("try([{text}][var.{name}], null)"), Type::Number),
        (3, Type::Tuple(_)) => (format!("[for e in {text} : e if var.{name}]"), Type::Bool),
        (3, Type::Object(_)) => (
            format!("{{ for k, e in {text} : k => e if var.{name} }}"),
            Type::Bool,
        ),
        (4, Type::Tuple(_)) if element != Type::Dynamic => {
            (format!("[for e in var.{name} : e]"), Type::list(element))
        }
        (4, Type::Object(_)) if element != Type::Dynamic => (
            format!("{{ for k, e in var.{name} : k => e }}"),
            Type::map(element),
        ),
        _ => (format!("var.{name}"), ty),
    }
}

/// Whether the known value `real` is one of those that `inferred` stands for.
fn admits(inferred: &Value, real: &Value) -> bool {
    let fits_type = !inferred.has_exact_type() || admits_type(&inferred.ty(), &real.ty());
    let fits_value = match (&inferred.shape, &real.shape) {
        (Shape::Unknown(_), _) => return true,
        (_, Shape::Null(_)) => inferred.may_be_null(),
        (Shape::Union(members), _) => members.iter().any(|member| admits(member, real)),
        (Shape::Bool(None), Shape::Bool(_)) | (Shape::Number(None), Shape::Number(_)) => true,
        (Shape::String(Text::Unknown), Shape::String(_)) => true,
        (Shape::Sequence(a), Shape::Sequence(b)) => {
            let at = |index: usize| {
                a.items
                    .get(index)
                    .or(a.rest.as_ref().map(|rest| &rest.value))
            };
            a.kinds.contains(b.kinds)
                && a.min_len() <= b.items.len()
                && b.items
                    .iter()
                    .enumerate()
                    .all(|(index, item)| at(index).is_some_and(|it| admits(it, item)))
        }
        (Shape::Mapping(a), Shape::Mapping(b)) => {
            let at = |name: &str| {
                a.field(name)
                    .map(|it| &it.value)
                    .or(a.rest.as_ref().map(|rest| &rest.value))
            };
            a.kinds.contains(b.kinds)
                && a.fields
                    .iter()
                    .all(|field| !field.is_sure() || b.field(&field.name).is_some())
                && b.fields
                    .iter()
                    .all(|field| at(&field.name).is_some_and(|it| admits(it, &field.value)))
        }
        _ => inferred
            .clone()
            .not_null()
            .literal()
            .is_some_and(|it| Some(it) == real.literal()),
    };
    fits_type && fits_value
}

/// `types` writes Terraform's own dynamic and "it depends" alike, so either admits anything.
fn admits_type(inferred: &Type, real: &Type) -> bool {
    match (inferred, real) {
        (Type::Unknown | Type::Dynamic, _) => true,
        (Type::List(a), Type::List(b))
        | (Type::Set(a), Type::Set(b))
        | (Type::Map(a), Type::Map(b)) => admits_type(a, b),
        (Type::Tuple(a), Type::Tuple(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| admits_type(a, b))
        }
        (Type::Object(a), Type::Object(b)) => {
            a.len() == b.len()
                && a.iter()
                    .zip(b.iter())
                    .all(|(a, b)| a.name == b.name && admits_type(&a.ty, &b.ty))
        }
        _ => inferred == real,
    }
}

fn accepted_expressions() -> Vec<String> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata/recorded/constants.jsonl");
    let rows = std::fs::read_to_string(path).unwrap();
    let rows = rows
        .lines()
        .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    rows.filter(|row| row.get("value").is_some() && row.get("constraint").is_none())
        .map(|row| row["expr"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn knowing_less_creates_no_error_and_admits_the_real_value() {
    let (expressions, mut random) = (accepted_expressions(), Random(7));
    let (mut tried, mut misses) = (0, Vec::new());
    for _ in 0..rounds(2000) {
        let original = random.pick(&expressions);
        let real = evaluate(original, "");
        // Code that does not run may fail, and hiding a value can make it count as running.
        if real.has_hidden_failure
            || original.contains("[for v in") && original.contains(" if ")
            || original.contains("[] :")
        {
            continue;
        }
        let mut chosen: Vec<&(Span, Value)> = (0..real.parts.len().min(2))
            .map(|_| random.pick(&real.parts))
            .collect();
        chosen.sort_by_key(|(span, _)| std::cmp::Reverse(*span));
        chosen.dedup_by(|(earlier, _), (later, _)| earlier.end > later.start);
        let (mut expression, mut variables) = (original.clone(), String::new());
        let range =
            |span: &Span| span.start as usize - PREFIX.len()..span.end as usize - PREFIX.len();
        for (index, (span, value)) in chosen.into_iter().enumerate() {
            let other = random.pick(&real.parts).1.literal().unwrap();
            let (mut code, mut ty) = stand_in(
                &mut random,
                &format!("v{index}"),
                value,
                &original[range(span)],
                &other,
            );
            // A type constraint cannot name an attribute that needs quotes.
            if ty.to_string().contains('"') {
                (code, ty) = (format!("var.v{index}"), Type::Dynamic);
            }
            expression.replace_range(range(span), &format!("({code})"));
            variables += &format!("variable \"v{index}\" {{\n  type = {ty}\n}}\n");
        }
        let blurred = evaluate(&expression, &variables);
        tried += 1;
        if !blurred.errors.is_empty() {
            misses.push(format!(
                "a new error: {expression}\n  from {original}\n  with {}",
                variables.replace('\n', " ")
            ));
        } else if !blurred.value.holds_failure() && !admits(&blurred.value, &real.value) {
            let (inferred, value) = (blurred.value.describe(), real.value.describe());
            misses.push(format!(
                "unsound: {expression}\n  from {original}\n  inferred {inferred}\n  but is {value}"
            ));
        }
    }
    misses.sort_by_key(String::len);
    assert!(tried > rounds(2000) / 2);
    assert!(
        misses.is_empty(),
        "{} of {tried}:\n{}",
        misses.len(),
        misses[..misses.len().min(40)].join("\n")
    );
}
