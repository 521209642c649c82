//! The output formats on real findings. Their exact shapes are tested beside their code.

use std::collections::BTreeSet;
use std::path::Path;

use crate::support::{CLEAN, Project, Run, UNDECLARED};

const FORMATS: [&str; 8] = [
    "default",
    "compact",
    "json",
    "sarif",
    "junit",
    "checkstyle",
    "github",
    "gitlab",
];

#[test]
fn every_format_reports_a_finding_with_the_same_status() {
    let project = Project::new(&[("bad/main.tf", UNDECLARED), ("good/main.tf", CLEAN)]);
    for format in FORMATS {
        let bad = project.run(&format!("check --format {format}"));
        assert!(
            bad.status == 2 && bad.stdout.contains("undeclared_reference"),
            "{bad:?}"
        );
        assert!(
            bad.stdout.contains("bad/main.tf") && bad.stderr.is_empty(),
            "{bad:?}"
        );
        let good = project.run(&format!("check good --format {format}"));
        assert!(
            good.status == 0 && !good.stdout.contains("good/main.tf"),
            "{good:?}"
        );
    }
}

#[test]
fn a_failure_to_run_is_told_beside_the_findings() {
    let project = Project::new(&[("bad/main.tf", UNDECLARED)]);
    for format in FORMATS {
        let run = project.run(&format!("check bad gone --format {format}"));
        let told = if matches!(format, "json" | "github") {
            &run.stdout
        } else {
            &run.stderr
        };
        assert!(
            run.status == 1
                && told.contains("gone: no such file")
                && run.stdout.contains("bad/main.tf"),
            "{run:?}"
        );
    }
}

#[test]
fn code_hosts_get_paths_from_the_root() {
    let project = Project::new(&[("my app/main.tf", UNDECLARED)]);
    let run = |format| {
        Run::of(
            project
                .command(&format!("check --format {format}"))
                .current_dir(project.path("my app")),
        )
    };
    assert_eq!(
        run("json").json()["issues"][0]["range"]["filename"],
        "main.tf"
    );
    assert_eq!(
        run("gitlab").json()[0]["location"]["path"],
        "my app/main.tf"
    );
    assert!(
        run("github")
            .stdout
            .starts_with("::error file=my app/main.tf,line=1,")
    );
    let location = &run("sarif").json()["runs"][0]["results"][0]["locations"][0];
    assert_eq!(
        location["physicalLocation"]["artifactLocation"]["uri"],
        "my%20app/main.tf"
    );
}

#[test]
fn fingerprints_are_unique_and_survive_lines_moving() {
    let fingerprints = |gap: &str| {
        let text = format!("{gap}locals {{\n  a = [\n    var.x,\n{gap}    var.x,\n  ]\n}}\n");
        let report = Project::new(&[("main.tf", &text)])
            .run("check --format gitlab")
            .json();
        report
            .as_array()
            .unwrap()
            .iter()
            .map(|issue| issue["fingerprint"].to_string())
            .collect::<BTreeSet<_>>()
    };
    assert_eq!(fingerprints("").len(), 2);
    assert_eq!(fingerprints(""), fingerprints("\n\n"));
}

#[test]
fn a_link_names_the_page_of_the_rule() {
    let project = Project::new(&[("main.tf", &format!("// note\n{UNDECLARED}"))]);
    let report = project
        .run("check --format json --enable-rule terraform_comment_syntax")
        .json();
    for issue in [&report["issues"][0], &report["issues"][1]] {
        let link = issue["rule"]["link"].as_str().unwrap();
        assert!(
            Path::new(env!("CARGO_MANIFEST_DIR")).join(link).is_file(),
            "{link}"
        );
    }
}

#[test]
fn sarif_describes_every_rule() {
    let log = Project::new(&[("main.tf", CLEAN)])
        .run("check --format sarif")
        .json();
    let rules = log["runs"][0]["tool"]["driver"]["rules"]
        .as_array()
        .unwrap();
    assert!(
        rules
            .iter()
            .any(|rule| rule["id"] == "undeclared_reference")
    );
    for rule in rules {
        for field in ["shortDescription", "fullDescription", "help"] {
            assert_ne!(rule[field]["text"].as_str().unwrap(), "", "{}", rule["id"]);
        }
    }
}

#[test]
fn crlf_and_a_byte_order_mark_print_as_a_clean_file() {
    let text =
        "output \"a\" { value = var.x }\nlocals {\n\tb = true ? [\n\t\t1,\n\t] : \"日本\"\n}\n";
    let printed = |text: &str| Project::new(&[("main.tf", text)]).run("check").stdout;
    assert!(printed(text).contains("2 errors"), "{}", printed(text));
    assert_eq!(
        printed(&format!(
            "\u{feff}{}",
            text.trim_end().replace('\n', "\r\n")
        )),
        printed(text)
    );
}

#[test]
fn no_format_prints_a_secret_or_a_command() {
    let module = r#"
variable "db" {
  type      = object({ port = number })
  sensitive = true
}
output "o" { value = { a = 1 }["\n::notice::x \u001b[2J ##[error]y"] }
"#;
    let project = Project::new(&[
        ("main.tf", module),
        ("terraform.tfvars", "db = { port = \"hunter2\" }\n"),
    ]);
    for format in FORMATS {
        let printed = project.run(&format!("check --format {format}")).stdout;
        assert!(
            printed.contains("terraform.tfvars") && printed.contains("main.tf"),
            "{printed}"
        );
        assert!(
            !["hunter2", "\n::notice", "\u{1b}", "##["]
                .iter()
                .any(|it| printed.contains(it)),
            "{printed}"
        );
    }
}
