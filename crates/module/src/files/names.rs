//! What a file's name and path say about it.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use tflint_parser::FileKind;

use crate::model::FileRole;

const OPENTOFU_TEST_ENDING: &[u8] = b".tofutest.hcl";

/// How Terraform or OpenTofu reads a file of this name. `None` when both ignore it.
pub fn classify(name: &OsStr) -> Option<(FileKind, FileRole)> {
    // Hidden files are skipped, except that `.auto.tfvars` and its like are loaded all the same.
    if name.as_encoded_bytes().starts_with(b".") && automatic_priority(name).is_none() {
        return None;
    }
    let (name, is_json) = without_json(name);
    if name.ends_with(b".tfvars") {
        return Some((
            if is_json {
                FileKind::JsonValues
            } else {
                FileKind::Native
            },
            FileRole::Values,
        ));
    }
    let stem = name
        .strip_suffix(b".tf")
        .or_else(|| name.strip_suffix(b".tofu"))?;
    let role = if stem == b"override" || stem.ends_with(b"_override") {
        FileRole::Override
    } else {
        FileRole::Primary
    };
    Some((
        if is_json {
            FileKind::JsonConfig
        } else {
            FileKind::Native
        },
        role,
    ))
}

/// Whether a file with this stem, among those of several environments, serves them all.
pub fn is_shared_name(stem: &str) -> bool {
    matches!(stem, "base" | "common" | "global" | "globals" | "shared")
}

/// Whether `terraform test` or `tofu test` runs a file of this name.
pub fn is_test_file(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    let is_test = name.ends_with(b".tftest.hcl") || name.ends_with(OPENTOFU_TEST_ENDING);
    is_test && !name.starts_with(b".")
}

/// Folds `.` and `..` away without looking at the disk. The working directory is `.`.
pub fn normalize(path: &Path) -> PathBuf {
    let mut folded = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => match folded.components().next_back() {
                Some(Component::RootDir) => {}
                Some(Component::Normal(_)) => _ = folded.pop(),
                _ => folded.push(component),
            },
            _ => folded.push(component),
        }
    }
    if folded.as_os_str().is_empty() {
        PathBuf::from(".")
    } else {
        folded
    }
}

/// The way from `base` to `path`, both absolute, with no leading `./`.
pub fn relative_path(path: &Path, base: &Path) -> PathBuf {
    let shared = path
        .components()
        .zip(base.components())
        .take_while(|(a, b)| a == b)
        .count();
    if shared == 0 {
        return path.to_owned();
    }
    let up = base.components().skip(shared).map(|_| Component::ParentDir);
    let relative: PathBuf = up.chain(path.components().skip(shared)).collect();
    if relative.as_os_str().is_empty() {
        PathBuf::from(".")
    } else {
        relative
    }
}

/// Among files of one priority, the later name wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ValuesPriority {
    TerraformTfvars,
    AutoTfvars,
}

/// `None` unless this is a tfvars file that is loaded without being asked for.
pub fn automatic_priority(name: &OsStr) -> Option<ValuesPriority> {
    match without_json(name).0 {
        b"terraform.tfvars" => Some(ValuesPriority::TerraformTfvars),
        name => name
            .ends_with(b".auto.tfvars")
            .then_some(ValuesPriority::AutoTfvars),
    }
}

pub(crate) fn is_opentofu_file(name: &OsStr) -> bool {
    let (name, _) = without_json(name);
    name.ends_with(b".tofu") || name.ends_with(OPENTOFU_TEST_ENDING)
}

/// The name of the file that OpenTofu reads in place of this one: `x.tofu` for `x.tf`.
pub(crate) fn opentofu_twin(name: &OsStr) -> Option<Vec<u8>> {
    let (name, is_json) = without_json(name);
    Some(
        [
            name.strip_suffix(b".tf")?,
            if is_json { b".tofu.json" } else { b".tofu" },
        ]
        .concat(),
    )
}

fn without_json(name: &OsStr) -> (&[u8], bool) {
    let name = name.as_encoded_bytes();
    name.strip_suffix(b".json")
        .map_or((name, false), |rest| (rest, true))
}

/// A YAML, JSON or CSV file that Terraform reads only if an expression tells it to.
pub fn is_data_file(path: &std::path::Path) -> bool {
    let extension = path.extension().and_then(OsStr::to_str);
    matches!(extension, Some("yaml" | "yml" | "json" | "csv"))
        && path.file_name().and_then(classify).is_none()
}
