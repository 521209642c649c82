//! The few lines of a file that one finding shows: shortened, made safe to print, and with their real numbers.

use std::collections::BTreeSet;
use std::ops::Range as Bytes;

use codespan_reporting::files::{Error, Files, Location};
use tflint_engine::{Position, Range};
use tflint_parser::LineIndex;

use super::plain;

/// Lines shown after the first, and before the last, of a range that spans many.
pub const CONTEXT_LINES: usize = 1;
/// A longer line keeps only its beginning and what lies around the ends of its labels.
const MAX_LINE_BYTES: usize = 200;
const CONTEXT_BYTES: usize = 30;

/// A file's text, split once for all its findings.
pub struct Lines<'a> {
    text: &'a str,
    index: LineIndex,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let index = LineIndex::new(text);
        Lines { text, index }
    }

    /// Without the line ending.
    fn bytes(&self, line: usize) -> Bytes<usize> {
        let bytes = self.index.line_range(line);
        let has_carriage_return = self.text[bytes.clone()].ends_with('\r');
        bytes.start..bytes.end - usize::from(has_carriage_return)
    }

    /// The nearest offset at which a label can begin or end.
    fn mark(&self, offset: usize) -> usize {
        let line = self.bytes(self.index.line_at(offset));
        self.text
            .floor_char_boundary(offset.clamp(line.start, line.end))
    }

    /// A range that takes in a line's ending does not reach into the next line.
    fn marks(&self, range: &Range) -> Bytes<usize> {
        let (start, end) = (range.span.start as usize, range.span.end as usize);
        let takes_ending = start < end && self.text.as_bytes().get(end - 1) == Some(&b'\n');
        self.mark(start)
            ..self
                .mark(end - usize::from(takes_ending))
                .max(self.mark(start))
    }
}

pub struct Excerpt {
    name: String,
    text: String,
    rows: Vec<Row>,
    /// Where each of the given ranges is in `text`, and where it starts in the file.
    labels: Vec<(Bytes<usize>, Position)>,
}

struct Row {
    number: usize,
    bytes: Bytes<usize>,
}

impl Excerpt {
    pub fn new(name: String, lines: &Lines, ranges: &[&Range]) -> Excerpt {
        let spans: Vec<Bytes<usize>> = ranges.iter().map(|range| lines.marks(range)).collect();
        let marks: BTreeSet<usize> = spans
            .iter()
            .flat_map(|span| [span.start, span.end])
            .collect();
        let mut excerpt = Excerpt {
            name,
            text: String::new(),
            rows: Vec::new(),
            labels: Vec::new(),
        };
        let mut moved = Vec::new();
        let mut previous = None;
        for index in shown_lines(lines, &spans) {
            // The renderer prints a single line between two that it shows, and a break in place of more.
            match previous.map(|previous| index - previous) {
                None | Some(1) => {}
                Some(2) => excerpt.push_line(lines, index - 1, &marks, &mut moved),
                Some(_) => (0..2).for_each(|_| excerpt.end_row(index, excerpt.text.len())),
            }
            excerpt.push_line(lines, index, &marks, &mut moved);
            previous = Some(index);
        }
        let find = |mark| {
            moved
                .iter()
                .find(|(from, _)| *from == mark)
                .map_or(0, |(_, to)| *to)
        };
        excerpt.labels = spans
            .iter()
            .zip(ranges)
            .map(|(it, range)| (find(it.start)..find(it.end), range.start))
            .collect();
        excerpt
    }

    /// Where the given ranges are now, in their order.
    pub fn spans(&self) -> impl Iterator<Item = Bytes<usize>> {
        self.labels.iter().map(|(span, _)| span.clone())
    }

    /// Notes in `moved` where each of the line's marks ends up.
    fn push_line(
        &mut self,
        lines: &Lines,
        index: usize,
        marks: &BTreeSet<usize>,
        moved: &mut Vec<(usize, usize)>,
    ) {
        let (line, start) = (lines.bytes(index), self.text.len());
        let mut marks = marks.range(line.start..=line.end).copied().peekable();
        for part in kept_parts(lines.text, &line, marks.clone()) {
            for (at, character, is_active) in plain::scan(&lines.text[part.clone()]) {
                moved.extend(
                    marks
                        .next_if_eq(&(part.start + at))
                        .map(|mark| (mark, self.text.len())),
                );
                if is_active {
                    plain::push_escape(&mut self.text, character)
                } else {
                    self.text.push(character)
                }
            }
            if part.end < line.end {
                self.text.push('…');
            }
        }
        moved.extend(marks.map(|mark| (mark, self.text.len())));
        self.end_row(index + 1, start);
    }

    fn end_row(&mut self, number: usize, start: usize) {
        self.text.push('\n');
        self.rows.push(Row {
            number,
            bytes: start..self.text.len(),
        });
    }
}

fn shown_lines(lines: &Lines, spans: &[Bytes<usize>]) -> BTreeSet<usize> {
    let ends = spans.iter().map(|span| {
        (
            lines.index.line_at(span.start),
            lines.index.line_at(span.end),
        )
    });
    let near_ends = |(first, last): (usize, usize)| {
        (first..=last)
            .take(CONTEXT_LINES + 1)
            .chain((first..=last).rev().take(CONTEXT_LINES + 1))
    };
    ends.flat_map(near_ends).collect()
}

fn kept_parts(
    text: &str,
    line: &Bytes<usize>,
    marks: impl Iterator<Item = usize>,
) -> Vec<Bytes<usize>> {
    let reach = if line.len() <= MAX_LINE_BYTES {
        MAX_LINE_BYTES
    } else {
        CONTEXT_BYTES
    };
    let mut parts: Vec<Bytes<usize>> = Vec::new();
    for mark in [line.start].into_iter().chain(marks) {
        let end = text.ceil_char_boundary(mark + reach).min(line.end);
        let start = text
            .floor_char_boundary(mark.saturating_sub(reach))
            .max(line.start);
        match parts.last_mut() {
            Some(last) if start <= last.end => last.end = end,
            _ => parts.push(start..end),
        }
    }
    parts
}

/// One finding's excerpts, as the renderer's files.
#[derive(Default)]
pub struct Excerpts(pub Vec<Excerpt>);

impl Excerpts {
    fn file(&self, id: usize) -> Result<&Excerpt, Error> {
        self.0.get(id).ok_or(Error::FileMissing)
    }

    fn row(&self, id: usize, index: usize) -> Result<&Row, Error> {
        let rows = &self.file(id)?.rows;
        rows.get(index).ok_or(Error::LineTooLarge {
            given: index,
            max: rows.len(),
        })
    }
}

impl<'a> Files<'a> for Excerpts {
    type FileId = usize;
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, id: usize) -> Result<&'a str, Error> {
        Ok(&self.file(id)?.name)
    }

    fn source(&'a self, id: usize) -> Result<&'a str, Error> {
        Ok(&self.file(id)?.text)
    }

    fn line_index(&'a self, id: usize, offset: usize) -> Result<usize, Error> {
        Ok(self
            .file(id)?
            .rows
            .partition_point(|row| row.bytes.end <= offset))
    }

    fn line_number(&'a self, id: usize, index: usize) -> Result<usize, Error> {
        Ok(self.row(id, index)?.number)
    }

    fn line_range(&'a self, id: usize, index: usize) -> Result<Bytes<usize>, Error> {
        Ok(self.row(id, index)?.bytes.clone())
    }

    fn location(&'a self, id: usize, offset: usize) -> Result<Location, Error> {
        let label = self
            .file(id)?
            .labels
            .iter()
            .find(|(span, _)| span.start == offset);
        let (_, start) = label.ok_or(Error::InvalidCharBoundary { given: offset })?;
        Ok(Location {
            line_number: start.line,
            column_number: start.column,
        })
    }
}
