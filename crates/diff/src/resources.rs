//! The resources that an upgrade destroys, because they vanish or change their keys with no
//! `moved` block.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use tflint_infer::{Absence, Existence, Expansion, Extent, Instances, KnownKeys};
use tflint_module::{InstanceKey, Move, ObjectName, ResourceMode, Segment, StateAddress};

/// No more resource instances than this are compared, and no deeper calls are entered.
const MAX_INSTANCES: usize = 20_000;
const MAX_DEPTH: usize = 16;
/// A longer chain of moves is a circle.
const MAX_MOVES: usize = 100;
const MAX_LISTED_KEYS: usize = 4;

/// A resource instance that the old side may have put in a state, or a call that cannot be read.
pub struct OldInstance {
    address: StateAddress,
    /// The keys depend on the input, so those in the address only show their kind.
    has_sample_keys: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LossKind {
    Removed,
    Keys,
}

#[derive(Debug, Serialize)]
pub struct Loss {
    /// Of the block, without keys.
    address: String,
    kind: LossKind,
    message: String,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.address.escape_debug(), self.message)
    }
}

pub fn list(old: &mut Expansion) -> Vec<OldInstance> {
    let mut found = Vec::new();
    let mut pending = vec![OldInstance {
        address: StateAddress::default(),
        has_sample_keys: false,
    }];
    let mut budget = MAX_INSTANCES;
    while let Some(holder) = pending.pop() {
        let calls = &holder.address.segments;
        let Some(module) = old.module_at(calls).filter(|_| calls.len() < MAX_DEPTH) else {
            found.push(holder);
            continue;
        };
        let managed = module
            .resources
            .iter()
            .filter(|resource| resource.mode == ResourceMode::Managed);
        let resources = managed.map(|resource| ObjectName::Resource {
            mode: resource.mode,
            type_name: resource.type_name.clone(),
            name: resource.name.clone(),
        });
        let called = module
            .calls
            .iter()
            .map(|call| ObjectName::Call(call.name.clone()));
        for object in resources.chain(called) {
            let Some(instances) = old.instances(calls, &object) else {
                continue;
            };
            let (keys, are_samples) = keys_of(&instances);
            for key in keys.into_iter().take(budget) {
                budget -= 1;
                let object = object.clone();
                let list = if object.is_call() {
                    &mut pending
                } else {
                    &mut found
                };
                let segments = [&calls[..], &[Segment { object, key }]].concat();
                list.push(OldInstance {
                    address: StateAddress { segments },
                    has_sample_keys: holder.has_sample_keys || are_samples,
                });
            }
        }
    }
    found
}

/// Also tells whether they are only samples. A block that is off by default is on for somebody.
fn keys_of(instances: &Instances) -> (Vec<Option<InstanceKey>>, bool) {
    match instances {
        Instances::Single(enabled) => (vec![None], *enabled != Some(true)),
        Instances::Count(Some(count @ 1..)) => {
            let indexes = (0..*count).take(MAX_INSTANCES);
            (indexes.map(InstanceKey::Index).map(Some).collect(), false)
        }
        Instances::Count(_) => (vec![Some(InstanceKey::Index(0))], true),
        Instances::ForEach(Some(keys)) if !keys.is_empty() => {
            let names = keys.iter().cloned();
            (names.map(InstanceKey::Name).map(Some).collect(), false)
        }
        Instances::ForEach(_) => (vec![Some(InstanceKey::Name("".into()))], true),
    }
}

/// The `moved` and `removed` blocks of one module.
#[derive(Default)]
struct Refactorings {
    /// By the first thing that `from` names.
    moves: BTreeMap<ObjectName, Vec<Move>>,
    removals: Vec<StateAddress>,
}

struct Comparison<'e, 'a> {
    new: &'e mut Expansion<'a>,
    /// By the calls that lead to the module.
    refactorings: BTreeMap<Vec<Segment>, Refactorings>,
}

/// What is lost of one block.
enum Lost {
    Block,
    /// Every instance, since they are now keyed in this way.
    Keying(&'static str),
    Instances(Vec<InstanceKey>),
}

pub fn compare(old: &[OldInstance], new: &mut Expansion) -> Vec<Loss> {
    let mut comparison = Comparison {
        new,
        refactorings: BTreeMap::new(),
    };
    let mut blocks = BTreeMap::new();
    for instance in old {
        let Some((block, lost)) = comparison.fate_of(instance) else {
            continue;
        };
        match (blocks.get_mut(&block), lost) {
            (Some(Lost::Instances(keys)), Lost::Instances(more)) => keys.extend(more),
            (Some(_), _) => {}
            (None, lost) => _ = blocks.insert(block, lost),
        }
    }
    blocks
        .into_iter()
        .map(|(block, lost)| word(&block, lost))
        .collect()
}

impl Comparison<'_, '_> {
    fn fate_of(&mut self, old: &OldInstance) -> Option<(StateAddress, Lost)> {
        let address = self.destination_of(old)?;
        let Existence::Missing { segment, absence } = self.new.find(&address, Extent::Instance)
        else {
            return None;
        };
        let segments = address.segments[..=segment].to_vec();
        let block = StateAddress { segments };
        let key = block.last_key();
        // Terraform moves a resource between no key and index 0 by itself.
        let moves_itself = !block.is_call() && address == old.address;
        let lost = match absence {
            Absence::Undeclared(_) => Lost::Block,
            Absence::NoInstance { keys, .. } => match (keys, key) {
                (KnownKeys::Single, Some(InstanceKey::Index(0))) | (KnownKeys::Indexes, None)
                    if moves_itself =>
                {
                    return None;
                }
                (KnownKeys::Single, Some(key @ InstanceKey::Index(_))) if moves_itself => {
                    Lost::Instances(vec![key.clone()])
                }
                (KnownKeys::Single, _) => Lost::Keying("no longer has `count` or `for_each`"),
                (KnownKeys::Indexes, _) => Lost::Keying("now has `count`"),
                (KnownKeys::Names, _) => Lost::Keying("now has `for_each`"),
                _ if old.has_sample_keys => return None,
                (_, key) => Lost::Instances(key.into_iter().cloned().collect()),
            },
        };
        Some((block.without_keys(), lost))
    }

    /// `None` when it is removed on purpose, or when we cannot tell where it goes.
    fn destination_of(&mut self, old: &OldInstance) -> Option<StateAddress> {
        let mut address = old.address.clone();
        'moves: for _ in 0..MAX_MOVES {
            let keyless = address.without_keys().segments;
            for depth in 0..address.segments.len() {
                let (calls, rest) = address.segments.split_at(depth);
                let refactorings = self.refactorings_at(&keyless[..depth]);
                let covers = |other: &StateAddress| {
                    keyless[depth..].starts_with(&other.without_keys().segments)
                };
                if refactorings.removals.iter().any(covers) {
                    return None;
                }
                let moves = refactorings
                    .moves
                    .get(&rest[0].object)
                    .map_or(&[][..], Vec::as_slice);
                if let Some(moved) = moves
                    .iter()
                    .find_map(|statement| statement.destination_of(rest))
                {
                    address.segments = [calls, &moved].concat();
                    continue 'moves;
                }
                let may_apply = |statement: &Move| {
                    covers(&statement.from) && statement.from.keys().next().is_some()
                };
                // What a call that cannot be read held may be moved out of it one by one.
                let empties_call = |statement: &Move| {
                    statement
                        .from
                        .without_keys()
                        .segments
                        .starts_with(&keyless[depth..])
                };
                if old.has_sample_keys && moves.iter().any(may_apply)
                    || address.is_call() && moves.iter().any(empties_call)
                {
                    return None;
                }
            }
            return Some(address);
        }
        None
    }

    fn refactorings_at(&mut self, calls: &[Segment]) -> &Refactorings {
        self.refactorings.entry(calls.to_vec()).or_insert_with(|| {
            let mut refactorings = Refactorings::default();
            if let Some(module) = self.new.module_at(calls) {
                for statement in module.moves() {
                    let first = statement.from.segments[0].object.clone();
                    refactorings.moves.entry(first).or_default().push(statement);
                }
                refactorings.removals.extend(module.removals());
            }
            refactorings
        })
    }
}

fn word(block: &StateAddress, lost: Lost) -> Loss {
    let (kind, message) = match lost {
        Lost::Block => (LossKind::Removed, "no longer declared".to_owned()),
        Lost::Keying(change) => (LossKind::Keys, format!("{change}, so its keys change")),
        Lost::Instances(keys) if keys.is_empty() => {
            (LossKind::Keys, "no longer enabled".to_owned())
        }
        Lost::Instances(mut keys) => {
            keys.sort_unstable();
            keys.dedup();
            let mut shown: Vec<String> = keys
                .iter()
                .take(MAX_LISTED_KEYS)
                .map(InstanceKey::to_string)
                .collect();
            if keys.len() > shown.len() {
                shown.push(format!("and {} more", keys.len() - shown.len()));
            }
            (LossKind::Keys, format!("loses {}", shown.join(", ")))
        }
    };
    Loss {
        address: block.to_string(),
        kind,
        message,
    }
}
