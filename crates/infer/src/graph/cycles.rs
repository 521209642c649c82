//! The cycles that Terraform rejects. The search does not recurse: chains can be very long.

use rustc_hash::FxHashMap;
use tflint_module::{ExprRef, Module};

use super::Graph;
use super::references::address_of;
use super::waits::{Precision, Summaries, Vertex, Wait, Waits};
use crate::event::{Event, Evidence};
use crate::problem::{CycleLink, Problem};
use crate::program::Program;
use crate::site::{ModuleId, Site};

/// More cycles than this in one module are the same few mistakes.
const MAX_CYCLES: usize = 10;

/// A vertex on the path of a depth-first search.
struct Visit {
    /// The edge that led to it.
    entry: Wait,
    remaining: std::vec::IntoIter<Wait>,
}

pub(super) fn cycles(program: &Program, id: ModuleId, graph: &Graph) -> Vec<Event> {
    let module = program.module(id);
    let summaries = Summaries::default();
    let search = |precision, limit| {
        let waits = Waits::new(program, id, graph, precision, &summaries);
        find_cycles(module, &waits, limit)
    };
    if search(Precision::Coarse, 1).is_empty() {
        return Vec::new();
    }
    let found = search(Precision::Exact, MAX_CYCLES);
    found
        .iter()
        .filter_map(|cycle| event(id, module, cycle))
        .collect()
}

/// Each cycle is its edges in order. No two share a vertex, since they would be one mistake.
fn find_cycles(module: &Module, waits: &Waits, limit: usize) -> Vec<Vec<Wait>> {
    let variables = module
        .variable_ids()
        .filter(|id| !module[*id].validations.is_empty());
    let starts = (module.local_ids().map(Vertex::Local))
        .chain(module.resource_ids().map(Vertex::Resource))
        .chain(module.call_ids().map(Vertex::CallEnd))
        .chain(variables.map(Vertex::Variable));
    let mut cycles = Vec::new();
    // By vertex, its place on the path, or `None` once it is done.
    let mut places: FxHashMap<Vertex, Option<usize>> = FxHashMap::default();
    let mut path: Vec<Visit> = Vec::new();
    // The path is part of a cycle that was found, up to this length.
    let mut reported = 0;
    for target in starts {
        let cause = None;
        let mut next = Some(Wait { target, cause });
        while next.is_some() || !path.is_empty() {
            match next.take() {
                Some(wait) => match places.get(&wait.target) {
                    None => {
                        places.insert(wait.target.clone(), Some(path.len()));
                        let remaining = waits.of(&wait.target).into_iter();
                        path.push(Visit {
                            entry: wait,
                            remaining,
                        });
                    }
                    Some(Some(start)) if *start >= reported => {
                        let edges = path[start + 1..].iter().map(|visit| visit.entry.clone());
                        cycles.push(edges.chain([wait]).collect());
                        reported = path.len();
                        if cycles.len() == limit {
                            return cycles;
                        }
                    }
                    Some(_) => {}
                },
                None => {
                    places.extend(path.pop().map(|done| (done.entry.target, None)));
                    reported = reported.min(path.len());
                }
            }
            next = path.last_mut().and_then(|visit| visit.remaining.next());
        }
    }
    cycles
}

fn event(id: ModuleId, module: &Module, cycle: &[Wait]) -> Option<Event> {
    let is_whole_read =
        |wait: &Wait| matches!(wait.target, Vertex::CallEnd(_)) && wait.cause.is_some();
    let has_cause = |wait: &Wait| wait.cause.is_some();
    let blamed = cycle.iter().rposition(is_whole_read);
    let blamed = blamed.or_else(|| cycle.iter().rposition(has_cause))?;
    let reference: ExprRef = cycle[blamed].cause?;

    // The one that holds the reference comes first.
    let mut names: Vec<String> = cycle
        .iter()
        .map(|wait| name(module, &wait.target))
        .collect();
    names.rotate_left((blamed + cycle.len() - 1) % cycle.len());
    let has = |is_kind: fn(&Vertex) -> bool| cycle.iter().any(|wait| is_kind(&wait.target));
    let link = if let Vertex::CallEnd(call) = cycle[blamed].target {
        Some(CycleLink::WholeCall(module[call].name.clone()))
    } else if has(|vertex| matches!(vertex, Vertex::Provider(_))) {
        Some(CycleLink::Provider)
    } else if has(|vertex| matches!(vertex, Vertex::Variable(_))) {
        Some(CycleLink::Validation)
    } else if has(|vertex| matches!(vertex, Vertex::CallStart(_))) {
        Some(CycleLink::CallStart)
    } else {
        None
    };
    let problem = match link {
        Some(link) => Problem::IndirectCycle { names, link },
        None => Problem::Cycle(names),
    };
    let site = Site {
        module: id,
        anchor: reference.into(),
    };
    Some(Event::new(site, problem, Evidence::AlwaysFails))
}

fn name(module: &Module, vertex: &Vertex) -> String {
    match vertex {
        Vertex::Variable(id) => format!("var.{}", module[*id].name),
        Vertex::Local(id) => format!("local.{}", module[*id].name),
        Vertex::Resource(id) => address_of(&module[*id]),
        Vertex::Output(id) => format!("output.{}", module[*id].name),
        Vertex::Provider(id) => format!("provider.{}", module[*id].provider_name()),
        Vertex::InheritedProvider(_) => "provider".to_owned(),
        Vertex::CallStart(id) | Vertex::CallEnd(id) => format!("module.{}", module[*id].name),
        Vertex::CallArgument(id, index) => {
            let call = &module[*id];
            format!("module.{}.var.{}", call.name, call.arguments[*index].name)
        }
        Vertex::CallOutput(id, output) => format!("module.{}.{output}", module[*id].name),
    }
}
