//! Commands, flags and exit statuses.

use std::process::Stdio;

use serde_json::json;

use crate::support::{CLEAN, NONE, Project, Run, UNDECLARED};

const FIXABLE: &str = "variable \"a\" { type = string }\noutput \"a\" { value = \"${var.a}\" }\n";
const FIXED: &str = "variable \"a\" { type = string }\noutput \"a\" { value = var.a }\n";
const STYLE: &str = "--only terraform_deprecated_interpolation";

#[test]
fn exit_statuses_are_tflints() {
    let project = Project::new(&[
        ("good/main.tf", CLEAN),
        ("bad/main.tf", UNDECLARED),
        ("empty/notes.md", ""),
    ]);
    for (arguments, status) in [
        ("good", 0),
        ("check good", 0),
        ("", 2),
        ("bad/main.tf", 2),
        ("--force", 0),
        ("--force bad absent", 1),
        ("empty", 1),
        ("--no-such-flag", 1),
        ("--unsafe-fixes", 1),
        ("--init", 0),
        ("--help", 0),
        (
            "--threads 1 --no-parallel-runners --recursive --no-color",
            2,
        ),
        ("--max-workers=2 -f compact -f json", 2),
    ] {
        assert_eq!(project.run(arguments).status, status, "{arguments}");
    }
    assert_eq!(
        project.run("-v").stdout,
        format!("tflint-rs {}\n", env!("CARGO_PKG_VERSION"))
    );
}

#[test]
fn a_failure_to_run_is_still_a_document() {
    let project = Project::new(&[("main.tf", CLEAN)]);
    for arguments in [
        "--bogus",
        "--only nothing",
        "--chdir absent",
        "--config absent.hcl",
        "--baseline absent",
        "--filter [",
    ] {
        let run = project.run(&format!("{arguments} --format=json"));
        assert_eq!(
            (run.status, run.json()["errors"].as_array().unwrap().len()),
            (1, 1),
            "{arguments}"
        );
    }
}

#[test]
fn a_misspelt_or_misplaced_command_is_named() {
    let project = Project::new(&[]);
    assert!(
        project
            .error("explian")
            .contains("did you mean the command `explain`?")
    );
    assert!(project.error("--force types").contains("before the flags"));
}

#[test]
fn colour_is_off_in_a_pipe_unless_asked_for() {
    let project = Project::new(&[("main.tf", UNDECLARED)]);
    for (arguments, is_coloured) in [
        ("", false),
        ("--color always", true),
        ("--color", true),
        ("--color main.tf", true),
        ("--color --no-color", false),
    ] {
        let run = project.run(arguments);
        assert_eq!(
            (run.stdout.contains('\x1b'), run.status, run.stderr.as_str()),
            (is_coloured, 2, ""),
            "{arguments}"
        );
    }
}

#[test]
fn the_output_file_takes_the_place_of_standard_output() {
    let project = Project::new(&[("main.tf", UNDECLARED)]);
    let run = project.run("-f json --output-file out.json");
    assert_eq!(
        (run.status, run.stdout.as_str(), run.stderr.as_str()),
        (2, "", "Wrote 1 finding to out.json.\n")
    );
    assert_eq!(project.read("out.json"), project.run("-f json").stdout);
    assert!(
        project
            .error("--output-file absent/out.txt")
            .contains("absent/out.txt: cannot write")
    );
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let project = Project::new(&[("main.tf", UNDECLARED)]);
    for (arguments, status) in [
        ("", 2),
        ("-f json", 2),
        ("-f sarif", 2),
        ("-f junit", 2),
        ("explain", 0),
        ("types", 0),
        ("completions bash", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::of(project.command(arguments).stdout(Stdio::from(writer)));
        assert_eq!(
            (run.status, run.stderr.as_str()),
            (status, ""),
            "{arguments}"
        );
    }
}

#[test]
fn chdir_and_filter_print_paths_from_the_working_directory() {
    let other = UNDECLARED.replace("\"a\"", "\"b\"");
    let project = Project::new(&[
        ("a/main.tf", UNDECLARED),
        ("a/other.tf", &other),
        ("b/main.tf", UNDECLARED),
    ]);
    let [a, other, b] = ["a/main.tf", "a/other.tf", "b/main.tf"]
        .map(|it| format!("{it}:1 error undeclared_reference"));
    assert_eq!(project.findings("--chdir a"), [&*a, &other]);
    assert_eq!(project.findings("--chdir a --filter ./main.tf"), [&*a]);
    assert_eq!(project.findings("--chdir a --filter a/o*.tf"), [&*other]);
    assert_eq!(project.findings("--recursive --filter main.tf"), [&*a, &b]);
    assert_eq!(project.findings("--filter main.tf"), NONE);
    let above = Run::of(
        project
            .command("--chdir .. --recursive -f json")
            .current_dir(project.path("a")),
    );
    assert_eq!(above.findings().len(), 3);
}

#[test]
fn explain_lists_rules_and_shows_a_page() {
    let project = Project::new(&[]);
    let list = project.run("explain").stdout;
    assert!(
        list.contains("\n  lossy_concat ") && list.contains("\n  terraform_typed_variables "),
        "{list}"
    );
    let page = project.run("explain terraform_typed_variables").stdout;
    assert!(
        page.starts_with("terraform_typed_variables\n=====") && !page.contains("```"),
        "{page}"
    );
    assert!(
        project
            .error("explain lossy_concta")
            .contains("did you mean `lossy_concat`?")
    );
}

#[test]
fn types_prints_what_it_can() {
    let module = r#"
        variable "n" {
          type    = number
          default = 1
        }
        locals { broken = var.nothing }
        output "twice" { value = var.n * 2 }
    "#;
    let project = Project::new(&[("main.tf", module)]);
    let twice = |arguments: &str| {
        project.run(&format!("types . -f json {arguments}")).json()["outputs"]["twice"].clone()
    };
    assert_eq!(
        twice(""),
        json!({"type": "number", "display": "number", "value": 2})
    );
    assert_eq!(twice("--var n=4")["value"], json!(8));
    assert_eq!(
        (
            &twice("--any-input")["type"],
            twice("--any-input").get("value")
        ),
        (&json!("number"), None)
    );
    assert_eq!(
        project.run("types -f json").json()["locals"]["broken"]["type"],
        "dynamic"
    );
    assert!(
        project
            .run("types")
            .stdout
            .starts_with("var.n         number = 1\nlocal.broken  ")
    );
    assert_eq!(
        project.error("types absent"),
        "error: absent: no such file or directory"
    );
}

#[test]
fn types_never_prints_a_secret() {
    let project = Project::new(&[(
        "main.tf",
        "variable \"key\" {\n  default = \"hunter2\"\n  sensitive = true\n}\n",
    )]);
    for arguments in ["types", "types -f json", "types --var key=hunter2"] {
        let run = project.run(arguments);
        assert!(
            run.stdout.contains("key") && !run.stdout.contains("hunter2"),
            "{run:?}"
        );
    }
}

#[test]
fn diff_writes_nothing_and_fix_passes() {
    let project = Project::new(&[("main.tf", FIXABLE)]);
    let run = project.run(&format!("{STYLE} --diff"));
    assert!(
        run.stdout.contains("+output \"a\" { value = var.a }"),
        "{run:?}"
    );
    assert_eq!((run.status, project.read("main.tf").as_str()), (2, FIXABLE));
    assert_eq!(
        (
            project.run(&format!("{STYLE} --fix")).status,
            project.read("main.tf").as_str()
        ),
        (0, FIXED)
    );
}

#[test]
fn fix_fails_under_tflints_configuration_and_keeps_to_the_filter() {
    let project = Project::new(&[
        ("a/main.tf", FIXABLE),
        ("b/main.tf", FIXABLE),
        (".tflint.hcl", ""),
    ]);
    assert_eq!(
        project.run(&format!("{STYLE} --fix --filter a/*")).status,
        2
    );
    assert_eq!(
        [project.read("a/main.tf"), project.read("b/main.tf")],
        [FIXED, FIXABLE]
    );
}

#[test]
fn a_finding_in_a_read_only_file_is_not_marked_fixed() {
    let project = Project::new(&[("a/main.tf", FIXABLE), ("b/main.tf", FIXABLE)]);
    let mut permissions = project.path("b/main.tf").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(project.path("b/main.tf"), permissions).unwrap();
    let run = project.run(&format!("{STYLE} --fix -f json"));
    let fixed: Vec<_> = run.json()["issues"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["fixed"] == true)
        .collect();
    assert_eq!((run.status, fixed), (1, vec![true, false]));
    assert_eq!(
        [project.read("a/main.tf"), project.read("b/main.tf")],
        [FIXED, FIXABLE]
    );
}

#[test]
fn types_fails_on_a_file_that_it_cannot_read() {
    let oversized = "# x\n".repeat(2_200_000);
    let project = Project::new(&[("big.tf", &oversized), ("main.tf", "locals { a = 1 }")]);
    let run = project.run("types -f json");
    assert_eq!(run.status, 1);
    assert_eq!(run.json()["locals"]["a"]["type"], "number");
    assert!(
        project
            .error("types")
            .starts_with("error: big.tf: cannot read this file: ")
    );
}

#[test]
fn the_language_server_takes_the_flag_that_editors_pass() {
    let run = Run::of(
        Project::new(&[])
            .command("lsp --stdio")
            .stdin(Stdio::null()),
    );
    assert_eq!(run.stderr, "");
}

const UNTYPED: &str = r#"
    variable "disks" { type = any }
    variable "opaque" {}
    locals {
      sizes = { for name, disk in var.disks : name => disk.size_in_gigabytes * try(disk.copies, 1) }
      zones = [for disk in values(var.disks) : upper(disk.availability_zone)]
    }
    output "all" { value = [local.sizes, local.zones, jsonencode(var.opaque)] }
"#;

#[test]
fn types_suggests_a_type_from_uses_and_callers() {
    let caller = "module \"m\" {\n  source = \"./m\"\n  disks = {}\n  opaque = timestamp() == \"\" ? null : jsondecode(timestamp())\n}\n";
    let project = Project::new(&[("main.tf", caller), ("m/main.tf", UNTYPED)]);
    let expected = r#"variable "disks" {
  type = map(object({
    availability_zone = string
    copies            = optional(number, 1)
    size_in_gigabytes = number
  }))
}
"#;
    assert_eq!(project.run("types m --suggest").stdout, expected);
    let json = project.run("types m var.disks --suggest -f json").json();
    assert_eq!(json["variables"]["disks"]["type"][0], "map");
}

#[test]
fn types_shows_only_the_names_that_are_asked_for() {
    let project = Project::new(&[("main.tf", "locals {\n  a = 1\n  b = 2\n}\n")]);
    assert_eq!(
        project.run("types . local.b").stdout,
        "local.b  number = 2\n"
    );
    assert_eq!(
        project.error("types . c").trim_end(),
        "error: the module has no variable, local or output `c`"
    );
}
