//! Which nodes an edit has touched.

use std::sync::Arc;

use tflint_module::{BlockRef, CallId, FileRole, Module};

use super::{Graph, Node, NodeId};

/// What a node was before an edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Counterpart {
    Same(NodeId),
    /// The same call, of a module that has changed.
    OtherCallee(NodeId),
    /// It lies in an edited file, or a name in it now means something else.
    None,
}

impl Graph {
    /// By node. `None` unless the two graphs line up, and the edit leaves alone what bears on
    /// the whole module.
    pub fn counterparts(
        &self,
        module: &Module,
        old: &Graph,
        old_module: &Module,
        has_other_callee: impl Fn(CallId) -> bool,
    ) -> Option<Vec<Counterpart>> {
        if self.declarations() != old.declarations()
            || self.read_back.imported != old.read_back.imported
            || !has_same_settings(module, old_module)
        {
            return None;
        }
        let counterpart = |id: NodeId| {
            let node = self.node(id);
            if !has_same_code(node, module, old_module) {
                return Counterpart::None;
            }
            let old_id = self.id_in(old, id);
            let operands = self.operands(id).map(|operand| self.id_in(old, operand));
            let is_kept_alike = self.read_back.is_kept(id) == old.read_back.is_kept(old_id);
            if !is_kept_alike || !operands.eq(old.operands(old_id)) {
                return Counterpart::None;
            }
            match node {
                Node::Call(call) if has_other_callee(call) => Counterpart::OtherCallee(old_id),
                _ => Counterpart::Same(old_id),
            }
        };
        Some(self.ids().map(counterpart).collect())
    }

    /// The nodes before the resources' arguments, and which of them are needed.
    fn declarations(&self) -> (&[Node], &[bool]) {
        let end = self.layout.arguments[0];
        (&self.nodes[..end], &self.is_needed[..end])
    }

    /// An edit to one resource moves the arguments of those after it.
    fn id_in(&self, old: &Graph, id: NodeId) -> NodeId {
        let Node::ResourceArgument(resource, _) = self.node(id) else {
            return id;
        };
        let offset = id.index() - self.layout.arguments[resource.index()];
        NodeId::new(old.layout.arguments[resource.index()] + offset)
    }
}

fn has_same_settings(module: &Module, old: &Module) -> bool {
    let blocks = &module.settings.blocks;
    let old_blocks = &old.settings.blocks;
    let has_override = module
        .files
        .iter()
        .any(|file| file.role == FileRole::Override);
    !has_override
        && module.files.len() == old.files.len()
        && module.has_unread_declarations == old.has_unread_declarations
        && blocks.len() == old_blocks.len()
        && blocks
            .iter()
            .zip(old_blocks)
            .all(|(a, b)| is_same_block(a, b))
}

fn has_same_code(node: Node, module: &Module, old: &Module) -> bool {
    match node {
        Node::Local(id) => {
            let value = module[id].value;
            value == old[id].value
                && Arc::ptr_eq(&module.file(value.file).tree, &old.file(value.file).tree)
        }
        Node::Workspace => true,
        Node::Variable(id) | Node::Validation(id) => {
            is_same_block(&module[id].declaration, &old[id].declaration)
        }
        Node::Resource(id)
        | Node::Configured(id)
        | Node::Repetition(id)
        | Node::ResourceBody(id)
        | Node::Preconditions(id)
        | Node::ResourceArgument(id, _) => {
            is_same_block(&module[id].declaration, &old[id].declaration)
        }
        Node::Call(id) => is_same_block(&module[id].declaration, &old[id].declaration),
        Node::Output(id) => is_same_block(&module[id].declaration, &old[id].declaration),
        Node::Provider(id) => is_same_block(&module[id].declaration, &old[id].declaration),
        Node::OtherBlock(index) => {
            let index = index as usize;
            is_same_block(&module.other_blocks[index], &old.other_blocks[index])
        }
    }
}

fn is_same_block(a: &BlockRef, b: &BlockRef) -> bool {
    a.file == b.file && Arc::ptr_eq(&a.block, &b.block)
}
