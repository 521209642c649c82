use tflint_infer::{Branches, Cause, Event, Evidence, ObserverKind, Problem};
use tflint_parser::Expr;
use tflint_rule_api::{Check, Context, Draft, Rule, Safety};
use tflint_types::{Class, Loss, LossKind, Step, Value};

use crate::inconsistent_conditional::at_branches;
use crate::support::{
    Code, LastResorts, Rewrite, describe_losses, loss_advice, part_of, without_unification,
    worst_loss,
};

pub(crate) static RULE: Rule = Rule {
    name: "lossy_conditional",
    page: include_str!("lossy_conditional.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::Loss {
        cause: Cause::Conditional(branches),
        losses,
    } = &event.problem
    else {
        return None;
    };
    let message = format!(
        "this conditional {}",
        describe_losses(losses, &branches.values)
    );
    let paths = Vec::from_iter(worst_loss(losses).map(|loss| &loss.path));
    let draft = at_branches(cx, event, branches, &paths, message)
        .note("Terraform converts both branches to one type, and does not say so.");
    let mut draft = loss_advice(cx, draft, losses);
    if let Some(code) = Code::of(cx, event) {
        let strings = losses.iter().map(|loss| as_string(code, branches, loss));
        let strings: Option<Vec<Rewrite>> = strings.collect();
        if let Some(rewrite) =
            strings.and_then(|rewrites| rewrites.into_iter().reduce(Rewrite::and))
        {
            draft = rewrite.offer(draft, Safety::Unsafe, "to say that a string is meant");
        }
        // What every reader turns back is not worth a rewrite.
        if event.evidence != Evidence::MayBeIntended {
            draft = without_unification(
                draft,
                event,
                code,
                branches,
                last_resorts(event, branches, losses),
            );
        }
    }
    draft.help.get_or_insert_with(|| {
        "give both branches one type, with tostring() where a string is meant".to_owned()
    });
    Some(draft)
}

/// A string that is only handed on may yet be turned back. One that is encoded or compared, or was a constant, is a loss.
fn last_resorts(event: &Event, branches: &Branches, losses: &[Loss]) -> LastResorts {
    let observer = event.observer.map(|observer| observer.kind);
    let does_harm = losses
        .iter()
        .any(|loss| matches!(loss.kind, LossKind::Dropped { .. }))
        || matches!(
            observer,
            Some(ObserverKind::Encoder | ObserverKind::Comparison)
        )
        || branches.values.iter().all(Value::is_wholly_known);
    if does_harm {
        LastResorts::Wanted
    } else {
        LastResorts::Unwanted
    }
}

/// Makes the conversion explicit, if the changed part is written in the conditional and a string seems meant there.
fn as_string(conditional: Code, branches: &Branches, loss: &Loss) -> Option<Rewrite> {
    let (
        Expr::Conditional {
            condition,
            then,
            otherwise,
        },
        LossKind::Stringified,
    ) = (conditional.expr(), &loss.kind)
    else {
        return None;
    };
    let parts = branches
        .values
        .each_ref()
        .map(|value| part_of(value, &loss.path));
    let side = parts
        .iter()
        .position(|part| part.and_then(Value::class) == loss.value.class())?;
    let is_choice =
        loss.path.is_empty() && !matches!(conditional.with(*condition).expr(), Expr::Bool(_));
    let is_beside_string = parts[1 - side].is_some_and(|other| {
        other.class() == Some(Class::String) && (is_choice || !other.is_wholly_known())
    });
    let is_environment_variable =
        matches!(loss.path.0.last(), Some(Step::Key(key)) if is_upper_snake_case(key));
    if !is_beside_string && !is_environment_variable {
        return None;
    }
    let code = conditional
        .with(*[then, otherwise][side])
        .follow(&loss.path)
        .ok()?;
    Some(match (code.expr(), loss.value.literal()) {
        (Expr::Number(_) | Expr::Bool(_), Some(text)) => code.rewrite(|_| format!("\"{text}\"")),
        _ => code.wrapped("tostring(", ")"),
    })
}

fn is_upper_snake_case(key: &str) -> bool {
    key.starts_with(|first: char| first.is_ascii_uppercase())
        && key
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}
