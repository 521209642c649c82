//! Between byte offsets and the protocol's lines and UTF-16 columns.

use lsp_types::{Position, Range};
use tflint_parser::Span;

pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    /// For text as the editor sent it.
    pub fn new(text: &'a str) -> Self {
        let ends_line =
            |(at, end): &(usize, &str)| *end == "\n" || !text[at + 1..].starts_with('\n');
        let starts = text
            .match_indices(['\n', '\r'])
            .filter(ends_line)
            .map(|(at, _)| at + 1);
        Lines {
            text,
            starts: [0].into_iter().chain(starts).collect(),
        }
    }

    /// For a file on disk, whose byte-order mark an editor will not show.
    pub fn of_saved(text: &'a str) -> Self {
        let mut lines = Lines::new(text);
        lines.starts[0] = text.len() - text.trim_start_matches('\u{feff}').len();
        lines
    }

    /// A position past the end of its line, or of the text, stands for that end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.starts.get(position.line as usize) else {
            return self.text.len();
        };
        let mut units = 0;
        let mut characters = self.text[start..].char_indices();
        let end = characters.find(|(_, character)| {
            units += character.len_utf16();
            units > position.character as usize || matches!(character, '\n' | '\r')
        });
        end.map_or(self.text.len(), |(at, _)| start + at)
    }

    pub fn span(&self, range: Range) -> Span {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        Span::new(start.min(end), start.max(end))
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset).max(self.starts[0]);
        let line = self.starts.partition_point(|start| *start <= offset) - 1;
        Position::new(
            line as u32,
            self.text[self.starts[line]..offset].encode_utf16().count() as u32,
        )
    }

    pub fn range(&self, span: Span) -> Range {
        Range::new(
            self.position(span.start as usize),
            self.position(span.end as usize),
        )
    }
}
