//! One provider's schemas, decoded as they are asked for.

use std::fmt;
use std::sync::{Arc, OnceLock};

use smol_str::SmolStr;
use tflint_types::{Requirement, Type};

use crate::model::{Attribute, Block, Function, Kind, NestedBlock, Parameter, Usage};
use crate::packed::{
    AttributeRecord, BlockId, BlockRecord, FunctionRecord, MemberRecord, NameId, NestedRecord,
    Packed, ParameterRecord, TypeId, TypeRecord,
};

pub struct Provider {
    pub source: SmolStr,
    /// `None` for a user's file, which does not say, and for Terraform's own provider.
    pub version: Option<(u64, u64, u64)>,
    packed: Packed<'static>,
    types: Cache<Type>,
    blocks: Cache<Arc<Block>>,
    /// By the id of an object type, the block that stands for it.
    object_blocks: Cache<Arc<Block>>,
    functions: Cache<Function>,
}

impl Provider {
    pub(crate) fn new(packed: Packed<'static>) -> Provider {
        Provider {
            source: packed.source.as_str().into(),
            version: packed.version,
            types: Cache::new(packed.types.len()),
            blocks: Cache::new(packed.blocks.len()),
            object_blocks: Cache::new(packed.types.len()),
            functions: Cache::new(packed.functions.len()),
            packed,
        }
    }

    pub fn block(&self, kind: Kind, type_name: &str) -> Option<&Arc<Block>> {
        let table = &self.packed.kinds[kind as usize];
        let (_, id): (&str, BlockId) = table.get(table.find(type_name)?)?;
        self.block_at(id)
    }

    /// In sorted order.
    pub fn type_names(&self, kind: Kind) -> impl Iterator<Item = &str> {
        self.packed.kinds[kind as usize].names()
    }

    /// The body of a `provider` block.
    pub fn configuration(&self) -> Option<&Block> {
        self.block_at(self.packed.configuration?).map(Arc::as_ref)
    }

    pub fn function(&self, name: &str) -> Option<&Function> {
        let index = self.packed.functions.find(name)?;
        self.functions.get(index, || {
            let (_, record): (&str, FunctionRecord) = self.packed.functions.get(index)?;
            let parameter = |it: &ParameterRecord| {
                Some(Parameter {
                    name: self.name(it.name)?,
                    ty: self.ty(it.ty)?,
                    nullable: it.nullable,
                })
            };
            Some(Function {
                parameters: record
                    .parameters
                    .iter()
                    .map(parameter)
                    .collect::<Option<_>>()?,
                variadic: record.variadic.as_ref().and_then(parameter),
                result: self.ty(record.result)?,
            })
        })
    }

    /// In sorted order.
    pub fn function_names(&self) -> impl Iterator<Item = &str> {
        self.packed.functions.names()
    }

    fn name(&self, id: NameId) -> Option<SmolStr> {
        self.packed.names.get::<&str>(id.0).map(SmolStr::new)
    }

    fn ty(&self, id: TypeId) -> Option<Type> {
        let member = |it: MemberRecord| {
            let requirement = if it.optional {
                Requirement::Optional
            } else {
                Requirement::Required
            };
            let required = tflint_types::Attribute::required(self.name(it.name)?, self.ty(it.ty)?);
            Some(tflint_types::Attribute {
                requirement,
                ..required
            })
        };
        let decode = || {
            Some(match self.packed.types.get(id.0)? {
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

    fn block_at(&self, id: BlockId) -> Option<&Arc<Block>> {
        self.blocks
            .get(id.0, || self.decode_block(self.packed.blocks.get(id.0)?))
    }

    fn decode_block(&self, record: BlockRecord) -> Option<Arc<Block>> {
        let attribute = |it: &AttributeRecord| {
            let ty = self.ty(it.ty)?;
            let as_block = match ty.element() {
                Some(Type::Object(_)) if record.attributes_as_blocks => {
                    self.element_block(it.ty).cloned()
                }
                _ => None,
            };
            Some(Attribute {
                name: self.name(it.name)?,
                ty,
                usage: it.usage,
                as_block,
                write_only: it.write_only,
            })
        };
        let nested = |it: &NestedRecord| {
            Some(NestedBlock {
                name: self.name(it.name)?,
                nesting: it.nesting,
                min_items: it.min_items,
                max_items: it.max_items,
                block: self.block_at(it.block)?.clone(),
            })
        };
        let attributes = record
            .attributes
            .iter()
            .map(attribute)
            .collect::<Option<_>>()?;
        Some(Arc::new(Block::new(
            attributes,
            record.blocks.iter().map(nested).collect::<Option<_>>()?,
        )))
    }

    /// The block that stands for one element of a list or set of objects.
    fn element_block(&self, collection: TypeId) -> Option<&Arc<Block>> {
        let (TypeRecord::List(element) | TypeRecord::Set(element)) =
            self.packed.types.get(collection.0)?
        else {
            return None;
        };
        self.object_blocks.get(element.0, || {
            let TypeRecord::Object(members) = self.packed.types.get(element.0)? else {
                return None;
            };
            let optional = |it: MemberRecord| AttributeRecord {
                name: it.name,
                ty: it.ty,
                usage: Usage::Optional,
                write_only: false,
            };
            let attributes = members.into_iter().map(optional).collect();
            self.decode_block(BlockRecord {
                attributes,
                blocks: Vec::new(),
                attributes_as_blocks: true,
            })
        })
    }
}

impl fmt::Debug for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Provider")
            .field("source", &self.source)
            .field("version", &self.version)
            .finish_non_exhaustive()
    }
}

/// What the records of a table decode to. No record leads back to itself, so threads cannot wait in a circle.
struct Cache<T>(Box<[OnceLock<Option<T>>]>);

impl<T> Cache<T> {
    fn new(len: usize) -> Cache<T> {
        Cache(std::iter::repeat_with(OnceLock::new).take(len).collect())
    }

    fn get(&self, index: usize, decode: impl FnOnce() -> Option<T>) -> Option<&T> {
        self.0.get(index)?.get_or_init(decode).as_ref()
    }
}
