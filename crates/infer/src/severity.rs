//! The one place that decides severity: from what the evaluator saw, to evidence, to a level.
//!
//! It looks at values and at resolved references, never at prose or at source text.

mod assertion;
mod level;
mod null_test;
mod placeholder;
mod plan_time;

pub use assertion::QUOTING_FUNCTIONS;
pub(crate) use assertion::is_assertion;
pub use level::Severity;
pub(crate) use placeholder::is_placeholder;

use null_test::is_harmless_null_test;
use rustc_hash::FxHashSet;
use tflint_parser::Expr;
use tflint_types::LossKind;

use crate::analysis::Analysis;
use crate::eval::Reach;
use crate::event::{Circumstance, Event, Evidence, InputSource, ObserverKind};
use crate::graph::NodeId;
use crate::problem::{FallbackFault, Fault, Problem, SchemaFault};
use crate::program::Program;
use crate::providers::Trust;
use crate::release::{may_be_lifted, predates_modern_language};
use crate::root::Usage;
use crate::site::ModuleId;

/// A guard around a condition or a file is there to decide whether it is needed.
pub(crate) fn counts_for_any_input(event: &Event, reach: Reach) -> bool {
    reach == Reach::Sure
        || !matches!(
            event.problem,
            Problem::FailedCondition { .. } | Problem::MissingFile { .. }
        )
}

/// For an event that was raised while the inputs were unknown.
pub(crate) fn for_any_input(event: &Event, reach: Reach) -> Evidence {
    // A branch counts as running. But whether a value is bad there may be just what its
    // condition asks.
    let needs_sure_reach =
        event.evidence == Evidence::FailsForGivenInputs || event.problem.hangs_on_value();
    if event.evidence.is_certain() && reach != Reach::Sure && needs_sure_reach {
        return Evidence::FailsSometimes(Circumstance::Reached);
    }
    event.evidence
}

/// For an event that was raised for particular inputs. `None` if it does not count.
pub(crate) fn for_particular_inputs(event: &Event, reach: Reach) -> Option<Evidence> {
    if event.problem.must_hold_for_all_inputs() {
        return None;
    }
    if reach == Reach::Sure || !event.evidence.is_failure() {
        return Some(event.evidence);
    }
    // A guard that we cannot decide may well be one that these inputs are meant to fail.
    if !is_type_clash(&event.problem) {
        return None;
    }
    Some(if event.evidence.is_certain() {
        Evidence::FailsSometimes(Circumstance::Reached)
    } else {
        event.evidence
    })
}

/// For an event in another tool's file, which may serve many units. `None` if it does not count.
pub(crate) fn for_external_file(event: &Event, reach: Reach) -> Option<Evidence> {
    let evidence = match &event.problem {
        Problem::Worded(problem) => problem.evidence,
        _ if event.evidence == Evidence::FailsOnOlderRelease => return None,
        Problem::UnknownFunction { .. } => event.evidence,
        problem if problem.must_hold_for_all_inputs() => return None,
        _ => event.evidence,
    };
    if reach == Reach::Sure || !event.evidence.is_failure() {
        return Some(evidence);
    }
    // A guard that we cannot decide may be there for this very value.
    if event.problem.hangs_on_value() {
        return None;
    }
    Some(match evidence.is_certain() {
        true => Evidence::FailsSometimes(Circumstance::Reached),
        false => evidence,
    })
}

/// The inputs stand in the repository: a call's arguments, or a root's values.
pub(crate) fn for_given_inputs(evidence: Evidence) -> Evidence {
    if evidence.is_certain() {
        Evidence::FailsForGivenInputs
    } else {
        evidence
    }
}

/// The inputs are legal, but nobody has asked for them: the defaults, or some that we chose.
pub(crate) fn for_legal_inputs(evidence: Evidence) -> Evidence {
    if evidence.is_certain() {
        Evidence::FailsSometimes(Circumstance::Inputs)
    } else {
        evidence
    }
}

/// For a body that does not fit a schema. `None` if the release in use may well accept it.
pub(crate) fn for_schema_fault(trust: Trust, fault: &SchemaFault) -> Option<Evidence> {
    let is_unknown_type = matches!(fault, SchemaFault::UnknownType { .. });
    let is_unknown_name = is_unknown_type
        || matches!(
            fault,
            SchemaFault::UnknownArgument { .. } | SchemaFault::UnknownBlock { .. }
        );
    match trust {
        Trust::Exact => Some(Evidence::AlwaysFails),
        Trust::Covering => Some(Evidence::FailsWithKnownSchema),
        Trust::Subset if is_unknown_type => None,
        _ if fault.suggestion().is_some() || matches!(fault, SchemaFault::BlockAsArgument) => {
            Some(Evidence::FailsWithKnownSchema)
        }
        Trust::Open | Trust::Outdated if is_unknown_name => Some(Evidence::MayBeInNewerRelease),
        Trust::Open => Some(Evidence::FailsWithKnownSchema),
        Trust::Outdated | Trust::Subset => None,
    }
}

/// Two types that cannot meet, as opposed to an input that lacks something or is a placeholder.
fn is_type_clash(problem: &Problem) -> bool {
    let is_mismatch = matches!(
        problem,
        Problem::Branches { .. }
            | Problem::Unfit {
                fault: Fault::Mismatch(_),
                ..
            }
    );
    is_mismatch && !problem.hangs_on_value()
}

impl Program<'_> {
    /// An event's final evidence, given how the module `id` is used. The analysis cannot say,
    /// since it knows no callers.
    pub fn evidence(&self, id: ModuleId, event: &Event) -> Evidence {
        let Some(analysis) = self.analysis(id) else {
            return event.evidence;
        };
        if self.is_run_only_by_old_releases(id) {
            return Evidence::MayBeIntended;
        }
        if let Some(evidence) = self.evidence_in_use(id, event) {
            return evidence;
        }
        let may_be_intended = match event.evidence {
            _ if may_be_lifted(self.module(event.site.module), &event.problem) => true,
            Evidence::FailsSometimes(Circumstance::Inputs) => {
                is_rejected_default(analysis, event)
                    || self.is_due_to_placeholder(id, analysis, event)
            }
            Evidence::ChangesData => is_turned_back(event) || has_more_to_catch(analysis, event),
            Evidence::NeverWorks => is_harmless_null_test(self.module(event.site.module), event),
            _ => false,
        };
        if may_be_intended {
            Evidence::MayBeIntended
        } else {
            event.evidence
        }
    }

    /// Whether the module, or every way of calling it, allows only the language before 0.12.
    fn is_run_only_by_old_releases(&self, id: ModuleId) -> bool {
        let mut seen = FxHashSet::default();
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            if !seen.insert(id) || predates_modern_language(self.module(id)) {
                continue;
            }
            if self.usage(id) != Usage::OnlyCalled {
                return false;
            }
            pending.extend(self.calls_to(id).iter().map(|(caller, _)| *caller));
        }
        true
    }
}

/// Whether a validation rejects a default in order to make its variable required.
fn is_rejected_default(analysis: &Analysis, event: &Event) -> bool {
    if !matches!(event.problem, Problem::Validation { .. }) || !event.callers.is_empty() {
        return false;
    }
    // A null test in it that can never be true shows that it was meant to let the default pass.
    let module = &analysis.module;
    let condition = event.site.anchor.place(module);
    let is_failed_allowance = |other: &Event| {
        matches!(other.problem, Problem::NeverNull { .. })
            && other.site.module == event.site.module
            && other.site.anchor.place(module).file == condition.file
            && condition
                .span
                .contains(other.site.anchor.place(module).span)
    };
    let has_only_defaults = event
        .inputs
        .iter()
        .all(|input| input.source == InputSource::Default);
    has_only_defaults && !analysis.events.iter().any(is_failed_allowance)
}

/// Whether a string was handed to a module in which no reader can tell it from the original.
fn is_turned_back(event: &Event) -> bool {
    let Problem::Loss { losses, .. } = &event.problem else {
        return false;
    };
    let is_only_handed_on = event
        .observer
        .is_some_and(|observer| observer.kind == ObserverKind::AnyInput);
    is_only_handed_on
        && losses
            .iter()
            .all(|loss| matches!(loss.kind, LossKind::Stringified))
}

/// Whether a `try` that discards a value also stands for an instance that other inputs remove.
/// Then its author may know that it gives the fallback whenever the instance is absent.
fn has_more_to_catch(analysis: &Analysis, event: &Event) -> bool {
    let is_discarding = matches!(
        event.problem,
        Problem::Fallback(FallbackFault::DiscardedValue)
    );
    let Some(site) = event
        .site
        .anchor
        .expr()
        .filter(|_| is_discarding && event.callers.is_empty())
    else {
        return false;
    };
    let module = &analysis.module;
    let Expr::Call(call) = module.expr(site) else {
        return false;
    };
    let alternative = call.arguments.iter().take(1).map(|first| site.with(*first));
    let graph = &analysis.graph;
    let read = graph.nodes_read(module, alternative.collect(), NodeId(0));
    graph.variables_among(graph.with_dependencies(read)).count() > 1
}
