//! Takes over what an earlier evaluation of the same module found, wherever its inputs are the very same.
//!
//! The earlier one is the last call to the module, or its analysis before an edit. What raised anything there is
//! evaluated again, so that no event is ever copied.

use tflint_types::Value;

use super::State;
use crate::plan::{Change, NodeId, Plan};

pub(crate) struct Precedent<'a> {
    state: &'a State,
    plan: &'a Plan,
    /// By node. Empty if nothing was edited.
    changes: &'a [Change],
    /// By node, whether its value is the same as it was, once that has been asked.
    is_same: Vec<Option<bool>>,
}

impl<'a> Precedent<'a> {
    pub fn new(state: &'a State, plan: &'a Plan, changes: &'a [Change]) -> Self {
        Precedent {
            state,
            plan,
            changes,
            is_same: vec![None; plan.nodes.len()],
        }
    }

    /// The earlier value of a node, if evaluating it again would give that and raise nothing.
    pub(super) fn value(
        &mut self,
        node: NodeId,
        values: &[Option<Value>],
    ) -> Option<&'a Option<Value>> {
        let holds = self.state.is_quiet[node.index()]
            && self.change(node) == Change::None
            && self.are_same(self.plan.dependencies(node), values);
        holds.then(|| &self.state.values[node.index()])
    }

    /// Settles the settings of a resource that were settled for the same values.
    pub(super) fn settle(
        &mut self,
        plan: &Plan,
        resource: usize,
        values: &[Option<Value>],
        is_settled: &mut [bool],
    ) {
        if self.change(plan.body(resource)) != Change::None {
            return;
        }
        // An edit to another resource may have moved them.
        for (old, new) in self
            .plan
            .settings_of(resource)
            .zip(plan.settings_of(resource))
        {
            is_settled[new] = is_settled[new]
                || (self.state.is_settled[old]
                    && self.are_same(plan.dependencies_of_setting(resource, new), values));
        }
    }

    fn are_same(
        &mut self,
        mut nodes: impl Iterator<Item = NodeId>,
        values: &[Option<Value>],
    ) -> bool {
        nodes.all(|node| {
            let (before, now) = (&self.state.values[node.index()], &values[node.index()]);
            self.change(node) != Change::Code
                && *self.is_same[node.index()].get_or_insert_with(|| match (before, now) {
                    (Some(before), Some(now)) => before.is_identical_to(now),
                    _ => before.is_none() && now.is_none(),
                })
        })
    }

    fn change(&self, node: NodeId) -> Change {
        self.changes
            .get(node.index())
            .copied()
            .unwrap_or(Change::None)
    }
}
