//! Values that no module mentions, for inputs whose content does not matter.

use smol_str::{SmolStr, format_smolstr};
use tflint_types::{Field, Marks, Requirement, Shape, Type, Value};

/// How a made-up value is filled in.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fill {
    /// With as little as will do. The number tells the elements of a collection apart.
    Copy(u8),
    /// With elements that differ in their attributes.
    Uneven,
}

impl Fill {
    pub fn copy(self) -> u8 {
        match self {
            Fill::Copy(copy) => copy,
            Fill::Uneven => 0,
        }
    }
}

/// A value of a primitive type.
pub(super) fn invent(ty: &Type, copy: u8) -> Value {
    match ty {
        Type::Bool => Value::bool(false),
        Type::Number => Value::number(1 + i64::from(copy)),
        _ if copy == 0 => Value::string("example"),
        _ => Value::string(format_smolstr!("example{}", 1 + copy)),
    }
}

pub(crate) fn keyed(items: impl Iterator<Item = Value>) -> impl Iterator<Item = Field> {
    let keys = ["a", "b"].map(SmolStr::new_inline);
    keys.into_iter()
        .zip(items)
        .map(|(key, item)| Field::new(key, item))
}

/// With every attribute, and one element in each collection.
pub(super) fn fullest(ty: &Type) -> Value {
    match ty {
        Type::Bool => Value::bool(true),
        Type::Object(attributes) => {
            let fields = attributes
                .iter()
                .map(|attribute| Field::new(attribute.name.clone(), fullest(&attribute.ty)));
            Value::object(fields.collect())
        }
        _ => match ty.element() {
            Some(element) => collection(ty, vec![fullest(element)]),
            None => invent(ty, 0),
        },
    }
}

/// With the required attributes alone, and empty collections.
pub(crate) fn barest(ty: &Type, copy: u8) -> Value {
    match ty {
        Type::Object(attributes) => {
            let mut fields = Vec::new();
            for attribute in attributes.iter() {
                if matches!(attribute.requirement, Requirement::Required) {
                    let value = barest(&attribute.ty, copy);
                    fields.push(Field::new(attribute.name.clone(), value));
                }
            }
            Value::object(fields)
        }
        _ if ty.element().is_some() => collection(ty, Vec::new()),
        _ => invent(ty, copy),
    }
}

/// As a user would write it.
pub(super) fn collection(ty: &Type, items: Vec<Value>) -> Value {
    match ty {
        Type::Map(_) => Value::object(keyed(items.into_iter()).collect()),
        _ => Value::tuple(items),
    }
}

pub(super) fn without_omitted(value: &Value) -> Value {
    match &value.shape {
        Shape::Mapping(mapping) => {
            let written = mapping
                .fields
                .iter()
                .filter(|field| !field.value.marks.contains(Marks::OMITTED));
            let fields = written.map(|field| field.with_value(without_omitted(&field.value)));
            value.reshaped(Value::object(fields.collect()).shape)
        }
        Shape::Sequence(sequence) => {
            let items = sequence.items.iter().map(without_omitted);
            value.reshaped(Value::tuple(items.collect()).shape)
        }
        _ => value.clone(),
    }
}
