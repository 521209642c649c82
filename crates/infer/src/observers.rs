//! A change to data matters only where something can tell.

use rustc_hash::{FxHashMap, FxHashSet};
use tflint_types::{Loss, LossKind, Origin};

use crate::eval::Raised;
use crate::event::{Observer, ObserverKind};
use crate::problem::{Cause, Problem};
use crate::site::origin_of;

/// Pairs each change with something that can tell, and drops those that nothing can.
///
/// Also returns the observations of changes that were made outside this evaluation.
pub(crate) fn with_observers(raised: Vec<Raised>) -> (Vec<Raised>, Vec<Raised>) {
    let (mut observations, mut raised): (Vec<Raised>, Vec<Raised>) = raised
        .into_iter()
        .partition(|entry| matches!(entry.event.problem, Problem::Observed { .. }));
    let mut observers: FxHashMap<Origin, Vec<Observer>> = FxHashMap::default();
    for entry in &observations {
        if let Problem::Observed { conversion, kind } = entry.event.problem {
            observers.entry(conversion).or_default().push(Observer {
                site: entry.event.site,
                kind,
            });
        }
    }
    let mut made_here = FxHashSet::default();
    raised.retain_mut(|entry| {
        let (Some(need), Some(expr), None) = (
            Need::of(&entry.event.problem),
            entry.event.site.anchor.expr(),
            entry.event.observer,
        ) else {
            return true;
        };
        let conversion = origin_of(entry.event.site.module, expr);
        made_here.insert(conversion);
        let candidates = observers.get(&conversion).into_iter().flatten();
        // An `any` input only hands the change on, so one of the callee's readers says more.
        entry.event.observer = candidates
            .filter(|observer| need.is_met_by(observer.kind))
            .min_by_key(|observer| observer.kind == ObserverKind::AnyInput)
            .copied();
        entry.event.observer.is_some() || need == Need::Nothing
    });
    let mut seen = FxHashSet::default();
    observations.retain(|entry| match entry.event.problem {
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
    Encodes,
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
            Problem::StringifiedRecords { .. } => Some(Need::Encodes),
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
            _ if self == Need::Encodes => kind == ObserverKind::Encoder,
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
