//! Joins the pieces of a template: `~`, the indent of `<<-`, and the nesting of directives.

use std::borrow::Cow;
use std::vec;

use crate::encoding::normalized;
use crate::error::{self, Error, Result, syntax};
use crate::{Expr, ExprId, Loop, MAX_NESTING, Span, TemplatePart};

pub enum Piece<'a> {
    /// In a heredoc or a template file, at most one line, which is as far as `~` reaches.
    Text(Cow<'a, str>),
    Sequence(Sequence),
}

/// One `${...}` or `%{...}`.
pub struct Sequence {
    pub kind: Kind,
    pub span: Span,
    pub strips_before: bool,
    pub strips_after: bool,
}

pub enum Kind {
    Interpolation(ExprId),
    If(ExprId),
    Else,
    EndIf,
    For(Box<Loop>),
    EndFor,
}

pub fn push_text<'a>(pieces: &mut Vec<Piece<'a>>, text: Cow<'a, str>) {
    if !text.is_empty() {
        pieces.push(Piece::Text(text));
    }
}

/// Removes the white space next to each `~`.
pub fn strip(pieces: &mut [Piece]) {
    for second in 1..pieces.len() {
        match &mut pieces[second - 1..=second] {
            [Piece::Text(text), Piece::Sequence(next)] if next.strips_before => {
                keep(text, str::trim_end)
            }
            [Piece::Sequence(previous), Piece::Text(text)] if previous.strips_after => {
                keep(text, str::trim_start)
            }
            _ => {}
        }
    }
}

/// Removes the indent that all lines share. Blank lines neither count nor change, and a line whose break `~` has
/// taken goes on into the next.
pub fn dedent(pieces: &mut [Piece]) {
    let mut lines = Vec::new();
    let mut starts_line = true;
    for piece in pieces {
        match piece {
            Piece::Sequence(_) if starts_line => return,
            Piece::Sequence(_) => {}
            Piece::Text(text) => {
                let ends_line = text.ends_with('\n');
                if starts_line && !(ends_line && text.trim_start().is_empty()) {
                    lines.push(text);
                }
                starts_line = ends_line;
            }
        }
    }
    let indents = lines
        .iter()
        .map(|line| line.chars().take_while(|next| next.is_whitespace()).count());
    let indent = indents.min().unwrap_or(0);
    for line in lines {
        keep(line, |line| {
            line.char_indices()
                .nth(indent)
                .map_or("", |(offset, _)| &line[offset..])
        });
    }
}

fn keep(text: &mut Cow<str>, part: impl Fn(&str) -> &str) {
    *text = match text {
        Cow::Borrowed(text) => Cow::Borrowed(part(text)),
        Cow::Owned(text) => Cow::Owned(part(text).to_owned()),
    };
}

pub fn assemble(pieces: Vec<Piece>) -> Result<Expr> {
    // Text counts here even when `~` has emptied it: `"${x~} "` is a string.
    if let [
        Piece::Sequence(Sequence {
            kind: Kind::Interpolation(inner),
            ..
        }),
    ] = pieces[..]
    {
        return Ok(Expr::Interpolation(inner));
    }
    let (parts, closer) = parts(&mut pieces.into_iter(), 0)?;
    match (closer, &*parts) {
        (Some(closer), _) => Err(stray(&closer)),
        (None, []) => Ok(Expr::String("".into())),
        (None, [TemplatePart::Text(text)]) => Ok(Expr::String(text.clone())),
        (None, _) => Ok(Expr::Template(parts)),
    }
}

/// The parts up to the end, or up to an `else`, `endif` or `endfor`, which is returned too.
fn parts(
    pieces: &mut vec::IntoIter<Piece>,
    depth: usize,
) -> Result<(Box<[TemplatePart]>, Option<Sequence>)> {
    let mut parts = Vec::new();
    let mut text = Cow::Borrowed("");
    loop {
        let sequence = match pieces.next() {
            Some(Piece::Text(more)) => {
                text += more;
                continue;
            }
            Some(Piece::Sequence(sequence)) => Some(sequence),
            None => None,
        };
        if !text.is_empty() {
            parts.push(TemplatePart::Text(normalized(&std::mem::take(&mut text))));
        }
        parts.push(match sequence {
            Some(Sequence {
                kind: Kind::If(_) | Kind::For(_),
                span,
                ..
            }) if depth == MAX_NESTING => {
                return Err(error::too_nested(span));
            }
            Some(Sequence {
                kind: Kind::Interpolation(inner),
                ..
            }) => TemplatePart::Interpolation(inner),
            Some(Sequence {
                kind: Kind::If(condition),
                span,
                ..
            }) => branches(pieces, depth + 1, condition, span)?,
            Some(Sequence {
                kind: Kind::For(head),
                span,
                ..
            }) => match self::parts(pieces, depth + 1)? {
                (
                    body,
                    Some(Sequence {
                        kind: Kind::EndFor, ..
                    }),
                ) => TemplatePart::For { head, body },
                (
                    _,
                    Some(
                        closer @ Sequence {
                            kind: Kind::Else, ..
                        },
                    ),
                ) => return Err(stray(&closer)),
                _ => return Err(unfinished(span, "for")),
            },
            closer => return Ok((parts.into(), closer)),
        });
    }
}

fn branches(
    pieces: &mut vec::IntoIter<Piece>,
    depth: usize,
    condition: ExprId,
    span: Span,
) -> Result<TemplatePart> {
    let (then, closer) = parts(pieces, depth)?;
    let (otherwise, closer) = match closer {
        Some(Sequence {
            kind: Kind::Else, ..
        }) => parts(pieces, depth)?,
        closer => (Box::default(), closer),
    };
    match closer {
        Some(Sequence {
            kind: Kind::EndIf, ..
        }) => Ok(TemplatePart::If {
            condition,
            then,
            otherwise,
        }),
        Some(
            closer @ Sequence {
                kind: Kind::Else, ..
            },
        ) => Err(stray(&closer)),
        _ => Err(unfinished(span, "if")),
    }
}

fn unfinished(span: Span, keyword: &str) -> Error {
    syntax(span, format!("this `{keyword}` is never closed"))
        .help(format!("add `%{{ end{keyword} }}`"))
}

fn stray(closer: &Sequence) -> Error {
    let (keyword, opener) = match closer.kind {
        Kind::EndFor => ("endfor", "for"),
        Kind::EndIf => ("endif", "if"),
        _ => ("else", "if"),
    };
    syntax(
        closer.span,
        format!("this `{keyword}` has no `{opener}` of its own"),
    )
}
