//! Writes a value as YAML.

use libyaml_safer::{Emitter, Encoding, Event, MappingStyle, ScalarStyle, SequenceStyle};
use tflint_types::Value;

use crate::call::{Arguments, CallError, Known, Outcome, string};
use crate::text::check_size;

pub fn yamlencode(arguments: &[Value]) -> Outcome {
    let value = arguments.value(0)?;
    let mut output = Vec::new();
    let mut writer = Writer {
        emitter: Emitter::new(),
        size: 0,
    };
    writer.emitter.set_output(&mut output);
    writer.emitter.set_unicode(true);
    writer.emit(Event::stream_start(Encoding::Utf8))?;
    writer.emit(Event::document_start(None, &[], true))?;
    writer.value(value, 0)?;
    writer.emit(Event::document_end(true))?;
    drop(writer);
    if matches!(
        Known::of(value)?,
        Known::Null | Known::Bool(_) | Known::Number(_)
    ) {
        output.extend(b"...\n");
    }
    string(String::from_utf8(output).map_err(|_| CallError::Unknown)?)
}

struct Writer<'a> {
    emitter: Emitter<'a>,
    /// An estimate of the output so far.
    size: usize,
}

impl Writer<'_> {
    fn value(&mut self, value: &Value, depth: usize) -> Outcome<()> {
        match Known::of(value)? {
            Known::Null => self.scalar("null", ScalarStyle::Plain, depth),
            Known::Bool(known) => self.scalar(&known.to_string(), ScalarStyle::Plain, depth),
            Known::Number(number) => self.scalar(&number.to_string(), ScalarStyle::Plain, depth),
            Known::String(text) => self.string(text, depth),
            Known::Sequence(items) => {
                self.emit(Event::sequence_start(
                    None,
                    None,
                    true,
                    SequenceStyle::Block,
                ))?;
                items
                    .iter()
                    .try_for_each(|item| self.value(item, depth + 1))?;
                self.emit(Event::sequence_end())
            }
            Known::Mapping(fields) => {
                self.emit(Event::mapping_start(None, None, true, MappingStyle::Block))?;
                for field in fields {
                    self.string(&field.name, depth + 1)?;
                    self.value(&field.value, depth + 1)?;
                }
                self.emit(Event::mapping_end())
            }
        }
    }

    fn string(&mut self, text: &str, depth: usize) -> Outcome<()> {
        // Terraform escapes what lies past the basic plane, and this emitter does not.
        if text.contains(|it| matches!(it, '\u{feff}' | '\u{10000}'..)) {
            return Err(CallError::Unknown);
        }
        self.scalar(
            text,
            if text.contains('\n') {
                ScalarStyle::Literal
            } else {
                ScalarStyle::DoubleQuoted
            },
            depth,
        )
    }

    fn scalar(&mut self, text: &str, style: ScalarStyle, depth: usize) -> Outcome<()> {
        // Any blank may start an indented line.
        self.size += text.len() + depth * (1 + text.matches([' ', '\n']).count());
        check_size(self.size)?;
        self.emit(Event::scalar(None, None, text, true, true, style))
    }

    fn emit(&mut self, event: Event) -> Outcome<()> {
        self.emitter.emit(event).map_err(|_| CallError::Unknown)
    }
}
