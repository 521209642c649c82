//! Checks the fallback of a `try` or a `lookup` against whatever receives it.
//!
//! Beside a value of unknown type, a fallback's own type is lost. So the step is evaluated once
//! more, with each such fallback taken.

use tflint_module::ExprRef;
use tflint_parser::Expr;
use tflint_types::Value;

use super::Search;
use super::probe::Operand;
use super::steps::StepId;
use crate::eval::{Raised, Reach};
use crate::event::{Circumstance, Evidence};
use crate::problem::{Fault, Problem};

/// The fallback, if the call gives that or else something of another or an unknown type.
pub(super) fn lost_fallback<'o>(
    expr: &Expr,
    operands: &'o [Operand],
    result: &Value,
) -> Option<&'o Value> {
    let fallback = fallback_of(expr)?;
    let last = operands.last().filter(|last| last.id == fallback)?;
    (result.class().is_none() && !result.is_null() && last.value.is_wholly_known())
        .then_some(&last.value)
}

fn fallback_of(expr: &Expr) -> Option<tflint_parser::ExprId> {
    let Expr::Call(call) = expr else {
        return None;
    };
    match (call.name.text.as_str(), &*call.arguments) {
        ("try", [_, .., last]) | ("lookup", [_, _, last]) => Some(*last),
        _ => None,
    }
}

impl Search<'_, '_, '_> {
    pub(super) fn check_fallbacks(&mut self, step: StepId) {
        self.run.probe.get_or_insert_default().takes_fallbacks = true;
        let (_, raised) = self.steps.evaluate(self.run, self.results.values(), step);
        self.run.probe.get_or_insert_default().takes_fallbacks = false;
        for mut raised in raised {
            if self.refuses_fallback(&raised) {
                raised.event.evidence = Evidence::FailsSometimes(Circumstance::Fallback);
                self.outcome.events.push(*raised.event);
            }
        }
    }

    fn refuses_fallback(&self, raised: &Raised) -> bool {
        let event = &raised.event;
        let Problem::Unfit {
            fault: Fault::Kind(_) | Fault::Mismatch(_),
            value,
            ..
        } = &event.problem
        else {
            return false;
        };
        let is_call = |site: ExprRef| fallback_of(self.analysis.module.expr(site)).is_some();
        // An empty object stands for "nothing", as null does, and a guard may keep it out.
        let is_sure = raised.reach == Reach::Sure || !event.problem.hangs_on_value();
        event.evidence.is_certain()
            && is_sure
            && !value.is_null()
            && event.site.anchor.expr().is_some_and(is_call)
            && !self.analysis.evidence_at.contains_key(&event.key())
    }
}
