//! Converts a value to a type, and says what that changed.

use smallvec::SmallVec;

use crate::adapt::adapt;
use crate::facts::Holds;
use crate::join::{join, join_all};
use crate::loss::{Loss, LossKind, Path, Step};
use crate::mapping::{Field, Mapping, MappingKinds};
use crate::mismatch::{Certainty, Mismatch, MismatchKind};
use crate::number::Number;
use crate::sample::{probe, step_for};
use crate::sequence::{Rest, Sequence, SequenceKinds};
use crate::ty::{Attribute, Members, Type};
use crate::unify::{Few, check_conversion, element_for, fill_dynamic, unify};
use crate::value::{Nullness, Origin, Reason, Shape, Text, Value};

/// More losses than this in one conversion tell the user nothing new.
const MAX_LOSSES: usize = 64;

type Converted<T = Value> = Result<T, Box<Mismatch>>;

/// Converts without keeping track of losses.
pub fn convert(value: &Value, target: &Type) -> Converted {
    Converter::default().convert(value, target)
}

#[derive(Default)]
pub struct Converter {
    /// Left on each changed part as its `changed_by`. Without it, losses are not kept.
    pub(crate) site: Origin,
    pub losses: Vec<Loss>,
    path: Few<Step>,
    subject: Subject,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Subject {
    #[default]
    Value,
    /// A sample has one shape, so it is never sampled again.
    Sample,
}

/// The elements of a sequence or the values of a mapping, on their way into a collection.
struct Parts {
    known: SmallVec<[(Step, Value); 2]>,
    rest: Option<Rest>,
}

impl Parts {
    fn values(&self) -> impl Iterator<Item = &Value> {
        self.known
            .iter()
            .map(|(_, value)| value)
            .chain(self.rest.iter().map(|rest| &rest.value))
    }
}

impl Converter {
    pub fn at(site: Origin) -> Converter {
        Converter {
            site,
            ..Converter::default()
        }
    }

    pub(crate) fn sampling(site: Origin) -> Converter {
        Converter {
            subject: Subject::Sample,
            ..Converter::at(site)
        }
    }

    pub fn convert(&mut self, value: &Value, target: &Type) -> Converted {
        let refuse = || {
            Err(Mismatch::new(MismatchKind::Type {
                found: value.clone(),
                wanted: target.clone(),
            }))
        };
        let converted = match (&value.shape, target) {
            (_, Type::Dynamic) => return Ok(value.clone()),
            (_, Type::Unknown) => return Ok(Value::unknown(Reason::Computed).derived_from(value)),
            (Shape::Unknown(reason), _) => {
                Ok(value.reshaped(Value::of_type(target, *reason).shape))
            }
            (Shape::Failed(ty), _) => check_conversion(ty, target)
                .map(|()| value.reshaped(Shape::Failed(fill_dynamic(ty, target)))),
            (Shape::Null(ty), _) => check_conversion(ty, target)
                .map(|()| value.reshaped(Shape::Null(fill_dynamic(ty, target)))),
            (Shape::Bool(_), Type::Bool)
            | (Shape::Number(_), Type::Number)
            | (Shape::String(_), Type::String) => Ok(value.clone()),
            (Shape::Bool(known), Type::String) => {
                Ok(self.stringify(value, known.map(|it| it.to_string())))
            }
            (Shape::Number(known), Type::String) => {
                Ok(self.stringify(value, known.as_ref().map(Number::to_string)))
            }
            (Shape::String(text), Type::Bool | Type::Number) => self.parse(value, text, target),
            (Shape::Union(members), _) => self.convert_members(value, members, target),
            _ if has_type(value, target) => Ok(value.clone()),
            (Shape::Sequence(sequence), Type::List(_) | Type::Set(_)) => {
                self.collect_sequence(value, sequence, target)
            }
            (Shape::Sequence(sequence), Type::Tuple(elements))
                if sequence.kinds.contains(SequenceKinds::TUPLE) =>
            {
                self.fit_tuple(value, sequence, elements)
            }
            (Shape::Mapping(mapping), Type::Map(element)) => {
                self.collect_mapping(value, mapping, element)
            }
            (Shape::Mapping(mapping), Type::Object(attributes)) => {
                self.fit_object(value, mapping, attributes, target)
            }
            _ => refuse(),
        };
        match converted.map(|result| result.refined_for(value, target)) {
            Ok(result) if result.is_unknown() => Ok(result),
            Ok(result) if result.nullness == Nullness::Untyped && !target.has_dynamic() => {
                Ok(result.with_nullness(Nullness::Allowed))
            }
            Err(mismatch) if null_escapes(value, target) => {
                Err(mismatch.at_most(Certainty::UnlessNull))
            }
            other => other,
        }
    }

    fn record(&mut self, kind: LossKind, value: &Value) {
        if self.site.is_some() && self.losses.len() < MAX_LOSSES {
            self.losses.push(Loss {
                kind,
                path: Path(self.path.to_vec()),
                value: value.clone(),
            });
        }
    }

    fn convert_part(&mut self, step: Step, value: &Value, target: &Type) -> Converted {
        if is_primitive_of(value, target) {
            return Ok(value.clone());
        }
        self.path.push(step);
        let result = self.convert(value, target);
        match (result, self.path.pop()) {
            (Err(mismatch), Some(step)) => Err(mismatch.under(step)),
            (result, _) => result,
        }
    }

    fn stringify(&mut self, value: &Value, text: Option<String>) -> Value {
        self.record(LossKind::Stringified, value);
        let text = text.map_or(Text::Unknown, |text| Text::Known(text.into()));
        Value {
            changed_by: self.site.or(value.changed_by),
            ..value.reshaped(Shape::String(text))
        }
    }

    fn parse(&mut self, value: &Value, text: &Text, target: &Type) -> Converted {
        let misspelt = || {
            Mismatch::new(MismatchKind::Spelling {
                found: value.clone(),
                wanted: target.clone(),
            })
        };
        let shape = match (text, target) {
            (Text::Known(text), Type::Bool) => match text.as_str() {
                "true" | "1" => Shape::Bool(Some(true)),
                "false" | "0" => Shape::Bool(Some(false)),
                _ => return Err(misspelt()),
            },
            (Text::Known(text), _) => match Number::parse(text) {
                Ok(number) => {
                    if self.site.is_some() && number.to_string() != text.as_str() {
                        self.record(LossKind::Parsed, value);
                    }
                    Shape::Number(Some(number))
                }
                Err(crate::NumberError::Invalid) => return Err(misspelt()),
                Err(crate::NumberError::Inexact) => Shape::Number(None),
            },
            (_, Type::Bool) => Shape::Bool(None),
            _ => Shape::Number(None),
        };
        Ok(Value {
            changed_by: Origin::NONE,
            ..value.reshaped(shape)
        })
    }

    /// Fails only if every member does. What happens to one member alone is not surely a loss.
    fn convert_members(&mut self, value: &Value, members: &[Value], target: &Type) -> Converted {
        let fitting: Vec<Value> = members
            .iter()
            .filter_map(|member| convert(member, target).ok())
            .collect();
        let Some(joined) = join_all(&fitting) else {
            return Err(Mismatch::new(MismatchKind::Type {
                found: value.clone(),
                wanted: target.clone(),
            }));
        };
        let mut result = value.reshaped(joined.shape);
        if matches!(target, Type::Bool | Type::Number) {
            result.changed_by = Origin::NONE;
        }
        Ok(result)
    }

    fn collect_sequence(&mut self, value: &Value, sequence: &Sequence, target: &Type) -> Converted {
        let known = sequence
            .items
            .iter()
            .enumerate()
            .map(|(index, item)| (Step::Index(index), item.clone()))
            .collect();
        let parts = Parts {
            known,
            rest: sequence.rest.clone(),
        };
        let (element_type, parts) = self.collect(value, parts, target)?;
        let items: Vec<Value> = parts.known.into_iter().map(|(_, item)| item).collect();
        if let Type::List(_) = target {
            return Ok(value.reshaped(Sequence::shape(
                SequenceKinds::LIST,
                element_type,
                items,
                parts.rest,
            )));
        }
        let is_watched = self.site.is_some() && sequence.kinds != SequenceKinds::SET;
        let written: Option<Vec<Value>> =
            is_watched.then(|| items.iter().map(Value::unmarked).collect());
        let set = Value::set(element_type, items, parts.rest);
        let mut result = value.reshaped(set.shape.clone()).marked_like(&set);
        result.after_apply = result.after_apply.or_else(|| set.after_apply.clone());
        if let (Some(written), Some(set)) =
            (written, set.as_sequence().filter(|set| set.rest.is_none()))
        {
            if set.items.len() < written.len() {
                self.record(LossKind::Deduplicated, value);
            } else if set.items != written {
                self.record(LossKind::Reordered, value);
                result.changed_by = self.site;
            }
        }
        Ok(result)
    }

    fn collect_mapping(&mut self, value: &Value, mapping: &Mapping, element: &Type) -> Converted {
        // A key that may be absent and cannot convert is absent whenever the conversion succeeds.
        let can_be_there =
            |field: &Field| field.is_sure() || convert(&field.value, element).is_ok();
        if !mapping.fields.iter().all(can_be_there) {
            let fields = mapping
                .fields
                .iter()
                .filter(|field| can_be_there(field))
                .cloned()
                .collect();
            return self.convert(
                &value.reshaped(mapping.with_parts(fields, mapping.rest.clone())),
                &Type::map(element.clone()),
            );
        }
        let fields = &mapping.fields;
        let known = fields
            .iter()
            .map(|field| (step_for(&field.name), field.value.clone()))
            .collect();
        let parts = Parts {
            known,
            rest: mapping.rest.clone(),
        };
        let (element_type, parts) = self.collect(value, parts, &Type::map(element.clone()))?;
        let fields = fields
            .iter()
            .zip(parts.known)
            .map(|(field, (_, value))| field.with_value(value))
            .collect();
        Ok(value.reshaped(Mapping::shape(
            MappingKinds::MAP,
            element_type,
            fields,
            parts.rest,
        )))
    }

    /// Brings the parts of `source` to the one element type of the collection `target`.
    fn collect(
        &mut self,
        source: &Value,
        mut parts: Parts,
        target: &Type,
    ) -> Converted<(Type, Parts)> {
        let wanted = target.element().unwrap_or(&Type::Dynamic);
        // The type of a tuple or object is as large as the value, and only an `any` needs it.
        let needs_type = wanted.has_dynamic() || is_collection(source);
        let source_type = if needs_type {
            source.clone().not_null().ty()
        } else {
            Type::Unknown
        };
        if let Some(declared) = source_type.element() {
            check_conversion(declared, wanted).map_err(|it| it.under(Step::Each))?;
        }
        if parts.values().next().is_none() {
            let element = match (wanted, source_type.element()) {
                (Type::Dynamic, Some(declared)) => declared.clone(),
                (Type::Dynamic, None) if source_type.has_unknown() => Type::Unknown,
                _ => wanted.without_optional(),
            };
            return Ok((element, parts));
        }
        if !wanted.has_dynamic() {
            self.convert_parts(&mut parts, wanted)?;
            return Ok((wanted.without_optional(), parts));
        }
        match source_type {
            Type::Tuple(_) | Type::Object(_)
                if !source_type.has_unknown() || self.subject == Subject::Sample =>
            {
                self.collect_structure(&source_type, parts, target)
            }
            Type::List(declared) | Type::Set(declared) | Type::Map(declared) => {
                self.convert_parts(&mut parts, wanted)?;
                // Without elements, only a plain `any` takes the type from the source.
                let is_filled = !parts.known.is_empty()
                    || parts.rest.as_ref().is_some_and(|rest| rest.at_least_one);
                let element = match parts.values().next() {
                    _ if matches!(wanted, Type::Dynamic) => (*declared).clone(),
                    Some(first) if is_filled && parts.values().all(|it| it.ty() == first.ty()) => {
                        first.ty()
                    }
                    _ => wanted.of_any_value(),
                };
                Ok((element, parts))
            }
            _ => self.collect_uncertain(source, parts, target),
        }
    }

    /// Terraform's own steps, for a tuple or an object whose parts are all there.
    fn collect_structure(
        &mut self,
        source: &Type,
        mut parts: Parts,
        target: &Type,
    ) -> Converted<(Type, Parts)> {
        let element = element_for(source, target.element().unwrap_or(&Type::Dynamic))?;
        self.convert_parts(&mut parts, &element)?;
        let no_common_type = |parts: &Parts| {
            Mismatch::between(
                parts
                    .known
                    .iter()
                    .map(|(step, it)| (Path(vec![step.clone()]), it.ty()))
                    .collect(),
            )
        };
        // What an `any` inside the element type left open, lists unify, maps mostly do, and sets do not.
        let unifies_again = match target {
            Type::List(_) => true,
            Type::Map(_) => element.element().is_some() || matches!(element, Type::Object(_)),
            _ => false,
        };
        if unifies_again {
            let common = unify(&parts.values().map(Value::ty).collect::<Vec<_>>());
            let common = common.ok_or_else(|| no_common_type(&parts))?;
            self.convert_parts(&mut parts, &common)?;
        }
        let types: Vec<Type> = parts
            .values()
            .map(Value::ty)
            .filter(|ty| *ty != Type::Dynamic)
            .collect();
        if types.iter().any(Type::has_unknown) {
            return Ok((Type::Unknown, parts));
        }
        let element = types.first().cloned().unwrap_or(Type::Dynamic);
        if types.iter().any(|ty| *ty != element) {
            return Err(no_common_type(&parts));
        }
        self.convert_parts(&mut parts, &element)?;
        Ok((element, parts))
    }

    /// The parts or their types depend on the input: samples decide the verdict, and the result allows for all.
    fn collect_uncertain(
        &mut self,
        source: &Value,
        mut parts: Parts,
        target: &Type,
    ) -> Converted<(Type, Parts)> {
        let wanted = target.element().unwrap_or(&Type::Dynamic);
        self.convert_parts(&mut parts, wanted)?;
        let is_filled = !parts.known.is_empty()
            && source.as_mapping().is_none_or(Mapping::is_surely_filled)
            || parts.rest.as_ref().is_some_and(|rest| rest.at_least_one);
        let Some(pool) = join_all(parts.values()) else {
            return Ok((Type::Unknown, parts));
        };
        if !pool.has_exact_type() {
            let losses = self.sampled_losses(source, &parts, target)?;
            let changed_by = self.absorb(losses);
            parts
                .known
                .iter_mut()
                .for_each(|(_, value)| *value = adapt(value, &pool, changed_by));
            parts.rest = parts
                .rest
                .map(|rest| rest.map(|value| adapt(value, &pool, changed_by)));
        }
        let element = if is_filled && pool.has_exact_type() {
            pool.ty()
        } else {
            wanted.of_any_value()
        };
        Ok((element, parts))
    }

    /// What unifying the converted `parts` of `source` loses in a sample.
    fn sampled_losses(&self, source: &Value, parts: &Parts, target: &Type) -> Converted<Vec<Loss>> {
        // A sample has one element for each part, and one alone has nothing to clash with.
        if parts.values().nth(1).is_none() {
            return Ok(Vec::new());
        }
        let unify_only = target.map_parts(|_| Type::Dynamic);
        let mut values = parts.values();
        let converted = source.map_parts(|part| values.next().unwrap_or(part).clone());
        let losses = probe(&[converted.not_null()], |samples| {
            let mut sampler = Converter::sampling(self.site);
            sampler.convert(&samples[0], &unify_only)?;
            Ok(sampler.losses)
        })?;
        Ok(losses.unwrap_or_default())
    }

    /// Keeps the losses that a sample showed. Returns what to leave on the parts that may have become strings.
    pub(crate) fn absorb(&mut self, losses: Vec<Loss>) -> Origin {
        let stringifies = losses
            .iter()
            .any(|loss| matches!(loss.kind, LossKind::Stringified));
        for mut loss in losses {
            loss.path.0.splice(0..0, self.path.iter().cloned());
            self.losses.push(loss);
        }
        if stringifies { self.site } else { Origin::NONE }
    }

    fn convert_parts(&mut self, parts: &mut Parts, target: &Type) -> Converted<()> {
        for (step, value) in &mut parts.known {
            *value = self.convert_part(step.clone(), value, target)?;
        }
        if let Some(rest) = &mut parts.rest {
            let certainty = if rest.at_least_one && parts.known.is_empty() {
                Certainty::Always
            } else {
                Certainty::UnlessEmpty
            };
            rest.value = self
                .convert_part(Step::Each, &rest.value, target)
                .map_err(|it| it.at_most(certainty))?;
        }
        Ok(())
    }

    fn fit_tuple(&mut self, value: &Value, sequence: &Sequence, elements: &[Type]) -> Converted {
        if sequence.min_len() > elements.len()
            || sequence.known_len().is_some_and(|len| len < elements.len())
        {
            return Err(Mismatch::new(MismatchKind::TupleLength {
                found: sequence.min_len(),
                wanted: elements.len(),
            }));
        }
        let sources = sequence
            .items
            .iter()
            .chain(sequence.rest.iter().map(|rest| &rest.value).cycle());
        let items = sources
            .zip(elements)
            .enumerate()
            .map(|(at, (item, ty))| self.convert_part(Step::Index(at), item, ty));
        Ok(value.reshaped(Value::tuple(items.collect::<Converted<_>>()?).shape))
    }

    fn fit_object(
        &mut self,
        value: &Value,
        mapping: &Mapping,
        attributes: &Members<Attribute>,
        target: &Type,
    ) -> Converted {
        if mapping.kinds == MappingKinds::MAP {
            check_conversion(mapping.ty(), target)?;
        }
        let mut fields = Vec::with_capacity(attributes.len());
        for attribute in attributes.iter() {
            let given = mapping.field(&attribute.name);
            let converted = match given
                .map(|field| &field.value)
                .or(mapping.rest.as_ref().map(|rest| &rest.value))
            {
                Some(part) if given.is_some_and(Field::is_sure) || !attribute.is_optional() => {
                    self.convert_part(Step::Key(attribute.name.clone()), part, &attribute.ty)?
                }
                Some(part) => convert(part, &attribute.ty).map_or_else(
                    |_| Value::of_type(&attribute.ty, Reason::Computed),
                    |it| join(&it, &attribute.omitted()),
                ),
                None if attribute.is_optional() => attribute.omitted(),
                None => {
                    let (name, found) = (attribute.name.clone(), value.clone());
                    return Err(Mismatch::new(MismatchKind::MissingAttribute {
                        name,
                        found,
                    }));
                }
            };
            fields.push(attribute.field(converted));
        }
        if self.site.is_some() {
            for field in mapping
                .fields
                .iter()
                .filter(|field| attributes.named(&field.name).is_none())
            {
                self.record(
                    LossKind::Dropped {
                        name: field.name.clone(),
                        key: field.origin,
                        target: target.clone(),
                    },
                    value,
                );
            }
        }
        Ok(value.reshaped(Value::object(fields).shape))
    }
}

/// Whether it is surely a list, set or map.
fn is_collection(value: &Value) -> bool {
    value
        .as_sequence()
        .is_some_and(|it| it.kinds.is_collection())
        || value
            .as_mapping()
            .is_some_and(|it| it.kinds == MappingKinds::MAP)
}

fn has_type(value: &Value, target: &Type) -> bool {
    value.has_exact_type()
        && value.holds(Holds::DYNAMIC).is_empty()
        && !target.has_optional()
        && is_collection(value) == target.element().is_some()
        && value.ty() == *target
}

/// Whether converting would give the very same bool, number or string.
fn is_primitive_of(value: &Value, target: &Type) -> bool {
    value.nullness != Nullness::Untyped
        && value.holds(Holds::DYNAMIC).is_empty()
        && matches!(
            (&value.shape, target),
            (Shape::Bool(_), Type::Bool)
                | (Shape::Number(_), Type::Number)
                | (Shape::String(_), Type::String)
        )
}

/// Whether a value that failed to convert would pass when it is null.
fn null_escapes(value: &Value, target: &Type) -> bool {
    match value.nullness {
        Nullness::Never => false,
        Nullness::Allowed => value.members().iter().any(|member| {
            check_conversion(&member.ty(), target).is_ok() && !classes_differ(member, target)
        }),
        Nullness::Untyped => true,
    }
}

fn classes_differ(value: &Value, target: &Type) -> bool {
    value
        .class()
        .zip(target.class())
        .is_some_and(|(a, b)| a != b && !(a.is_primitive() && b.is_primitive()))
}
