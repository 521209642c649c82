use std::path::Path;

use tflint_module::{InstalledModules, MemoryFiles, VersionConstraint};

/// The spellings are those that `terraform init` 1.15 records.
const MANIFEST: &str = r#"{"Modules": [
  {"Key": "", "Source": "", "Dir": "."},
  {"Key": "local", "Source": "./local", "Dir": "local"},
  {"Key": "old", "Source": "registry.terraform.io/ns/name/aws", "Version": "1.2.0", "Dir": ".terraform/modules/old"},
  {"Key": "new", "Source": "registry.terraform.io/ns/name/aws", "Version": "2.0.0", "Dir": ".terraform/modules/new"},
  {"Key": "beta", "Source": "registry.terraform.io/ns/name/aws", "Version": "3.0.0-beta1", "Dir": ".terraform/modules/beta"},
  {"Key": "vpc", "Source": "registry.terraform.io/Ns/name/aws//modules/vpc", "Version": "2.0.0",
   "Dir": "/work/modules/vpc/.terraform/modules/vpc/modules/vpc"},
  {"Key": "hub", "Source": "git::https://github.com/o/r.git//sub?ref=v1", "Dir": "data/modules/hub/sub"},
  {"Key": "scp", "Source": "git::ssh://git@example.com/o/r.git?depth=1&ref=feature%2Fx", "Dir": ".terraform/modules/scp"},
  {"Key": "path", "Source": "file:///srv/module", "Dir": ".terraform\\modules\\path"},
  {"Key": "gone", "Source": "git::https://example.com/gone.git", "Dir": ".terraform/modules/gone"},
  {"Key": "out", "Source": "git::https://example.com/out.git", "Dir": ".terraform/modules/out/../../.."}
]}"#;

fn load(manifest: &str) -> Option<InstalledModules> {
    let mut files = MemoryFiles::default();
    files.insert("root/.terraform/modules/modules.json", manifest);
    for directory in [
        "old",
        "new",
        "beta",
        "vpc/modules/vpc",
        "hub/sub",
        "scp",
        "path",
    ] {
        files.insert(format!("root/.terraform/modules/{directory}/main.tf"), "");
    }
    InstalledModules::load(&files, Path::new("root/.terraform"))
}

#[test]
fn only_a_current_copy_is_found() {
    let installed = load(MANIFEST).unwrap();
    for (source, version, expected) in [
        ("ns/name/aws", None, Some("new")),
        (
            "registry.terraform.io/ns/name/aws",
            Some("~> 1.0"),
            Some("old"),
        ),
        ("ns/name/aws", Some(">= 2.1"), None),
        ("ns/name/aws", Some("3.0.0-beta1"), Some("beta")),
        ("ns/name/aws", Some("3.0.0-beta2"), None),
        ("ns/name/aws", Some("2.0.0-beta1"), None),
        ("example.com/ns/name/aws", None, None),
        ("ns/name/aws//modules/vpc/", None, Some("vpc/modules/vpc")),
        ("github.com/o/r/sub?ref=v1", None, Some("hub/sub")),
        ("github.com/o/r.git//sub?ref=v1", None, Some("hub/sub")),
        (
            "git::https://github.com/o/r.git//sub?ref=v1",
            None,
            Some("hub/sub"),
        ),
        ("github.com/o/r//sub?ref=v2", None, None),
        ("github.com/o/r?ref=v1", None, None),
        (
            "git@example.com:o/r.git?ref=feature/x&depth=1",
            None,
            Some("scp"),
        ),
        ("/srv/module", None, Some("path")),
        ("git::https://example.com/gone.git", None, None),
        ("git::https://example.com/out.git", None, None),
        ("./local", None, None),
    ] {
        let constraint = version.map(|text| VersionConstraint::parse(text).unwrap());
        let expected =
            expected.map(|directory| Path::new("root/.terraform/modules").join(directory));
        assert_eq!(
            installed.find(source, constraint.as_ref()),
            expected,
            "{source} {version:?}"
        );
    }
}

#[test]
fn a_damaged_manifest_is_no_manifest() {
    for manifest in ["", "{", "[]", r#"{"Modules": 1}"#] {
        assert!(load(manifest).is_none(), "{manifest}");
    }
}
