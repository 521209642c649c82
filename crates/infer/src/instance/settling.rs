//! Spares the settings of a resource that can have nothing new to say.
//!
//! Nothing reads a setting's value. So one that raised nothing need not be evaluated again for the same inputs.

use smallvec::SmallVec;

use crate::eval::Evaluator;
use crate::plan::{Plan, Setting};

/// Unsettles the settings of a resource that read something that has changed, which is told by node.
pub(super) fn unsettle(
    plan: &Plan,
    resource: usize,
    has_changed: &[bool],
    is_settled: &mut [bool],
) {
    for at in plan.settings_of(resource) {
        is_settled[at] = is_settled[at]
            && !plan
                .dependencies_of_setting(resource, at)
                .any(|it| has_changed[it.index()]);
    }
}

/// The settings of one resource, while its instances are evaluated.
pub(super) struct Settling<'s> {
    settings: &'s [Setting],
    is_settled: &'s mut [bool],
    /// By setting, whether it has raised nothing in any instance so far. Empty before the first.
    is_quiet: SmallVec<[bool; 32]>,
}

impl<'s> Settling<'s> {
    /// `is_settled` is by setting of the whole module.
    pub fn new(plan: &'s Plan, resource: usize, is_settled: &'s mut [bool]) -> Self {
        let own = plan.settings_of(resource);
        Settling {
            settings: &plan.settings[own.clone()],
            is_settled: &mut is_settled[own],
            is_quiet: SmallVec::new(),
        }
    }

    /// Evaluates the setting `at` for one instance, unless it is settled.
    pub fn evaluate<'a, 'p>(
        &mut self,
        evaluator: &mut Evaluator<'a, 'p>,
        at: usize,
        evaluate: impl FnOnce(&mut Evaluator<'a, 'p>),
    ) {
        if self.is_settled[at] {
            return;
        }
        let ((), is_quiet) = evaluator.watch(evaluate);
        self.is_quiet.resize(self.settings.len(), true);
        self.is_quiet[at] &= is_quiet;
        self.is_settled[at] = self.is_quiet[at] && !self.settings[at].reads_instance;
    }

    /// After every instance has been evaluated, what differs between them can be settled too.
    pub fn finish_rounds(self) {
        self.is_settled
            .iter_mut()
            .zip(self.is_quiet)
            .for_each(|(is_settled, is_quiet)| *is_settled |= is_quiet);
    }
}
