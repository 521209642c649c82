//! The order of evaluation. The search does not recurse: chains can be very long.

use super::{Graph, NodeId};

/// Depth first. On a cycle, the node that is reached first comes last.
pub(super) fn dependencies_first(graph: &Graph) -> Vec<NodeId> {
    let mut is_seen = vec![false; graph.nodes.len()];
    let mut order = Vec::with_capacity(graph.nodes.len());
    let mut path = Vec::new();
    for start in graph.ids() {
        if !std::mem::replace(&mut is_seen[start.index()], true) {
            path.push((start, graph.dependencies(start)));
        }
        while let Some((node, remaining)) = path.last_mut() {
            match remaining.find(|next| !is_seen[next.index()]) {
                Some(next) => {
                    is_seen[next.index()] = true;
                    path.push((next, graph.dependencies(next)));
                }
                None => {
                    order.push(*node);
                    path.pop();
                }
            }
        }
    }
    order
}
