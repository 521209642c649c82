//! Whether the new outputs have the types that callers of the old ones rely on.
//!
//! A value may stand for more than can really happen, so only types that surely differ count as breaking.

use tflint_types::{
    Field, Mapping, MappingKinds, Marks, Presence, Reason, Sequence, SequenceKinds, Shape, Step,
    Type, Value,
};

use crate::change::Verdict::{Breaking, Compatible, NotCompared};
use crate::change::{Change, Kind, Recorder, Subject};
use crate::interface::{Interface, Output, pair_up};

pub fn compare(old: &Interface, new: &Interface, changes: &mut Vec<Change>) {
    for (name, old, new) in pair_up(&old.outputs, &new.outputs) {
        let recorder = &mut Recorder::new(changes, Subject::Output, name);
        match (old, new) {
            (Some(old), Some(new)) => compare_output(recorder, old, new),
            (_, None) => recorder.record(Breaking, Kind::Removed, "removed"),
            (None, Some(_)) => recorder.record(Compatible, Kind::Added, "new"),
        }
    }
}

fn compare_output(recorder: &mut Recorder, old: &Output, new: &Output) {
    match (old.is_ephemeral, new.is_ephemeral) {
        (false, true) => recorder.record(Breaking, Kind::Ephemeral, "now ephemeral"),
        (true, false) => recorder.record(Compatible, Kind::Ephemeral, "no longer ephemeral"),
        _ => {}
    }
    let was_sensitive = old.value.marks.contains(Marks::SENSITIVE);
    let is_newly_declared = new.is_sensitive && !was_sensitive;
    if is_newly_declared {
        recorder.record(Breaking, Kind::Sensitive, "now sensitive");
    }
    let enclosing = if is_newly_declared {
        Enclosing::Secret
    } else {
        Enclosing::Public
    };
    values(recorder, &old.value, &new.value, enclosing);
}

/// What the values around a part are.
#[derive(Clone, Copy, PartialEq)]
enum Enclosing {
    Public,
    /// Sensitive on one side at least, so the part's own marks add nothing and its keys are not printed.
    Secret,
}

fn values(recorder: &mut Recorder, old: &Value, new: &Value, mut enclosing: Enclosing) {
    if enclosing == Enclosing::Public && (old.marks | new.marks).contains(Marks::SECRET) {
        enclosing = Enclosing::Secret;
        if new.marks.contains(Marks::SENSITIVE)
            && !old.marks.contains(Marks::SECRET)
            && !is_unknown(old)
        {
            recorder.record(Breaking, Kind::Sensitive, "now sensitive");
        } else if old.marks.contains(Marks::SENSITIVE)
            && !new.marks.contains(Marks::SECRET)
            && !is_unknown(new)
        {
            recorder.record(Compatible, Kind::Sensitive, "no longer sensitive");
        }
    }
    let (old, new) = (&typed(old), &typed(new));
    let brief = |value: &Value| match enclosing {
        Enclosing::Public => value.brief(),
        Enclosing::Secret => value.clone().sensitive().brief(),
    };
    let change = || format!("from {} to {}", brief(old), brief(new));
    let unknown_side = match (is_unknown(old), is_unknown(new)) {
        (true, true) => Some("its type is unknown on both sides".to_owned()),
        (true, false) => Some(format!("its type was unknown, and is now {}", brief(new))),
        (false, true) => Some(format!("its type was {}, and is now unknown", brief(old))),
        (false, false) => None,
    };
    if let Some(message) = unknown_side {
        return recorder.record(NotCompared, Kind::Type, message);
    }
    if old.is_bare_null() {
        if !new.is_bare_null() {
            recorder.record(
                Compatible,
                Kind::Type,
                format!("was always null, and is now {}", brief(new)),
            );
        }
        return;
    }
    let shared: Vec<(&Value, &Value)> = old
        .members()
        .iter()
        .filter_map(|a| Some((a, new.members().iter().find(|b| may_match(a, b))?)))
        .collect();
    if shared.is_empty() {
        return recorder.record(Breaking, Kind::Type, format!("changed {}", change()));
    }
    if old.members().len().max(new.members().len()) > shared.len()
        || !shared.iter().all(|(a, b)| is_same_kind(a, b))
    {
        recorder.record(
            NotCompared,
            Kind::Type,
            format!("went {}, so it depends on the input", change()),
        );
    }
    for (old, new) in shared {
        match (&old.shape, &new.shape) {
            (Shape::Sequence(old), Shape::Sequence(new)) => {
                sequences(recorder, old, new, enclosing)
            }
            (Shape::Mapping(old), Shape::Mapping(new)) => mappings(recorder, old, new, enclosing),
            _ => {}
        }
    }
}

fn is_unknown(value: &Value) -> bool {
    matches!(
        value.shape,
        Shape::Unknown(_) | Shape::Failed(_) | Shape::Null(Type::Unknown)
    )
}

/// A null that has a type is compared by that type.
fn typed(value: &Value) -> Value {
    match &value.shape {
        Shape::Null(ty) if !value.is_bare_null() => Value::of_type(ty, Reason::Computed),
        _ => value.clone(),
    }
}

fn may_match(old: &Value, new: &Value) -> bool {
    match (&old.shape, &new.shape) {
        (Shape::Sequence(old), Shape::Sequence(new)) => old.kinds.intersects(new.kinds),
        (Shape::Mapping(old), Shape::Mapping(new)) => old.kinds.intersects(new.kinds),
        _ => old.class() == new.class(),
    }
}

fn is_same_kind(old: &Value, new: &Value) -> bool {
    old.as_sequence().map(|it| it.kinds) == new.as_sequence().map(|it| it.kinds)
        && old.as_mapping().map(|it| it.kinds) == new.as_mapping().map(|it| it.kinds)
}

fn sequences(recorder: &mut Recorder, old: &Sequence, new: &Sequence, enclosing: Enclosing) {
    let length = |it: &Sequence| it.known_len().filter(|_| it.kinds == SequenceKinds::TUPLE);
    if let (Some(before), Some(after)) = (length(old), length(new)) {
        if before != after {
            let verdict = if after < before { Breaking } else { Compatible };
            recorder.record(
                verdict,
                Kind::Type,
                format!("the tuple's length changed from {before} to {after}"),
            );
        }
        for (index, (old, new)) in old.items.iter().zip(&new.items).enumerate() {
            recorder.under(Step::Index(index), |it| values(it, old, new, enclosing));
        }
        return;
    }
    if length(old).is_some_and(|length| length > new.min_len()) {
        recorder.record(
            NotCompared,
            Kind::Type,
            "the tuple's length now depends on the input",
        );
    }
    elements(
        recorder,
        element(old.element(), &old.element_type),
        element(new.element(), &new.element_type),
        enclosing,
    );
}

/// Stands for any element of a collection. An empty one still has its declared type.
fn element(found: Option<&Value>, declared: &Type) -> Option<Value> {
    match declared {
        Type::Unknown | Type::Dynamic => found.cloned(),
        _ => Some(
            found
                .cloned()
                .unwrap_or_else(|| Value::of_type(declared, Reason::Computed)),
        ),
    }
}

fn elements(recorder: &mut Recorder, old: Option<Value>, new: Option<Value>, enclosing: Enclosing) {
    if let Some((old, new)) = old.zip(new) {
        recorder.under(Step::Each, |it| values(it, &old, &new, enclosing));
    }
}

fn mappings(recorder: &mut Recorder, old: &Mapping, new: &Mapping, enclosing: Enclosing) {
    // A map's keys are data, and no part of its type.
    if old.kinds == MappingKinds::MAP || new.kinds == MappingKinds::MAP {
        let (old, new) = (
            element(old.element(), &old.element_type),
            element(new.element(), &new.element_type),
        );
        return elements(recorder, old, new, enclosing);
    }
    let step = |field: &Field| match enclosing {
        Enclosing::Secret if field.presence != Presence::Declared => Step::Each,
        _ => Step::Key(field.name.clone()),
    };
    for before in &old.fields {
        recorder.under(step(before), |recorder| match new.field(&before.name) {
            Some(after) => {
                if before.is_sure() && !after.is_sure() {
                    recorder.record(NotCompared, Kind::Removed, "may now be absent");
                }
                values(recorder, &before.value, &after.value, enclosing);
            }
            None if before.is_sure() && new.rest.is_none() => {
                recorder.record(Breaking, Kind::Removed, "removed")
            }
            None if new.rest.is_none() => {
                recorder.record(NotCompared, Kind::Removed, "removed, if it was ever there")
            }
            None => recorder.record(NotCompared, Kind::Removed, "may now be absent"),
        });
    }
    for added in new.fields.iter().filter(|it| old.field(&it.name).is_none()) {
        recorder.under(step(added), |recorder| match &old.rest {
            None => recorder.record(Compatible, Kind::Added, "new"),
            Some(rest) => values(recorder, &rest.value, &added.value, enclosing),
        });
    }
    match (&old.rest, &new.rest) {
        _ if is_open_schema(old) && is_open_schema(new) => {}
        (Some(old), Some(new)) => elements(
            recorder,
            Some(old.value.clone()),
            Some(new.value.clone()),
            enclosing,
        ),
        (Some(_), None) => recorder.record(
            NotCompared,
            Kind::Removed,
            "its keys were not all known, and are now fixed",
        ),
        (None, _) => {}
    }
}

/// A resource or block whose unknown keys only allow for what another release of its provider may add.
fn is_open_schema(mapping: &Mapping) -> bool {
    mapping
        .rest
        .as_ref()
        .is_some_and(|rest| rest.value.is_unknown())
        && mapping
            .fields
            .iter()
            .any(|field| field.presence == Presence::Declared)
}
