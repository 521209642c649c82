//! Which releases of Terraform or OpenTofu a module may run on.

use tflint_builtins::Availability;
use tflint_module::{Dialect, FIRST_MODERN_RELEASE, Module, Version, VersionConstraint};

use crate::problem::{Fault, Problem, Role};

const LIST_AND_MAP_REMOVED: Version = Version::new(0, 15, 0);

pub(crate) const SHORT_CIRCUIT: Availability = Availability {
    terraform: Some((1, 12)),
    opentofu: Some((1, 10)),
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Support {
    Everywhere,
    /// The newest allowed release has it, and `required_version` also names one that does not.
    NewestOnly(Version),
    /// No allowed release has it.
    TooNew(Version),
    OtherDialect,
}

/// What a caller's `required_version` changes for the modules below it.
///
/// A finer distinction would analyse a module again for nearly every root, and find nothing more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReleaseDemand {
    /// Only releases that still have `list()` and `map()`.
    Early,
    /// Only releases that are newer than any we know.
    Unseen,
}

impl ReleaseDemand {
    pub fn of(module: &Module) -> Option<ReleaseDemand> {
        match (
            needs_unseen_release(module),
            has_list_and_map_functions(module),
        ) {
            (true, false) => Some(ReleaseDemand::Unseen),
            (false, true) => Some(ReleaseDemand::Early),
            _ => None,
        }
    }

    pub fn constraint(self, dialect: Dialect) -> VersionConstraint {
        let text = match self {
            ReleaseDemand::Early => format!("< {LIST_AND_MAP_REMOVED}"),
            ReleaseDemand::Unseen => format!(">= {}", dialect.first_unseen_release()),
        };
        VersionConstraint::parse(&text).unwrap_or_default()
    }
}

pub(crate) fn support(module: &Module, feature: Availability) -> Support {
    let since = match module.dialect {
        Dialect::Terraform => feature.terraform,
        Dialect::OpenTofu => feature.opentofu,
    };
    let Some((major, minor)) = since else {
        return Support::OtherDialect;
    };
    let (since, required) = (
        Version::new(major, minor, 0),
        &module.settings.required_version,
    );
    // We read the language of Terraform 0.12, and OpenTofu began at 1.6.
    let first = if module.dialect == Dialect::Terraform {
        FIRST_MODERN_RELEASE
    } else {
        Version::new(1, 6, 0)
    };
    if since <= first || required.is_any() || !required.allows_below(since) {
        Support::Everywhere
    } else if required.allows_from(since) {
        Support::NewestOnly(since)
    } else {
        Support::TooNew(since)
    }
}

/// Whether the module needs a release that may have functions we have not heard of.
pub(crate) fn needs_unseen_release(module: &Module) -> bool {
    let unseen = module.dialect.first_unseen_release();
    !module.settings.required_version.allows_below(unseen)
}

/// Whether it is a refusal by a function, of a kind that a release we do not know may have lifted.
pub(crate) fn may_be_lifted(module: &Module, problem: &Problem) -> bool {
    let is_refusal = match problem {
        Problem::ArgumentCount { given, min, .. } => given > min,
        Problem::Unfit {
            role: Role::Argument { .. },
            fault: Fault::Null | Fault::Value(_),
            ..
        } => true,
        _ => false,
    };
    is_refusal && needs_unseen_release(module)
}

/// Up to 0.11, nested lists were flattened and a map could be written as a block.
/// Constraints that allow no release at all do not count.
pub(crate) fn predates_modern_language(module: &Module) -> bool {
    let required = &module.settings.required_version;
    required.allows_below(FIRST_MODERN_RELEASE) && !required.allows_from(FIRST_MODERN_RELEASE)
}

/// `list()` and `map()` went in 0.15.
pub(crate) fn has_list_and_map_functions(module: &Module) -> bool {
    !module
        .settings
        .required_version
        .allows_from(LIST_AND_MAP_REMOVED)
}

/// On 0.12 and 0.13, `concat` drops the attributes that not all objects have.
pub(crate) fn may_drop_attributes_in_concat(module: &Module) -> bool {
    module.dialect == Dialect::Terraform
        && module
            .settings
            .required_version
            .allows_below(Version::new(0, 14, 0))
}
