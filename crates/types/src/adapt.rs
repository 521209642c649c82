//! Unification of values, as a conditional or `coalesce` does it, whether or not their types are certain.

use smallvec::SmallVec;

use crate::after_apply::Refinement;
use crate::convert::Converter;
use crate::join::{join, join_all};
use crate::loss::Path;
use crate::mapping::{Field, Mapping, MappingKinds, Presence};
use crate::mismatch::{Certainty, Mismatch, labelled_parts};
use crate::sample::probe;
use crate::sequence::{Sequence, SequenceKinds};
use crate::ty::Type;
use crate::unify::{Few, unify};
use crate::value::{Class, Nullness, Origin, Shape, Value};

/// Operands that have a type in common, or may have.
pub struct Unified(Target);

enum Target {
    Exact(Type),
    /// One element of an uncertain type, against none. Nothing in it is converted.
    LoneElement,
    Uncertain {
        pool: Value,
        operands: SmallVec<[Value; 2]>,
        /// Operands that can really occur, with their common type. They show what is lost.
        example: Option<(Vec<Value>, Type)>,
    },
}

/// Fails if Terraform finds no common type, for every input or for those that the certainty names.
pub fn unify_values(operands: &[Value]) -> Result<Unified, Box<Mismatch>> {
    if operands.iter().all(Value::has_exact_type) {
        if let Some(element) = lone_element(operands)
            .map(Value::ty)
            .filter(|ty| !ty.has_dynamic())
        {
            return Ok(Unified(Target::Exact(Type::list(element))));
        }
        return unify_exact(operands).map(|ty| Unified(Target::Exact(ty)));
    }
    if lone_element(operands).is_some() {
        return Ok(Unified(Target::LoneElement));
    }
    check_classes(operands)?;
    let pool = join_all(operands).unwrap_or_else(Value::bare_null);
    let example = match pool.is_unknown() || is_uniform(&pool) {
        true => None,
        false => probe(operands, |samples| {
            let ty = unify_exact(without_bare_nulls(&samples))?;
            Ok((samples, ty))
        })?,
    };
    Ok(Unified(Target::Uncertain {
        pool,
        operands: operands.iter().cloned().collect(),
        example,
    }))
}

impl Unified {
    /// The common type, if it is certain.
    pub fn ty(&self) -> Option<&Type> {
        match &self.0 {
            Target::Exact(ty) => Some(ty),
            Target::LoneElement | Target::Uncertain { .. } => None,
        }
    }

    /// As [`Unified::convert`], for one branch of a conditional.
    ///
    /// Beside an empty list or map of no element type, a tuple or object goes in with its parts unconverted.
    pub fn convert_branch(
        &self,
        index: usize,
        branches: &[Value; 2],
        converter: &mut Converter,
    ) -> Result<Value, Box<Mismatch>> {
        if let Some(Type::List(element) | Type::Map(element)) = self.ty()
            && **element == Type::Dynamic
            && self.ty() == Some(&branches[1 - index].ty())
            && let own = branches[index].ty()
            && own.element().is_none()
            && !branches[index].may_be_null()
        {
            let mut parts = labelled_parts(&Path::default(), &own);
            parts.retain(|(_, ty)| *ty != Type::Dynamic);
            if parts.iter().any(|(_, ty)| *ty != parts[0].1) {
                return Err(Mismatch::between(parts));
            }
        }
        self.convert(index, &branches[index], converter)
    }

    /// What the operand at `index` becomes. Types can unify and a value still fail.
    pub fn convert(
        &self,
        index: usize,
        operand: &Value,
        converter: &mut Converter,
    ) -> Result<Value, Box<Mismatch>> {
        let (pool, operands, example) = match &self.0 {
            Target::Exact(ty) => return converter.convert(operand, ty),
            Target::LoneElement => return Ok(as_tuple_or_list(operand)),
            Target::Uncertain {
                pool,
                operands,
                example,
            } => (pool, operands, example),
        };
        let mut changed_by = Origin::NONE;
        if let Some((samples, ty)) = example
            && converter.site.is_some()
            && !operand.is_unknown()
        {
            let mut sampler = Converter::sampling(converter.site);
            if sampler.convert(&samples[index], ty).is_ok() {
                changed_by = converter.absorb(sampler.losses);
            }
        }
        let adapted = adapt(operand, pool, changed_by);
        let surely = |kinds: SequenceKinds| {
            operands.iter().any(|it| {
                it.nullness != Nullness::Untyped
                    && it.as_sequence().is_some_and(|it| it.kinds == kinds)
            })
        };
        let may_be_list = operands.iter().any(|it| {
            it.is_unknown()
                || it
                    .members()
                    .iter()
                    .filter_map(Value::as_sequence)
                    .any(|it| it.kinds.contains(SequenceKinds::LIST))
        });
        // Nothing converts to a tuple, so a list wins, and then a set.
        Ok(match adapted.as_sequence() {
            Some(it) if surely(SequenceKinds::LIST) => adapted.reshaped(Sequence::shape(
                SequenceKinds::LIST,
                Type::Unknown,
                it.items.clone(),
                it.rest.clone(),
            )),
            Some(sequence) if surely(SequenceKinds::SET) && !may_be_list => {
                let set = Value::set(Type::Unknown, sequence.items.clone(), sequence.rest.clone());
                adapted.reshaped(set.shape.clone()).marked_like(&set)
            }
            _ => adapted,
        })
    }
}

/// The `x` of `[x]` and `[]`, which is how nearly every optional block is written.
fn lone_element(operands: &[Value]) -> Option<&Value> {
    fn items(value: &Value) -> Option<&[Value]> {
        let tuple = value
            .as_sequence()
            .filter(|it| it.kinds == SequenceKinds::TUPLE && it.rest.is_none())?;
        (!value.may_be_null() && value.after_apply.is_none()).then_some(&tuple.items[..])
    }
    let [first, second] = operands else {
        return None;
    };
    match (items(first)?, items(second)?) {
        ([only], []) | ([], [only]) => Some(only),
        _ => None,
    }
}

fn as_tuple_or_list(tuple: &Value) -> Value {
    let items = tuple
        .as_sequence()
        .map_or(Vec::new(), |it| it.items.clone());
    let kinds = SequenceKinds::TUPLE | SequenceKinds::LIST;
    tuple.reshaped(Sequence::shape(kinds, Type::Unknown, items, None))
}

fn without_bare_nulls(samples: &[Value]) -> impl Iterator<Item = &Value> {
    let has_typed = samples.iter().any(|it| !it.is_bare_null());
    samples
        .iter()
        .filter(move |it| !has_typed || !it.is_bare_null())
}

fn unify_exact<'v>(operands: impl IntoIterator<Item = &'v Value>) -> Result<Type, Box<Mismatch>> {
    let types: Few<Type> = operands.into_iter().map(Value::ty).collect();
    unify(&types).ok_or_else(|| {
        Mismatch::between(types.into_iter().map(|ty| (Path::default(), ty)).collect())
    })
}

/// Whether all the operands hold elements of one certain type, so that nothing can clash or change.
fn is_uniform(pool: &Value) -> bool {
    let element = match &pool.shape {
        Shape::Sequence(sequence) if !sequence.kinds.contains(SequenceKinds::SET) => {
            sequence.element()
        }
        Shape::Mapping(mapping) if mapping.rest.is_some() => mapping.element(),
        Shape::Bool(_) | Shape::Number(_) | Shape::String(_) => None,
        _ => return false,
    };
    element.is_none_or(Value::has_exact_type)
}

/// A primitive, a sequence and a mapping never unify, whatever else is uncertain about them.
fn check_classes(operands: &[Value]) -> Result<(), Box<Mismatch>> {
    let families = |value: &Value| -> Option<Few<Class>> {
        value
            .members()
            .iter()
            .map(|member| member.class().map(|class| class.max(Class::String)))
            .collect()
    };
    let Some(all) = operands.iter().map(families).collect::<Option<Few<_>>>() else {
        return Ok(());
    };
    let Some(odd) = all
        .iter()
        .position(|own| !own.iter().any(|family| all[0].contains(family)))
    else {
        return Ok(());
    };
    let outline = |value: &Value| (Path::default(), value.members()[0].outline());
    let may_be_bare_null = operands
        .iter()
        .any(|operand| operand.nullness == Nullness::Untyped);
    Err(
        Mismatch::between(vec![outline(&operands[0]), outline(&operands[odd])]).at_most(
            if may_be_bare_null {
                Certainty::UnlessNull
            } else {
                Certainty::Always
            },
        ),
    )
}

impl Value {
    /// The nearest of Terraform's types, for naming a value whose own type is uncertain.
    fn outline(&self) -> Type {
        match (&self.shape, self.clone().not_null().ty()) {
            (Shape::Sequence(it), Type::Unknown) => {
                Type::list(it.element().map_or(Type::Unknown, Value::outline))
            }
            (Shape::Mapping(it), Type::Unknown) => {
                Type::map(it.element().map_or(Type::Unknown, Value::outline))
            }
            (_, ty) => ty,
        }
    }
}

/// Whatever `value` may become when it is unified with other values. `pool` is the join of them all.
pub(crate) fn adapt(value: &Value, pool: &Value, changed_by: Origin) -> Value {
    Adapter {
        changed_by,
        may_drop: false,
    }
    .adapt(value, pool)
}

fn is_primitive(value: &Value) -> bool {
    value.class().is_some_and(Class::is_primitive)
}

#[derive(Clone, Copy)]
struct Adapter {
    changed_by: Origin,
    /// Under a list, set or map, Terraform may settle for one operand's type and drop what that lacks.
    may_drop: bool,
}

impl Adapter {
    fn adapt(self, value: &Value, pool: &Value) -> Value {
        if pool.has_exact_type() && value.has_exact_type() && !value.is_null() {
            return value.clone();
        }
        let peer = |class: Class| {
            pool.members()
                .iter()
                .find(|member| member.class() == Some(class))
        };
        let adapted = match &value.shape {
            Shape::Unknown(_) | Shape::Failed(_) | Shape::String(_) => value.clone(),
            Shape::Null(_) => value.reshaped(Shape::Null(pool.ty())),
            Shape::Union(members) => {
                let adapted: Vec<Value> = members
                    .iter()
                    .map(|member| self.adapt(member, pool))
                    .collect();
                let joined = join_all(&adapted).unwrap_or_else(|| value.clone());
                Value {
                    changed_by: joined.changed_by.or(value.changed_by),
                    ..value.reshaped(joined.shape)
                }
            }
            Shape::Bool(_) | Shape::Number(_)
                if pool.is_unknown() || peer(Class::String).is_some() =>
            {
                Value {
                    changed_by: self.changed_by,
                    ..value.reshaped(join(value, &Value::some_string()).shape)
                }
            }
            Shape::Bool(_) | Shape::Number(_) => value.clone(),
            Shape::Sequence(it) => value.reshaped(self.sequence(
                it,
                peer(Class::Sequence).and_then(Value::as_sequence),
                pool,
            )),
            Shape::Mapping(it) => value.reshaped(self.mapping(
                it,
                peer(Class::Mapping).and_then(Value::as_mapping),
                pool,
            )),
        };
        // Terraform may have converted it, and a conversion can tell a plan more.
        let adapted = match value.unknown_at_plan() {
            Some(unknown)
                if unknown.refinement == Refinement::Unsure
                    && !unknown.may_be_null
                    && !is_primitive(value) =>
            {
                adapted.with_after_apply(None)
            }
            _ => adapted,
        };
        if adapted.is_unknown() {
            adapted.derived_from(value)
        } else {
            adapted
        }
    }

    fn sequence(mut self, sequence: &Sequence, peers: Option<&Sequence>, pool: &Value) -> Shape {
        if let Some(peers) =
            peers.filter(|it| it.kinds == SequenceKinds::TUPLE && it.rest.is_none())
        {
            let items = sequence
                .items
                .iter()
                .zip(&peers.items)
                .map(|(item, pool)| self.adapt(item, pool));
            return sequence.with_parts(items.collect(), None);
        }
        let element_pool = peers.and_then(Sequence::element).unwrap_or(pool);
        self.may_drop |= element_pool.is_unknown()
            || peers.is_some_and(|peers| peers.kinds != SequenceKinds::TUPLE);
        let kinds = match peers.map_or(SequenceKinds::all(), |peers| peers.kinds) {
            _ if sequence.kinds == SequenceKinds::LIST => SequenceKinds::LIST,
            SequenceKinds::SET => SequenceKinds::SET,
            peers => sequence.kinds | SequenceKinds::LIST | (peers & SequenceKinds::SET),
        };
        let adapt_part = |part: &Value| self.adapt(part, element_pool);
        let element_type = peers.map_or(Type::Unknown, |peers| peers.element_type.clone());
        if kinds.contains(SequenceKinds::SET) {
            return Sequence::shape(
                kinds,
                element_type,
                Vec::new(),
                sequence.as_rest().map(|rest| rest.map(adapt_part)),
            );
        }
        let items = sequence.items.iter().map(adapt_part).collect();
        Sequence::shape(
            kinds,
            element_type,
            items,
            sequence.rest.as_ref().map(|rest| rest.map(adapt_part)),
        )
    }

    fn mapping(mut self, mapping: &Mapping, peers: Option<&Mapping>, pool: &Value) -> Shape {
        if let Some(peers) =
            peers.filter(|it| it.kinds == MappingKinds::OBJECT && it.has_known_keys())
        {
            let fields = mapping.fields.iter().zip(peers.parts());
            return mapping.with_parts(
                fields
                    .map(|(it, pool)| it.with_value(self.adapt(&it.value, pool)))
                    .collect(),
                None,
            );
        }
        let are_maps = peers.is_some_and(|it| it.kinds == MappingKinds::MAP);
        self.may_drop |= peers.is_some_and(|it| it.kinds.contains(MappingKinds::MAP));
        let element_pool = peers.and_then(Mapping::element).unwrap_or(pool);
        let inner = Adapter {
            may_drop: self.may_drop || element_pool.is_unknown(),
            ..self
        };
        let adapt_part = |part: &Value| inner.adapt(part, element_pool);
        let adapt_field = |field: &Field| {
            let is_everywhere = peers
                .and_then(|it| it.field(&field.name))
                .is_some_and(Field::is_sure);
            let presence = if self.may_drop && !are_maps && !is_everywhere {
                Presence::Maybe
            } else {
                field.presence
            };
            Field {
                presence,
                ..field.with_value(adapt_part(&field.value))
            }
        };
        let kinds = if are_maps {
            MappingKinds::MAP
        } else {
            MappingKinds::all()
        };
        let element_type = peers.map_or(Type::Unknown, |peers| peers.element_type.clone());
        let rest = mapping.rest.as_ref().map(|rest| rest.map(adapt_part));
        Mapping::shape(
            kinds,
            element_type,
            mapping.fields.iter().map(adapt_field).collect(),
            rest,
        )
    }
}
