//! What the parser refuses to read, with a [`crate::ParseErrorKind::Limit`] error.

/// The longest path from an expression down to a leaf, template directives included, and the deepest nest of blocks.
/// Code that reads a [`crate::Tree`] may recurse this far.
pub const MAX_DEPTH: usize = 300;

/// Nested blocks, brackets and templates, and chained `?:`, `!` and `-`. This is hcl-edit's cap.
pub const MAX_NESTING: usize = 64;

/// Chained binary operators. This is hcl-edit's cap.
pub const MAX_OPERATORS: usize = 128;

/// Operands and steps in one expression, which bounds hcl-edit's tree. A list, an object or a string counts as one.
pub const MAX_TERMS: usize = 100_000;

/// The size of a file or a template.
pub const MAX_FILE_BYTES: usize = 64 << 20;

/// Errors in one file. Reading stops at the last one.
pub const MAX_ERRORS: usize = 20;
