//! The releases between which the language is known.

use crate::model::Dialect;
use crate::version::Version;

/// Older releases had another language altogether.
pub const FIRST_MODERN_RELEASE: Version = Version::new(0, 12, 0);

impl Dialect {
    /// The first release whose blocks, arguments and functions are not known here.
    pub fn first_unseen_release(self) -> Version {
        match self {
            Dialect::Terraform => Version::new(1, 16, 0),
            Dialect::OpenTofu => Version::new(1, 12, 0),
        }
    }
}
