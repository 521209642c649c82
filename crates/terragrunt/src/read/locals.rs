//! The `locals` block, which may name its values in any order.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use tflint_module::ExprRef;
use tflint_parser::{Expr, ExprId, Tree};
use tflint_types::Value;

use super::{Frame, Reader, Stage, without_failures};
use crate::cycles::{components, finishing_order};
use crate::inputs::{object_of, unknown};
use crate::problems;

#[derive(Clone, Default)]
pub(super) struct Locals {
    /// Each is unknown until its turn.
    pub declared: FxHashMap<SmolStr, (ExprRef, Value)>,
    /// All of them, once they are evaluated.
    pub object: Option<Value>,
}

impl Reader<'_> {
    pub(super) fn read_locals(&mut self, frame: &mut Frame) {
        frame.stage = Stage::Locals;
        let source = frame.source.clone();
        let block = source.tree.body.blocks_named("locals").next();
        let attributes = block.map_or(&[][..], |block| &block.body.attributes);
        let mut indexes = FxHashMap::default();
        for (index, attribute) in attributes.iter().enumerate() {
            let name = &attribute.name.text;
            let local = (frame.expr(attribute.value), unknown());
            frame.locals.declared.insert(name.clone(), local);
            indexes.insert(name, index);
        }
        let mut edges = Vec::new();
        for attribute in attributes {
            let names = locals_read(&source.tree, attribute.value).into_iter();
            let targets = names.filter_map(|name| indexes.get(name).copied());
            edges.push(targets.collect::<Vec<_>>());
        }
        let components = components(&edges);
        let mut fields = Vec::new();
        for index in finishing_order(&edges) {
            let name = &attributes[index].name;
            let expr = frame.expr(attributes[index].value);
            let mut targets = edges[index].iter();
            if components[index] == index && targets.any(|target| components[*target] == index) {
                self.report(problems::local_cycle(frame.place(name.span), &name.text));
            }
            let value = without_failures(self.evaluate(frame, expr.id));
            fields.push(self.field(&name.text, expr, value.clone()));
            let local = (expr, value);
            frame.locals.declared.insert(name.text.clone(), local);
        }
        frame.locals.object = Some(object_of(fields, frame.lost.may_hold("locals")));
        frame.stage = Stage::Body;
    }
}

/// The name in each `local.NAME` under `root`.
pub(crate) fn locals_read(tree: &Tree, root: ExprId) -> Vec<&SmolStr> {
    let mut names = Vec::new();
    let mut pending = vec![root];
    while let Some(id) = pending.pop() {
        match local_name(tree, id) {
            Some(name) => names.push(name),
            None => tree
                .expr(id)
                .for_each_child(&mut |child| pending.push(child)),
        }
    }
    names
}

/// If the expression is `local.NAME`.
pub(super) fn local_name(tree: &Tree, id: ExprId) -> Option<&SmolStr> {
    let Expr::Attribute { base, name } = tree.expr(id) else {
        return None;
    };
    matches!(tree.expr(*base), Expr::Name(root) if root == "local").then_some(&name.text)
}
