//! Reads what an expression plainly is, without evaluating it.

use tflint_module::{ExprRef, Module};
use tflint_parser::{Expr, UnaryOperator};
use tflint_types::{Field, Number, Reason, Value};

use crate::analysis::Analysis;
use crate::graph::Reference;

/// `None` unless it is written out in full.
pub(super) fn constant(module: &Module, at: ExprRef) -> Option<Value> {
    read(module, at, &|_| None)
}

/// The value of an argument, as far as literals and references tell it.
pub(super) fn example(analysis: &Analysis, at: ExprRef) -> Value {
    let unknown = || Value::unknown(Reason::Computed);
    let computed = |at| Some(referenced(analysis, at).unwrap_or_else(unknown));
    read(&analysis.module, at, &computed).unwrap_or_else(unknown)
}

fn referenced(analysis: &Analysis, at: ExprRef) -> Option<Value> {
    let node = match (analysis.reference(at), analysis.module.expr(at)) {
        (Some(Reference::Variable(id)), _) => analysis.graph.variable(id),
        (Some(Reference::Local(id)), _) => analysis.graph.local(id),
        (Some(Reference::Resource(id)), _) => analysis.graph.resource(id),
        (Some(Reference::Call(id)), _) => analysis.graph.call(id),
        (_, Expr::Attribute { base, name }) => {
            let base = referenced(analysis, at.with(*base))?;
            return Some(
                base.as_mapping()?
                    .field(&name.text)?
                    .value
                    .clone()
                    .marked_like(&base),
            );
        }
        (_, Expr::Template(_)) => return Some(Value::some_string()),
        _ => return None,
    };
    analysis.for_any_input.values[node.index()].clone()
}

/// `computed` gives the value of a part that is no literal.
fn read(
    module: &Module,
    at: ExprRef,
    computed: &dyn Fn(ExprRef) -> Option<Value>,
) -> Option<Value> {
    let part = |id| read(module, at.with(id), computed);
    Some(match module.expr(at) {
        Expr::Null => Value::bare_null(),
        Expr::Bool(value) => Value::bool(*value),
        Expr::Number(digits) => Value::number(Number::parse(digits).ok()?),
        Expr::String(text) => Value::string(text.clone()),
        Expr::Unary {
            operator: UnaryOperator::Negate,
            operand,
        } => match module.expr(at.with(*operand)) {
            Expr::Number(digits) => Value::number(Number::parse(&format!("-{digits}")).ok()?),
            _ => return computed(at),
        },
        Expr::Parenthesized(inner) | Expr::Interpolation(inner) => part(*inner)?,
        Expr::Tuple(items) => Value::tuple(
            items
                .iter()
                .map(|item| part(*item))
                .collect::<Option<_>>()?,
        ),
        Expr::Object(items) => {
            let mut fields = Vec::new();
            for item in items {
                let (Expr::Key(name) | Expr::String(name)) = module.expr(at.with(item.key)) else {
                    return computed(at);
                };
                fields.push(Field::new(name.clone(), part(item.value)?));
            }
            Value::object(fields)
        }
        _ => return computed(at),
    })
}
