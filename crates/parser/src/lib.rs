//! Terraform's native and JSON syntax as a compact tree with spans.

mod builder;
mod encoding;
mod error;
mod json;
mod limits;
mod lines;
mod native;
mod normal_form;
mod tree;

use builder::Builder;
pub use limits::*;
pub use lines::LineIndex;
pub use native::is_identifier;
pub use normal_form::NormalForm;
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

/// Parses a file. What is wrong with it is in [`Tree::errors`].
pub fn parse(bytes: Vec<u8>, kind: FileKind) -> Parsed {
    let source = encoding::Source::decode(bytes);
    let mut tree = match (check_size(&source.text), kind) {
        (Err(error), _) => Tree::failed(*error),
        (Ok(()), FileKind::Native) => native::file(&source),
        (Ok(()), FileKind::JsonConfig) => json::configuration(&source.text),
        (Ok(()), FileKind::JsonValues) => json::values(&source.text),
    };
    if !tree.errors.is_empty()
        && let Some(error) = source.not_text()
    {
        tree = Tree::failed(*error);
    }
    Parsed {
        text: source.text,
        tree,
    }
}

/// Parses one expression, such as the value of `--var`. The root is [`Expr::Missing`] after an error.
pub fn parse_expression(text: &str) -> (Tree, ExprId) {
    parse_fragment(text, native::expression)
}

/// Parses a whole text as a template, as `templatefile` does. The root is [`Expr::Missing`] after an error.
pub fn parse_template(text: &str) -> (Tree, ExprId) {
    parse_fragment(text, native::template)
}

/// Whether hcl-edit alone accepts the text: the floor that the benchmark compares with.
#[doc(hidden)]
pub fn parse_floor(text: &str) -> bool {
    hcl_edit::parser::parse_body(text).is_ok()
}

fn parse_fragment(
    text: &str,
    read: fn(&str, &mut Builder) -> error::Result<ExprId>,
) -> (Tree, ExprId) {
    let mut builder = Builder::default();
    let root = check_size(text)
        .and_then(|()| read(text, &mut builder))
        .unwrap_or_else(|error| {
            builder = Builder::default();
            builder.report(*error);
            builder.leaf(Expr::Missing, Span::new(0, text.len()))
        });
    (builder.finish(Body::default()), root)
}

fn check_size(text: &str) -> error::Result<()> {
    if text.len() > MAX_FILE_BYTES {
        return Err(error::limit(
            Span::default(),
            format!("the file is larger than {} MiB", MAX_FILE_BYTES >> 20),
        ));
    }
    Ok(())
}
