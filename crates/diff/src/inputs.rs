//! Whether the new variables accept, and keep, every value that the old ones did.

use tflint_types::{Attribute, Members, Requirement, Step, Type, Value, convert, equals, unify};

use crate::change::Verdict::{Breaking, Compatible, NotCompared};
use crate::change::{Change, Kind, Recorder, Subject};
use crate::interface::{Input, Interface, pair_up};

pub fn compare(old: &Interface, new: &Interface, changes: &mut Vec<Change>) {
    for (name, old, new) in pair_up(&old.inputs, &new.inputs) {
        let recorder = &mut Recorder::new(changes, Subject::Input, name);
        match (old, new) {
            (Some(old), Some(new)) => compare_input(recorder, old, new),
            (_, None) => recorder.record(Breaking, Kind::Removed, "removed"),
            (None, Some(Input { default: None, .. })) => {
                recorder.record(Breaking, Kind::Added, "new and required")
            }
            (None, Some(_)) => recorder.record(Compatible, Kind::Added, "new and optional"),
        }
    }
}

fn compare_input(recorder: &mut Recorder, old: &Input, new: &Input) {
    let comparison = Comparison {
        is_sensitive: old.is_secret() || new.is_secret(),
        is_element: false,
    };
    match (&old.default, &new.default) {
        (Some(_), None) => recorder.record(
            Breaking,
            Kind::Required,
            "now required, since its default was removed",
        ),
        (None, Some(_)) => recorder.record(Compatible, Kind::Optional, "now optional"),
        (Some(before), Some(after)) => {
            comparison.defaults(recorder, before, after, &new.constraint)
        }
        (None, None) => {}
    }
    comparison.types(recorder, &old.constraint, &new.constraint);
    match (old.is_nullable, new.is_nullable, &new.default) {
        (true, false, None) => recorder.record(Breaking, Kind::Nullable, "no longer accepts null"),
        (true, false, Some(_)) => {
            recorder.record(Compatible, Kind::Nullable, "null now selects the default")
        }
        (false, true, _) if old.default.is_some() => {
            recorder.record(
                Compatible,
                Kind::Nullable,
                "null no longer selects the default",
            );
        }
        (false, true, _) => recorder.record(Compatible, Kind::Nullable, "now accepts null"),
        _ => {}
    }
    match (old.is_sensitive, new.is_sensitive) {
        (false, true) => recorder.record(Compatible, Kind::Sensitive, "now sensitive"),
        (true, false) => recorder.record(Compatible, Kind::Sensitive, "no longer sensitive"),
        _ => {}
    }
    match (old.is_ephemeral, new.is_ephemeral) {
        (false, true) => {
            recorder.record(Compatible, Kind::Ephemeral, "now accepts ephemeral values")
        }
        (true, false) => recorder.record(
            Breaking,
            Kind::Ephemeral,
            "no longer accepts ephemeral values",
        ),
        _ => {}
    }
    if !new.conditions.is_subset(&old.conditions) {
        recorder.record(
            NotCompared,
            Kind::Validation,
            "a new or changed validation may reject more values",
        );
    } else if new.conditions != old.conditions {
        recorder.record(Compatible, Kind::Validation, "a validation was removed");
    }
}

#[derive(Clone, Copy)]
struct Comparison {
    is_sensitive: bool,
    /// Inside a collection, where all the values of an `any` must have one type.
    is_element: bool,
}

impl Comparison {
    fn types(self, recorder: &mut Recorder, old: &Type, new: &Type) {
        let change = || format!("from {} to {}", old.brief(), new.brief());
        let wider = |recorder: &mut Recorder| {
            recorder.record(Compatible, Kind::Type, format!("widened {}", change()))
        };
        let breaks = |recorder: &mut Recorder, effect: &str| {
            recorder.record(
                Breaking,
                Kind::Type,
                format!("changed {}, which {effect}", change()),
            );
        };
        let inner = Comparison {
            is_element: true,
            ..self
        };
        let elements = |recorder: &mut Recorder, old, new| {
            recorder.under(Step::Each, |it| inner.types(it, old, new))
        };
        match (old, new) {
            (Type::Unknown, _) | (_, Type::Unknown) => {
                recorder.record(NotCompared, Kind::Type, "its type constraint is not valid");
            }
            (Type::Dynamic, Type::Dynamic) => {}
            _ if old.is_primitive() && old == new => {}
            (_, Type::Dynamic) if self.is_element && old.has_optional() => {
                breaks(recorder, "needs the same attributes in every element");
            }
            (_, Type::Dynamic) | (Type::Bool | Type::Number, Type::String) => wider(recorder),
            (Type::List(old), Type::List(new))
            | (Type::Set(old), Type::Set(new))
            | (Type::Map(old), Type::Map(new)) => {
                elements(recorder, old, new);
            }
            (Type::Set(old), Type::List(new)) => {
                wider(recorder);
                elements(recorder, old, new);
            }
            (Type::List(_) | Type::Tuple(_), Type::Set(_)) => {
                breaks(recorder, "drops duplicates and order")
            }
            (Type::Map(_), Type::Object(_)) => breaks(recorder, "discards other keys"),
            (Type::Tuple(old), Type::Tuple(new)) if old.len() == new.len() => {
                for (index, (old, new)) in old.iter().zip(new.iter()).enumerate() {
                    recorder.under(Step::Index(index), |it| self.types(it, old, new));
                }
            }
            (Type::Object(old), Type::Object(new)) => self.attributes(recorder, old, new),
            (Type::Tuple(_), Type::List(element)) | (Type::Object(_), Type::Map(element)) => {
                let parts = parts_of(old);
                if **element == Type::Dynamic && !share_a_type(&parts) {
                    return breaks(recorder, "needs one type for all its elements");
                }
                wider(recorder);
                for (step, part) in parts.into_iter().filter(|_| **element != Type::Dynamic) {
                    recorder.under(step, |it| inner.types(it, part, element));
                }
            }
            (Type::Dynamic, _)
            | (Type::String, Type::Bool | Type::Number)
            | (Type::List(_), Type::Tuple(_)) => {
                recorder.record(Breaking, Kind::Type, format!("narrowed {}", change()));
            }
            _ => recorder.record(Breaking, Kind::Type, format!("changed {}", change())),
        }
    }

    fn attributes(
        self,
        recorder: &mut Recorder,
        old: &Members<Attribute>,
        new: &Members<Attribute>,
    ) {
        for before in old.iter() {
            recorder.under(Step::Key(before.name.clone()), |recorder| {
                match new.named(&before.name) {
                    Some(after) => self.attribute(recorder, before, after),
                    None => recorder.record(
                        Breaking,
                        Kind::Removed,
                        "removed, so Terraform now discards it",
                    ),
                }
            });
        }
        for added in new.iter().filter(|it| old.named(&it.name).is_none()) {
            recorder.under(Step::Key(added.name.clone()), |recorder| {
                match added.is_optional() {
                    true => recorder.record(Compatible, Kind::Added, "new and optional"),
                    false => recorder.record(Breaking, Kind::Added, "new and required"),
                }
            });
        }
    }

    fn attribute(self, recorder: &mut Recorder, old: &Attribute, new: &Attribute) {
        let default = |attribute: &Attribute| match &attribute.requirement {
            Requirement::Required => None,
            Requirement::Optional => Some(Value::bare_null()),
            Requirement::Defaulted(value) => Some(value.with_defaults(&attribute.ty)),
        };
        match (default(old), default(new)) {
            (Some(_), None) => recorder.record(Breaking, Kind::Required, "no longer optional"),
            (None, Some(_)) => recorder.record(Compatible, Kind::Optional, "now optional"),
            (Some(before), Some(after)) => self.defaults(recorder, &before, &after, &new.ty),
            (None, None) => {}
        }
        self.types(recorder, &old.ty, &new.ty);
    }

    /// The old default goes through the new constraint first, so that a change of type alone is not told twice.
    fn defaults(self, recorder: &mut Recorder, old: &Value, new: &Value, constraint: &Type) {
        let converted = |value: &Value| convert(&value.with_defaults(constraint), constraint).ok();
        let is_equal = converted(old)
            .zip(converted(new))
            .is_some_and(|(old, new)| equals(&old, &new) == Some(true));
        let is_spelt_alike = old.literal().is_some() && old.literal() == new.literal();
        if is_equal || is_spelt_alike || !old.is_wholly_known() || !new.is_wholly_known() {
            return;
        }
        let message = match old.brief_literal().zip(new.brief_literal()) {
            Some((old, new)) if !self.is_sensitive && old != new => {
                format!("default changed from {old} to {new}")
            }
            _ => "default changed".to_owned(),
        };
        recorder.record(Compatible, Kind::Default, message);
    }
}

fn parts_of(structure: &Type) -> Vec<(Step, &Type)> {
    match structure {
        Type::Tuple(elements) => elements
            .iter()
            .enumerate()
            .map(|(index, ty)| (Step::Index(index), ty))
            .collect(),
        Type::Object(attributes) => attributes
            .iter()
            .map(|it| (Step::Key(it.name.clone()), &it.ty))
            .collect(),
        _ => Vec::new(),
    }
}

/// Whether values of these types always fit in one collection of `any`.
fn share_a_type(parts: &[(Step, &Type)]) -> bool {
    let types: Vec<Type> = parts.iter().map(|(_, ty)| (*ty).clone()).collect();
    types.len() < 2
        || (!types.iter().any(|ty| ty.has_dynamic() || ty.has_optional())
            && unify(&types).is_some())
}
