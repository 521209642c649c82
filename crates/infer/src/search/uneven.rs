//! An input whose elements differ from one another as much as their type allows.
//!
//! The search gives all elements of a collection the same shape. That hides one failure: a
//! conditional against `{}` or `[]` needs one type for elements that the module builds unevenly.

use tflint_module::{ExprRef, VariableId};
use tflint_types::{Reason, Shape, Type, Value};

use super::made_up::{Fill, barest, collection, fullest, without_omitted};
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
    let is_uneven = element.is_some_and(|rest| match rest.value.class() {
        Some(class) => !class.is_primitive() && !rest.value.has_exact_type(),
        None => matches!(rest.value.shape, Shape::Unknown(Reason::AnyInput)),
    });
    is_uneven && !other.is_null() && other.class() == branch.class() && is_placeholder(other)
}

impl Search<'_, '_, '_> {
    /// For the collections that reach `branch`.
    pub(super) fn uneven_witness(&self, branch: ExprRef, node: NodeId) -> Option<Witness> {
        let graph = &self.analysis.graph;
        let variables = graph.variables_behind(&self.analysis.module, vec![branch], node);
        let typed = variables
            .iter()
            .find_map(|variable| Some((*variable, Some(self.uneven_by_type(*variable)?))));
        let values = match typed {
            Some(value) => vec![value],
            None => self.uneven_by_use(&variables)?,
        };
        let weight: u32 = values
            .iter()
            .flat_map(|(_, value)| value)
            .map(Value::weight)
            .sum();
        let cost = values.len();
        (weight <= MAX_WEIGHT).then_some(Witness { values, cost })
    }

    fn uneven_by_type(&self, variable: VariableId) -> Option<Value> {
        let ty = &self.analysis.constraints[variable.index()];
        let element = ty
            .element()
            .filter(|element| !element.is_primitive() && !element.has_dynamic())?;
        // An element of the default passes the validations, as one of ours may not.
        let mut given = None;
        if let Some(default) = self.analysis.default(variable) {
            default.for_each_part(|part| given = given.or(Some(part)));
        }
        let full = given.map_or_else(|| fullest(element), without_omitted);
        Some(collection(ty, vec![full, barest(element, 1)]))
    }

    /// Fills each loosely typed collection that is empty by default. `None` unless the module takes
    /// elements of one of them with and without some attribute.
    fn uneven_by_use(&self, variables: &[VariableId]) -> Option<Vec<(VariableId, Option<Value>)>> {
        let mut values = Vec::new();
        let mut is_uneven = false;
        for &variable in variables {
            let ty = &self.analysis.constraints[variable.index()];
            let default = self.analysis.default(variable);
            let class = default.and_then(Value::class).or(ty.class());
            if !ty.has_dynamic() || !default.is_none_or(is_placeholder) {
                continue;
            }
            let example = |fill| self.examples().of(variable, &[], class, fill);
            let even = example(Fill::Copy(0))?;
            // `map(any)` and `list(any)` refuse such elements themselves.
            let value = if *ty == Type::Dynamic {
                example(Fill::Uneven)?
            } else {
                even.clone()
            };
            is_uneven |= value != even;
            values.push((variable, Some(value)));
        }
        is_uneven.then_some(values)
    }
}
