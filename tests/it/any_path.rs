//! On random repositories, `.`, a directory and a file give the same findings for a module.

use std::fmt::Write;

use fastrand::Rng;
use serde_json::Value;

use crate::support::Project;

const REPOSITORIES: u64 = 24;
const MODULES: usize = 5;

const DEFAULTS: [&str; 4] = [
    "",
    "default = null",
    "default = []",
    "default = [\"a\", \"b\"]",
];
const ARGUMENTS: [&str; 6] = [
    "[]",
    "[\"a\"]",
    "[\"a\", \"b\"]",
    "null",
    "\"a\"",
    "var.items",
];
const OUTPUTS: [&str; 7] = [
    "var.items",
    "[var.items[1]]",
    "[\"x-${length(var.items)}\"]",
    "[urldecode(\"a\")]",
    "{ one = 1 }",
    "[]",
    "var.items",
];
const ROOT_FILES: [(&str, &str); 4] = [
    ("terraform.tfvars", "items = [\"a\"]\n"),
    ("dialect.tofu", ""),
    (
        "versions.tf",
        "terraform { required_version = \">= 1.99\" }\n",
    ),
    ("notes.md", ""),
];

/// Module `index` calls only those after it.
fn module_text(rng: &mut Rng, index: usize) -> String {
    let default = rng.choice(DEFAULTS).unwrap();
    let mut text = format!("variable \"items\" {{\n  type = list(string)\n  {default}\n}}\n");
    let mut outputs: Vec<String> = Vec::new();
    let pick = |rng: &mut Rng, outputs: &[String], literals: &[&str]| match rng.choice(outputs) {
        Some(output) if rng.bool() => output.clone(),
        _ => literals[rng.usize(..literals.len())].to_owned(),
    };
    for callee in (index + 1..MODULES).rev() {
        if rng.bool() {
            continue;
        }
        writeln!(text, "module \"m{callee}\" {{\n  source = \"../m{callee}\"").unwrap();
        if rng.u8(..5) > 0 {
            writeln!(text, "  items = {}", pick(rng, &outputs, &ARGUMENTS)).unwrap();
        }
        text += "}\n";
        outputs.push(format!("module.m{callee}.result"));
    }
    let result = pick(rng, &outputs, &OUTPUTS);
    writeln!(text, "output \"result\" {{ value = {result} }}").unwrap();
    text
}

fn repository(seed: u64) -> Project {
    let mut rng = Rng::with_seed(seed);
    let project = Project::new(&[(
        "shared/common.tf",
        "output \"first\" { value = var.items[0] }\n",
    )]);
    for index in 0..MODULES {
        project.write(&format!("m{index}/main.tf"), module_text(&mut rng, index));
        let (name, text) = rng.choice(ROOT_FILES).unwrap();
        if rng.bool() {
            project.write(&format!("m{index}/{name}"), text);
        }
        #[cfg(unix)]
        if rng.u8(..4) == 0 {
            let link = project.path(format!("m{index}/common.tf"));
            std::os::unix::fs::symlink("../shared/common.tf", link).unwrap();
        }
    }
    project
}

fn issues(project: &Project, path: &str) -> Vec<Value> {
    let report = project.run(&format!("{path} --format json")).json();
    report["issues"].as_array().unwrap().clone()
}

fn within(directory: &str, mut issues: Vec<Value>) -> Vec<Value> {
    issues.retain(|issue| {
        issue["range"]["filename"]
            .as_str()
            .unwrap()
            .starts_with(directory)
    });
    issues
}

#[test]
fn a_path_never_changes_a_modules_findings() {
    let mut compared = 0;
    for seed in 0..REPOSITORIES {
        let project = repository(seed);
        let whole = issues(&project, ".");
        for index in 0..MODULES {
            let directory = format!("m{index}");
            let of_directory = issues(&project, &directory);
            let of_file = issues(&project, &format!("{directory}/main.tf"));
            assert_eq!(of_directory, of_file, "seed {seed}, {directory}");
            let expected = within(&directory, whole.clone());
            assert_eq!(
                within(&directory, of_file),
                expected,
                "seed {seed}, {directory}"
            );
            compared += expected.len();
        }
    }
    assert!(compared > 40, "{compared}");
}
