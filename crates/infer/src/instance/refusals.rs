//! The places where Terraform refuses a value that is unknown until apply, sensitive or ephemeral.

use tflint_builtins::Availability;
use tflint_module::{ExprRef, Output};
use tflint_parser::ExprId;
use tflint_types::{Marks, Value};

use super::Receiver;
use crate::eval::Evaluator;
use crate::event::{Circumstance, Evidence};
use crate::problem::{Problem, Sink};
use crate::release::{Support, support};

/// Since then, what a provider marks must be declared too.
const SENSITIVE_OUTPUTS: Availability = Availability {
    terraform: Some((0, 15)),
    opentofu: Some((1, 6)),
};

impl Evaluator<'_, '_> {
    /// For a value that decides which objects a plan has.
    pub(super) fn require_known(&mut self, id: ExprId, value: &Value, sink: Sink) {
        // The elements of a set are its keys.
        let is_set = sink == Sink::ForEach && value.as_sequence().is_some();
        let is_unknown =
            value.unknown_at_plan().is_some() || is_set && value.holds_unknown_at_plan();
        if is_unknown && self.run.probe.is_none() {
            let problem = Problem::UnknownAtPlan {
                sink,
                value: value.clone(),
            };
            self.raise(
                id,
                problem,
                Evidence::FailsSometimes(Circumstance::FirstPlan),
            );
        }
    }

    /// For a value of which any part may be stored.
    pub(super) fn refuse_ephemeral(
        &mut self,
        id: ExprId,
        value: &Value,
        sink: impl FnOnce() -> Sink,
    ) {
        if value.deep_marks().contains(Marks::EPHEMERAL) && self.run.probe.is_none() {
            let problem = Problem::Ephemeral {
                sink: sink(),
                value: value.clone(),
            };
            self.raise(id, problem, Evidence::AlwaysFails);
        }
    }

    /// An argument of a call. Once it is refused, the callee is not blamed for it as well.
    pub(super) fn without_refused_marks(
        &mut self,
        receiver: &Receiver,
        expr: ExprRef,
        value: Value,
    ) -> Value {
        if receiver.declaration.ephemeral || !value.deep_marks().contains(Marks::EPHEMERAL) {
            return value;
        }
        let variable = receiver.variable.name.clone();
        self.refuse_ephemeral(expr.id, &value, || Sink::Input { variable });
        value.unmarked()
    }

    pub(super) fn check_import_id(&mut self, id: ExprId, value: &Value) {
        self.require_known(id, value, Sink::ImportId);
        self.refuse_ephemeral(id, value, || Sink::ImportId);
        if value.marks.contains(Marks::SENSITIVE) {
            let problem = Problem::Sensitive {
                sink: Sink::ImportId,
                value: value.clone(),
            };
            self.raise(id, problem, Evidence::AlwaysFails);
        }
    }

    /// The value as a caller gets it. Whether the module is a root is weighed later.
    pub(super) fn mark_output(
        &mut self,
        output: &Output,
        expr: ExprRef,
        mut value: Value,
    ) -> Value {
        let sink = || Sink::Output {
            name: output.name.clone(),
        };
        let is_outermost = self.run.depth == 0 && self.run.probe.is_none();
        self.enter_file(expr.file);
        match output.ephemeral {
            Some(flag) => {
                if is_outermost {
                    let problem = Problem::EphemeralOutput {
                        name: output.name.clone(),
                    };
                    self.raise_at(flag, problem, Evidence::AlwaysFails);
                }
                value = value.ephemeral();
            }
            None if value.deep_marks().contains(Marks::EPHEMERAL) => {
                self.refuse_ephemeral(expr.id, &value, sink);
                // One mistake is one finding, also for the callers.
                return value.unmarked();
            }
            None => {}
        }
        if output.sensitive {
            return value.sensitive();
        }
        if is_outermost
            && value.deep_marks().contains(Marks::SENSITIVE)
            && !matches!(support(self.module, SENSITIVE_OUTPUTS), Support::TooNew(_))
        {
            let problem = Problem::Sensitive {
                sink: sink(),
                value: value.clone(),
            };
            self.raise(expr.id, problem, Evidence::AlwaysFails);
        }
        value
    }
}
