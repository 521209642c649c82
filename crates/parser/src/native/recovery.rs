//! After an error, finds where the next top-level item starts and which bracket was left open.
//!
//! The text is broken here, so this reads it loosely: by brackets where they balance, and by indentation elsewhere.

use super::scanner::{comment_length, leading_identifier};
use crate::error::{self, Error};
use crate::{MAX_NESTING, ParseErrorKind};

/// A header of one of these types, no deeper than the broken item, starts a new item even if brackets are open.
const TOP_LEVEL_TYPES: [&str; 14] = [
    "action",
    "check",
    "data",
    "ephemeral",
    "import",
    "locals",
    "module",
    "moved",
    "output",
    "provider",
    "removed",
    "resource",
    "terraform",
    "variable",
];

/// Returns the error to report for the item at `start`, and where to go on reading.
pub fn recover(text: &str, start: usize, error: Error) -> (Error, usize) {
    let Extent { end, unclosed } = Survey::new(text, start).run();
    let found = error.span.start as usize;
    // An unclosed bracket shows only later, on a line that was never meant to be inside it.
    let explains = |opener: &Opener| {
        let line = line_start(text, found);
        let is_outside = opener.offset < line && indent_at(text, line) <= opener.indent;
        found >= end || is_outside && error.kind == ParseErrorKind::Syntax
    };
    match unclosed.filter(explains) {
        Some(opener) => (error::unclosed(text, opener.offset), end),
        None => (error, end.max(next_line(text, found))),
    }
}

struct Extent {
    end: usize,
    unclosed: Option<Opener>,
}

/// A bracket, a quote, or the `$` or `%` of a template sequence.
#[derive(Clone, Copy)]
struct Opener {
    offset: usize,
    closer: u8,
    /// Of its line.
    indent: usize,
}

struct Survey<'a> {
    text: &'a str,
    position: usize,
    line_start: usize,
    indent: usize,
    open: Vec<Opener>,
    /// The first opener that met a closer of another kind.
    mismatched: Option<Opener>,
    /// The first opener that met a closer further left than its own line.
    outdented: Option<Opener>,
    /// Set once a heredoc had no end, so that many of them do not take quadratic time.
    ignores_heredocs: bool,
}

impl<'a> Survey<'a> {
    fn new(text: &'a str, position: usize) -> Self {
        let line_start = line_start(text, position);
        let indent = indent_at(text, line_start);
        let open = Vec::new();
        Self {
            text,
            position,
            line_start,
            indent,
            open,
            mismatched: None,
            outdented: None,
            ignores_heredocs: false,
        }
    }

    fn run(mut self) -> Extent {
        let (item, item_indent) = (&self.text[self.position..], self.indent);
        let (item_name, item_is_attribute) = (leading_identifier(item), is_attribute(item));
        // A line that only looks like the next item may be the unindented inside of this one, so it is the last resort.
        let mut lookalike = None;
        while self.pass_line() {
            let line = &self.text[self.position + self.indent..];
            let (name, is_level) = (leading_identifier(line), self.indent <= item_indent);
            let is_top_level = TOP_LEVEL_TYPES.contains(&name) && is_header(line);
            if self.open.is_empty()
                && (is_top_level || is_level && !name.is_empty() && !ends_string(line))
            {
                return self.extent();
            } else if is_level && is_top_level {
                break;
            } else if is_level
                && if item_is_attribute {
                    is_attribute(line)
                } else {
                    name == item_name
                }
            {
                lookalike.get_or_insert_with(|| self.extent());
            }
        }
        lookalike
            .filter(|_| !self.open.is_empty())
            .unwrap_or_else(|| self.extent())
    }

    fn extent(&self) -> Extent {
        let innermost = self
            .open
            .last()
            .map(|innermost| self.outdented.unwrap_or(*innermost));
        Extent {
            end: self.position,
            unclosed: self.mismatched.or(innermost),
        }
    }

    /// Moves to the start of the next line that is outside heredocs and comments, if there is one.
    fn pass_line(&mut self) -> bool {
        loop {
            let rest = &self.text.as_bytes()[self.position..];
            let in_string = self.open.last().is_some_and(|opener| opener.closer == b'"');
            self.position += match (rest, in_string) {
                ([], _) => {
                    self.drop_strings();
                    return false;
                }
                ([b'\n', ..], _) => break,
                ([b'\\', b'"' | b'\\', ..] | [b'$', b'$', ..] | [b'%', b'%', ..], true) => 2,
                ([b'$' | b'%', b'{', ..], true) => self.push(b'}') + 1,
                ([b'"', ..], true) => self.close(b'"'),
                (_, true) => 1,
                ([b'"', ..], _) => self.push(b'"'),
                ([b'(', ..], _) => self.push(b')'),
                ([b'[', ..], _) => self.push(b']'),
                ([b'{', ..], _) => self.push(b'}'),
                ([closer @ (b')' | b']' | b'}'), ..], _) => self.close(*closer),
                ([b'#', ..] | [b'/', b'/' | b'*', ..], _) => {
                    comment_length(rest).unwrap_or(rest.len())
                }
                ([b'<', b'<', ..], _) => self.heredoc_length().unwrap_or(2),
                _ => 1,
            };
        }
        self.drop_strings();
        self.position += 1;
        self.line_start = self.position;
        self.indent = indent_at(self.text, self.position);
        true
    }

    /// A string that is open at the end of its line ends there, and so does all that holds it within another string.
    fn drop_strings(&mut self) {
        if self.open.last().is_some_and(|opener| opener.closer == b'"') {
            let on_line = self
                .open
                .partition_point(|opener| opener.offset < self.line_start);
            let outermost = self.open[on_line..]
                .iter()
                .position(|opener| opener.closer == b'"');
            self.open
                .truncate(outermost.map_or(self.open.len() - 1, |index| on_line + index));
        }
    }

    fn push(&mut self, closer: u8) -> usize {
        self.open.push(Opener {
            offset: self.position,
            closer,
            indent: self.indent,
        });
        1
    }

    fn close(&mut self, closer: u8) -> usize {
        let Some(&innermost) = self.open.last() else {
            return 1;
        };
        let is_outdented =
            self.position == self.line_start + self.indent && self.indent < innermost.indent;
        if innermost.closer == closer {
            self.outdented = self.outdented.or(is_outdented.then_some(innermost));
            self.open.pop();
        } else if let Some(skipped) = self
            .open
            .iter()
            .rev()
            .take(MAX_NESTING)
            .position(|opener| opener.closer == closer)
        {
            self.mismatched = self.mismatched.or(self.outdented).or(Some(innermost));
            self.open.truncate(self.open.len() - skipped - 1);
        }
        1
    }

    /// From `<<` to the end of the line that starts with its marker.
    fn heredoc_length(&mut self) -> Option<usize> {
        let rest = &self.text[self.position..];
        let marker = leading_identifier(rest.strip_prefix("<<-").unwrap_or(&rest[2..]));
        if marker.is_empty() || self.ignores_heredocs {
            return None;
        }
        let mut line_starts =
            memchr::memchr_iter(b'\n', rest.as_bytes()).map(|line_break| line_break + 1);
        let end = line_starts.find_map(|line| {
            let marker_start = line + indent_at(rest, line);
            (leading_identifier(&rest[marker_start..]) == marker)
                .then_some(marker_start + marker.len())
        });
        self.ignores_heredocs = end.is_none();
        end
    }
}

fn after_name(line: &str) -> Option<&str> {
    let name = leading_identifier(line);
    (!name.is_empty()).then(|| line[name.len()..].trim_start_matches([' ', '\t']))
}

fn is_attribute(line: &str) -> bool {
    after_name(line).is_some_and(|rest| rest.starts_with('=') && !rest.starts_with("=="))
}

fn is_header(line: &str) -> bool {
    after_name(line)
        .is_some_and(|rest| rest.starts_with(['"', '{']) || !leading_identifier(rest).is_empty())
}

/// Whether the first line looks like the second half of a string that was broken over two.
fn ends_string(text: &str) -> bool {
    text.bytes()
        .take_while(|byte| *byte != b'\n')
        .filter(|byte| *byte == b'"')
        .count()
        == 1
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset]
        .rfind('\n')
        .map_or(0, |line_break| line_break + 1)
}

fn next_line(text: &str, offset: usize) -> usize {
    text[offset..]
        .find('\n')
        .map_or(text.len(), |length| offset + length + 1)
}

fn indent_at(text: &str, line_start: usize) -> usize {
    text[line_start..]
        .bytes()
        .take_while(|byte| matches!(byte, b' ' | b'\t'))
        .count()
}
