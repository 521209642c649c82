use tflint_infer::{Event, Fault, Problem, Role};
use tflint_rule_api::{Check, Context, Draft, Rule, Safety};
use tflint_types::MismatchKind;

use crate::any_collapse::offer_precise_type;
use crate::support::{Code, unfit, variable_type};

pub(crate) static RULE: Rule = Rule {
    name: "inconsistent_elements",
    page: include_str!("inconsistent_elements.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::Unfit {
        role,
        value,
        fault: fault @ Fault::Mismatch(mismatch),
    } = &event.problem
    else {
        return None;
    };
    if !matches!(mismatch.kind, MismatchKind::NoCommonType(_))
        || matches!(role, Role::Arguments { .. })
    {
        return None;
    }
    let draft = unfit(cx, event, role, value, fault);
    Some(match role {
        Role::Input { variable, .. } => {
            let label = "`any` in a list, set or map stands for one type, shared by all elements";
            offer_precise_type(
                cx,
                draft.related(variable_type(cx, variable).map(Code::location), label),
                variable,
                value,
            )
        }
        _ => {
            let call = Code::of(cx, event).and_then(Code::parent);
            match call
                .and_then(|call| Some((call, call.argument_of(&["tolist", "tomap"])?)))
                .filter(|(_, it)| !it.needs_parentheses())
            {
                Some((call, argument)) => {
                    call.rewrite(|text| text(argument)).offer(draft, Safety::Unsafe, "to keep each element as it is")
                }
                None => draft.help("give every element the same type; use flatten() if some are lists of the others"),
            }
        }
    })
}
