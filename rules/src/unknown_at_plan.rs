use tflint_infer::{Event, Problem, Sink, Site};
use tflint_parser::Expr;
use tflint_rule_api::{Check, Context, Draft, Rule};
use tflint_types::{Provenance, Value};

use crate::support::{Code, chain};

pub(crate) static RULE: Rule = Rule {
    name: "unknown_at_plan",
    page: include_str!("unknown_at_plan.md"),
    check: Check::Event(check),
};

/// Of a longer chain, the steps nearest to the source are shown.
const MAX_SHOWN_STEPS: usize = 5;
/// A longer source is only pointed at.
const MAX_NAME_BYTES: usize = 80;

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::UnknownAtPlan { sink, value } = &event.problem else {
        return None;
    };
    let provenance = value.unknown_part()?.provenance;
    let source = Site::of_origin(provenance.source);
    let code = source
        .and_then(|site| Code::at(cx, site))
        .map(whole_traversal);
    let text = code
        .map(Code::text)
        .filter(|text| text.len() <= MAX_NAME_BYTES && !text.contains('\n'));
    let name = text.map_or("a value".to_owned(), |text| format!("`{text}`"));
    let subject = match sink {
        Sink::Count => "`count` depends",
        Sink::Enabled => "`enabled` depends",
        Sink::ImportId => "the `id` of this import depends",
        _ => "the keys of `for_each` depend",
    };
    let mut draft = Draft::new(
        cx.at_site(event.site),
        format!("{subject} on {name}, which is known only after apply"),
    )
    .label("a plan needs this")
    .related(code.map(Code::location), "this is known only after apply");
    if let Some(site) = Site::of_origin(provenance.postponed_by) {
        draft = draft.related(
            cx.at_site(site),
            "this keeps the data source from being read during the plan",
        );
    }
    if let Some(code) = widening(cx, provenance) {
        draft = draft.related(
            code.location(),
            "one unknown part makes all of this unknown",
        );
    }
    let steps = source.map_or(Vec::new(), |source| chain(cx, event, source));
    for step in steps
        .into_iter()
        .filter(|step| !event.callers.contains(step))
        .take(MAX_SHOWN_STEPS)
    {
        draft = draft.related(cx.at_site(step), "it is passed on here");
    }
    let is_impure = code.is_some_and(|code| code.call().is_some());
    let note = if is_impure {
        "Every plan fails."
    } else {
        "A first plan fails, and so does every plan that replaces the resource behind it."
    };
    Some(draft.note(note).help(advice(cx, sink, value, provenance)))
}

/// `a.b[*].id` for its last step.
fn whole_traversal(code: Code) -> Code {
    let is_step =
        |parent: &Code| matches!(parent.expr(), Expr::Splat { .. } | Expr::Attribute { .. });
    std::iter::successors(Some(code), |code| code.parent().filter(is_step))
        .last()
        .unwrap_or(code)
}

fn widening<'a>(cx: &Context<'a>, provenance: Provenance) -> Option<Code<'a>> {
    Code::at(cx, Site::of_origin(provenance.widened_at)?)
}

fn advice(cx: &Context, sink: &Sink, value: &Value, provenance: Provenance) -> &'static str {
    let function = widening(cx, provenance)
        .and_then(Code::call)
        .map(|call| call.name.text.as_str());
    match sink {
        _ if provenance.postponed_by.is_some() => {
            "read the data source without waiting: drop the dependency, or read it in the caller and pass its result in"
        }
        _ if matches!(function, Some("try" | "can")) => {
            "test the condition itself, as in enabled ? value : {}, since try() and can() wait for every part of their argument"
        }
        Sink::ImportId => "write the id out, or build it from variables and locals",
        Sink::Count | Sink::Enabled => {
            "decide with a separate bool or number that is set in the configuration, and not with the value"
        }
        _ if value.as_sequence().is_some() => {
            "use a map whose keys come from the input and whose values are the unknowns: { for key, item in ... : key => item.id }"
        }
        _ => {
            "take the keys and the filter from the input or from a separate flag, and keep the unknown in the value"
        }
    }
}
