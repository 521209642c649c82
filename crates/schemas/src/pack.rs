//! Turns releases of one provider, from schema documents, into their packed form.

use serde_json::Value as Json;
use tflint_types::{Requirement, Type};

use crate::document::{self, Named};
use crate::error::SchemaError;
use crate::model::{Kind, Nesting, ProviderVersion, Usage};
use crate::packed::{
    AttributeRecord, BlockId, BlockRecord, Flags, FunctionRecord, Interner, MemberRecord, NameId,
    NestedRecord, Packed, ParameterRecord, Records, ReleaseRecord, Table, TypeId, TypeRecord,
};

type Result<T> = std::result::Result<T, SchemaError>;

pub fn pack(
    address: &str,
    version: Option<ProviderVersion>,
    provider: &document::Provider,
) -> Result<Packed<'static>> {
    let mut packer = Packer::new(crate::source::from_address(address));
    packer.add_release(version, provider)?;
    Ok(packer.finish())
}

#[derive(Default)]
pub struct Packer {
    source: String,
    names: Interner<String>,
    types: Interner<TypeRecord>,
    blocks: Interner<BlockRecord>,
    releases: Vec<ReleaseRecord<'static>>,
}

impl Packer {
    pub fn new(source: String) -> Packer {
        Packer {
            source,
            ..Packer::default()
        }
    }

    pub fn add_release(
        &mut self,
        version: Option<ProviderVersion>,
        provider: &document::Provider,
    ) -> Result<()> {
        let release = self
            .release(version, provider)
            .map_err(|error| error.within(&self.source))?;
        self.releases.push(release);
        Ok(())
    }

    pub fn finish(mut self) -> Packed<'static> {
        self.releases.sort_by_key(|release| release.version);
        Packed {
            source: self.source,
            records: Records {
                names: self.names.table,
                types: self.types.table,
                blocks: self.blocks.table,
            },
            releases: self.releases,
        }
    }

    fn release(
        &mut self,
        version: Option<ProviderVersion>,
        provider: &document::Provider,
    ) -> Result<ReleaseRecord<'static>> {
        let configuration = provider
            .provider
            .as_ref()
            .map(|schema| self.schema(schema))
            .transpose()?;
        let mut kinds: [Table; Kind::ALL.len()] = Default::default();
        for kind in Kind::ALL {
            let schemas = match kind {
                Kind::Resource => &provider.resource_schemas,
                Kind::Data => &provider.data_source_schemas,
                Kind::Ephemeral => &provider.ephemeral_resource_schemas,
                Kind::Action => &provider.action_schemas,
            };
            each(schemas, |name, schema| {
                Ok(kinds[kind as usize].push(&(name, self.schema(schema)?)))
            })?;
        }
        let mut functions = Table::default();
        each(&provider.functions, |name, function| {
            Ok(functions.push(&(name, self.function(function)?)))
        })?;
        Ok(ReleaseRecord {
            version,
            configuration,
            kinds,
            functions,
        })
    }

    fn schema(&mut self, schema: &document::Schema) -> Result<BlockId> {
        self.block(&schema.block, fits_legacy_sdk(&schema.block))
    }

    fn block(&mut self, block: &document::Block, attributes_as_blocks: bool) -> Result<BlockId> {
        let attributes = self.attributes(&block.attributes)?;
        let blocks = each(&block.block_types, |name, nested| {
            Ok(NestedRecord {
                name: self.name(name),
                nesting: nested.nesting_mode,
                min_items: nested.min_items,
                max_items: Some(nested.max_items).filter(|&max| max > 0),
                block: self.block(&nested.block, attributes_as_blocks)?,
            })
        })?;
        Ok(BlockId(self.blocks.intern(BlockRecord {
            attributes,
            blocks,
            attributes_as_blocks,
            deprecated: block.deprecated,
        })))
    }

    fn attributes(
        &mut self,
        attributes: &Named<document::Attribute>,
    ) -> Result<Vec<AttributeRecord>> {
        each(attributes, |name, attribute| {
            let ty = self.ty(&constraint(attribute)?);
            let nested_type = attribute.nested_type.as_ref();
            let members = nested_type.map(|nested| self.members(nested)).transpose()?;
            Ok(AttributeRecord {
                name: self.name(name),
                ty,
                usage: usage(attribute),
                flags: flags(attribute),
                members,
            })
        })
    }

    fn members(&mut self, nested: &document::NestedType) -> Result<BlockId> {
        let record = BlockRecord {
            attributes: self.attributes(&nested.attributes)?,
            blocks: Vec::new(),
            attributes_as_blocks: false,
            deprecated: false,
        };
        Ok(BlockId(self.blocks.intern(record)))
    }

    fn function(&mut self, function: &document::Function) -> Result<FunctionRecord> {
        let result = self.ty(&parse_type(&function.return_type)?);
        let mut parameter = |it: &document::Parameter| {
            let ty = self.ty(&parse_type(&it.r#type).map_err(|error| error.within(&it.name))?);
            Ok(ParameterRecord {
                name: self.name(&it.name),
                ty,
                nullable: it.is_nullable,
            })
        };
        let parameters = function
            .parameters
            .iter()
            .map(&mut parameter)
            .collect::<Result<_>>()?;
        let variadic = function
            .variadic_parameter
            .as_ref()
            .map(parameter)
            .transpose()?;
        Ok(FunctionRecord {
            parameters,
            variadic,
            result,
        })
    }

    fn ty(&mut self, ty: &Type) -> TypeId {
        let record = match ty {
            Type::Unknown | Type::Dynamic => TypeRecord::Dynamic,
            Type::Bool => TypeRecord::Bool,
            Type::Number => TypeRecord::Number,
            Type::String => TypeRecord::String,
            Type::List(element) => TypeRecord::List(self.ty(element)),
            Type::Set(element) => TypeRecord::Set(self.ty(element)),
            Type::Map(element) => TypeRecord::Map(self.ty(element)),
            Type::Tuple(elements) => {
                TypeRecord::Tuple(elements.iter().map(|it| self.ty(it)).collect())
            }
            Type::Object(attributes) => {
                let member = |it: &tflint_types::Attribute| MemberRecord {
                    name: self.name(&it.name),
                    ty: self.ty(&it.ty),
                    optional: it.is_optional(),
                };
                TypeRecord::Object(attributes.iter().map(member).collect())
            }
        };
        TypeId(self.types.intern(record))
    }

    fn name(&mut self, name: &str) -> NameId {
        NameId(self.names.intern(name.to_owned()))
    }
}

/// Goes through `items` in the order of their names, and says in an error which one failed.
fn each<T, R>(items: &Named<T>, mut convert: impl FnMut(&str, &T) -> Result<R>) -> Result<Vec<R>> {
    items
        .iter()
        .map(|(name, item)| convert(name, item).map_err(|error| error.within(name)))
        .collect()
}

fn usage(attribute: &document::Attribute) -> Usage {
    match attribute {
        document::Attribute { required: true, .. } => Usage::Required,
        document::Attribute {
            computed: true,
            optional: false,
            ..
        } => Usage::ReadOnly,
        _ => Usage::Optional,
    }
}

fn flags(attribute: &document::Attribute) -> Flags {
    let mut flags = Flags::empty();
    flags.set(Flags::COMPUTED, attribute.computed);
    flags.set(Flags::SENSITIVE, attribute.sensitive);
    flags.set(Flags::WRITE_ONLY, attribute.write_only);
    flags.set(Flags::DEPRECATED, attribute.deprecated);
    flags
}

fn parse_type(json: &Json) -> Result<Type> {
    Type::from_json(json).ok_or_else(SchemaError::invalid_type)
}

fn constraint(attribute: &document::Attribute) -> Result<Type> {
    let Some(nested) = &attribute.nested_type else {
        return parse_type(&attribute.r#type);
    };
    let object = Type::object(each(&nested.attributes, |name, member| {
        let requirement = if member.required {
            Requirement::Required
        } else {
            Requirement::Optional
        };
        Ok(tflint_types::Attribute {
            requirement,
            ..tflint_types::Attribute::required(name, constraint(member)?)
        })
    })?);
    Ok(match nested.nesting_mode {
        Nesting::Single | Nesting::Group => object,
        Nesting::List => Type::list(object),
        Nesting::Set => Type::set(object),
        Nesting::Map => Type::map(object),
    })
}

/// Attributes as blocks exist for the old plugin SDK. One attribute that it could not have declared, in any block
/// of a resource, makes Terraform turn them off for the whole resource.
fn fits_legacy_sdk(block: &document::Block) -> bool {
    let fits = |it: &document::Attribute| {
        Type::from_json(&it.r#type).is_some_and(|ty| is_legacy_type(&ty))
    };
    block.attributes.iter().all(|(_, it)| fits(it))
        && block
            .block_types
            .iter()
            .all(|(_, it)| fits_legacy_sdk(&it.block))
}

fn is_legacy_type(ty: &Type) -> bool {
    match (ty, ty.element()) {
        (Type::Tuple(_) | Type::Object(_), _) | (Type::Map(_), Some(Type::Object(_))) => false,
        (_, element) => element
            .and_then(Type::element)
            .is_none_or(Type::is_primitive),
    }
}
