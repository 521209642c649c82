//! Terraform's native and JSON syntax as a compact tree with spans.

mod tree;

pub use tree::*;

/// How a file is written and what it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FileKind {
    /// `.tf`, `.tofu`, `.tfvars` and other HCL.
    Native,
    /// `.tf.json` and `.tofu.json`, read into the blocks that the native syntax would give.
    JsonConfig,
    /// `.tfvars.json`: attributes whose strings are plain text.
    JsonValues,
}

/// A file's text and its tree.
#[derive(Clone, Debug, Default)]
pub struct Parsed {
    /// As long as the input, with `?` for each byte that is not UTF-8, so that spans fit both.
    pub text: String,
    pub tree: Tree,
}

pub fn parse(bytes: Vec<u8>, kind: FileKind) -> Parsed {
    todo!("{bytes:?} {kind:?}")
}

/// Parses one expression, such as the value of `--var`. The root is [`Expr::Missing`] after an error.
pub fn parse_expression(text: &str) -> (Tree, ExprId) {
    todo!("{text}")
}

/// Parses a whole text as a template, as `templatefile` does. The root is [`Expr::Missing`] after an error.
pub fn parse_template(text: &str) -> (Tree, ExprId) {
    todo!("{text}")
}
