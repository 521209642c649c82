//! No mutation of our own examples makes the evaluator or a rule panic.

use std::path::PathBuf;

use tflint_engine::{Checker, FixSearch, STACK_BYTES, Settings};
use tflint_module::MemoryFiles;
use tflint_parser::{FileKind, Span};

use crate::random::{Random, rounds};
use crate::split_files;

const WRAPPERS: [&str; 22] = [
    "toset(@)",
    "tolist(@)",
    "tomap(@)",
    "flatten([@])",
    "merge(@...)",
    "concat(@, @)",
    "(true ? @ : null)",
    "try(@, {})",
    "@[*]",
    "@[0]",
    "@.a",
    "[for k, v in @ : k]",
    "{ for k, v in @ : k => v... }",
    "sensitive(@)",
    "coalesce(@, @)",
    "setproduct(@, @)",
    "zipmap(@, @)",
    "lookup(@, @, @)",
    "slice(@, @, @)",
    "format(@, @...)",
    "chunklist(@, @)",
    "setunion(@...)",
];

fn expressions(text: &str) -> Vec<Span> {
    let tree = tflint_parser::parse(text.as_bytes().to_vec(), FileKind::Native).tree;
    tree.exprs().map(|(id, _)| tree.span(id)).collect()
}

/// Swaps expressions for others, so that most results still parse and reach the evaluator.
pub(crate) fn mutate(random: &mut Random, text: &str, donor: &str) -> String {
    let (own, donated) = (expressions(text), expressions(donor));
    if own.is_empty() || donated.is_empty() {
        return text.to_owned();
    }
    let target = random.pick(&own).range();
    let options = [
        &text[target.clone()],
        &text[random.pick(&own).range()],
        &donor[random.pick(&donated).range()],
    ];
    let replacement = match random.below(3) {
        0 => (*random.pick(&options)).to_owned(),
        _ => {
            let parts: Vec<&str> = random.pick(&WRAPPERS).split('@').collect();
            parts[1..].iter().fold(parts[0].to_owned(), |all, part| {
                format!("{all}({}){part}", random.pick(&options))
            })
        }
    };
    [&text[..target.start], &replacement, &text[target.end..]].concat()
}

fn run() {
    let projects: Vec<_> = crate::spec::examples()
        .iter()
        .map(|example| split_files(&example.text))
        .collect();
    let (directory, mut random) = (PathBuf::from("/project"), Random(11));
    let settings = Settings::plain(&directory);
    let mut findings = 0;
    for _ in 0..rounds(1500) {
        let mut project = random.pick(&projects).clone();
        let names: Vec<String> = project.keys().cloned().collect();
        for _ in 0..=random.below(6) {
            let name = random.pick(&names);
            let donor = random.pick(&projects).get("main.tf");
            let donor = donor.unwrap_or(&project[name]);
            let mutated = mutate(&mut random, &project[name], donor);
            project.insert(name.clone(), mutated);
        }
        let mut files = MemoryFiles::default();
        project
            .iter()
            .for_each(|(name, text)| files.insert(directory.join(name), text.as_str()));
        let report = Checker::new(&settings, &files, tflint_rules::all())
            .check_modules(std::slice::from_ref(&directory), FixSearch::Skipped);
        assert!(
            report.errors.is_empty(),
            "{:?}\n{project:#?}",
            report.errors
        );
        findings += report.diagnostics.len();
    }
    assert!(findings > 0);
}

#[test]
fn mutated_examples_are_checked_without_a_panic() {
    std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(run)
        .unwrap()
        .join()
        .unwrap();
}
