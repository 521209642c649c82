//! What a provider says about its resources and functions.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
use tflint_types::{Type, Value, find_named};

/// Major, minor and patch.
pub type ProviderVersion = (u64, u64, u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Resource,
    Data,
    Ephemeral,
    Action,
}

impl Kind {
    pub const ALL: [Kind; 4] = [Kind::Resource, Kind::Data, Kind::Ephemeral, Kind::Action];
}

#[derive(Debug)]
pub struct Block {
    /// Sorted by name.
    pub attributes: Vec<Attribute>,
    /// Sorted by name.
    pub blocks: Vec<NestedBlock>,
    pub deprecated: bool,
    /// One for each [`crate::instance::Objects`].
    pub(crate) values: [OnceLock<Value>; 3],
    pub(crate) planned_values: [OnceLock<Value>; 3],
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: SmolStr,
    /// The constraint on what may be assigned.
    pub ty: Type,
    pub usage: Usage,
    /// The body of each block, if Terraform also reads this list or set of objects from blocks of its name.
    /// Every argument in there is optional. Whether the attribute may be set at all is up to `usage`.
    pub as_block: Option<Arc<Block>>,
    /// The attributes of each object in it, if the provider describes them one by one, each with its own flags.
    pub members: Option<Arc<Block>>,
    /// The provider may set it: always if it is read-only, else when the configuration does not.
    pub computed: bool,
    /// Terraform marks it as sensitive when it is read.
    pub sensitive: bool,
    /// It reads as null, whatever was assigned.
    pub write_only: bool,
    pub deprecated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Usage {
    Required,
    Optional,
    ReadOnly,
}

#[derive(Clone, Debug)]
pub struct NestedBlock {
    pub name: SmolStr,
    pub nesting: Nesting,
    pub min_items: u32,
    /// As the provider states it: a single block or a group need not state its limit of one.
    pub max_items: Option<u32>,
    pub block: Arc<Block>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Nesting {
    /// An object, or null when there is no block.
    Single,
    /// An object, also when there is no block.
    Group,
    List,
    Set,
    /// Each block has one label, its key.
    Map,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub parameters: Vec<Parameter>,
    pub variadic: Option<Parameter>,
    pub result: Type,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: SmolStr,
    pub ty: Type,
    pub nullable: bool,
}

impl Block {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        find_named(&self.attributes, name, |it| &it.name)
    }

    pub fn nested(&self, name: &str) -> Option<&NestedBlock> {
        find_named(&self.blocks, name, |it| &it.name)
    }
}
