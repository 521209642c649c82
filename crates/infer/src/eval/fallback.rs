//! `try` and `can`, which catch failures, and the failures that they should not be hiding.

use smallvec::SmallVec;
use tflint_module::closest;
use tflint_parser::{Expr, ExprId};
use tflint_types::{AfterApply, Marks, Refinement, Shape, Value, join_all};

use super::raised::Attempt;
use super::{Evaluator, Reach};
use crate::event::Evidence;
use crate::problem::{Fault, IndexFault, Problem};

impl Evaluator<'_, '_> {
    pub fn try_each(&mut self, id: ExprId, arguments: &[ExprId]) -> Value {
        let start = self.raised.len();
        let mut results: SmallVec<[Value; 4]> = SmallVec::new();
        let mut unknown = None;
        for (index, argument) in arguments.iter().enumerate() {
            let attempt = self.attempt(|it| it.eval(*argument));
            if attempt.is_poisoned() {
                return Value::failed();
            }
            let reach = if results.is_empty() {
                Reach::Sure
            } else {
                Reach::Guarded
            };
            let (fails, may_fail) = (attempt.surely_fails(), attempt.may_fail);
            // What a plan cannot see yet may still fail, so it does not know which argument is taken.
            if results.is_empty() && !attempt.may_fail_at_plan {
                unknown = self.unknown_outcome(id, &attempt.value, Refinement::Dynamic);
            }
            if index + 1 == arguments.len() && (results.is_empty() || !fails) {
                if fails {
                    self.raised.truncate(start);
                }
                results.push(self.accept(attempt, reach));
                break;
            }
            self.risk_if(index + 1 == arguments.len());
            self.check_discarded_value(id, *argument, &attempt);
            let mut value = self.catch("try", attempt, reach);
            if fails {
                continue;
            }
            if !may_fail && results.is_empty() {
                value = self.note_bypass(id, "try", value, arguments[index + 1]);
            }
            results.push(value);
            if !may_fail {
                break;
            }
        }
        let result = join_all(&results).unwrap_or_else(Value::failed);
        match unknown {
            Some(unknown) => result.with_after_apply(unknown),
            None => result,
        }
    }

    fn unknown_outcome(
        &self,
        id: ExprId,
        tried: &Value,
        refinement: Refinement,
    ) -> Option<AfterApply> {
        let unknown = tried.unknown_part()?.result(refinement);
        Some(match tried.unknown_at_plan() {
            Some(_) => unknown,
            None => unknown.widened_at(self.origin(id)),
        })
    }

    pub fn can(&mut self, id: ExprId, argument: ExprId) -> Value {
        let attempt = self.attempt(|it| it.eval(argument));
        if attempt.is_poisoned() {
            return Value::failed();
        }
        let verdict = if attempt.surely_fails() {
            Some(false)
        } else {
            (!attempt.may_fail).then_some(true)
        };
        let unknown = self
            .unknown_outcome(id, &attempt.value, Refinement::Nothing)
            .filter(|_| !attempt.may_fail_at_plan);
        self.catch("can", attempt, Reach::Sure);
        Value::from(Shape::Bool(verdict)).with_after_apply(unknown)
    }

    /// Drops an attempt's failures, except to say which of them no input can avoid.
    fn catch(&mut self, function: &str, attempt: Attempt, reach: Reach) -> Value {
        let (start, fails) = (self.raised.len(), attempt.surely_fails());
        for mut raised in attempt.raised {
            if raised.event.evidence.is_failure() {
                if !raised.event.evidence.is_certain()
                    && raised.event.evidence != Evidence::FailsWithKnownSchema
                    || !is_slip(&raised.event.problem)
                {
                    continue;
                }
                let hidden = Box::new(raised.event.problem);
                raised.event.problem = Problem::Masked {
                    function: function.into(),
                    hidden,
                };
                raised.event.evidence = Evidence::NeverWorks;
            } else if fails && !raised.event.problem.must_hold_for_all_inputs() {
                continue;
            }
            self.raised.push(raised);
        }
        self.weaken(start, reach);
        attempt.value
    }

    /// Follows the null of an omitted attribute that came out in place of a default, to see whether it matters.
    pub fn note_bypass(
        &mut self,
        id: ExprId,
        function: &str,
        mut value: Value,
        default: ExprId,
    ) -> Value {
        let default = self.tree().expr(self.tree().unwrap(default));
        if value.is_null() && value.marks.contains(Marks::OMITTED) && *default != Expr::Null {
            let is_default_empty = match default {
                Expr::Tuple(items) => items.is_empty(),
                Expr::Object(items) => items.is_empty(),
                Expr::String(text) => text.is_empty(),
                other => *other == Expr::Bool(false),
            };
            let problem = Problem::BypassedDefault {
                function: function.into(),
                null: value.clone(),
                is_default_empty,
            };
            self.raise(id, problem, Evidence::ChangesData);
            value.changed_by = self.origin(id);
        }
        value
    }
}

/// Whether a caught failure is a mistake in the code. Probing data for what it may lack is what `try` is for.
pub(crate) fn is_slip(problem: &Problem) -> bool {
    let lacks = |base: &Value, name: Option<&str>| match base.as_mapping() {
        Some(mapping) => {
            mapping.is_declared()
                || (!base.is_wholly_known()
                    && name.is_some_and(|name| {
                        closest(name, mapping.fields.iter().map(|it| it.name.as_str())).is_some()
                    }))
        }
        None => !base.is_wholly_known(),
    };
    match problem {
        Problem::UnknownFunction { .. } | Problem::ArgumentCount { .. } => true,
        Problem::Attribute { base, name } => lacks(base, Some(name)),
        Problem::Index {
            base,
            key,
            fault: IndexFault::NoSuchKey,
        } => lacks(base, key.as_str().map(|it| it.as_str())),
        Problem::Index {
            key,
            fault: IndexFault::KeyType,
            base,
        } => !key.is_wholly_known() || !base.is_wholly_known(),
        Problem::Index {
            base,
            fault: IndexFault::Set | IndexFault::NotIndexable,
            ..
        } => !base.is_wholly_known(),
        Problem::Unfit {
            value,
            fault: Fault::Kind(_) | Fault::Mismatch(_),
            ..
        } => !value.is_wholly_known() && !problem.hangs_on_value(),
        Problem::Branches { .. } => !problem.hangs_on_value(),
        _ => false,
    }
}
