//! `condition ? then : otherwise`. Terraform unifies both branches before it looks at the condition.

use smallvec::SmallVec;
use tflint_builtins::Availability;
use tflint_module::Repetition;
use tflint_parser::{Expr, ExprId};
use tflint_types::MismatchKind;
use tflint_types::{
    Certainty, Converter, Marks, Mismatch, Nullness, Reason, Shape, Type, Unified, Value, join_all,
    unify_values,
};

use super::raised::Attempt;
use super::{Evaluator, Reach, after_apply};
use crate::event::{Circumstance, Evidence};
use crate::graph::Node;
use crate::problem::{Branches, Cause, Problem, Role};
use crate::release::{Support, support};

/// Before this, a conditional had only the marks of the branch that it took.
const MARKS_OF_BOTH_BRANCHES: Availability = Availability {
    terraform: Some((1, 10)),
    opentofu: Some((1, 10)),
};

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
    pub(super) fn conditional(
        &mut self,
        id: ExprId,
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    ) -> Value {
        let branches = [then, otherwise].map(|id| Branch {
            id,
            attempt: self.attempt(|it| it.eval(id)),
        });
        let test = self.eval_as(condition, &Type::Bool, || Role::Condition);
        if branches.iter().any(|branch| branch.attempt.is_poisoned()) {
            return Value::failed();
        }
        let values = [0, 1].map(|index| branches[index].attempt.value.clone());
        let facts = Branches {
            values,
            may_fail: [0, 1].map(|index| branches[index].attempt.may_fail),
        };
        let values = &facts.values;
        if !values.iter().all(|value| self.can_afford(value)) {
            self.risks += 1;
            return Value::unknown(Reason::Limit)
                .derived_from(&values[0])
                .derived_from(&values[1]);
        }
        let can_be_untyped = branches.each_ref().map(|branch| self.can_lose_type(branch));
        let unified = if branches.iter().any(Branch::has_no_type)
            || values.iter().any(Value::is_bare_null)
        {
            None
        } else {
            match unify_values(values) {
                Ok(unified) => Some(unified),
                // What is wrong inside a branch that runs says more than the mismatch that follows from it.
                Err(_)
                    if test.as_bool().is_none()
                        && branches.iter().any(|it| it.attempt.surely_fails()) =>
                {
                    None
                }
                // `c ? a[0] : b[0]` usually has opposite counts, so that one branch fails and nothing is compared.
                Err(_)
                    if can_be_untyped == [true; 2]
                        && branches.iter().all(|it| self.reads_counted(it.id)) =>
                {
                    None
                }
                // Likewise, each may be null just when the other is not.
                Err(_) if values.iter().all(|it| it.nullness == Nullness::Untyped) => None,
                Err(mismatch) => {
                    let is_outermost = matches!(&mismatch.kind, MismatchKind::NoCommonType(it) if it.first.0.is_empty());
                    let can_escape = |index: usize| {
                        can_be_untyped[index]
                            && !(is_outermost && self.is_constructor(branches[index].id))
                    };
                    let evidence = evidence_for(&mismatch, can_escape(0) || can_escape(1));
                    return self.fail_with(
                        id,
                        Problem::Branches {
                            branches: facts,
                            mismatch,
                        },
                        evidence,
                    );
                }
            }
        };
        if test.holds_failure() {
            return Shape::Failed(
                unified
                    .as_ref()
                    .and_then(Unified::ty)
                    .cloned()
                    .unwrap_or(Type::Dynamic),
            )
            .into();
        }
        let reach = if test.as_bool().is_some() {
            Reach::Sure
        } else {
            Reach::Guarded
        };
        let before_branches = self.checkpoint();
        let branch_marks = self.marks_of(&branches);
        let mut results: SmallVec<[Value; 4]> = SmallVec::new();
        for (index, branch) in branches
            .into_iter()
            .enumerate()
            .filter(|(index, _)| test.as_bool() != Some(*index == 1))
        {
            let (branch_id, fails) = (branch.id, branch.attempt.surely_fails());
            let first = self.raised.len();
            let value = self.accept(branch.attempt, reach);
            if reach != Reach::Sure && index == 1 && self.is_probe(condition) {
                // For a typed value, the other branch of a type test runs only on null, if at all.
                let certain = self.raised[first..]
                    .iter_mut()
                    .filter(|it| it.event.evidence.is_certain());
                certain.for_each(|it| {
                    it.event.evidence = Evidence::FailsSometimes(Circumstance::Reached)
                });
            }
            if fails {
                results.extend((reach == Reach::Sure).then_some(value));
                continue;
            }
            let start = self.raised.len();
            let converted = match &unified {
                Some(unified) => self.convert_branch(
                    id,
                    unified,
                    index,
                    &facts,
                    can_be_untyped[1 - index],
                    reach,
                ),
                None if value.is_bare_null() => Some(null_beside(&value, &values[1 - index])),
                None => Some(value.clone()),
            };
            self.weaken(start, reach);
            let Some(converted) = converted else {
                let is_certain = self.raised.last().is_some_and(|it| it.surely_fails());
                results.push(if is_certain {
                    Value::failed()
                } else {
                    Value::unknown(Reason::Computed)
                });
                continue;
            };
            self.trace_conversion(branch_id, id, &value, &converted);
            if can_be_untyped[1 - index] && value.is_bare_null() && reach != Reach::Sure {
                // Joined with the other branch, this stands for a null of its type too.
                results.push(value);
            } else if can_be_untyped[1 - index]
                && !(value.has_exact_type() && value.ty() == converted.ty())
            {
                // When the other branch fails, this one comes out as it is.
                results.push(converted);
                results.push(value);
            } else {
                results.push(converted);
            }
        }
        let result = join_all(&results).unwrap_or_else(|| Value::unknown(Reason::Computed));
        let result = result.marked_like(&test).with_marks(branch_marks);
        let Some(unknown) = test.unknown_at_plan() else {
            return result;
        };
        self.postpone_risks(before_branches);
        result.with_after_apply(after_apply::conditional(unknown, values))
    }

    /// The result takes the marks of both branches, but a branch that fails has none.
    fn marks_of(&self, branches: &[Branch; 2]) -> Marks {
        let mut marks = Marks::empty();
        for Branch { attempt, .. } in branches {
            let own = attempt.value.marks.inherited();
            let is_sure = !own.is_empty()
                && !attempt.may_fail
                && !matches!(
                    support(self.module, MARKS_OF_BOTH_BRANCHES),
                    Support::TooNew(_)
                );
            marks |= if is_sure { own } else { own & Marks::SECRET };
        }
        marks
    }

    fn convert_branch(
        &mut self,
        id: ExprId,
        unified: &Unified,
        index: usize,
        branches: &Branches,
        other_can_be_untyped: bool,
        reach: Reach,
    ) -> Option<Value> {
        let mut converter = Converter::at(self.origin(id));
        match unified.convert_branch(index, &branches.values, &mut converter) {
            Ok(converted) => {
                self.risk_if(unified.ty().is_none());
                self.note_losses(id, converter.losses, || {
                    Cause::Conditional(branches.clone())
                });
                Some(converted)
            }
            Err(mismatch) => {
                // The types unify, so this fails only when the branch is taken.
                let evidence = match reach {
                    Reach::Sure => evidence_for(&mismatch, other_can_be_untyped),
                    _ => Evidence::FailsSometimes(Circumstance::Reached),
                };
                self.fail_with(
                    id,
                    Problem::Branches {
                        branches: branches.clone(),
                        mismatch,
                    },
                    evidence,
                );
                None
            }
        }
    }

    /// Whether some input makes part of the branch fail, and so leaves that part without a type.
    fn can_lose_type(&self, branch: &Branch) -> bool {
        let tree = self.tree();
        // Operators and templates have a type even when something inside them fails.
        let keeps_type = matches!(
            tree.expr(tree.unwrap(branch.id)),
            Expr::Template(_) | Expr::Unary { .. } | Expr::Binary { .. }
        );
        branch.attempt.may_fail && !branch.attempt.surely_fails() && !keeps_type
    }

    fn is_constructor(&self, id: ExprId) -> bool {
        match self.tree().expr(self.tree().unwrap(id)) {
            Expr::Tuple(_) => true,
            Expr::Object(items) => items
                .iter()
                .all(|item| matches!(self.tree().expr(item.key), Expr::Key(_) | Expr::String(_))),
            _ => false,
        }
    }

    fn is_probe(&self, condition: ExprId) -> bool {
        matches!(self.tree().expr(self.tree().unwrap(condition)), Expr::Call(call) if call.name.text == "can")
    }

    /// Whether the expression reads a resource or a module call that has `count`.
    pub(super) fn reads_counted(&self, id: ExprId) -> bool {
        let repetition = match self.referenced_node(id) {
            Some(Node::Resource(resource)) => self.module[resource].repetition,
            Some(Node::Call(call)) => self.module[call].repetition,
            _ => Repetition::Single,
        };
        let mut reads = matches!(repetition, Repetition::Count(_));
        self.tree()
            .expr(id)
            .for_each_child(&mut |child| reads = reads || self.reads_counted(child));
        reads
    }
}

fn evidence_for(mismatch: &Mismatch, can_be_untyped: bool) -> Evidence {
    match mismatch.certainty {
        Certainty::Always if can_be_untyped => {
            Evidence::FailsSometimes(Circumstance::BothBranchesWork)
        }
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
