//! Parses YAML, and gives up wherever the parser and Terraform's part ways.

use libyaml_safer::{EventData, MappingStyle, Parser, ScalarStyle, SequenceStyle};

use super::rejected;
use crate::call::{CallError, Outcome};
use crate::document::Cursor;
use crate::text::check_size;

/// Complaints about text that Terraform may accept.
const DOUBTFUL_PROBLEMS: [&str; 2] = ["found unexpected ':'", "found unknown escape character"];

/// The text, ending in a line break: the parser panics on some texts that do not.
pub struct Source {
    text: String,
    given_length: usize,
    /// The length of the byte-order mark that it lacks.
    skipped: usize,
}

impl Source {
    pub fn new(text: &str) -> Outcome<Source> {
        check_size(text.len())?;
        let whole = text.len();
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        if text.contains('\u{feff}') {
            return Err(CallError::Unknown);
        }
        let ending = if text.ends_with('\n') { "" } else { "\n" };
        Ok(Source {
            text: [text, ending].concat(),
            given_length: text.len(),
            skipped: whole - text.len(),
        })
    }
}

/// The parser panics on `[!tag, x]`.
pub fn may_have_tag_before_comma(text: &str) -> bool {
    text.split_ascii_whitespace().any(|word| {
        word.split_once('!')
            .is_some_and(|(_, rest)| rest.contains(','))
    })
}

pub struct Events<'a> {
    source: &'a Source,
    parser: Parser<&'a [u8]>,
    flow_depth: usize,
}

impl<'a> Events<'a> {
    pub fn new(source: &'a Source) -> Events<'a> {
        let mut parser = Parser::new();
        parser.set_input(source.text.as_bytes());
        Events {
            source,
            parser,
            flow_depth: 0,
        }
    }

    /// Moves the cursor to the start of the event, or to the mistake.
    pub fn next(&mut self, cursor: &mut Cursor) -> Outcome<EventData> {
        let mut event = self
            .parser
            .parse()
            .inspect_err(|error| {
                let mark = error.problem_mark();
                cursor.offset = mark.map_or(0, |mark| self.source.skipped + mark.index as usize);
            })
            .map_err(|error| match error.problem_mark() {
                Some(mark) if !DOUBTFUL_PROBLEMS.contains(&error.problem()) => rejected(&format!(
                    "on its line {}, the parser {}",
                    mark.line + 1,
                    error.problem()
                )),
                _ => CallError::Unknown,
            })?;
        let span = event.start_mark.index as usize..event.end_mark.index as usize;
        cursor.offset = self.source.skipped + span.start;
        match &mut event.data {
            EventData::SequenceStart {
                style: SequenceStyle::Flow,
                ..
            }
            | EventData::MappingStart {
                style: MappingStyle::Flow,
                ..
            } => self.flow_depth += 1,
            EventData::SequenceEnd | EventData::MappingEnd => {
                self.flow_depth = self.flow_depth.saturating_sub(1)
            }
            // Terraform knows neither YAML 1.2 nor its `\/`.
            EventData::DocumentStart {
                version_directive: Some(version),
                ..
            } if version.minor != 1 => {
                return Err(CallError::Unknown);
            }
            EventData::Scalar {
                style: ScalarStyle::DoubleQuoted,
                ..
            } if self
                .source
                .text
                .get(span.clone())
                .is_none_or(|written| written.contains("\\/")) =>
            {
                return Err(CallError::Unknown);
            }
            // Inside brackets, Terraform ends a plain scalar at a `?`.
            EventData::Scalar {
                style: ScalarStyle::Plain,
                value,
                ..
            } if self.flow_depth > 0 && value.contains('?') => {
                return Err(CallError::Unknown);
            }
            EventData::Scalar {
                style: ScalarStyle::Literal | ScalarStyle::Folded,
                value,
                ..
            } if span.end > self.source.given_length => {
                self.take_back_line_break(value)?;
            }
            _ => {}
        }
        Ok(event.data)
    }

    /// Undoes what the added line break did to a block scalar at the end of the text.
    fn take_back_line_break(&self, value: &mut String) -> Outcome<()> {
        let last_line = self.source.text[..self.source.given_length]
            .rsplit('\n')
            .next()
            .unwrap_or_default();
        if last_line.trim().is_empty()
            || last_line.contains(['\r', '\u{85}', '\u{2028}', '\u{2029}'])
        {
            return Err(CallError::Unknown);
        }
        if value.ends_with('\n') {
            value.pop();
        }
        Ok(())
    }
}
