//! Legal inputs that are likely to show a fault, chosen from the variables' types.
//!
//! Evaluating the module for a real null respects every guard that Terraform would, so none needs recognising.

use tflint_module::Variable;
use tflint_types::{
    Attribute, Mapping, MappingKinds, Reason, Requirement, Rest, Sequence, SequenceKinds, Type,
    Value,
};

/// Which optional attributes a witness leaves out.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Omit {
    All,
    /// Those that hold no optional attribute themselves, so that the inner ones are reached.
    Innermost,
}

/// Whether leaving attributes out in this way gives a null that no earlier way gave.
pub(crate) fn can_omit(ty: &Type, omit: Omit) -> bool {
    match ty {
        _ if !ty.has_optional() => false,
        Type::Object(attributes) => attributes.iter().any(|it| match (omit, &it.requirement) {
            (Omit::All, Requirement::Optional) => true,
            (Omit::Innermost, Requirement::Optional | Requirement::Defaulted(_)) => {
                can_omit(&it.ty, Omit::All) || can_omit(&it.ty, omit)
            }
            _ => can_omit(&it.ty, omit),
        }),
        Type::Tuple(elements) => elements.iter().any(|it| can_omit(it, omit)),
        _ => ty.element().is_some_and(|element| can_omit(element, omit)),
    }
}

/// A value of `ty` whose collections of objects have an element, and whose optional attributes are left out.
pub(crate) fn sparse_value(ty: &Type, omit: Omit) -> Value {
    let any = || Value::of_type(ty, Reason::AnyInput).not_null();
    if !ty.has_optional() {
        return any();
    }
    let filled = |element: &Type| {
        Some(Rest {
            value: sparse_value(element, omit),
            at_least_one: true,
        })
    };
    let element_type = ty.element().map_or(Type::Unknown, Type::of_any_value);
    match ty {
        Type::List(element) => Sequence::shape(
            SequenceKinds::LIST,
            element_type,
            Vec::new(),
            filled(element),
        )
        .into(),
        Type::Set(element) => Sequence::shape(
            SequenceKinds::SET,
            element_type,
            Vec::new(),
            filled(element),
        )
        .into(),
        Type::Map(element) => {
            Mapping::shape(MappingKinds::MAP, element_type, Vec::new(), filled(element)).into()
        }
        Type::Tuple(elements) => {
            Value::tuple(elements.iter().map(|it| sparse_value(it, omit)).collect())
        }
        Type::Object(attributes) => Value::object(
            attributes
                .iter()
                .map(|it| it.field(sparse_attribute(it, omit)))
                .collect(),
        ),
        _ => any(),
    }
}

fn sparse_attribute(attribute: &Attribute, omit: Omit) -> Value {
    match &attribute.requirement {
        Requirement::Required => sparse_value(&attribute.ty, omit),
        _ if omit == Omit::Innermost && attribute.ty.has_optional() => {
            sparse_value(&attribute.ty, omit)
        }
        Requirement::Optional => attribute.omitted(),
        Requirement::Defaulted(default) => {
            let default = default.with_defaults(&attribute.ty);
            tflint_types::convert(&default, &attribute.ty).unwrap_or(default)
        }
    }
}

/// The values worth trying for a flag. Turning one on often needs other inputs; turning one off should not.
pub(crate) fn flag_values(
    variable: &Variable,
    constraint: &Type,
    default: Option<&Value>,
) -> &'static [bool] {
    match (constraint, default.map(Value::as_bool)) {
        _ if variable.sensitive => &[],
        (Type::Bool, None) => &[false, true],
        (Type::Bool | Type::Dynamic, Some(Some(true))) => &[false],
        _ => &[],
    }
}
