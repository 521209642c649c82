use tflint_infer::{Event, InstanceKeyFault, Problem};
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
            counted_module(cx, code)?,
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
            let base = code.with(*base);
            code.rewrite(|text| format!("one({}[*].{})", text(base), name.text))
                .offer(
                    draft,
                    safety,
                    "for the only instance, or null if there is none",
                )
        }
        (InstanceKeyFault::MissingKey, Expr::Attribute { name, .. }) => draft(format!(
            "`{address}` has `for_each`, so it is a map of instances with no `{}` of its own",
            name.text
        ))
        .help(format!(
            "write {address}[key].{0} for one instance, or values({address})[*].{0} for all",
            name.text
        )),
        (_, Expr::Index { base, .. }) => {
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
fn counted_module(cx: &Context, code: Code) -> Option<String> {
    let Expr::Attribute { base, .. } = code.expr() else {
        return None;
    };
    let Expr::Attribute { base: root, name } = code.with(*base).expr() else {
        return None;
    };
    let call = &cx.module.calls[cx.module.call_index(&name.text)?];
    let is_module = matches!(code.with(*root).expr(), Expr::Name(root) if root == "module");
    (is_module && matches!(call.repetition, Repetition::Count(_)))
        .then(|| format!("module.{}", name.text))
}
