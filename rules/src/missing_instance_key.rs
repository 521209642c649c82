use tflint_infer::{Event, InstanceKeyFault, Problem, Reference};
use tflint_module::Repetition;
use tflint_parser::Expr;
use tflint_rule_api::{Check, Context, Draft, Rule, Safety};

use crate::support::Code;

pub(crate) static RULE: Rule = Rule {
    name: "missing_instance_key",
    page: include_str!("missing_instance_key.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let code = Code::of(cx, event)?;
    let (address, fault, safety) = match &event.problem {
        Problem::InstanceKey { address, fault } => (address.clone(), *fault, Safety::Safe),
        Problem::Attribute { .. } => (
            counted_module(code)?,
            InstanceKeyFault::MissingIndex,
            code.safety_of_mending(event),
        ),
        _ => return None,
    };
    let draft = |message: String| Draft::new(code.location(), message);
    Some(match (fault, code.expr()) {
        (InstanceKeyFault::MissingIndex, Expr::Attribute { base, name }) => {
            let draft = draft(format!(
                "`{address}` has `count`, so it is a list of instances with no `{}` of its own",
                name.text
            ));
            offer_instance(cx, draft, code, code.with(*base), &name.text, safety)
        }
        (InstanceKeyFault::MissingKey, Expr::Attribute { name, .. }) => draft(format!(
            "`{address}` has `for_each`, so it is a map of instances with no `{}` of its own",
            name.text
        ))
        .help(format!(
            "write {address}[key].{0} for one instance, or values({address})[*].{0} for all",
            name.text
        )),
        (_, Expr::Index { base, key, .. }) => {
            let is_first = matches!(code.with(*key).expr(), Expr::Number(digits) if digits == "0");
            let safety = if is_first { safety } else { Safety::Unsafe };
            let (draft, base) = (
                draft(format!(
                    "`{address}` has no `count` or `for_each`, so it takes no index"
                )),
                code.with(*base),
            );
            code.rewrite(|text| text(base))
                .offer(draft, safety, "for its one instance")
        }
        _ => return None,
    })
}

/// The address of the module call that `code` reads from, if that call has `count`.
fn counted_module(code: Code) -> Option<String> {
    let Expr::Attribute { base, .. } = code.expr() else {
        return None;
    };
    let Reference::Call(id) = code.with(*base).reference()? else {
        return None;
    };
    let call = &code.module()[id];
    matches!(call.repetition, Repetition::Count(_)).then(|| format!("module.{}", call.name))
}

/// `code` reads the attribute `name` from all `instances` at once.
fn offer_instance(
    cx: &Context,
    draft: Draft,
    code: Code,
    instances: Code,
    name: &str,
    safety: Safety,
) -> Draft {
    let repetition = match instances.reference() {
        Some(Reference::Resource(id)) => cx.module[id].repetition,
        Some(Reference::Call(id)) => cx.module[id].repetition,
        _ => Repetition::Single,
    };
    let Repetition::Count(count) = repetition else {
        return draft;
    };
    let count = Code::new(cx, count);
    let only = code.rewrite(|text| format!("one({}[*].{name})", text(instances)));
    if is_at_most_one(count) {
        return only.offer(
            draft,
            safety,
            "for the only instance, or null if there is none",
        );
    }
    if count_around(cx, code).is_some_and(|own| own.is_like(count)) {
        let matching = instances.wrapped("", "[count.index]");
        return matching.offer(
            draft,
            Safety::Unsafe,
            "for the instance that matches this one",
        );
    }
    let all = format!("{}[*].{name}", instances.brief());
    only.offer(
        draft.help(format!(
            "write {all} for all of them, or one({all}) if there is at most one"
        )),
        Safety::Unsafe,
        "",
    )
}

fn is_at_most_one(count: Code) -> bool {
    match count.inner().expr() {
        Expr::Number(digits) => digits == "0" || digits == "1",
        Expr::Conditional {
            then, otherwise, ..
        } => is_at_most_one(count.with(*then)) && is_at_most_one(count.with(*otherwise)),
        _ => false,
    }
}

/// The `count` of the resource or module call that holds `code`.
fn count_around<'a>(cx: &Context<'a>, code: Code) -> Option<Code<'a>> {
    let place = code.location().place;
    let resources = cx
        .module
        .resources
        .iter()
        .map(|resource| (&resource.declaration, resource.repetition));
    let calls = cx
        .module
        .calls
        .iter()
        .map(|call| (&call.declaration, call.repetition));
    let mut blocks = resources.chain(calls);
    match blocks
        .find(|(block, _)| block.file == place.file && block.block.span.contains(place.span))?
    {
        (_, Repetition::Count(count)) => Some(Code::new(cx, count)),
        _ => None,
    }
}
