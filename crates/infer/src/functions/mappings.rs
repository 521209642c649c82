//! Functions on maps and objects.

use std::collections::BTreeMap;

use smol_str::SmolStr;
use tflint_types::{
    Class, Converter, Field, Mapping, MappingKinds, Reason, Rest, Sequence, SequenceKinds, Shape,
    Text, Type, Value, convert, join,
};

use super::{Call, Outcome, Refusal, derived_from, marked_by, refuse};
use crate::eval::Evaluator;
use crate::event::Evidence;
use crate::problem::{Expected, Fault, Problem};

pub(super) fn length(evaluator: &mut Evaluator, call: &Call) -> Outcome {
    let value = &call.arguments[0];
    evaluator.risk_if(value.class().is_none());
    let known = match &value.shape {
        Shape::Sequence(sequence) => sequence.known_len(),
        Shape::Mapping(mapping) => mapping.known_len(),
        Shape::String(Text::Known(text)) => Some(tflint_builtins::character_count(text)),
        _ if value
            .members()
            .iter()
            .all(|it| matches!(it.class(), Some(Class::Bool | Class::Number))) =>
        {
            return Err(Refusal {
                argument: Some(0),
                fault: Fault::Kind(Expected::CollectionOrString),
            });
        }
        _ => None,
    };
    marked_by(Shape::Number(known.map(|len| (len as i64).into())), call)
}

/// A list for a map and a tuple for an object, with one element for each key.
fn in_key_order(
    mapping: &Mapping,
    element_type: Type,
    of_field: impl Fn(&Field) -> Value,
    any: Option<Value>,
) -> Shape {
    let mut kinds = SequenceKinds::empty();
    kinds.set(
        SequenceKinds::LIST,
        mapping.kinds.contains(MappingKinds::MAP),
    );
    kinds.set(
        SequenceKinds::TUPLE,
        mapping.kinds.contains(MappingKinds::OBJECT),
    );
    if mapping.has_known_keys() {
        return Sequence::shape(
            kinds,
            element_type,
            mapping.fields.iter().map(of_field).collect(),
            None,
        );
    }
    Sequence::shape(
        kinds,
        element_type,
        Vec::new(),
        any.map(|value| Rest {
            value,
            at_least_one: mapping.is_surely_filled(),
        }),
    )
}

pub(super) fn keys(_: &mut Evaluator, call: &Call) -> Outcome {
    let name = |field: &Field| Value::string(field.name.clone());
    marked_by(
        in_key_order(
            call.mapping(0)?,
            Type::String,
            name,
            Some(Value::some_string()),
        ),
        call,
    )
}

pub(super) fn values(_: &mut Evaluator, call: &Call) -> Outcome {
    let mapping = call.mapping(0)?;
    let any = if mapping.has_known_keys() {
        None
    } else {
        mapping.element().cloned()
    };
    marked_by(
        in_key_order(
            mapping,
            mapping.element_type.clone(),
            |field| field.value.clone(),
            any,
        ),
        call,
    )
}

pub(super) fn lookup(evaluator: &mut Evaluator, call: &Call) -> Outcome {
    let (mapping, key) = (call.mapping(0)?, call.arguments[1].as_str());
    let field = key.and_then(|key| mapping.field(key));
    let found = match key {
        Some(_) => field
            .map(|field| &field.value)
            .or(mapping.rest.as_ref().map(|rest| &rest.value)),
        None => mapping.element(),
    };
    let is_there = field.is_some_and(Field::is_sure);
    let marked = |value: Value| {
        Ok(value
            .marked_like(&call.arguments[0])
            .marked_like(&call.arguments[1]))
    };
    let missing = |name: &SmolStr| Problem::Attribute {
        base: call.arguments[0].clone(),
        name: name.clone(),
    };
    let Some(default) = call.arguments.get(2) else {
        evaluator.risk_if(!is_there);
        return match (found, key) {
            (Some(value), _) => marked(value.clone()),
            (None, Some(name)) if !call.arguments[1].holds_secret() => {
                Ok(evaluator.fail(call.id, missing(name)))
            }
            (None, Some(_)) => refuse(1, "there is no such key"),
            (None, None) => Ok(Value::unknown(Reason::Computed)),
        };
    };
    let mut converter = Converter::at(evaluator.origin(call.id));
    let default = lookup_default(evaluator, mapping, default, &mut converter)?;
    match found {
        Some(value) if is_there && call.arguments[2].is_null() => marked(value.clone()),
        Some(value) if is_there => {
            marked(evaluator.note_bypass(call.id, "lookup", value.clone(), call.written_at(2)))
        }
        _ => {
            evaluator.note_losses(call.id, converter.losses, || call.cause());
            if let Some(hidden) = key
                .filter(|_| found.is_none() && !call.arguments[1].holds_secret())
                .map(missing)
                .filter(crate::eval::is_slip)
            {
                let problem = Problem::Masked {
                    function: "lookup".into(),
                    hidden: Box::new(hidden),
                };
                evaluator.raise(call.id, problem, Evidence::NeverWorks);
            }
            marked(found.map_or_else(|| default.clone(), |value| join(value, &default)))
        }
    }
}

/// A map converts the default to its element type, even when the key is there. An object does not.
fn lookup_default(
    evaluator: &mut Evaluator,
    mapping: &Mapping,
    default: &Value,
    converter: &mut Converter,
) -> Result<Value, Refusal> {
    if mapping.kinds == MappingKinds::OBJECT {
        return Ok(default.clone());
    }
    evaluator.risk_if(
        !default.is_wholly_known() && default.ty() != mapping.element_type
            || mapping.element_type.has_unknown(),
    );
    if mapping.kinds == MappingKinds::MAP && mapping.element_type != Type::Unknown {
        let converted = converter.convert(default, &mapping.element_type);
        return converted.map_err(|mismatch| Refusal {
            argument: Some(2),
            fault: Fault::Mismatch(mismatch),
        });
    }
    let element_type = mapping
        .element()
        .map_or(Type::Dynamic, |element| element.clone().not_null().ty());
    Ok(convert(default, &element_type)
        .map_or_else(|_| default.clone(), |converted| join(default, &converted)))
}

pub(super) fn zip_map(_: &mut Evaluator, call: &Call) -> Outcome {
    let (keys, values) = (call.sequence(0)?, call.sequence(1)?);
    if keys
        .known_len()
        .zip(values.known_len())
        .is_some_and(|(a, b)| a != b)
    {
        return refuse(1, "there must be as many values as keys");
    }
    if keys.items.iter().any(Value::is_null) {
        return refuse(0, "one of its elements is null");
    }
    let mut kinds = MappingKinds::empty();
    kinds.set(
        MappingKinds::MAP,
        values.kinds.contains(SequenceKinds::LIST),
    );
    kinds.set(
        MappingKinds::OBJECT,
        values.kinds.contains(SequenceKinds::TUPLE),
    );
    let names = keys
        .items
        .iter()
        .map(Value::as_str)
        .collect::<Option<Vec<_>>>()
        .filter(|_| keys.rest.is_none());
    let (fields, rest) = match names {
        Some(names) => {
            let sources = values
                .items
                .iter()
                .chain(values.rest.iter().map(|rest| &rest.value).cycle());
            let by_name: BTreeMap<&SmolStr, &Value> = names.into_iter().zip(sources).collect();
            (
                by_name
                    .into_iter()
                    .map(|(name, value)| Field::new(name.clone(), value.clone()))
                    .collect(),
                None,
            )
        }
        None => (Vec::new(), values.as_rest()),
    };
    let result = Value::from(Mapping::shape(
        kinds,
        values.element_type.clone(),
        fields,
        rest,
    ));
    let keys = &call.arguments[0];
    marked_by(result.revealing(keys).with_marks(keys.deep_marks()), call)
}

pub(super) fn transpose(_: &mut Evaluator, call: &Call) -> Outcome {
    if !call.arguments[0].is_wholly_known() {
        let keys = Value::list_of(Rest {
            value: Value::some_string(),
            at_least_one: true,
        });
        return derived_from(Value::map_of(Rest::any_number_of(keys)), call);
    }
    let mut keys_by_value = BTreeMap::<SmolStr, Vec<Value>>::new();
    for field in &call.mapping(0)?.fields {
        let Some(list) = field.value.as_sequence() else {
            return refuse(0, "one of its lists is null");
        };
        for item in &list.items {
            let Some(text) = item.as_str() else {
                return refuse(0, "one of its lists holds a null");
            };
            keys_by_value
                .entry(text.clone())
                .or_default()
                .push(Value::string(field.name.clone()));
        }
    }
    let fields = keys_by_value
        .into_iter()
        .map(|(name, keys)| Field::new(name, Value::list(Type::String, keys)));
    derived_from(Value::map(Type::list(Type::String), fields.collect()), call)
}
