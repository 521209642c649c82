use tflint_infer::{Event, Problem};
use tflint_module::closest;
use tflint_parser::Expr;
use tflint_rule_api::{Check, Context, Draft, Repair, Rule};
use tflint_types::{Mapping, Marks, Value, is_plain_name, quote};

use crate::support::{Code, and_list, did_you_mean, origin_of};

pub(crate) static RULE: Rule = Rule {
    name: "unsupported_attribute",
    page: include_str!("unsupported_attribute.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::Attribute { base, name } = &event.problem else {
        return None;
    };
    Some(word(cx, event, base, name))
}

/// The finding for `base.name`, `base["name"]` or `lookup(base, "name")`.
pub(crate) fn word(cx: &Context, event: &Event, base: &Value, name: &str) -> Draft {
    let code = Code::of(cx, event);
    let parts = code.and_then(|code| match code.expr() {
        Expr::Attribute { base, name } => Some((code.with(*base), code.location_of(name.span))),
        Expr::Index { base, key, .. } => Some((code.with(*base), code.with(*key).location())),
        Expr::Call(_) => code
            .arguments()
            .first()
            .copied()
            .zip(code.arguments().get(1).map(|key| key.location())),
        _ => None,
    });
    let whole = cx.at_site(event.site);
    let subject = parts.map_or_else(|| "this".to_owned(), |(base, _)| base.named_or("this"));
    let mapping = base.members().iter().find_map(Value::as_mapping);
    let message = match mapping {
        Some(_)
            if subject.starts_with("`module.")
                && base
                    .as_mapping()
                    .is_some_and(|it| it.is_declared() || it.fields.is_empty())
                && subject.matches('.').count() == 1 =>
        {
            format!("{subject} has no output `{name}`")
        }
        Some(_) if base.noun() == "a map" => format!("{subject} has no key `{name}`"),
        Some(_) => format!("{subject} has no attribute `{name}`"),
        None => format!(
            "{subject} is {}, which has no attribute `{name}`",
            base.noun()
        ),
    };
    let mut draft = Draft::new(parts.map_or(whole, |(_, key)| key), message);
    draft = draft.label(if mapping.is_some() {
        "not there".to_owned()
    } else {
        format!("read from {}", base.brief())
    });
    if event.inputs.is_empty() && !base.holds_secret() && !is_from_schema(base) {
        draft = draft.related(
            origin_of(cx, base.origin, whole),
            format!("it is {} from here", base.noun()),
        );
    }
    let Some((code, (base_code, key))) = code.zip(parts) else {
        return draft;
    };
    let safety = code.safety_of_mending(event);
    let Some(mapping) =
        mapping.filter(|it| it.is_declared() || !base.marks.contains(Marks::SECRET))
    else {
        return advise_on_sequence(draft, base, base_code, name);
    };
    let has_it = |value: &Value| {
        value
            .as_mapping()
            .is_some_and(|it| it.field(name).is_some() || it.rest.is_some())
    };
    if !mapping.is_declared()
        && mapping.element().is_some_and(has_it)
        && (mapping.rest.is_some() || *base_code.expr() == Expr::SplatItem)
    {
        let map = whole_map(base_code).brief();
        return draft.help(format!(
            "that is an attribute of each element: write values({map})[*].{name} for all, or {map}[key].{name} for one"
        ));
    }
    if is_forgotten_value(mapping, name) {
        return base_code.wrapped("", ".value").offer(
            draft.help(format!(
                "the element is in `.value`: write {}.value.{name}",
                base_code.brief()
            )),
            safety,
            "",
        );
    }
    let names = || mapping.fields.iter().map(|field| field.name.as_str());
    match closest(name, names()) {
        Some(meant) => {
            let text = match code.expr() {
                Expr::Attribute { .. } => is_plain_name(meant).then(|| meant.to_owned()),
                _ => (cx.text(key) == quote(name)).then(|| quote(meant)),
            };
            draft.help(did_you_mean(meant)).repair(
                text.map(|text| Repair::replace(safety, format!("write {meant}"), key, text)),
            )
        }
        None if mapping.fields.is_empty() => draft.help(format!(
            "it is empty; if `{name}` is optional, write try({}, null)",
            code.brief()
        )),
        None => {
            let holders = mapping.fields.iter().filter(|field| {
                field
                    .value
                    .as_mapping()
                    .is_some_and(|it| it.field(name).is_some())
            });
            let paths: Vec<String> = holders
                .map(|holder| format!(".{}.{name}", holder.name))
                .collect();
            draft.help(if paths.is_empty() {
                format!("it has {}", and_list(names()))
            } else {
                format!("one level down there is {}", and_list(paths))
            })
        }
    }
}

/// For the element of a splat, what the splat is applied to.
fn whole_map(code: Code) -> Code {
    let splat_base = |it: Code<'_>| match it.expr() {
        Expr::Splat { base, .. } => Some(*base),
        _ => None,
    };
    let base = std::iter::successors(code.parent(), |it| it.parent()).find_map(splat_base);
    base.filter(|_| *code.expr() == Expr::SplatItem)
        .map_or(code, |base| code.with(base))
}

fn is_from_schema(base: &Value) -> bool {
    base.as_mapping()
        .is_some_and(|it| it.rest.is_some() && !it.fields.is_empty())
}

/// Whether this is an iterator whose element has, or may have, the attribute.
fn is_forgotten_value(mapping: &Mapping, name: &str) -> bool {
    let may_have = |value: &Value| {
        value.is_unknown()
            || value
                .as_mapping()
                .is_some_and(|it| it.rest.is_some() || it.field(name).is_some())
    };
    mapping
        .fields
        .iter()
        .map(|field| field.name.as_str())
        .eq(["key", "value"])
        && closest(name, ["key", "value"]).is_none()
        && may_have(&mapping.fields[1].value)
}

fn advise_on_sequence(draft: Draft, base: &Value, code: Code, name: &str) -> Draft {
    let (text, Some(sequence)) = (code.brief(), base.as_sequence()) else {
        return draft;
    };
    let one = if sequence.kinds == tflint_types::SequenceKinds::SET {
        format!("one({text}).{name}")
    } else {
        format!("{text}[0].{name}")
    };
    draft.help(format!(
        "write {one} for one element, or {text}[*].{name} for all of them"
    ))
}
