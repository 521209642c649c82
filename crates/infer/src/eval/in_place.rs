//! Reads a chain of attributes, such as `each.value.name`, without copying the objects on the way.

use tflint_parser::{Expr, ExprId};
use tflint_types::{Nullness, Origin, Value};

use super::Evaluator;
use crate::environment::Reuse;
use crate::graph::Resolution;
use crate::search::is_open;

/// A part of a stored value, with what evaluating each step to it would have added.
struct Part<'v> {
    value: &'v Value,
    origin: Origin,
    steps: u32,
    risks: u32,
}

impl Evaluator<'_, '_> {
    /// `None` if some step needs more than a lookup, or if something watches the steps.
    pub(super) fn attribute_in_place(&mut self, base: ExprId, name: &str) -> Option<Value> {
        let is_focused = self.run.probe.as_ref().is_some_and(|it| it.is_focused());
        let is_off = self.run.program.environment.reuse == Reuse::Off;
        if is_off || is_focused || self.run.trace.is_some() {
            return None;
        }
        let part = self.attribute_of_part(base, name)?;
        let Part {
            origin,
            steps,
            risks,
            ..
        } = part;
        let value = part.value.clone().made_at(origin);
        self.run.fuel -= i64::from(steps);
        self.risks += risks;
        Some(value)
    }

    fn attribute_of_part(&self, base: ExprId, name: &str) -> Option<Part<'_>> {
        let base = self.stored_part(base)?;
        let whole = base.value;
        let mapping = whole.as_mapping()?;
        let is_plain = whole.marks.is_empty() && whole.after_apply.is_none();
        // The search notes each read from an open value.
        if !is_plain || whole.holds_failure() || self.run.probe.is_some() && is_open(whole) {
            return None;
        }
        let field = mapping.field(name)?;
        let risks = u32::from(whole.nullness != Nullness::Never) + u32::from(!field.is_sure());
        Some(Part {
            value: &field.value,
            origin: field.value.origin.or(base.origin),
            steps: base.steps + 1,
            risks: base.risks + risks,
        })
    }

    fn stored_part(&self, id: ExprId) -> Option<Part<'_>> {
        let value = match self.resolutions.get(id.0 as usize) {
            Some(Resolution::Node(node)) => self.values[node.index()].as_ref()?,
            None | Some(Resolution::Nothing | Resolution::Bound(_) | Resolution::Instance) => {
                match self.tree.expr(id) {
                    Expr::Name(name) => self.bound(name)?,
                    Expr::Attribute { base, name } => {
                        return self.attribute_of_part(*base, &name.text);
                    }
                    _ => return None,
                }
            }
            Some(_) => return None,
        };
        Some(Part {
            value,
            origin: value.origin.or(self.origin(id)),
            steps: 0,
            risks: 0,
        })
    }
}
