//! The JSON notation of `terraform output -json`.

use serde_json::{Value as Json, json};

use crate::ty::{Attribute, Requirement, Type};
use crate::value::{Shape, Text, Value};

impl Type {
    /// An unknown type is written `"dynamic"`.
    pub fn to_json(&self) -> Json {
        match self {
            Type::Unknown | Type::Dynamic => json!("dynamic"),
            Type::Bool => json!("bool"),
            Type::Number => json!("number"),
            Type::String => json!("string"),
            Type::List(element) => json!(["list", element.to_json()]),
            Type::Set(element) => json!(["set", element.to_json()]),
            Type::Map(element) => json!(["map", element.to_json()]),
            Type::Tuple(elements) => json!([
                "tuple",
                elements.iter().map(Type::to_json).collect::<Json>()
            ]),
            Type::Object(attributes) => {
                json!([
                    "object",
                    attributes
                        .iter()
                        .map(|it| (it.name.as_str(), it.ty.to_json()))
                        .collect::<Json>()
                ])
            }
        }
    }

    pub fn from_json(json: &Json) -> Option<Type> {
        Some(match (json.as_str(), json.as_array().map(Vec::as_slice)) {
            (Some("dynamic"), _) => Type::Dynamic,
            (Some("bool"), _) => Type::Bool,
            (Some("number"), _) => Type::Number,
            (Some("string"), _) => Type::String,
            (_, Some([kind, parts, optional @ ..])) => match kind.as_str()? {
                "list" => Type::list(Type::from_json(parts)?),
                "set" => Type::set(Type::from_json(parts)?),
                "map" => Type::map(Type::from_json(parts)?),
                "tuple" => Type::tuple(
                    parts
                        .as_array()?
                        .iter()
                        .map(Type::from_json)
                        .collect::<Option<Vec<_>>>()?,
                ),
                "object" => {
                    let optional = optional.first().and_then(Json::as_array);
                    let attribute = |(name, ty): (&String, &Json)| {
                        let mut attribute = Attribute::required(name, Type::from_json(ty)?);
                        if optional.is_some_and(|names| names.iter().any(|it| it == name)) {
                            attribute.requirement = Requirement::Optional;
                        }
                        Some(attribute)
                    };
                    Type::object(
                        parts
                            .as_object()?
                            .iter()
                            .map(attribute)
                            .collect::<Option<Vec<_>>>()?,
                    )
                }
                _ => return None,
            },
            _ => return None,
        })
    }
}

impl Value {
    /// The value, if it is wholly known, holds no secret, and JSON can say it.
    pub fn to_json(&self) -> Option<Json> {
        if !self.is_wholly_known() || self.holds_secret() {
            return None;
        }
        Some(match &self.shape {
            Shape::Bool(Some(known)) => json!(known),
            Shape::Number(Some(known)) => Json::Number(known.to_string().parse().ok()?),
            Shape::String(Text::Known(text)) => json!(text.as_str()),
            Shape::Sequence(sequence) => sequence
                .items
                .iter()
                .map(Value::to_json)
                .collect::<Option<Json>>()?,
            Shape::Mapping(mapping) => mapping
                .fields
                .iter()
                .map(|it| Some((it.name.as_str(), it.value.to_json()?)))
                .collect::<Option<Json>>()?,
            _ => Json::Null,
        })
    }
}
