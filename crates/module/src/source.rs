//! The addresses of modules and providers.

use memchr::{memchr2, memmem};
use smol_str::{SmolStr, format_smolstr};

const PUBLIC_REGISTRIES: [&str; 2] = ["registry.terraform.io", "registry.opentofu.org"];
/// Hosts whose addresses need no scheme, and are never registries.
pub(crate) const CODE_HOSTS: [&str; 2] = ["github.com", "bitbucket.org"];
const BUCKET_HOSTS: [&str; 2] = [".amazonaws.com/", "googleapis.com/"];
/// How far past the word `source` the pre-scan looks for the opening quote.
const MAX_SOURCE_GAP_BYTES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressKind {
    Local,
    Registry,
    /// A URL, a shorthand for one, or an absolute path.
    Package,
}

/// `None` only when Terraform is sure to reject the address.
pub fn address_kind(address: &str) -> Option<AddressKind> {
    if ["./", "../", ".\\", "..\\"]
        .iter()
        .any(|prefix| address.starts_with(prefix))
    {
        return Some(AddressKind::Local);
    }
    let package = address.split("//").next().unwrap_or_default();
    match package.split('/').collect::<Vec<_>>()[..] {
        [host, _, _, ..] if CODE_HOSTS.contains(&host) => Some(AddressKind::Package),
        [namespace, name, system] if is_registry_path(namespace, name, system) => {
            Some(AddressKind::Registry)
        }
        [host, namespace, name, system]
            if host.contains(['.', ':'])
                && !host.contains('@')
                && is_registry_path(namespace, name, system) =>
        {
            Some(AddressKind::Registry)
        }
        _ => (address.starts_with(['/', '\\'])
            || address.contains(':')
            || BUCKET_HOSTS.iter().any(|host| address.contains(host)))
        .then_some(AddressKind::Package),
    }
}

fn is_registry_path(namespace: &str, name: &str, system: &str) -> bool {
    let is_name = |part: &str| {
        !part.is_empty()
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    is_name(namespace)
        && is_name(name)
        && !system.is_empty()
        && system
            .chars()
            .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
}

pub(crate) fn without_public_registry(address: &str) -> &str {
    match address.split_once('/') {
        Some((host, rest)) if PUBLIC_REGISTRIES.contains(&host) => rest,
        _ => address,
    }
}

/// `namespace/type` in lower case, behind its host unless that is a public registry. `None` when it is invalid.
pub(crate) fn provider_address(source: &str) -> Option<SmolStr> {
    let source = source.to_lowercase();
    // `-` is the namespace of providers that were installed before namespaces existed.
    let is_namespace = |part: &str| part == "-" || is_provider_word(part);
    match source.split('/').collect::<Vec<_>>()[..] {
        [name] if is_provider_word(name) => Some(format_smolstr!("hashicorp/{name}")),
        [namespace, name] | [_, namespace, name]
            if is_namespace(namespace) && is_provider_word(name) =>
        {
            Some(without_public_registry(&source).into())
        }
        _ => None,
    }
}

/// A provider's name or namespace: words joined by single dashes.
pub(crate) fn is_provider_word(text: &str) -> bool {
    text.split('-').all(|word| {
        !word.is_empty()
            && word
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || !c.is_ascii())
    })
}

/// The [`written_sources`] that start with `./` or `../`.
pub fn local_sources(text: &[u8]) -> impl Iterator<Item = &str> {
    written_sources(text).filter(|source| source.starts_with("./") || source.starts_with("../"))
}

/// The strings assigned to `source`, in native or JSON syntax, found without parsing.
///
/// It also finds those in comments and in other blocks. Escapes are left as they are written.
pub fn written_sources(text: &[u8]) -> impl Iterator<Item = &str> {
    memmem::find_iter(text, b"source").filter_map(|start| {
        let after = &text[start + "source".len()..];
        let gap = &after[..after.len().min(MAX_SOURCE_GAP_BYTES)];
        let [b'=' | b':', value @ ..] = skip_filler(gap.strip_prefix(b"\"").unwrap_or(gap)) else {
            return None;
        };
        let unread = skip_filler(value).strip_prefix(b"\"")?.len();
        let string = &after[gap.len() - unread..];
        let end = memchr2(b'"', b'\n', string).filter(|end| string[*end] == b'"')?;
        str::from_utf8(&string[..end]).ok()
    })
}

/// Skips white space, opening parentheses and block comments.
fn skip_filler(mut text: &[u8]) -> &[u8] {
    loop {
        text = match text.trim_ascii_start() {
            [b'(', rest @ ..] => rest,
            [b'/', b'*', rest @ ..] => {
                memmem::find(rest, b"*/").map_or(&[], |end| &rest[end + 2..])
            }
            rest => return rest,
        };
    }
}
