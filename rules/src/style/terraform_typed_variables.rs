//! Variables without a type.

use tflint_module::{Place, VariableId};
use tflint_parser::{FileKind, Span};
use tflint_rule_api::{Check, Context, Draft, Preset, Repair, Rule, Safety};
use tflint_types::{Type, wrap};

use super::{Drafts, warning};
use crate::support::allows_optional_attributes;

pub(super) static RULE: Rule = Rule {
    name: "terraform_typed_variables",
    page: include_str!("terraform_typed_variables.md"),
    check: Check::Style(warning(Preset::Recommended, check)),
};

const INDENT: &str = "  ";
const ASSIGNMENT: &str = "type = ";

fn check(cx: &Context) -> Drafts {
    let untyped = cx
        .module
        .variable_ids()
        .filter(|id| cx.module[*id].constraint.is_none());
    Ok(untyped.map(|id| word(cx, id)).collect())
}

fn word(cx: &Context, id: VariableId) -> Draft {
    let variable = &cx.module[id];
    let draft = Draft::new(
        cx.at(variable.declaration.header()),
        format!("variable `{}` declares no type", variable.name),
    );
    let is_allowed = |ty: &Type| !ty.has_optional() || allows_optional_attributes(cx.module);
    match cx.suggested_type(id).filter(is_allowed) {
        Some(ty) => draft
            .help(format!("its uses and values suggest type = {}", ty.brief()))
            .repair(declaring(cx, id, &ty)),
        None => draft.help("add a `type`, or `type = any` if every value will do"),
    }
}

/// Puts the type after the description, or else first.
fn declaring(cx: &Context, id: VariableId, ty: &Type) -> Option<Repair> {
    let variable = &cx.module[id];
    let (file, block) = (variable.declaration.file, &variable.declaration.block);
    let source = cx.module.file(file);
    if source.kind != FileKind::Native {
        return None;
    }
    let header_end = variable.declaration.header().span.end as usize;
    let body_start = header_end + source.text[header_end..].find('{')? + 1;
    let body_end = block.span.end as usize - 1;
    let body = source.text.get(body_start..body_end)?;
    let written = wrap(&ty.to_string(), INDENT.len() + ASSIGNMENT.len(), INDENT);
    let line = format!("{INDENT}{ASSIGNMENT}{written}\n");
    let (span, text) = if body.trim().is_empty() {
        (Span::new(body_start, body_end), format!("\n{line}"))
    } else if body.contains('\n') {
        let description = variable.description.map(|text| cx.module.place(text));
        let description =
            description.filter(|place| place.file == file && block.span.contains(place.span));
        let after = description.map_or(body_start, |place| place.span.end as usize);
        let next_line = after + source.text.get(after..body_end)?.find('\n')? + 1;
        (Span::new(next_line, next_line), line)
    } else {
        (
            Span::new(body_start, body_end),
            format!("\n{line}{INDENT}{}\n", body.trim()),
        )
    };
    let title = format!("declare type = {}", ty.brief());
    Some(Repair::replace(
        Safety::Unsafe,
        title,
        cx.at(Place { file, span }),
        text,
    ))
}
