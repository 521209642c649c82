//! An input whose elements differ from one another as much as their type allows.
//!
//! The search gives all elements of a collection the same shape. That hides one failure: a
//! conditional against `{}` or `[]` needs one type for elements that the module builds unevenly.

use tflint_module::ExprRef;
use tflint_types::{Field, Requirement, Shape, Type, Value};

use super::assignment::{invent, keyed};
use super::{Search, Witness};
use crate::graph::NodeId;
use crate::severity::is_placeholder;

/// A larger input would be no help in a message.
const MAX_WEIGHT: u32 = 160;

/// Whether `branch` is built from an input, and has no one type for the elements that a
/// conditional with `other` would have to convert.
pub(super) fn may_clash(branch: &Value, other: &Value) -> bool {
    let element = match &branch.shape {
        Shape::Sequence(sequence) => sequence.rest.as_ref(),
        Shape::Mapping(mapping) => mapping.rest.as_ref(),
        _ => None,
    };
    let is_uneven = element.is_some_and(|rest| {
        rest.value
            .class()
            .is_some_and(|class| !class.is_primitive())
            && !rest.value.has_exact_type()
    });
    is_uneven && !other.is_null() && other.class() == branch.class() && is_placeholder(other)
}

impl Search<'_, '_, '_> {
    /// For the collections that reach `branch` and that are empty unless someone sets them.
    pub(super) fn uneven_witness(&self, branch: ExprRef, node: NodeId) -> Option<Witness> {
        let analysis = self.analysis;
        let mut variables = analysis
            .graph
            .variables_behind(&analysis.module, vec![branch], node);
        variables.retain(|variable| {
            let ty = &analysis.constraints[variable.index()];
            let has_structure = ty.element().is_some_and(|element| !element.is_primitive());
            has_structure
                && !ty.has_dynamic()
                && analysis.default(*variable).is_none_or(is_placeholder)
        });
        let variable = *variables.first()?;
        let ty = &analysis.constraints[variable.index()];
        let element = ty.element()?;
        let value = collection(ty, vec![fullest(element), barest(element)]);
        (value.weight() <= MAX_WEIGHT).then(|| Witness {
            values: vec![(variable, Some(value))],
            cost: 1,
        })
    }
}

fn fullest(ty: &Type) -> Value {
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

fn barest(ty: &Type) -> Value {
    match ty {
        Type::Object(attributes) => {
            let required = attributes
                .iter()
                .filter(|attribute| matches!(attribute.requirement, Requirement::Required));
            let fields =
                required.map(|attribute| Field::new(attribute.name.clone(), barest(&attribute.ty)));
            Value::object(fields.collect())
        }
        _ if ty.element().is_some() => collection(ty, Vec::new()),
        _ => invent(ty, 1),
    }
}

fn collection(ty: &Type, items: Vec<Value>) -> Value {
    match ty {
        Type::Map(_) => Value::object(keyed(items.into_iter()).collect()),
        _ => Value::tuple(items),
    }
}
