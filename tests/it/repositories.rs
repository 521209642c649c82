//! Remote state and tfvars folders, from the command line.

use crate::support::{NONE, Project};

const PRODUCER: &str =
    "terraform {\n  backend \"s3\" { key = \"net\" }\n}\noutput \"vpc_id\" { value = 1 }\n";
const READER: &str = "data \"terraform_remote_state\" \"net\" {\n  backend = \"s3\"\n  config = { key = \"net\" }\n}\n\
    output \"a\" { value = data.terraform_remote_state.net.outputs.vpc }\n\
    output \"b\" { value = length(1) }\n";
const SIZED: &str = "variable \"size\" { type = number }\n";

#[test]
fn a_producers_file_shows_the_readers_that_it_breaks() {
    let project = Project::new(&[("net/main.tf", PRODUCER), ("app/main.tf", READER)]);
    let broken = "app/main.tf:5 error unsupported_attribute";
    assert_eq!(project.findings("net/main.tf"), [broken]);
    assert_eq!(
        project.findings("app/main.tf"),
        [broken, "app/main.tf:6 error invalid_argument"]
    );
    let said = project.run("net").stdout;
    assert!(
        said.contains("the state of `net` has no output `vpc`"),
        "{said}"
    );
}

#[test]
fn a_module_of_the_producer_shows_them_too() {
    let producer = format!(
        "{PRODUCER}module \"vpc\" {{ source = \"./vpc\" }}\noutput \"vpc\" {{ value = module.vpc }}\n"
    );
    let reader = READER.replace("outputs.vpc", "outputs.vpc.id");
    let project = Project::new(&[
        ("net/main.tf", &producer),
        ("net/vpc/main.tf", ""),
        ("app/main.tf", &reader),
    ]);
    assert_eq!(
        project.findings("net/vpc/main.tf"),
        ["app/main.tf:5 error unsupported_attribute"]
    );
}

#[test]
fn the_configuration_can_name_a_producer() {
    let project = Project::new(&[
        ("net/main.tf", "output \"vpc_id\" { value = 1 }\n"),
        ("app/main.tf", READER),
    ]);
    assert_eq!(project.findings("net"), NONE);
    project.write(
        ".tflint-rs.toml",
        "[remote_state]\napp = { net = \"net\" }\n",
    );
    assert_eq!(
        project.findings("net"),
        ["app/main.tf:5 error unsupported_attribute"]
    );
    project.write(
        ".tflint-rs.toml",
        "[remote_state]\napp = { net = \"gone\" }\n",
    );
    assert!(
        project
            .run("net")
            .stderr
            .contains("there is no directory `gone`")
    );
}

#[test]
fn a_sensitive_output_is_not_printed_in_its_reader() {
    let producer =
        format!("{PRODUCER}output \"vpc\" {{\n  value = \"hunter2\"\n  sensitive = true\n}}\n");
    let reader = READER.replace("outputs.vpc", "outputs.vpc + 1");
    let project = Project::new(&[("net/main.tf", &producer), ("app/main.tf", &reader)]);
    let run = project.run("net");
    assert_eq!(run.status, 2);
    assert!(!run.stdout.contains("hunter2"), "{run:?}");
}

#[test]
fn a_matched_file_stands_for_its_module() {
    let project = Project::new(&[
        ("stacks/app/main.tf", SIZED),
        ("variables/prod/common.tfvars", "size = []\n"),
        ("variables/prod/app.tfvars", ""),
    ]);
    let paths = [
        "stacks/app",
        "variables",
        "variables/prod/app.tfvars",
        "variables/prod/common.tfvars",
    ];
    for path in ["."].iter().chain(&paths) {
        assert_eq!(
            project.findings(path),
            ["variables/prod/common.tfvars:1 error invalid_input"]
        );
    }
}

#[test]
fn a_mapping_wins_over_a_files_place() {
    let project = Project::new(&[
        ("a/main.tf", SIZED),
        ("a/env/prod.tfvars", "size = []\n"),
        ("b/main.tf", "variable \"size\" { type = list(string) }\n"),
    ]);
    assert_eq!(
        project.findings("."),
        ["a/env/prod.tfvars:1 error invalid_input"]
    );
    project.write(
        ".tflint-rs.toml",
        "[[tfvars]]\nfiles = \"a/env/*.tfvars\"\nmodule = \"b\"\n",
    );
    assert_eq!(project.findings("."), NONE);
}

#[test]
fn comments_the_baseline_and_fixes_work_in_a_matched_file() {
    let project = Project::new(&[
        (
            "main.tf",
            "variable \"pool\" { type = object({ count = optional(number) }) }\n",
        ),
        (
            "env/a.tfvars",
            "pool = { cuont = 2 } # tflint-ignore: dropped_attribute\r\n",
        ),
        ("env/b.tfvars", "\u{feff}pool = { cuont = 3 }"),
    ]);
    assert_eq!(
        project.findings("."),
        ["env/b.tfvars:1 warning dropped_attribute"]
    );
    project.run("--write-baseline known.json");
    assert_eq!(project.findings("env/b.tfvars --baseline known.json"), NONE);
    project.run("--fix --unsafe-fixes");
    assert_eq!(project.read("env/b.tfvars"), "\u{feff}pool = { count = 3 }");
}

#[test]
fn a_repeated_key_in_json_is_an_error() {
    let project = Project::new(&[
        ("main.tf", "variable \"sizes\" {}\n"),
        ("terraform.tfvars.json", "{\"sizes\": {\"a\": 1, \"a\": 2}}"),
    ]);
    assert_eq!(
        project.findings("."),
        ["terraform.tfvars.json:1 error duplicate_key"]
    );
}

#[test]
fn coverage_lists_what_was_not_matched() {
    let elsewhere = READER.replace("key = \"net\"", "key = \"elsewhere\"");
    let project = Project::new(&[
        ("net/main.tf", PRODUCER),
        ("app/main.tf", READER),
        ("other/main.tf", &elsewhere),
        ("other/a.tfvars", "unrelated = 1\n"),
        ("other/b.tfvars", "unrelated = 2\n"),
    ]);
    let report = project.run("coverage --format json").json();
    let gaps = report["total"]["gaps"].as_array().unwrap().iter();
    let gaps: Vec<_> = gaps
        .map(|gap| format!("{} {}", gap["code"], gap["path"]).replace('"', ""))
        .collect();
    assert_eq!(
        gaps,
        [
            "no_state_producer other/main.tf",
            "unmatched_tfvars other/a.tfvars",
            "unmatched_tfvars other/b.tfvars"
        ]
    );
}

#[test]
fn a_failure_names_its_workspace() {
    let text = "locals {\n  sizes = { dev = {}, prod = { count = 1 } }\n}\n\
        output \"a\" { value = local.sizes[terraform.workspace].count }\n";
    let said = Project::new(&[("main.tf", text)]).run("").stdout;
    assert!(
        said.contains("It fails when the workspace is \"dev\"."),
        "{said}"
    );
}
