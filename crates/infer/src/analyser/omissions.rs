//! Leaves optional attributes out, to see whether their nulls take the place of a default.
//!
//! Nothing fails there, so the search has no operation to work back from. What tells is whoever
//! reads the null later.

use tflint_types::{
    Attribute, Mapping, MappingKinds, Reason, Requirement, Rest, Sequence, SequenceKinds, Type,
    Value,
};

use super::Analyser;
use crate::instance::Bindings;
use crate::problem::Problem;

impl Analyser<'_> {
    pub(super) fn try_omissions(&mut self) {
        self.try_omitting(Omit::All);
        self.try_omitting(Omit::Innermost);
    }

    fn try_omitting(&mut self, omit: Omit) {
        let mut bindings = Bindings::new();
        for id in self.module.variable_ids() {
            let ty = &self.analysis.constraints[id.index()];
            if can_omit(ty, omit) {
                let value = sparse_value(ty, omit).marked_like(&self.analysis.any_value(id));
                bindings.push((id, value));
            }
        }
        if bindings.is_empty() {
            return;
        }
        self.run.summarises_calls = true;
        let instance = self.evaluate(&bindings);
        self.run.summarises_calls = false;
        for caused in self.events_of(&instance.evaluation, instance.raised) {
            let is_override = matches!(
                caused.event.problem,
                Problem::BypassedDefault { .. } | Problem::ErasedDefault { .. }
            );
            if is_override && caused.event.site.module == self.id && self.is_new(&caused.event) {
                self.add_possible(caused);
            }
        }
    }
}

/// Which optional attributes are left out.
#[derive(Clone, Copy, PartialEq)]
enum Omit {
    All,
    /// Those that hold no optional attribute themselves, so that the inner ones are reached.
    Innermost,
}

/// Whether leaving attributes out in this way gives a null that no earlier way gave.
fn can_omit(ty: &Type, omit: Omit) -> bool {
    match ty {
        _ if !ty.has_optional() => false,
        Type::Object(attributes) => {
            attributes
                .iter()
                .any(|attribute| match (omit, &attribute.requirement) {
                    (Omit::All, Requirement::Optional) => true,
                    (Omit::Innermost, Requirement::Optional | Requirement::Defaulted(_)) => {
                        can_omit(&attribute.ty, Omit::All) || can_omit(&attribute.ty, omit)
                    }
                    _ => can_omit(&attribute.ty, omit),
                })
        }
        Type::Tuple(elements) => elements.iter().any(|element| can_omit(element, omit)),
        _ => ty.element().is_some_and(|element| can_omit(element, omit)),
    }
}

/// A value of `ty` whose collections of objects have an element, and whose optional attributes are left out.
fn sparse_value(ty: &Type, omit: Omit) -> Value {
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
        Type::Tuple(elements) => Value::tuple(
            elements
                .iter()
                .map(|element| sparse_value(element, omit))
                .collect(),
        ),
        Type::Object(attributes) => Value::object(
            attributes
                .iter()
                .map(|attribute| attribute.field(sparse_attribute(attribute, omit)))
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
