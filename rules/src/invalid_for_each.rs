use tflint_infer::{Event, Fault, Problem, Role};
use tflint_rule_api::{Check, Context, Draft, Rule, Safety};
use tflint_types::{Class, SequenceKinds, Value};

use crate::support::{Code, unfit};

pub(crate) static RULE: Rule = Rule {
    name: "invalid_for_each",
    page: include_str!("invalid_for_each.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::Unfit {
        role: role @ (Role::ForEach | Role::DynamicForEach),
        value,
        fault,
    } = &event.problem
    else {
        return None;
    };
    let draft = unfit(cx, event, role, value, fault);
    let Some(code) = Code::of(cx, event) else {
        return Some(draft);
    };
    let text = code.brief();
    let element = value
        .as_sequence()
        .and_then(|it| it.element())
        .and_then(Value::class);
    Some(match (fault, value.as_sequence(), element) {
        (Fault::Sensitive, ..) => draft
            .help("if the keys are no secret, write toset(nonsensitive(keys(...))) and look each value up by each.key"),
        (Fault::Value(_), ..) => draft.help("leave the nulls out with compact()"),
        (_, None, _) if matches!(role, Role::DynamicForEach) && value.class() == Some(Class::Bool) => {
            draft.help(format!("for one block or none, write {text} ? [1] : []"))
        }
        (_, None, _) => draft.help(format!("for this one value, write toset([{text}])")),
        (_, Some(_), Some(Class::Sequence | Class::Mapping)) => {
            draft.help(format!("give each element a key: {{ for item in {text} : item.name => item }}"))
        }
        (_, Some(_), Some(Class::Number | Class::Bool)) => {
            let item = code.fresh_name(&["item", "element"]);
            code.wrapped(&format!("toset([for {item} in "), &format!(" : tostring({item})])")).offer(
                draft,
                Safety::Unsafe,
                "for a set of strings",
            )
        }
        (_, Some(sequence), _) if sequence.kinds != SequenceKinds::SET => {
            code.wrapped("toset(", ")").offer(draft, code.safety_of_mending(event), "to make it a set")
        }
        _ => draft,
    })
}
