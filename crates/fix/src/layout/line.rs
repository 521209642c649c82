//! Cuts native syntax into the lines and tokens that `terraform fmt` puts blanks between.

use memchr::{memchr, memmem};
use tflint_parser::Span;

/// A string, heredoc or block comment that spans several lines of the file counts as part of one.
pub(super) struct Line {
    /// With its line break.
    pub span: Span,
    pub tokens: Vec<Token>,
    /// It starts within a `${ }` or `%{ }`, so it cannot be read without the lines above.
    pub is_in_template: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Token {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    In,
    Number,
    Open(Bracket),
    Close(Bracket),
    OpenQuote,
    OpenHeredoc,
    /// Literal text, or the end of the string or heredoc that holds it.
    Text,
    CloseText,
    Assign,
    Comma,
    Ellipsis,
    /// `.` and `::`.
    Joiner,
    Not,
    Minus,
    Arrow,
    Operator,
    BlockComment,
    LineComment,
    Break,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bracket {
    Round,
    Square,
    Curly,
    Template,
}

enum Within<'a> {
    Quotes,
    Heredoc(&'a str),
    /// A `${ }` or `%{ }`.
    Sequence,
    Braces,
}

/// The last line has no break, and may be empty.
pub(super) fn lines(text: &str) -> Vec<Line> {
    let mut at = text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len();
    let (mut lines, mut nesting) = (Vec::new(), Vec::new());
    let mut line = Line {
        span: Span::new(at, text.len()),
        tokens: Vec::new(),
        is_in_template: false,
    };
    loop {
        if !matches!(nesting.last(), Some(Within::Quotes | Within::Heredoc(_))) {
            at = text.len() - text[at..].trim_start_matches([' ', '\t']).len();
        }
        let rest = &text[at..];
        let (kind, length) = match nesting.last() {
            _ if rest.is_empty() => break,
            Some(Within::Quotes) => quoted(rest, &mut nesting),
            Some(&Within::Heredoc(marker)) => {
                heredoc(rest, marker, text[..at].ends_with('\n'), &mut nesting)
            }
            _ => code(rest, &mut nesting),
        };
        let end = text.ceil_char_boundary(at + length);
        line.tokens.push(Token {
            kind,
            span: Span::new(at, end),
        });
        at = end;
        if kind == Kind::Break {
            let next = Line {
                span: Span::new(at, text.len()),
                tokens: Vec::new(),
                is_in_template: !nesting.is_empty(),
            };
            line.span.end = at as u32;
            lines.push(std::mem::replace(&mut line, next));
        }
    }
    lines.push(line);
    lines
}

fn code<'a>(rest: &'a str, nesting: &mut Vec<Within<'a>>) -> (Kind, usize) {
    let bytes = rest.as_bytes();
    match bytes {
        [b'\n', ..] => (Kind::Break, 1),
        [b'\r', b'\n', ..] => (Kind::Break, 2),
        [b'#', ..] | [b'/', b'/', ..] => (Kind::LineComment, first_line(rest).len()),
        [b'/', b'*', inside @ ..] => (
            Kind::BlockComment,
            memmem::find(inside, b"*/").unwrap_or(inside.len()) + 4,
        ),
        [b'"', ..] => {
            nesting.push(Within::Quotes);
            (Kind::OpenQuote, 1)
        }
        [b'<', b'<', ..] => {
            nesting.push(Within::Heredoc(
                first_line(rest).trim_start_matches(['<', '-']),
            ));
            (
                Kind::OpenHeredoc,
                memchr(b'\n', bytes).unwrap_or(bytes.len()) + 1,
            )
        }
        [b'{', ..] => {
            nesting.extend((!nesting.is_empty()).then_some(Within::Braces));
            (Kind::Open(Bracket::Curly), 1)
        }
        [b'}', ..] | [b'~', b'}', ..] => {
            let bracket = if matches!(nesting.pop(), Some(Within::Sequence)) {
                Bracket::Template
            } else {
                Bracket::Curly
            };
            (Kind::Close(bracket), if bytes[0] == b'~' { 2 } else { 1 })
        }
        [b'(', ..] => (Kind::Open(Bracket::Round), 1),
        [b')', ..] => (Kind::Close(Bracket::Round), 1),
        [b'[', ..] => (Kind::Open(Bracket::Square), 1),
        [b']', ..] => (Kind::Close(Bracket::Square), 1),
        [b'.', b'.', b'.', ..] => (Kind::Ellipsis, 3),
        [b'.', ..] => (Kind::Joiner, 1),
        [b':', b':', ..] => (Kind::Joiner, 2),
        [b'=', b'>', ..] => (Kind::Arrow, 2),
        [b'=' | b'!' | b'<' | b'>', b'=', ..] | [b'&', b'&', ..] | [b'|', b'|', ..] => {
            (Kind::Operator, 2)
        }
        [b'=', ..] => (Kind::Assign, 1),
        [b',', ..] => (Kind::Comma, 1),
        [b'!', ..] => (Kind::Not, 1),
        [b'-', ..] => (Kind::Minus, 1),
        [b'0'..=b'9', ..] => (Kind::Number, number_length(bytes)),
        _ => {
            match bytes
                .iter()
                .take_while(|it| it.is_ascii_alphanumeric() || matches!(it, b'_' | b'-' | 0x80..))
                .count()
            {
                0 => (Kind::Operator, 1),
                length => (
                    if &rest[..length] == "in" {
                        Kind::In
                    } else {
                        Kind::Word
                    },
                    length,
                ),
            }
        }
    }
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

fn number_length(bytes: &[u8]) -> usize {
    let mut length = 0;
    loop {
        length += match bytes[length..] {
            [b'0'..=b'9', ..] => 1,
            [b'.' | b'e' | b'E', b'0'..=b'9', ..] => 2,
            [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 3,
            _ => return length,
        };
    }
}

fn quoted(rest: &str, nesting: &mut Vec<Within>) -> (Kind, usize) {
    if rest.starts_with('"') {
        nesting.pop();
        return (Kind::CloseText, 1);
    }
    sequence(rest, nesting).unwrap_or_else(|| {
        let step = |bytes: &[u8]| match bytes {
            [b'"', ..] => None,
            [b'\\', _, ..] => Some(2),
            _ => literal_step(bytes),
        };
        (Kind::Text, length_by(rest, step))
    })
}

fn heredoc(
    rest: &str,
    marker: &str,
    starts_line: bool,
    nesting: &mut Vec<Within>,
) -> (Kind, usize) {
    if starts_line && first_line(rest).trim() == marker {
        nesting.pop();
        return (Kind::CloseText, first_line(rest).len());
    }
    sequence(rest, nesting).unwrap_or_else(|| {
        let length = length_by(rest, |bytes| {
            literal_step(bytes).filter(|_| !bytes.starts_with(b"\n"))
        });
        (
            Kind::Text,
            length + usize::from(rest.as_bytes().get(length) == Some(&b'\n')),
        )
    })
}

fn sequence(rest: &str, nesting: &mut Vec<Within>) -> Option<(Kind, usize)> {
    let [b'$' | b'%', b'{', inside @ ..] = rest.as_bytes() else {
        return None;
    };
    nesting.push(Within::Sequence);
    Some((
        Kind::Open(Bracket::Template),
        2 + usize::from(inside.starts_with(b"~")),
    ))
}

fn literal_step(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [] | [b'$' | b'%', b'{', ..] => None,
        [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => Some(3),
        _ => Some(1),
    }
}

fn length_by(text: &str, step: impl Fn(&[u8]) -> Option<usize>) -> usize {
    let mut length = 0;
    while let Some(more) = step(&text.as_bytes()[length..]) {
        length += more;
    }
    length
}
