//! Preconditions, postconditions and the validations of a variable.

use tflint_module::{Condition, ExprRef};
use tflint_parser::Expr;
use tflint_types::{Type, Value};

use crate::eval::Evaluator;
use crate::problem::{Problem, Role};

impl Evaluator<'_, '_> {
    /// Checks conditions. False when one surely stops Terraform first, with the author's own message.
    pub(super) fn conditions_may_hold(&mut self, conditions: &[Condition]) -> bool {
        let verdicts: Vec<Value> = conditions
            .iter()
            .map(|it| self.condition(it.condition))
            .collect();
        verdicts
            .iter()
            .all(|verdict| verdict.as_bool() != Some(false))
    }

    pub(super) fn condition(&mut self, expr: ExprRef) -> Value {
        self.enter_file(expr.file);
        self.eval_as(expr.id, &Type::Bool, || Role::Condition)
    }

    /// Whether the variable passes its `validation` blocks.
    pub(super) fn validation(&mut self, index: usize) -> Value {
        let variable = &self.module.variables[index];
        let mut passes = Some(true);
        for it in &variable.validations {
            let verdict = self.condition(it.condition);
            if verdict.as_bool() == Some(false) {
                let message =
                    it.error_message
                        .and_then(|message| match self.module.expr(message) {
                            Expr::String(text) => Some(text.clone()),
                            _ => None,
                        });
                let value = self.values[index].clone().unwrap_or_else(Value::bare_null);
                self.fail(
                    it.condition.id,
                    Problem::Validation {
                        variable: variable.name.clone(),
                        value,
                        message,
                    },
                );
            }
            passes = match verdict.as_bool() {
                _ if verdict.holds_failure() || passes == Some(false) => Some(false),
                Some(true) => passes,
                other => other,
            };
        }
        tflint_types::Shape::Bool(passes).into()
    }
}
