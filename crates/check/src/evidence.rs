//! What every rule would say the same way: for which input it fails, and what can tell.

use tflint_infer::{
    Circumstance, Event, Evidence, Input, InputSource, ObserverKind, Problem, Reference,
};
use tflint_module::{ExprRef, Resource};
use tflint_parser::Expr;
use tflint_rule_api::{Context, Draft};
use tflint_types::{Shape, Text, Value};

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
    match note_on(cx, event) {
        Some(note) => draft.note(note),
        None => draft,
    }
}

fn note_on(cx: &Context, event: &Event) -> Option<String> {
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
        Evidence::FailsWithKnownSchema if is_about_built_in_provider(cx, event) => {
            "This goes by the newest Terraform that tflint-rs knows."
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

/// Its schema comes with Terraform itself, so there is none to fetch.
fn is_about_built_in_provider(cx: &Context, event: &Event) -> bool {
    let cx = cx.in_module(event.site.module);
    let resource = match event.problem {
        Problem::Attribute { .. } => event
            .site
            .anchor
            .expr()
            .and_then(|read| resource_read(&cx, read)),
        _ => cx.resource_at(event.site.anchor.place(cx.module)),
    };
    resource.is_some_and(|resource| resource.provider == "terraform")
}

/// The resource that a chain of attributes and indexes starts at.
fn resource_read<'a>(cx: &Context<'a>, read: ExprRef) -> Option<&'a Resource> {
    match (cx.analysis()?.reference(read), cx.module.expr(read)) {
        (Some(Reference::Resource(id)), _) => Some(&cx.module[id]),
        (None, Expr::Attribute { base, .. } | Expr::Index { base, .. }) => {
            resource_read(cx, read.with(*base))
        }
        _ => None,
    }
}

fn describe_input(input: &Input) -> String {
    match input.source {
        InputSource::Workspace => "this names the workspace".to_owned(),
        _ => format!("var.{} is {} here", input.variable, describe(&input.value)),
    }
}

/// Its kind, and as much of the value as most often decides a failure.
fn describe(value: &Value) -> String {
    let noun = value.noun();
    let is_empty = match &value.shape {
        Shape::Null(_) => return "null".to_owned(),
        _ if value.holds_secret() => false,
        Shape::Bool(Some(flag)) => return flag.to_string(),
        Shape::String(Text::Known(text)) => text.is_empty(),
        _ => value.is_empty_collection(),
    };
    match noun.split_once(' ').filter(|_| is_empty) {
        Some((_article, kind)) => format!("an empty {kind}"),
        None => noun,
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
