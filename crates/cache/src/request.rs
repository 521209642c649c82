//! What can be asked of the cache.

use std::fmt;

use sha2::{Digest, Sha256};
use tflint_module::{
    AddressKind, Dialect, ModuleAddress, VersionConstraint, address_kind, mask_credentials,
    without_user,
};

const HASH_BYTES: usize = 10;

/// Equal for requests that the same download answers. It gives away no credential.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RequestKey(pub(crate) String);

/// A remote `source`, with its `version`.
#[derive(Clone)]
pub struct ModuleRequest {
    source: String,
    version: Option<String>,
    address: ModuleAddress,
    constraint: VersionConstraint,
}

/// The newest release of a provider that a constraint allows.
#[derive(Clone, Debug)]
pub struct ProviderRequest {
    pub source: String,
    pub constraint: VersionConstraint,
}

/// What the roots need, as far as the modules on disk let us see, each with the dialect of a root that needs it.
#[derive(Debug, Default)]
pub struct Needs {
    pub modules: Vec<(ModuleRequest, Dialect)>,
    pub providers: Vec<(ProviderRequest, Dialect)>,
}

impl ModuleRequest {
    /// `None` for a local source, and for what Terraform rejects.
    pub fn new(source: &str, version: Option<&str>) -> Option<ModuleRequest> {
        if address_kind(source)? == AddressKind::Local {
            return None;
        }
        let address = ModuleAddress::parse(source);
        let version = version.filter(|_| address.is_registry());
        let constraint = match version {
            Some(text) => VersionConstraint::parse(text)?,
            None => VersionConstraint::default(),
        };
        Some(ModuleRequest {
            source: source.to_owned(),
            version: version.map(str::to_owned),
            address,
            constraint,
        })
    }

    /// As it is written, so it may hold a credential.
    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    pub fn address(&self) -> &ModuleAddress {
        &self.address
    }

    /// Whether it can only ever mean the same files. A tag cannot be told from a branch.
    pub fn is_pinned(&self) -> bool {
        let is_commit =
            |name: &str| name.len() >= 40 && name.chars().all(|c| c.is_ascii_hexdigit());
        self.constraint.exact().is_some() || self.address.parameter("ref").is_some_and(is_commit)
    }

    pub fn key(&self) -> RequestKey {
        let getter = self.address.getter().unwrap_or_default();
        let package = without_user(self.address.package());
        let mut text = format!("module\n{getter}\n{package}\n{}", self.constraint);
        for (name, value) in self
            .address
            .parameters()
            .filter(|(name, _)| *name != "depth")
        {
            text += &format!("\n{name}={value}");
        }
        RequestKey(hash(text.as_bytes()))
    }
}

impl ProviderRequest {
    pub fn key(&self) -> RequestKey {
        let text = format!("provider\n{}\n{}", self.source, self.constraint);
        RequestKey(hash(text.as_bytes()))
    }
}

/// Without credentials.
impl fmt::Display for ModuleRequest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&mask_credentials(&self.source))?;
        match &self.version {
            Some(version) => write!(f, " {version}"),
            None => Ok(()),
        }
    }
}

impl fmt::Debug for ModuleRequest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for ProviderRequest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.constraint.is_any() {
            f.write_str(&self.source)
        } else {
            write!(f, "{} {}", self.source, self.constraint)
        }
    }
}

pub(crate) fn hash(bytes: &[u8]) -> String {
    let digest = Sha256::digest(bytes);
    let digits = digest[..HASH_BYTES]
        .iter()
        .map(|byte| format!("{byte:02x}"));
    digits.collect()
}

/// Text that is safe as part of a file name on every system.
pub(crate) fn file_name_part(text: &str) -> String {
    const MAX_CHARACTERS: usize = 60;
    let safe = |c: char| {
        if c.is_ascii_alphanumeric() || c == '.' {
            c
        } else {
            '-'
        }
    };
    text.chars().take(MAX_CHARACTERS).map(safe).collect()
}
