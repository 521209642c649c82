//! The addresses by which the state knows resources and modules, and the blocks that name them.

use std::fmt;

use smol_str::SmolStr;

use crate::ids::ResourceId;
use crate::model::{BlockRef, ExprRef, Module, ResourceMode};
use crate::traversal::{InstanceKey, Traversal, TraversalStep};

/// `module.a["x"].aws_instance.b[0]`: any number of module calls, then at most one resource.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StateAddress {
    pub segments: Vec<Segment>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Segment {
    pub object: ObjectName,
    pub key: Option<InstanceKey>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ObjectName {
    Call(SmolStr),
    Resource {
        mode: ResourceMode,
        type_name: SmolStr,
        name: SmolStr,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressError {
    /// It is a string, a call or some other expression.
    NotTraversal,
    /// A name is missing, as in `aws_instance` or `module.a.b`.
    Incomplete,
    /// It goes on past the resource.
    Attribute,
}

impl StateAddress {
    pub fn read(module: &Module, at: ExprRef) -> Result<StateAddress, AddressError> {
        let traversal = Traversal::read(&module.file(at.file).tree, at.id);
        let traversal = traversal.ok_or(AddressError::NotTraversal)?;
        let steps = traversal.all_steps();
        let mut rest = &steps[..];
        let mut segments = Vec::new();
        while !rest.is_empty() {
            let (object, after) = ObjectName::read(rest).ok_or(AddressError::Incomplete)?;
            let key = match after.first() {
                Some(TraversalStep::Index(key)) => Some(key.clone()),
                _ => None,
            };
            rest = &after[usize::from(key.is_some())..];
            if !object.is_call() && !rest.is_empty() {
                return Err(AddressError::Attribute);
            }
            segments.push(Segment { object, key });
        }
        Ok(StateAddress { segments })
    }

    /// Whether it names a module, as opposed to a resource.
    pub fn is_call(&self) -> bool {
        self.segments
            .last()
            .is_some_and(|last| last.object.is_call())
    }

    /// The mode of the resource that it names.
    pub fn mode(&self) -> Option<ResourceMode> {
        match self.segments.last()?.object {
            ObjectName::Call(_) => None,
            ObjectName::Resource { mode, .. } => Some(mode),
        }
    }

    pub fn keys(&self) -> impl Iterator<Item = &InstanceKey> {
        self.segments
            .iter()
            .filter_map(|segment| segment.key.as_ref())
    }

    /// Whether every key is written out.
    pub fn is_static(&self) -> bool {
        !self
            .keys()
            .any(|key| matches!(key, InstanceKey::Computed(_)))
    }

    pub fn last_key(&self) -> Option<&InstanceKey> {
        self.segments.last()?.key.as_ref()
    }

    /// The address of the declaration, which is the same for all instances.
    pub fn without_keys(&self) -> StateAddress {
        let mut address = self.clone();
        for segment in &mut address.segments {
            segment.key = None;
        }
        address
    }
}

impl ObjectName {
    /// The name at the start of `steps`, and the steps after it.
    pub(crate) fn read(steps: &[TraversalStep]) -> Option<(ObjectName, &[TraversalStep])> {
        let word = |index: usize| match steps.get(index)? {
            TraversalStep::Attribute(name) => Some(name.clone()),
            TraversalStep::Index(_) => None,
        };
        let (mode, start) = match word(0)?.as_str() {
            "module" => return Some((ObjectName::Call(word(1)?), &steps[2..])),
            "data" => (ResourceMode::Data, 1),
            "ephemeral" => (ResourceMode::Ephemeral, 1),
            "resource" => (ResourceMode::Managed, 1),
            _ => (ResourceMode::Managed, 0),
        };
        let object = ObjectName::Resource {
            mode,
            type_name: word(start)?,
            name: word(start + 1)?,
        };
        Some((object, &steps[start + 2..]))
    }

    pub fn is_call(&self) -> bool {
        matches!(self, ObjectName::Call(_))
    }

    pub fn name(&self) -> &SmolStr {
        match self {
            ObjectName::Call(name) | ObjectName::Resource { name, .. } => name,
        }
    }
}

impl ResourceMode {
    /// What a reference to such a resource starts with.
    pub fn prefix(self) -> &'static str {
        match self {
            ResourceMode::Managed => "",
            ResourceMode::Data => "data.",
            ResourceMode::Ephemeral => "ephemeral.",
            ResourceMode::Action => "action.",
        }
    }
}

impl fmt::Display for ObjectName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            ObjectName::Call(name) => write!(f, "module.{name}"),
            ObjectName::Resource {
                mode,
                type_name,
                name,
            } => write!(f, "{}{type_name}.{name}", mode.prefix()),
        }
    }
}

impl fmt::Display for StateAddress {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, segment) in self.segments.iter().enumerate() {
            let separator = if index == 0 { "" } else { "." };
            write!(f, "{separator}{}", segment.object)?;
            if let Some(key) = &segment.key {
                write!(f, "{key}")?;
            }
        }
        Ok(())
    }
}

/// A well-formed `moved` block.
#[derive(Clone, Debug)]
pub struct Move {
    pub from: StateAddress,
    pub from_argument: ExprRef,
    pub to: StateAddress,
    pub to_argument: ExprRef,
}

impl Move {
    pub fn read(module: &Module, block: &BlockRef) -> Option<Move> {
        let from_argument = block.argument("from")?;
        let to_argument = block.argument("to")?;
        let from = StateAddress::read(module, from_argument).ok()?;
        let to = StateAddress::read(module, to_argument).ok()?;
        let is_valid = from.is_static() && to.is_static() && from.is_call() == to.is_call();
        is_valid.then_some(Move {
            from,
            from_argument,
            to,
            to_argument,
        })
    }

    /// With a key at the end of either side, both sides are single instances. Otherwise all instances move.
    pub fn is_of_one_instance(&self) -> bool {
        self.from.last_key().is_some() || self.to.last_key().is_some()
    }

    /// Where it takes the object at `address`, if that is what it moves or lies inside it.
    pub fn destination_of(&self, address: &[Segment]) -> Option<Vec<Segment>> {
        let (last, calls) = self.from.segments.split_last()?;
        let (moved, inside) = address.strip_prefix(calls)?.split_first()?;
        let is_of_one = self.is_of_one_instance();
        if moved.object != last.object || is_of_one && moved.key != last.key {
            return None;
        }
        let mut destination = self.to.segments.clone();
        if !is_of_one {
            destination.last_mut()?.key = moved.key.clone();
        }
        destination.extend_from_slice(inside);
        Some(destination)
    }
}

impl Module {
    pub fn resource_named(&self, object: &ObjectName) -> Option<ResourceId> {
        match object {
            ObjectName::Call(_) => None,
            ObjectName::Resource {
                mode,
                type_name,
                name,
            } => self.resource_id(*mode, type_name, name),
        }
    }

    /// The `check` block in which a data source is declared.
    pub fn enclosing_check(&self, resource: ResourceId) -> Option<&BlockRef> {
        Some(&self.other_blocks[*self.scoped_data_sources.get(&resource)?])
    }

    /// The `check`, `import`, `moved` or `removed` blocks.
    pub fn other_blocks_named(&self, kind: &str) -> impl Iterator<Item = &BlockRef> {
        self.other_blocks
            .iter()
            .filter(move |other| other.block.kind.text == kind)
    }

    pub fn moves(&self) -> impl Iterator<Item = Move> {
        self.other_blocks_named("moved")
            .filter_map(|block| Move::read(self, block))
    }

    /// What the `removed` blocks name.
    pub fn removals(&self) -> impl Iterator<Item = StateAddress> {
        self.other_blocks_named("removed")
            .filter_map(|block| StateAddress::read(self, block.argument("from")?).ok())
    }
}
