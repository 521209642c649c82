use std::fmt::Write;
use std::sync::Arc;

use tflint_module::*;
use tflint_parser::FileKind;

use crate::{load, load_as};

fn text(module: &Module, at: impl Into<Option<ExprRef>>) -> &str {
    at.into().map_or("-", |at| module.text(module.place(at)))
}

fn arguments(module: &Module, arguments: &[Argument]) -> String {
    arguments
        .iter()
        .map(|it| format!("{}={}", it.name, text(module, it.value)))
        .collect::<Vec<_>>()
        .join(" ")
}

fn headers<'m>(module: &'m Module, blocks: &[BlockRef]) -> Vec<&'m str> {
    blocks
        .iter()
        .map(|block| module.text(block.header()))
        .collect()
}

fn file_names(module: &Module, ids: impl IntoIterator<Item = FileId>) -> Vec<&str> {
    ids.into_iter()
        .map(|id| module.file(id).path.file_name().unwrap().to_str().unwrap())
        .collect()
}

fn show(module: &Module, ty: &TypeExpr) -> String {
    let attribute = |it: &AttributeType| {
        let default = it
            .default
            .map(|at| format!("={}", text(module, at)))
            .unwrap_or_default();
        format!(
            "{}{}:{}{default}",
            it.name,
            if it.optional { "?" } else { "" },
            show(module, &it.ty)
        )
    };
    match ty {
        TypeExpr::List(element) => format!("List<{}>", show(module, element)),
        TypeExpr::Set(element) => format!("Set<{}>", show(module, element)),
        TypeExpr::Map(element) => format!("Map<{}>", show(module, element)),
        TypeExpr::Tuple(items) => {
            format!(
                "[{}]",
                items
                    .iter()
                    .map(|it| show(module, it))
                    .collect::<Vec<_>>()
                    .join(" ")
            )
        }
        TypeExpr::Object(items) => format!(
            "{{{}}}",
            items.iter().map(attribute).collect::<Vec<_>>().join(" ")
        ),
        simple => format!("{simple:?}"),
    }
}

#[test]
fn type_constraints() {
    for (version, written, expected) in [
        (">= 1", "map(set(number))", "Map<Set<Number>>"),
        (">= 1", "list", "List<Any>"),
        (">= 1", "tuple([bool, any])", "[Bool Any]"),
        (
            ">= 1",
            "object({ c = optional(number, 8), a = string, b = optional(bool) })",
            "{a:String b?:Bool c?:Number=8}",
        ),
        (
            ">= 1",
            "object({ a = strnig, b = optinal(bool) })",
            "{a:Invalid b?:Invalid}",
        ),
        (">= 1", "object({ \"a\" = string })", "{a:String}"),
        (">= 1", "object({ (a) = string })", "Invalid"),
        (">= 1", "object({ a = string, a = number })", "{a:Invalid}"),
        (
            "~> 1.3.0",
            "object({ a = string, a = number })",
            "{a:Number}",
        ),
        (">= 1", "\"map\"", "Invalid"),
        ("~> 0.12.0", "\"map\"", "Map<Any>"),
        ("~> 0.12.0", "(string)", "String"),
    ] {
        let module = load(&format!(
            "terraform {{ required_version = \"{version}\" }}\nvariable \"a\" {{ type = {written} }}"
        ));
        assert_eq!(
            show(
                &module,
                &module.variables[0].constraint.as_ref().unwrap().ty
            ),
            expected,
            "{written}"
        );
    }
}

#[test]
fn meta_arguments_are_kept_apart_from_the_providers() {
    let module = load(
        r#"
        resource "aws_instance" "a" {
          count      = 2
          provider   = other.west
          depends_on = [a.b]
          ami        = "x"
          disk {}
          lifecycle {
            postcondition {
              condition     = self.ok
              error_message = "No."
            }
          }
          provisioner "local-exec" { command = "a" }
          _ {
            count = 3
            lifecycle {}
          }
        }
        check "c" {
          data "http" "a" {}
          assert {
            condition     = data.http.a.ok
            error_message = "No."
          }
        }
        ephemeral "random_password" "a" { for_each = var.all }
        action "aws_invoke" "a" {
          config { name = "x" }
        }
        "#,
    );
    assert_eq!(module.problems, []);
    let [instance, data, password, action] = &module.resources[..] else {
        panic!()
    };
    assert_eq!(arguments(&module, &instance.arguments), "ami=\"x\" count=3");
    assert_eq!(headers(&module, &instance.blocks), ["disk", "lifecycle"]);
    assert_eq!(
        headers(&module, &instance.provisioning),
        ["provisioner \"local-exec\""]
    );
    assert!(matches!(instance.repetition, Repetition::Count(at) if text(&module, at) == "2"));
    assert_eq!(text(&module, instance.depends_on), "[a.b]");
    assert_eq!(
        text(&module, instance.postconditions[0].condition),
        "self.ok"
    );
    assert_eq!(
        [&instance.provider, &data.provider, &password.provider],
        ["other", "http", "random"]
    );
    assert_eq!(
        module.resource_index(ResourceMode::Data, &data.type_name, &data.name),
        Some(1)
    );
    assert_eq!(headers(&module, &module.other_blocks), ["check \"c\""]);
    assert!(matches!(
        (password.mode, password.repetition),
        (ResourceMode::Ephemeral, Repetition::ForEach(_))
    ));
    assert_eq!(
        (action.mode, arguments(&module, &action.arguments).as_str()),
        (ResourceMode::Action, "name=\"x\"")
    );
}

#[test]
fn opentofu_repetition() {
    let module = load(
        r#"
        provider "aws" {
          alias    = "by_region"
          for_each = var.regions
          region   = each.key
        }
        resource "google_bucket" "a" {
          provider = aws.by_region["x"]
          lifecycle { enabled = var.on }
        }
        "#,
    );
    assert_eq!(module.problems, []);
    assert!(matches!(
        module.providers[0].repetition,
        Repetition::ForEach(_)
    ));
    assert_eq!(
        arguments(&module, &module.providers[0].arguments),
        "region=each.key"
    );
    assert!(
        matches!(module.resources[0].repetition, Repetition::Enabled(at) if text(&module, at) == "var.on")
    );
    assert_eq!(module.resources[0].provider, "aws");
}

#[test]
fn module_sources() {
    for (written, expected) in [
        (r#""./a/../b/""#, ModuleSource::Local("root/b".into())),
        (r#""..\\b""#, ModuleSource::Local("b".into())),
        (r#""../""#, ModuleSource::Local(".".into())),
        (r#""a/b/c""#, ModuleSource::Remote("a/b/c".into())),
        (r#""./${var.a}""#, ModuleSource::Unknown),
        (r#""subnets""#, ModuleSource::Unknown),
    ] {
        assert_eq!(
            load(&format!("module \"m\" {{ source = {written} }}")).calls[0].source,
            expected,
            "{written}"
        );
    }
}

#[test]
fn overrides_apply_in_the_order_of_their_names() {
    let module = load(
        r#"
        variable "v" {
          type      = string
          default   = "base"
          sensitive = true
        }
        locals {
          a = 1
          b = 1
        }
        output "o" { value = 1 }
        module "m" {
          source = "./base"
          x      = 1
          y      = 1
        }
        resource "a_b" "r" {
          count = 1
          x     = 1
          rule {}
          rule {}
          disk {}
          connection { host = "a" }
          provisioner "file" {}
        }
        --- a_override.tf
        variable "v" { default = "first" }
        locals { b = 2 }
        module "m" {
          source = "./other"
          x      = 2
        }
        resource "a_b" "r" {
          for_each = {}
          y        = 2
          dynamic "rule" {
            for_each = var.rules
            content {}
          }
          provisioner "local-exec" { command = "a" }
        }
        --- override.tf.json
        {"variable": {"v": {"default": "last", "nullable": false}}, "output": {"o": {"sensitive": true}}}
        "#,
    );
    assert_eq!(module.problems, []);
    let variable = &module.variables[0];
    assert_eq!(
        (
            text(&module, variable.default),
            variable.sensitive,
            variable.nullable
        ),
        ("\"last\"", true, false)
    );
    assert_eq!(variable.constraint.as_ref().unwrap().ty, TypeExpr::String);
    assert_eq!(arguments(&module, &module.locals), "a=1 b=2");
    assert_eq!(
        (
            text(&module, module.outputs[0].value),
            module.outputs[0].sensitive
        ),
        ("1", true)
    );
    assert_eq!(
        module.calls[0].source,
        ModuleSource::Local("root/other".into())
    );
    assert_eq!(arguments(&module, &module.calls[0].arguments), "y=1 x=2");
    let resource = &module.resources[0];
    assert_eq!(arguments(&module, &resource.arguments), "x=1 y=2");
    assert_eq!(
        headers(&module, &resource.blocks),
        ["disk", "dynamic \"rule\""]
    );
    assert_eq!(
        headers(&module, &resource.provisioning),
        ["connection", "provisioner \"local-exec\""]
    );
    assert!(matches!(resource.repetition, Repetition::Count(_)));
}

#[test]
fn settings_and_the_lock_file() {
    let text = r#"
        terraform { required_version = ">= 1.3" }
        terraform {
          required_version = "< 1.6"
          required_providers {
            aws    = { source = "registry.terraform.io/HashiCorp/AWS", version = "~> 5" }
            own    = { source = "example.com/team/own" }
            random = "3.1.0"
          }
        }
        --- .terraform.lock.hcl
        provider "registry.opentofu.org/hashicorp/aws" { version = "5.1.0" }
        provider "example.com/team/own" {}
        "#;
    let settings = load(text).with_replaced_files(&[]).settings;
    assert_eq!(
        Some(settings.required_version),
        VersionConstraint::parse(">= 1.3, < 1.6")
    );
    let sources: Vec<_> = settings
        .required_providers
        .iter()
        .map(|it| it.source.as_deref())
        .collect();
    assert_eq!(
        sources,
        [Some("hashicorp/aws"), Some("example.com/team/own"), None]
    );
    assert_eq!(
        settings.required_providers[0].version,
        VersionConstraint::parse(">= 5, < 6")
    );
    assert_eq!(
        settings.required_providers[2].version,
        VersionConstraint::parse("3.1.0")
    );
    assert_eq!(
        settings.locked_providers,
        [("hashicorp/aws".into(), Version::new(5, 1, 0))]
    );

    let replaced = "--- override.tf\nterraform {\n required_version = \">= 1.9\"\n required_providers { aws = {} }\n}";
    let settings = load(&format!("{text}{replaced}")).settings;
    assert_eq!(
        Some(settings.required_version),
        VersionConstraint::parse(">= 1.9")
    );
    assert_eq!(
        (
            settings.required_providers.len(),
            &settings.required_providers[0].version
        ),
        (3, &None)
    );
}

#[test]
fn the_dialect_chooses_the_files() {
    let text =
        "--- b.tf\n--- a.tofu\n--- a.tf\n--- a.tf.json\n{}\n--- .hidden.tf\n--- sub.tf/c.tf\n";
    let guessed = load(text);
    assert_eq!(guessed.dialect, Dialect::OpenTofu);
    assert_eq!(
        file_names(&guessed, guessed.file_ids()),
        ["a.tf.json", "a.tofu", "b.tf"]
    );
    let terraform = load_as(Some(Dialect::Terraform), text);
    assert_eq!(
        file_names(&terraform, terraform.file_ids()),
        ["a.tf", "a.tf.json", "b.tf"]
    );
    assert_eq!(load("--- a.tf\n--- .a.tofu\n").dialect, Dialect::Terraform);
}

#[test]
fn automatic_values_go_from_the_lowest_priority_to_the_highest() {
    let module = load(
        "--- b.auto.tfvars\n--- a.auto.tfvars.json\n{}\n--- .auto.tfvars\n--- prod.tfvars\n\
         --- terraform.tfvars.json\n{}\n--- terraform.tfvars\n",
    );
    assert_eq!(
        file_names(&module, module.automatic_values.clone()),
        [
            "terraform.tfvars",
            "terraform.tfvars.json",
            ".auto.tfvars",
            "a.auto.tfvars.json",
            "b.auto.tfvars"
        ]
    );
    assert_eq!(module.files.len(), 5);
    assert!(!module.has_configuration());
}

#[test]
fn replacing_a_file_keeps_the_ids_and_the_added_values() {
    let file = |name: &str, role, text: &str| {
        Arc::new(SourceFile::new(
            name.into(),
            FileKind::Native,
            role,
            text.into(),
        ))
    };
    let mut module = load("varible \"a\" {}");
    let values = module.add_values(file("prod.tfvars", FileRole::Values, "a {}"));
    assert_eq!(
        (module.problems.len(), module.variable_index("a")),
        (2, None)
    );

    let mended = module.with_replaced_files(&[(
        FileId(0),
        file("main.tf", FileRole::Primary, "variable \"a\" {}"),
    )]);
    assert_eq!(
        (mended.variable_index("a"), mended.has_unread_declarations),
        (Some(0), false)
    );
    assert_eq!(mended.problems, module.problems[1..]);
    assert!(Arc::ptr_eq(
        &mended.files[values.0 as usize],
        &module.files[values.0 as usize]
    ));
}

#[test]
fn many_locals_and_many_overrides_of_one_block() {
    const COUNT: usize = 5_000;
    let (mut locals, mut overrides) = (String::new(), String::new());
    for index in 0..COUNT {
        writeln!(locals, "a{index} = 1").unwrap();
        writeln!(overrides, "resource \"a_b\" \"r\" {{ a{index} = 2 }}").unwrap();
    }
    let module = load(&format!(
        "locals {{\n{locals}}}\nresource \"a_b\" \"r\" {{\n{locals}}}\n--- override.tf\n{overrides}"
    ));
    assert_eq!(module.local_index("a4999"), Some(COUNT - 1));
    let values: Vec<_> = module.resources[0]
        .arguments
        .iter()
        .map(|it| text(&module, it.value))
        .collect();
    assert_eq!(values, ["2"; COUNT]);
}
