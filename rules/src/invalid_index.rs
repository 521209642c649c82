use tflint_infer::{Event, IndexFault, Problem};
use tflint_parser::Expr;
use tflint_rule_api::{Check, Context, Draft, Rule, Safety};
use tflint_types::{Class, Value};

use crate::support::{Code, origin_of, with_instance_guard};

pub(crate) static RULE: Rule = Rule {
    name: "invalid_index",
    page: include_str!("invalid_index.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::Index { base, key, fault } = &event.problem else {
        return None;
    };
    let draft = word(cx, event, base, key, *fault);
    Some(with_instance_guard(cx, event, draft))
}

pub(crate) fn word(
    cx: &Context,
    event: &Event,
    base: &Value,
    key: &Value,
    fault: IndexFault,
) -> Draft {
    if let (IndexFault::NoSuchKey, Some(name)) =
        (fault, key.as_str().filter(|_| !key.holds_secret()))
    {
        return crate::unsupported_attribute::word(cx, event, base, name);
    }
    let location = cx.at_site(event.site);
    let base_code = Code::of(cx, event).and_then(|code| match code.expr() {
        Expr::Index { base, .. } => Some(code.with(*base)),
        _ => None,
    });
    let subject = base_code.map_or_else(|| "this".to_owned(), |code| code.named_or("this"));
    let index = key
        .brief_literal()
        .unwrap_or_else(|| "at this index".to_owned());
    let message = match fault {
        IndexFault::Set => format!("{subject} is a set, whose elements have no index"),
        IndexFault::NotIndexable => {
            format!("{subject} is {}, which cannot be indexed", base.noun())
        }
        IndexFault::KeyType if base.class() == Some(Class::Sequence) => {
            format!(
                "{subject} is a list, so its index must be a number, but this is {}",
                key.noun()
            )
        }
        IndexFault::KeyType => format!(
            "a key of {subject} must be a string, but this is {}",
            key.noun()
        ),
        IndexFault::OutOfRange => match base.as_sequence().and_then(|it| it.known_len()) {
            Some(0) => format!("{subject} is empty, so it has no element {index}"),
            Some(len) => format!(
                "{subject} has no element {index}: its last index is {}",
                len - 1
            ),
            None => format!("{subject} has no element {index}: an index is a whole number from 0"),
        },
        IndexFault::NoSuchKey => format!("{subject} is {} with no element {index}", base.noun()),
    };
    let mut draft = Draft::new(location, message).label(base.brief());
    if event.inputs.is_empty() && !base.holds_secret() {
        draft = draft.related(
            origin_of(cx, base.origin, location),
            format!("it is {} from here", base.noun()),
        );
    }
    match (fault, base_code) {
        (IndexFault::Set, Some(code)) if key.class() == Some(Class::Number) => {
            let draft = draft.help(format!(
                "write one({0}) for its only element, or tolist({0})[{index}] for one in sorted order",
                code.brief()
            ));
            code.wrapped("tolist(", ")")
                .offer(draft, Safety::Unsafe, "")
        }
        (IndexFault::Set, Some(code)) => draft.help(format!(
            "to test for an element, write contains({}, ...)",
            code.brief()
        )),
        (IndexFault::OutOfRange, Some(code)) => draft.help(format!(
            "if it may be missing, write try({}[{index}], null)",
            code.brief()
        )),
        (IndexFault::NoSuchKey | IndexFault::NotIndexable, Some(code))
            if key.class() == Some(Class::Number) =>
        {
            draft.help(format!(
                "it is not a list: write {} with no index",
                code.brief()
            ))
        }
        _ => draft,
    }
}
