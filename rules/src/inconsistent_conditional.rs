use tflint_infer::{Branches, Event, Problem};
use tflint_parser::Expr;
use tflint_rule_api::{Check, Context, Draft, Rule};
use tflint_types::{Mismatch, MismatchKind, Path, Value};

use crate::support::{
    Code, LastResorts, describe_conflict, label_at, origin_of, part_of, without_unification,
};

pub(crate) static RULE: Rule = Rule {
    name: "inconsistent_conditional",
    page: include_str!("inconsistent_conditional.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::Branches { branches, mismatch } = &event.problem else {
        return None;
    };
    let is_inner =
        matches!(&mismatch.kind, MismatchKind::NoCommonType(it) if it.first.0 != it.second.0);
    let paths = match &mismatch.kind {
        MismatchKind::NoCommonType(conflict) => vec![&conflict.first.0, &conflict.second.0],
        _ => vec![&mismatch.path],
    };
    let mut draft = at_branches(cx, event, branches, &paths, describe(branches, mismatch)).note(if is_inner {
        "Terraform needs one type for both branches. Their lengths or keys differ, so everything in them must have one type too."
    } else {
        "Terraform needs one type for both branches, whichever is taken."
    });
    if let Some(code) = Code::of(cx, event) {
        draft = without_unification(draft, event, code, branches, LastResorts::Wanted);
    }
    draft.help.get_or_insert_with(|| {
        "give both branches one type, or write null for no value".to_owned()
    });
    Some(draft)
}

pub(crate) fn describe(branches: &Branches, mismatch: &Mismatch) -> String {
    let both = Value::tuple(branches.values.to_vec())
        .marked_like(&branches.values[0])
        .marked_like(&branches.values[1]);
    match &mismatch.kind {
        MismatchKind::NoCommonType(conflict) if conflict.first.0 == conflict.second.0 => {
            describe_conflict(conflict, &both, "one branch", "the other")
        }
        MismatchKind::NoCommonType(conflict) => {
            format!(
                "the branches have no common type: {}",
                describe_conflict(conflict, &both, "one", "another")
            )
        }
        _ => "the branch that is taken cannot be converted to the type of the other".to_owned(),
    }
}

/// Labels each branch with its type, or that at the first of `paths` that it has, and says where a branch that is only a reference got it.
pub(crate) fn at_branches(
    cx: &Context,
    event: &Event,
    branches: &Branches,
    paths: &[&Path],
    message: String,
) -> Draft {
    let whole = cx.at_site(event.site);
    let Some((
        code,
        Expr::Conditional {
            then, otherwise, ..
        },
    )) = Code::of(cx, event).map(|code| (code, code.expr()))
    else {
        return Draft::new(whole, message);
    };
    let [first, second] = &branches.values;
    let label = |value: &Value| {
        let own = paths.iter().find(|path| part_of(value, path).is_some());
        own.or(paths.first())
            .map_or_else(|| value.brief(), |path| label_at(value, path))
    };
    let draft = Draft::new(code.with(*then).location(), message).label(label(first));
    let mut draft = draft.related(code.with(*otherwise).location(), label(second));
    if event.inputs.is_empty() {
        for (value, id) in [(first, then), (second, otherwise)]
            .into_iter()
            .filter(|(value, _)| !value.holds_secret())
        {
            let label = format!("{} is {} here", code.with(*id).named_or("it"), value.noun());
            draft = draft.related(origin_of(cx, value.origin, whole), label);
        }
    }
    draft
}
