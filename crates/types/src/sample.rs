//! Judges a unification whose operands have no single type, by trying a few of the shapes they can take.
//!
//! Success is not monotone in length, so a failure is certain only if it shows with empty collections, with
//! filled ones, and with the length or the keys of the other operand.

use smol_str::{SmolStr, format_smolstr};

use crate::loss::Step;
use crate::mapping::{Field, Mapping, MappingKinds, Presence};
use crate::mismatch::{Certainty, Mismatch};
use crate::sequence::{Rest, Sequence, SequenceKinds};
use crate::ty::Type;
use crate::value::{Nullness, Reason, Shape, Value};

/// Starts the made-up keys of a sample. No identifier does.
const MADE_UP_KEY: char = '\0';

pub(crate) fn step_for(key: &SmolStr) -> Step {
    if key.starts_with(MADE_UP_KEY) {
        Step::Each
    } else {
        Step::Key(key.clone())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum World {
    /// Nothing that may be absent is there, and whatever may be a bare null is one.
    Empty,
    One,
    /// The operands have different lengths and keys.
    Uneven(usize),
    /// Each operand copies the length or the keys of the next.
    Matching,
}

/// How faithfully a sample shows a value that can really occur.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Fidelity {
    Faithful,
    /// A tuple or object stands in for what may be a list or map.
    KindGuessed,
    /// It may combine parts that never occur together.
    Invented,
}

/// Runs `attempt` on samples of `values`. Returns a failure that holds, or else what it gave for filled
/// collections, if those can really occur.
pub(crate) fn probe<T>(
    values: &[Value],
    attempt: impl Fn(Vec<Value>) -> Result<T, Box<Mismatch>>,
) -> Result<Option<T>, Box<Mismatch>> {
    let mut sampler = Sampler {
        world: World::One,
        fidelity: Fidelity::Faithful,
    };
    let mut attempt_in = |world: fn(usize) -> World| {
        let samples: Vec<Value> = (0..values.len())
            .map(|index| {
                sampler.world = world(index);
                let peer = &values[(index + 1) % values.len()];
                let peer = (sampler.world == World::Matching).then_some(peer);
                sampler.sample(&values[index], peer)
            })
            .collect();
        (attempt(samples), sampler.fidelity)
    };
    let mismatch = match attempt_in(|_| World::One) {
        (Ok(_), Fidelity::Invented) => return Ok(None),
        (Ok(result), _) => return Ok(Some(result)),
        (Err(mismatch), _) => mismatch,
    };
    if attempt_in(World::Uneven).0.is_ok() {
        return Ok(None);
    }
    let works_matching = attempt_in(|_| World::Matching).0.is_ok();
    match attempt_in(|_| World::Empty) {
        (Ok(_), Fidelity::Invented) => Ok(None),
        (Ok(_), _) if values.iter().any(|it| it.nullness == Nullness::Untyped) => {
            Err(mismatch.at_most(Certainty::UnlessNull))
        }
        (Ok(_), _) => Err(mismatch.at_most(Certainty::UnlessEmpty)),
        (Err(_), _) if works_matching => Ok(None),
        (Err(always), Fidelity::Faithful) => Err(mismatch.at_most(always.certainty)),
        (Err(always), _) => Err(always.at_most(Certainty::UnlessNull)),
    }
}

struct Sampler {
    world: World,
    fidelity: Fidelity,
}

impl Sampler {
    fn lower_to(&mut self, fidelity: Fidelity) {
        if fidelity > self.fidelity {
            self.fidelity = fidelity;
        }
    }

    fn sample(&mut self, value: &Value, peer: Option<&Value>) -> Value {
        if value.has_exact_type() || value.is_unknown() {
            return value.clone();
        }
        if value.nullness == Nullness::Untyped && self.world == World::Empty {
            return Value::bare_null();
        }
        let shape = match &value.shape {
            Shape::Union(_) => return Value::unknown(Reason::Computed),
            Shape::Sequence(sequence) => {
                self.sample_sequence(sequence, peer.and_then(Value::as_sequence))
            }
            Shape::Mapping(mapping) => {
                self.sample_mapping(mapping, peer.and_then(Value::as_mapping))
            }
            other => other.clone(),
        };
        value.reshaped(shape).not_null()
    }

    /// How many copies stand for a rest. Only the outermost collection is uneven, which keeps samples small.
    fn copies(&mut self, rest: &Rest, missing: Option<usize>) -> usize {
        if rest.value.is_unknown() {
            // For all we know there is nothing more.
            self.lower_to(Fidelity::Invented);
        }
        match self.world {
            World::Empty => usize::from(rest.at_least_one),
            World::One => 1,
            World::Uneven(operand) => {
                self.world = World::One;
                2 + operand.min(1)
            }
            World::Matching => missing.unwrap_or(1),
        }
    }

    fn sample_element(&mut self, element: Option<&Value>, declared: &Type) -> (Type, Option<Rest>) {
        match element {
            Some(element) if self.world != World::Empty || !element.has_exact_type() => {
                let value = self.sample(element, None);
                (value.ty(), Some(Rest::any_number_of(value)))
            }
            // Its type is uncertain only because `tolist([])` has no element type.
            Some(_) => (Type::Dynamic, None),
            None => (declared.clone(), None),
        }
    }

    fn sample_sequence(&mut self, sequence: &Sequence, peer: Option<&Sequence>) -> Shape {
        if sequence.kinds.is_collection() {
            let (element_type, rest) =
                self.sample_element(sequence.element(), &sequence.element_type);
            return Sequence::shape(sequence.kinds, element_type, Vec::new(), rest);
        }
        if sequence.kinds != SequenceKinds::TUPLE {
            self.lower_to(Fidelity::KindGuessed);
        }
        let missing = peer
            .and_then(Sequence::known_len)
            .map(|len| len.saturating_sub(sequence.items.len()));
        let copies = sequence
            .rest
            .as_ref()
            .map_or(0, |rest| self.copies(rest, missing));
        let rest = sequence
            .rest
            .iter()
            .flat_map(|rest| std::iter::repeat_n(&rest.value, copies));
        let peer_at = |index: usize| peer.and_then(|peer| peer.items.get(index).or(peer.element()));
        let items = sequence
            .items
            .iter()
            .chain(rest)
            .enumerate()
            .map(|(at, item)| self.sample(item, peer_at(at)));
        Value::tuple(items.collect()).shape
    }

    fn sample_mapping(&mut self, mapping: &Mapping, peer: Option<&Mapping>) -> Shape {
        if mapping.kinds == MappingKinds::MAP {
            let (element_type, rest) =
                self.sample_element(mapping.element(), &mapping.element_type);
            return Mapping::shape(mapping.kinds, element_type, Vec::new(), rest);
        }
        if mapping.kinds != MappingKinds::OBJECT {
            self.lower_to(Fidelity::KindGuessed);
        }
        let peer_at = |name: &str| {
            peer.and_then(|peer| peer.field(name))
                .map(|field| &field.value)
        };
        let mut extra_keys: Vec<SmolStr> = Vec::new();
        if let Some(rest) = &mapping.rest {
            let at_least_one = rest.at_least_one && mapping.fields.is_empty();
            let copies = self.copies(
                &Rest {
                    at_least_one,
                    ..rest.clone()
                },
                None,
            );
            extra_keys =
                match peer.filter(|peer| self.world == World::Matching && peer.rest.is_none()) {
                    Some(peer) => peer.fields.iter().map(|field| field.name.clone()).collect(),
                    None => (0..copies)
                        .map(|index| format_smolstr!("{MADE_UP_KEY}{index}"))
                        .collect(),
                };
        }
        let mut fields = Vec::new();
        for (name, rest) in extra_keys.into_iter().zip(mapping.rest.iter().cycle()) {
            let value = self.sample(
                &rest.value,
                peer_at(&name).or(peer.and_then(Mapping::element)),
            );
            fields.push(Field::new(name, value));
        }
        for field in &mapping.fields {
            if !field.is_sure() {
                self.lower_to(Fidelity::Invented);
                if self.world == World::Empty
                    || (self.world == World::Matching && peer_at(&field.name).is_none())
                {
                    continue;
                }
            }
            let value = self.sample(&field.value, peer_at(&field.name));
            fields.push(Field {
                presence: field.presence.min(Presence::Written),
                ..field.with_value(value)
            });
        }
        Value::object(fields).shape
    }
}
