use std::sync::Arc;

use tflint_schemas::{Function, Kind, Nesting, Parameter, Provider, Schemas};

use crate::{outline, resource};

const TERRAFORM: &str = "terraform.io/builtin/terraform";

fn releases() -> impl Iterator<Item = (&'static str, &'static Provider)> {
    Schemas::built_in_sources().flat_map(|source| {
        let releases = Schemas::built_in(source);
        assert!(!releases.is_empty(), "{source}");
        releases.iter().map(move |provider| (source, &**provider))
    })
}

#[test]
fn every_type_and_function_decodes() {
    for (source, provider) in releases() {
        assert_eq!(provider.source, source);
        assert!(provider.configuration().is_some(), "{source}");
        assert!(
            Kind::ALL
                .iter()
                .any(|&kind| provider.type_names(kind).next().is_some()),
            "{source}"
        );
        for kind in Kind::ALL {
            for name in provider.type_names(kind) {
                let block = provider.block(kind, name).expect(name);
                assert!(
                    block.attributes.is_sorted_by(|a, b| a.name < b.name),
                    "{name}"
                );
                assert!(block.blocks.is_sorted_by(|a, b| a.name < b.name), "{name}");
                for value in [block.value(), block.open_value()] {
                    let fields = &value.as_mapping().expect(name).fields;
                    assert_eq!(
                        fields.len(),
                        block.attributes.len() + block.blocks.len(),
                        "{name}"
                    );
                    assert!(!value.may_be_null() && !value.holds_limit(), "{name}");
                    assert!(
                        value.weight() < tflint_types::MAX_VALUE_WEIGHT / 4,
                        "{name}: {}",
                        value.weight()
                    );
                }
            }
        }
        for name in provider.function_names() {
            assert!(provider.function(name).is_some(), "{name}");
        }
    }
}

#[test]
fn pins_notices_and_manual_name_the_versions_of_the_data() {
    let schemas = Schemas::default();
    assert_eq!(schemas.provider(TERRAFORM).unwrap().version, None);
    for (source, provider) in releases().filter(|(source, _)| *source != TERRAFORM) {
        let (major, minor, patch) = provider.version.expect(source);
        let version = format!("{major}.{minor}.{patch}");
        let pin = format!("{source} {version}");
        let row = format!("`{source}` | {version} |");
        let mut pins = include_str!("../../data/releases.txt").lines();
        assert!(pins.any(|line| line == pin), "{pin}");
        assert!(include_str!("../../data/NOTICE.md").contains(&row), "{row}");
        assert!(
            include_str!("../../../../docs/providers.md").contains(&row),
            "{row}"
        );
    }
}

#[test]
fn the_data_stays_under_six_megabytes() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/data")).unwrap();
    assert!(
        files
            .map(|file| file.unwrap().metadata().unwrap().len())
            .sum::<u64>()
            < 6_000_000
    );
}

#[test]
fn a_provider_is_found_by_each_of_its_names() {
    let schemas = Schemas::default();
    for (asked, found) in [
        ("hashicorp/aws", Some("hashicorp/aws")),
        ("opentofu/aws", Some("hashicorp/aws")),
        ("hashicorp/github", Some("integrations/github")),
        ("opentofu/github", Some("integrations/github")),
        ("hashicorp/google-beta", None),
        ("acme/aws", None),
        ("example.com/hashicorp/aws", None),
        ("aws", None),
        ("", None),
    ] {
        assert_eq!(
            schemas.provider(asked).map(|it| it.source.as_str()),
            found,
            "{asked}"
        );
    }
}

#[test]
fn kinds_are_kept_apart() {
    let schemas = Schemas::default();
    let aws = schemas.provider("hashicorp/aws").unwrap();
    for (name, expected) in [
        ("aws_vpc", &[Kind::Resource, Kind::Data][..]),
        ("aws_caller_identity", &[Kind::Data]),
        (
            "aws_ssm_parameter",
            &[Kind::Resource, Kind::Data, Kind::Ephemeral],
        ),
        ("aws_lambda_invoke", &[Kind::Action]),
        ("aws_vp", &[]),
        ("", &[]),
    ] {
        let kinds: Vec<Kind> = Kind::ALL
            .into_iter()
            .filter(|&kind| aws.block(kind, name).is_some())
            .collect();
        assert_eq!(kinds, expected, "{name}");
    }
}

#[test]
fn terraform_s_own_provider() {
    let schemas = Schemas::default();
    assert_eq!(
        outline(resource(&schemas, TERRAFORM, "terraform_data")),
        [
            "id: ReadOnly string",
            "input: Optional any",
            "output: ReadOnly any",
            "triggers_replace: Optional any"
        ]
    );
    let state = schemas
        .provider(TERRAFORM)
        .unwrap()
        .block(Kind::Data, "terraform_remote_state")
        .unwrap();
    assert_eq!(outline(state)[0], "backend: Required string");
}

#[test]
fn blocks_and_attributes_as_blocks() {
    let schemas = Schemas::default();
    let instance = resource(&schemas, "hashicorp/aws", "aws_instance");
    let device = instance.nested("root_block_device").unwrap();
    assert_eq!(
        (device.nesting, device.min_items, device.max_items),
        (Nesting::List, 0, Some(1))
    );
    assert!(instance.attribute("root_block_device").is_none() && instance.nested("ami").is_none());

    let ingress = resource(&schemas, "hashicorp/aws", "aws_security_group")
        .attribute("ingress")
        .unwrap();
    assert!(
        outline(ingress.as_block.as_ref().unwrap())
            .contains(&"from_port: Optional number".to_owned())
    );

    let set = resource(&schemas, "hashicorp/helm", "helm_release")
        .attribute("set")
        .unwrap();
    assert_eq!(
        set.ty.to_string(),
        "list(object({ name = string, type = optional(string), value = optional(string) }))"
    );
    assert!(set.as_block.is_none());
}

#[test]
fn function_signatures() {
    let write = |function: &Function| {
        let parameter = |it: &Parameter| format!("{}: {}", it.name, it.ty);
        let parameters: Vec<String> = function.parameters.iter().map(parameter).collect();
        format!("({}) -> {}", parameters.join(", "), function.result)
    };
    let schemas = Schemas::default();
    let aws = schemas.provider("hashicorp/aws").unwrap();
    assert_eq!(
        write(aws.function("trim_iam_role_path").unwrap()),
        "(arn: string) -> string"
    );
    assert!(aws.function("trim").is_none());
}

#[test]
fn a_block_is_decoded_once_for_all_threads() {
    let schemas = Schemas::default();
    let look_up = || resource(&schemas, "hashicorp/aws", "aws_wafv2_rule_group");
    let (here, there) = std::thread::scope(|scope| {
        let other = scope.spawn(look_up);
        (look_up(), other.join().unwrap())
    });
    assert!(std::ptr::eq(here, there) && std::ptr::eq(here.value(), there.value()));

    let visibility =
        |block: &tflint_schemas::Block| block.nested("visibility_config").unwrap().block.clone();
    assert!(Arc::ptr_eq(
        &visibility(here),
        &visibility(&here.nested("rule").unwrap().block)
    ));
}

#[test]
fn each_major_version_has_its_own_names_and_shares_what_is_equal() {
    let releases = Schemas::built_in("hashicorp/aws");
    let block = |index: usize, name| releases[index].block(Kind::Resource, name).unwrap();
    let majors: Vec<u64> = releases.iter().map(|aws| aws.version.unwrap().0).collect();
    assert_eq!(majors, [3, 4, 5, 6]);
    assert!(block(2, "aws_eip").attribute("vpc").unwrap().deprecated);
    assert!(block(3, "aws_eip").attribute("vpc").is_none());
    assert!(Arc::ptr_eq(
        block(1, "aws_iam_role_policy_attachment"),
        block(2, "aws_iam_role_policy_attachment")
    ));
}

#[test]
fn only_the_newest_major_version_may_still_grow() {
    for source in Schemas::built_in_sources() {
        for older in Schemas::built_in(source).iter().rev().skip(1) {
            let version = older.version.unwrap();
            assert!(Schemas::last_release(source, version.0) >= Some(version));
        }
    }
}

#[test]
fn attributes_keep_their_flags() {
    let schemas = Schemas::default();
    let flags = |attribute: &tflint_schemas::Attribute| {
        let named = [
            (attribute.computed, "computed"),
            (attribute.sensitive, "sensitive"),
            (attribute.write_only, "write_only"),
            (attribute.deprecated, "deprecated"),
        ];
        let set = named.iter().filter(|(is_set, _)| *is_set);
        set.map(|(_, name)| *name).collect::<Vec<_>>().join(" ")
    };
    for (source, type_name, name, expected) in [
        ("random", "random_password", "result", "computed sensitive"),
        ("random", "random_password", "number", "computed deprecated"),
        ("random", "random_password", "length", ""),
        (
            "aws",
            "aws_db_instance",
            "password_wo",
            "sensitive write_only",
        ),
    ] {
        let block = resource(&schemas, &format!("hashicorp/{source}"), type_name);
        assert_eq!(flags(block.attribute(name).unwrap()), expected, "{name}");
    }

    let release = resource(&schemas, "hashicorp/helm", "helm_release");
    let members = &release.attribute("set_sensitive").unwrap().members;
    let value = members.as_ref().unwrap().attribute("value").unwrap();
    assert_eq!(flags(value), "sensitive");
    assert!(resource(&schemas, "hashicorp/aws", "aws_s3_bucket_object").deprecated);
}
