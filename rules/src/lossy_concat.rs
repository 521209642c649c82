use tflint_infer::{Cause, Event, Problem};
use tflint_parser::Expr;
use tflint_rule_api::{Check, Context, Draft, Rule, Safety};
use tflint_types::{Class, Value};

use crate::support::{Code, Rewrite, describe_losses, loss_advice};

pub(crate) static RULE: Rule = Rule {
    name: "lossy_concat",
    page: include_str!("lossy_concat.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let location = cx.at_site(event.site);
    let (draft, lists) = match &event.problem {
        Problem::Loss {
            cause: Cause::Function { name, arguments },
            losses,
        } if name == "concat" => {
            let draft = Draft::new(location, format!("concat() {}", describe_losses(losses, arguments)))
                .note("When all its arguments are typed lists, concat() converts their elements to one type.");
            (loss_advice(cx, draft, losses), arguments)
        }
        Problem::OldConcatDrop { path, arguments } => {
            let draft = Draft::new(location, format!("on Terraform 0.12 and 0.13, concat() drops the attribute `{path}`"))
                .note("Those releases keep only the attributes that all the lists share. required_version = \">= 1.3\" rules them out.");
            (draft, arguments)
        }
        _ => return None,
    };
    let draft = draft.label("the elements are converted here");
    let Some(call) =
        Code::of(cx, event).filter(|code| code.call().is_some_and(|call| !call.expands_last))
    else {
        return Some(draft);
    };
    Some(offer_tuples(draft, call, lists))
}

fn offer_tuples(mut draft: Draft, call: Code, lists: &[Value]) -> Draft {
    const PURPOSE: &str = "to keep each element as it is";
    let arguments = call.arguments();
    let tuples = arguments.iter().map(|it| {
        it.argument_of(&["tolist"])
            .filter(|it| matches!(it.expr(), Expr::Tuple(_)))
    });
    if let Some(tuples) = tuples.collect::<Option<Vec<_>>>() {
        let unwrapped = arguments
            .iter()
            .zip(&tuples)
            .map(|(argument, tuple)| argument.rewrite(|text| text(*tuple)));
        let whole = call.rewrite(|text| {
            let texts: Vec<String> = tuples.iter().map(|tuple| text(*tuple)).collect();
            format!("concat({})", texts.join(", "))
        });
        if let Some(rewrite) = unwrapped.reduce(Rewrite::and) {
            draft = rewrite
                .described_as(whole)
                .offer(draft, Safety::Unsafe, PURPOSE);
        }
    }
    let is_flat = |list: &Value| {
        list.as_sequence().is_some_and(|it| {
            it.parts()
                .all(|it| it.class().is_some_and(|it| it != Class::Sequence))
        })
    };
    let flattened = call
        .with_arguments_in("flatten([", "])")
        .filter(|_| lists.iter().all(is_flat));
    for rewrite in flattened.into_iter().chain(call.with_last_argument("[]")) {
        draft = rewrite.offer(draft, Safety::Unsafe, PURPOSE);
    }
    draft
}
