//! Decodes the records that the releases of a provider share, each once and when it is asked for.

use std::sync::{Arc, OnceLock};

use smol_str::SmolStr;
use tflint_types::{Requirement, Type};

use crate::model::{Attribute, Block, NestedBlock, Usage};
use crate::packed::{
    AttributeRecord, BlockId, BlockRecord, Flags, MemberRecord, NameId, NestedRecord, Records,
    TypeId, TypeRecord,
};

pub struct Decoder {
    records: Records<'static>,
    types: Cache<Type>,
    blocks: Cache<Arc<Block>>,
    /// By the id of an object type, the block that stands for it.
    object_blocks: Cache<Arc<Block>>,
}

impl Decoder {
    pub fn new(records: Records<'static>) -> Decoder {
        Decoder {
            types: Cache::new(records.types.len()),
            blocks: Cache::new(records.blocks.len()),
            object_blocks: Cache::new(records.types.len()),
            records,
        }
    }

    pub fn name(&self, id: NameId) -> Option<SmolStr> {
        self.records.names.get::<&str>(id.0).map(SmolStr::new)
    }

    pub fn ty(&self, id: TypeId) -> Option<Type> {
        let member = |entry: MemberRecord| {
            let requirement = if entry.optional {
                Requirement::Optional
            } else {
                Requirement::Required
            };
            let required =
                tflint_types::Attribute::required(self.name(entry.name)?, self.ty(entry.ty)?);
            Some(tflint_types::Attribute {
                requirement,
                ..required
            })
        };
        let decode = || {
            Some(match self.records.types.get(id.0)? {
                TypeRecord::Dynamic => Type::Dynamic,
                TypeRecord::Bool => Type::Bool,
                TypeRecord::Number => Type::Number,
                TypeRecord::String => Type::String,
                TypeRecord::List(element) => Type::list(self.ty(element)?),
                TypeRecord::Set(element) => Type::set(self.ty(element)?),
                TypeRecord::Map(element) => Type::map(self.ty(element)?),
                TypeRecord::Tuple(ids) => Type::tuple(
                    ids.into_iter()
                        .map(|id| self.ty(id))
                        .collect::<Option<Vec<_>>>()?,
                ),
                TypeRecord::Object(members) => Type::object(
                    members
                        .into_iter()
                        .map(member)
                        .collect::<Option<Vec<_>>>()?,
                ),
            })
        };
        self.types.get(id.0, decode).cloned()
    }

    pub fn block_at(&self, id: BlockId) -> Option<&Arc<Block>> {
        self.blocks
            .get(id.0, || self.decode_block(self.records.blocks.get(id.0)?))
    }

    fn decode_block(&self, record: BlockRecord) -> Option<Arc<Block>> {
        let attribute = |entry: &AttributeRecord| {
            let ty = self.ty(entry.ty)?;
            let as_block = match ty.element() {
                Some(Type::Object(_)) if record.attributes_as_blocks => {
                    self.element_block(entry.ty).cloned()
                }
                _ => None,
            };
            Some(Attribute {
                name: self.name(entry.name)?,
                ty,
                usage: entry.usage,
                as_block,
                members: entry.members.and_then(|id| self.block_at(id)).cloned(),
                computed: entry.flags.contains(Flags::COMPUTED),
                sensitive: entry.flags.contains(Flags::SENSITIVE),
                write_only: entry.flags.contains(Flags::WRITE_ONLY),
                deprecated: entry.flags.contains(Flags::DEPRECATED),
            })
        };
        let nested = |entry: &NestedRecord| {
            Some(NestedBlock {
                name: self.name(entry.name)?,
                nesting: entry.nesting,
                min_items: entry.min_items,
                max_items: entry.max_items,
                block: self.block_at(entry.block)?.clone(),
            })
        };
        let attributes = record
            .attributes
            .iter()
            .map(attribute)
            .collect::<Option<_>>()?;
        Some(Arc::new(Block {
            attributes,
            blocks: record.blocks.iter().map(nested).collect::<Option<_>>()?,
            deprecated: record.deprecated,
            values: Default::default(),
            planned_values: Default::default(),
        }))
    }

    /// The block that stands for one element of a list or set of objects.
    fn element_block(&self, collection: TypeId) -> Option<&Arc<Block>> {
        let (TypeRecord::List(element) | TypeRecord::Set(element)) =
            self.records.types.get(collection.0)?
        else {
            return None;
        };
        self.object_blocks.get(element.0, || {
            let TypeRecord::Object(members) = self.records.types.get(element.0)? else {
                return None;
            };
            let optional = |entry: MemberRecord| AttributeRecord {
                name: entry.name,
                ty: entry.ty,
                usage: Usage::Optional,
                flags: Flags::empty(),
                members: None,
            };
            let attributes = members.into_iter().map(optional).collect();
            self.decode_block(BlockRecord {
                attributes,
                blocks: Vec::new(),
                attributes_as_blocks: true,
                deprecated: false,
            })
        })
    }
}

/// What the records of a table decode to. No record leads back to itself, so threads cannot wait in a circle.
pub struct Cache<T>(Box<[OnceLock<Option<T>>]>);

impl<T> Cache<T> {
    pub fn new(len: usize) -> Cache<T> {
        Cache(std::iter::repeat_with(OnceLock::new).take(len).collect())
    }

    pub fn get(&self, index: usize, decode: impl FnOnce() -> Option<T>) -> Option<&T> {
        self.0.get(index)?.get_or_init(decode).as_ref()
    }
}
