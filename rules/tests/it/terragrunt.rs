//! The repositories of `testdata/terragrunt.md`, as they are written, saved otherwise, and mutated.

use std::fs;
use std::path::Path;

use tflint_engine::STACK_BYTES;
use tflint_engine::settings::Flags;

use crate::mutations::mutate;
use crate::random::{Random, rounds};
use crate::spec::{Example, examples_in, expectations, findings};
use crate::{FILE_MARK, Project, split_files};

/// What turns one of Terragrunt's names or blocks into another.
const WORDS: [&str; 14] = [
    "include",
    "locals",
    "local",
    "dependency",
    "inputs",
    "generate",
    "source",
    "path",
    "unit",
    "stack",
    "values",
    "..",
    "{",
    "\"",
];

fn examples() -> Vec<Example> {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata/terragrunt.md");
    examples_in(vec![page])
}

fn repository(text: &str) -> Project {
    let project = Project::new(text, "");
    fs::create_dir(project.root.join(".git")).unwrap();
    project
}

#[test]
fn every_repository_gives_what_its_comments_say() {
    let examples = examples();
    assert!(examples.len() > 40);
    for Example { title, text } in examples {
        let project = repository(&text);
        let wanted = expectations(&project, &["error", "warning", "notice"]);
        assert_eq!(findings(&project), wanted, "{title}");
        for (name, text) in &project.files {
            // A mark in a data file is part of its text, to Terragrunt too.
            if name.ends_with(".hcl") || name.contains(".tf") {
                let saved = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
                fs::write(project.root.join(name), saved).unwrap();
            }
        }
        assert_eq!(findings(&project), wanted, "{title}, with CRLF and a mark");
    }
}

#[test]
fn every_problem_has_its_rule() {
    for name in tflint_terragrunt::RULES {
        let mut rules = tflint_rules::all().iter();
        assert!(rules.any(|rule| rule.name == name), "{name}");
    }
}

fn check_mutations() {
    let examples = examples();
    let projects: Vec<_> = examples
        .iter()
        .map(|example| split_files(&example.text))
        .collect();
    let donors = projects
        .iter()
        .flatten()
        .filter(|(name, _)| name.ends_with(".hcl"));
    let donors: Vec<&String> = donors.map(|(_, text)| text).collect();
    let mut random = Random(16);
    let mut found = 0;
    for _ in 0..rounds(200) {
        let mut files = random.pick(&projects).clone();
        let names = files.keys().filter(|name| name.ends_with(".hcl"));
        let names: Vec<String> = names.cloned().collect();
        for _ in 0..=random.below(4) {
            let name = random.pick(&names);
            let donor = random.pick(&donors);
            let mutated = match random.below(5) {
                0 => {
                    let old: &str = WORDS[random.below(WORDS.len())];
                    let new: &str = WORDS[random.below(WORDS.len())];
                    files[name].replacen(old, new, 1)
                }
                1 => format!("{}{donor}", files[name]),
                _ => mutate(&mut random, &files[name], donor),
            };
            files.insert(name.clone(), mutated);
        }
        let marked = files
            .iter()
            .map(|(name, text)| format!("{FILE_MARK}{name}\n{text}\n"));
        let text: String = marked.collect();
        let report = repository(&text).check(Flags::default());
        assert!(report.errors.is_empty(), "{:?}\n{text}", report.errors);
        found += report.diagnostics.len();
    }
    assert!(found > 0);
}

#[test]
fn mutated_repositories_are_checked_without_a_panic() {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    thread.spawn(check_mutations).unwrap().join().unwrap();
}
