//! Releases, and the constraints of `required_version` and `required_providers`.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Version {
    pub major: u64,
    pub minor: u64,
    pub patch: u64,
}

impl Version {
    pub const fn new(major: u64, minor: u64, patch: u64) -> Self {
        Self { major, minor, patch }
    }

    pub fn parse(text: &str) -> Option<Self> {
        todo!("{text}")
    }
}

/// The default allows every release.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VersionConstraint {}

impl VersionConstraint {
    pub fn parse(text: &str) -> Option<Self> {
        todo!("{text}")
    }

    pub fn allows(&self, version: Version) -> bool {
        todo!("{version:?}")
    }

    /// Whether some allowed release is older than `version`.
    pub fn allows_below(&self, version: Version) -> bool {
        todo!("{version:?}")
    }

    /// Whether `version` or some later release is allowed.
    pub fn allows_from(&self, version: Version) -> bool {
        todo!("{version:?}")
    }

    /// The only release allowed, if it is pinned.
    pub fn exact(&self) -> Option<Version> {
        todo!()
    }
}
