//! What happens to a value on its way out of a module.

use tflint_module::{ExprRef, OutputId};
use tflint_parser::Expr;
use tflint_types::{Reason, Type, Value};

use crate::eval::Evaluator;
use crate::event::{Evidence, ObserverKind};
use crate::problem::{Fault, Problem, Role};

impl Evaluator<'_, '_> {
    pub(super) fn output(&mut self, id: OutputId) -> Value {
        let output = &self.module[id];
        let Some(expr) = output
            .value
            .filter(|_| self.conditions(&output.preconditions) != Some(false))
        else {
            return Value::unknown(Reason::Computed);
        };
        let mut value = self.evaluate(expr);
        match &output.constraint {
            Some(annotation) => {
                value = self.typed_output(expr, value, &output.name, &annotation.ty)
            }
            None => self.note_changed_type(expr, &value),
        }
        self.observe(expr.id, &value, ObserverKind::Output);
        self.mark_output(output, expr, value.without_changes())
    }

    fn typed_output(
        &mut self,
        expr: ExprRef,
        value: Value,
        name: &str,
        constraint: &tflint_module::TypeExpr,
    ) -> Value {
        let ty = self.constraint(constraint);
        self.enter_file(expr.file);
        match tflint_types::convert(&value.with_defaults(&ty), &ty) {
            Ok(converted) => converted.without_changes_under(&ty),
            Err(mismatch) => {
                let (role, certainty) = (Role::Output { name: name.into() }, mismatch.certainty);
                self.fail_unless(
                    expr.id,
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

    /// Notes an output that is written as tuples or objects and that a conditional turns into a list or map.
    fn note_changed_type(&mut self, expr: ExprRef, value: &Value) {
        let tree = self.tree();
        let id = tree.unwrap(expr.id);
        let Expr::Conditional {
            then, otherwise, ..
        } = tree.expr(id)
        else {
            return;
        };
        let is_literal =
            |id| matches!(tree.expr(tree.unwrap(id)), Expr::Tuple(_) | Expr::Object(_));
        if is_literal(*then)
            && is_literal(*otherwise)
            && matches!(value.ty(), Type::List(_) | Type::Map(_))
            && !value.holds_change()
        {
            self.raise(
                id,
                Problem::OutputChangesType {
                    result: value.clone(),
                },
                Evidence::MayBeIntended,
            );
        }
    }
}
