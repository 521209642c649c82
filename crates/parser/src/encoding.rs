//! Turns a file's bytes into text, and says so when they are not text.

use smol_str::SmolStr;
use unicode_normalization::UnicodeNormalization;

use crate::Span;
use crate::error::{Error, syntax};

/// How much of a file tells whether it is text.
const SAMPLE_BYTES: usize = 4096;
/// A text file may hold a stray control character, but not this many in one sample.
const BINARY_CONTROL_BYTES: usize = 8;

pub struct Source {
    pub text: String,
    /// Where `text` has a `?` for a byte that is not UTF-8, in order.
    pub replaced: Vec<u32>,
}

impl Source {
    pub fn decode(bytes: Vec<u8>) -> Self {
        let bytes = match String::from_utf8(bytes) {
            Ok(text) => {
                return Self {
                    text,
                    replaced: Vec::new(),
                };
            }
            Err(error) => error.into_bytes(),
        };
        let mut source = Self {
            text: String::with_capacity(bytes.len()),
            replaced: Vec::new(),
        };
        for chunk in bytes.utf8_chunks() {
            source.text.push_str(chunk.valid());
            for _ in chunk.invalid() {
                source.replaced.push(source.text.len() as u32);
                source.text.push('?');
            }
        }
        source
    }

    /// The one error that explains all others in a UTF-16 or binary file.
    pub fn not_text(&self) -> Option<Error> {
        let sample = &self.text.as_bytes()[..self.text.len().min(SAMPLE_BYTES)];
        let zeros = |parity| {
            sample
                .iter()
                .skip(parity)
                .step_by(2)
                .filter(|byte| **byte == 0)
                .count()
        };
        let mostly_zero = |parity| zeros(parity) > sample.len() / 4;
        let has_mark = self.replaced.starts_with(&[0, 1]) && sample.contains(&0);
        let controls = sample
            .iter()
            .filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace())
            .count();
        if sample.len() >= 4
            && (mostly_zero(0) != mostly_zero(1) || has_mark && controls > sample.len() / 4)
        {
            Some(syntax(Span::default(), "the file is encoded as UTF-16").help("save it as UTF-8"))
        } else if controls >= BINARY_CONTROL_BYTES && sample.contains(&0) {
            Some(
                syntax(Span::default(), "the file is binary, not text")
                    .help("Terraform reads only UTF-8 text"),
            )
        } else {
            None
        }
    }

    /// An error for the first byte in `within` that is not UTF-8, unless it is in one of the sorted `comments`.
    pub fn bad_byte(&self, within: Span, comments: &[Span]) -> Option<Error> {
        let first = self
            .replaced
            .partition_point(|offset| *offset < within.start);
        let mut offsets = self.replaced[first..]
            .iter()
            .take_while(|offset| **offset < within.end);
        let start = *offsets.find(|offset| {
            let next = comments.partition_point(|comment| comment.end <= **offset);
            comments
                .get(next)
                .is_none_or(|comment| comment.start > **offset)
        })?;
        Some(
            syntax(
                Span {
                    start,
                    end: start + 1,
                },
                "this byte is not valid UTF-8",
            )
            .help("save the file as UTF-8"),
        )
    }
}

/// The length of the byte-order mark, if there is one.
pub fn mark_length(text: &str) -> usize {
    if text.starts_with('\u{feff}') {
        '\u{feff}'.len_utf8()
    } else {
        0
    }
}

/// Terraform keeps all strings in Unicode form NFC.
pub fn normalized(text: &str) -> SmolStr {
    if text.is_ascii() {
        SmolStr::new(text)
    } else {
        text.nfc().collect()
    }
}
