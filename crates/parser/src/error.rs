//! Makes parse errors.

use crate::{MAX_NESTING, ParseError, ParseErrorKind, Span};

/// Boxed, so that the result of every step of the scanner stays small.
pub type Error = Box<ParseError>;
pub type Result<T> = std::result::Result<T, Error>;

#[cold]
pub fn syntax(span: Span, message: impl Into<String>) -> Error {
    Box::new(ParseError {
        kind: ParseErrorKind::Syntax,
        span,
        message: message.into(),
        help: None,
    })
}

#[cold]
pub fn limit(span: Span, message: String) -> Error {
    let help = Some("this is a limit of the checker; Terraform may accept the file".to_owned());
    Box::new(ParseError {
        kind: ParseErrorKind::Limit,
        span,
        message,
        help,
    })
}

pub fn too_nested(span: Span) -> Error {
    limit(
        span,
        format!("this is nested more than {MAX_NESTING} levels deep"),
    )
}

/// For the bracket at `offset`.
pub fn unclosed(text: &str, offset: usize) -> Error {
    let (opener, closer) = match text.as_bytes().get(offset) {
        Some(b'(') => ("(", ')'),
        Some(b'[') => ("[", ']'),
        Some(b'$') => ("${", '}'),
        Some(b'%') => ("%{", '}'),
        _ => ("{", '}'),
    };
    syntax(
        Span::new(offset, offset + opener.len()),
        format!("this `{opener}` is never closed"),
    )
    .help(format!("add the missing `{closer}`"))
}

/// The character at `offset`, or nothing at the end of the text.
pub fn character_at(text: &str, offset: usize) -> Span {
    Span::new(
        offset,
        offset + text[offset..].chars().next().map_or(0, char::len_utf8),
    )
}

impl ParseError {
    pub(crate) fn help(mut self: Box<Self>, help: impl Into<String>) -> Box<Self> {
        self.help = Some(help.into());
        self
    }
}
