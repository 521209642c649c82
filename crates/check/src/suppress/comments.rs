//! Reads the `tflint-ignore` comments of one file.

use memchr::memmem;
use serde::Deserialize;
use tflint_module::SourceFile;
use tflint_parser::{FileKind, LineIndex, Span};

const KEYWORD: &str = "tflint-ignore";
const FOR_LINES: &str = "tflint-ignore: ";
const FOR_FILE: &str = "tflint-ignore-file: ";
const LIST_ENDS: [char; 4] = ['\n', '*', '/', '#'];

/// One name in a comment.
pub(super) struct Ignore<'a> {
    pub name: &'a str,
    pub span: Span,
    /// The bytes in which a finding must start, or why there are none.
    pub reach: Result<Reach, Flaw>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// The comment's first line and the next.
    Lines(Span),
    File,
}

/// Why TFLint would not read a name as it is meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flaw {
    NoColonAndSpace,
    WordsAfterName,
    NotAtTop,
    LinesInJson,
}

#[derive(Deserialize)]
struct JsonComment {
    #[serde(rename = "//")]
    text: String,
}

impl Ignore<'_> {
    pub fn covers(&self, offset: u32) -> bool {
        match self.reach {
            Ok(Reach::Lines(lines)) => (lines.start..=lines.end).contains(&offset),
            Ok(Reach::File) => true,
            Err(_) => false,
        }
    }
}

/// In the order of the file.
pub(super) fn ignores_in(file: &SourceFile) -> Vec<Ignore<'_>> {
    let text = file.text.as_str();
    if memmem::find(text.as_bytes(), KEYWORD.as_bytes()).is_none() {
        return Vec::new();
    }
    let body = text.trim_start_matches('\u{feff}');
    if file.kind != FileKind::Native {
        return in_json(text, body).unwrap_or_default();
    }
    in_comments(text, &file.tree.comments)
}

/// In YAML a comment runs from a `#` to the end of its line. JSON has its one form.
pub(super) fn ignores_in_data(text: &str) -> Vec<Ignore<'_>> {
    let comment_around = |(at, _): (usize, &str)| {
        let start = text[..at]
            .rfind(['#', '\n'])
            .filter(|start| text[*start..].starts_with('#'))?;
        Some(Span::new(start, at + text[at..].lines().next()?.len()))
    };
    if !text.contains(KEYWORD) {
        return Vec::new();
    }
    let comments: Vec<Span> = text
        .match_indices(KEYWORD)
        .filter_map(comment_around)
        .collect();
    in_json(text, text.trim_start_matches('\u{feff}'))
        .unwrap_or_else(|| in_comments(text, &comments))
}

fn in_comments<'a>(text: &'a str, comments: &[Span]) -> Vec<Ignore<'a>> {
    let body = text.trim_start_matches('\u{feff}');
    let index = LineIndex::new(text);
    let of_comment = |comment: &Span| {
        let start = comment.start as usize;
        let line = index.line_at(start);
        // A finding about the whole file starts before its byte-order mark.
        let first = if line == 0 {
            0
        } else {
            index.line_range(line).start
        };
        let lines = Span::new(first, index.line_range(line + 1).end);
        let whole = if start == text.len() - body.len() {
            Ok(Reach::File)
        } else {
            Err(Flaw::NotAtTop)
        };
        in_comment(
            text.get(comment.range()).unwrap_or_default(),
            start,
            Ok(Reach::Lines(lines)),
            whole,
        )
    };
    comments.iter().flat_map(of_comment).collect()
}

/// JSON has only the form for a whole file, in the string of a top-level `"//"`.
fn in_json<'a>(text: &'a str, body: &str) -> Option<Vec<Ignore<'a>>> {
    let comment = serde_json::from_str::<JsonComment>(body).ok()?.text;
    // The names are taken from the file, up to the first escape, so that they have a place in it.
    let plain = comment[comment.find(KEYWORD)?..]
        .split(['\n', '"', '\\', '/'])
        .next()?;
    let start = text.find(plain)?;
    let whole = if comment.starts_with(plain) {
        Ok(Reach::File)
    } else {
        Err(Flaw::NotAtTop)
    };
    Some(in_comment(
        &text[start..start + plain.len()],
        start,
        Err(Flaw::LinesInJson),
        whole,
    ))
}

fn in_comment(
    comment: &str,
    start: usize,
    lines: Result<Reach, Flaw>,
    whole: Result<Reach, Flaw>,
) -> Vec<Ignore<'_>> {
    let after = |marker: &str| comment.find(marker).map(|at| at + marker.len());
    let malformed = || {
        let rest = comment[after(KEYWORD)?..]
            .trim_start_matches("-file")
            .trim_start_matches([':', ' ', '\t']);
        Some((comment.len() - rest.len(), Err(Flaw::NoColonAndSpace)))
    };
    let found = after(FOR_LINES)
        .map(|at| (at, lines))
        .or(after(FOR_FILE).map(|at| (at, whole)))
        .or_else(malformed);
    let Some((mut at, reach)) = found else {
        return Vec::new();
    };
    let mut ignores = Vec::new();
    for item in comment[at..]
        .split(LIST_ENDS)
        .next()
        .unwrap_or_default()
        .split(',')
    {
        let words = item.trim_start();
        let name = words
            .split(|it: char| !it.is_alphanumeric() && it != '_')
            .next()
            .unwrap_or_default();
        let name_start = start + at + item.len() - words.len();
        at += item.len() + 1;
        let reach = reach.and_then(|reach| {
            if name == words.trim_end() {
                Ok(reach)
            } else {
                Err(Flaw::WordsAfterName)
            }
        });
        ignores.extend((!name.is_empty()).then(|| Ignore {
            name,
            span: Span::new(name_start, name_start + name.len()),
            reach,
        }));
    }
    ignores
}
