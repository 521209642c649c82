//! What the names in a module refer to. They are resolved once, and everything else asks here.

use tflint_module::{CallId, ExprRef, FileId, LocalId, ResourceId, VariableId};
use tflint_parser::ExprId;

use super::{Graph, Node, NodeId};

/// It is noted on the outermost expression of the reference, such as `var.name`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Resolution {
    #[default]
    Nothing,
    Node(NodeId),
    /// A loop variable or an iterator, with the collection that it ranges over.
    Bound(ExprId),
    /// `each`, `count` or `self`.
    Instance,
    ModulePath,
    RootPath,
    SomeString,
    Unknown,
    /// Already reported.
    Invalid,
}

/// What an expression such as `var.name`, `data.type.name` or `each` refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reference {
    Variable(VariableId),
    Local(LocalId),
    Resource(ResourceId),
    Call(CallId),
    /// A variable of a `for`, or the iterator of a dynamic block.
    LoopVariable {
        collection: ExprRef,
    },
    /// `each`, `count` or `self`.
    Instance,
    /// A value that Terraform supplies, such as `path.module`.
    Environment,
}

impl Graph {
    pub fn reference(&self, expr: ExprRef) -> Option<Reference> {
        Some(match self.resolution(expr) {
            Resolution::Node(node) => match self.node(node) {
                Node::Variable(id) => Reference::Variable(id),
                Node::Local(id) => Reference::Local(id),
                Node::Resource(id) | Node::Configured(id) => Reference::Resource(id),
                Node::Call(id) => Reference::Call(id),
                Node::Workspace => Reference::Environment,
                _ => return None,
            },
            Resolution::Bound(collection) => Reference::LoopVariable {
                collection: expr.with(collection),
            },
            Resolution::Instance => Reference::Instance,
            Resolution::ModulePath | Resolution::RootPath | Resolution::SomeString => {
                Reference::Environment
            }
            Resolution::Nothing | Resolution::Unknown | Resolution::Invalid => return None,
        })
    }

    pub fn references(&self) -> impl Iterator<Item = (ExprRef, Reference)> {
        let files = (0..self.resolutions.len() as u32).map(FileId);
        let exprs = files.flat_map(|file| {
            let ids = (0..self.resolutions(file).len() as u32).map(ExprId);
            ids.map(move |id| ExprRef { file, id })
        });
        exprs.filter_map(|expr| Some((expr, self.reference(expr)?)))
    }
}
