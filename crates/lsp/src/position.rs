//! Between byte offsets and the protocol's lines and UTF-16 columns.

use lsp_types::{Position, Range};
use tflint_parser::{LineIndex, Span};

pub struct Lines<'a> {
    text: &'a str,
    index: LineIndex,
}

impl<'a> Lines<'a> {
    /// For text as the editor sent it.
    pub fn new(text: &'a str) -> Self {
        let index = LineIndex::for_editor(text, 0);
        Lines { text, index }
    }

    /// For a file on disk, whose byte-order mark an editor will not show.
    pub fn of_saved(text: &'a str) -> Self {
        let first = text.len() - text.trim_start_matches('\u{feff}').len();
        let index = LineIndex::for_editor(text, first);
        Lines { text, index }
    }

    /// A position past the end of its line, or of the text, stands for that end.
    pub fn offset(&self, position: Position) -> usize {
        let start = self.index.line_range(position.line as usize).start;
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
        let line = self.index.line_at(offset);
        let start = self.index.line_range(line).start;
        let end = self.text.floor_char_boundary(offset).max(start);
        let column = self.text[start..end].encode_utf16().count();
        Position::new(line as u32, column as u32)
    }

    pub fn range(&self, span: Span) -> Range {
        Range::new(
            self.position(span.start as usize),
            self.position(span.end as usize),
        )
    }
}
