//! Terragrunt's files with paths, fixes, the baseline, secrets and coverage.

use crate::support::{NONE, Project};

const ROOT: &str = r#"generate "common" {
  path      = "common.tf"
  if_exists = "overwrite"
  contents  = file("shared/common.tf")
}
inputs = { env = "prod" }
"#;
const NETWORK: &str = "output \"network_id\" { value = \"net-${var.env}\" }\n";
const APP: &str = r#"variable "network" { type = string }
variable "size" { default = 1 }
variable "login" {
  type      = object({ user = string, phrase = string })
  default   = null
  sensitive = true
}
"#;
const NETWORK_UNIT: &str = r#"include { path = "../root.hcl" }
terraform { source = "../../modules//network" }
"#;
const APP_UNIT: &str = r#"include { path = "../root.hcl" }
terraform { source = "../../modules//app" }
dependency "network" { config_path = "../network" }
inputs = {
  network = dependency.network.outputs.network_id
  size    = 2
}
"#;
const APP_FILE: &str = "live/app/terragrunt.hcl";

pub const FILES: [(&str, &str); 6] = [
    ("live/root.hcl", ROOT),
    ("live/shared/common.tf", "variable \"env\" {}\n"),
    ("live/network/terragrunt.hcl", NETWORK_UNIT),
    (APP_FILE, APP_UNIT),
    ("modules/network/main.tf", NETWORK),
    ("modules/app/main.tf", APP),
];

fn with_app_unit(old: &str, new: &str) -> Project {
    let project = Project::new(&FILES);
    project.write(APP_FILE, APP_UNIT.replace(old, new));
    project
}

#[test]
fn no_path_blames_a_module_for_what_is_generated() {
    let project = Project::new(&FILES);
    project.write("image.pkr.hcl", "not { Terragrunt's");
    let files = FILES.iter().map(|(path, _)| *path);
    for path in files.chain([".", "live", "live/app", "modules/network", "image.pkr.hcl"]) {
        assert_eq!(project.findings(path), NONE, "{path}");
    }
}

#[test]
fn a_module_shows_the_units_that_it_breaks_and_nothing_else_of_them() {
    let project = with_app_unit("size ", "szie ");
    let renamed = NETWORK.replace("network_id", "id");
    project.write("modules/network/main.tf", renamed);
    let broken = "live/app/terragrunt.hcl:5 error unsupported_attribute";
    let misspelt = "live/app/terragrunt.hcl:6 warning unknown_input";
    assert_eq!(project.findings("modules/network/main.tf"), [broken]);
    for path in [".", APP_FILE, "live/root.hcl", "modules/app/main.tf"] {
        assert_eq!(project.findings(path), [broken, misspelt], "{path}");
    }
    assert_eq!(project.findings("live/network"), NONE);
}

#[test]
fn a_generated_file_shows_the_modules_that_need_it() {
    let project = Project::new(&FILES);
    project.write(
        "live/shared/common.tf",
        "variable \"stage\" { default = 1 }\n",
    );
    for path in [".", "live/shared/common.tf", "live/root.hcl"] {
        let wanted = ["modules/network/main.tf:1 error undeclared_reference"];
        assert_eq!(project.findings(path), wanted, "{path}");
    }
}

#[test]
fn a_called_module_gets_nothing_generated() {
    let project = Project::new(&FILES);
    let call = "module \"inner\" { source = \"./inner\" }\n";
    project.write("modules/app/call.tf", call);
    project.write("modules/app/inner/main.tf", NETWORK);
    project.write("modules/retired/main.tf", NETWORK);
    let wanted = ["modules/app/inner/main.tf:1 error undeclared_reference"];
    assert_eq!(project.findings("."), wanted);
}

#[test]
fn a_slip_that_fails_is_fixed_and_an_ignored_input_only_on_request() {
    let project = with_app_unit("outputs.network_id\n  size ", "outputs.network_di\n  szie ");
    project.run("--fix");
    assert_eq!(project.read(APP_FILE), APP_UNIT.replace("size ", "szie "));
    assert_eq!(project.run("--fix --unsafe-fixes").status, 0);
    assert_eq!(project.read(APP_FILE), APP_UNIT);
}

#[test]
fn the_baseline_and_comments_hide_findings() {
    let project = with_app_unit("size ", "szie ");
    assert_eq!(project.run("--write-baseline known.json").status, 0);
    project.write(APP_FILE, format!("\n{}", project.read(APP_FILE)));
    assert_eq!(project.findings("--baseline known.json"), NONE);

    let commented = "size    = 2 # tflint-ignore: unknown_input";
    let project = with_app_unit("size    = 2", commented);
    let unused = ["live/app/terragrunt.hcl:6 info unused_ignore"];
    assert_eq!(project.findings("."), unused);
}

#[test]
fn a_value_for_a_sensitive_variable_is_never_printed() {
    let locals = "locals { word = \"opensesame\" }\n";
    for input in [
        "login = { user = [], phrase = \"opensesame\" }",
        "login = { user = [], phrase = local.word }",
        "login = local.word",
        "lgoin = \"opensesame\"",
        "login = { phrase = \"opensesame\" user }",
        "login = { user = local.nothing, phrase = get_env(\"A\", \"opensesame\") }",
    ] {
        let project = with_app_unit("size    = 2", input);
        project.write(APP_FILE, project.read(APP_FILE) + locals);
        for arguments in [
            "",
            "--format json",
            "--format sarif",
            "--diff --unsafe-fixes",
        ] {
            let run = project.run(arguments);
            assert_eq!(run.status, 2, "{input}: {run:?}");
            assert!(
                !format!("{run:?}").contains("opensesame"),
                "{input}: {run:?}"
            );
        }
    }
}

#[test]
fn no_command_is_run() {
    let project = with_app_unit("= 2", "= run_cmd(\"touch\", \"${get_repo_root()}/ran\")");
    assert_eq!(project.findings("."), NONE);
    assert!(!project.path("ran").exists());
}

#[test]
fn the_unit_says_which_tool_runs_its_module() {
    let project = Project::new(&FILES);
    let only_opentofu = "output \"a\" { value = urldecode(\"a\") }\n";
    project.write("modules/app/outputs.tf", only_opentofu);
    project.write(APP_FILE, format!("{APP_UNIT}terraform_binary = \"tofu\"\n"));
    assert_eq!(project.findings("."), NONE);
}

#[test]
fn a_long_chain_and_a_long_cycle_of_units_get_an_answer() {
    const UNITS: usize = 300;
    let project = Project::new(&[("module/main.tf", "output \"id\" { value = 1 }\n")]);
    let unit = |next: usize| {
        format!(
            "terraform {{ source = \"../module\" }}\ndependency \"next\" {{ config_path = \"../{next}\" }}\n"
        )
    };
    for index in 0..UNITS {
        project.write(&format!("{index}/terragrunt.hcl"), unit(index + 1));
    }
    let last = format!("{UNITS}/terragrunt.hcl");
    project.write(&last, "terraform { source = \"../module\" }\n");
    assert_eq!(project.findings("."), NONE);
    project.write(&last, unit(0));
    assert_eq!(project.findings(".").len(), UNITS + 1);
    assert_eq!(
        project.findings("7"),
        ["7/terragrunt.hcl:2 error reference_cycle"]
    );
}

#[test]
fn coverage_lists_what_was_not_understood() {
    let project = Project::new(&FILES);
    let computed =
        "terraform { source = \"git::https://example.com/a.git?ref=${get_env(\"V\")}\" }\n";
    project.write("live/pinned/terragrunt.hcl", computed);
    let coverage = project.run("coverage live --format json").json();
    let total = &coverage["total"];
    assert_eq!(total["calls"]["checked"], 2);
    assert_eq!(total["calls"]["total"], 3);
    let gaps = total["gaps"].as_array().unwrap().iter();
    let of_units: Vec<_> = gaps.filter(|gap| gap["kind"] == "unit").collect();
    assert_eq!(of_units.len(), 1);
    assert_eq!(of_units[0]["code"], "unknown_unit_source");
    assert_eq!(of_units[0]["path"], "live/pinned/terragrunt.hcl");
}
