//! The part of a module that its calls to certain others involve.

use tflint_module::CallId;

use super::reachability::reached_from;
use super::{Graph, Node, NodeId};
use crate::program::Callee;
use crate::site::ModuleId;

impl Graph {
    /// Keeps the calls to `wanted`, what depends on them, what any of those needs, and the
    /// validations that may rule out their inputs.
    pub(super) fn narrow_to_calls(&mut self, callees: &[Callee], wanted: &[ModuleId]) {
        let users = self.users();
        let with_users =
            |nodes| reached_from(nodes, |node: NodeId| users[node.index()].iter().copied());

        let mut calls = Vec::new();
        for (index, callee) in callees.iter().enumerate() {
            if callee.module().is_some_and(|id| wanted.contains(&id)) {
                calls.push(self.call(CallId::new(index)));
            }
        }
        let involved = self.with_dependencies(with_users(calls));
        let mut validations = with_users(involved.clone());
        validations.retain(|node| matches!(self.node(*node), Node::Validation(_)));
        let validating = self.with_dependencies(validations);

        self.is_needed.fill(false);
        for node in involved.iter().chain(&validating) {
            self.is_needed[node.index()] = true;
        }
        self.order.retain(|node| self.is_needed[node.index()]);
    }
}
