//! Explicit conversions, and `coalesce`.

use tflint_parser::ExprId;
use tflint_types::{
    Class, Converter, Nullness, Reason, Shape, Text, Type, Value, join_all, unify_values,
};

use super::{Arguments, Call, Outcome, Refusal, marked_by};
use crate::eval::{Evaluator, ExprContext};
use crate::problem::{Fault, Problem, Role};

pub(super) fn to_type(evaluator: &mut Evaluator, call: &Call) -> Outcome {
    let target = match call.name {
        "tobool" => Type::Bool,
        "tonumber" => Type::Number,
        "tostring" => Type::String,
        "tolist" => Type::list(Type::Dynamic),
        "toset" => Type::set(Type::Dynamic),
        _ => Type::map(Type::Dynamic),
    };
    let value = &call.arguments[0];
    let mut converter = Converter::at(evaluator.origin(call.id));
    let result = converter.convert(value, &target).map_err(|it| Refusal {
        argument: Some(0),
        fault: Fault::Mismatch(it),
    })?;
    let nullness = result.nullness.min(Nullness::Allowed);
    let result = result.with_nullness(nullness);
    evaluator.trace_conversion(call.written_at(0), call.id, value, &result);
    if target.is_primitive() {
        let is_parsed = target != Type::String && value.class() != target.class();
        evaluator.risk_if(!result.is_wholly_known() && (is_parsed || value.class().is_none()));
        // Asking for a primitive is meant: it loses nothing, and ends an earlier loss.
        return Ok(result.without_changes());
    }
    let is_uniform = value
        .as_sequence()
        .and_then(|it| it.element())
        .is_some_and(Value::has_exact_type);
    evaluator.risk_if(!value.has_exact_type() && !is_uniform);
    evaluator.note_losses(call.id, converter.losses, || call.cause());
    Ok(result)
}

pub(super) fn coalesce(evaluator: &mut Evaluator, call: &Call) -> Outcome {
    let operands: Arguments = call.all().map(|(value, _)| value.clone()).collect();
    evaluator.check_coalesce(call.id, &operands);
    // Beside a collection, a bare null leaves the type open and nothing is converted.
    let stays_open = operands.iter().any(Value::is_bare_null)
        && !operands
            .iter()
            .all(|it| it.class().is_none_or(Class::is_primitive));
    let unified = match unify_values(&operands) {
        _ if stays_open => None,
        Ok(unified) => Some(unified),
        // Arguments that may be absent, or bare nulls, may never be there together.
        Err(_)
            if call.more.is_some()
                || operands
                    .iter()
                    .filter(|it| it.nullness == Nullness::Untyped)
                    .count()
                    > 1 =>
        {
            None
        }
        Err(mismatch) => {
            return Err(Refusal {
                argument: None,
                fault: Fault::Mismatch(mismatch),
            });
        }
    };
    let is_typed = unified.as_ref().and_then(|it| it.ty());
    evaluator.risk_if(is_typed.is_none());
    let skips_empty_text = unified.is_some() && is_typed.is_none_or(|ty| *ty == Type::String);
    let mut converter = Converter::at(evaluator.origin(call.id));
    let mut candidates = Arguments::new();
    let mut has_result = false;
    for (index, (operand, is_passed)) in call.all().enumerate() {
        // An argument that fails to convert is passed over.
        let converted = unified.as_ref().map_or_else(
            || Ok(operand.clone()),
            |it| it.convert(index, operand, &mut converter),
        );
        let Some(value) = converted.ok().filter(|value| !value.is_null()) else {
            continue;
        };
        if skips_empty_text && value.as_str().is_some_and(|text| text.is_empty()) {
            continue;
        }
        let may_be_empty = operand.members().iter().any(|it| match &it.shape {
            Shape::String(Text::Known(text)) => text.is_empty(),
            shape => matches!(shape, Shape::String(Text::Unknown) | Shape::Unknown(_)),
        });
        has_result = is_passed && !value.may_be_null() && !(skips_empty_text && may_be_empty);
        candidates.push(value.not_null());
        if has_result {
            break;
        }
    }
    evaluator.risk_if(!has_result);
    evaluator.note_losses(call.id, converter.losses, || call.cause());
    match join_all(&candidates) {
        Some(result) => marked_by(result, call),
        None => Err(Refusal {
            argument: None,
            fault: Fault::Null,
        }),
    }
}

pub(super) fn unknown(_: &mut Evaluator, _: &Call) -> Outcome {
    Ok(Value::unknown(Reason::Computed))
}

impl Evaluator<'_, '_> {
    /// `convert(value, type)`, whose second argument is a type and not a value.
    pub(super) fn convert_call(
        &mut self,
        id: ExprId,
        value_id: ExprId,
        constraint: ExprId,
    ) -> Value {
        let value = self.eval(value_id);
        self.risk_if(!value.is_wholly_known());
        if value.holds_failure() {
            return Value::failed();
        }
        if matches!(self.context, ExprContext::Template { .. }) {
            return Value::unknown(Reason::Computed).derived_from(&value);
        }
        let ty = self.constraint(&tflint_module::read_type(self.module, self.at(constraint)));
        match tflint_types::convert(&value.with_defaults(&ty), &ty) {
            Ok(result) => {
                self.trace_conversion(value_id, id, &value, &result);
                result.without_changes_under(&ty)
            }
            Err(mismatch) => {
                let (role, certainty) = (
                    Role::Argument {
                        function: "convert".into(),
                        parameter: "value".into(),
                    },
                    mismatch.certainty,
                );
                self.fail_unless(
                    value_id,
                    Problem::Unfit {
                        role,
                        value,
                        fault: Fault::Mismatch(mismatch),
                    },
                    certainty,
                )
            }
        }
    }
}
