//! `tflint-rs diff`.

use std::process::Command;

use serde_json::json;

use crate::support::{NONE, Project, Run};

/// `verdict subject name: message` for each change between two texts of `main.tf`.
fn changes(old: &str, new: &str) -> Vec<String> {
    changes_in(
        &Project::new(&[("old/main.tf", old), ("new/main.tf", new)]),
        "old new",
    )
}

fn changes_in(project: &Project, arguments: &str) -> Vec<String> {
    let run = project.run(&format!("diff {arguments} --format json"));
    let report = run.json();
    let lines = |verdict: &str| {
        let line = |it: &serde_json::Value| {
            let text = |key: &str| it[key].as_str().unwrap().to_owned();
            format!(
                "{verdict} {}{}: {}",
                text("name"),
                text("path"),
                text("message")
            )
        };
        report[verdict]
            .as_array()
            .unwrap()
            .iter()
            .map(line)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        run.status,
        if lines("breaking").is_empty() { 0 } else { 2 },
        "{run:?}"
    );
    ["breaking", "compatible", "not_compared"]
        .map(lines)
        .concat()
}

/// Each line is `old | new | expected changes`, and `wrap` makes a module of a side.
fn assert_cases(wrap: fn(&str) -> String, cases: &str) {
    for case in cases.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let parts: Vec<&str> = case.split(" | ").collect();
        assert_eq!(
            changes(&wrap(parts[0]), &wrap(parts[1])),
            parts[2..],
            "{case}"
        );
    }
}

fn variable(body: &str) -> String {
    format!("variable \"v\" {{\n{}\n}}\n", body.replace("; ", "\n"))
}

fn output(value: &str) -> String {
    let inputs = "variable \"flag\" { type = bool }\nvariable \"names\" { type = list(string) }\nvariable \"loose\" {}";
    format!(
        "{inputs}\noutput \"o\" {{\nvalue = {}\n}}\n",
        value.replace("; ", "\n")
    )
}

#[test]
fn input_types() {
    assert_cases(
        |ty| variable(&format!("type = {ty}")),
        "
        list(string) | list(string)
        any | string | breaking v: narrowed from any to string
        string | any | compatible v: widened from string to any
        string | number | breaking v: narrowed from string to number
        number | string | compatible v: widened from number to string
        number | bool | breaking v: changed from number to bool
        string | list(string) | breaking v: changed from string to list(string)
        map(list(string)) | map(list(bool)) | breaking v[*][*]: narrowed from string to bool
        list(string) | set(string) | breaking v: changed from list(string) to set(string), which drops duplicates and order
        set(string) | list(string) | compatible v: widened from set(string) to list(string)
        list(bool) | tuple([bool]) | breaking v: narrowed from list(bool) to tuple([bool])
        tuple([bool]) | tuple([bool, bool]) | breaking v: changed from tuple([bool]) to tuple([bool, bool])
        tuple([string]) | list(number) | breaking v[0]: narrowed from string to number | compatible v: widened from tuple([string]) to list(number)
        map(bool) | object({ a = bool }) | breaking v: changed from map(bool) to object({ a = bool }), which discards other keys
        object({ a = bool }) | map(any) | compatible v: widened from object({ a = bool }) to map(any)
        object({ a = bool, b = list(bool) }) | map(any) | breaking v: changed from object({ a = bool, b = list(bool) }) to map(any), which needs one type for all its elements
        list(object({ a = optional(bool) })) | list(any) | breaking v[*]: changed from object({ a = optional(bool) }) to any, which needs the same attributes in every element
        object({ a = bool }) | object({ b = bool }) | breaking v.a: removed, so Terraform now discards it | breaking v.b: new and required
        object({}) | object({ a = optional(bool) }) | compatible v.a: new and optional
        map(object({ a = optional(bool) })) | map(object({ a = bool })) | breaking v[*].a: no longer optional
        object({ a = bool }) | object({ a = optional(bool) }) | compatible v.a: now optional
        object({ a = optional(number) }) | object({ a = optional(number, 1) }) | compatible v.a: default changed from null to 1
        text | string | not_compared v: its type constraint is not valid
        ",
    );
}

#[test]
fn input_arguments() {
    assert_cases(
        variable,
        r#"
        default = 1 | description = "" | breaking v: now required, since its default was removed
        description = "" | default = null | compatible v: now optional
        default = 1 | default = 2 | compatible v: default changed from 1 to 2
        type = number; default = 1 | type = number; default = "1"
        type = list(bool); default = [] | default = [] | compatible v: widened from list(bool) to any
        type = object({}); default = {} | type = object({ a = optional(bool, true) }); default = {} | compatible v.a: new and optional
        default = "one"; sensitive = true | default = "two" | compatible v: default changed | compatible v: no longer sensitive
        default = "one"; sensitive = true | default = "one"; sensitive = true
        nullable = true | nullable = false | breaking v: no longer accepts null
        default = 1 | default = 1; nullable = false | compatible v: null now selects the default
        ephemeral = true | ephemeral = false | breaking v: no longer accepts ephemeral values
        type = number | type = number; validation {; condition = var.v > 0; error_message = "No."; } | not_compared v: a new or changed validation may reject more values
        "#,
    );
}

#[test]
fn output_types() {
    assert_cases(
        output,
        r#"
        "a" | "b"
        1 | "1" | breaking o: changed from number to string
        ["a"] | var.flag ? ["a"] : [] | breaking o: changed from tuple([string]) to list(string)
        [for it in var.names : it] | var.names | breaking o: changed from tuple of any length of string to list(string)
        { a = 1 } | tomap({ a = 1 }) | breaking o: changed from object({ a = number }) to map(number)
        tomap({ a = 1 }) | tomap({ b = 1 })
        { a = 1 } | { a = 1, b = 2 } | compatible o.b: new
        [{ a = 1, b = 2 }] | [{ a = 1 }] | breaking o[0].b: removed
        [1, 2] | [1] | breaking o: the tuple's length changed from 2 to 1
        { for it in var.names : it => 1 } | { for it in var.names : it => "" } | breaking o[*]: changed from number to string
        tostring(null) | "a"
        null | "a" | compatible o: was always null, and is now string
        "a" | null | breaking o: changed from string to null
        var.loose | 1 | not_compared o: its type was unknown, and is now number
        { a = var.loose, b = 1 } | { a = var.loose, b = true } | breaking o.b: changed from number to bool | not_compared o.a: its type is unknown on both sides
        var.names[0] | try(var.names[0], []) | not_compared o: went from string to string or tuple([]), so it depends on the input
        1 | 1; sensitive = true | breaking o: now sensitive
        { a = 1 } | { a = sensitive(1) } | breaking o.a: now sensitive
        sensitive(1) | 1; sensitive = true
        1; sensitive = true | 1 | compatible o: no longer sensitive
        { hunter2 = 1 }; sensitive = true | {}; sensitive = true | breaking o[*]: removed
        1 | 1; ephemeral = true | breaking o: now ephemeral
        "#,
    );
}

#[test]
fn a_whole_resource_is_compared_by_its_schema() {
    let module = |value: &str| {
        format!("resource \"random_pet\" \"a\" {{}}\noutput \"o\" {{ value = {value} }}\n")
    };
    assert_eq!(
        changes(&module("random_pet.a"), &module("random_pet.a")),
        NONE
    );
    let found = changes(&module("random_pet.a.length"), &module("random_pet.a.id"));
    assert_eq!(found, ["breaking o: changed from number to string"]);
}

#[test]
fn text_and_json() {
    let old = "variable \"gone\" {}\noutput \"lost\" { value = 1 }\noutput \"kept\" { value = var.gone }\n";
    let new = "variable \"needed\" {}\nvariable \"extra\" { default = 1 }\noutput \"kept\" { value = 1 }\n";
    let project = Project::new(&[("old/main.tf", old), ("new/main.tf", new)]);
    let expected = "\
Breaking:
  input gone: removed
  input needed: new and required
  output lost: removed

Compatible:
  input extra: new and optional

Not compared:
  output kept: its type was unknown, and is now number

From old to new: 3 breaking, 1 compatible, 1 not compared.
";
    assert_eq!(project.run("diff old new").stdout, expected);
    assert_eq!(
        project.run("diff new new").stdout,
        "From new to new: no change to inputs or outputs.\n"
    );
    project.write(
        "loose/main.tf",
        output("[var.loose, var.loose, var.loose, var.loose]"),
    );
    let folded = "Not compared:\n  output o[0]: its type is unknown on both sides (and 3 more parts of it)\n\n";
    assert!(project.run("diff loose loose").stdout.starts_with(folded));
    let removal = json!({ "subject": "input", "name": "gone", "path": "", "kind": "removed", "message": "removed" });
    assert_eq!(
        project.run("diff old new --format json").json()["breaking"][0],
        removal
    );
}

#[test]
fn a_side_that_cannot_be_read_is_an_error() {
    let files = [
        ("good/main.tf", "variable \"a\" {}\n"),
        ("typo/main.tf", "\nvaraible \"a\" {}\n"),
        ("empty/x.txt", ""),
    ];
    let project = Project::new(&files);
    project.write("broken/main.tf", "variable \"a\" {\n");
    assert_eq!(
        project.error("diff good broken"),
        "error: cannot compare broken: broken/main.tf:1: this `{` is never closed"
    );
    assert!(
        project
            .error("diff good typo")
            .starts_with("error: cannot compare typo: typo/main.tf:2: ")
    );
    assert!(
        project
            .error("diff empty good")
            .contains("holds no Terraform file")
    );
    assert!(
        project
            .error("diff good nothing")
            .contains("`nothing` is not a directory")
    );
    assert!(
        project
            .error("diff good good/main.tf")
            .contains("is a file")
    );
}

fn git(project: &Project, arguments: &str) -> String {
    let mut command = Command::new("git");
    command
        .args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
        .args(arguments.split(' '));
    command
        .current_dir(project.path(""))
        .env("HOME", project.path("../home"));
    let output = ["GIT_DIR", "GIT_INDEX_FILE"]
        .iter()
        .fold(&mut command, Command::env_remove)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn release(project: &Project, tag: &str) {
    for arguments in ["add .", "commit -m release", &format!("tag {tag}")] {
        git(project, arguments);
    }
}

/// In `v2` a called module changes an output's type, and the working tree changes it again. `None` without git.
fn released_project() -> Option<Project> {
    Command::new("git").arg("--version").output().ok()?;
    let caller =
        "module \"inner\" { source = \"../inner\" }\noutput \"id\" { value = module.inner.id }\n";
    let project = Project::new(&[("modules/outer/main.tf", caller)]);
    git(&project, "init");
    for (tag, value) in [("v1", "1"), ("v2", "\"1\"")] {
        project.write(
            "modules/inner/main.tf",
            format!("output \"id\" {{ value = {value} }}\n"),
        );
        release(&project, tag);
    }
    project.write("modules/inner/main.tf", "output \"id\" { value = true }\n");
    Some(project)
}

#[test]
fn revisions() {
    let Some(project) = released_project() else {
        return;
    };
    let status = git(&project, "status --porcelain");
    assert_eq!(
        changes_in(&project, "v1 v2 --path modules/outer"),
        ["breaking id: changed from number to string"]
    );
    assert_eq!(changes_in(&project, "v2 HEAD --path modules/outer"), NONE);
    for working_tree in [".", "modules/outer"] {
        let found = changes_in(&project, &format!("v2 {working_tree} --path modules/outer"));
        assert_eq!(found, ["breaking id: changed from string to bool"]);
    }
    let from_inside = project
        .command("diff v1 HEAD")
        .current_dir(project.path("modules/outer"))
        .output()
        .unwrap();
    assert_eq!(from_inside.status.code(), Some(2), "{from_inside:?}");
    assert_eq!(git(&project, "status --porcelain"), status);

    assert_eq!(
        project.error("diff v9 v2"),
        "error: `v9` is neither a directory nor a git revision of this repository"
    );
    assert_eq!(
        project.error("diff v1 v2 --path gone"),
        "error: cannot compare v1:gone: there is no such directory"
    );
    project.write("v1/main.tf", "output \"id\" { value = \"\" }\n");
    assert!(
        project
            .error("diff v1 v2")
            .contains("write `./v1` for the directory or `v1~0` for the revision")
    );
    assert_eq!(changes_in(&project, "./v1 v2 --path modules/outer"), NONE);
    assert_eq!(
        changes_in(&project, "v1~0 v2 --path modules/outer").len(),
        1
    );
}

#[cfg(unix)]
#[test]
fn links_in_a_revision() {
    let Some(project) = released_project() else {
        return;
    };
    project.write("shared/variables.tf", "variable \"region\" {}\n");
    std::os::unix::fs::symlink(
        "../../shared/variables.tf",
        project.path("modules/inner/variables.tf"),
    )
    .unwrap();
    release(&project, "v3");
    assert_eq!(
        changes_in(&project, "v2 v3 --path modules/inner")[0],
        "breaking region: new and required"
    );
    std::os::unix::fs::symlink("loop.tf", project.path("modules/inner/loop.tf")).unwrap();
    release(&project, "v4");
    assert!(
        project
            .error("diff v3 v4 --path modules/inner")
            .contains("it is a link to nothing")
    );
}

#[test]
fn the_variables_of_a_git_hook_change_nothing() {
    let Some(project) = released_project() else {
        return;
    };
    project.write("hooked/main.tf", "");
    release(&project, "before");
    project.write("hooked/main.tf", "variable \"a\" {}");
    release(&project, "after");
    for git_directory in [project.path(".git"), ".git".into()] {
        let mut command = project.command("diff before after");
        command.current_dir(project.path("hooked"));
        let run = Run::of(command.env("GIT_DIR", git_directory));
        assert!(run.stdout.contains("input a: new and required"), "{run:?}");
    }
}

/// The resources that are listed as destroyed between two texts of `main.tf`, which may call `../child`.
fn destroyed(old: &str, new: &str) -> Vec<String> {
    let child = "resource \"a\" \"inner\" {}";
    let files = [
        ("old/main.tf", old),
        ("new/main.tf", new),
        ("child/main.tf", child),
    ];
    let project = Project::new(&files);
    let run = project.run("diff old new");
    assert_eq!(run.status, 0, "{run:?}");
    let lines = run
        .stdout
        .lines()
        .skip_while(|line| !line.starts_with("Destroyed"));
    let listed: Vec<String> = lines
        .filter_map(|line| line.strip_prefix("  "))
        .map(str::to_owned)
        .collect();
    let report = project.run("diff old new --format json").json();
    assert_eq!(report["destroyed"].as_array().unwrap().len(), listed.len());
    listed
}

#[test]
fn resources_that_vanish_or_change_their_keys() {
    let cases = r#"
        resource "a" "b" {} | resource "a" "c" {} | a.b: no longer declared
        resource "a" "b" {} | resource "a" "c" {}; moved {; from = a.b; to = a.c; }
        resource "a" "b" {} | resource "a" "c" {}; moved {; from = a.b; to = a.d; } | a.d: no longer declared
        resource "a" "b" {}; data "a" "b" {} | removed { from = a.b }
        resource "a" "b" {} | resource "a" "b" { count = 1 }
        resource "a" "b" { count = 2 } | resource "a" "b" {} | a.b: loses [1]
        resource "a" "b" { count = 2 } | resource "a" "b" { for_each = { x = 1 } } | a.b: now has `for_each`, so its keys change
        resource "a" "b" { count = 1 } | resource "a" "b" { for_each = { x = 1 } }; moved {; from = a.b[0]; to = a.b["x"]; }
        resource "a" "b" { for_each = { x = 1, y = 1 } } | resource "a" "b" { for_each = { x = 1, z = 1 } } | a.b: loses ["y"]
        variable "v" {}; resource "a" "b" { for_each = var.v } | variable "v" {}; resource "a" "b" { for_each = { x = 1 } }
        variable "v" {}; resource "a" "b" { for_each = var.v } | variable "v" {}; resource "a" "b" { count = var.v } | a.b: now has `count`, so its keys change
        module "m" { source = "../child" } | module "n" { source = "../child" } | module.m: no longer declared
        module "m" { source = "../child" } | module "m" {; source = "../child"; count = 1; } | module.m: now has `count`, so its keys change
        module "m" { source = "../child" } | module "m" {; source = "../child"; count = 1; }; moved {; from = module.m; to = module.m[0]; }
        resource "a" "b" {} | module "m" { source = "../child" }; moved {; from = a.b; to = module.m.a.inner; }
    "#;
    for case in cases.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let text = case.replace("; ", "\n");
        let parts: Vec<&str> = text.split(" | ").collect();
        assert_eq!(destroyed(parts[0], parts[1]), parts[2..], "{case}");
    }
}
