//! Inlay hints: the types of locals, outputs and loop variables.

use lsp_types::{InlayHint, InlayHintKind, InlayHintLabel, InlayHintTooltip, Range};
use tflint_engine::Secrecy;
use tflint_engine::session::Inspection;
use tflint_module::Place;
use tflint_parser::Span;
use tflint_types::{Shape, Value};

use crate::position::Lines;

const MAX_HINT_CHARACTERS: usize = 32;

pub fn inlay_hints(inspection: &Inspection, range: Range) -> Vec<InlayHint> {
    let module = inspection.program.module(inspection.module);
    let Some(declared) = inspection
        .program
        .analysis(inspection.module)
        .map(|it| it.declarations_for_any_input())
    else {
        return Vec::new();
    };
    let (lines, mut secrecy) = (
        Lines::new(&module.file(inspection.file).text),
        Secrecy::new(inspection.program),
    );
    let wanted = lines.span(range);
    let locals = module
        .locals
        .iter()
        .map(|local| local.name_place())
        .zip(&declared.locals);
    let outputs = module
        .outputs
        .iter()
        .map(|output| output.declaration.header())
        .zip(&declared.outputs);
    let loop_variables = inspection
        .trace
        .loop_variables
        .iter()
        .map(|(place, value)| (*place, value));
    let is_wanted = |place: &Place| {
        place.file == inspection.file
            && wanted.contains(Span {
                start: place.span.end,
                end: place.span.end,
            })
    };
    let mut hints: Vec<InlayHint> = (locals.chain(outputs).chain(loop_variables))
        .filter(|(place, value)| is_wanted(place) && says_something(value))
        .map(|(place, value)| {
            let value = secrecy.guard_at(value, inspection.module, place);
            let (whole, short) = (value.brief(), shorten(&value.brief()));
            InlayHint {
                position: lines.position(place.span.end as usize),
                label: InlayHintLabel::String(format!(": {short}")),
                kind: Some(InlayHintKind::TYPE),
                tooltip: (short != whole).then_some(InlayHintTooltip::String(whole)),
                text_edits: None,
                padding_left: None,
                padding_right: None,
                data: None,
            }
        })
        .collect();
    hints.sort_by_key(|hint| hint.position);
    hints
}

fn says_something(value: &Value) -> bool {
    !matches!(value.shape, Shape::Unknown(_) | Shape::Failed(_))
}

/// Empties the braces, then the brackets, and only then cuts.
fn shorten(ty: &str) -> String {
    let fits = |text: &str| text.chars().count() <= MAX_HINT_CHARACTERS;
    let mut text = ty.to_owned();
    for (open, close) in [("({", "})"), ("([", "])")] {
        if let Some((start, end)) = text
            .find(open)
            .zip(text.rfind(close))
            .filter(|(start, end)| start + 2 < *end)
            && !fits(&text)
        {
            text.replace_range(start + open.len()..end, "…");
        }
    }
    if fits(&text) {
        text
    } else {
        text.chars()
            .take(MAX_HINT_CHARACTERS - 1)
            .chain(['…'])
            .collect()
    }
}
