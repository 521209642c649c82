//! What a conversion changed, and where in the value.

use std::fmt;

use smol_str::SmolStr;

use crate::display::{is_plain_name, quote};
use crate::ty::Type;
use crate::value::{Origin, Shape, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Key(SmolStr),
    Index(usize),
    /// Any element or key.
    Each,
}

/// The way from a value to one of its parts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path(pub Vec<Step>);

impl Path {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The path without the keys, which are data and may be secret.
    pub fn without_keys(&self) -> Path {
        Path(vec![Step::Each; self.0.len()])
    }
}

/// Written as Terraform would: `.rules[0].port`.
impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|step| match step {
            Step::Key(name) if is_plain_name(name) => write!(f, ".{name}"),
            Step::Key(name) => write!(f, "[{}]", quote(name)),
            Step::Index(index) => write!(f, "[{index}]"),
            Step::Each => write!(f, "[*]"),
        })
    }
}

#[derive(Clone, Debug)]
pub struct Loss {
    pub kind: LossKind,
    pub path: Path,
    /// The part as it was before. For a dropped attribute, the whole object.
    pub value: Value,
}

#[derive(Clone, Debug)]
pub enum LossKind {
    /// A number or a bool became a string.
    Stringified,
    /// A string became a number that is spelt differently, as `"007"` does.
    Parsed,
    /// The object type `target` has no such attribute. `key` is where it is written.
    Dropped {
        name: SmolStr,
        key: Origin,
        target: Type,
    },
    Deduplicated,
    Reordered,
}

impl Value {
    /// Visits each part that a conversion changed.
    pub fn for_each_change<'a>(&'a self, visit: &mut impl FnMut(&'a Value)) {
        if self.changed_by.is_some() {
            visit(self);
        }
        if self.holds_change() {
            self.for_each_part(|part| part.for_each_change(visit));
        }
    }

    pub fn without_changes(&self) -> Value {
        if !self.holds_change() {
            return self.clone();
        }
        Value {
            changed_by: Origin::NONE,
            ..self.map_parts(Value::without_changes)
        }
    }

    /// Forgets changes wherever `constraint` names a type, since converting to it hides or undoes them.
    pub fn without_changes_under(&self, constraint: &Type) -> Value {
        if !self.holds_change() || matches!(constraint, Type::Dynamic) {
            return self.clone();
        }
        match (&self.shape, constraint, constraint.element()) {
            (Shape::Mapping(mapping), Type::Object(attributes), _) if constraint.has_dynamic() => {
                let fields = mapping.fields.iter().map(|field| {
                    field.with_value(match attributes.named(&field.name) {
                        Some(attribute) => field.value.without_changes_under(&attribute.ty),
                        None => field.value.without_changes(),
                    })
                });
                let rest = mapping
                    .rest
                    .as_ref()
                    .map(|rest| rest.map(Value::without_changes));
                self.reshaped(mapping.with_parts(fields.collect(), rest))
            }
            (Shape::Sequence(_) | Shape::Mapping(_), _, Some(element)) if element.has_dynamic() => {
                self.map_parts(|part| part.without_changes_under(element))
            }
            _ => self.without_changes(),
        }
    }
}
