//! Cuts quoted strings, heredocs and template files into pieces.

use std::borrow::Cow;

use memchr::memchr;

use super::pieces::{self, Piece};
use super::scanner::{Newlines, Scanner};
use crate::encoding::normalized;
use crate::error::{self, Error, Result, syntax};
use crate::{Expr, ExprId, Loop, Span};

/// Only quoted text has backslash escapes, and only the others can span lines.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Quoted,
    Unquoted,
}

impl<'a> Scanner<'a> {
    pub fn quoted(&mut self) -> Result<ExprId> {
        let start = self.position;
        self.advance(1);
        let mut pieces = Vec::new();
        loop {
            let text = self.literal(Form::Quoted)?;
            if pieces.is_empty() && self.eat("\"") {
                return Ok(self
                    .builder
                    .leaf(Expr::String(normalized(&text)), self.span_from(start)));
            }
            pieces::push_text(&mut pieces, text);
            match self.rest() {
                [b'"', ..] => break,
                [b'$' | b'%', ..] => self.sequence(&mut pieces)?,
                [b'\r', ..] if !self.at_line_break() => return Err(self.expected("text")),
                _ => {
                    return Err(syntax(Span::new(start, start + 1), "this string is not closed on its line")
                        .help("add the closing `\"`; for text of several lines, write `\\n` or use a heredoc"));
                }
            }
        }
        self.advance(1);
        pieces::strip(&mut pieces);
        self.finish_template(pieces, self.span_from(start))
    }

    pub fn heredoc(&mut self) -> Result<ExprId> {
        let start = self.position;
        self.advance("<<".len());
        let is_indented = self.eat("-");
        let marker = self.word();
        if marker.is_empty() {
            return Err(self.mistake(
                "expected a heredoc's marker",
                "write a bare word, as in `<<EOT`",
            ));
        }
        self.advance(marker.len());
        let opener = self.span_from(start);
        if !self.eat("\n") && !self.eat("\r\n") {
            let help = "remove what follows it, even a space or a comment";
            return Err(syntax(opener, "a heredoc's opening marker must end its line").help(help));
        }
        let mut pieces = Vec::new();
        while !self.eat_closing_marker(marker) {
            if !self.line(&mut pieces)? {
                return Err(self.unfinished_heredoc(opener, marker));
            }
        }
        pieces::strip(&mut pieces);
        if is_indented {
            pieces::dedent(&mut pieces);
        }
        self.finish_template(pieces, self.span_from(start))
    }

    pub fn bare_template(&mut self) -> Result<ExprId> {
        let mut pieces = Vec::new();
        while self.line(&mut pieces)? {}
        // After a lone carriage return, Terraform takes the rest as text.
        let rest = self.text[self.position..]
            .replace("$${", "${")
            .replace("%%{", "%{");
        pieces::push_text(&mut pieces, rest.into());
        pieces::strip(&mut pieces);
        self.finish_template(pieces, Span::new(0, self.text.len()))
    }

    fn finish_template(&mut self, pieces: Vec<Piece>, span: Span) -> Result<ExprId> {
        self.builder.node(pieces::assemble(pieces)?, span)
    }

    fn eat_closing_marker(&mut self, marker: &str) -> bool {
        let Some(length) = memchr(b'\n', self.rest()) else {
            return false;
        };
        let line = &self.text[self.position..][..length];
        let line = line.strip_suffix('\r').unwrap_or(line);
        if line.trim() != marker || line.contains('\r') {
            return false;
        }
        let marker_end = line.trim_end().len();
        self.advance(marker_end);
        self.position += line.len() - marker_end;
        true
    }

    fn unfinished_heredoc(&self, opener: Span, marker: &str) -> Error {
        if !self.rest().is_empty() {
            return self.expected("text");
        }
        let help = if self
            .text
            .lines()
            .next_back()
            .is_some_and(|last| last.trim() == marker)
        {
            format!("add a line break after the closing `{marker}`")
        } else {
            format!("end it with a line that holds only `{marker}`")
        };
        syntax(opener, "this heredoc is never closed").help(help)
    }

    /// Reads a line of unquoted text, and tells whether a line break ended it.
    fn line(&mut self, pieces: &mut Vec<Piece<'a>>) -> Result<bool> {
        loop {
            let text = self.literal(Form::Unquoted)?;
            let is_complete = text.ends_with('\n');
            if let [.., b'$' | b'%', b' ' | b'\t', b'\n'] = text.as_bytes() {
                // Terraform cuts such a line before its break, so a `~` on the next line leaves the blank.
                pieces.extend([
                    Piece::Text(text[..text.len() - 1].to_owned().into()),
                    Piece::Text("\n".into()),
                ]);
            } else {
                pieces::push_text(pieces, text);
            }
            if is_complete || !matches!(self.rest(), [b'$' | b'%', ..]) {
                return Ok(is_complete);
            }
            self.sequence(pieces)?;
        }
    }

    /// Reads text up to a `${`, a `%{`, a closing quote or the end of the line. Unquoted text includes its line break.
    fn literal(&mut self, form: Form) -> Result<Cow<'a, str>> {
        let mut resolved = String::new();
        let mut start = self.position;
        loop {
            self.position += plain_length(self.rest());
            match (self.rest(), form) {
                ([b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..], _) => {
                    resolved.push_str(&self.text[start..self.position]);
                    start = self.position + 1;
                    self.position += "$${".len();
                }
                ([b'$' | b'%', b'{', ..], _) => break,
                ([b'$' | b'%', ..], _)
                | ([b'"' | b'\\', ..] | [b'\r', b'\n', ..], Form::Unquoted) => self.position += 1,
                ([b'\\', ..], Form::Quoted) => {
                    resolved.push_str(&self.text[start..self.position]);
                    resolved.push(self.escape()?);
                    start = self.position;
                }
                ([b'\n', ..], Form::Unquoted) => {
                    self.position += 1;
                    break;
                }
                _ => break,
            }
        }
        let last = &self.text[start..self.position];
        Ok(if resolved.is_empty() {
            Cow::Borrowed(last)
        } else {
            Cow::Owned(resolved + last)
        })
    }

    fn escape(&mut self) -> Result<char> {
        let backslash = Span::new(self.position, self.position + 1);
        let code_point = |digits: usize| {
            let hex = self.text[self.position + 2..]
                .get(..digits)
                .filter(|hex| !hex.starts_with('+'));
            let found = hex
                .and_then(|hex| u32::from_str_radix(hex, 16).ok())
                .and_then(char::from_u32);
            found.map(|character| (character, 2 + digits)).ok_or_else(|| {
                syntax(backslash, "this escape names no Unicode character")
                    .help("`\\u` takes four hexadecimal digits and `\\U` eight; for a backslash, write `\\\\`")
            })
        };
        let (character, length) = match self.rest().get(1) {
            Some(b'n') => ('\n', 2),
            Some(b'r') => ('\r', 2),
            Some(b't') => ('\t', 2),
            Some(b'"') => ('"', 2),
            Some(b'\\') => ('\\', 2),
            Some(b'u') => code_point(4)?,
            Some(b'U') => code_point(8)?,
            other => {
                return Err(syntax(backslash, "this backslash starts no known escape").help(match other {
                    Some(b'$' | b'%') => "for a literal `${` or `%{`, write `$${` or `%%{`; for a backslash, `\\\\`",
                    _ => "for a backslash, write `\\\\`",
                }));
            }
        };
        self.position += length;
        Ok(character)
    }

    /// Reads `${...}` or `%{...}`.
    fn sequence(&mut self, pieces: &mut Vec<Piece<'a>>) -> Result<()> {
        let start = self.position;
        let is_directive = self.rest().starts_with(b"%");
        self.advance("${".len());
        let strips_before = self.eat("~");
        let kind = self.nested(|scanner| match is_directive {
            true => scanner.directive(),
            false => scanner
                .expression(Newlines::Ignored)
                .map(pieces::Kind::Interpolation),
        })?;
        self.skip(Newlines::Ignored);
        let strips_after = self.eat("~}");
        if !strips_after && !self.eat("}") {
            return Err(self.unfinished_sequence(start));
        }
        pieces.push(Piece::Sequence(pieces::Sequence {
            kind,
            span: self.span_from(start),
            strips_before,
            strips_after,
        }));
        Ok(())
    }

    fn unfinished_sequence(&self, start: usize) -> Error {
        match self.rest() {
            [] | [b'"', ..] => error::unclosed(self.text, start),
            _ if self.starts_line() => error::unclosed(self.text, start),
            _ => {
                let error = self.expected("`}`");
                let has_help = error.help.is_some();
                if has_help {
                    error
                } else {
                    error.help("if this is meant as text, write `$${` or `%%{`")
                }
            }
        }
    }

    fn directive(&mut self) -> Result<pieces::Kind> {
        self.skip(Newlines::Ignored);
        if self.eat_keyword("if") {
            self.expression(Newlines::Ignored).map(pieces::Kind::If)
        } else if self.eat_keyword("for") {
            let (key, value) = self.loop_variables()?;
            Ok(pieces::Kind::For(Box::new(Loop {
                key,
                value,
                collection: self.expression(Newlines::Ignored)?,
            })))
        } else if self.eat_keyword("else") {
            Ok(pieces::Kind::Else)
        } else if self.eat_keyword("endif") {
            Ok(pieces::Kind::EndIf)
        } else if self.eat_keyword("endfor") {
            Ok(pieces::Kind::EndFor)
        } else {
            let message = "expected `if`, `else`, `endif`, `for` or `endfor` after `%{`";
            Err(self.mistake(message, "if this is meant as text, write `%%{`"))
        }
    }
}

/// How many bytes at the start are text in every form.
fn plain_length(bytes: &[u8]) -> usize {
    const CHUNK: usize = 16;
    let is_special = |byte: &u8| matches!(byte, b'$' | b'%' | b'"' | b'\\' | b'\r' | b'\n');
    // Without an early exit, a chunk is tested in a few vector instructions.
    let is_plain = |chunk: &&[u8; CHUNK]| {
        !chunk
            .iter()
            .fold(false, |found, byte| found | is_special(byte))
    };
    let plain = CHUNK * bytes.as_chunks().0.iter().take_while(is_plain).count();
    plain
        + bytes[plain..]
            .iter()
            .take_while(|byte| !is_special(byte))
            .count()
}
