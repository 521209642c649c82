//! Decides which of the problems raised in one evaluation hold, and on what evidence.

use rustc_hash::{FxHashMap, FxHashSet};
use tflint_module::{ExprRef, Module};
use tflint_parser::{Expr, TemplatePart};
use tflint_types::{Loss, LossKind, Origin};

use crate::analysis::Analysis;
use crate::eval::{Raised, Reach};
use crate::event::{Circumstance, Event, Evidence, Observer, ObserverKind};
use crate::instance::{Bindings, Values};
use crate::plan::{Node, NodeId, Plan};
use crate::problem::{Cause, Fault, Problem, Role};
use crate::program::Program;
use crate::site::{ModuleId, Site, origin_of};

/// An event, with the variables of the evaluated module whose values reach it.
pub(crate) struct Caused {
    pub event: Event,
    pub variables: Vec<usize>,
    pub node: NodeId,
}

/// What makes two events the same finding.
pub(crate) type Key = (Site, std::mem::Discriminant<Problem>);

pub(crate) fn key_of(event: &Event) -> Key {
    (event.site, std::mem::discriminant(&event.problem))
}

/// Whether the code fails on purpose, to show a sentence: `ok ? true : tobool("ok must be set")`.
pub(crate) fn is_assertion(program: &Program, event: &Event) -> bool {
    let module = program.module(event.site.module);
    let is_sentence = |expr: ExprRef| {
        matches!(module.expr(expr), Expr::String(text) if text.trim().contains(' '))
            || matches!(module.expr(expr), Expr::Template(parts) if parts.iter().any(|it| matches!(it, TemplatePart::Text(text) if text.trim().contains(' '))))
    };
    let Some(expr) = event
        .site
        .anchor
        .expr()
        .filter(|_| event.problem.hangs_on_value())
    else {
        return false;
    };
    let mut is_shown = is_sentence(expr);
    module
        .expr(expr)
        .for_each_child(&mut |child| is_shown |= is_sentence(expr.with(child)));
    is_shown
        && !matches!(
            event.problem,
            Problem::Unfit {
                fault: Fault::Null,
                ..
            } | Problem::Validation { .. }
        )
}

/// The events of the evaluation for any input.
pub(crate) fn for_any_input(raised: Vec<Raised>) -> Vec<Event> {
    let finish = |raised: Raised| {
        let mut event = *raised.event;
        // A branch counts as running; but whether a value is bad there may be just what its condition asks.
        let needs_certain_reach =
            event.evidence == Evidence::FailsForGivenInputs || event.problem.hangs_on_value();
        if event.evidence.is_certain() && raised.reach != Reach::Sure && needs_certain_reach {
            event.evidence = Evidence::FailsSometimes(Circumstance::Reached);
        }
        event
    };
    with_observers(raised).0.into_iter().map(finish).collect()
}

/// The events of an evaluation for particular inputs, and the observations that a caller may want.
///
/// Here a guard that we cannot decide may well be one that these inputs are meant to fail.
pub(crate) fn for_particular_inputs(
    id: ModuleId,
    module: &Module,
    plan: &Plan,
    values: &Values,
    raised: Vec<Raised>,
) -> (Vec<Caused>, Vec<Raised>) {
    let (mut raised, observations) = with_observers(raised);
    raised.retain(|it| {
        let is_weak = it.event.evidence.is_failure() && it.reach != Reach::Sure;
        !(it.event.problem.must_hold_for_all_inputs()
            || (is_weak && !is_type_clash(&it.event.problem)))
    });
    if raised.is_empty() {
        return (Vec::new(), observations);
    }
    // Terraform stops at a failed validation, before anything that uses the variable.
    let rejected: Vec<usize> = (plan.nodes.iter().zip(values))
        .filter_map(|(node, value)| match node {
            Node::Validation(index) if value.as_ref()?.as_bool() == Some(false) => Some(*index),
            _ => None,
        })
        .collect();
    let caused = raised.into_iter().filter_map(|raised| {
        let mut event = *raised.event;
        let own = event
            .callers
            .iter()
            .chain([&event.site])
            .filter(|site| site.module == id);
        let mut exprs: Vec<ExprRef> = own.filter_map(|site| site.anchor.expr()).collect();
        // Whether an argument's value will do can hang on the other arguments.
        if matches!(
            event.problem,
            Problem::Unfit {
                role: Role::Argument { .. },
                fault: Fault::Value(_),
                ..
            }
        ) && event.callers.is_empty()
        {
            exprs.extend(
                exprs
                    .first()
                    .and_then(|it| Some(it.with(module.file(it.file).tree.parent(it.id)?))),
            );
        }
        let variables = plan.variables_behind(module, exprs, raised.node);
        if event.evidence.is_certain() && raised.reach != Reach::Sure {
            event.evidence = Evidence::FailsSometimes(Circumstance::Reached);
        }
        let is_validation = matches!(plan.nodes[raised.node.index()], Node::Validation(_));
        (is_validation || !variables.iter().any(|it| rejected.contains(it))).then_some(Caused {
            event,
            variables,
            node: raised.node,
        })
    });
    (caused.collect(), observations)
}

/// The events that a call with the variables `passed` causes, beyond what the callee does by itself.
pub(crate) fn for_call(
    id: ModuleId,
    callee: &Analysis,
    values: &Values,
    raised: Vec<Raised>,
    passed: &Bindings,
) -> Vec<Caused> {
    let (mut caused, observations) =
        for_particular_inputs(id, &callee.module, &callee.plan, values, raised);
    caused.retain(|it| match callee.evidence_at.get(&key_of(&it.event)) {
        None => true,
        Some(known) => {
            !known.is_certain()
                && it.event.evidence.is_certain()
                && passed.iter().any(|(index, _)| it.variables.contains(index))
        }
    });
    for it in caused
        .iter_mut()
        .filter(|it| it.event.evidence.is_certain())
    {
        it.event.evidence = Evidence::FailsForGivenInputs;
    }
    caused.extend(observations.into_iter().map(|raised| Caused {
        event: *raised.event,
        variables: Vec::new(),
        node: raised.node,
    }));
    caused
}

/// Pairs each change with something that can tell, and drops those that nothing can.
///
/// Also returns the observations of changes that were made outside this evaluation.
fn with_observers(raised: Vec<Raised>) -> (Vec<Raised>, Vec<Raised>) {
    let (mut observations, mut raised): (Vec<Raised>, Vec<Raised>) = raised
        .into_iter()
        .partition(|it| matches!(it.event.problem, Problem::Observed { .. }));
    let mut observers: FxHashMap<Origin, Vec<Observer>> = FxHashMap::default();
    for it in &observations {
        if let Problem::Observed { conversion, kind } = it.event.problem {
            observers.entry(conversion).or_default().push(Observer {
                site: it.event.site,
                kind,
            });
        }
    }
    let mut made_here = FxHashSet::default();
    raised.retain_mut(|it| {
        let (Some(need), Some(expr), None) = (
            Need::of(&it.event.problem),
            it.event.site.anchor.expr(),
            it.event.observer,
        ) else {
            return true;
        };
        let conversion = origin_of(it.event.site.module, expr);
        made_here.insert(conversion);
        it.event.observer = observers
            .get(&conversion)
            .into_iter()
            .flatten()
            .find(|observer| need.is_met_by(observer.kind))
            .copied();
        it.event.observer.is_some() || need == Need::Nothing
    });
    let mut seen = FxHashSet::default();
    observations.retain(|it| match it.event.problem {
        Problem::Observed { conversion, kind } => {
            !made_here.contains(&conversion) && seen.insert((conversion, kind as u8))
        }
        _ => false,
    });
    (raised, observations)
}

/// What must observe a change for it to matter.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    Nothing,
    SeesType,
    SeesNull,
    SeesEmpty,
    SeesOrder,
}

impl Need {
    fn of(problem: &Problem) -> Option<Need> {
        let of_loss = |loss: &Loss, cause: &Cause| match loss.kind {
            // Objects that an `any` collection turns into maps of strings crashed Terraform 1.3.
            LossKind::Stringified
                if matches!(cause, Cause::Variable { .. }) && is_attribute_of_element(loss) =>
            {
                Need::Nothing
            }
            LossKind::Stringified => Need::SeesType,
            LossKind::Reordered => Need::SeesOrder,
            _ => Need::Nothing,
        };
        match problem {
            Problem::Loss { cause, losses } => losses
                .iter()
                .map(|loss| of_loss(loss, cause))
                .min_by_key(|need| *need as u8),
            // To a provider, null and an empty value mostly say the same.
            Problem::BypassedDefault {
                is_default_empty: true,
                ..
            } => Some(Need::SeesEmpty),
            Problem::BypassedDefault { .. } | Problem::ErasedDefault { .. } => Some(Need::SeesNull),
            _ => None,
        }
    }

    fn is_met_by(self, kind: ObserverKind) -> bool {
        match kind {
            ObserverKind::Output | ObserverKind::Encoder | ObserverKind::AnyInput => {
                self != Need::SeesOrder
            }
            ObserverKind::Comparison => matches!(self, Need::SeesType | Need::Nothing),
            ObserverKind::Argument => self == Need::SeesNull,
            ObserverKind::Position => self == Need::SeesOrder,
        }
    }
}

fn is_attribute_of_element(loss: &Loss) -> bool {
    loss.path.0.len() > 1 && matches!(loss.path.0.last(), Some(tflint_types::Step::Key(_)))
}

/// Two types that cannot meet, as opposed to an input that lacks something or is only a placeholder.
fn is_type_clash(problem: &Problem) -> bool {
    matches!(
        problem,
        Problem::Branches { .. }
            | Problem::Unfit {
                fault: Fault::Mismatch(_),
                ..
            }
    ) && !problem.hangs_on_value()
}
