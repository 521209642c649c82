//! Spares the settings of a resource that can have nothing new to say.
//!
//! Nothing reads a setting's value. So one that raised nothing need not be evaluated again for the same inputs.

use smallvec::SmallVec;
use tflint_module::Resource;

use crate::eval::Evaluator;
use crate::plan::{Plan, Setting};

/// The settings of one resource, while its instances are evaluated.
pub(super) struct Settling<'s> {
    settings: &'s [Setting],
    is_settled: &'s mut [bool],
    /// By setting, whether it has raised nothing in any instance so far. Empty before the first.
    is_quiet: SmallVec<[bool; 32]>,
}

impl<'s> Settling<'s> {
    /// `has_changed` is by node, and `is_settled` by setting of the whole module.
    pub fn new(
        plan: &'s Plan,
        index: usize,
        resource: &Resource,
        has_changed: &[bool],
        is_settled: &'s mut [bool],
    ) -> Self {
        let first = plan.first_settings[index];
        let own = first..first + resource.arguments.len() + resource.blocks.len();
        let (settings, is_settled) = (&plan.settings[own.clone()], &mut is_settled[own]);
        let has_other_instances = has_changed[plan.repetition(index).index()];
        for (setting, is_settled) in settings.iter().zip(is_settled.iter_mut()).filter(|(_, it)| **it) {
            *is_settled = !(setting.reads_instance && has_other_instances)
                && !plan.dependencies_of_setting(setting).any(|it| has_changed[it.index()]);
        }
        Settling { settings, is_settled, is_quiet: SmallVec::new() }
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
        let traces = |it: &Evaluator| (it.raised.len(), it.run.directory_uses);
        let before = traces(evaluator);
        evaluate(evaluator);
        self.is_quiet.resize(self.settings.len(), true);
        self.is_quiet[at] &= traces(evaluator) == before && evaluator.run.has_fuel();
        self.is_settled[at] = self.is_quiet[at] && !self.settings[at].reads_instance;
    }

    /// After every instance has been evaluated, what differs between them can be settled too.
    pub fn finish_rounds(self) {
        self.is_settled.iter_mut().zip(self.is_quiet).for_each(|(is_settled, is_quiet)| *is_settled |= is_quiet);
    }
}
