//! What every rule would say the same way: for which input it fails, and what can tell.

use tflint_infer::{Circumstance, Event, Evidence, Input, InputSource, ObserverKind, Problem};
use tflint_rule_api::{Context, Draft};

/// A finding points at no more inputs, and no more repeats, than this.
const MAX_CAUSES: usize = 3;
const MAX_REPEATS: usize = 8;

pub(crate) fn with_evidence(cx: &Context, event: &Event, mut draft: Draft) -> Draft {
    let written = event
        .inputs
        .iter()
        .filter(|input| input.source != InputSource::Flag);
    for input in written.take(MAX_CAUSES) {
        draft = draft.related(cx.at_site(input.site), describe_input(input));
    }
    let repeated = if event.observer.is_some() {
        "this changes data too"
    } else {
        "this fails too"
    };
    for site in event.repeats.iter().take(MAX_REPEATS) {
        draft = draft.related(cx.at_site(*site), repeated);
    }
    if let Some(observer) = event.observer {
        let text = match observer.kind {
            ObserverKind::Output => "the changed value leaves the module here",
            ObserverKind::Encoder => "the changed value is encoded here",
            ObserverKind::Comparison => "the changed value is compared here",
            ObserverKind::AnyInput | ObserverKind::Argument => {
                "the changed value is passed on here"
            }
            ObserverKind::Position => "the order is relied on here",
        };
        draft = draft.related(cx.at_site(observer.site), text);
    }
    if let Some(template) = &event.template {
        let path = cx.shown_path(&template.path);
        draft.message += &format!(" (in {}, line {})", path.display(), template.line);
    }
    match note_on(event) {
        Some(note) => draft.note(note),
        None => draft,
    }
}

fn note_on(event: &Event) -> Option<String> {
    if event.has_chosen_input() {
        return Some(chosen_input(event));
    }
    let note = match event.evidence {
        Evidence::FailsSometimes(Circumstance::NotNull) => {
            "It fails whenever the values are not null."
        }
        Evidence::FailsSometimes(Circumstance::NotEmpty) => {
            "It fails as soon as the collection is not empty."
        }
        Evidence::FailsSometimes(Circumstance::BothBranchesWork) => {
            "It fails whenever both branches can be evaluated."
        }
        Evidence::FailsSometimes(Circumstance::NoSuchKey) => {
            "It fails unless the map has a key of that name."
        }
        Evidence::FailsSometimes(Circumstance::Reached) => {
            "It fails if the conditions around it let it run."
        }
        Evidence::FailsSometimes(Circumstance::Fallback) => {
            "It fails whenever the fallback is taken."
        }
        Evidence::FailsSometimes(Circumstance::Inputs) if !event.inputs.is_empty() => {
            return Some(format!(
                "It fails when {}.",
                conditions_on(event.inputs.iter())
            ));
        }
        Evidence::FailsWithKnownSchema => {
            "This goes by the schema of a nearby release; `tflint-rs fetch` brings your own."
        }
        Evidence::MayBeInNewerRelease => {
            "A release newer than our schema may have it; `tflint-rs fetch` settles that."
        }
        _ => return None,
    };
    Some(note.to_owned())
}

/// The lines after the first are a tfvars file.
fn chosen_input(event: &Event) -> String {
    let (chosen, kept): (Vec<&Input>, Vec<&Input>) = event
        .inputs
        .iter()
        .partition(|input| input.source == InputSource::Flag);
    let verb = if matches!(event.problem, Problem::Fallback(_)) {
        "happens"
    } else {
        "fails"
    };
    let mut note = format!("It {verb} with this input");
    if !kept.is_empty() {
        note += &format!(", while {}", conditions_on(kept.into_iter()));
    }
    note.push(':');
    for input in chosen {
        let value = input
            .value
            .literal()
            .unwrap_or_else(|| "(sensitive)".to_owned());
        note += &format!("\n  {} = {value}", input.variable);
    }
    note
}

fn describe_input(input: &Input) -> String {
    if input.source == InputSource::Workspace {
        "this names the workspace".to_owned()
    } else if input.value.is_null() {
        format!("var.{} is null here", input.variable)
    } else {
        format!("var.{} is {} here", input.variable, input.value.noun())
    }
}

fn conditions_on<'a>(inputs: impl Iterator<Item = &'a Input>) -> String {
    let mut conditions = Vec::new();
    let mut kept = Vec::new();
    for input in inputs.take(MAX_CAUSES) {
        match input.source {
            InputSource::Default => kept.push(format!("var.{}", input.variable)),
            InputSource::Workspace => {
                let name = input.value.brief_literal().unwrap_or_default();
                conditions.push(format!("the workspace is {name}"));
            }
            _ => conditions.push(format!("var.{} has the value given", input.variable)),
        }
    }
    match kept.as_slice() {
        [] => {}
        [only] => conditions.push(format!("{only} keeps its default")),
        [others @ .., last] => {
            let others = others.join(", ");
            conditions.push(format!("{others} and {last} keep their defaults"));
        }
    }
    conditions.join(" and ")
}
