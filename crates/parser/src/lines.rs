//! Between byte offsets and lines.

use std::ops::Range;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Where the lines of a text start. Lines and columns count from 0.
#[derive(Clone, Debug)]
pub struct LineIndex {
    starts: Vec<usize>,
    length: usize,
    /// The offsets of the bytes that do not start a character, so that a column costs no walk along its line.
    continuation_bytes: Vec<u32>,
}

impl LineIndex {
    /// As Terraform counts: a line ends at `\n`, and a byte-order mark comes before the first line.
    pub fn new(text: impl AsRef<[u8]>) -> LineIndex {
        let bytes = text.as_ref();
        let first = if bytes.starts_with(BYTE_ORDER_MARK) {
            BYTE_ORDER_MARK.len()
        } else {
            0
        };
        LineIndex::with_breaks(bytes, first, memchr::memchr_iter(b'\n', bytes))
    }

    /// As the language server protocol counts: a lone `\r` ends a line too, and the first line starts at `first`.
    pub fn for_editor(text: &str, first: usize) -> LineIndex {
        let bytes = text.as_bytes();
        let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes)
            .filter(|offset| !bytes[*offset..].starts_with(b"\r\n"));
        LineIndex::with_breaks(bytes, first, breaks)
    }

    fn with_breaks(bytes: &[u8], first: usize, breaks: impl Iterator<Item = usize>) -> LineIndex {
        let mut starts = vec![first];
        starts.extend(breaks.map(|offset| offset + 1));
        let mut continuation_bytes = Vec::new();
        if !bytes.is_ascii() {
            for (offset, byte) in (0..).zip(bytes) {
                if byte & 0b1100_0000 == 0b1000_0000 {
                    continuation_bytes.push(offset);
                }
            }
        }
        LineIndex {
            starts,
            length: bytes.len(),
            continuation_bytes,
        }
    }

    /// A text that ends with a line break has an empty last line.
    pub fn line_count(&self) -> usize {
        self.starts.len()
    }

    /// The line that holds `offset`. A line break belongs to the line that it ends.
    pub fn line_at(&self, offset: usize) -> usize {
        let started = self.starts.partition_point(|start| *start <= offset);
        started.saturating_sub(1)
    }

    /// How many characters come before `offset` on its line.
    pub fn column_at(&self, offset: usize) -> usize {
        let start = self.starts[self.line_at(offset)];
        self.characters_before(offset.clamp(start, self.length)) - self.characters_before(start)
    }

    /// The bytes of a line, up to the last byte of its line break. A line past the last is empty, at the end.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let start = self.starts.get(line).copied().unwrap_or(self.length);
        let next = self.starts.get(line + 1);
        start..next.map_or(self.length, |next| next - 1)
    }

    fn characters_before(&self, offset: usize) -> usize {
        let continuations = &self.continuation_bytes;
        offset - continuations.partition_point(|byte| (*byte as usize) < offset)
    }
}

#[cfg(test)]
mod tests {
    use super::LineIndex;

    fn position(text: &str, part: &str) -> (usize, usize) {
        let index = LineIndex::new(text);
        let offset = text.find(part).unwrap();
        (index.line_at(offset), index.column_at(offset))
    }

    #[test]
    fn a_column_counts_characters_and_no_byte_order_mark() {
        assert_eq!(position("\u{feff}a = x", "x"), (0, 4));
        assert_eq!(position("\u{feff}a = x", "\u{feff}"), (0, 0));
        assert_eq!(position("é\r\né😀x", "x"), (1, 2));
        assert_eq!(position("a\rx", "x"), (0, 2));
    }

    #[test]
    fn lines_past_the_end_are_empty() {
        let index = LineIndex::new("ab\nc\n");
        let ranges = [0, 1, 2, 3].map(|line| index.line_range(line));
        assert_eq!(ranges, [0..2, 3..4, 5..5, 5..5]);
        assert_eq!((index.line_at(99), index.column_at(99)), (2, 0));
    }

    #[test]
    fn an_editor_ends_a_line_at_a_lone_carriage_return() {
        let index = LineIndex::for_editor("a\rb\r\nc", 0);
        assert_eq!([2, 5].map(|offset| index.line_at(offset)), [1, 2]);
    }
}
