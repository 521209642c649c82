//! Reads JSON with spans, repeated keys and the digits of numbers, none of which serde_json's values keep.

use std::borrow::Cow;

use crate::encoding::mark_length;
use crate::error::{self, Error, Result, syntax};
use crate::{MAX_NESTING, Span};

pub struct Node<'a> {
    pub value: Value<'a>,
    pub span: Span,
}

pub enum Value<'a> {
    Null,
    Bool(bool),
    Number,
    String(Cow<'a, str>),
    Array(Box<[Node<'a>]>),
    Object(Box<[Member<'a>]>),
}

pub struct Member<'a> {
    pub key: Cow<'a, str>,
    pub key_span: Span,
    pub node: Node<'a>,
}

pub fn read(text: &str) -> Result<Node<'_>> {
    let mut reader = Reader {
        text,
        position: mark_length(text),
    };
    let root = reader.node(0)?;
    match reader.peek() {
        None => Ok(root),
        Some(_) => Err(reader.expected("the end of the file")),
    }
}

/// For each byte of the string at `span` once its escapes are resolved, and for its end, the offset in the file.
pub fn source_offsets(text: &str, span: Span) -> Vec<u32> {
    let (mut position, end) = (span.start as usize + 1, span.end as usize - 1);
    let mut offsets = Vec::with_capacity(span.range().len());
    while position < end {
        let (resolved, written) =
            escape(&text.as_bytes()[position..]).map_or((1, 1), |it| (it.0.len_utf8(), it.1));
        offsets.resize(offsets.len() + resolved, position as u32);
        position += written;
    }
    offsets.push(end as u32);
    offsets
}

struct Reader<'a> {
    text: &'a str,
    position: usize,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.position..]
    }

    fn peek(&mut self) -> Option<u8> {
        self.position += self
            .rest()
            .iter()
            .take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n'))
            .count();
        self.rest().first().copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.position += usize::from(found);
        found
    }

    fn here(&self) -> Span {
        error::character_at(self.text, self.position)
    }

    fn node(&mut self, depth: usize) -> Result<Node<'a>> {
        let next = self.peek();
        let start = self.position;
        let value = match next {
            Some(b'[' | b'{') if depth == MAX_NESTING => {
                return Err(error::too_nested(self.here()));
            }
            Some(b'[') => Value::Array(self.items(b']', |reader| reader.node(depth + 1))?),
            Some(b'{') => Value::Object(self.items(b'}', |reader| reader.member(depth + 1))?),
            Some(b'"') => Value::String(self.string()?),
            _ => self.word()?,
        };
        Ok(Node {
            value,
            span: Span::new(start, self.position),
        })
    }

    fn items<T>(&mut self, closer: u8, item: impl Fn(&mut Self) -> Result<T>) -> Result<Box<[T]>> {
        let opener = self.position;
        self.position += 1;
        let mut items = Vec::new();
        while !self.eat(closer) {
            let comma = self.here();
            if self.rest().is_empty() {
                return Err(error::unclosed(self.text, opener));
            } else if !items.is_empty() && !self.eat(b',') {
                return Err(match self.rest() {
                    [b']' | b'}', ..] => error::unclosed(self.text, opener),
                    [b'"' | b'{' | b'[' | b'0'..=b'9', ..] => {
                        syntax(self.here(), "missing comma before this item")
                            .help("add `,` after the previous item")
                    }
                    _ => self.expected(&format!("`,` or `{}`", char::from(closer))),
                });
            } else if self.peek() == Some(closer) {
                return Err(
                    syntax(comma, "JSON allows no comma after the last item").help("remove it")
                );
            }
            items.push(item(self)?);
        }
        Ok(items.into())
    }

    fn member(&mut self, depth: usize) -> Result<Member<'a>> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a key in double quotes"));
        }
        let start = self.position;
        let key = self.string()?;
        let key_span = Span::new(start, self.position);
        if !self.eat(b':') {
            return Err(self.expected("`:` after the key"));
        }
        Ok(Member {
            key,
            key_span,
            node: self.node(depth)?,
        })
    }

    fn word(&mut self) -> Result<Value<'a>> {
        let length = self
            .rest()
            .iter()
            .take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
            .count();
        let value = match &self.text[self.position..][..length] {
            "null" => Value::Null,
            "true" => Value::Bool(true),
            "false" => Value::Bool(false),
            "" => return Err(self.expected("a value")),
            word if is_number(word) => Value::Number,
            _ => {
                return Err(syntax(
                    Span::new(self.position, self.position + length),
                    "this is not a JSON value",
                )
                .help("write a number, `true`, `false`, `null`, or text in double quotes"));
            }
        };
        self.position += length;
        Ok(value)
    }

    fn string(&mut self) -> Result<Cow<'a, str>> {
        let quote = self.here();
        self.position += 1;
        let mut resolved = String::new();
        loop {
            let length = self
                .rest()
                .iter()
                .take_while(|byte| !matches!(byte, b'"' | b'\\' | ..b' '))
                .count();
            let plain = &self.text[self.position..][..length];
            self.position += length;
            match self.rest() {
                [b'"', ..] => {
                    self.position += 1;
                    return Ok(if resolved.is_empty() {
                        Cow::Borrowed(plain)
                    } else {
                        Cow::Owned(resolved + plain)
                    });
                }
                [b'\\', ..] => {
                    let (character, length) = escape(self.rest()).ok_or_else(|| {
                        syntax(self.here(), "this backslash starts no known escape")
                            .help("for a backslash, write `\\\\`")
                    })?;
                    resolved.push_str(plain);
                    resolved.push(character);
                    self.position += length;
                }
                [] | [b'\r' | b'\n', ..] => {
                    return Err(syntax(quote, "this string is not closed on its line")
                        .help("add the closing `\"`; for a line break, write `\\n`"));
                }
                _ => {
                    return Err(syntax(
                        self.here(),
                        "a JSON string cannot hold a control character",
                    )
                    .help("write it as an escape, such as `\\t`"));
                }
            }
        }
    }

    fn expected(&self, wanted: &str) -> Error {
        let error = |message: &str| syntax(self.here(), message);
        match self.text[self.position..].chars().next() {
            None => error(&format!("expected {wanted}, found the end of the file")),
            Some('#' | '/') => {
                error("JSON has no comments").help("remove it, or write a `\"//\"` key")
            }
            Some('\'') => {
                error("a string cannot be in single quotes").help("use double quotes: `\"`")
            }
            Some('“' | '”') => {
                error("this is a curly quote").help("use straight double quotes: `\"`")
            }
            Some('\u{a0}') => {
                error("this is a non-breaking space (U+00A0)").help("replace it with a plain space")
            }
            Some(_) => error(&format!("expected {wanted}")),
        }
    }
}

/// The character and the written length of the escape that starts `bytes`. Half a surrogate pair is U+FFFD.
fn escape(bytes: &[u8]) -> Option<(char, usize)> {
    const UNIT_LENGTH: usize = "\\u0000".len();
    let unit = |bytes: &[u8]| {
        let digits = bytes.strip_prefix(b"\\u")?.get(..4)?;
        digits.iter().try_fold(0, |unit, digit| {
            Some(unit * 16 + char::from(*digit).to_digit(16)? as u16)
        })
    };
    let character = match bytes.strip_prefix(b"\\")?.first()? {
        same @ (b'"' | b'\\' | b'/') => char::from(*same),
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        _ => {
            let units = [unit(bytes)?]
                .into_iter()
                .chain(unit(&bytes[UNIT_LENGTH..]));
            let character = char::decode_utf16(units)
                .next()?
                .unwrap_or(char::REPLACEMENT_CHARACTER);
            return Some((character, UNIT_LENGTH * character.len_utf16()));
        }
    };
    Some((character, 2))
}

fn is_number(word: &str) -> bool {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = word.strip_prefix('-').unwrap_or(word);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
    is_digits(whole)
        && (whole == "0" || !whole.starts_with('0'))
        && is_digits(fraction)
        && exponent.parse::<i32>().is_ok()
}
