//! What a conversion lost, in words.

use tflint_rule_api::{Context, Draft};
use tflint_types::{Loss, LossKind, Marks, Step, Value};

use super::code::origin_of;

pub(crate) fn is_about_sets(losses: &[Loss]) -> bool {
    losses
        .iter()
        .all(|loss| matches!(loss.kind, LossKind::Deduplicated | LossKind::Reordered))
}

/// The gravest loss: a dropped attribute, else the first.
pub(crate) fn worst_loss(losses: &[Loss]) -> Option<&Loss> {
    losses
        .iter()
        .find(|loss| matches!(loss.kind, LossKind::Dropped { .. }))
        .or(losses.first())
}

/// "turns the number at `.port` into a string". `sources` are the values that were converted.
pub(crate) fn describe_losses(losses: &[Loss], sources: &[Value]) -> String {
    let Some(loss) = worst_loss(losses) else {
        return "changes the value".to_owned();
    };
    let is_secret = sources
        .iter()
        .any(|source| source.marks.contains(Marks::SECRET));
    let mut path = if is_secret {
        loss.path.without_keys()
    } else {
        loss.path.clone()
    };
    let text = match &loss.kind {
        LossKind::Dropped { name, .. } => {
            path.0.push(Step::Key(name.clone()));
            format!("drops the attribute `{path}`")
        }
        kind => {
            let what = loss.value.clone().not_null().ty();
            let literal = loss
                .value
                .brief_literal()
                .filter(|_| !is_secret)
                .map(|it| format!(" {it}"))
                .unwrap_or_default();
            let place = if path.is_empty() {
                String::new()
            } else {
                format!(" at `{path}`")
            };
            let result = if matches!(kind, LossKind::Parsed) {
                "a number"
            } else {
                "a string"
            };
            format!("turns the {what}{literal}{place} into {result}")
        }
    };
    match losses.len() {
        1 => text,
        2 => format!("{text}, and changes one more value"),
        count => format!("{text}, and changes {} more values", count - 1),
    }
}

/// Points at where the lost data was written or declared.
pub(crate) fn loss_advice(cx: &Context, draft: Draft, losses: &[Loss]) -> Draft {
    let Some(loss) = worst_loss(losses).filter(|loss| !loss.value.holds_secret()) else {
        return draft;
    };
    let (origin, label) = match &loss.kind {
        LossKind::Dropped { key, .. } => (*key, "this attribute is lost".to_owned()),
        _ => (
            loss.value.origin,
            format!("it starts as {} here", loss.value.noun()),
        ),
    };
    let location = origin_of(cx, origin, draft.location);
    draft.related(location, label)
}
