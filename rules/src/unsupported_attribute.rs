use tflint_infer::{Event, ModuleId, Problem, Reference, Site, StateRead};
use tflint_module::{Repetition, StateReaderKind, closest, is_slip};
use tflint_parser::Expr;
use tflint_rule_api::{Check, Context, Draft, Repair, Rule, Safety};
use tflint_types::{Mapping, Marks, Value, is_plain_name, quote};

use crate::support::{Code, and_list, did_you_mean, origin_of, safety_of_renaming};

pub(crate) static RULE: Rule = Rule {
    name: "unsupported_attribute",
    page: include_str!("unsupported_attribute.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    if let Problem::StateDefault {
        name,
        producer,
        suggestion,
    } = &event.problem
    {
        return Some(word_state_default(
            cx,
            event,
            name,
            *producer,
            suggestion.as_deref(),
        ));
    }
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
    let state = mapping.and_then(|_| cx.state_read_of(Site::of_origin(base.origin)?));
    let message = match mapping {
        Some(_) if let Some(read) = state => absent_output(cx, read, name),
        Some(mapping) => {
            let member = member_word(parts.map(|(base, _)| base), mapping);
            format!("{subject} has no {member} `{name}`")
        }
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
    if state.is_none() && event.inputs.is_empty() && !base.holds_secret() && !is_from_schema(base) {
        draft = draft.related(
            origin_of(cx, base.origin, whole),
            format!("it is {} from here", base.noun()),
        );
    }
    let Some((code, (base_code, key))) = code.zip(parts) else {
        return draft;
    };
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
            Safety::Unsafe,
            "",
        );
    }
    let names = || mapping.fields.iter().map(|field| field.name.as_str());
    let deeper = paths_one_level_down(mapping, name);
    match closest(name, names()).filter(|meant| deeper.is_empty() || is_slip(name, meant)) {
        Some(meant) => {
            let text = match code.expr() {
                Expr::Attribute { .. } => is_plain_name(meant).then(|| meant.to_owned()),
                Expr::Index { key, .. } => {
                    matches!(code.with(*key).expr(), Expr::String(_)).then(|| quote(meant))
                }
                _ => matches!(code.arguments()[1].expr(), Expr::String(_)).then(|| quote(meant)),
            };
            let safety = if deeper.is_empty() {
                code.safety_of_mending(event)
                    .max(safety_of_renaming(name, meant))
            } else {
                Safety::Unsafe
            };
            let repair =
                text.map(|text| Repair::replace(safety, format!("write {meant}"), key, text));
            draft.help(did_you_mean(meant)).repair(repair)
        }
        None if mapping.fields.is_empty() => draft.help(format!(
            "it is empty; if `{name}` is optional, write try({}, null)",
            code.brief()
        )),
        None if deeper.is_empty() => draft.help(format!("it has {}", and_list(names()))),
        None => draft.help(format!("further down there is {}", and_list(deeper))),
    }
}

fn absent_output(cx: &Context, read: &StateRead, name: &str) -> String {
    let Some(producer) = read.link.settled.and_then(|index| read.producers[index]) else {
        return format!(
            "the state that `{}` reads has no output `{name}`",
            read.link.name
        );
    };
    let producer = cx.in_module(producer).module;
    let directory = cx.shown_path(&producer.directory);
    let why = match (producer.output_id(name), read.link.kind) {
        (None, _) => "",
        (Some(id), StateReaderKind::TfeOutputs) if producer[id].sensitive => {
            " that is not sensitive"
        }
        (Some(_), _) => ", since a null is not stored",
    };
    format!(
        "the state of `{}` has no output `{name}`{why}",
        directory.display()
    )
}

fn word_state_default(
    cx: &Context,
    event: &Event,
    name: &str,
    producer: ModuleId,
    meant: Option<&str>,
) -> Draft {
    let directory = cx.shown_path(&cx.in_module(producer).module.directory);
    let message = format!(
        "`{}` declares no output `{name}`, so this default is always used",
        directory.display()
    );
    let draft = Draft::new(cx.at_site(event.site), message);
    match meant {
        Some(meant) => draft.help(did_you_mean(meant)),
        None => draft,
    }
}

/// What people call a member of the `mapping`, which `base` evaluates to.
fn member_word(base: Option<Code>, mapping: &Mapping) -> &'static str {
    let repetition_of = |code: Code| match code.reference()? {
        Reference::Call(id) => Some(code.module()[id].repetition),
        _ => None,
    };
    let indexed = base.and_then(|base| match base.expr() {
        Expr::Index { base: calls, .. } => repetition_of(base.with(*calls)),
        _ => None,
    });
    match (base.and_then(repetition_of), indexed) {
        (Some(Repetition::ForEach(_)), _) => "instance with the key",
        (Some(_), _) | (_, Some(Repetition::Count(_) | Repetition::ForEach(_))) => "output",
        _ if mapping.is_map_like() => "key",
        _ => "attribute",
    }
}

/// The ways to `name` through an attribute of the `mapping`, or through an element of that attribute.
fn paths_one_level_down(mapping: &Mapping, name: &str) -> Vec<String> {
    let has_name = |value: &Value| {
        value
            .as_mapping()
            .is_some_and(|inner| inner.field(name).is_some())
    };
    let mut paths = Vec::new();
    for field in &mapping.fields {
        let collection = field.value.as_mapping().filter(|inner| inner.is_map_like());
        if has_name(&field.value) {
            paths.push(format!(".{}.{name}", field.name));
        } else if collection.and_then(Mapping::element).is_some_and(has_name) {
            paths.push(format!(".{}[key].{name}", field.name));
        }
    }
    paths
}

/// For the element of a splat, what the splat is applied to.
fn whole_map(code: Code) -> Code {
    let splat_base = |it: Code<'_>| match it.expr() {
        Expr::Splat { base, .. } => Some(*base),
        _ => None,
    };
    let base = code.ancestors().find_map(splat_base);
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
