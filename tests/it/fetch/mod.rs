//! `fetch`, with a stand-in for Terraform.

mod failures;
mod real_tools;
// Compiled here only so that it is formatted and linted.
#[allow(dead_code)]
mod stand_in;
mod world;

use crate::support::{NONE, Run};
use world::{World, call, lock, toy_resource, variable};

const VPC: &str = "acme/vpc/aws";

#[test]
fn each_call_gets_the_release_that_its_version_selects() {
    let world = World::new(&[
        ("old/main.tf", &call(VPC, "~> 1.0", "cidr")),
        ("new/main.tf", &call(VPC, "~> 2.0", "cidr")),
        ("same/main.tf", &call(VPC, "2.1.0", "block")),
    ]);
    world.offer_module(VPC, "~> 1.0", "1.4.0", &[("main.tf", &variable("cidr"))]);
    world.offer_module(VPC, "~> 2.0", "2.1.0", &[("main.tf", &variable("block"))]);
    assert_eq!(world.findings(""), NONE);
    let before = world.files_under(".");

    world.fetch("");
    assert_eq!(
        world.calls(),
        [
            "terraform get acme/vpc/aws ~> 1.0",
            "terraform get acme/vpc/aws ~> 2.0"
        ]
    );
    assert_eq!(world.findings(""), ["new/main.tf:4 error unknown_input"]);
    assert_eq!(
        world.findings("new/main.tf"),
        ["new/main.tf:4 error unknown_input"]
    );
    assert_eq!(world.files_under("."), before);
    assert!(world.files_under("../tmp").is_empty());

    world.fetch("");
    assert_eq!(world.calls(), NONE);
}

#[test]
fn nested_calls_and_subdirectories_share_one_download() {
    const SOURCE: &str = "git::https://example.com/net.git";
    let world = World::new(&[
        (
            "a/main.tf",
            &call(&format!("{SOURCE}//one?ref=v1"), "", "first"),
        ),
        (
            "b/main.tf",
            &call(&format!("{SOURCE}//two?ref=v1"), "", "first"),
        ),
        (
            "a/out.tf",
            "output \"o\" { value = module.m.inner.absent }\n",
        ),
    ]);
    let one =
        variable("first") + &call(VPC, "1.0.0", "cidr") + "output \"inner\" { value = module.m }\n";
    let files = [("one/main.tf", &*one), ("two/main.tf", &variable("second"))];
    world.offer_module(&format!("{SOURCE}?ref=v1"), "", "", &files);
    world.offer_module(VPC, "1.0.0", "1.0.0", &[("main.tf", &variable("cidr"))]);
    world.fetch("");
    assert_eq!(world.calls().len(), 1);
    assert_eq!(
        world.findings(""),
        [
            "a/out.tf:1 error unsupported_attribute",
            "b/main.tf:4 error unknown_input"
        ]
    );
}

#[test]
fn upgrade_resolves_ranges_and_branches_again_and_leaves_pins() {
    const BRANCH: &str = "git::https://example.com/net.git?ref=main";
    let world = World::new(&[
        ("branch/main.tf", &call(BRANCH, "", "old")),
        ("pinned/main.tf", &call(VPC, "1.0.0", "old")),
        ("provider/main.tf", &toy_resource(">= 1.0", "old")),
        ("range/main.tf", &call(VPC, ">= 1.0", "old")),
    ]);
    let offer = |release, name| {
        world.offer_module(VPC, ">= 1.0", release, &[("main.tf", &variable(name))]);
        world.offer_module(BRANCH, "", "", &[("main.tf", &variable(name))]);
        world.offer_provider("acme/toy", ">= 1.0.0", release, name);
    };
    offer("1.0.0", "old");
    world.fetch("");
    offer("2.0.0", "new");
    world.fetch("");
    assert_eq!(world.findings(""), NONE);

    world.fetch("--upgrade");
    assert_eq!(
        world.findings(""),
        [
            "branch/main.tf:4 error unknown_input",
            "provider/main.tf:7 error invalid_resource_argument",
            "range/main.tf:4 error unknown_input"
        ]
    );
}

#[test]
fn a_root_gets_its_locked_provider_or_the_newest_that_all_its_modules_allow() {
    let world = World::new(&[
        ("locked/main.tf", &toy_resource(">= 1.0", "one")),
        ("locked/.terraform.lock.hcl", &lock("acme/toy", "1.0.0")),
        ("free/main.tf", &toy_resource(">= 1.0", "one")),
        ("also_free/main.tf", &toy_resource(">= 2.0", "three")),
        ("bounded/main.tf", &toy_resource(">= 1.0", "two")),
        ("bounded/call.tf", &call(VPC, "1.0.0", "cidr")),
    ]);
    let bounding = toy_resource("< 3.0", "two") + &variable("cidr");
    world.offer_module(VPC, "1.0.0", "1.0.0", &[("main.tf", &bounding)]);
    world.offer_provider("acme/toy", "1.0.0", "1.0.0", "one");
    world.offer_provider("acme/toy", ">= 1.0.0, < 3.0.0", "2.0.0", "two");
    world.offer_provider("acme/toy", ">= 1.0.0", "3.0.0", "three");
    world.offer_provider("acme/toy", ">= 2.0.0", "3.0.0", "three");
    world.fetch("");
    let calls = world.calls();
    assert_eq!(
        calls.iter().filter(|call| call.contains(" init ")).count(),
        3
    );
    assert_eq!(
        world.findings(""),
        ["free/main.tf:7 error invalid_resource_argument"]
    );
    assert_eq!(world.findings("bounded/main.tf"), NONE);
    assert_eq!(world.gaps(), NONE);
}

#[test]
fn a_release_that_is_built_in_needs_no_program() {
    let world = World::new(&[
        (
            "main.tf",
            "resource \"aws_eip\" \"a\" {}\nresource \"terraform_data\" \"a\" {}\n",
        ),
        (".terraform.lock.hcl", &lock("hashicorp/aws", "5.100.0")),
    ]);
    assert_eq!(Run::of(world.command("fetch").env("PATH", "")).status, 0);
    assert_eq!(world.gaps(), NONE);
}

#[test]
fn check_can_fetch_first_with_the_program_of_the_roots_dialect() {
    let world = World::new(&[("main.tofu", &call(VPC, "1.0.0", "cdir"))]);
    world.offer_module(VPC, "1.0.0", "1.0.0", &[("main.tf", &variable("cidr"))]);
    let mut command = world.command("check --fetch --format json");
    command
        .env("TF_CLI_ARGS", "-upgrade")
        .env("TF_DATA_DIR", "data");
    assert_eq!(
        Run::of(&mut command).findings(),
        ["main.tofu:4 error unknown_input"]
    );
    assert_eq!(world.calls(), ["tofu get acme/vpc/aws 1.0.0"]);
}

#[test]
fn a_source_that_is_known_early_is_fetched() {
    let root = r#"module "m" {
  source  = "acme/${local.name}/aws"
  version = var.release
  cdir    = "x"
}
locals { name = lower("VPC") }
variable "release" {
  type    = string
  const   = true
  default = "1.0.0"
}
"#;
    let world = World::new(&[
        ("main.tf", root),
        ("terraform.tfvars", "release = \"2.0.0\"\n"),
    ]);
    world.offer_module(VPC, "2.0.0", "2.0.0", &[("main.tf", &variable("cidr"))]);
    world.fetch("");
    assert_eq!(world.findings(""), ["main.tf:4 error unknown_input"]);
}

#[test]
fn a_terragrunt_unit_gets_its_remote_source() {
    let unit = |source: &str| {
        format!("terraform {{ source = \"{source}\" }}\ninputs = {{ cidr = \"a\" }}\n")
    };
    let world = World::new(&[
        (
            "git/terragrunt.hcl",
            &unit("git::https://example.com/net.git//one?ref=v1"),
        ),
        (
            "registry/terragrunt.hcl",
            &unit("tfr:///acme/vpc/aws?version=2.1.0"),
        ),
    ]);
    let files = [("one/main.tf", &*variable("cidr"))];
    world.offer_module("git::https://example.com/net.git?ref=v1", "", "", &files);
    world.offer_module(VPC, "2.1.0", "2.1.0", &[("main.tf", &variable("block"))]);
    assert_eq!(world.findings(""), NONE);
    assert_eq!(world.gaps().len(), 2);
    world.fetch("");
    assert_eq!(
        world.findings(""),
        ["registry/terragrunt.hcl:2 warning unknown_input"]
    );
    assert_eq!(world.gaps(), NONE);
}

#[test]
fn advice_never_says_to_edit_a_remote_module() {
    let arguments = "module \"m\" {\n  source = \"acme/vpc/aws\"\n  invented = 1\n  typed = { invented = 1 }\n  names = []\n}\n";
    let module = "variable \"typed\" { type = object({}) }\nvariable \"names\" {}\noutput \"first\" { value = var.names[0] }\n";
    let world = World::new(&[("main.tf", arguments)]);
    world.offer_module(VPC, "", "1.0.0", &[("main.tf", module)]);
    let report = world.run("check --fetch --format json").json();
    let issues = report["issues"].as_array().unwrap().iter();
    let advice: Vec<&str> = issues
        .map(|issue| issue["help"].as_str().unwrap())
        .collect();
    assert_eq!(
        advice,
        [
            "remove it, or call a release of the module that has it",
            "remove it, or call a release of the module that has it",
            "change this argument to suit the module"
        ]
    );
}

#[test]
fn schema_files_and_mapped_modules_can_be_given_for_one_release() {
    let configuration = r#"provider_schemas = ["acme/toy@1.0.0=../world/item-0"]
[modules]
"acme/vpc/aws@1.4.0" = "../one"
"acme/vpc/aws" = "../other"
"#;
    let world = World::new(&[
        (".tflint-rs.toml", configuration),
        ("../one/main.tf", &variable("one")),
        ("../other/main.tf", &variable("other")),
        ("one/call.tf", &call(VPC, "~> 1.0", "one")),
        ("one/main.tf", &toy_resource("1.0.0", "one")),
        ("two/call.tf", &call(VPC, "~> 2.0", "one")),
        ("two/main.tf", &toy_resource("2.0.0", "one")),
    ]);
    world.offer_provider("acme/toy", "", "", "one");
    world.offer_provider("acme/toy", "", "", "two");
    assert_eq!(world.findings(""), ["two/call.tf:4 error unknown_input"]);
    assert_eq!(
        world.findings("--provider-schema acme/toy@2.0.0=../world/item-1"),
        [
            "two/call.tf:4 error unknown_input",
            "two/main.tf:7 error invalid_resource_argument"
        ]
    );
    let error = world
        .project
        .error("--provider-schema acme/other@2.0.0=../world/item-1");
    assert!(error.contains("has no schema for acme/other"), "{error}");
}

#[test]
fn coverage_lists_each_gap_under_its_root() {
    let world = World::new(&[
        (
            "app/main.tf",
            &(toy_resource("1.0.0", "a") + &call("../net", "", "name")),
        ),
        (
            "net/main.tf",
            &(call(VPC, "~> 1.0", "a") + "variable \"name\" {}\n"),
        ),
    ]);
    let expected = "\
Root app: checked 0 of 1 resource (0%), 1 of 2 module calls (50%), 0 of 1 input (0%) and 2 of 2 files (100%)
  1 call: the module has not been fetched; run `tflint-rs fetch`
    acme/vpc/aws ~> 1.0
  1 resource: no schema is built in for this provider and version; run `tflint-rs fetch`
    acme/toy 1.0.0
  1 input: the variable has no type, or `any`, so every argument is accepted; give it a type
    net: name

In total: checked 0 of 1 resource (0%), 1 of 2 module calls (50%), 0 of 1 input (0%) and 2 of 2 files (100%)
";
    assert_eq!(world.run("coverage").stdout, expected);
    let summary = world.run("check").stdout;
    assert!(
        summary.contains("checked 0% of resources and 50% of module calls"),
        "{summary}"
    );
    let report = world.run("check --format json").json();
    assert_eq!(report["summary"]["coverage"]["calls"]["percent"], 50);
}

#[cfg(unix)]
#[test]
fn a_directory_at_an_absolute_path_is_read_in_place() {
    let world = World::new(&[("../elsewhere/main.tf", &variable("name"))]);
    let source = world.project.path("../elsewhere").canonicalize().unwrap();
    world
        .project
        .write("main.tf", call(source.to_str().unwrap(), "", "wrong"));
    world.fetch("");
    assert_eq!(world.calls(), NONE);
    assert_eq!(world.findings(""), ["main.tf:4 error unknown_input"]);
}
