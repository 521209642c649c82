//! Preconditions, postconditions and the validations of a variable.

use smol_str::SmolStr;
use tflint_module::{Condition, ExprRef, VariableId};
use tflint_parser::Expr;
use tflint_types::{Type, Value};

use crate::eval::Evaluator;
use crate::event::Evidence;
use crate::graph::Node;
use crate::problem::{ConditionKind, Problem, Role};

impl Evaluator<'_, '_> {
    /// Checks conditions, and tells whether all hold. If not, Terraform stops with the author's
    /// own message.
    pub(crate) fn conditions(&mut self, conditions: &[Condition]) -> Option<bool> {
        let mut verdict = Some(true);
        for condition in conditions {
            let holds = self.condition(condition.condition).as_bool();
            let message = self.error_message(condition);
            if holds == Some(false) {
                self.note_failed_condition(condition, message);
            }
            verdict = both(verdict, holds);
        }
        verdict
    }

    pub(super) fn condition(&mut self, expr: ExprRef) -> Value {
        self.enter_file(expr.file);
        self.eval_as(expr.id, &Type::Bool, || Role::Condition)
    }

    /// Terraform evaluates the message even when the condition holds.
    fn error_message(&mut self, condition: &Condition) -> Option<SmolStr> {
        let message = self.evaluate(condition.error_message?);
        message
            .as_str()
            .filter(|_| !message.holds_secret())
            .cloned()
    }

    fn note_failed_condition(&mut self, condition: &Condition, message: Option<SmolStr>) {
        // To the search, it only means that an input is not legal.
        if self.run.probe.is_some() {
            return;
        }
        let kind = match self.graph.node(self.node) {
            Node::ResourceBody(_) => ConditionKind::Postcondition,
            _ => ConditionKind::Precondition,
        };
        self.raise_at(
            condition.condition,
            Problem::FailedCondition { kind, message },
            Evidence::AlwaysFails,
        );
    }

    /// Whether the variable passes its `validation` blocks.
    pub(super) fn validation(&mut self, id: VariableId) -> Value {
        let variable = &self.module[id];
        let mut passes = Some(true);
        for it in &variable.validations {
            self.error_message(it);
            let verdict = self.condition(it.condition);
            if verdict.as_bool() == Some(false) {
                let message =
                    it.error_message
                        .and_then(|message| match self.module.expr(message) {
                            Expr::String(text) => Some(text.clone()),
                            _ => None,
                        });
                let value = self.values[id.index()]
                    .clone()
                    .unwrap_or_else(Value::bare_null);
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

pub(super) fn both(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    match (a, b) {
        (Some(false), _) | (_, Some(false)) => Some(false),
        (Some(true), other) => other,
        (None, _) => None,
    }
}
