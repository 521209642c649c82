//! The cursor over the text, and the mask that it writes.

use memchr::{memchr, memmem};

use crate::builder::Builder;
use crate::encoding::{mark_length, normalized};
use crate::error::{self, Result};
use crate::{ExprId, MAX_NESTING, Name, Span};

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
    /// What hcl-edit sees.
    pub mask: Vec<u8>,
    /// What the masked tokens of the unfinished expressions stand for, in source order.
    pub operands: Vec<ExprId>,
    /// The operands and steps of the innermost expression so far.
    pub terms: usize,
    pub comments: Vec<Span>,
    nesting: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, builder: &'a mut Builder) -> Self {
        let position = mark_length(text);
        let (mask, operands, comments) = (text.as_bytes().to_vec(), Vec::new(), Vec::new());
        Self { text, builder, position, token_end: position, mask, operands, terms: 0, comments, nesting: 0 }
    }

    /// Goes on at `offset` after an error, and undoes whatever was read beyond it.
    pub fn restart_at(&mut self, offset: usize) {
        let overread = offset..self.position.max(offset);
        self.mask[overread.clone()].copy_from_slice(&self.text.as_bytes()[overread]);
        self.comments.truncate(self.comments.partition_point(|comment| comment.end as usize <= offset));
        self.operands.clear();
        (self.position, self.token_end, self.terms, self.nesting) = (offset, offset, 0, 0);
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.position..]
    }

    pub fn advance(&mut self, length: usize) {
        self.position += length;
        self.token_end = self.position;
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token.as_bytes());
        if found {
            self.advance(token.len());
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
    pub fn skip(&mut self, newlines: Newlines) -> Option<u8> {
        loop {
            match self.rest() {
                [b' ' | b'\t', ..] => self.position += 1,
                [b'\n', ..] | [b'\r', b'\n', ..] if newlines == Newlines::Ignored => self.blank(1),
                [b'#', ..] | [b'/', b'/' | b'*', ..] if self.comment() => {}
                rest => return rest.first().copied(),
            }
        }
    }

    fn comment(&mut self) -> bool {
        let Some(length) = comment_length(self.rest()) else { return false };
        self.comments.push(Span::new(self.position, self.position + length));
        self.blank(length);
        true
    }

    pub fn blank(&mut self, length: usize) {
        self.mask[self.position..][..length].fill(b' ');
        self.position += length;
    }

    /// The identifier at the cursor, or nothing.
    pub fn word(&self) -> &'a str {
        leading_identifier(&self.text[self.position..])
    }

    /// Reads an identifier, and masks it so that hcl-edit takes it for no keyword.
    pub fn name(&mut self) -> Option<Name> {
        let (start, word) = (self.position, self.word());
        if word.is_empty() {
            return None;
        }
        self.advance(word.len());
        self.mask[start..self.position].fill(b'_');
        Some(Name { text: normalized(word), span: self.span_from(start) })
    }

    /// Reads something that starts at the cursor and can hold more of its kind.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MAX_NESTING {
            return Err(error::too_nested(error::character_at(self.text, self.position)));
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
    if !text.starts_with(|first| first == '_' || unicode_ident::is_xid_start(first)) {
        return "";
    }
    let ascii = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')).count();
    let others = text[ascii..].find(|next| next != '-' && !unicode_ident::is_xid_continue(next));
    &text[..others.map_or(text.len(), |others| ascii + others)]
}

/// The length of the comment that starts `bytes`, without its line break. An unclosed `/*` has none.
pub fn comment_length(bytes: &[u8]) -> Option<usize> {
    if let Some(inside) = bytes.strip_prefix(b"/*") {
        return memmem::find(inside, b"*/").map(|length| length + "/**/".len());
    }
    Some(memchr(b'\n', bytes).map_or(bytes.len(), |end| end - usize::from(bytes[..end].ends_with(b"\r"))))
}
