//! The order of evaluation, and the cycles that Terraform rejects. Neither recurses: chains can
//! be very long.

use tflint_module::Module;

use super::references::address_of;
use super::{Edge, EdgeKind, Graph, Node, NodeId};
use crate::event::{Event, Evidence};
use crate::problem::Problem;
use crate::site::{ModuleId, Site};

/// More cycles than this in one module are the same few mistakes.
const MAX_CYCLES: usize = 10;

#[derive(Clone, Copy, PartialEq)]
enum State {
    New,
    Open,
    Done,
}

/// A node on the path of a depth-first search.
struct Visit {
    node: NodeId,
    next_edge: usize,
}

/// `follow` picks the edges. `close_cycle` gets the open path, and the edge that leads back into
/// it with its target.
fn depth_first(
    graph: &Graph,
    follow: impl Fn(&Edge) -> Option<NodeId>,
    mut close_cycle: impl FnMut(&[Visit], &Edge, NodeId),
) -> Vec<NodeId> {
    let mut states = vec![State::New; graph.nodes.len()];
    let mut order = Vec::with_capacity(graph.nodes.len());
    let mut path = Vec::new();
    for node in graph.ids() {
        if states[node.index()] == State::New {
            states[node.index()] = State::Open;
            path.push(Visit { node, next_edge: 0 });
        }
        while let Some(visit) = path.last_mut() {
            let Some(edge) = graph.edges(visit.node).get(visit.next_edge) else {
                states[visit.node.index()] = State::Done;
                order.push(visit.node);
                path.pop();
                continue;
            };
            visit.next_edge += 1;
            let Some(node) = follow(edge) else {
                continue;
            };
            match states[node.index()] {
                State::New => {
                    states[node.index()] = State::Open;
                    path.push(Visit { node, next_edge: 0 });
                }
                State::Open => close_cycle(&path, edge, node),
                State::Done => {}
            }
        }
    }
    order
}

pub(super) fn dependencies_first(graph: &Graph) -> Vec<NodeId> {
    depth_first(graph, |edge| Some(edge.target), |_, _, _| {})
}

/// Cycles through a module call are left alone: Terraform orders each input and output on its own.
pub(super) fn cycles(id: ModuleId, module: &Module, graph: &Graph) -> Vec<Event> {
    let follow = |edge: &Edge| match (graph.node(edge.target), edge.kind) {
        (Node::Repetition(_) | Node::Preconditions(_) | Node::ResourceArgument(..), _) => {
            Some(edge.target)
        }
        (Node::Local(_), EdgeKind::Reference(_)) => Some(edge.target),
        (Node::Resource(resource), EdgeKind::Reference(_)) => Some(graph.body(resource)),
        _ => None,
    };
    let name = |visit: &Visit| match graph.node(visit.node) {
        Node::Local(local) => Some(format!("local.{}", module[local].name)),
        Node::ResourceBody(resource) | Node::Repetition(resource) => {
            Some(address_of(&module[resource]))
        }
        _ => None,
    };
    let mut events = Vec::new();
    depth_first(graph, follow, |path, edge, target| {
        let EdgeKind::Reference(reference) = edge.kind else {
            return;
        };
        if events.len() >= MAX_CYCLES {
            return;
        }
        let start = path.iter().rposition(|visit| visit.node == target);
        let cycle = &path[start.unwrap_or(0)..];
        let mut names: Vec<String> = cycle.iter().filter_map(name).collect();
        names.dedup();
        // The one that holds the reference comes first.
        let last = names.len().min(1);
        names.rotate_right(last);
        let site = Site {
            module: id,
            anchor: reference.into(),
        };
        events.push(Event::new(
            site,
            Problem::Cycle(names),
            Evidence::AlwaysFails,
        ));
    });
    events
}
