use std::ffi::OsStr;
use std::path::Path;

use tflint_module::{FileRole, classify, closest, is_slip, local_sources, normalize};
use tflint_parser::FileKind;

#[test]
fn file_names() {
    for (name, expected) in [
        ("main.tf", Some((FileKind::Native, FileRole::Primary))),
        (
            "main.tofu.json",
            Some((FileKind::JsonConfig, FileRole::Primary)),
        ),
        (
            "override.tofu",
            Some((FileKind::Native, FileRole::Override)),
        ),
        (
            "a_override.tf.json",
            Some((FileKind::JsonConfig, FileRole::Override)),
        ),
        ("a-override.tf", Some((FileKind::Native, FileRole::Primary))),
        ("prod.tfvars", Some((FileKind::Native, FileRole::Values))),
        (
            "a.auto.tfvars.json",
            Some((FileKind::JsonValues, FileRole::Values)),
        ),
        (".auto.tfvars", Some((FileKind::Native, FileRole::Values))),
    ] {
        assert_eq!(classify(OsStr::new(name)), expected, "{name}");
    }
    for name in [
        ".main.tf",
        ".prod.tfvars",
        "main.tf~",
        "#main.tf#",
        "main.TF",
        "main.tf.tmpl",
        "a.json",
        "a.tftest.hcl",
    ] {
        assert_eq!(classify(OsStr::new(name)), None, "{name}");
    }
}

#[test]
fn paths() {
    for (path, expected) in [
        ("./a/./b/", "a/b"),
        ("a/b/../../..", ".."),
        ("../../a", "../../a"),
        ("/../a", "/a"),
        ("a/..", "."),
        ("", "."),
    ] {
        assert_eq!(normalize(Path::new(path)), Path::new(expected), "{path}");
    }
}

#[test]
fn plausible_typos() {
    for (written, meant) in [
        ("nmae", "name"),
        ("vpc_di", "vpc_id"),
        ("enviroment", "environment"),
        ("enviromnet", "environment"),
        ("Name", "name"),
        ("instanceType", "instance_type"),
        ("subnet-id", "subnet_id"),
        ("id", "ids"),
        ("policy_arns", "policies_arns"),
        ("topic_create", "create_topic"),
        ("tag", "tags"),
    ] {
        assert_eq!(closest(written, ["other", meant]), Some(meant), "{written}");
        assert_eq!(closest(meant, [written]), Some(written), "{meant}");
    }
}

#[test]
fn names_that_are_just_different() {
    for (left, right) in [
        ("id", "ip"),
        ("a", "b"),
        ("name", "name"),
        ("private_id", "private_ip"),
        ("ipv4_cidr", "ipv6_cidr"),
        ("subnet", "subnet_2"),
        ("subnet_a", "subnet_b"),
        ("min_size", "max_size"),
        ("ingress", "egress"),
        ("internal_ip", "external_ip"),
        ("encrypted_bucket", "unencrypted_bucket"),
        ("encryption_key", "decryption_key"),
        ("", "s"),
    ] {
        assert_eq!(
            (closest(left, [right]), closest(right, [left])),
            (None, None),
            "{left} {right}"
        );
    }
}

#[test]
fn only_case_separators_and_two_swapped_letters_are_slips() {
    for (written, meant, expected) in [
        ("nmae", "name", true),
        ("instanceType", "instance_type", true),
        ("Subnet-di", "subnet_id", true),
        ("var.vpcid", "var.vpc_id", true),
        ("https_port", "http_port", false),
        ("dest_account", "test_account", false),
        ("spoke_to_hub", "hub_to_spoke", false),
        ("tag", "tags", false),
        ("zone_12", "zone_21", false),
        ("v1_11", "v11_1", false),
        ("anem", "name", false),
    ] {
        assert_eq!(is_slip(written, meant), expected, "{written}");
        assert_eq!(is_slip(meant, written), expected, "{meant}");
    }
}

#[test]
fn only_one_best_candidate_is_suggested() {
    assert_eq!(closest("bort", ["port", "sort"]), None);
    assert_eq!(closest("bort", ["port", "port"]), Some("port"));
    assert_eq!(closest("bort", ["port", "sort", "Bort"]), Some("Bort"));
}

#[test]
fn local_sources_without_parsing() {
    let text = br#"
        source = "./a"
        source="../b/c" source /* why */ = (
          "./d")
        {"source" : "./e"}
        source = "a/b/c"
        sources = "./f"
        resource "./g"
        source = "./unclosed
        source = "#;
    assert_eq!(
        local_sources(text).collect::<Vec<_>>(),
        ["./a", "../b/c", "./d", "./e"]
    );
}
