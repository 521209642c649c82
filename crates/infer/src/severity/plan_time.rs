//! Failures that depend on whether a module is planned, and on whether it is the root.

use tflint_module::{CallId, Repetition};
use tflint_parser::Expr;

use super::is_placeholder;
use crate::event::{Circumstance, Event, Evidence, InputSource};
use crate::graph::import_targets;
use crate::problem::{Fault, Problem, Sink};
use crate::program::Program;
use crate::root::Usage;
use crate::site::{ModuleId, Site};

/// Calls are followed upwards no further than this.
const MAX_CALLER_DEPTH: u32 = 4;

impl Program<'_> {
    /// False for an event that the way in which the module `id` is used rules out.
    pub(crate) fn applies(&self, id: ModuleId, event: &Event) -> bool {
        match &event.problem {
            Problem::Sensitive {
                sink: Sink::Output { .. },
                ..
            }
            | Problem::EphemeralOutput { .. } => self.usage(id) != Usage::OnlyCalled,
            // The callers are told if their arguments fail.
            Problem::FailedCondition { .. } if !event.evidence.is_certain() => {
                self.usage(id) != Usage::OnlyCalled
            }
            Problem::UnknownAtPlan { value, .. } => {
                let source = value
                    .unknown_part()
                    .and_then(|unknown| Site::of_origin(unknown.provenance.source));
                let mut imports = import_targets(self.module(id));
                source.is_some_and(|source| source.module == id)
                    || !imports.any(|target| target.segments[0].object.is_call())
            }
            _ => true,
        }
    }

    /// The evidence of an event, if the way in which the module `id` is used weakens it.
    pub(super) fn evidence_in_use(&self, id: ModuleId, event: &Event) -> Option<Evidence> {
        let is_uncalled = || self.usage(id) == Usage::Uncalled;
        let needs_instance = matches!(
            event.problem,
            Problem::UnknownAtPlan { .. }
                | Problem::Ephemeral {
                    sink: Sink::Count | Sink::ForEach,
                    ..
                }
                | Problem::FailedCondition { .. }
                | Problem::Unfit {
                    fault: Fault::Sensitive,
                    ..
                }
        );
        let has_empty_default = || {
            let mut inputs = event.inputs.iter();
            inputs.any(|input| input.source == InputSource::Default && is_placeholder(&input.value))
        };
        match &event.problem {
            _ if needs_instance && self.is_switched_off(id, 0) => Some(Evidence::MayBeIntended),
            // It can only be meant for a caller elsewhere.
            Problem::EphemeralOutput { .. } if is_uncalled() => Some(Evidence::MayBeIntended),
            Problem::Sensitive {
                sink: Sink::Output { .. },
                ..
            }
            | Problem::Ephemeral {
                sink: Sink::Output { .. },
                ..
            } if event.evidence.is_certain() && event.callers.is_empty() && is_uncalled() => {
                Some(Evidence::FailsSometimes(Circumstance::Run))
            }
            // A module that is called reads it from its caller's directory.
            Problem::MissingFile {
                is_anchored: false,
                similar: None,
                ..
            } if self.usage(id) != Usage::SureRoot => Some(Evidence::MayBeIntended),
            // That is how a module demands an input.
            Problem::FailedCondition { .. }
                if !event.evidence.is_certain() && has_empty_default() =>
            {
                Some(Evidence::MayBeIntended)
            }
            _ => None,
        }
    }

    /// Whether every way to the module leads through a call with `count = 0`.
    fn is_switched_off(&self, id: ModuleId, depth: u32) -> bool {
        let is_off = |&(caller, call): &(ModuleId, CallId)| {
            let module = self.module(caller);
            let is_zero = matches!(module[call].repetition, Repetition::Count(count)
                if matches!(module.expr(count), Expr::Number(digits) if digits == "0"));
            is_zero || self.is_switched_off(caller, depth + 1)
        };
        depth < MAX_CALLER_DEPTH
            && self.usage(id) == Usage::OnlyCalled
            && self.calls_to(id).iter().all(is_off)
    }
}
