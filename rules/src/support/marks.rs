//! What the rules on sensitive and ephemeral values share.

use tflint_infer::{Event, Site};
use tflint_module::{Output, Place};
use tflint_parser::{FileKind, Span};
use tflint_rule_api::{Context, Draft, Repair, Safety};
use tflint_types::{Marks, Path, Step, Value};

/// Says which part of `value` has the mark, and where that part comes from.
pub(crate) fn with_marked_part(
    cx: &Context,
    draft: Draft,
    value: &Value,
    mark: Marks,
    adjective: &str,
) -> Draft {
    let path = path_to(value, mark);
    let label = if path.is_empty() {
        format!("this is {adjective}")
    } else {
        format!("`{path}` in this is {adjective}")
    };
    let origin = value
        .part_with(mark)
        .and_then(|part| Site::of_origin(part.origin));
    let whole = draft.location;
    let elsewhere = origin.map(|site| cx.at_site(site)).filter(|part| {
        part.module != whole.module
            || part.place.file != whole.place.file
            || !whole.place.span.contains(part.place.span)
    });
    draft.label(label).related(elsewhere, "it comes from here")
}

fn path_to(mut value: &Value, mark: Marks) -> Path {
    let holds_mark = |part: &Value| part.deep_marks().contains(mark);
    let mut steps = Vec::new();
    // The keys of a secret are secret too.
    while !value.marks.contains(Marks::SECRET) {
        let mut fields = value
            .as_mapping()
            .into_iter()
            .flat_map(|mapping| &mapping.fields);
        let mut items = value
            .as_sequence()
            .into_iter()
            .flat_map(|list| list.items.iter().enumerate());
        if let Some(field) = fields.find(|field| field.is_sure() && holds_mark(&field.value)) {
            steps.push(Step::Key(field.name.clone()));
            value = &field.value;
        } else if let Some((index, item)) = items.find(|(_, item)| holds_mark(item)) {
            steps.push(Step::Index(index));
            value = item;
        } else {
            break;
        }
    }
    Path(steps)
}

/// Ways to set `sensitive = true` in the output whose value the event is about, the best first.
pub(crate) fn declare_sensitive(
    cx: &Context,
    event: &Event,

    safety: Safety,
) -> Option<Vec<Repair>> {
    let value = event.site.anchor.expr()?;
    let output: &Output = cx
        .module
        .outputs
        .iter()
        .find(|output| output.value == Some(value))?;
    let block = &output.declaration;
    if block.file != value.file || cx.module.file(block.file).kind != FileKind::Native {
        return None;
    }
    let repair =
        |location, text: &str| Repair::replace(safety, "set sensitive = true", location, text);
    if let Some(written) = block.argument("sensitive") {
        return Some(vec![repair(cx.at_expr(written), "true")]);
    }
    let at = |start, end| {
        cx.at(Place {
            file: block.file,
            span: Span { start, end },
        })
    };
    let end = block.block.span.end;
    let header_end = block.block.header().end;
    let body = cx.text(at(header_end, end));
    let value_end = cx.module.place(value).span.end;
    let is_one_line = !cx.text(at(value_end, end)).contains('\n');
    let Some(last_break) = body.rfind('\n').filter(|_| !is_one_line) else {
        let text = format!(
            " {{\n  value = {}\n  sensitive = true\n}}",
            cx.text(cx.at_expr(value))
        );
        return Some(vec![repair(at(header_end, end), &text)]);
    };
    let last_line = header_end + last_break as u32 + 1;
    let location = at(last_line, last_line);
    // After a blank line nothing is aligned anew, so a line that holds a secret stays out of the patch.
    Some(vec![
        repair(location, "  sensitive = true\n"),
        repair(location, "\n  sensitive = true\n"),
    ])
}
