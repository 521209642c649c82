use tflint_infer::{Event, Problem, Test};
use tflint_parser::{BinaryOperator, Expr};
use tflint_rule_api::{Check, Context, Draft, Rule, Safety};
use tflint_types::{Class, MappingKinds, Path, SequenceKinds, Shape, Type, Value, convert};

use crate::support::{
    Code, Rewrite, first_difference, label_at, origin_of, part_of, runs_despite_null_test,
};

pub(crate) static RULE: Rule = Rule {
    name: "constant_comparison",
    page: include_str!("constant_comparison.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let location = cx.at_site(event.site);
    let operands = Code::of(cx, event).and_then(|code| match code.expr() {
        Expr::Binary {
            operator,
            left,
            right,
        } => Some((code, *operator, [code.with(*left), code.with(*right)])),
        _ => None,
    });
    let outcome = if matches!(operands, Some((_, BinaryOperator::NotEqual, _))) {
        "true"
    } else {
        "false"
    };
    match &event.problem {
        Problem::NeverEqual { left, right, test } => {
            let path = first_difference(left, right);
            let message = match test {
                Test::Contains if path.is_empty() => format!(
                    "contains() is always false here: it looks for {} among elements that are each {}",
                    kind(right),
                    kind(left)
                ),
                Test::Contains => format!(
                    "contains() is always false here: {}",
                    describe_difference(right, left, &path)
                ),
                Test::Operator(_) => format!(
                    "this test is always {outcome}: {}",
                    describe_difference(left, right, &path)
                ),
            };
            let label = format!(
                "{} against {}",
                label_at(left, &path),
                label_at(right, &path)
            );
            let mut draft = Draft::new(location, message).label(label);
            for value in [left, right]
                .into_iter()
                .filter(|value| !value.holds_secret())
            {
                draft = draft.related(
                    origin_of(cx, value.origin, location),
                    format!("{} from here", kind(value)),
                );
            }
            let draft =
                draft.note("Terraform never converts when it compares, so values of different types are never equal.");
            Some(match operands {
                Some((whole, operator, codes)) => {
                    advise(draft, whole, operator, codes, [left, right])
                }
                None => draft.help("convert the value with tostring(), tonumber() or tobool()"),
            })
        }
        Problem::NeverNull {
            operand,
            is_variable,
        } => {
            let why = if *is_variable {
                "the variable has nullable = false"
            } else {
                "the function that makes it never returns null"
            };
            let draft = Draft::new(location, format!("this test is always {outcome}: {why}"))
                .label("never null");
            let draft = draft.related(
                origin_of(cx, operand.origin, location),
                "it comes from here",
            );
            let tested = operands
                .and_then(|(.., codes)| codes.into_iter().find(|it| *it.expr() != Expr::Null));
            let comparison = if outcome == "true" { "> 0" } else { "== 0" };
            Some(
                match tested.filter(|_| operand.class() >= Some(Class::String)) {
                    Some(code) => draft.help(format!(
                        "to test whether it is empty, write length({}) {comparison}",
                        code.brief()
                    )),
                    None => draft.help("remove the test"),
                },
            )
        }
        _ => None,
    }
}

/// `path` leads to the part in which they differ.
fn describe_difference(left: &Value, right: &Value, path: &Path) -> String {
    let is_secret = left.holds_secret() || right.holds_secret();
    match (part_of(left, path), part_of(right, path)) {
        (Some(left), Some(right)) if path.is_empty() && !is_same_kind(left, right) => {
            format!("{} never equals {}", kind(left), kind(right))
        }
        _ if is_secret || path.is_empty() => {
            "the two sides hold values of different types".to_owned()
        }
        (Some(left), Some(right)) => format!(
            "`{path}` is {} on one side and {} on the other",
            kind(left),
            kind(right)
        ),
        _ => format!("only one side has `{path}`"),
    }
}

fn is_same_kind(left: &Value, right: &Value) -> bool {
    match (&left.shape, &right.shape) {
        (Shape::Sequence(left), Shape::Sequence(right)) => left.kinds == right.kinds,
        (Shape::Mapping(left), Shape::Mapping(right)) => left.kinds == right.kinds,
        _ => false,
    }
}

/// Here the difference between a list and a tuple is the point, so it is spelt out.
fn kind(value: &Value) -> String {
    match (
        value.as_sequence().map(|it| it.kinds),
        value.as_mapping().map(|it| it.kinds),
    ) {
        (Some(SequenceKinds::TUPLE), _) => "a tuple (what [...] makes)".to_owned(),
        (Some(SequenceKinds::LIST), _) => "a typed list".to_owned(),
        (_, Some(MappingKinds::OBJECT))
            if value.as_mapping().is_some_and(|it| !it.is_declared()) =>
        {
            "an object (what {...} makes)".to_owned()
        }
        (_, Some(MappingKinds::MAP)) => "a typed map".to_owned(),
        _ => value.noun(),
    }
}

fn advise(
    draft: Draft,
    whole: Code,
    operator: BinaryOperator,
    codes: [Code; 2],
    values: [&Value; 2],
) -> Draft {
    let is_equal = operator == BinaryOperator::Equal;
    for (side, other) in [(0, 1), (1, 0)] {
        let (code, value) = (codes[side], values[side]);
        let is_blank = codes[other].is_empty_literal()
            || values[other].as_str().is_some_and(|it| it.is_empty());
        let is_sized = value.class() >= Some(Class::String)
            && !value.as_mapping().is_some_and(|it| it.is_declared());
        if is_blank && is_sized {
            let comparison = if is_equal { "== 0" } else { "> 0" };
            let plain = whole.rewrite(|text| format!("length({}) {comparison}", text(code)));
            let guarded =
                whole.rewrite(|text| format!("try(length({}), 0) {comparison}", text(code)));
            let rewrites = if runs_despite_null_test(whole, code) {
                vec![guarded]
            } else {
                vec![plain, guarded]
            };
            let offer = |draft, rewrite: Rewrite| {
                rewrite.offer(draft, Safety::Unsafe, "to test whether it is empty")
            };
            return rewrites.into_iter().fold(draft, offer);
        }
        if is_blank {
            return draft.help(format!(
                "to test whether it is set, write {} {} null",
                code.brief(),
                operator.symbol()
            ));
        }
        let is_literal = matches!(
            codes[other].expr(),
            Expr::String(_) | Expr::Number(_) | Expr::Bool(_)
        );
        let ty = value.clone().not_null().ty();
        let spelt = convert(values[other], &Type::String)
            .and_then(|text| convert(&text, &ty))
            .ok()
            .and_then(|it| it.literal());
        if let Some(literal) = spelt.filter(|_| is_literal && ty.is_primitive()) {
            let purpose = format!("in place of {}", codes[other].text());
            return codes[other].rewrite(|_| literal.clone()).offer(
                draft,
                Safety::Unsafe,
                &purpose,
            );
        }
        let conversion = match (value.ty(), values[other].ty()) {
            (Type::List(_), Type::Tuple(_)) => "tolist(",
            (Type::Set(_), Type::Tuple(_) | Type::List(_)) => "toset(",
            (Type::Map(_), Type::Object(_)) => "tomap(",
            _ => continue,
        };
        return codes[other].wrapped(conversion, ")").offer(
            draft,
            Safety::Unsafe,
            "to give both one type",
        );
    }
    draft.help("convert one side, so that both have the same type")
}
