//! The names that one provider goes by.

use std::borrow::Cow;

pub const BUILT_IN: &str = "terraform.io/builtin/terraform";
const PUBLIC_REGISTRIES: [&str; 2] = ["registry.terraform.io/", "registry.opentofu.org/"];

/// The source for an address as a schema document spells it.
pub fn from_address(address: &str) -> String {
    let address = address.to_lowercase();
    let source = PUBLIC_REGISTRIES
        .iter()
        .find_map(|host| address.strip_prefix(host))
        .unwrap_or(&address);
    // Terraform 0.12 has no namespaces, and 0.13 may write `-` for one.
    match source.strip_prefix("-/").unwrap_or(source) {
        "terraform" => BUILT_IN.to_owned(),
        name if !name.contains('/') => format!("hashicorp/{name}"),
        source => source.to_owned(),
    }
}

/// Follows a provider that moved, or that OpenTofu publishes again under its own namespace.
pub fn current_name(source: &str) -> Cow<'_, str> {
    match source.split_once('/') {
        Some(("hashicorp" | "opentofu", "github")) => "integrations/github".into(),
        Some(("opentofu", name)) => format!("hashicorp/{name}").into(),
        _ => source.into(),
    }
}

pub fn is_same(left: &str, right: &str) -> bool {
    current_name(left) == current_name(right)
}
