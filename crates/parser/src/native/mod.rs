//! The native syntax.
//!
//! A scanner walks the text once. It reads itself what hcl-edit misreads or reads slowly: bodies, literals, templates,
//! lists and objects. Of the rest (operators, conditionals, calls, indexes, splats and `for`) it writes an outline such
//! as `a(a ,a )?a :a`, which hcl-edit parses. The scanner also finds the mistakes, because hcl-edit words them tersely
//! and can take exponential time to reject them.

mod body;
mod collection;
mod expression;
mod mistakes;
mod outline;
mod pattern;
mod pieces;
mod recovery;
mod scanner;
mod template;

pub use scanner::is_identifier;
use scanner::{Newlines, Scanner};

use crate::builder::Builder;
use crate::encoding::Source;
use crate::error::Result;
use crate::{Body, ExprId, Span, Tree};

/// Reads the top-level items one by one, so that a mistake costs only the item that holds it.
pub fn file(source: &Source) -> Tree {
    let mut builder = Builder::for_text(&source.text);
    let mut body = Body::default();
    let mut scanner = Scanner::new(&source.text, &mut builder);
    while scanner.skip(Newlines::Ignored).is_some() && !scanner.builder.is_full() {
        let start = scanner.position;
        let expr_count = scanner.builder.tree.expr_count();
        let bad_byte =
            |scanner: &Scanner, end| source.bad_byte(Span::new(start, end), &scanner.comments);
        let (error, resume) = match scanner.item() {
            Ok(item) => match bad_byte(&scanner, scanner.position) {
                Some(error) => (error, scanner.position),
                None => {
                    item.add_to(&mut body);
                    continue;
                }
            },
            Err(error) => {
                let (error, resume) = recovery::recover(&source.text, start, error);
                (
                    bad_byte(&scanner, resume.min(scanner.position + 1)).unwrap_or(error),
                    resume,
                )
            }
        };
        scanner.builder.truncate(expr_count);
        scanner.builder.report(*error);
        scanner.restart_at(resume);
    }
    builder.tree.comments = scanner.comments;
    builder.drop_repeats(&mut body.attributes);
    builder.finish(body)
}

/// Reads a text that is one expression.
pub fn expression(text: &str, builder: &mut Builder) -> Result<ExprId> {
    let mut scanner = Scanner::new(text, builder);
    let root = scanner.expression(Newlines::Ignored)?;
    match scanner.skip(Newlines::Ignored) {
        None => Ok(root),
        Some(_) => Err(scanner.expected("the end of the expression")),
    }
}

/// Reads a text that is one template, without quotes.
pub fn template(text: &str, builder: &mut Builder) -> Result<ExprId> {
    Scanner::new(text, builder).bare_template()
}
