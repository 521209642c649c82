//! Reuse of nodes: one that raised nothing keeps its value while its operands are identical.
//!
//! A node that raised something is evaluated again, so that no event is ever copied.

use tflint_types::Value;

use crate::graph::{Counterpart, Graph, NodeId};

/// Equality is not remembered, so heavier values are not compared.
const MAX_COMPARED_WEIGHT: u32 = 32;

/// The values of a module's nodes.
pub(crate) type Values = Vec<Option<Value>>;

/// A module, evaluated for one set of inputs.
#[derive(Clone, Default)]
pub(crate) struct Evaluation {
    pub values: Values,
    /// By node.
    pub(super) validity: Vec<Validity>,
}

/// For how long a result holds, given identical operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Validity {
    Never,
    /// It looked at code beside its own.
    UntilEdit,
    Always,
}

/// An evaluation of the same module: for other inputs, or before an edit.
pub(crate) struct PreviousEvaluation<'a> {
    evaluation: &'a Evaluation,
    /// By node, if there was an edit.
    counterparts: Option<&'a [Counterpart]>,
    /// By node, whether its value is what it was, once that has been asked.
    is_identical: Vec<Option<bool>>,
}

impl<'a> PreviousEvaluation<'a> {
    pub fn new(evaluation: &'a Evaluation) -> Self {
        PreviousEvaluation {
            evaluation,
            counterparts: None,
            is_identical: vec![None; evaluation.values.len()],
        }
    }

    pub fn before_edit(evaluation: &'a Evaluation, counterparts: &'a [Counterpart]) -> Self {
        PreviousEvaluation {
            evaluation,
            counterparts: Some(counterparts),
            is_identical: vec![None; counterparts.len()],
        }
    }

    /// The previous result of `node`, if evaluating it again would give that and raise nothing.
    pub(super) fn result(
        &mut self,
        graph: &Graph,
        node: NodeId,
        values: &Values,
    ) -> Option<(Option<Value>, Validity)> {
        let Counterpart::Same(old) = self.counterpart(node) else {
            return None;
        };
        let validity = self.evaluation.validity[old.index()];
        let needed = match self.counterparts {
            Some(_) => Validity::Always,
            None => Validity::UntilEdit,
        };
        if validity < needed {
            return None;
        }
        // With no value to hand on, and no look at where its operands were written, equal ones will do.
        let takes_equal =
            validity == Validity::Always && self.evaluation.values[old.index()].is_none();
        let is_reusable = |operand| {
            self.is_identical(operand, values) || takes_equal && self.is_equal(operand, values)
        };
        if !graph.operands(node).all(is_reusable) {
            return None;
        }
        self.is_identical[node.index()] = Some(true);
        Some((self.evaluation.values[old.index()].clone(), validity))
    }

    fn is_identical(&mut self, node: NodeId, values: &Values) -> bool {
        let (Counterpart::Same(old) | Counterpart::OtherCallee(old)) = self.counterpart(node)
        else {
            return false;
        };
        match (&self.evaluation.values[old.index()], &values[node.index()]) {
            (Some(before), Some(now)) => {
                *self.is_identical[node.index()].get_or_insert_with(|| before.is_identical_to(now))
            }
            // On a cycle, a node may have no value yet.
            (before, now) => before.is_none() && now.is_none(),
        }
    }

    fn is_equal(&self, node: NodeId, values: &Values) -> bool {
        let Counterpart::Same(old) = self.counterpart(node) else {
            return false;
        };
        match (&self.evaluation.values[old.index()], &values[node.index()]) {
            (Some(before), Some(now)) => now.weight() <= MAX_COMPARED_WEIGHT && before == now,
            _ => false,
        }
    }

    fn counterpart(&self, node: NodeId) -> Counterpart {
        match self.counterparts {
            Some(counterparts) => counterparts[node.index()],
            None => Counterpart::Same(node),
        }
    }
}
