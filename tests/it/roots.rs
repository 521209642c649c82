//! What a root hands down to the modules below it, and which modules are roots.

use crate::support::{NONE, Project, Run, UNDECLARED};

const CALLS_CHILD: &str = "module \"child\" { source = \"./child\" }\n";
const OPENTOFU_ONLY: &str = "output \"a\" { value = urldecode(\"a%20b\") }\n";

fn lock_file(provider: &str, version: &str) -> String {
    format!("provider \"{provider}\" {{\n  version = \"{version}\"\n}}\n")
}

/// Installs each `(key, version, variable)` of `acme/net/aws` under a root.
fn install(project: &Project, root: &str, copies: &[(&str, &str, &str)]) {
    let mut records = Vec::new();
    for (key, version, variable) in copies {
        let directory = format!(".terraform/modules/{key}");
        project.write(
            &format!("{root}/{directory}/main.tf"),
            format!("variable \"{variable}\" {{}}\n"),
        );
        records.push(serde_json::json!({
            "Key": key, "Source": "registry.terraform.io/acme/net/aws", "Version": version, "Dir": directory,
        }));
    }
    let manifest = serde_json::json!({ "Modules": records }).to_string();
    project.write(&format!("{root}/.terraform/modules/modules.json"), manifest);
}

fn remote_call(name: &str, version: &str, argument: &str) -> String {
    format!(
        "module \"{name}\" {{\n  source = \"acme/net/aws\"\n  version = \"{version}\"\n  {argument} = 1\n}}\n"
    )
}

#[test]
fn values_from_the_environment_and_from_flags_reach_roots_only() {
    let root = "variable \"stage\" { type = string }\nvariable \"size\" { type = number }\n\
        module \"child\" {\n  source = \"./child\"\n  stage = { name = var.stage }\n}\n";
    let project = Project::new(&[
        ("main.tf", root),
        (
            "child/main.tf",
            "variable \"stage\" { type = map(string) }\n",
        ),
    ]);
    for path in [".", "child", "child/main.tf"] {
        let mut command = project.command(&format!("{path} --format json"));
        assert_eq!(
            Run::of(command.env("TF_VAR_stage", "prod")).findings(),
            NONE
        );
        assert_eq!(
            project.findings(&format!("{path} --var stage=prod --var size=1")),
            NONE
        );
    }
}

#[test]
fn a_roots_values_count_whichever_path_is_named() {
    let root = "variable \"key\" { type = string }\nmodule \"child\" {\n  source = \"./child\"\n  key = var.key\n}\n";
    let child = "variable \"key\" { type = string }\noutput \"a\" { value = { a = 1 }[var.key] }\n";
    let project = Project::new(&[("main.tf", root), ("child/main.tf", child)]);
    let whole = project.findings(". --var key=b");
    assert_eq!(whole.len(), 1);
    for path in ["child", "child/main.tf"] {
        assert_eq!(project.findings(&format!("{path} --var key=b")), whole);
    }
}

#[test]
fn the_dialect_reaches_the_modules_below() {
    let project = Project::new(&[("main.tofu", CALLS_CHILD), ("child/main.tf", OPENTOFU_ONLY)]);
    assert_eq!(project.findings("."), NONE);
    assert_eq!(project.findings("child/main.tf"), NONE);
    project.write("other/main.tf", CALLS_CHILD.replace("./", "../"));
    for path in [".", "child/main.tf"] {
        assert_eq!(
            project.findings(path),
            ["child/main.tf:1 error unknown_function"]
        );
    }
    assert_eq!(project.findings("main.tofu"), NONE);
}

#[test]
fn a_lock_file_from_opentofus_registry_selects_its_dialect() {
    let project = Project::new(&[("main.tf", CALLS_CHILD), ("child/main.tf", OPENTOFU_ONLY)]);
    project.write(
        ".terraform.lock.hcl",
        lock_file("registry.opentofu.org/hashicorp/random", "3.7.2"),
    );
    assert_eq!(project.findings("."), NONE);
    project.write(
        ".terraform.lock.hcl",
        lock_file("registry.terraform.io/hashicorp/random", "3.7.2"),
    );
    assert_eq!(
        project.findings("."),
        ["child/main.tf:1 error unknown_function"]
    );
}

#[test]
fn a_release_that_we_do_not_know_reaches_the_modules_below() {
    let root = format!("terraform {{ required_version = \">= 1.99\" }}\n{CALLS_CHILD}");
    let child = "novelty \"a\" {}\noutput \"a\" { value = newfunction(1) }\n";
    let project = Project::new(&[("main.tf", &root), ("child/main.tf", child)]);
    assert_eq!(project.findings("child"), NONE);
}

#[test]
fn the_lock_file_reaches_the_modules_below() {
    let child = "resource \"aws_nonesuch\" \"a\" {}\n";
    let project = Project::new(&[("main.tf", CALLS_CHILD), ("child/main.tf", child)]);
    project.write(
        ".terraform.lock.hcl",
        lock_file("registry.terraform.io/hashicorp/aws", "6.46.0"),
    );
    for path in [".", "child/main.tf"] {
        let findings = project.findings(path);
        assert!(
            findings[0].starts_with("child/main.tf:1 error"),
            "{findings:?}"
        );
    }
}

#[test]
fn each_call_gets_the_copy_that_was_installed_for_it() {
    let calls = [
        remote_call("old", ">= 1.0", "cidr"),
        remote_call("new", "2.0.0", "cidrs"),
        remote_call("added_with_a_range", ">= 1.0", "unknown"),
        remote_call("added_with_a_pin", "1.0.0", "cidrr"),
    ];
    let project = Project::new(&[("main.tf", &calls.concat())]);
    install(
        &project,
        ".",
        &[("old", "1.0.0", "cidr"), ("new", "2.0.0", "cidrs")],
    );
    assert_eq!(project.findings("."), ["main.tf:19 error unknown_input"]);
}

#[test]
fn a_local_module_gets_what_each_of_its_roots_has_installed() {
    let calls_wrapper = "module \"wrap\" { source = \"../wrap\" }\n";
    let project = Project::new(&[
        ("a/main.tf", calls_wrapper),
        ("b/main.tf", calls_wrapper),
        ("wrap/main.tf", &remote_call("net", ">= 1.0", "cidr")),
    ]);
    install(&project, "a", &[("wrap.net", "1.0.0", "cidr")]);
    assert_eq!(project.findings("."), NONE);
    install(&project, "b", &[("wrap.net", "2.0.0", "cidrs")]);
    for path in [".", "wrap", "wrap/main.tf"] {
        assert_eq!(
            project.findings(path),
            ["wrap/main.tf:4 error unknown_input"]
        );
    }
    assert!(project.run(".").stdout.contains("3 modules"));
}

#[test]
fn a_submodule_that_is_not_checked_out_is_said_once() {
    let calls =
        "module \"a\" { source = \"./library/a\" }\nmodule \"b\" { source = \"./library\" }\n";
    let project = Project::new(&[
        ("main.tf", calls),
        (
            ".gitmodules",
            "[submodule \"library\"]\r\n\tpath = library\r\n",
        ),
    ]);
    assert_eq!(project.findings("."), ["main.tf:1 info unchecked_file"]);
    std::fs::create_dir(project.path("library")).unwrap();
    assert_eq!(project.findings("."), ["main.tf:1 info unchecked_file"]);
    project.write("library/main.tf", "");
    assert!(project.findings(".")[0].starts_with("main.tf:1 error"));
}

#[test]
fn a_file_that_git_crypt_has_not_unlocked_is_a_notice() {
    let reads_data = "output \"b\" { value = yamldecode(file(\"${path.module}/data.yaml\")).a }\n";
    let project = Project::new(&[("main.tf", &format!("{UNDECLARED}{reads_data}"))]);
    for name in [
        "terraform.tfvars",
        "named.tfvars",
        "loose.tfvars",
        "secret.tf",
        "data.yaml",
    ] {
        project.write(name, b"\0GITCRYPT\0\x01\x02");
    }
    let notices = [
        "loose.tfvars",
        "named.tfvars",
        "secret.tf",
        "terraform.tfvars",
    ];
    let notices = notices.map(|name| format!("{name}:1 info unchecked_file"));
    assert_eq!(project.findings(". --var-file named.tfvars"), notices);
    project.write("a/b/c/deep.tfvars", b"\0GITCRYPT\0\x01\x02");
    assert_eq!(
        project.findings("a/b/c/deep.tfvars"),
        ["a/b/c/deep.tfvars:1 info unchecked_file"]
    );
}

#[cfg(unix)]
mod links {
    use super::*;

    fn link(project: &Project, path: &str, target: &str) {
        std::os::unix::fs::symlink(target, project.path(path)).unwrap();
    }

    #[test]
    fn a_folder_that_only_lends_its_files_is_not_run() {
        let project = Project::new(&[
            ("main.tf", "variable \"nothing\" { default = 1 }\n"),
            ("shared/outputs.tf", UNDECLARED),
        ]);
        link(&project, "outputs.tf", "shared/outputs.tf");
        for path in [".", "shared", "shared/outputs.tf"] {
            assert_eq!(project.findings(path), NONE);
        }
        project.write("shared/spare.tf", "output \"b\" { value = local.absent }\n");
        assert_eq!(project.findings("."), NONE);
        project.write("main.tf", "");
        for path in [".", "shared", "shared/outputs.tf", "main.tf"] {
            assert_eq!(
                project.findings(path),
                ["shared/outputs.tf:1 error undeclared_reference"]
            );
        }
    }

    #[test]
    fn a_folder_that_only_lends_its_files_takes_no_tfvars() {
        let project = Project::new(&[
            (
                "variables/common.tf",
                "variable \"size\" { type = number }\n",
            ),
            ("variables/prod/app.tfvars", "size = 1\nzones = 1\n"),
            (
                "stacks/app/main.tf",
                "variable \"zones\" { type = list(string) }\n",
            ),
        ]);
        link(
            &project,
            "stacks/app/common.tf",
            "../../variables/common.tf",
        );
        assert_eq!(
            project.findings("."),
            ["variables/prod/app.tfvars:2 error invalid_input"]
        );
    }

    #[test]
    fn a_root_that_lends_its_files_is_still_run() {
        let project = Project::new(&[
            ("prod/main.tf", UNDECLARED),
            ("prod/terraform.tfvars", ""),
            ("dev/variables.tf", "variable \"nothing\" {}\n"),
        ]);
        link(&project, "dev/main.tf", "../prod/main.tf");
        assert_eq!(
            project.findings("."),
            ["prod/main.tf:1 error undeclared_reference"]
        );
    }

    #[test]
    fn a_linked_file_stands_for_the_modules_that_hold_it() {
        let project = Project::new(&[("a/main.tf", UNDECLARED), ("shared/variables.tf", "")]);
        link(&project, "a/variables.tf", "../shared/variables.tf");
        assert_eq!(
            project.findings("shared/variables.tf"),
            ["a/main.tf:1 error undeclared_reference"]
        );
    }

    #[test]
    fn a_declaration_is_unused_only_if_no_holder_uses_it() {
        let project = Project::new(&[
            (
                ".tflint-rs.toml",
                "[rules]\nterraform_unused_declarations = \"on\"\n",
            ),
            (
                "shared/common.tf",
                "variable \"nothing\" {}\nvariable \"spare\" {}\n",
            ),
            ("a/main.tf", UNDECLARED),
            ("b/main.tf", ""),
        ]);
        link(&project, "a/common.tf", "../shared/common.tf");
        link(&project, "b/common.tf", "../shared/common.tf");
        for path in [".", "b", "b/main.tf", "shared"] {
            assert_eq!(
                project.findings(path),
                ["shared/common.tf:2 warning terraform_unused_declarations"]
            );
        }
    }

    #[test]
    fn nothing_outside_the_repository_is_printed() {
        let project = Project::new(&[("main.tf", ""), ("../outside", "password = hunter2 x\n")]);
        for name in ["x.tf", "terraform.tfvars", "loose.tfvars"] {
            link(&project, name, "../outside");
        }
        for format in ["default", "json", "sarif"] {
            let run = project.run(&format!(". loose.tfvars --format {format}"));
            assert_eq!(run.status, 0, "{run:?}");
            assert!(
                run.stdout.contains("outside the repository") && !run.stdout.contains("hunter2")
            );
        }
        assert_eq!(
            project.findings("main.tf").last().unwrap(),
            "x.tf:1 info unchecked_file"
        );
    }

    #[test]
    fn a_dangling_link_into_an_ignored_folder_is_a_notice() {
        let project = Project::new(&[("main.tf", ""), (".gitignore", "/backend\n")]);
        link(&project, "made.tf", "backend/host/versions.tf");
        link(&project, "lost.tf", "other/versions.tf");
        assert_eq!(
            project.findings("."),
            [
                "lost.tf:1 warning unchecked_file",
                "made.tf:1 info unchecked_file"
            ]
        );
    }
}

#[test]
fn a_failure_names_the_defaults_that_it_needs() {
    let text = "variable \"a\" { default = \"\" }\nvariable \"b\" { default = \"\" }\n\
        variable \"c\" { default = \"\" }\n\
        output \"name\" { value = coalesce(var.a, var.b, var.c) }\n";
    let said = Project::new(&[("main.tf", text)]).run("").stdout;
    assert!(
        said.contains("It fails when var.a, var.b and var.c keep their defaults."),
        "{said}"
    );
}
