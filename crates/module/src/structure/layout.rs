//! How to say what a block may hold.

use tflint_parser::Block;

use super::shape::Shape;
use crate::model::Dialect;
use crate::version::Version;

pub(crate) struct Layout {
    pub(super) arguments: &'static [ArgumentRule],
    pub(super) blocks: &'static [BlockRule],
    /// Names that are rejected even where others are free.
    pub(super) reserved_arguments: &'static [&'static str],
    pub(super) reserved_blocks: &'static [&'static str],
    pub(super) others: Others,
}

/// What a block may hold besides the names in its layout.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Others {
    Rejected,
    /// Arguments of any name, but no blocks.
    Arguments,
    /// A provider or a backend decides.
    Any,
}

pub(super) struct ArgumentRule {
    pub name: &'static str,
    pub shape: Shape,
    pub is_required: bool,
    pub only_in: Option<Dialect>,
    /// The first release of either tool that has it.
    pub since: Option<Version>,
}

pub(super) struct BlockRule {
    pub name: &'static str,
    /// What each label means.
    pub labels: &'static [&'static str],
    pub labels_are_identifiers: bool,
    pub layout: &'static Layout,
    pub is_required: bool,
    pub is_single: bool,
    pub is_overridable: bool,
    pub only_in: Option<Dialect>,
    /// The first release of either tool that has it.
    pub since: Option<Version>,
}

impl Layout {
    pub(super) fn argument(&self, name: &str) -> Option<&'static ArgumentRule> {
        self.arguments.iter().find(|rule| rule.name == name)
    }

    pub(super) fn block(&self, name: &str) -> Option<&'static BlockRule> {
        self.blocks.iter().find(|rule| rule.name == name)
    }

    /// Whether this is a block of the layout, with the right number of labels.
    pub(crate) fn accepts(&self, block: &Block) -> bool {
        self.block(&block.kind.text)
            .is_some_and(|rule| rule.fits_labels(block))
    }

    /// Whether the language takes this argument for itself, rather than pass it to a provider or a module.
    pub(crate) fn claims_argument(&self, name: &str) -> bool {
        self.argument(name).is_some() || self.reserved_arguments.contains(&name)
    }

    pub(crate) fn claims_block(&self, name: &str) -> bool {
        self.block(name).is_some() || self.reserved_blocks.contains(&name)
    }
}

pub(super) const fn layout(
    arguments: &'static [ArgumentRule],
    blocks: &'static [BlockRule],
    others: Others,
) -> Layout {
    Layout {
        arguments,
        blocks,
        reserved_arguments: &[],
        reserved_blocks: &[],
        others,
    }
}

pub(super) const fn argument(name: &'static str) -> ArgumentRule {
    ArgumentRule {
        name,
        shape: Shape::Any,
        is_required: false,
        only_in: None,
        since: None,
    }
}

pub(super) const fn block(name: &'static str, layout: &'static Layout) -> BlockRule {
    BlockRule {
        name,
        labels: &[],
        labels_are_identifiers: false,
        layout,
        is_required: false,
        is_single: false,
        is_overridable: true,
        only_in: None,
        since: None,
    }
}

impl ArgumentRule {
    pub const fn shaped(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }

    pub const fn required(self) -> Self {
        Self {
            is_required: true,
            ..self
        }
    }

    pub const fn since(self, major: u64, minor: u64) -> Self {
        Self {
            since: Some(Version::new(major, minor, 0)),
            ..self
        }
    }

    pub const fn only_in(self, dialect: Dialect) -> Self {
        Self {
            only_in: Some(dialect),
            ..self
        }
    }
}

impl BlockRule {
    pub const fn labelled(self, labels: &'static [&'static str]) -> Self {
        Self { labels, ..self }
    }

    /// With labels that references use, which must be identifiers.
    pub const fn declaring(self, labels: &'static [&'static str]) -> Self {
        Self {
            labels,
            labels_are_identifiers: true,
            ..self
        }
    }

    pub const fn required(self) -> Self {
        Self {
            is_required: true,
            ..self
        }
    }

    pub const fn single(self) -> Self {
        Self {
            is_single: true,
            ..self
        }
    }

    pub const fn not_in_overrides(self) -> Self {
        Self {
            is_overridable: false,
            ..self
        }
    }

    pub const fn since(self, major: u64, minor: u64) -> Self {
        Self {
            since: Some(Version::new(major, minor, 0)),
            ..self
        }
    }

    pub const fn only_in(self, dialect: Dialect) -> Self {
        Self {
            only_in: Some(dialect),
            ..self
        }
    }

    pub fn fits_labels(&self, block: &Block) -> bool {
        self.labels.len() == block.labels.len()
    }

    /// Whether a stray argument or block of this name was likely meant to be inside this block.
    pub fn is_home_of(&self, name: &str) -> bool {
        self.layout.argument(name).is_some() || self.layout.block(name).is_some()
    }

    /// `resource "type" "name" { ... }`.
    pub fn example(&self) -> String {
        let labels: String = self
            .labels
            .iter()
            .map(|label| format!(" \"{label}\""))
            .collect();
        format!("{}{labels} {{ ... }}", self.name)
    }
}
