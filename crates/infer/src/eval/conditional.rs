//! `condition ? then : otherwise`. Terraform unifies both branches before it looks at the condition.

use tflint_parser::ExprId;
use tflint_types::{
    Certainty, Converter, Marks, Mismatch, Nullness, Reason, Shape, Type, Unified, Value, join_all, unify_values,
};

use super::raised::Attempt;
use super::{Evaluator, Reach};
use crate::event::{Circumstance, Evidence};
use crate::problem::{Branches, Cause, Problem, Role};

struct Branch {
    id: ExprId,
    attempt: Attempt,
}

impl Branch {
    /// A failed call or traversal has no type, so Terraform unifies nothing.
    fn has_no_type(&self) -> bool {
        matches!(self.attempt.value.shape, Shape::Failed(Type::Dynamic))
    }
}

impl Evaluator<'_, '_> {
    pub(super) fn conditional(&mut self, id: ExprId, condition: ExprId, then: ExprId, otherwise: ExprId) -> Value {
        let branches = [then, otherwise].map(|id| Branch { id, attempt: self.attempt(|it| it.eval(id)) });
        let test = self.eval_as(condition, &Type::Bool, || Role::Condition);
        if branches.iter().any(|branch| branch.attempt.is_poisoned()) {
            return Value::failed();
        }
        let values = [0, 1].map(|index| branches[index].attempt.value.clone());
        let facts = Branches { values, may_fail: [0, 1].map(|index| branches[index].attempt.may_fail) };
        let values = &facts.values;
        if !values.iter().all(|value| self.can_afford(value)) {
            self.risks += 1;
            return Value::unknown(Reason::Limit).derived_from(&values[0]).derived_from(&values[1]);
        }
        let can_be_untyped =
            [0, 1].map(|index| branches[index].attempt.may_fail && !self.keeps_type_on_failure(branches[index].id));
        let unified = if branches.iter().any(Branch::has_no_type) || values.iter().any(Value::is_bare_null) {
            None
        } else {
            match unify_values(values) {
                Ok(unified) => Some(unified),
                // What is wrong inside a branch that runs says more than the mismatch that follows from it.
                Err(_) if test.as_bool().is_none() && branches.iter().any(|it| it.attempt.surely_fails()) => None,
                Err(mismatch) => {
                    let evidence = evidence_for(&mismatch, can_be_untyped.contains(&true));
                    return self.fail_with(id, Problem::Branches { branches: facts, mismatch }, evidence);
                }
            }
        };
        if test.holds_failure() {
            return Shape::Failed(unified.as_ref().and_then(Unified::ty).cloned().unwrap_or(Type::Dynamic)).into();
        }
        let reach = if test.as_bool().is_some() { Reach::Sure } else { Reach::Guarded };
        let mut results = Vec::new();
        for (index, branch) in branches.into_iter().enumerate().filter(|(index, _)| test.as_bool() != Some(*index == 1))
        {
            let (branch_id, fails) = (branch.id, branch.attempt.surely_fails());
            let value = self.accept(branch.attempt, reach);
            if fails {
                results.extend((reach == Reach::Sure).then_some(value));
                continue;
            }
            let start = self.raised.len();
            let converted = match &unified {
                Some(unified) => self.convert_branch(id, unified, index, &facts, can_be_untyped[1 - index]),
                None if value.is_bare_null() => Some(null_beside(&value, &values[1 - index])),
                None => Some(value.clone()),
            };
            self.weaken(start, reach);
            let Some(converted) = converted else {
                let is_certain = self.raised.last().is_some_and(|it| it.surely_fails());
                results.push(if is_certain { Value::failed() } else { Value::unknown(Reason::Computed) });
                continue;
            };
            self.trace_conversion(branch_id, id, &value, &converted);
            if can_be_untyped[1 - index] && !(value.has_exact_type() && value.ty() == converted.ty()) {
                // When the other branch fails, this one comes out as it is.
                results.push(converted);
                results.push(value);
            } else {
                results.push(converted);
            }
        }
        let mut result = join_all(&results).unwrap_or_else(|| Value::unknown(Reason::Computed)).marked_like(&test);
        if values.iter().any(|value| value.marks.contains(Marks::SECRET)) {
            result.marks |= Marks::SECRET;
        }
        result
    }

    fn convert_branch(
        &mut self,
        id: ExprId,
        unified: &Unified,
        index: usize,
        branches: &Branches,
        other_can_be_untyped: bool,
    ) -> Option<Value> {
        let mut converter = Converter::at(self.origin(id));
        match unified.convert(index, &branches.values[index], &mut converter) {
            Ok(converted) => {
                self.risk_if(unified.ty().is_none());
                self.note_losses(id, converter.losses, || Cause::Conditional(branches.clone()));
                Some(converted)
            }
            Err(mismatch) => {
                let evidence = evidence_for(&mismatch, other_can_be_untyped);
                self.fail_with(id, Problem::Branches { branches: branches.clone(), mismatch }, evidence);
                None
            }
        }
    }

    /// Operators and templates have a type even when something inside them fails.
    fn keeps_type_on_failure(&self, id: ExprId) -> bool {
        use tflint_parser::Expr;
        matches!(self.tree().expr(self.tree().unwrap(id)), Expr::Template(_) | Expr::Unary { .. } | Expr::Binary { .. })
    }
}

fn evidence_for(mismatch: &Mismatch, can_be_untyped: bool) -> Evidence {
    match mismatch.certainty {
        Certainty::Always if can_be_untyped => Evidence::FailsSometimes(Circumstance::BothBranchesWork),
        certainty => Evidence::of(certainty),
    }
}

/// A bare null takes the other branch's type.
fn null_beside(null: &Value, other: &Value) -> Value {
    let ty = if other.nullness == Nullness::Untyped || null.marks.contains(Marks::SECRET) {
        Type::Unknown
    } else {
        other.ty()
    };
    null.reshaped(Shape::Null(ty))
}
