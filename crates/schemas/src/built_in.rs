//! The providers whose schemas are inside the binary.

use std::sync::{Arc, OnceLock};

use crate::model::ProviderVersion;
use crate::provider::Provider;
use crate::source;

/// The source of each, and its packed form.
static FILES: [(&str, &[u8]); 18] = [
    ("hashicorp/archive", include_bytes!("../data/archive.bin")),
    ("hashicorp/aws", include_bytes!("../data/aws.bin")),
    ("hashicorp/azuread", include_bytes!("../data/azuread.bin")),
    ("hashicorp/azurerm", include_bytes!("../data/azurerm.bin")),
    (
        "hashicorp/cloudinit",
        include_bytes!("../data/cloudinit.bin"),
    ),
    ("hashicorp/external", include_bytes!("../data/external.bin")),
    ("hashicorp/google", include_bytes!("../data/google.bin")),
    ("hashicorp/helm", include_bytes!("../data/helm.bin")),
    ("hashicorp/http", include_bytes!("../data/http.bin")),
    (
        "hashicorp/kubernetes",
        include_bytes!("../data/kubernetes.bin"),
    ),
    ("hashicorp/local", include_bytes!("../data/local.bin")),
    ("hashicorp/null", include_bytes!("../data/null.bin")),
    ("hashicorp/random", include_bytes!("../data/random.bin")),
    ("hashicorp/template", include_bytes!("../data/template.bin")),
    ("hashicorp/time", include_bytes!("../data/time.bin")),
    ("hashicorp/tls", include_bytes!("../data/tls.bin")),
    ("integrations/github", include_bytes!("../data/github.bin")),
    (source::BUILT_IN, include_bytes!("../data/terraform.bin")),
];

/// Where each major version that is no longer developed ended.
const LAST_RELEASES: [(&str, ProviderVersion); 11] = [
    ("hashicorp/aws", (3, 76, 1)),
    ("hashicorp/aws", (4, 67, 0)),
    ("hashicorp/aws", (5, 100, 0)),
    ("hashicorp/azurerm", (2, 99, 0)),
    ("hashicorp/azurerm", (3, 117, 1)),
    ("hashicorp/google", (4, 85, 0)),
    ("hashicorp/google", (5, 45, 2)),
    ("hashicorp/google", (6, 50, 0)),
    ("hashicorp/helm", (2, 17, 0)),
    ("hashicorp/kubernetes", (2, 38, 0)),
    ("hashicorp/template", (2, 2, 0)),
];

pub fn sources() -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|(source, _)| *source)
}

/// The oldest first.
pub fn releases(source: &str) -> &'static [Arc<Provider>] {
    static OPENED: [OnceLock<Vec<Arc<Provider>>>; FILES.len()] =
        [const { OnceLock::new() }; FILES.len()];
    let Some(index) = sources().position(|known| known == source) else {
        return &[];
    };
    OPENED[index].get_or_init(|| {
        let packed = postcard::from_bytes(FILES[index].1);
        packed.map(Provider::releases_of).unwrap_or_default()
    })
}

pub fn last_release(source: &str, major: u64) -> Option<ProviderVersion> {
    LAST_RELEASES
        .iter()
        .find(|(known, version)| *known == source && version.0 == major)
        .map(|(_, version)| *version)
}
