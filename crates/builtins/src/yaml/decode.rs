//! Builds a value from the events of one YAML document.

use libyaml_safer::EventData;
use rustc_hash::FxHashMap;
use tflint_types::{Field, MAX_VALUE_DEPTH, Value};

use super::events::{Events, Source, may_have_tag_before_comma};
use super::{CORE_TAG_PREFIX, rejected, scalar};
use crate::call::{Budget, CallError, Outcome, within_limits};
use crate::document::{Cursor, DataFormat};

pub fn yamldecode(arguments: &[Value]) -> Outcome {
    DataFormat::Yaml.call(arguments)
}

pub fn decode(text: &str, cursor: &mut Cursor) -> Outcome {
    if may_have_tag_before_comma(text) {
        // An `@` is harmless in text and an error where a tag would start, so this proves that there is no tag.
        document(&text.replace('!', "@"), cursor).map_err(|_| CallError::Unknown)?;
    }
    document(text, cursor)
}

fn document(text: &str, cursor: &mut Cursor) -> Outcome {
    let source = Source::new(text)?;
    let mut reader = Reader {
        events: Events::new(&source),
        anchors: FxHashMap::default(),
        budget: Budget::default(),
        cursor,
    };
    reader.next_event()?;
    if !matches!(reader.next_event()?, EventData::DocumentStart { .. }) {
        return Err(rejected("it has no document, not even a `---`"));
    }
    let value = reader.next_value(0)?;
    reader.next_event()?;
    match reader.next_event()? {
        EventData::StreamEnd => Ok(value),
        _ => Err(rejected("it has more than one document")),
    }
}

struct Reader<'a> {
    events: Events<'a>,
    /// `None` while the anchored value is being read.
    anchors: FxHashMap<String, Option<Value>>,
    budget: Budget,
    cursor: &'a mut Cursor,
}

impl Reader<'_> {
    fn next_event(&mut self) -> Outcome<EventData> {
        self.events.next(self.cursor)
    }

    fn next_value(&mut self, depth: u16) -> Outcome {
        let event = self.next_event()?;
        self.value(event, depth)
    }

    fn value(&mut self, event: EventData, depth: u16) -> Outcome {
        let origin = self.cursor.origin();
        Ok(self.unplaced_value(event, depth)?.made_at(origin))
    }

    fn unplaced_value(&mut self, event: EventData, depth: u16) -> Outcome {
        match event {
            _ if depth > MAX_VALUE_DEPTH => Err(CallError::Unknown),
            EventData::Scalar {
                anchor,
                tag,
                value,
                style,
                ..
            } => self.anchored(anchor, |reader| {
                reader
                    .budget
                    .spend(scalar::value(&value, tag.as_deref(), style)?)
            }),
            EventData::SequenceStart { anchor, tag, .. } => {
                self.start_collection(tag, "seq")?;
                self.anchored(anchor, |reader| reader.sequence(depth + 1))
            }
            EventData::MappingStart { anchor, tag, .. } => {
                self.start_collection(tag, "map")?;
                self.anchored(anchor, |reader| reader.mapping(depth + 1))
            }
            EventData::Alias { anchor } => match self.anchors.get(&anchor) {
                Some(Some(value)) => self.budget.spend(value.clone()),
                Some(None) => Err(rejected("an alias is inside the value that it names")),
                None => Err(rejected("an alias names no earlier anchor")),
            },
            _ => Err(CallError::Unknown),
        }
    }

    fn start_collection(&mut self, tag: Option<String>, own_tag: &str) -> Outcome<()> {
        match tag.is_none_or(|tag| tag.strip_prefix(CORE_TAG_PREFIX) == Some(own_tag)) {
            true => self.budget.spend(Value::bare_null()).map(drop),
            false => Err(rejected("it uses a tag that Terraform does not know")),
        }
    }

    fn anchored(
        &mut self,
        anchor: Option<String>,
        read: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let Some(anchor) = anchor else {
            return read(self);
        };
        let is_inside_namesake = matches!(self.anchors.insert(anchor.clone(), None), Some(None));
        let value = read(self)?;
        if !is_inside_namesake {
            self.anchors.insert(anchor, Some(value.clone()));
        }
        Ok(value)
    }

    fn sequence(&mut self, depth: u16) -> Outcome {
        let mut items = Vec::new();
        loop {
            match self.next_event()? {
                EventData::SequenceEnd => return within_limits(Value::tuple(items)),
                event => items.push(self.value(event, depth)?),
            }
        }
    }

    /// The last mention of a key wins, whether it is written or merged.
    fn mapping(&mut self, depth: u16) -> Outcome {
        let mut fields = Vec::new();
        loop {
            match self.next_event()? {
                EventData::MappingEnd => return within_limits(Value::object(fields)),
                EventData::Scalar {
                    tag: None, value, ..
                } if value == "<<" => {
                    let merged = self.next_value(depth)?;
                    match (merged.as_mapping(), merged.as_sequence()) {
                        (Some(mapping), _) => fields.extend_from_slice(&mapping.fields),
                        // Only later releases merge a sequence of mappings.
                        (_, Some(_)) => return Err(CallError::Unknown),
                        _ => return Err(rejected("`<<` needs a mapping to merge")),
                    }
                }
                EventData::Scalar {
                    tag, value, style, ..
                } => {
                    let name = scalar::key(&value, tag.as_deref(), style)?;
                    let origin = self.cursor.origin();
                    fields.push(Field {
                        origin,
                        ..Field::new(name, self.next_value(depth)?)
                    });
                }
                _ => return Err(rejected("a key is a collection or an alias")),
            }
        }
    }
}
