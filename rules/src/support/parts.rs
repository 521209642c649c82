//! The part of a large value that a finding is about.

use tflint_types::{MappingKinds, Path, SequenceKinds, Shape, Step, Value, may_share_type};

/// A type that is no longer than this is shown whole.
const MAX_WHOLE_CHARACTERS: usize = 48;

pub(crate) fn part_of<'v>(value: &'v Value, path: &Path) -> Option<&'v Value> {
    path.0
        .iter()
        .try_fold(value, |value, step| match (&value.shape, step) {
            (Shape::Sequence(sequence), Step::Index(index)) => sequence.items.get(*index),
            (Shape::Sequence(sequence), Step::Each) => sequence.element(),
            (Shape::Mapping(mapping), Step::Key(name)) => {
                mapping.field(name).map(|field| &field.value)
            }
            (Shape::Mapping(mapping), Step::Each) => mapping.element(),
            _ => None,
        })
}

/// The value's type if that is short, else that of its part at `path`: "an object, with number at `.port`".
pub(crate) fn label_at(value: &Value, path: &Path) -> String {
    let whole = value.brief();
    let is_short = whole.chars().count() <= MAX_WHOLE_CHARACTERS;
    if is_short || path.is_empty() || value.holds_secret() {
        return whole;
    }
    match part_of(value, path) {
        Some(part) => format!(
            "{}, with {} at `{}`",
            value.noun(),
            part.brief(),
            end_of(path)
        ),
        None => value.noun(),
    }
}

/// The message has the whole path.
fn end_of(path: &Path) -> String {
    let whole = path.to_string();
    match &path.0[..] {
        [_, .., last] if whole.chars().count() > MAX_WHOLE_CHARACTERS => {
            format!("[...]{}", Path(vec![last.clone()]))
        }
        _ => whole,
    }
}

/// The way to the innermost part that keeps two values of one kind from having one type. One of them may lack it.
pub(crate) fn first_difference(left: &Value, right: &Value) -> Path {
    let mut path = Path::default();
    let mut pair = Some((left, right));
    while let Some((step, parts)) = pair.and_then(|(left, right)| differing_step(left, right)) {
        path.0.push(step);
        pair = parts;
    }
    path
}

type Pair<'v> = (&'v Value, &'v Value);

fn differing_step<'v>(left: &'v Value, right: &'v Value) -> Option<(Step, Option<Pair<'v>>)> {
    let steps: Vec<Step> = match (&left.shape, &right.shape) {
        (Shape::Sequence(left), Shape::Sequence(right)) if left.kinds == right.kinds => {
            match left.kinds {
                SequenceKinds::TUPLE => (0..left.items.len().max(right.items.len()))
                    .map(Step::Index)
                    .collect(),
                _ => vec![Step::Each],
            }
        }
        (Shape::Mapping(left), Shape::Mapping(right)) if left.kinds == right.kinds => {
            match left.kinds {
                MappingKinds::OBJECT => {
                    let fields = left.fields.iter().chain(&right.fields);
                    fields.map(|field| Step::Key(field.name.clone())).collect()
                }
                _ => vec![Step::Each],
            }
        }
        _ => return None,
    };
    steps.into_iter().find_map(|step| {
        let path = Path(vec![step.clone()]);
        match (part_of(left, &path), part_of(right, &path)) {
            (Some(left), Some(right)) => {
                (!may_share_type(left, right)).then_some((step, Some((left, right))))
            }
            _ => (step != Step::Each).then_some((step, None)),
        }
    })
}
