//! What an instance of a block looks like to an expression.

use tflint_types::{
    AfterApply, Field, Mapping, MappingKinds, Nullness, Reason, Rest, Sequence, SequenceKinds,
    Shape, Type, Value,
};

use crate::model::{Attribute, Block, NestedBlock, Nesting, Usage};

/// The most fields, at all depths together, that the value of a block spells out. Deeper levels are unknown.
/// A few AWS resources unroll a recursive grammar into tens of thousands.
const MAX_FIELDS: usize = 2_000;

/// Whether the objects of an instance may have attributes that the schema lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objects {
    Closed,
    /// Hardly, since the release in use is no newer than the schema's.
    NearlyClosed,
    Open,
}

impl Block {
    /// An object with a field for each attribute and nested block.
    pub fn value(&self) -> &Value {
        self.instance(Objects::Closed)
    }

    /// As [`Block::value`], but every object may have more attributes, as in another release of the provider.
    pub fn open_value(&self) -> &Value {
        self.instance(Objects::Open)
    }

    /// As [`Block::instance`], for a resource that a plan is going to create.
    pub fn planned(&self, objects: Objects) -> &Value {
        self.planned_values[objects as usize].get_or_init(|| {
            let instance = self.instance(objects);
            let Some(object) = instance.as_mapping() else {
                return instance.clone();
            };
            let planned = |field: &Field| {
                let is_unknown = self
                    .attribute(&field.name)
                    .is_some_and(Attribute::is_left_unknown);
                let unknown = is_unknown.then(|| AfterApply::computed(&field.value));
                field.with_value(field.value.clone().with_after_apply(unknown))
            };
            let fields = object.fields.iter().map(planned).collect();
            instance.reshaped(object.with_parts(fields, object.rest.clone()))
        })
    }

    pub fn instance(&self, objects: Objects) -> &Value {
        self.values[objects as usize].get_or_init(|| {
            Builder {
                objects,
                levels: levels_that_fit(self),
            }
            .block(self)
        })
    }

    fn has_dynamic(&self) -> bool {
        self.attributes.iter().any(|it| it.ty.has_dynamic())
            || self.blocks.iter().any(|it| it.block.has_dynamic())
    }
}

impl Attribute {
    /// A provider may plan any computed attribute. They do so for optional ones, which have
    /// defaults, for flags, and for collections such as labels or a certificate's validation options.
    fn is_left_unknown(&self) -> bool {
        let is_result = self.usage == Usage::ReadOnly || (self.name == "id" && self.computed);
        is_result && matches!(self.ty, Type::String | Type::Number)
    }
}

#[derive(Clone, Copy)]
struct Builder {
    objects: Objects,
    /// How many more levels of objects to spell out. `None` is all of them.
    levels: Option<usize>,
}

impl Builder {
    fn block(self, block: &Block) -> Value {
        self.object(|inner| {
            let attributes = block
                .attributes
                .iter()
                .map(|it| Field::declared(it.name.clone(), inner.attribute(it)));
            let blocks = block
                .blocks
                .iter()
                .map(|it| Field::declared(it.name.clone(), inner.nested(it)));
            attributes.chain(blocks).collect()
        })
    }

    fn attribute(self, attribute: &Attribute) -> Value {
        let mut value = self.of_type(&attribute.ty);
        if attribute.sensitive {
            value = value.sensitive();
        }
        if attribute.usage == Usage::Required && !attribute.write_only {
            value.not_null()
        } else {
            value
        }
    }

    fn nested(self, nested: &NestedBlock) -> Value {
        let block = &*nested.block;
        let one = match self.levels {
            // What fits as a part also fits alone, so this is the block's own value.
            None => block.values[self.objects as usize]
                .get_or_init(|| self.block(block))
                .clone(),
            Some(_) => self.block(block),
        };
        // Blocks whose types may differ are gathered in a tuple or an object.
        let shape = match nested.nesting {
            Nesting::Single => return nullable(one),
            Nesting::Group => return one,
            Nesting::List if block.has_dynamic() => {
                sequence(SequenceKinds::LIST | SequenceKinds::TUPLE, one)
            }
            Nesting::List => sequence(SequenceKinds::LIST, one),
            Nesting::Set => sequence(SequenceKinds::SET, one),
            Nesting::Map if block.has_dynamic() => {
                mapping(MappingKinds::MAP | MappingKinds::OBJECT, one)
            }
            Nesting::Map => mapping(MappingKinds::MAP, one),
        };
        Value::from(shape).not_null()
    }

    /// As [`Value::of_type`], with objects opened and cut off.
    fn of_type(self, ty: &Type) -> Value {
        nullable(match ty {
            Type::List(element) => sequence(SequenceKinds::LIST, self.of_type(element)).into(),
            Type::Set(element) => sequence(SequenceKinds::SET, self.of_type(element)).into(),
            Type::Map(element) => mapping(MappingKinds::MAP, self.of_type(element)).into(),
            Type::Tuple(elements) => {
                Value::tuple(elements.iter().map(|it| self.of_type(it)).collect())
            }
            Type::Object(members) => self.object(|inner| {
                members
                    .iter()
                    .map(|it| Field::declared(it.name.clone(), inner.of_type(&it.ty)))
                    .collect()
            }),
            _ => return Value::of_type(ty, Reason::NoSchema),
        })
    }

    fn object(self, fields: impl FnOnce(Builder) -> Vec<Field>) -> Value {
        let unknown = || Value::unknown(Reason::NoSchema);
        if self.levels == Some(0) {
            return unknown();
        }
        let fields = fields(Builder {
            levels: self.levels.map(|levels| levels - 1),
            ..self
        });
        match self.objects {
            Objects::Closed => Value::object(fields),
            Objects::NearlyClosed => {
                let others = Value::unknown(Reason::NotInSchema);
                Value::open_object(fields, Some(Rest::any_number_of(others)))
            }
            Objects::Open => Value::open_object(fields, Some(Rest::any_number_of(unknown()))),
        }
    }
}

fn nullable(value: Value) -> Value {
    if value.is_unknown() {
        value
    } else {
        value.with_nullness(Nullness::Allowed)
    }
}

fn sequence(kinds: SequenceKinds, element: Value) -> Shape {
    Sequence::shape(
        kinds,
        element.ty(),
        Vec::new(),
        Some(Rest::any_number_of(element)),
    )
}

fn mapping(kinds: MappingKinds, element: Value) -> Shape {
    Mapping::shape(
        kinds,
        element.ty(),
        Vec::new(),
        Some(Rest::any_number_of(element)),
    )
}

/// Something that becomes an object.
enum Object<'a> {
    Block(&'a Block),
    Type(&'a [tflint_types::Attribute]),
}

/// How many levels of objects stay within [`MAX_FIELDS`], and at least one. `None` when all do.
fn levels_that_fit(block: &Block) -> Option<usize> {
    let (mut level, mut levels, mut fields) = (vec![Object::Block(block)], 0, 0);
    while !level.is_empty() {
        let mut next = Vec::new();
        for object in level {
            match object {
                Object::Block(block) => {
                    fields += block.attributes.len() + block.blocks.len();
                    block
                        .attributes
                        .iter()
                        .for_each(|it| outermost_objects(&it.ty, &mut next));
                    next.extend(block.blocks.iter().map(|it| Object::Block(&it.block)));
                }
                Object::Type(members) => {
                    fields += members.len();
                    members
                        .iter()
                        .for_each(|it| outermost_objects(&it.ty, &mut next));
                }
            }
            if fields > MAX_FIELDS {
                return Some(levels.max(1));
            }
        }
        (level, levels) = (next, levels + 1);
    }
    None
}

fn outermost_objects<'a>(ty: &'a Type, found: &mut Vec<Object<'a>>) {
    match ty {
        Type::Object(members) => found.push(Object::Type(members)),
        Type::Tuple(elements) => elements.iter().for_each(|it| outermost_objects(it, found)),
        Type::List(element) | Type::Set(element) | Type::Map(element) => {
            outermost_objects(element, found)
        }
        _ => {}
    }
}
