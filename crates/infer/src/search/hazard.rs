//! Which operations may fail for some value of an open input.

use smallvec::SmallVec;
use tflint_parser::{BinaryOperator, Expr, ExprId, Tree};
use tflint_types::{Class, Type, Value};

use super::probe::Operand;
use super::tag::{Relation, Tag, blocker};

/// The open input that decides whether the value is null.
pub(super) fn null_blocker(value: &Value) -> Option<Tag> {
    // What is merely computed from an input is null for other reasons, as a provider's attribute is.
    let tag = blocker(value).filter(|_| value.may_be_null())?;
    matches!(
        tag.relation,
        Relation::Is | Relation::Selected | Relation::MayBeNull
    )
    .then_some(tag)
}

/// The open inputs that decide whether an operation fails.
pub(super) type Blockers = SmallVec<[Tag; 2]>;

/// Whether the kind of the value, or the keys that it has, can differ between inputs.
pub(super) fn has_open_form(value: &Value) -> bool {
    match value.as_mapping() {
        Some(mapping) => !mapping.has_known_keys(),
        None => value.class().is_none(),
    }
}

/// A part of `value` that is there for some inputs only, and that is of another kind than `ty` takes.
pub(super) fn misfit<'v>(value: &'v Value, ty: &Type) -> Option<&'v Value> {
    let kind = |class: Class| class.max(Class::String);
    let wanted = kind(ty.class()?);
    if value.has_exact_type() && value.class().is_none_or(|class| kind(class) == wanted) {
        return None;
    }
    value.members().iter().find_map(|member| {
        if member.class().is_some_and(|class| kind(class) != wanted) && !member.is_null() {
            return Some(member);
        }
        let element = ty.element()?;
        let mut found = None;
        member.for_each_part(|part| found = found.or_else(|| misfit(part, element)));
        found
    })
}

pub(super) fn hazard(
    tree: &Tree,
    expr: &Expr,
    operands: &[Operand],
    has_own_risk: bool,
) -> Blockers {
    let null_in = |is_checked: &dyn Fn(ExprId) -> bool| -> Blockers {
        let checked = operands.iter().filter(|operand| is_checked(operand.id));
        checked
            .filter_map(|operand| null_blocker(&operand.value))
            .collect()
    };
    let values = || operands.iter().map(|operand| &operand.value);
    let or_selected = |nulls: Blockers| {
        let uncertain = values().filter(|value| has_open_form(value));
        let selected = uncertain
            .filter_map(blocker)
            .find(|tag| tag.relation == Relation::Selected);
        selected.into_iter().chain(nulls).collect()
    };
    let is_splat = |operand: &Operand| matches!(tree.expr(operand.id), Expr::Splat { .. });
    // It may fail whether or not the input is null.
    let computed = |tag: Option<Tag>| {
        Blockers::from_iter(tag.map(|tag| Tag::new(tag.input, Relation::Computed)))
    };
    let any_operand = || computed(values().find_map(blocker));
    match expr {
        Expr::Object(items) if operands.len() > items.len() => {
            null_in(&|id| items.iter().any(|item| item.key == id))
        }
        Expr::Binary {
            operator: BinaryOperator::Equal | BinaryOperator::NotEqual,
            ..
        } => Blockers::new(),
        Expr::Binary { .. } | Expr::Unary { .. } | Expr::Template(_) => null_in(&|_| true),
        Expr::Call(call) if call.name.text == "try" => computed(operands[0].coalesced),
        _ if !has_own_risk => Blockers::new(),
        Expr::Splat { base, .. } => null_in(&|id| id == *base),
        Expr::Attribute { .. } => or_selected(null_in(&|_| true)),
        Expr::Index { .. } if may_lack_element(tree, operands) => any_operand(),
        Expr::Index { .. } => null_in(&|_| true),
        Expr::Call(call) => match call.name.text.as_str() {
            "lookup" if operands.len() > 2 => or_selected(null_in(&|id| id != operands[2].id)),
            "coalesce"
                if operands
                    .iter()
                    .all(|operand| may_be_passed_over(tree, operand)) =>
            {
                any_operand()
            }
            "can" | "coalesce" => Blockers::new(),
            "one" | "element" if is_splat(&operands[0]) => computed(blocker(&operands[0].value)),
            "zipmap" => any_operand(),
            _ => or_selected(null_in(&|_| true)),
        },
        _ => Blockers::new(),
    }
}

/// The conditions, collections and keys that may be null. Each is a hazard by itself, so that the
/// branches or the body need not be evaluated for it.
pub(super) fn null_heads(expr: &Expr, operands: &[Operand]) -> impl Iterator<Item = (ExprId, Tag)> {
    let is_head = move |operand: &&Operand| match expr {
        Expr::Conditional { condition, .. } => operand.id == *condition,
        Expr::For(each) => operand.id != each.value,
        _ => false,
    };
    let heads = operands.iter().filter(is_head);
    heads.filter_map(|head| Some((head.id, null_blocker(&head.value)?)))
}

/// Whether it is up to the module that the element is there. An input's elements are up to its
/// user, and so are those of what a function takes out of a string or a map.
fn may_lack_element(tree: &Tree, operands: &[Operand]) -> bool {
    let [base, ..] = operands else {
        return false;
    };
    let is_input = blocker(&base.value).is_some_and(|tag| tag.relation == Relation::Is);
    let is_from_data = matches!(
        tree.expr(base.id),
        Expr::Call(call) if matches!(call.name.text.as_str(), "split" | "regex" | "regexall" | "lookup" | "try")
    );
    // Its keys are ours, and it would lack any other that we make up.
    let is_made_up = base
        .value
        .as_mapping()
        .is_some_and(|table| table.fields.is_empty() && table.is_surely_filled());
    !is_input && !is_from_data && !is_made_up && base.value.class().is_some()
}

/// Whether the inputs can make an argument of `coalesce` null or empty.
fn may_be_passed_over(tree: &Tree, operand: &Operand) -> bool {
    let value = &operand.value;
    let is_empty = value.is_null() || value.as_str().is_some_and(|text| text.is_empty());
    is_empty || (blocker(value).is_some() && !matches!(tree.expr(operand.id), Expr::Template(_)))
}
