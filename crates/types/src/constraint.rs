//! The values that a type constraint allows, and the defaults that it fills in.

use crate::join::join;
use crate::mapping::{Field, Mapping, MappingKinds, Presence};
use crate::marks::Marks;
use crate::sequence::{Rest, Sequence, SequenceKinds};
use crate::ty::{Attribute, Requirement, Type};
use crate::unify::fill_dynamic;
use crate::value::{Nullness, Reason, Shape, Value};

impl Value {
    /// Any value of `ty`, or null. Each `any` in it is unknown for `reason`.
    pub fn of_type(ty: &Type, reason: Reason) -> Value {
        let rest = |element: &Type| Some(Rest::any_number_of(Value::of_type(element, reason)));
        let shape = match ty {
            Type::Unknown | Type::Dynamic => return Value::unknown(reason),
            Type::Bool => Shape::Bool(None),
            Type::Number => Shape::Number(None),
            Type::String => Value::some_string().shape,
            Type::List(it) => {
                Sequence::shape(SequenceKinds::LIST, it.of_any_value(), Vec::new(), rest(it))
            }
            Type::Set(it) => {
                Sequence::shape(SequenceKinds::SET, it.of_any_value(), Vec::new(), rest(it))
            }
            Type::Map(it) => {
                Mapping::shape(MappingKinds::MAP, it.of_any_value(), Vec::new(), rest(it))
            }
            Type::Tuple(elements) => {
                Value::tuple(
                    elements
                        .iter()
                        .map(|it| Value::of_type(it, reason))
                        .collect(),
                )
                .shape
            }
            Type::Object(attributes) => {
                let field = |attribute: &Attribute| {
                    let value = Value::of_type(&attribute.ty, reason);
                    attribute.field(if attribute.is_never_null() {
                        value.not_null()
                    } else {
                        value
                    })
                };
                Value::object(attributes.iter().map(field).collect()).shape
            }
        };
        Value::from(shape).with_nullness(Nullness::Allowed)
    }

    /// Fills in the defaults of `optional(type, default)`, from the outside in. Conversion comes after.
    pub fn with_defaults(&self, constraint: &Type) -> Value {
        if !constraint.has_default() {
            return self.clone();
        }
        // A list or map whose elements change type goes on as a tuple or object.
        match (&self.shape, constraint) {
            (Shape::Union(_), _) => self.map_parts(|member| member.with_defaults(constraint)),
            (Shape::Sequence(sequence), Type::List(element) | Type::Set(element))
                if sequence.element().is_some() =>
            {
                let items = sequence
                    .items
                    .iter()
                    .map(|item| item.with_defaults(element))
                    .collect();
                let rest = sequence
                    .rest
                    .as_ref()
                    .map(|rest| rest.map(|value| value.with_defaults(element)));
                self.reshaped(Value::open_tuple(items, rest).shape)
            }
            (Shape::Sequence(sequence), Type::Tuple(elements))
                if sequence.kinds == SequenceKinds::TUPLE =>
            {
                let mut elements = elements.iter();
                self.map_parts(|item| {
                    elements
                        .next()
                        .map_or_else(|| item.clone(), |ty| item.with_defaults(ty))
                })
            }
            (Shape::Mapping(mapping), Type::Map(element)) if mapping.element().is_some() => {
                let fields = mapping
                    .fields
                    .iter()
                    .map(|it| it.with_value(it.value.with_defaults(element)))
                    .collect();
                let rest = mapping
                    .rest
                    .as_ref()
                    .map(|rest| rest.map(|value| value.with_defaults(element)));
                self.reshaped(Value::open_object(fields, rest).shape)
            }
            (Shape::Mapping(mapping), Type::Object(attributes)) => {
                let mut fields = mapping.fields.clone();
                fields.extend(
                    attributes
                        .iter()
                        .filter_map(|attribute| with_default(mapping, attribute)),
                );
                self.reshaped(Value::open_object(fields, mapping.rest.clone()).shape)
            }
            _ => self.clone(),
        }
    }
}

/// The field for `attribute` after defaults, if they change it.
fn with_default(mapping: &Mapping, attribute: &Attribute) -> Option<Field> {
    let given = mapping.field(&attribute.name);
    let Requirement::Defaulted(default) = &attribute.requirement else {
        let given = given.filter(|_| attribute.ty.has_default())?;
        return Some(given.with_value(given.value.with_defaults(&attribute.ty)));
    };
    let default = || default.with_defaults(&attribute.ty);
    let value = match given {
        Some(field) if field.is_sure() && !field.value.may_be_null() => {
            field.value.with_defaults(&attribute.ty)
        }
        Some(field) if !field.value.is_null() => {
            let filled = join(
                &field.value.with_defaults(&attribute.ty).not_null(),
                &default(),
            );
            // A plan leaves an unknown as it is, and notes that it cannot be null any more.
            let unknown = field.value.unknown_at_plan().filter(|_| field.is_sure());
            filled.with_after_apply(unknown.map(|unknown| unknown.clone().nullable(false)))
        }
        None if mapping.rest.is_some() => {
            let value = Value::of_type(&attribute.ty, Reason::Computed);
            if attribute.is_never_null() {
                value.not_null()
            } else {
                value
            }
        }
        _ => default(),
    };
    let origin = given.map_or(attribute.origin, |field| field.origin);
    Some(Field {
        name: attribute.name.clone(),
        value,
        presence: Presence::Written,
        origin,
    })
}

impl Type {
    /// The type that any value of this constraint has: every attribute is there, and each `any` is unknown.
    pub fn of_any_value(&self) -> Type {
        fill_dynamic(&Type::Unknown, self)
    }
}

impl Attribute {
    /// This attribute as the field of a value.
    pub fn field(&self, value: Value) -> Field {
        Field {
            origin: self.origin,
            ..Field::declared(self.name.clone(), value.made_at(self.origin))
        }
    }

    /// The null that stands in when the attribute is left out.
    pub fn omitted(&self) -> Value {
        Value {
            marks: Marks::OMITTED,
            origin: self.origin,
            ..Value::null(self.ty.without_optional())
        }
    }

    fn is_never_null(&self) -> bool {
        matches!(&self.requirement, Requirement::Defaulted(default) if !default.may_be_null())
    }
}
