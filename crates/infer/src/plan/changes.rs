//! Which nodes an edit has touched.

use std::sync::Arc;

use tflint_module::{BlockRef, FileId, FileRole, Module};

use super::{Node, NodeId, Plan};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    None,
    /// It calls a module that has changed.
    Callee,
    /// It lies in an edited file, or a name in it now means something else.
    Code,
}

impl Plan {
    /// By node. `None` unless the two plans line up, and the edit leaves alone what bears on the whole module.
    pub fn changes_since(
        &self,
        module: &Module,
        (old, old_module): (&Plan, &Module),
        has_other_callee: impl Fn(usize) -> bool,
    ) -> Option<Vec<Change>> {
        let is_same =
            |a: &BlockRef, b: &BlockRef| a.file == b.file && Arc::ptr_eq(&a.block, &b.block);
        let is_kept =
            |file: FileId| Arc::ptr_eq(&module.file(file).tree, &old_module.file(file).tree);
        let is_comparable = self.nodes == old.nodes
            && self.is_needed == old.is_needed
            && module.files.len() == old_module.files.len()
            && module
                .files
                .iter()
                .all(|file| file.role != FileRole::Override)
            && module.has_unread_declarations == old_module.has_unread_declarations
            && module.settings.blocks.len() == old_module.settings.blocks.len()
            && module
                .settings
                .blocks
                .iter()
                .zip(&old_module.settings.blocks)
                .all(|(a, b)| is_same(a, b));
        let change = |(index, node): (usize, &Node)| {
            let id = NodeId(index as u32);
            let has_same_code = match (
                *node,
                declaration(module, *node).zip(declaration(old_module, *node)),
            ) {
                (Node::Local(at), _) => {
                    module.locals[at].value == old_module.locals[at].value
                        && is_kept(module.locals[at].value.file)
                }
                (_, blocks) => blocks.is_some_and(|(a, b)| is_same(a, b)),
            };
            match *node {
                _ if !has_same_code || !self.dependencies(id).eq(old.dependencies(id)) => {
                    Change::Code
                }
                Node::Call(call) if has_other_callee(call) => Change::Callee,
                _ => Change::None,
            }
        };
        is_comparable.then(|| self.nodes.iter().enumerate().map(change).collect())
    }
}

fn declaration(module: &Module, node: Node) -> Option<&BlockRef> {
    Some(match node {
        Node::Local(_) => return None,
        Node::Variable(at) | Node::Validation(at) => &module.variables[at].declaration,
        Node::Resource(at) | Node::Repetition(at) | Node::ResourceBody(at) => {
            &module.resources[at].declaration
        }
        Node::Call(at) => &module.calls[at].declaration,
        Node::Output(at) => &module.outputs[at].declaration,
        Node::Provider(at) => &module.providers[at].declaration,
        Node::OtherBlock(at) => &module.other_blocks[at],
    })
}
