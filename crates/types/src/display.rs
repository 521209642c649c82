//! Types and values written for people.

mod wrap;

use std::fmt::{self, Write};

pub use wrap::wrap;

use crate::mapping::{Mapping, MappingKinds};
use crate::marks::Marks;
use crate::sequence::{Sequence, SequenceKinds};
use crate::ty::{Attribute, Requirement, Type};
use crate::value::{Reason, Shape, Text, Value};

/// Whether `name` can be written as a bare attribute name.
pub fn is_plain_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}

/// `text` as a string literal of Terraform's.
pub fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.replace("${", "$${").replace("%{", "%%{").chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str("\\n"),
            '\r' => quoted.push_str("\\r"),
            '\t' => quoted.push_str("\\t"),
            c if c.is_control() => _ = write!(quoted, "\\u{:04x}", c as u32),
            c => quoted.push(c),
        }
    }
    quoted + "\""
}

fn key(name: &str) -> String {
    if is_plain_name(name) && name != "for" {
        name.to_owned()
    } else {
        quote(name)
    }
}

/// How much of a large type or value to spell out.
#[derive(Clone, Copy)]
struct Room {
    depth: usize,
    parts: usize,
}

impl Room {
    const ALL: Room = Room {
        depth: usize::MAX,
        parts: usize::MAX,
    };
    const BRIEF: Room = Room { depth: 3, parts: 4 };

    /// The fullest text that fits a message.
    fn fit(write: impl Fn(Room) -> String) -> String {
        const MAX_CHARACTERS: usize = 100;
        let rooms =
            [(3, 4), (3, 2), (2, 3), (2, 1), (1, 2)].map(|(depth, parts)| Room { depth, parts });
        let mut texts = rooms.into_iter().map(&write);
        let fitting = texts.find(|text| text.chars().count() <= MAX_CHARACTERS);
        fitting.unwrap_or_else(|| write(Room { depth: 0, parts: 0 }))
    }

    fn inner(self) -> Room {
        Room {
            depth: self.depth.saturating_sub(1),
            ..self
        }
    }

    fn list(self, parts: impl ExactSizeIterator<Item = String>) -> String {
        let shown = if self.depth == 0 { 0 } else { self.parts };
        let more = (parts.len() > shown).then(|| "...".to_owned());
        parts.take(shown).chain(more).collect::<Vec<_>>().join(", ")
    }

    fn braces(self, parts: impl ExactSizeIterator<Item = String>) -> String {
        if parts.len() == 0 {
            "{}".to_owned()
        } else {
            format!("{{ {} }}", self.list(parts))
        }
    }
}

/// As a type constraint.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.write(Room::ALL))
    }
}

impl Type {
    /// As [`fmt::Display`], cut short to fit a message.
    pub fn brief(&self) -> String {
        Room::fit(|room| self.write(room))
    }

    /// "a list", "an object".
    pub fn noun(&self) -> &'static str {
        match self {
            Type::Unknown => "a value of unknown type",
            Type::Dynamic => "null",
            Type::Bool => "a bool",
            Type::Number => "a number",
            Type::String => "a string",
            Type::List(_) | Type::Tuple(_) => "a list",
            Type::Set(_) => "a set",
            Type::Map(_) => "a map",
            Type::Object(_) => "an object",
        }
    }

    fn write(&self, room: Room) -> String {
        let attribute = |it: &Attribute| {
            let ty = it.ty.write(room.inner());
            let default = match &it.requirement {
                Requirement::Required => return format!("{} = {ty}", key(&it.name)),
                Requirement::Defaulted(default) if room.parts == Room::ALL.parts => {
                    default.literal()
                }
                _ => None,
            };
            format!(
                "{} = optional({ty}{})",
                key(&it.name),
                default.map(|it| format!(", {it}")).unwrap_or_default()
            )
        };
        match self {
            Type::Unknown | Type::Dynamic => "any".to_owned(),
            Type::Bool => "bool".to_owned(),
            Type::Number => "number".to_owned(),
            Type::String => "string".to_owned(),
            Type::List(element) => format!("list({})", element.write(room.inner())),
            Type::Set(element) => format!("set({})", element.write(room.inner())),
            Type::Map(element) => format!("map({})", element.write(room.inner())),
            Type::Tuple(elements) => {
                format!(
                    "tuple([{}])",
                    room.list(elements.iter().map(|it| it.write(room.inner())))
                )
            }
            Type::Object(attributes) => {
                format!("object({})", room.braces(attributes.iter().map(attribute)))
            }
        }
    }
}

impl Value {
    /// Its type, saying more than Terraform's types can: "tuple of any length of string".
    pub fn describe(&self) -> String {
        self.write_type(Room::ALL)
    }

    /// As [`Value::describe`], cut short to fit a message.
    pub fn brief(&self) -> String {
        Room::fit(|room| self.write_type(room))
    }

    /// "a list", "a string or a number". A tuple is a list to most people.
    pub fn noun(&self) -> String {
        let noun = match &self.shape {
            Shape::Union(members) => {
                return members
                    .iter()
                    .map(Value::noun)
                    .collect::<Vec<_>>()
                    .join(" or ");
            }
            Shape::Sequence(sequence) if sequence.kinds == SequenceKinds::SET => "a set",
            Shape::Sequence(_) => "a list",
            Shape::Mapping(mapping) if mapping.is_map_like() => "a map",
            Shape::Mapping(_) => "an object",
            _ => self.clone().not_null().ty().noun(),
        };
        noun.to_owned()
    }

    /// As [`Value::ty`], but unknown where it would spell out the keys of a secret.
    pub fn public_type(&self) -> Type {
        if !self.has_secret_keys() {
            return self.ty();
        }
        match (&self.shape, self.ty()) {
            (Shape::Sequence(tuple), Type::Tuple(_)) => {
                Type::tuple(tuple.items.iter().map(Value::public_type))
            }
            (Shape::Mapping(object), Type::Object(_))
                if object.is_declared() || !self.marks.contains(Marks::SECRET) =>
            {
                let fields = object.fields.iter();
                Type::object(fields.map(|field| {
                    Attribute::required(field.name.clone(), field.value.public_type())
                }))
            }
            (_, Type::List(_)) => Type::list(Type::Unknown),
            (_, Type::Set(_)) => Type::set(Type::Unknown),
            (_, Type::Map(_)) => Type::map(Type::Unknown),
            _ => Type::Unknown,
        }
    }

    /// Whether it holds a secret object whose keys no type declares.
    fn has_secret_keys(&self) -> bool {
        if !self.holds_secret() {
            return false;
        }
        let is_data = |object: &Mapping| {
            object.kinds != MappingKinds::MAP
                && !object.fields.is_empty()
                && !object.has_declared_field()
        };
        let mut found =
            self.marks.contains(Marks::SECRET) && self.as_mapping().is_some_and(is_data);
        self.for_each_part(|part| found = found || part.has_secret_keys());
        found
    }

    /// The value as source text, if it is wholly known and holds no secret.
    pub fn literal(&self) -> Option<String> {
        (self.is_wholly_known() && !self.holds_secret()).then(|| self.write_literal(Room::ALL))
    }

    /// As [`Value::literal`], cut short to fit a message.
    pub fn brief_literal(&self) -> Option<String> {
        const MAX_CHARS: usize = 60;
        let text = (self.is_wholly_known() && !self.holds_secret())
            .then(|| self.write_literal(Room::BRIEF))?;
        Some(match text.char_indices().nth(MAX_CHARS) {
            Some((end, _)) => format!("{}...", &text[..end]),
            None => text,
        })
    }

    fn write_literal(&self, room: Room) -> String {
        match &self.shape {
            Shape::Bool(Some(known)) => known.to_string(),
            Shape::Number(Some(known)) => known.to_string(),
            Shape::String(Text::Known(text)) => quote(text),
            Shape::Sequence(it) => format!(
                "[{}]",
                room.list(it.items.iter().map(|it| it.write_literal(room.inner())))
            ),
            Shape::Mapping(it) => room.braces(it.fields.iter().map(|it| {
                format!(
                    "{} = {}",
                    key(&it.name),
                    it.value.write_literal(room.inner())
                )
            })),
            _ => "null".to_owned(),
        }
    }

    fn write_type(&self, room: Room) -> String {
        match &self.shape {
            Shape::Unknown(Reason::AnyInput) => "any".to_owned(),
            Shape::Unknown(_) | Shape::Failed(_) => "unknown".to_owned(),
            Shape::Null(Type::Dynamic | Type::Unknown) => "null".to_owned(),
            Shape::Union(members) => members
                .iter()
                .map(|it| it.write_type(room))
                .collect::<Vec<_>>()
                .join(" or "),
            Shape::Sequence(sequence) => write_sequence_type(sequence, room),
            // The keys of a secret are secret too, unless a type declares them.
            Shape::Mapping(mapping)
                if self.marks.contains(Marks::SECRET) && !mapping.is_declared() =>
            {
                write_mapping_type(mapping, Room { depth: 0, ..room })
            }
            Shape::Mapping(mapping) => write_mapping_type(mapping, room),
            _ => self.clone().not_null().ty().write(room),
        }
    }
}

fn write_element_type(element: Option<&Value>, declared: &Type, room: Room) -> String {
    match element {
        Some(element) if declared.has_unknown() || element.has_secret_keys() => {
            element.write_type(room.inner())
        }
        _ => declared.write(room.inner()),
    }
}

fn write_sequence_type(sequence: &Sequence, room: Room) -> String {
    let element = || write_element_type(sequence.element(), &sequence.element_type, room);
    match sequence.kinds {
        SequenceKinds::LIST => format!("list({})", element()),
        SequenceKinds::SET => format!("set({})", element()),
        SequenceKinds::TUPLE if sequence.rest.is_none() => {
            format!(
                "tuple([{}])",
                room.list(
                    sequence
                        .items
                        .iter()
                        .map(|item| item.write_type(room.inner()))
                )
            )
        }
        SequenceKinds::TUPLE => format!("tuple of any length of {}", element()),
        kinds => {
            let names: Vec<String> = kinds
                .iter_names()
                .map(|(name, _)| name.to_lowercase())
                .collect();
            format!("{} of {}", names.join(" or "), element())
        }
    }
}

fn write_mapping_type(mapping: &Mapping, room: Room) -> String {
    if mapping.kinds == MappingKinds::MAP {
        return format!(
            "map({})",
            write_element_type(mapping.element(), &mapping.element_type, room)
        );
    }
    let kind = if mapping.kinds == MappingKinds::OBJECT {
        "object"
    } else {
        "object or map"
    };
    let fields = room.braces(mapping.fields.iter().map(|field| {
        let mark = if field.is_sure() { "" } else { "?" };
        format!(
            "{}{mark} = {}",
            key(&field.name),
            field.value.write_type(room.inner())
        )
    }));
    match &mapping.rest {
        None => format!("{kind}({fields})"),
        Some(rest) if mapping.fields.is_empty() => {
            format!(
                "{kind} with any keys of {}",
                rest.value.write_type(room.inner())
            )
        }
        Some(rest) => format!(
            "{kind}({fields}) with other keys of {}",
            rest.value.write_type(room.inner())
        ),
    }
}
