//! The order of evaluation, and the cycles that Terraform rejects. Neither recurses: chains can be very long.

use tflint_module::Module;

use super::references::address_of;
use super::{Edge, Node, NodeId, Plan};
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

/// Depth first. `follow` picks the edges, and `close_cycle` gets the open path from the edge's target on.
fn search(
    plan: &Plan,
    follow: impl Fn(&Edge) -> Option<NodeId>,
    mut close_cycle: impl FnMut(&[(NodeId, usize)], &Edge, NodeId),
) -> Vec<NodeId> {
    let mut states = vec![State::New; plan.nodes.len()];
    let (mut order, mut path) = (Vec::with_capacity(plan.nodes.len()), Vec::new());
    for root in (0..plan.nodes.len() as u32).map(NodeId) {
        if states[root.index()] == State::New {
            states[root.index()] = State::Open;
            path.push((root, 0));
        }
        while let Some((node, next)) = path.last_mut() {
            let Some(edge) = plan.edges(*node).get(*next) else {
                states[node.index()] = State::Done;
                order.push(*node);
                path.pop();
                continue;
            };
            *next += 1;
            match follow(edge).map(|target| (target, states[target.index()])) {
                Some((target, State::New)) => {
                    states[target.index()] = State::Open;
                    path.push((target, 0));
                }
                Some((target, State::Open)) => close_cycle(&path, edge, target),
                _ => {}
            }
        }
    }
    order
}

/// The order, and the edges that go against it.
pub(super) fn dependencies_first(plan: &Plan) -> (Vec<NodeId>, Vec<(NodeId, NodeId)>) {
    let mut back_edges = Vec::new();
    let order = search(
        plan,
        |edge| Some(edge.target),
        |path, _, target| back_edges.extend(path.last().map(|(node, _)| (*node, target))),
    );
    back_edges.sort_unstable();
    (order, back_edges)
}

/// Cycles through a module call are left alone: Terraform orders each input and output on its own.
pub(super) fn cycles(id: ModuleId, module: &Module, plan: &Plan) -> Vec<Event> {
    let follow = |edge: &Edge| match plan.nodes[edge.target.index()] {
        Node::Repetition(_) => Some(edge.target),
        Node::Local(_) => edge.ordered_by.map(|_| edge.target),
        Node::Resource(index) => edge.ordered_by.map(|_| plan.body(index)),
        _ => None,
    };
    let mut events = Vec::new();
    search(plan, follow, |path, edge, target| {
        let Some(reference) = edge.ordered_by.filter(|_| events.len() < MAX_CYCLES) else {
            return;
        };
        let start = path
            .iter()
            .rposition(|(node, _)| *node == target)
            .unwrap_or(0);
        let name = |(node, _): &(NodeId, usize)| match plan.nodes[node.index()] {
            Node::Local(index) => Some(format!("local.{}", module.locals[index].name)),
            Node::ResourceBody(index) | Node::Repetition(index) => {
                Some(address_of(&module.resources[index]))
            }
            _ => None,
        };
        let mut names: Vec<String> = path[start..].iter().filter_map(name).collect();
        names.dedup();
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
