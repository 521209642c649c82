//! The providers whose schemas are inside the binary.

use std::sync::OnceLock;

use crate::provider::Provider;
use crate::source;

/// The source of each, and its packed form.
static FILES: [(&str, &[u8]); 17] = [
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
    ("hashicorp/time", include_bytes!("../data/time.bin")),
    ("hashicorp/tls", include_bytes!("../data/tls.bin")),
    ("integrations/github", include_bytes!("../data/github.bin")),
    (source::BUILT_IN, include_bytes!("../data/terraform.bin")),
];

pub fn sources() -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|(source, _)| *source)
}

pub fn provider(source: &str) -> Option<&'static Provider> {
    static OPENED: [OnceLock<Option<Provider>>; FILES.len()] =
        [const { OnceLock::new() }; FILES.len()];
    let index = sources().position(|it| it == source)?;
    OPENED[index]
        .get_or_init(|| postcard::from_bytes(FILES[index].1).ok().map(Provider::new))
        .as_ref()
}
