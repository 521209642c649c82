//! No mutation of a test file, or of its module, causes a panic.

use tflint_engine::STACK_BYTES;
use tflint_engine::settings::Flags;

use crate::Project;
use crate::mutations::mutate;
use crate::random::{Random, rounds};

/// Cuts, repeats or moves a few lines, so that blocks lose their shape too.
fn shuffle_lines(random: &mut Random, text: &str) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    if lines.is_empty() {
        return String::new();
    }
    let index = random.below(lines.len());
    let line = match random.below(2) {
        0 => lines.remove(index),
        _ => lines[index],
    };
    if random.below(3) > 0 {
        lines.insert(random.below(lines.len()), line);
    }
    lines.join("\n")
}

fn run() {
    let mut examples = crate::spec::examples();
    examples.retain(|example| example.text.contains("test.hcl\n"));
    let mut random = Random(23);
    let mut findings = 0;
    for _ in 0..rounds(150) {
        let project = Project::new(&random.pick(&examples).text, "");
        let mut files = project.files.clone();
        let tests = files.keys().filter(|name| name.ends_with(".hcl")).cloned();
        let mut names: Vec<String> = tests.collect();
        names.push("shared.tf".to_owned());
        for _ in 0..=random.below(6) {
            let name = random.pick(&names);
            let donor = &project.files[random.pick(&names)];
            let mutated = match random.below(4) {
                0 => shuffle_lines(&mut random, &files[name]),
                _ => mutate(&mut random, &files[name], donor),
            };
            std::fs::write(project.root.join(name), &mutated).unwrap();
            files.insert(name.clone(), mutated);
        }
        let report = project.check(Flags::default());
        assert!(report.errors.is_empty(), "{:?}\n{files:#?}", report.errors);
        findings += report.diagnostics.len();
    }
    assert!(findings > 0);
}

#[test]
fn mutated_test_files_are_checked_without_a_panic() {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    thread.spawn(run).unwrap().join().unwrap();
}
