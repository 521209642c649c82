//! `--write-baseline` and `--baseline`.

use crate::support::{NONE, Project, Run};

const OLD: &str =
    "output \"a\" {\n  value = var.nothing\n}\noutput \"b\" {\n  value = var.nothing\n}\n";
/// Written for `OLD` in `app/main.tf`. Users keep such files, so every release must read this one.
const VERSION_1: &str = include_str!("fixtures/baseline-version-1.json");

#[test]
fn version_1_is_written_and_read() {
    let project = Project::new(&[("app/main.tf", OLD)]);
    assert_eq!(project.run("--write-baseline known.json").status, 0);
    assert_eq!(project.read("known.json"), VERSION_1);
    project.write(".tflint-rs.toml", "baseline = \"known.json\"");
    assert_eq!(
        (
            project.findings("").len(),
            project.findings("--no-baseline").len()
        ),
        (0, 2)
    );
}

#[test]
fn entries_survive_moves_and_count_repeats() {
    let moved = format!(
        "\u{feff}# New\n\n{}",
        OLD.replace("  value =", "\tvalue   =")
    )
    .replace('\n', "\r\n");
    let project = Project::new(&[
        ("app/main.tf", &moved),
        (
            "known.json",
            &format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n")),
        ),
    ]);
    assert_eq!(project.findings("--baseline known.json"), NONE);
    assert_eq!(
        Run::of(
            project
                .command("--baseline ../known.json")
                .current_dir(project.path("app"))
        )
        .status,
        0
    );
    project.write(
        "app/main.tf",
        format!("locals {{ c = var.nothing }}\n{OLD}output \"c\" {{\n  value = var.nothing\n}}\n"),
    );
    let expected = [
        "app/main.tf:1 error undeclared_reference",
        "app/main.tf:9 error undeclared_reference",
    ];
    assert_eq!(project.findings("--baseline known.json"), expected);
}

#[test]
fn without_git_paths_start_at_the_baseline() {
    let project = Project::new(&[("app/main.tf", OLD), ("known.json", VERSION_1)]);
    std::fs::remove_dir(project.path(".git")).unwrap();
    assert_eq!(
        Run::of(
            project
                .command("--baseline ../known.json")
                .current_dir(project.path("app"))
        )
        .status,
        0
    );
}

#[test]
fn a_secret_leaves_no_trace() {
    let baseline = |secret: &str| {
        let project = Project::new(&[(
            "main.tf",
            "variable \"a\" {\n  type = number\n  sensitive = true\n}\n",
        )]);
        project.write("terraform.tfvars", format!("a = \"{secret}\"\n"));
        project.run("--write-baseline known.json");
        project.read("known.json")
    };
    assert!(baseline("hunter2").contains("invalid_input"));
    assert_eq!(baseline("hunter2"), baseline("correct horse"));
}

#[test]
fn a_file_that_cannot_be_used_says_why() {
    let project = Project::new(&[("app/main.tf", OLD)]);
    for (text, expected) in [
        (r#"{"version": 2, "findings": {}}"#, "has version 2"),
        (&VERSION_1[..40], "damaged"),
        ("", "damaged"),
        ("{\n<<<<<<< ours\n", "merge conflict"),
    ] {
        project.write("known.json", text);
        assert!(
            project.error("--baseline known.json").contains(expected),
            "{text}"
        );
    }
}

#[test]
fn an_incomplete_check_keeps_the_old_baseline() {
    let project = Project::new(&[("app/main.tf", ""), ("known.json", VERSION_1)]);
    assert!(
        project
            .error("app absent --write-baseline known.json")
            .contains("not written")
    );
    assert_eq!(project.read("known.json"), VERSION_1);
    assert!(
        project
            .error("--write-baseline app")
            .contains("cannot write the baseline")
    );
}
