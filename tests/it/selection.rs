//! Which modules a path stands for, and what is shown of their callers.

use crate::support::{Project, UNDECLARED};

const CHILD: &str = "variable \"hosts\" {}\noutput \"joined\" { value = join(\",\", var.hosts) }\n";

#[test]
fn a_file_shows_what_involves_its_module_in_a_caller() {
    let caller = r#"locals {
  hosts     = "one"
  unrelated = length(1)
}
module "fed" {
  source = "./child"
  hosts  = local.hosts
}
module "read" {
  source = "./child"
  hosts  = ["one"]
}
locals {
  joined = module.read.joined
}
output "a" { value = local.joined.first }
"#;
    let project = Project::new(&[("main.tf", caller), ("child/main.tf", CHILD)]);
    let involved = [
        "child/main.tf:2 error invalid_argument",
        "main.tf:16 error unsupported_attribute",
    ];
    assert_eq!(project.findings("child/main.tf"), involved);
    assert_eq!(
        project.findings("."),
        [involved[0], "main.tf:3 error invalid_argument", involved[1]]
    );
}

#[test]
fn a_caller_may_also_reach_the_module_through_another() {
    let caller = r#"module "direct" {
  source = "./child"
  hosts  = ["one"]
}
module "indirect" {
  source = "./wrapper"
  hosts  = "one"
}
"#;
    let wrapper = "variable \"hosts\" {}\nmodule \"child\" {\n  source = \"../child\"\n  hosts = var.hosts\n}\n";
    let project = Project::new(&[
        ("main.tf", caller),
        ("wrapper/main.tf", wrapper),
        ("child/main.tf", CHILD),
    ]);
    assert_eq!(
        project.findings("child/main.tf"),
        ["child/main.tf:2 error invalid_argument"]
    );
}

#[test]
fn a_callers_validation_still_rules_out_its_inputs() {
    let caller = r#"variable "hosts" {
  type    = list(string)
  default = null
  validation {
    condition     = var.hosts != null
    error_message = "Give the hosts."
  }
}
module "child" {
  source = "./child"
  hosts  = var.hosts
}
"#;
    let project = Project::new(&[("main.tf", caller), ("child/main.tf", CHILD)]);
    assert_eq!(project.findings("child/main.tf"), [""; 0]);
    project.write(
        "main.tf",
        caller.replace("var.hosts != null", "var.hosts == null"),
    );
    assert_eq!(
        project.findings("child/main.tf"),
        ["child/main.tf:2 warning null_value"]
    );
}

#[test]
fn copies_of_a_file_are_each_checked_in_their_own_module() {
    let caller = "module \"a\" { source = \"./a\" }\nmodule \"b\" { source = \"./b\" }\nmodule \"c\" { source = \"./c\" }\n";
    let project = Project::new(&[
        ("main.tf", caller),
        ("a/main.tf", UNDECLARED),
        ("b/main.tf", UNDECLARED),
        ("b/variables.tf", "variable \"nothing\" { default = 1 }\n"),
        ("c/other.tf", UNDECLARED),
    ]);
    let expected = [
        "a/main.tf:1 error undeclared_reference",
        "c/other.tf:1 error undeclared_reference",
    ];
    assert_eq!(project.findings("."), expected);
}

#[cfg(unix)]
#[test]
fn a_linked_file_is_checked_in_the_modules_that_link_to_it() {
    let shared = "output \"a\" { value = length(local.items) }\n";
    let project = Project::new(&[
        ("a/shared.tf", shared),
        ("a/main.tf", "locals { items = [] }\n"),
        ("b/main.tf", "locals { items = 1 }\n"),
    ]);
    std::os::unix::fs::symlink("../a/shared.tf", project.path("b/shared.tf")).unwrap();
    assert_eq!(
        project.findings("a/shared.tf"),
        ["a/shared.tf:1 error invalid_argument"]
    );
    assert_eq!(
        project.findings("."),
        ["a/shared.tf:1 error invalid_argument"]
    );
}

#[test]
fn a_caller_of_a_caller_counts_too() {
    let leaf = "variable \"zones\" {}\noutput \"net\" { value = { zone = var.zones[1] } }\n";
    let middle = "variable \"zones\" {}\nmodule \"leaf\" {\n  source = \"../leaf\"\n  zones = var.zones\n}\n\
        output \"net\" { value = module.leaf.net }\n";
    let top = "module \"zones\" { source = \"../zones\" }\n\
        module \"middle\" {\n  source = \"../middle\"\n  zones = module.zones.all\n  unrelated = 1\n}\n\
        module \"other\" {\n  source = \"../middle\"\n  zones = [1, 2]\n}\n\
        output \"a\" { value = module.other.net.id }\n";
    let project = Project::new(&[
        ("leaf/main.tf", leaf),
        ("middle/main.tf", middle),
        ("top/main.tf", top),
        ("zones/main.tf", "output \"all\" { value = [1] }\n"),
    ]);
    let involved = [
        "leaf/main.tf:2 error invalid_index",
        "top/main.tf:11 error unsupported_attribute",
    ];
    assert_eq!(project.findings("leaf/main.tf"), involved);
    assert_eq!(project.findings("leaf"), involved);
}

#[test]
fn a_caller_through_a_mapping_counts_too() {
    let project = Project::new(&[
        (
            ".tflint-rs.toml",
            "[modules]\n\"acme/child/aws\" = \"child\"\n",
        ),
        (
            "root/main.tf",
            "module \"a\" { source = \"acme/child/aws\" }\n",
        ),
        ("child/main.tf", CHILD),
    ]);
    assert_eq!(
        project.findings("child/main.tf"),
        ["root/main.tf:1 error missing_input"]
    );
}
