//! The cursor over the text, and the outline that it writes.

use memchr::{memchr, memmem};

use super::outline::{Mark, Outline};
use crate::builder::Builder;
use crate::encoding::{mark_length, normalized};
use crate::error::{self, Result};
use crate::{Attribute, MAX_NESTING, Name, Span};

/// Whether a line break ends an expression, as in a body or an object, or means nothing, as in brackets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Newlines {
    Significant,
    Ignored,
}

pub struct Scanner<'a> {
    pub text: &'a str,
    pub builder: &'a mut Builder,
    pub position: usize,
    /// Where the last token ended; `position` may be past the blanks after it.
    pub token_end: usize,
    pub outline: Outline,
    /// Those of the unfinished bodies, the innermost last.
    pub attributes: Vec<Attribute>,
    /// The operands and steps of the innermost expression so far.
    pub terms: usize,
    pub comments: Vec<Span>,
    nesting: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, builder: &'a mut Builder) -> Self {
        let position = mark_length(text);
        let (outline, attributes, comments) = (Outline::default(), Vec::new(), Vec::new());
        Self {
            text,
            builder,
            position,
            token_end: position,
            outline,
            attributes,
            terms: 0,
            comments,
            nesting: 0,
        }
    }

    /// Goes on at `offset` after an error, and undoes whatever was read beyond it.
    pub fn restart_at(&mut self, offset: usize) {
        self.comments.truncate(
            self.comments
                .partition_point(|comment| comment.end as usize <= offset),
        );
        self.outline.truncate(Mark::default());
        self.attributes.clear();
        (self.position, self.token_end, self.terms, self.nesting) = (offset, offset, 0, 0);
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.position..]
    }

    pub fn advance(&mut self, length: usize) {
        self.position += length;
        self.token_end = self.position;
    }

    #[inline]
    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token.as_bytes());
        if found {
            self.advance(token.len());
        }
        found
    }

    /// Passes the token at the cursor, which stands in the outline as it is.
    #[inline]
    pub fn pass_outlined(&mut self, token: &str) {
        self.outline
            .push(token, Span::new(self.position, self.position + token.len()));
        self.advance(token.len());
    }

    /// As [`Scanner::eat`], for a token that stands in the outline as it is.
    #[inline]
    pub fn eat_outlined(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token.as_bytes());
        if found {
            self.pass_outlined(token);
        }
        found
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.rest().starts_with(keyword.as_bytes()) && self.word() == keyword && self.eat(keyword)
    }

    /// From `start` to the end of the last token.
    pub fn span_from(&self, start: usize) -> Span {
        Span::new(start, self.token_end)
    }

    pub fn at_line_break(&self) -> bool {
        matches!(self.rest(), [b'\n', ..] | [b'\r', b'\n', ..])
    }

    /// Passes blanks and comments, and returns the byte after them.
    #[inline]
    pub fn skip(&mut self, newlines: Newlines) -> Option<u8> {
        match self.rest().first() {
            Some(b' ' | b'\t' | b'\n' | b'\r' | b'#' | b'/') => self.skip_blanks(newlines),
            next => next.copied(),
        }
    }

    fn skip_blanks(&mut self, newlines: Newlines) -> Option<u8> {
        loop {
            self.position += self
                .rest()
                .iter()
                .take_while(|byte| matches!(byte, b' ' | b'\t'))
                .count();
            match self.rest() {
                [b'\n', ..] | [b'\r', b'\n', ..] if newlines == Newlines::Ignored => {
                    self.position += 1
                }
                [b'#', ..] | [b'/', b'/' | b'*', ..] if self.comment() => {}
                rest => return rest.first().copied(),
            }
        }
    }

    fn comment(&mut self) -> bool {
        let Some(length) = comment_length(self.rest()) else {
            return false;
        };
        self.comments
            .push(Span::new(self.position, self.position + length));
        self.position += length;
        true
    }

    /// The identifier at the cursor, or nothing.
    pub fn word(&self) -> &'a str {
        leading_identifier(&self.text[self.position..])
    }

    /// Passes an identifier.
    pub fn name_span(&mut self) -> Option<Span> {
        let (start, length) = (self.position, self.word().len());
        (length > 0).then(|| {
            self.advance(length);
            self.span_from(start)
        })
    }

    #[inline]
    pub fn name(&mut self) -> Option<Name> {
        self.name_span().map(|span| Name {
            text: normalized(&self.text[span.range()]),
            span,
        })
    }

    /// Reads something that starts at the cursor and can hold more of its kind.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MAX_NESTING {
            return Err(error::too_nested(error::character_at(
                self.text,
                self.position,
            )));
        }
        self.nesting += 1;
        let result = read(self);
        self.nesting -= 1;
        result
    }
}

/// Whether the text can be written as a bare name or object key.
pub fn is_identifier(text: &str) -> bool {
    !text.is_empty() && leading_identifier(text).len() == text.len()
}

pub fn leading_identifier(text: &str) -> &str {
    const CONTINUES: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0_u8);
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
            byte += 1;
        }
        table
    };
    if !text.starts_with(|first: char| {
        first.is_ascii_alphabetic() || first == '_' || unicode_ident::is_xid_start(first)
    }) {
        return "";
    }
    let ascii = text
        .bytes()
        .take_while(|byte| CONTINUES[usize::from(*byte)])
        .count();
    if text.as_bytes().get(ascii).is_none_or(u8::is_ascii) {
        return &text[..ascii];
    }
    let others = text[ascii..].find(|next| next != '-' && !unicode_ident::is_xid_continue(next));
    &text[..others.map_or(text.len(), |others| ascii + others)]
}

/// The length of the comment that starts `bytes`, without its line break. An unclosed `/*` has none.
pub fn comment_length(bytes: &[u8]) -> Option<usize> {
    if let Some(inside) = bytes.strip_prefix(b"/*") {
        return memmem::find(inside, b"*/").map(|length| length + "/**/".len());
    }
    Some(memchr(b'\n', bytes).map_or(bytes.len(), |end| {
        end - usize::from(bytes[..end].ends_with(b"\r"))
    }))
}
