//! A dynamic block that repeats more often than its schema allows.

use smol_str::SmolStr;
use tflint_parser::ExprId;

use super::Schema;
use super::names::{max_blocks, may_suit_another_release};
use crate::eval::{Element, Evaluator, Reach};
use crate::problem::{Problem, SchemaFault};
use crate::severity;

impl Evaluator<'_, '_> {
    /// `outer` is the schema of the body that holds the block.
    pub(super) fn check_block_count(
        &mut self,
        for_each: ExprId,
        name: &SmolStr,
        rounds: &[Element],
        outer: Schema,
    ) {
        let Some(max) = max_blocks(outer.block, name) else {
            return;
        };
        let sure = rounds.iter().filter(|round| round.reach == Reach::Sure);
        if sure.count() <= max as usize {
            return;
        }
        let fault = SchemaFault::TooManyBlocks { max };
        if may_suit_another_release(outer, name, &fault) {
            return;
        }
        if let Some(evidence) = severity::for_schema_fault(outer.choice.trust, &fault) {
            let owner = outer.owner.clone();
            self.raise(
                for_each,
                Problem::Schema {
                    owner,
                    name: name.clone(),
                    fault,
                },
                evidence,
            );
        }
    }
}
