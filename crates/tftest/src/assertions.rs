//! `assert` blocks.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use tflint_infer::{Circumstance, Evidence, Site, Worded};
use tflint_module::{BlockRef, Condition, ExprRef};
use tflint_parser::{BinaryOperator, Expr};
use tflint_types::{Type, Value, convert};

use crate::check::{Checker, Given};
use crate::names::{Names, Visible};
use crate::run::{Run, Subject, Unset};

impl Checker<'_> {
    /// For a run whose module is not at hand.
    pub fn check_blind_assertions(&mut self, run: &BlockRef, own: &FxHashMap<SmolStr, Given>) {
        for assertion in run.conditions("assert") {
            let subject = None;
            self.verdict(&assertion, Visible::Assertion { own, subject });
        }
    }

    /// Terraform does not get to the assertions of a run that `has_failed`, so only their form counts.
    pub fn check_assertions(&mut self, run: &Run, subject: &Subject, has_failed: bool) {
        let visible = Visible::Assertion {
            own: run.own,
            subject: Some(subject),
        };
        for assertion in run.block.conditions("assert") {
            let verdict = self.verdict(&assertion, visible);
            if has_failed || !self.is_whole() {
                continue;
            }
            if verdict.as_bool() == Some(false) {
                let problem = self.failure(run, assertion.condition, visible);
                self.report(problem);
            } else if let Some(unknown) = verdict.unknown_at_plan() {
                let source = Site::of_origin(unknown.provenance.source);
                self.report(unknown_condition(run, assertion.condition, source));
            }
        }
    }

    /// Terraform evaluates the message even when the condition holds.
    fn verdict(&mut self, assertion: &Condition, visible: Visible) -> Value {
        let value = self.evaluate(assertion.condition, visible);
        if let Some(message) = assertion.error_message {
            self.evaluate(message, visible);
        }
        if value.holds_failure() || value.is_unknown() {
            return value;
        }
        match convert(&value, &Type::Bool) {
            Ok(verdict) if !value.is_null() => return verdict,
            Err(mismatch) if mismatch.certainty != tflint_types::Certainty::Always => {}
            _ => {
                let message = format!(
                    "a condition must be true or false, but this is {}",
                    value.noun()
                );
                self.report(Worded::new(
                    "invalid_operand",
                    assertion.condition.into(),
                    message,
                ));
            }
        }
        Value::failed()
    }

    fn failure(&self, run: &Run, condition: ExprRef, visible: Visible) -> Worded {
        let message = format!(
            "this assertion cannot hold in the run `{}`",
            run.block.label(0).escape_debug()
        );
        let mut problem = Worded::new("failed_condition", condition.into(), message);
        let peek = |expr: ExprRef, visible: Visible| Names::new(self, visible).evaluate(expr).0;
        let for_any_default = self.subject(run, Unset::Anything).map(|subject| {
            let subject = Some(&subject);
            peek(
                condition,
                Visible::Assertion {
                    own: run.own,
                    subject,
                },
            )
        });
        if for_any_default.and_then(|verdict| verdict.as_bool()) != Some(false) {
            problem = problem
                .with_evidence(Evidence::FailsSometimes(Circumstance::Inputs))
                .with_note(
                    "It fails while the variables that the run does not set keep their defaults.",
                );
        }

        let tree = &self.test.file(condition.file).tree;
        let Expr::Binary {
            operator,
            left,
            right,
        } = tree.expr(tree.unwrap(condition.id))
        else {
            return problem;
        };
        let operands = [*left, *right].map(|id| condition.with(id));
        let [left, right] = operands.map(|operand| peek(operand, visible));
        let only_types_differ =
            *operator == BinaryOperator::Equal && differ_only_in_type(&left, &right);
        for (operand, value) in operands.into_iter().zip([left, right]) {
            let is_literal = matches!(
                tree.expr(operand.id),
                Expr::String(_) | Expr::Number(_) | Expr::Bool(_) | Expr::Null
            );
            let shown = match value.brief_literal() {
                _ if only_types_differ => value.brief(),
                Some(literal) if !is_literal => literal,
                _ => continue,
            };
            let site = Site {
                module: self.id,
                anchor: operand.into(),
            };
            problem = problem.with_related(site, &format!("this is {shown}"));
        }
        if only_types_differ {
            problem = problem.with_help(
                "values of two types are never equal: convert one side, as with tolist(), toset(), tomap() or tostring()",
            );
        }
        problem
    }
}

fn differ_only_in_type(left: &Value, right: &Value) -> bool {
    let becomes = |from: &Value, to: &Value| {
        let converted = convert(from, &to.ty())
            .ok()
            .and_then(|converted| converted.literal());
        converted.is_some() && converted == to.literal()
    };
    becomes(left, right) || becomes(right, left)
}

fn unknown_condition(run: &Run, condition: ExprRef, source: Option<Site>) -> Worded {
    let message = "this assertion needs a value that is known only after apply".to_owned();
    let help = match run.overrides.exist {
        true => {
            "add `override_during = plan` to the mock or the override that gives the value, or use `command = apply`"
        }
        false => "use `command = apply`, or test a value that the configuration sets",
    };
    let problem = Worded::new("unknown_at_plan", condition.into(), message)
        .with_evidence(Evidence::NeverWorks)
        .with_note("With `command = plan`, the run fails on an unknown condition.")
        .with_help(help);
    match source {
        Some(source) => problem.with_related(source, "this is known only after apply"),
        None => problem,
    }
}
