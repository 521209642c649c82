//! The corners of the style rules that their pages leave out.

use tflint_engine::Safety;
use tflint_engine::settings::Flags;

use crate::{Project, split_files};

/// Ends each line on which a finding is expected, once for each finding.
const MARK: &str = "#!";

fn only(rule: &str) -> Flags {
    Flags {
        only: vec![format!("terraform_{rule}")],
        ..Flags::default()
    }
}

fn with_options(rule: &str, options: &str, text: &str) -> Project {
    Project::new(text, &format!("[rules.terraform_{rule}]\n{options}"))
}

#[track_caller]
fn places(project: &Project, rule: &str) -> Vec<String> {
    let report = project.check(only(rule));
    assert_eq!(report.errors, []);
    let ranges = report
        .diagnostics
        .iter()
        .filter(|it| it.rule.style().is_some())
        .map(|it| &it.primary.range);
    ranges
        .map(|it| format!("{}:{}", project.name(&it.source.path), it.start.line))
        .collect()
}

#[track_caller]
fn assert_marked(rule: &str, options: &str, text: &str) {
    let project = with_options(rule, options, text);
    let lines = project
        .files
        .iter()
        .flat_map(|(name, text)| text.lines().zip(1..).map(move |line| (name, line)));
    let marked = lines
        .flat_map(|(name, (text, line))| text.matches(MARK).map(move |_| format!("{name}:{line}")));
    assert_eq!(places(&project, rule), marked.collect::<Vec<_>>());
}

#[track_caller]
fn assert_safe_fix(rule: &str, before: &str, after: &str) {
    assert_eq!(
        Project::new(before, "").fixed(only(rule), Safety::Safe),
        split_files(after)
    );
}

/// Each expression with what the safe fixes of all the rules on expressions make of it.
#[track_caller]
fn assert_rewritten(cases: &[(&str, &str)]) {
    const DECLARATIONS: &str =
        "variable \"x\" {}\nvariable \"c\" {}\nresource \"terraform_data\" \"r\" {}\n";
    let rules = [
        "deprecated_index",
        "deprecated_interpolation",
        "deprecated_lookup",
        "empty_list_equality",
    ];
    let flags = Flags {
        only: rules.map(|it| format!("terraform_{it}")).to_vec(),
        ..Flags::default()
    };
    let module = |expr: &str| format!("{DECLARATIONS}locals {{\n  v = {expr}\n}}\n");
    for (before, after) in cases {
        assert_eq!(
            Project::new(&module(before), "").fixed(flags.clone(), Safety::Safe)["main.tf"],
            module(after)
        );
    }
}

#[test]
fn brackets_keep_what_a_splat_covers() {
    assert_rewritten(&[
        ("var.x.0.a.1", "var.x[0].a[1]"),
        ("var.x.*", "var.x[*]"),
        ("var.x.*.a.0", "var.x[*].a[0]"),
        ("var.x.*.a[0]", "(var.x[*].a)[0]"),
        ("var.x.*.a.0[1]", "(var.x[*].a[0])[1]"),
        ("var.x.*[0]", "(var.x[*])[0]"),
        ("var.x.0.*.a[*].b", "(var.x[0][*].a)[*].b"),
        ("var.x[*].a.*.b", "var.x[*].a[*].b"),
        ("var.x[*].a.*.b[0]", "var.x[*].a.*.b[0]"),
        ("var.x.*.a[var.c.0]", "(var.x[*].a)[var.c[0]]"),
    ]);
}

#[test]
fn unwrapping_a_string_keeps_its_meaning() {
    assert_rewritten(&[
        (r#""${1 + 2}" * 3"#, "(1 + 2) * 3"),
        (r#""${"${1 + 2}"}" * 3"#, "(1 + 2) * 3"),
        (r#"!"${var.x || var.c}""#, "!(var.x || var.c)"),
        (
            r#""${var.c ? var.x : true}" ? 1 : 2"#,
            "(var.c ? var.x : true) ? 1 : 2",
        ),
        (r#""${var.x[*].a}"[0]"#, "(var.x[*].a)[0]"),
        (r#""${var.x}"-1"#, "(var.x)-1"),
        (r#"["${~ var.x + 1 ~}"]"#, "[var.x + 1]"),
        (
            r#"[for k in var.x : { a = "${k}", "${k}" = 1 }]"#,
            "[for k in var.x : { a = k, (k) = 1 }]",
        ),
        ("\"${var.c\n    ? 1 : 2}\"", "(var.c\n    ? 1 : 2)"),
        (r#""${var.x /* why */}""#, r#""${var.x /* why */}""#),
        ("<<-E\n    ${var.x}\n  E", "<<-E\n    ${var.x}\n  E"),
    ]);
}

#[test]
fn an_index_in_place_of_lookup_keeps_its_meaning() {
    assert_rewritten(&[
        (
            r#"lookup(var.c ? var.x : {}, "k")"#,
            r#"(var.c ? var.x : {})["k"]"#,
        ),
        (
            r#"lookup("${var.c ? var.x : {}}", "k")"#,
            r#"(var.c ? var.x : {})["k"]"#,
        ),
        (
            r#"lookup(lookup(var.x, "a"), var.c,)"#,
            r#"var.x["a"][var.c]"#,
        ),
        ("lookup(\n    var.x,\n    \"k\"\n  )", r#"var.x["k"]"#),
        (
            r#"lookup(terraform_data.r, "id")"#,
            r#"(terraform_data.r)["id"]"#,
        ),
        (
            r#"lookup(terraform_data.r.output, "id")"#,
            "terraform_data.r.output.id",
        ),
        (r#"try(lookup(var.x, "k"), 1)"#, r#"try(var.x["k"], 1)"#),
        (
            "try(lookup(var.x, var.c), 1)",
            "try(lookup(var.x, var.c), 1)",
        ),
        ("lookup(var.x, var.c...)", "lookup(var.x, var.c...)"),
        ("var.x == []", "var.x == []"),
    ]);
}

#[test]
fn json_has_only_dotted_indexes_reported() {
    let text = r#"# file: main.tf.json
{"variable": {"x": {}}, "locals": {
  "a": "${var.x.0}",
  "b": "${lookup(var.x, \"k\") == []}", "c": "${var.x.*.a}"
}}"#;
    let project = Project::new(text, "");
    assert_eq!(places(&project, "deprecated_index"), ["main.tf.json:2"]);
    for rule in [
        "deprecated_interpolation",
        "deprecated_lookup",
        "empty_list_equality",
        "json_syntax",
    ] {
        assert_eq!(places(&project, rule), [""; 0]);
    }
    assert_safe_fix("deprecated_index", text, &text.replace("x.0", "x[0]"));
}

#[test]
fn a_json_array_is_merged_as_written() {
    let before = "# file: a.tf.json\n[\n  {\n    \"locals\": {\n      \"b\": 1.50,\n      \"a\": \"}]\"\n    }\n  },\n  {}\n]\n";
    let after =
        "# file: a.tf.json\n{\n  \"locals\": {\n    \"b\": 1.50,\n    \"a\": \"}]\"\n  }\n}\n";
    assert_safe_fix("json_syntax", before, after);
}

#[test]
fn only_real_comments_are_rewritten() {
    let before = "\u{feff}// a\r\nlocals {\r\n  url = \"https://a\" /// b\r\n}\r\n# file: terraform.tfvars\n// c\n";
    assert_safe_fix(
        "comment_syntax",
        before,
        &before.replace("// a", "# a").replace("/// b", "#/ b"),
    );
}

#[test]
fn an_override_can_supply_what_is_missing() {
    let text = r#"variable "a" {}
variable "b" { description = "" } #!
# file: override.tf
variable "a" {
  type        = any
  description = "A."
}
"#;
    assert_marked("documented_variables", "", text);
    assert_marked("typed_variables", "", text);
}

#[test]
fn keys_are_compared_by_value() {
    let text = r#"
variable "a" { default = "a" }
variable "open" {}
variable "secret" {
  default   = "a"
  sensitive = true
}
locals {
  names = { first = "a" }
  map = {
    a                   = 1
    "a"                 = 2 #!
    (var.a)             = 3 #!
    (local.names.first) = 4 #!
    (var.open)          = 5
    (var.open)          = 6
    (var.secret)        = 7
    ab                  = 8
    "${var.a}b"         = 9 #!
    "1"                 = 10
    1.0                 = 11 #!
    inner               = { a = 1 }
  }
}"#;
    assert_marked("map_duplicate_keys", "", text);
}

#[test]
fn repositories_are_told_from_other_sources() {
    let text = r#"
module "a" { source = "github.com/a/b" } #!
module "b" { source = "git@example.com:a/b.git//c?ref=master" } #!
module "c" { source = "hg::https://example.com/a?rev=default" } #!
module "d" { source = "git::a/b?ref=v1" } #!
module "e" { source = "git://example.com/a.git?ref=" } #!
module "f" { source = "bitbucket.org/a/b//c?depth=1&ref=v1" }
module "g" { source = "https://example.com/a.git" }
module "h" { source = "s3::https://s3.amazonaws.com/a/b.zip" }
module "i" { source = "a/b/c" }"#;
    assert_marked("module_pinned_source", "", text);
    let text = r#"
module "a" { source = "github.com/a/b?ref=main" }
module "b" { source = "github.com/a/b?ref=env%2Flive" } #!"#;
    assert_marked(
        "module_pinned_source",
        r#"default_branches = ["env/live"]"#,
        text,
    );
    let text = r#"
module "a" { source = "github.com/a/b?ref=v1&depth=2" } #!
module "qualified" { source = "github.com/a/b?ref=tags/v1" } #!
module "b" { source = "github.com/a/b?ref=v1&depth=1" }
module "c" { source = "github.com/a/b" }
module "d" { source = "hg::https://example.com/a?ref=v1" }"#;
    assert_marked("module_shallow_clone", "", text);
    assert_safe_fix("module_shallow_clone", text, text);
}

#[test]
fn only_registry_modules_need_a_version() {
    let text = r#"
module "a" { source = "example.com/a/b/c//d" } #!
module "b" { source = "github.com/a/b/c" }
module "c" {
  source  = "a/b/c"
  version = "1.2" #!
}
module "d" {
  source  = "a/b/c"
  version = "= 1.2.0-rc.1"
}"#;
    assert_marked("module_version", "exact = true", text);
}

#[test]
fn each_kind_of_name_has_its_format() {
    let text = r#"
locals {
  a_1  = 1
  _a   = 1 #!
  a_   = 1 #!
  a__b = 1 #!
  a-b  = 1 #!
}
variable "Mixed_Case" {}
output "Any-thing" { value = 1 }
resource "terraform_data" "this" {}
resource "terraform_data" "that" {} #!
check "Up" { #!
  data "http" "Page" {} #!
}
ephemeral "random_password" "Ignored" {}"#;
    let options =
        "variable.format = 'mixed_snake_case'\noutput.format = 'none'\nresource.custom = '^this$'";
    assert_marked("naming_convention", options, text);
}

#[test]
fn a_bad_option_is_an_error_that_names_it() {
    let cases = [
        (
            "module_pinned_source",
            "style = 'strict'",
            r#"`style` must be "flexible" or "semver", not "strict""#,
        ),
        (
            "module_pinned_source",
            "default_branches = 'main'",
            "`default_branches` must be a list of strings",
        ),
        (
            "module_version",
            "exact = 2",
            "`exact` must be true or false",
        ),
        (
            "naming_convention",
            "format = 'camel'",
            "unknown format `camel`",
        ),
        (
            "naming_convention",
            "locals.custom = '('",
            "in `locals`: `(` is not a valid pattern",
        ),
        (
            "naming_convention",
            "locals.fromat = 'none'",
            "in `locals`: unknown option `fromat`",
        ),
        (
            "naming_convention",
            "format = 'a'\ncustom_formats.a = {}",
            "the custom format `a` has no `regex`",
        ),
    ];
    for (rule, options, expected) in cases {
        let errors = with_options(rule, options, "locals {}")
            .check(only(rule))
            .errors;
        assert!(
            matches!(&errors[..], [error] if error.message.contains(expected)),
            "{errors:?}"
        );
    }
}

#[test]
fn every_use_of_a_provider_counts() {
    let text = r#"
terraform {
  required_providers {
    a      = {} #! #!
    b      = { source = "terraform.io/builtin/terraform" }
    unused = {}
  }
}
resource "a_thing" "x" {}
resource "b_thing" "x" {}
resource "terraform_data" "x" {}
resource "c_thing" "x" {}
data "other_thing" "x" { provider = c.west } #!
provider "d" { version = "1.0" } #! #!
module "m" { #!
  source    = "a/b/c"
  providers = { inner = e.west }
}
locals { v = provider::f::parse("x") } #!"#;
    assert_marked("required_providers", "", text);
    assert_marked(
        "required_providers",
        "source = false\nversion = false",
        &text.replacen("#! #!", "", 1),
    );
    assert_eq!(
        places(&Project::new(text, ""), "unused_required_providers"),
        ["main.tf:6"]
    );
}

#[test]
fn the_implied_source_is_added() {
    let module = |entry: &str| {
        format!(
            "terraform {{\n  required_providers {{\n    a = {entry}\n  }}\n}}\nprovider \"a\" {{}}\n"
        )
    };
    let cases = [
        ("{}", r#"{ source = "hashicorp/a" }"#),
        (
            r#"{ version = "1" }"#,
            r#"{ source = "hashicorp/a", version = "1" }"#,
        ),
        (
            "{\n      version = \"1\"\n    }",
            "{\n      source  = \"hashicorp/a\"\n      version = \"1\"\n    }",
        ),
    ];
    for (before, after) in cases {
        assert_safe_fix("required_providers", &module(before), &module(after));
    }
}

#[test]
fn a_missing_required_version_is_placed_as_tflint_does() {
    let cases = [
        ("# file: a.tf\n# file: b.tf\n\nterraform {}\n", "b.tf:2"),
        ("# file: a.tf\n", "a.tf:1"),
        ("# file: main.tf\n# file: terraform.tf\n", "terraform.tf:1"),
        ("# file: a.tf\n# file: main.tf\n", "main.tf:1"),
        ("# file: a.tf\n# file: b.tf\n", "terraform.tf:1"),
    ];
    for (text, place) in cases {
        assert_eq!(places(&Project::new(text, ""), "required_version"), [place]);
    }
}

#[test]
fn a_missing_file_is_asked_for_once() {
    let places = |text| places(&Project::new(text, ""), "standard_module_structure");
    assert_eq!(
        places("# file: a.tf\n\nvariable \"a\" {}\n"),
        ["a.tf:2", "main.tf:1", "outputs.tf:1"]
    );
    assert_eq!(
        places("# file: a.tf.json\n{\"variable\": {\"a\": {}}}"),
        [""; 0]
    );
    assert_eq!(
        places("# file: main.tofu\n# file: outputs.tofu\n# file: variables.tofu\n"),
        [""; 0]
    );
}

#[test]
fn what_counts_as_a_use() {
    let text = r#"
variable "checked" { #!
  validation {
    condition     = var.checked != var.limit
    error_message = "Not ${var.checked}."
  }
}
variable "limit" {}
locals {
  a = local.b #!
  b = data.a_thing.used[0].id
}
data "a_thing" "used" { provider = "a.quoted" }
data "a_thing" "unused" { provider = a.bare } #!
provider "a" {}
provider "a" { alias = "quoted" }
provider "a" { alias = "bare" }
provider "a" { alias = "unused" } #!"#;
    assert_marked("unused_declarations", "", text);
}

#[test]
fn only_a_local_with_no_purpose_is_deleted_safely() {
    let kept = "variable \"v\" {}\n\nlocals {\n  guard  = regex(\"a\", \"a\")\n  tested = 1\n}\n";
    let test =
        "# file: tests/a.tftest.hcl\nrun \"a\" {\n  assert { condition = local.tested == 1 }\n}\n";
    let unused = "\nlocals {\n  text = <<-E\n    a\n  E\n}\n";
    assert_safe_fix(
        "unused_declarations",
        &format!("{kept}{unused}{test}"),
        &format!("{kept}{test}"),
    );
}

#[test]
fn nothing_is_called_missing_or_unused_beside_a_syntax_error() {
    let text =
        "variable \"a\" {}\nprovider \"b\" {}\n# file: broken.tf\nterraform {\n  a = var.a +\n";
    for rule in [
        "unused_declarations",
        "required_version",
        "required_providers",
    ] {
        assert_marked(rule, "", text);
    }
}

#[cfg(unix)]
#[test]
fn a_linked_file_is_judged_with_every_module_that_holds_it() {
    let text = "# file: a/common.tf\nvariable \"used\" {}\nvariable \"unused\" {}\n\
                # file: b/main.tf\noutput \"o\" { value = var.used }\n# file: c/main.tf\n";
    let project = Project::new(text, "");
    for module in ["b", "c"] {
        std::os::unix::fs::symlink(
            "../a/common.tf",
            project.root.join(module).join("common.tf"),
        )
        .unwrap();
    }
    assert_eq!(places(&project, "unused_declarations"), ["a/common.tf:2"]);
    let mut missing = places(&project, "standard_module_structure");
    missing.retain(|place| place.contains("outputs.tf"));
    assert_eq!(missing, ["a/outputs.tf:1", "c/outputs.tf:1"]);
}

#[test]
fn a_type_rule_speaks_in_place_of_a_style_rule() {
    let text = r#"variable "list" { type = list(string) }
variable "open" { type = any }
output "a" { value = var.list == [] }
output "b" { value = var.open == [] }
output "c" { value = lookup({ a = 1 }, "b") }
output "d" { value = lookup({ a = 1 }, "a") }
terraform { required_version = ">= 1.0" }"#;
    let report = Project::new(text, "preset = 'recommended'").check(Flags::default());
    let found: Vec<_> = report
        .diagnostics
        .iter()
        .map(|it| (it.primary.range.start.line, it.rule.name))
        .collect();
    let expected = [
        (3, "constant_comparison"),
        (4, "terraform_empty_list_equality"),
        (5, "unsupported_attribute"),
        (6, "terraform_deprecated_lookup"),
    ];
    assert_eq!(found, expected);
}

#[test]
fn superseding_rules_exist() {
    let rules = tflint_rules::all();
    for name in rules
        .iter()
        .filter_map(|rule| rule.style())
        .flat_map(|style| style.superseded_by)
    {
        assert!(
            rules
                .iter()
                .any(|rule| rule.name == *name && rule.style().is_none()),
            "{name}"
        );
    }
}
