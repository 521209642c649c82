//! `dynamic` blocks, at any depth among those that a provider defines.

use smol_str::SmolStr;
use tflint_parser::{Block, Expr};

use super::Checker;
use super::language::DYNAMIC_BLOCK;
use crate::context::Context;
use crate::model::{BlockRef, ExprRef};

/// Terraform expands these after merging overrides, so they are checked whole even in an override file.
pub(crate) fn check_dynamic_blocks(cx: &mut Context, blocks: &[BlockRef]) {
    for BlockRef { file, block } in blocks {
        let is_damaged = !cx.file(*file).tree.errors.is_empty();
        Checker {
            cx,
            file: *file,
            is_override: false,
            is_damaged,
        }
        .provider_block(block);
    }
}

/// The type of the blocks that this one stands for.
pub(crate) fn generated_type(block: &Block) -> &SmolStr {
    match &block.labels[..] {
        [label] if block.kind.text == DYNAMIC_BLOCK.name => &label.text,
        _ => &block.kind.text,
    }
}

impl Checker<'_, '_> {
    fn provider_block(&mut self, block: &Block) {
        if block.kind.text == DYNAMIC_BLOCK.name {
            if DYNAMIC_BLOCK.fits_labels(block) {
                self.block(block, &DYNAMIC_BLOCK);
            } else {
                self.wrong_labels(block, &DYNAMIC_BLOCK);
            }
            if self.is_never_expanded(block) {
                return;
            }
        }
        for nested in &block.body.blocks {
            self.provider_block(nested);
        }
    }

    fn is_never_expanded(&self, block: &Block) -> bool {
        block.body.attribute("for_each").is_some_and(|for_each| {
            match self.cx.value(ExprRef {
                file: self.file,
                id: for_each.value,
            }) {
                Expr::Tuple(items) => items.is_empty(),
                Expr::Object(items) => items.is_empty(),
                _ => false,
            }
        })
    }
}
