//! An override file replaces a variable's type, but not the defaults of its optional attributes.

use std::mem::discriminant;

use crate::model::{AttributeType, TypeExpr};

/// The `overriding` type, with the attribute defaults of `base` in place of its own.
pub(super) fn with_base_defaults(overriding: &TypeExpr, base: Option<&TypeExpr>) -> TypeExpr {
    let element = |inner: &TypeExpr| {
        let base_element = match base {
            Some(TypeExpr::List(element) | TypeExpr::Set(element) | TypeExpr::Map(element)) => {
                Some(&**element)
            }
            _ => None,
        };
        Box::new(with_base_defaults(inner, base_element))
    };
    match (overriding, base) {
        // The defaults shape the value in a way that no single type describes.
        (_, Some(base)) if has_defaults(base) && !is_same_kind(overriding, base) => {
            TypeExpr::Invalid
        }
        (TypeExpr::List(inner), _) => TypeExpr::List(element(inner)),
        (TypeExpr::Set(inner), _) => TypeExpr::Set(element(inner)),
        (TypeExpr::Map(inner), _) => TypeExpr::Map(element(inner)),
        (TypeExpr::Tuple(elements), _) => {
            let base_elements = match base {
                Some(TypeExpr::Tuple(elements)) => &elements[..],
                _ => &[],
            };
            let merged = elements
                .iter()
                .enumerate()
                .map(|(index, element)| with_base_defaults(element, base_elements.get(index)));
            TypeExpr::Tuple(merged.collect())
        }
        (TypeExpr::Object(attributes), _) => {
            let base_attributes = match base {
                Some(TypeExpr::Object(attributes)) => &attributes[..],
                _ => &[],
            };
            let merged = attributes.iter().map(|attribute| {
                let position =
                    base_attributes.binary_search_by_key(&&attribute.name, |base| &base.name);
                merge_attribute(
                    attribute,
                    position.ok().map(|index| &base_attributes[index]),
                )
            });
            TypeExpr::Object(merged.collect())
        }
        (primitive, _) => primitive.clone(),
    }
}

fn merge_attribute(overriding: &AttributeType, base: Option<&AttributeType>) -> AttributeType {
    let default = base.and_then(|base| base.default);
    let base_type = base.map(|base| &base.ty);
    let may_not_fit = default.is_some()
        && overriding.ty != TypeExpr::String
        && base_type.is_some_and(|base_type| !is_same_kind(&overriding.ty, base_type));
    AttributeType {
        name: overriding.name.clone(),
        key: overriding.key,
        ty: if may_not_fit {
            TypeExpr::Invalid
        } else {
            with_base_defaults(&overriding.ty, base_type)
        },
        optional: overriding.optional || default.is_some(),
        default,
    }
}

fn is_same_kind(left: &TypeExpr, right: &TypeExpr) -> bool {
    let is_list_or_set = |ty: &TypeExpr| matches!(ty, TypeExpr::List(_) | TypeExpr::Set(_));
    discriminant(left) == discriminant(right) || is_list_or_set(left) && is_list_or_set(right)
}

fn has_defaults(ty: &TypeExpr) -> bool {
    match ty {
        TypeExpr::List(element) | TypeExpr::Set(element) | TypeExpr::Map(element) => {
            has_defaults(element)
        }
        TypeExpr::Tuple(elements) => elements.iter().any(has_defaults),
        TypeExpr::Object(attributes) => attributes
            .iter()
            .any(|attribute| attribute.default.is_some() || has_defaults(&attribute.ty)),
        _ => false,
    }
}
