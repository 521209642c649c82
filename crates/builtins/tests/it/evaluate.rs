//! Evaluates literals, arithmetic and calls of the built-in functions.

use tflint_builtins::{CallError, character_count, find};
use tflint_parser::{BinaryOperator, Call, Expr, ExprId, Tree, UnaryOperator, parse_expression};
use tflint_types::{Field, Number, Type, Value, convert};

type Outcome<T = Value> = Result<T, CallError>;

pub fn evaluate(text: &str) -> Outcome {
    let (tree, root) = parse_expression(text);
    assert_eq!(tree.errors, [], "{text}");
    value(&tree, root)
}

fn value(tree: &Tree, id: ExprId) -> Outcome {
    let number = |id| {
        converted(&value(tree, id)?, &Type::Number)?
            .as_number()
            .cloned()
            .ok_or(CallError::Unknown)
    };
    Ok(match tree.expr(tree.unwrap(id)) {
        Expr::Null => Value::bare_null(),
        Expr::Bool(known) => Value::bool(*known),
        Expr::Number(digits) => Value::number(Number::parse(digits)?),
        Expr::String(text) | Expr::Key(text) => Value::string(text.clone()),
        Expr::Tuple(items) => Value::tuple(
            items
                .iter()
                .map(|item| value(tree, *item))
                .collect::<Outcome<_>>()?,
        ),
        Expr::Object(items) => {
            let field = |key, id| {
                Ok(Field::new(
                    value(tree, key)?.as_str().unwrap().clone(),
                    value(tree, id)?,
                ))
            };
            Value::object(
                items
                    .iter()
                    .map(|item| field(item.key, item.value))
                    .collect::<Outcome<_>>()?,
            )
        }
        Expr::Unary {
            operator: UnaryOperator::Negate,
            operand,
        } => Value::number(number(*operand)?.negate()),
        Expr::Binary {
            operator,
            left,
            right,
        } => {
            let (left, right) = (number(*left)?, number(*right)?);
            match operator {
                BinaryOperator::Add => Value::number(left.plus(&right)?),
                BinaryOperator::Subtract => Value::number(left.minus(&right)?),
                BinaryOperator::Multiply => Value::number(left.times(&right)?),
                BinaryOperator::Divide => Value::number(left.divided_by(&right)?),
                BinaryOperator::Modulo => Value::number(left.modulo(&right)?),
                BinaryOperator::Equal => Value::bool(left == right),
                BinaryOperator::Less => Value::bool(left < right),
                other => panic!("the cases do not use {other:?}"),
            }
        }
        Expr::Call(it) => call(tree, it)?,
        other => panic!("the cases do not use {other:?}"),
    })
}

fn call(tree: &Tree, call: &Call) -> Outcome {
    let arguments = call
        .arguments
        .iter()
        .map(|id| value(tree, *id))
        .collect::<Outcome<Vec<_>>>()?;
    let builtin = match call.name.text.as_str() {
        "length" => {
            return Ok(Value::number(character_count(
                arguments[0].as_str().ok_or(CallError::Unknown)?,
            ) as i64));
        }
        "tostring" => return converted(&arguments[0], &Type::String),
        "tolist" => return converted(&arguments[0], &Type::list(Type::Dynamic)),
        "toset" => return converted(&arguments[0], &Type::set(Type::Dynamic)),
        "tomap" => return converted(&arguments[0], &Type::map(Type::Dynamic)),
        name => find(name).unwrap(),
    };
    if arguments.len() < builtin.parameters.len() {
        return Err(misused());
    }
    let mut accepted = Vec::new();
    for (index, argument) in arguments.iter().enumerate() {
        let parameter = builtin.parameters.get(index).or(builtin.variadic.as_ref());
        let parameter = parameter
            .filter(|it| it.nullable || !argument.is_null())
            .ok_or_else(misused)?;
        accepted.push(converted(argument, &parameter.ty())?);
    }
    let result = builtin.evaluate.ok_or(CallError::Unknown)?(&accepted);
    assert!(
        builtin.can_fail || !matches!(result, Err(CallError::Invalid { .. })),
        "{} failed",
        builtin.name
    );
    result
}

fn converted(value: &Value, ty: &Type) -> Outcome {
    convert(value, ty).map_err(|_| misused())
}

fn misused() -> CallError {
    CallError::Invalid {
        argument: None,
        reason: "the arguments do not fit the signature".into(),
    }
}
