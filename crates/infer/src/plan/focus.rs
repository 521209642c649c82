//! The part of a module that its calls to certain others involve.

use super::{Node, NodeId, Plan, paired_with, reached_from};
use crate::program::Callee;
use crate::site::ModuleId;

impl Plan {
    /// Keeps the calls to `wanted`, what depends on them, what any of those needs, and the validations that may rule
    /// out their inputs.
    pub(super) fn narrow_to_calls(&mut self, callees: &[Callee], wanted: &[ModuleId]) {
        let all = (0..self.nodes.len() as u32).map(NodeId);
        let mut users: Vec<_> = all
            .flat_map(|user| self.dependencies(user).map(move |used| (used, user)))
            .collect();
        users.sort_unstable();
        let with_users = |nodes| reached_from(nodes, |node| paired_with(&users, node));
        let with_dependencies = |nodes| reached_from(nodes, |node| self.dependencies(node));

        let calls = (0..callees.len())
            .filter(|at| callees[*at].module().is_some_and(|id| wanted.contains(&id)));
        let involved = with_dependencies(with_users(calls.map(|at| self.call(at)).collect()));
        let mut validations = with_users(involved.clone());
        validations.retain(|node| matches!(self.nodes[node.index()], Node::Validation(_)));
        let validating = with_dependencies(validations);

        self.is_needed.fill(false);
        involved
            .iter()
            .chain(&validating)
            .for_each(|node| self.is_needed[node.index()] = true);
        self.order.retain(|node| self.is_needed[node.index()]);
    }
}
