//! No command and no format prints a secret.

use crate::support::{Project, Run};

const COMMANDS: [&str; 11] = [
    "",
    "-f compact",
    "-f json",
    "-f sarif",
    "-f junit",
    "-f checkstyle",
    "-f github",
    "-f gitlab",
    "--diff --unsafe-fixes",
    "types",
    "types -f json",
];

fn variable(body: &str) -> String {
    format!("variable \"v\" {{\n{}\n}}\n", body.replace("; ", "\n"))
}

/// The project must have a finding, so that there is something to print.
#[track_caller]
fn assert_hidden(run: impl Fn(&str) -> Run) {
    assert_eq!(run("").status, 2, "{:?}", run(""));
    for command in COMMANDS {
        let run = run(command);
        assert!(!format!("{run:?}").contains("hunter"), "{command}: {run:?}");
    }
}

#[test]
fn a_value_without_quotes() {
    for marker in ["sensitive", "ephemeral"] {
        let project = Project::new(&[(
            "main.tf",
            &variable(&format!("type = list(string); {marker} = true")),
        )]);
        for value in [
            "hunter2",
            "hunter.two",
            "hunter(2)",
            "a#hunter2",
            "2 hunter",
        ] {
            assert_hidden(|command| Run::of(project.command(command).env("TF_VAR_v", value)));
        }
        assert_hidden(|command| project.run(&format!("{command} --var v=hunter2")));
        project.write("terraform.tfvars", "v = [hunter2]");
        assert_hidden(|command| project.run(command));
    }
}

#[test]
fn keys_defaults_and_ephemeral_values() {
    for (declaration, values) in [
        (
            "type = map(object({ a = number })); sensitive = true",
            "v = { hunter2 = { a = \"x\" } }",
        ),
        (
            "type = map(number); sensitive = true",
            "v = {\n  hunter2 = = 1\n}",
        ),
        (
            "type = object({ a = optional(number, \"hunter2\") }); sensitive = true",
            "",
        ),
        ("default = hunter2; sensitive = true", ""),
        ("type = number; ephemeral = true", "v = \"hunter2\""),
        ("type = string; ephemeral = true", "v = \"hunter2\""),
        ("sensitive = true", "v = { hunter2 = 1 }"),
        (
            "type = list(any); sensitive = true",
            "v = [{ hunter2 = 1 }]",
        ),
    ] {
        let text = variable(declaration) + "output \"a\" { value = var.nothing }\n";
        let project = Project::new(&[("main.tf", &text), ("terraform.tfvars", values)]);
        assert_hidden(|command| project.run(command));
    }
}

#[test]
fn a_credential_beside_a_finding() {
    for block in [
        "resource \"aws_db_instance\" \"a\" {\n  password = \"hunter2\"\n  instance_class = var.nmae\n}",
        "resource \"aws_ssm_parameter\" \"a\" {\n  value = \"hunter2\"\n  name = var.nmae\n}",
        "module \"m\" {\n  source = \"a/b/c\"\n  admin_password = \"hunter2\"\n  name = var.nmae\n}",
        "locals {\n  a = { DB_PASSWORD = \"hunter2\", name = var.nmae }\n}",
        "locals {\n  a = \"hunter2\"\n  b = var.nmae\n}\nprovider \"other\" {\n  token = local.a\n}",
        "provider \"other\" {\n  token = \"hunter2\" x\n}",
    ] {
        let project = Project::new(&[("main.tf", &format!("variable \"name\" {{}}\n{block}\n"))]);
        assert_hidden(|command| project.run(command));
    }
}

#[test]
fn the_attributes_that_a_type_declares_are_shown() {
    let text = variable(
        "type = object({ port = number }); sensitive = true; default = { port = \"hunter2\" }",
    );
    let printed = Project::new(&[("main.tf", &text)]).run("").stdout;
    assert!(
        printed.contains("default = { port = \"*******\" }"),
        "{printed}"
    );
}

#[test]
fn diff_hides_an_ephemeral_default() {
    let [old, new] = ["hunter2", "hunter3"]
        .map(|text| variable(&format!("default = \"{text}\"; ephemeral = true")));
    let project = Project::new(&[("old/main.tf", &old), ("new/main.tf", &new)]);
    assert!(
        project
            .run("diff old new")
            .stdout
            .contains("input v: default changed\n")
    );
}
