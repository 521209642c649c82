//! The parts of a module call, one at a time and without evaluating the module.

use smallvec::SmallVec;
use tflint_module::CallId;
use tflint_types::Value;

use super::calls::unknown_outputs;
use super::repetition::gather;
use crate::eval::Evaluator;
use crate::problem::Giver;

impl Evaluator<'_, '_> {
    /// Each instance has the callee's outputs for any input.
    pub(crate) fn call_instances(&mut self, id: CallId) -> Value {
        let repetition = self.module[id].repetition;
        let outputs = match self.callee(id) {
            Some((_, analysis)) => analysis.outputs.clone(),
            None => unknown_outputs(),
        };
        let argument = self.repetition(repetition);
        let rounds = self.rounds(repetition, argument.as_ref()).into_iter();
        let made: SmallVec<[_; 1]> = rounds.map(|round| (round, outputs.clone())).collect();
        gather(repetition, argument.as_ref(), &made)
    }

    /// Evaluates one argument for each instance, and hands it to its variable.
    pub(crate) fn call_argument(&mut self, id: CallId, index: usize) {
        let call = &self.module[id];
        let argument = &call.arguments[index];
        let receiver = self.callee(id).and_then(|(callee, analysis)| {
            let variable = analysis.module.variable_id(&argument.name)?;
            let searched = self.run.program.analysis(callee);
            let weakness = searched.and_then(|searched| searched.weaknesses.get(&variable));
            Some((analysis.receiver(callee, variable), weakness))
        });
        let repetition = self.attempt(|this| {
            this.repetition(call.repetition)
                .unwrap_or_else(Value::bare_null)
        });
        let rounds = self.rounds(call.repetition, Some(&repetition.value));
        self.for_each_round(rounds, |this, round| {
            this.enter_instance(call.repetition, &round);
            let value = this.evaluate(argument.value);
            let Some((receiver, weakness)) = &receiver else {
                return;
            };
            if this.probe_argument(
                argument.value.id,
                &value,
                Some(receiver.constraint),
                *weakness,
            ) {
                this.give(receiver, argument.value, value, Giver::Caller);
            }
        });
    }
}
