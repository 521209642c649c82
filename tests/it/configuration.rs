//! `.tflint-rs.toml`, and values from flags and the environment.

use crate::support::{CLEAN, NONE, Project, Run, UNDECLARED};

const FILE: &str = ".tflint-rs.toml";
const TAKES_NUMBER: &str = "variable \"size\" { type = number }\n";

#[test]
fn the_example_loads_and_every_key_has_its_effect() {
    let project = Project::new(&[
        (FILE, include_str!("../../.tflint-rs.toml.example")),
        (
            "tflint-rs.baseline.json",
            r#"{"version": 1, "findings": []}"#,
        ),
        ("schemas/providers.json", SCHEMA),
        ("test/fixtures/main.tf", UNDECLARED),
        ("vendor/platform/main.tf", CLEAN),
        ("legacy/main.tf", "locals { Odd = 1 }\n"),
        (
            "deployments/app/main.tf",
            "variable \"size\" { type = number }\nlocals { Odd = 1 }\n",
        ),
        ("variables/dev/app.tfvars", "size = []\n"),
    ]);
    let run = project.run("-f json --only undeclared_reference,invalid_input");
    assert_eq!(
        (run.findings(), run.stderr),
        (
            vec!["variables/dev/app.tfvars:1 error invalid_input".to_owned()],
            String::new()
        )
    );
    let named: Vec<String> = project
        .findings("")
        .into_iter()
        .filter(|it| it.ends_with("naming_convention"))
        .collect();
    assert_eq!(
        named,
        ["deployments/app/main.tf:2 warning terraform_naming_convention"]
    );
}

const SCHEMA: &str = r#"{"format_version": "1.0", "provider_schemas": {"registry.terraform.io/hashicorp/toy": {
    "resource_schemas": {"toy_box": {"block": {"attributes": {"size": {"type": "number", "optional": true}}}}}}}}"#;

#[test]
fn a_provider_schema_comes_from_a_flag_or_the_file() {
    let project = Project::new(&[
        ("main.tf", "resource \"toy_box\" \"a\" { size = [] }\n"),
        ("toy.json", SCHEMA),
    ]);
    assert_eq!(project.findings(""), NONE);
    assert_eq!(
        project.findings("--provider-schema toy.json"),
        ["main.tf:1 error invalid_resource_argument"]
    );
    assert!(
        project
            .error("--provider-schema main.tf")
            .contains("main.tf")
    );
    project.write(FILE, "provider_schemas = [\"toy.json\"]");
    assert_eq!(project.findings("").len(), 1);
}

#[test]
fn mistakes_are_named_with_their_place() {
    let project = Project::new(&[("main.tf", CLEAN)]);
    for (text, expected) in [
        (
            "\nexlude = []",
            "2:1: unknown key `exlude`; did you mean `exclude`?",
        ),
        (
            "[rules]\nlossy_concta = \"off\"",
            "2:1: unknown rule `lossy_concta`; did you mean `lossy_concat`?",
        ),
        (
            "[rules]\nlossy_concat = \"warnign\"",
            "2:1: unknown level `warnign`; did you mean `warning`?",
        ),
        (
            "[rules]\npreset = \"all\"",
            "2:1: `preset` is not a rule; move it above the first [table]",
        ),
        (
            "[rules.terraform_module_version]\nexcat = true",
            "2:1: unknown option `excat`; did you mean `exact`?",
        ),
        (
            "dialect = \"hcl\"",
            "1:1: unknown dialect `hcl`; expected `terraform`, `opentofu`",
        ),
        (
            "exclude = [1]",
            "1:12: `exclude` must be a string in quotes",
        ),
        ("exclude = [", "invalid TOML"),
        (
            "[[overrides]]\nrules = {}",
            "1:1: `overrides` needs `paths`",
        ),
        (
            "[[tfvars]]\nfiles = \"*.tfvars\"\nmodule = \"{name}\"",
            "3:1: `{name}` does not occur in `files`",
        ),
        (
            "[[tfvars]]\nfiles = \"{a,b}.tfvars\"\nmodule = \".\"",
            "2:1: braces hold one name",
        ),
    ] {
        project.write(FILE, text);
        let error = project.error("");
        assert!(error.contains(FILE) && error.contains(expected), "{error}");
    }
}

#[test]
fn it_is_read_however_it_was_saved() {
    let project = Project::new(&[("main.tf", UNDECLARED)]);
    let text = "\u{feff}[rules]\r\n\tundeclared_reference = \"notice\"";
    project.write(FILE, text);
    assert_eq!(
        project.findings(""),
        ["main.tf:1 info undeclared_reference"]
    );
    project.write(
        FILE,
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<u8>>(),
    );
    assert!(project.error("").contains("UTF-16"));
}

#[test]
fn later_overrides_win_and_flags_win_over_all() {
    let text = r#"
        exclude = ["./c"]
        rules = { undeclared_reference = "warning" }
        [[overrides]]
        paths = ["a", "b/**"]
        rules = { undeclared_reference = false }
        [[overrides]]
        paths = "b/main.tf"
        rules = { undeclared_reference = "notice" }
    "#;
    let project = Project::new(&[(FILE, text)]);
    ["a", "b", "c", "d"]
        .iter()
        .for_each(|name| project.write(&format!("{name}/main.tf"), UNDECLARED));
    assert_eq!(
        project.findings(""),
        [
            "b/main.tf:1 info undeclared_reference",
            "d/main.tf:1 warning undeclared_reference"
        ]
    );
    assert_eq!(
        project.findings("a --enable-rule undeclared_reference"),
        ["a/main.tf:1 error undeclared_reference"]
    );
    assert_eq!(
        project.findings("--disable-rule undeclared_reference"),
        NONE
    );
    assert_eq!(project.findings("c/main.tf"), NONE);
    let below = Run::of(project.command("-f json").current_dir(project.path("b")));
    assert_eq!(
        (below.status, below.findings()),
        (0, vec!["main.tf:1 info undeclared_reference".to_owned()])
    );
}

#[test]
fn the_failure_level_comes_from_a_flag_or_the_file() {
    let project = Project::new(&[("main.tf", UNDECLARED)]);
    project.write(
        "ci.toml",
        "minimum_failure_severity = \"notice\"\nrules.undeclared_reference = \"notice\"",
    );
    assert_eq!(project.run("--config ci.toml").status, 2);
    assert_eq!(
        project
            .run("--config ci.toml --minimum-failure-severity warning")
            .status,
        0
    );
}

#[test]
fn each_mapped_file_is_checked_after_its_common_files() {
    let mapping = "[[tfvars]]\nfiles = \"vars/{env}/{stack}.tfvars\"\nmodule = \"stacks/{stack}\"\ncommon = \"vars/{env}/all.tfvars\"";
    let project = Project::new(&[
        (FILE, mapping),
        ("stacks/app/main.tf", TAKES_NUMBER),
        ("vars/dev/all.tfvars", "size = []\n"),
        ("vars/dev/app.tfvars", "size = 1\n"),
        ("vars/prod/all.tfvars", "size = []\n"),
        ("vars/prod/app.tfvars", "\n"),
        ("vars/test/app.tfvars", "size = {}\n"),
    ]);
    let expected = [
        "vars/prod/all.tfvars:1 error invalid_input",
        "vars/test/app.tfvars:1 error invalid_input",
    ];
    assert_eq!(project.findings(""), expected);
    assert_eq!(project.findings("vars/prod/all.tfvars"), expected);
    project.write(FILE, mapping.replace("stacks/", "stack/"));
    let run = project.run("");
    assert!(
        run.status == 0
            && run
                .stderr
                .starts_with("notice: .tflint-rs.toml:2:1: nothing is mapped"),
        "{run:?}"
    );
}

#[test]
fn a_remote_source_is_read_from_its_directory() {
    let call = "module \"a\" {\n  source = \"git::https://example.com/m.git//net?ref=v3\"\n  size = []\n}\n";
    let project = Project::new(&[("app/main.tf", call), ("copy/net/main.tf", TAKES_NUMBER)]);
    assert_eq!(project.findings(""), NONE);
    project.write(
        FILE,
        "[modules]\n\"git::https://example.com/m.git\" = \"copy\"",
    );
    assert_eq!(project.findings(""), ["app/main.tf:3 error invalid_input"]);
    assert_eq!(project.findings("--call-module-type local"), NONE);
    assert_eq!(
        project.findings("--ignore-module git::https://example.com/m.git//net?ref=v3"),
        NONE
    );
}

#[test]
fn values_rank_from_the_environment_up_to_var() {
    let project = Project::new(&[("main.tf", TAKES_NUMBER), ("two.tfvars", "size = 2\n")]);
    let size = |arguments: &str| {
        let run = Run::of(
            project
                .command(&format!("types -f json {arguments}"))
                .env("TF_VAR_size", "1"),
        );
        run.json()["variables"]["size"]["value"].to_string()
    };
    assert_eq!(
        [
            size(""),
            size("--var-file two.tfvars"),
            size("--var size=3 --var-file two.tfvars")
        ],
        ["1", "2", "3"]
    );
    assert!(
        project
            .error("--var szie=1")
            .contains("unknown variable `szie`; did you mean `size`?")
    );
    assert!(!project.error("--var hunter2").contains("hunter2"));
    assert!(
        project
            .error("--var-file absent.tfvars")
            .contains("absent.tfvars")
    );
}

#[test]
fn values_go_to_the_named_module_even_if_it_is_called() {
    let example =
        "variable \"size\" { type = bool }\nmodule \"a\" {\n  source = \"../\"\n  size = 1\n}\n";
    let project = Project::new(&[("main.tf", TAKES_NUMBER), ("example/main.tf", example)]);
    project.write("good.tfvars", "size = 5\n");
    project.write("bad.tfvars", "size = true\n");
    assert_eq!(project.findings("--var-file good.tfvars"), NONE);
    assert_eq!(
        project.findings("--var-file bad.tfvars"),
        ["bad.tfvars:1 error invalid_input"]
    );
    assert_eq!(
        project.findings("--var-file good.tfvars --recursive"),
        ["good.tfvars:1 error invalid_input"]
    );
}

#[test]
fn the_dialect_decides_which_files_are_read() {
    let project = Project::new(&[("main.tf", CLEAN), ("main.tofu", UNDECLARED)]);
    assert_eq!(
        project.findings(""),
        ["main.tofu:1 error undeclared_reference"]
    );
    project.write(FILE, "dialect = \"terraform\"");
    assert_eq!(project.findings(""), NONE);
}
