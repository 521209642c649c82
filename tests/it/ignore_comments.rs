//! `tflint-ignore` comments, and the notice for one that does nothing.

use crate::support::{NONE, Project};

const CALLER: &str = "module \"a\" {\n  source = \"./pick\"\n  @\n  from = {}\n}\n";
const PICK: &str = "variable \"from\" {}\n@\noutput \"a\" { value = var.from.name }\n";

/// In `text`, `!` is a line with an `undeclared_reference` error, and `RULE` is that name.
fn outcome(text: &str) -> String {
    let mut count = 0..;
    let mut faulty = || format!("locals {{ a{} = var.nothing }}", count.next().unwrap());
    let text: String = text
        .chars()
        .map(|it| if it == '!' { faulty() } else { it.to_string() })
        .collect();
    let findings =
        Project::new(&[("main.tf", &text.replace("RULE", "undeclared_reference"))]).findings("");
    findings
        .join(", ")
        .replace("main.tf:", "")
        .replace(" error undeclared_reference", "")
        .replace(" info unused_ignore", " unused")
}

#[test]
fn comments_reach_as_far_as_in_tflint() {
    for (text, expected) in [
        ("# tflint-ignore: RULE\n!\n!\n", "3"),
        ("// tflint-ignore: RULE\r\n!\r\n", ""),
        ("/* tflint-ignore: RULE */ !", ""),
        ("!\n! # tflint-ignore: RULE\n!\n!\n", "1, 4"),
        ("# tflint-ignore: aws_x,RULE , terraform_y\n!\n", ""),
        ("# tflint-ignore: all\n!\n", ""),
        ("# old code, tflint-ignore: RULE # it is generated\n!\n", ""),
        ("locals { s = \"# tflint-ignore: RULE\" }\n!\n", "2"),
        ("# tflint-ignore-file: RULE\n\n!\n\n!\n", ""),
        ("\u{feff}# tflint-ignore-file: all\r\n\r\n!\r\n", ""),
    ] {
        assert_eq!(outcome(text), expected, "{text:?}");
    }
}

#[test]
fn a_comment_of_ours_that_does_nothing_gets_a_notice() {
    for (text, expected) in [
        ("# tflint-ignore: RULE\n\n!\n", "1 unused, 3"),
        ("/*\n tflint-ignore: RULE */\n!\n", "2 unused, 3"),
        ("# tflint-ignore: RULE, lossy_concat\n!\n", "1 unused"),
        ("# tflint-ignore:RULE\n!\n", "1 unused, 2"),
        ("# tflint-ignore RULE\n!\n", "1 unused, 2"),
        ("# tflint-ignore: RULE because é\n!\n", "1 unused, 2"),
        ("# tflint-ignore: undeclared_refrence\n!\n", "1 unused, 2"),
        ("# tflint-ignore: no_such_thing\n", "1 unused"),
        ("# Licence\n# tflint-ignore-file: RULE\n!\n", "2 unused, 3"),
        ("# tflint-ignore: RULE, unused_ignore\n", ""),
        (
            "# tflint-ignore: all, terraform_typed_variables, terraform_typo, aws_x\n",
            "",
        ),
        ("# tflint-ignore:terraform_typed_variables\n", ""),
        (
            "# use tflint-ignore: to hide things\n# tflint-ignore:\n# tflint-ignore",
            "",
        ),
    ] {
        assert_eq!(outcome(text), expected, "{text:?}");
    }
}

#[test]
fn a_comment_is_not_unused_while_its_rule_is_off() {
    let project = Project::new(&[("main.tf", "# tflint-ignore: lossy_concat\n")]);
    assert_eq!(project.findings("--disable-rule lossy_concat"), NONE);
}

#[test]
fn a_finding_is_hidden_at_its_cause_or_at_its_place() {
    let comment = "# tflint-ignore: unsupported_attribute";
    let project = |caller, callee| {
        Project::new(&[
            ("main.tf", &CALLER.replace('@', caller)),
            ("pick/main.tf", &PICK.replace('@', callee)),
        ])
    };
    assert_eq!(
        project("", "").findings(""),
        ["pick/main.tf:3 error unsupported_attribute"]
    );
    assert_eq!(project(comment, "").findings(""), NONE);
    let in_callee = project("", comment);
    assert_eq!(in_callee.findings(""), NONE);
    assert_eq!(
        in_callee.findings("pick"),
        NONE,
        "the caller that needs it is not part of this run"
    );
    in_callee.write("main.tf", "");
    assert_eq!(
        in_callee.findings(""),
        ["pick/main.tf:2 info unused_ignore"]
    );
}

#[test]
fn a_module_that_is_not_installed_may_need_the_comment() {
    let text = "module \"a\" {\n  source = \"org/a/aws\"\n  # tflint-ignore: invalid_input\n  size = []\n}\n\
                # tflint-ignore: lossy_concat\nlocals { a = 1 }\n";
    assert_eq!(
        Project::new(&[("main.tf", text)]).findings(""),
        ["main.tf:6 info unused_ignore"]
    );
}

#[test]
fn tfvars_and_json_have_comments_too() {
    let json =
        r#"{"//": "tflint-ignore-file: undeclared_reference", "locals": {"a": "${var.nothing}"}}"#;
    let project = Project::new(&[
        ("main.tf", "variable \"a\" { type = number }\n"),
        (
            "terraform.tfvars",
            "a = [] # tflint-ignore: invalid_input\n",
        ),
        ("more.tf.json", json),
    ]);
    assert_eq!(project.findings(""), NONE);
    project.write("more.tf.json", json.replace("\"tflint", "\"see tflint"));
    assert_eq!(
        project.findings(""),
        [
            "more.tf.json:1 info unused_ignore",
            "more.tf.json:1 error undeclared_reference"
        ]
    );
}

#[cfg(unix)]
#[test]
fn in_a_linked_file_one_use_is_enough() {
    let project = Project::new(&[
        (
            "a/shared.tf",
            "# tflint-ignore: undeclared_reference\noutput \"a\" { value = local.x }\n",
        ),
        ("a/main.tf", "locals { x = 1 }\n"),
        ("b/main.tf", ""),
    ]);
    std::os::unix::fs::symlink("../a/shared.tf", project.path("b/shared.tf")).unwrap();
    assert_eq!(project.findings(""), NONE);
    project.write("b/main.tf", "locals { x = 1 }\n");
    assert_eq!(project.findings(""), ["a/shared.tf:1 info unused_ignore"]);
}

#[test]
fn fixing_a_called_module_does_not_make_its_comments_unused() {
    let callee = PICK.replace('@', "# tflint-ignore: unsupported_attribute")
        + "output \"b\" { value = \"${var.from}\" }\n";
    let project = Project::new(&[
        ("main.tf", &CALLER.replace('@', "")),
        ("pick/main.tf", &callee),
    ]);
    let findings = project.findings("--fix --enable-rule terraform_deprecated_interpolation");
    assert_eq!(
        findings,
        ["pick/main.tf:4 warning terraform_deprecated_interpolation"]
    );
}
