//! `.tflint.hcl`, `.tflint.json` and TFLint's flags.

use crate::support::{CLEAN, Project, Run, UNDECLARED};

/// Breaks one recommended rule, `typed_variables`, and one that only `all` has, `documented_variables`.
const UNTYPED: &str = "variable \"a\" {}\n";
const FILE: &str = ".tflint.hcl";
const ALL: &str = "plugin \"terraform\" {\n  enabled = true\n}\n";
const NOTHING: &str = "config {\n  disabled_by_default = true\n}\n";

/// Which of the two rules report, as `typed` and `documented`.
fn rules_in(run: Run) -> String {
    let findings = run.findings();
    let reports = |rule: &&str| {
        findings
            .iter()
            .any(|it| it.ends_with(&format!("terraform_{rule}_variables")))
    };
    ["typed", "documented"]
        .into_iter()
        .filter(reports)
        .collect::<Vec<_>>()
        .join(" ")
}

fn rule(name: &str, is_enabled: bool) -> String {
    format!("rule \"{name}\" {{\n  enabled = {is_enabled}\n}}\n")
}

#[test]
fn presets_blocks_and_flags_rank_as_in_tflint() {
    let recommended = "plugin \"terraform\" {\n  enabled = true\n  preset = \"recommended\"\n}\n";
    let (typed_off, documented_on) = (
        rule("terraform_typed_variables", false),
        rule("terraform_documented_variables", true),
    );
    for (text, flags, expected) in [
        (None, "", ""),
        (None, "--enable-plugin terraform", "typed"),
        (
            None,
            "--enable-rule terraform_documented_variables",
            "documented",
        ),
        (Some(""), "", "typed"),
        (
            Some("tflint {\n  required_version = \">= 0.50\"\n}\n"),
            "",
            "typed",
        ),
        (Some(ALL), "", "typed documented"),
        (Some(&ALL.replace("true", "false")), "", ""),
        (
            Some(&ALL.replace("true", "false")),
            "--enable-plugin terraform",
            "typed documented",
        ),
        (Some(NOTHING), "", ""),
        (Some(&format!("{NOTHING}{ALL}")), "", ""),
        (Some(&format!("{NOTHING}{recommended}")), "", "typed"),
        (Some(&format!("{NOTHING}{documented_on}")), "", "documented"),
        (Some(&typed_off), "", ""),
        (
            Some(&typed_off),
            "--enable-rule terraform_typed_variables",
            "typed",
        ),
        (
            Some(ALL),
            "--disable-rule terraform_typed_variables",
            "documented",
        ),
        (
            Some(ALL),
            "--only terraform_typed_variables --disable-rule terraform_typed_variables",
            "typed",
        ),
    ] {
        let project = Project::new(&[("main.tf", UNTYPED)]);
        text.inspect(|text| project.write(FILE, text));
        assert_eq!(
            rules_in(project.run(&format!("-f json {flags}"))),
            expected,
            "{text:?} {flags}"
        );
    }
}

#[test]
fn type_rules_go_by_only_and_rule_blocks_alone() {
    let project = Project::new(&[("main.tf", UNDECLARED), (FILE, NOTHING)]);
    assert_eq!(
        project.findings(""),
        ["main.tf:1 error undeclared_reference"]
    );
    assert_eq!(project.run("--only lossy_concat").status, 0);
    project.write(
        FILE,
        format!("{NOTHING}{}", rule("undeclared_reference", false)),
    );
    assert_eq!(project.run("").status, 0);
}

#[test]
fn our_own_file_wins() {
    let project = Project::new(&[("main.tf", UNTYPED), (FILE, ALL)]);
    for (text, expected) in [
        ("preset = \"none\"", ""),
        ("rules.terraform_typed_variables = \"off\"", "documented"),
    ] {
        project.write(".tflint-rs.toml", text);
        assert_eq!(rules_in(project.run("-f json")), expected);
    }
}

#[test]
fn the_nearest_file_is_in_force() {
    let project = Project::new(&[("a/b/main.tf", UNTYPED)]);
    let rules = || rules_in(project.run("-f json"));
    project.write("../.tflint.hcl", ALL);
    assert_eq!(rules(), "", "a file above the repository is not read");
    for (path, text, expected) in [
        ("../home/.tflint.hcl", "", "typed"),
        (FILE, ALL, "typed documented"),
        (
            "a/.tflint.json",
            r#"{"//": "", "config": {"disabled_by_default": true}}"#,
            "",
        ),
        (
            "a/b/.tflint.json",
            r#"{"rule": [{"terraform_documented_variables": {"enabled": true}}]}"#,
            "typed documented",
        ),
        ("a/b/.tflint.hcl", "\u{feff}config {\r\n}", "typed"),
    ] {
        project.write(path, text);
        assert_eq!(rules(), expected, "{path}");
    }
    project.write("none.hcl", NOTHING);
    assert_eq!(
        rules_in(Run::of(
            project
                .command("-f json")
                .env("TFLINT_CONFIG_FILE", "none.hcl")
        )),
        ""
    );
    assert_eq!(
        rules_in(Run::of(
            project
                .command("-f json -c .tflint.hcl")
                .env("TFLINT_CONFIG_FILE", "none.hcl")
        )),
        "typed documented"
    );
    project.write("a/b/local.hcl", ALL);
    assert_eq!(
        rules_in(project.run("-f json --recursive --config local.hcl")),
        "typed documented"
    );
    assert!(project.error("--config local.hcl").contains("no such file"));
}

#[test]
fn a_broken_file_stops_only_its_modules() {
    let project = Project::new(&[
        ("a/main.tf", UNDECLARED),
        ("b/main.tf", CLEAN),
        ("b/.tflint.hcl", "config {"),
    ]);
    let run = project.run("--recursive");
    assert!(
        run.status == 1
            && run.stdout.contains("a/main.tf")
            && run.stderr.contains("b/.tflint.hcl:1:8"),
        "{run:?}"
    );
}

#[test]
fn mistakes_are_named_with_their_place() {
    let project = Project::new(&[("main.tf", CLEAN)]);
    for (text, expected) in [
        (
            &*rule("terraform_typed_variable", false),
            "1:6: unknown rule `terraform_typed_variable`; did you mean",
        ),
        (
            "rule \"terraform_typed_variables\" {}",
            "1:6: `terraform_typed_variables` needs `enabled`",
        ),
        (
            "rule {\n  enabled = true\n}",
            "1:1: this block needs a name",
        ),
        (
            "rule \"terraform_module_version\" {\n  enabled = true\n  excat = true\n}",
            "3:3: unknown option `excat`",
        ),
        (
            "config {\n  froce = true\n}",
            "2:3: unknown key `froce`; did you mean `force`?",
        ),
        (
            "config {\n  force = var.x\n}",
            "2:3: `force` must be true or false",
        ),
        ("config {\n  format = \"yaml\"\n}", "unknown format"),
        (
            "confgi {}",
            "1:1: unknown block `confgi`; did you mean `config`?",
        ),
    ] {
        project.write(FILE, text);
        let error = project.error("");
        assert!(error.contains(FILE) && error.contains(expected), "{error}");
    }
}

#[test]
fn cloud_plugins_get_one_notice() {
    let text = format!(
        "{NOTHING}plugin \"aws\" {{\n  enabled = true\n  deep_check = true\n}}\n{}",
        rule("aws_instance_invalid_type", true)
    );
    let run = Project::new(&[("a/main.tf", CLEAN), ("b/main.tf", CLEAN), (FILE, &text)])
        .run("--enable-rule google_x --minimum-failure-severity notice");
    let notice = "notice: TFLint's plugins are not run: plugin `aws`, rule `aws_instance_invalid_type`, rule `google_x`\n";
    assert_eq!((run.status, run.stderr.as_str()), (0, notice));
}

#[test]
fn a_style_notice_fails_the_run_where_it_would_in_tflint() {
    let name = "terraform_documented_variables";
    let project = Project::new(&[
        ("main.tf", UNTYPED),
        (".tflint-rs.toml", &format!("rules.{name} = \"on\"")),
    ]);
    assert_eq!(
        (
            project.run("").status,
            project.run(&format!("--only {name}")).status
        ),
        (0, 2)
    );
    project.write(FILE, NOTHING);
    assert_eq!(
        (
            project.run("").status,
            project.run("--minimum-failure-severity warning").status
        ),
        (2, 0)
    );
    project.write("main.tf", UNDECLARED);
    project.write(".tflint-rs.toml", "rules.undeclared_reference = \"notice\"");
    assert_eq!(project.run("").status, 0);
}

#[test]
fn format_and_force_apply_unless_recursive() {
    let project = Project::new(&[
        ("main.tf", UNDECLARED),
        (FILE, "config {\n  format = \"json\"\n  force = true\n}\n"),
    ]);
    let outcome = |arguments| {
        Some(project.run(arguments))
            .map(|run| (run.status, run.stdout.starts_with('{')))
            .unwrap()
    };
    assert_eq!(
        [outcome(""), outcome("-f compact"), outcome("--recursive")],
        [(0, true), (0, false), (2, false)]
    );
}

#[test]
fn rule_options_and_nested_blocks_reach_the_rule() {
    let text = r#"
        rule "terraform_naming_convention" {
          enabled        = true
          custom_formats = { upper = { regex = "^[A-Z]+$", description = "capitals" } }
          locals {
            format = "upper"
          }
        }
    "#;
    let project = Project::new(&[
        ("main.tf", "locals {\n  LOUD = 1\n  quiet = 2\n}\n"),
        (FILE, text),
    ]);
    assert_eq!(
        project.findings("--only terraform_naming_convention"),
        ["main.tf:3 info terraform_naming_convention"]
    );
}

#[test]
fn values_in_the_file_are_for_its_own_module() {
    let text = "config {\n  disabled_by_default = true\n  varfile = [\"prod.tfvars\"]\n  variables = [\"b=3\"]\n}\n";
    let project = Project::new(&[
        (FILE, text),
        ("main.tf", "variable \"a\" {}\nvariable \"b\" {}\n"),
        ("prod.tfvars", "a = 1\nb = 2\n"),
        ("other/main.tf", "variable \"b\" { type = bool }\n"),
    ]);
    let variables = project.run("types -f json").json()["variables"].clone();
    assert_eq!(
        [
            variables["a"]["value"].to_string(),
            variables["b"]["value"].to_string()
        ],
        ["1", "\"3\""]
    );
    assert_eq!(
        [
            project.run("").status,
            project.run("--recursive").status,
            project.run("other").status
        ],
        [0, 0, 0]
    );
}

#[test]
fn the_old_module_key_chooses_the_calls_to_follow() {
    let caller = "module \"m\" {\n  source = \"./m\"\n  other  = 1\n}\n";
    let project = Project::new(&[("main.tf", caller), ("m/main.tf", "")]);
    for (settings, count) in [
        ("module = true", 1),
        ("module = false", 1),
        ("call_module_type = \"none\"\n  module = true", 0),
    ] {
        project.write(".tflint.hcl", format!("config {{\n  {settings}\n}}\n"));
        assert_eq!(
            project.findings("--only unknown_input").len(),
            count,
            "{settings}"
        );
    }
}

#[test]
fn no_comment_hides_a_rule_that_is_not_ignorable() {
    let text = "# tflint-ignore-file: all\n# tflint-ignore: undeclared_reference\noutput \"a\" { value = var.nothing }\n";
    let project = Project::new(&[("main.tf", text)]);
    for (ignorable, count) in [(true, 0), (false, 1)] {
        let rule = format!(
            "rule \"undeclared_reference\" {{\n  enabled = true\n  ignorable = {ignorable}\n}}\n"
        );
        project.write(".tflint.hcl", rule);
        assert_eq!(project.findings("--only undeclared_reference").len(), count);
    }
}
