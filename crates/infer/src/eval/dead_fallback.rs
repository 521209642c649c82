//! Uses of `coalesce` that cannot do what they are written for.

use tflint_parser::{Expr, ExprId};
use tflint_types::Value;

use super::Evaluator;
use super::raised::Attempt;
use crate::event::Evidence;
use crate::problem::{FallbackFault, IndexFault, Problem};
use crate::severity::is_placeholder;

impl Evaluator<'_, '_> {
    /// `coalesce` passes over null and an empty string, but not over an empty collection.
    pub fn check_coalesce(&mut self, id: ExprId, arguments: &[Value]) {
        let [first, later @ ..] = arguments else {
            return;
        };
        let may_be_empty = match (first.as_sequence(), first.as_mapping()) {
            (Some(sequence), _) => sequence.min_len() == 0,
            (_, Some(mapping)) => !mapping.is_surely_filled(),
            _ => false,
        };
        let is_always_taken = may_be_empty && !first.may_be_null() && !first.is_wholly_known();
        if is_always_taken && !later.iter().all(is_placeholder) {
            let fault = FallbackFault::NeverSkipped {
                first: first.clone(),
            };
            self.raise(id, Problem::Fallback(fault), Evidence::NeverWorks);
        }
    }

    /// In `try(coalesce(given, made[0].id), null)`, an instance that is absent costs the value
    /// that is there. `caught` is what evaluating `alternative` gave.
    pub(super) fn check_discarded_value(
        &mut self,
        id: ExprId,
        alternative: ExprId,
        caught: &Attempt,
    ) {
        let is_absent = |raised: &super::Raised| {
            let problem = &raised.event.problem;
            raised.surely_fails()
                && matches!(
                    problem,
                    Problem::Index {
                        fault: IndexFault::OutOfRange,
                        ..
                    }
                )
        };
        let Expr::Call(call) = self.tree().expr(alternative) else {
            return;
        };
        if !caught.raised.iter().any(is_absent) || !self.coalesces_instance(alternative) {
            return;
        }
        let given = self.attempt(|this| this.eval(call.arguments[0])).value;
        if given.as_str().is_some_and(|text| !text.is_empty()) {
            self.raise(
                id,
                Problem::Fallback(FallbackFault::DiscardedValue),
                Evidence::ChangesData,
            );
        }
    }

    /// Whether `id` is a `coalesce` that reads a counted resource or module, but not first.
    pub fn coalesces_instance(&self, id: ExprId) -> bool {
        let Expr::Call(call) = self.tree().expr(id) else {
            return false;
        };
        let [first, later @ ..] = &*call.arguments else {
            return false;
        };
        call.name.text == "coalesce"
            && !self.reads_counted(*first)
            && later.iter().any(|argument| self.reads_counted(*argument))
    }
}
