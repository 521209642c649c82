//! Objects and maps, with known or unknown keys.

use std::sync::{Arc, OnceLock};

use smol_str::SmolStr;

use crate::facts::{Facts, Holds};
use crate::join::join_all;
use crate::name::{compare_names, find_named};
use crate::sequence::Rest;
use crate::ty::{Attribute, Type};
use crate::value::{Origin, Reason, Shape, Value};

bitflags::bitflags! {
    /// The kinds that a mapping may have. Both means that it depends on the input.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct MappingKinds: u8 {
        const OBJECT = 1;
        const MAP = 2;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Presence {
    /// Always there, because a type says so.
    Declared,
    /// Always there, because the code or the data says so.
    Written,
    /// There for some inputs.
    Maybe,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: SmolStr,
    pub value: Value,
    pub presence: Presence,
    /// Where the key is written or declared.
    pub origin: Origin,
}

impl Field {
    pub fn new(name: impl Into<SmolStr>, value: Value) -> Field {
        Field {
            name: name.into(),
            value,
            presence: Presence::Written,
            origin: Origin::NONE,
        }
    }

    pub fn declared(name: impl Into<SmolStr>, value: Value) -> Field {
        Field {
            presence: Presence::Declared,
            ..Field::new(name, value)
        }
    }

    pub fn with_value(&self, value: Value) -> Field {
        Field {
            name: self.name.clone(),
            value,
            presence: self.presence,
            origin: self.origin,
        }
    }

    pub fn is_sure(&self) -> bool {
        self.presence != Presence::Maybe
    }
}

/// Known keys, and any number of others if there is a `rest`.
#[derive(Debug)]
pub struct Mapping {
    pub kinds: MappingKinds,
    /// Sorted by name.
    pub fields: Vec<Field>,
    /// The values of all other keys. Here `at_least_one` speaks of the whole mapping.
    pub rest: Option<Rest>,
    /// The declared element type of a map. Unknown for any other kind.
    pub element_type: Type,
    pub(crate) facts: Facts,
    keys_vary: bool,
    ty: OnceLock<Type>,
    element: OnceLock<Option<Value>>,
}

impl Mapping {
    /// The fields must be sorted by name, without repeats.
    pub fn shape(
        kinds: MappingKinds,
        element_type: Type,
        fields: Vec<Field>,
        rest: Option<Rest>,
    ) -> Shape {
        let is_map = kinds == MappingKinds::MAP;
        let element_type = if is_map { element_type } else { Type::Unknown };
        let parts = fields
            .iter()
            .map(|field| &field.value)
            .chain(rest.iter().map(|rest| &rest.value));
        let mut facts = Facts::of_container(parts, is_map.then_some(&element_type));
        if facts.is_past_limit() {
            return Shape::Unknown(Reason::Limit);
        }
        let keys_vary = rest.is_some() || !fields.iter().all(Field::is_sure);
        if keys_vary {
            facts.holds |= Holds::UNKNOWN_VALUE;
            facts.rely_only_on(sure_values(&fields, &rest));
        }
        if !is_map && (keys_vary || kinds != MappingKinds::OBJECT) {
            facts.holds |= Holds::UNCERTAIN_TYPE;
        }
        let (ty, element) = (OnceLock::new(), OnceLock::new());
        Shape::Mapping(Arc::new(Mapping {
            kinds,
            fields,
            rest,
            element_type,
            facts,
            keys_vary,
            ty,
            element,
        }))
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        find_named(&self.fields, name, |field| &field.name)
    }

    pub fn has_known_keys(&self) -> bool {
        !self.keys_vary
    }

    pub fn known_len(&self) -> Option<usize> {
        self.has_known_keys().then_some(self.fields.len())
    }

    pub fn is_surely_filled(&self) -> bool {
        self.rest.as_ref().is_some_and(|rest| rest.at_least_one)
            || self.fields.iter().any(Field::is_sure)
    }

    /// Whether a type declares its attributes, so that no input can add one.
    pub fn is_declared(&self) -> bool {
        self.rest.is_none()
            && !self.fields.is_empty()
            && self
                .fields
                .iter()
                .all(|field| field.presence == Presence::Declared)
    }

    /// Whether people would call it a map: it is one, or its keys are data that we do not know.
    pub fn is_map_like(&self) -> bool {
        self.kinds == MappingKinds::MAP || (self.rest.is_some() && !self.has_declared_field())
    }

    pub fn has_declared_field(&self) -> bool {
        self.fields
            .iter()
            .any(|field| field.presence == Presence::Declared)
    }

    pub fn parts(&self) -> impl Iterator<Item = &Value> + Clone {
        self.fields
            .iter()
            .map(|field| &field.value)
            .chain(self.rest.iter().map(|rest| &rest.value))
    }

    /// A value that stands for that of any one key. `None` when there surely is none.
    pub fn element(&self) -> Option<&Value> {
        match &self.rest {
            Some(rest) if self.fields.is_empty() => Some(&rest.value),
            _ => self.element.get_or_init(|| join_all(self.parts())).as_ref(),
        }
    }

    /// All the values, without their keys.
    pub fn as_rest(&self) -> Option<Rest> {
        self.element().map(|value| Rest {
            value: value.clone(),
            at_least_one: self.is_surely_filled(),
        })
    }

    pub fn ty(&self) -> &Type {
        self.ty.get_or_init(|| match self.kinds {
            MappingKinds::MAP => Type::map(self.element_type.clone()),
            MappingKinds::OBJECT if self.has_known_keys() => Type::object(
                self.fields
                    .iter()
                    .map(|field| Attribute::required(field.name.clone(), field.value.ty())),
            ),
            _ => Type::Unknown,
        })
    }

    /// A mapping of the same kind and element type.
    pub fn with_parts(&self, fields: Vec<Field>, rest: Option<Rest>) -> Shape {
        Mapping::shape(self.kinds, self.element_type.clone(), fields, rest)
    }

    pub(crate) fn map(&self, change: &mut impl FnMut(&Value) -> Value) -> Shape {
        let fields = self
            .fields
            .iter()
            .map(|field| field.with_value(change(&field.value)))
            .collect();
        self.with_parts(fields, self.rest.as_ref().map(|rest| rest.map(change)))
    }
}

impl Value {
    /// Of two fields with one name, the later wins.
    pub fn object(fields: Vec<Field>) -> Value {
        Value::open_object(fields, None)
    }

    pub fn open_object(fields: Vec<Field>, rest: Option<Rest>) -> Value {
        thread_local! {
            static EMPTY: Shape = Mapping::shape(MappingKinds::OBJECT, Type::Unknown, Vec::new(), None);
        }
        if fields.is_empty() && rest.is_none() {
            return EMPTY.with(Shape::clone).into();
        }
        Value::from(Mapping::shape(
            MappingKinds::OBJECT,
            Type::Unknown,
            sorted(fields),
            rest,
        ))
        .not_null()
    }

    /// Every value must have the element type.
    pub fn map(element_type: Type, fields: Vec<Field>) -> Value {
        Value::from(Mapping::shape(
            MappingKinds::MAP,
            element_type,
            sorted(fields),
            None,
        ))
        .not_null()
    }

    /// A map with unknown keys.
    pub fn map_of(rest: Rest) -> Value {
        Value::from(Mapping::shape(
            MappingKinds::MAP,
            rest.value.ty(),
            Vec::new(),
            Some(rest),
        ))
        .not_null()
    }
}

/// The values that are there for every input.
pub(crate) fn sure_values<'a>(
    fields: &'a [Field],
    rest: &'a Option<Rest>,
) -> impl Iterator<Item = &'a Value> {
    let filled = rest
        .iter()
        .filter(|rest| rest.at_least_one && fields.is_empty());
    let sure = fields.iter().filter(|field| field.is_sure());
    sure.map(|field| &field.value)
        .chain(filled.map(|rest| &rest.value))
}

fn sorted(mut fields: Vec<Field>) -> Vec<Field> {
    if !fields.is_sorted_by(|a, b| compare_names(&a.name, &b.name).is_lt()) {
        fields.reverse();
        fields.sort_by(|a, b| compare_names(&a.name, &b.name));
        fields.dedup_by(|a, b| a.name == b.name);
    }
    fields
}
