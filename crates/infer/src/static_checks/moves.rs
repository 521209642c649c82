//! `moved` and `removed` blocks.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};
use tflint_module::{
    BlockRef, ExprRef, Module, Move, ObjectName, ResourceMode, Segment, StateAddress,
};

use super::{AddressFault, AddressUse, Checker};
use crate::event::Evidence;
use crate::expansion::{Absence, Existence, Expansion, Extent, KnownKeys};
use crate::problem::Problem;

/// One side of a move. A whole resource and its only instance are different objects.
#[derive(PartialEq, Eq, Hash)]
struct Endpoint<'m> {
    address: &'m StateAddress,
    is_one_instance: bool,
}

impl Checker<'_> {
    pub(super) fn check_moves(&mut self, expansion: &mut Expansion) {
        let module = self.module;
        let blocks = module.other_blocks_named("moved");
        let moves: Vec<Move> = blocks.filter_map(|block| self.read_move(block)).collect();
        let mut departures = Departures::default();
        let mut by_source = FxHashMap::default();
        let mut by_target = FxHashMap::default();
        let mut distinct = Vec::new();
        for statement in &moves {
            let is_one_instance = statement.is_of_one_instance();
            let endpoint = |address| Endpoint {
                address,
                is_one_instance,
            };
            if statement.from == statement.to {
                let fault = AddressFault::SameAddress;
                self.reject_address(statement.to_argument, AddressUse::MovedTo, fault);
                continue;
            }
            let first: &Move = by_source
                .entry(endpoint(&statement.from))
                .or_insert(statement);
            if first.to != statement.to {
                let arguments = [first.from_argument, statement.from_argument];
                self.reject_repeat(AddressUse::MovedFrom, &statement.from, arguments);
                continue;
            }
            let first: &Move = by_target
                .entry(endpoint(&statement.to))
                .or_insert(statement);
            if first.from != statement.from {
                let arguments = [first.to_argument, statement.to_argument];
                self.reject_repeat(AddressUse::MovedTo, &statement.to, arguments);
                continue;
            }
            distinct.push(statement);
            self.check_endpoints(statement, expansion, &mut departures);
        }
        self.check_circles(&distinct);
    }

    fn read_move(&mut self, block: &BlockRef) -> Option<Move> {
        let from = self.read_endpoint(block.argument("from")?, AddressUse::MovedFrom);
        let to_argument = block.argument("to")?;
        let to = self.read_endpoint(to_argument, AddressUse::MovedTo);
        if from?.is_call() != to?.is_call() {
            self.reject_address(to_argument, AddressUse::MovedTo, AddressFault::KindsDiffer);
        }
        Move::read(self.module, block)
    }

    fn read_endpoint(&mut self, at: ExprRef, usage: AddressUse) -> Option<StateAddress> {
        let address = self.read_address(at, usage)?;
        let is_value = |segment: &Segment| match &segment.object {
            ObjectName::Resource { type_name, .. } => type_name == "var" || type_name == "local",
            ObjectName::Call(_) => false,
        };
        let fault = if !address.is_static() {
            AddressFault::ComputedKey
        } else if address.segments.iter().any(is_value) {
            AddressFault::WrongKind
        } else {
            return Some(address);
        };
        // OpenTofu takes `var` for a resource type, and moves nothing.
        let evidence = match fault {
            AddressFault::WrongKind if self.module.dialect == tflint_module::Dialect::OpenTofu => {
                Evidence::NeverWorks
            }
            _ => Evidence::AlwaysFails,
        };
        self.raise(at, Problem::Address { usage, fault }, evidence);
        None
    }

    fn reject_repeat(
        &mut self,
        usage: AddressUse,
        address: &StateAddress,
        [first, second]: [ExprRef; 2],
    ) {
        let fault = AddressFault::Repeated {
            address: address.clone(),
            first: self.site(first),
        };
        self.reject_address(second, usage, fault);
    }

    fn check_endpoints(
        &mut self,
        statement: &Move,
        expansion: &mut Expansion,
        departures: &mut Departures,
    ) {
        let extent = if statement.is_of_one_instance() {
            Extent::Instance
        } else {
            Extent::Block
        };
        if let Existence::Exists(block) = expansion.find(&statement.from, extent) {
            let address = statement.from.clone();
            let fault = AddressFault::StillDeclared { address, block };
            return self.reject_address(statement.from_argument, AddressUse::MovedFrom, fault);
        }
        // A folder of nothing but moves is there to be copied into a module.
        if self.module.resources.is_empty() && self.module.calls.is_empty() {
            return;
        }
        // Nothing is destroyed with a data source.
        if !matches!(statement.to.mode(), None | Some(ResourceMode::Managed)) {
            return;
        }
        let Existence::Missing { segment, absence } = expansion.find(&statement.to, extent) else {
            return;
        };
        if is_switched_off(&absence) || departures.include(&statement.to, extent, expansion) {
            return;
        }
        let problem = Problem::Address {
            usage: AddressUse::MovedTo,
            fault: self.missing(&statement.to, segment, absence),
        };
        self.raise(statement.to_argument, problem, Evidence::ChangesData);
    }

    /// No two of the `moves` have the same source or the same target.
    fn check_circles(&mut self, moves: &[&Move]) {
        let key = |statement: &Move, address: &StateAddress| {
            (address.clone(), statement.is_of_one_instance())
        };
        let mut unvisited: FxHashMap<_, &Move> = moves
            .iter()
            .map(|statement| (key(statement, &statement.from), *statement))
            .collect();
        for first in moves {
            let start = key(first, &first.from);
            let mut position = start.clone();
            while let Entry::Occupied(next) = unvisited.entry(position) {
                let next = next.remove();
                position = key(next, &next.to);
                if position == start {
                    self.reject_address(
                        next.to_argument,
                        AddressUse::MovedTo,
                        AddressFault::Circular,
                    );
                }
            }
        }
    }

    pub(super) fn check_removals(&mut self, expansion: &mut Expansion) {
        let usage = AddressUse::Removed;
        let blocks = self.module.other_blocks_named("removed");
        for from in blocks.filter_map(|block| block.argument("from")) {
            let Some(address) = self.read_address(from, usage) else {
                continue;
            };
            let fault = if address.keys().next().is_some() {
                AddressFault::InstanceKey
            } else if address.mode() == Some(ResourceMode::Data) {
                AddressFault::WrongKind
            } else if let Existence::Exists(block) = expansion.find(&address, Extent::Configuration)
            {
                AddressFault::StillDeclared { address, block }
            } else {
                continue;
            };
            self.reject_address(from, usage, fault);
        }
    }
}

/// A block with no instances at all is meant to have none.
fn is_switched_off(absence: &Absence) -> bool {
    matches!(
        absence,
        Absence::NoInstance {
            keys: KnownKeys::Disabled | KnownKeys::Count(0) | KnownKeys::Listed { count: 0, .. },
            ..
        }
    )
}

/// The addresses that the `moved` and `removed` blocks of each module take objects away from.
#[derive(Default)]
struct Departures {
    /// By the calls that lead to the module, without their keys.
    modules: FxHashMap<StateAddress, Sources>,
}

#[derive(Default)]
struct Sources {
    instances: FxHashSet<Vec<Segment>>,
    /// Those of which all instances leave, without keys.
    blocks: FxHashSet<Vec<Segment>>,
    /// The blocks out of which something leaves, without keys.
    containers: FxHashSet<Vec<Segment>>,
}

impl Departures {
    /// Whether another block takes over from a move to `target`.
    fn include(&mut self, target: &StateAddress, extent: Extent, expansion: &Expansion) -> bool {
        let keyless = target.without_keys();
        for start in 0..target.segments.len() {
            let calls = &keyless.segments[..start];
            let Some(module) = expansion.module_at(calls) else {
                break;
            };
            let segments = calls.to_vec();
            let sources = self.modules.entry(StateAddress { segments });
            let sources = sources.or_insert_with(|| Sources::of(module));
            let leaves = (start + 1..=target.segments.len()).any(|end| {
                sources.instances.contains(&target.segments[start..end])
                    || sources.blocks.contains(&keyless.segments[start..end])
            });
            let has_parts = extent == Extent::Block || target.is_call();
            if leaves || has_parts && sources.containers.contains(&keyless.segments[start..]) {
                return true;
            }
        }
        false
    }
}

impl Sources {
    fn of(module: &Module) -> Sources {
        let mut sources = Sources::default();
        for statement in module.moves() {
            let keyless = statement.from.without_keys().segments;
            // A move within one block takes nothing out of it.
            let target = statement.to.without_keys().segments;
            let outer = (1..=keyless.len()).map(|end| &keyless[..end]);
            let left = outer.filter(|outer| !target.starts_with(outer));
            sources.containers.extend(left.map(<[Segment]>::to_vec));
            if statement.is_of_one_instance() {
                sources.instances.insert(statement.from.segments);
            } else {
                sources.blocks.insert(keyless);
            }
        }
        let removals = module.removals();
        sources
            .blocks
            .extend(removals.map(|address| address.segments));
        sources
    }
}
