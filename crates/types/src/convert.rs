//! Converts a value to a type, and says what that changed.

mod collection;

use crate::facts::Holds;
use crate::join::{join, join_all};
use crate::loss::{Loss, LossKind, Path, Step};
use crate::mapping::{Field, Mapping, MappingKinds};
use crate::mismatch::{Certainty, Mismatch, MismatchKind};
use crate::number::Number;
use crate::sequence::{Sequence, SequenceKinds};
use crate::ty::{Attribute, Members, Type};
use crate::unify::{Few, check_conversion, fill_dynamic};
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
