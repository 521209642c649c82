//! `.tftest.hcl` files in the binary: selection, fixes, the baseline and secrets.

use crate::support::{NONE, Project};

pub const TEST: &str = "tests/a.tftest.hcl";
pub const MODULE: &str = r#"variable "size" { type = number }
variable "seal" {
  type      = number
  default   = 0
  sensitive = true
}
output "total" { value = var.size }
"#;
pub const PASSING: &str = r#"run "a" {
  variables {
    size = 1
  }
  assert {
    condition     = output.total == 1
    error_message = "Wrong."
  }
}
"#;

fn project(test: &str) -> Project {
    Project::new(&[("main.tf", MODULE), (TEST, test)])
}

#[test]
fn every_path_shows_the_run_that_a_module_breaks() {
    let project = project(PASSING);
    assert_eq!(project.findings(""), NONE);
    project.write("main.tf", MODULE.replace("total", "sum"));
    for path in [".", "tests", TEST, "main.tf"] {
        let expected = ["tests/a.tftest.hcl:6 error undeclared_reference"];
        assert_eq!(project.findings(path), expected, "{path}");
    }
}

#[test]
fn a_test_does_not_show_what_is_wrong_with_its_module_alone() {
    let project = project(PASSING);
    project.write("other.tf", "locals { a = var.nothing }");
    assert_eq!(project.findings(TEST), NONE);
    assert_eq!(project.findings("").len(), 1);
}

#[test]
fn a_file_of_no_module_is_checked_for_its_form() {
    let project = Project::new(&[("checks/a.tftest.hcl", &format!("{PASSING}rnu \"b\" {{}}\n"))]);
    let expected = ["checks/a.tftest.hcl:10 error invalid_structure"];
    assert_eq!(project.findings(""), expected);
    let coverage = project.run("coverage --format json");
    assert!(
        coverage.stdout.contains("unknown_test_module"),
        "{coverage:?}"
    );
}

#[test]
fn slips_are_fixed_and_line_endings_kept() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let slipped = PASSING
        .replace("total", "totla")
        .replace("error_message", "error_mesasge");
    let project = project(&saved(&slipped));
    assert_eq!(project.run("--fix").status, 0);
    assert_eq!(project.read(TEST), saved(PASSING));
}

#[test]
fn a_name_that_changes_what_is_tested_is_an_unsafe_fix() {
    let slipped = PASSING.replace("size", "szie");
    let project = project(&slipped);
    project.run("--fix");
    assert_eq!(project.read(TEST), slipped);
    project.run("--fix --unsafe-fixes");
    assert_eq!(project.read(TEST), PASSING);
}

#[test]
fn the_baseline_holds_its_findings() {
    let failing = PASSING.replace("== 1", "== 2");
    let project = project(&failing);
    let expected = ["tests/a.tftest.hcl:6 error failed_condition"];
    assert_eq!(project.findings(""), expected);
    assert_eq!(project.run("--write-baseline known.json").status, 0);
    project.write(TEST, format!("# Moved down.\n{failing}"));
    assert_eq!(project.findings("--baseline known.json"), NONE);
}

#[test]
fn no_secret_is_printed() {
    for test in [
        "run \"a\" {\n variables { seal = \"hunter2\" }\n}",
        "variables { seal = \"hunter2\" }\nrun \"a\" {}",
        "variables { sael = \"hunter2\" }\nrun \"a\" {}",
        "run \"a\" {\n variables { sael = \"hunter2\" }\n}",
        "variables { other = \"hunter2\" + 1 }\nrun \"a\" {\n variables { seal = var.other }\n}",
        "run \"a\" {\n assert {\n condition = var.seal == \"hunter2\"\n error_message = \"A.\"\n }\n}",
        "run \"a\" {\n variables { seal = \"hunter2\" ? }\n}",
        "run \"a\" {\n variables { seal = hunter2 }\n}",
    ] {
        let project = project(test);
        for command in [
            "",
            "-f compact",
            "-f json",
            "-f sarif",
            "--diff --unsafe-fixes",
        ] {
            let run = project.run(command);
            assert!(
                command.contains("diff") || run.status == 2,
                "{test}: {run:?}"
            );
            assert!(!format!("{run:?}").contains("hunter"), "{test}: {run:?}");
        }
    }
}
