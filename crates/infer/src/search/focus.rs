//! A large nested block is evaluated only as far as the operations being judged need.

use tflint_module::ExprRef;
use tflint_parser::{Block, ExprId, Span, Tree};

use super::Search;
use super::steps::{Step, StepId};
use crate::eval::Raised;
use crate::graph::{Node, ResourceArgument};

impl Search<'_, '_, '_> {
    /// What a step raises under the choices so far, at least at `sites`.
    pub(super) fn raised_at(
        &mut self,
        step: StepId,
        sites: impl Iterator<Item = ExprRef>,
    ) -> Vec<Raised> {
        let focus = self.focus(step, sites);
        let is_focused = focus.is_some();
        // What it reads is evaluated whole.
        self.run.probe.get_or_insert_default().focus = focus.map(|arguments| (step, arguments));
        let raised = if is_focused && !self.steps.is_stale(step) {
            self.steps.try_out(self.run, step)
        } else {
            self.steps.refresh(self.run, step);
            self.steps.raised(step).to_vec()
        };
        self.run.probe.get_or_insert_default().focus = None;
        raised
    }

    /// `None` unless the step is a nested block.
    fn focus(&self, step: StepId, sites: impl Iterator<Item = ExprRef>) -> Option<Vec<ExprId>> {
        let Step::Node(node) = self.steps.step(step) else {
            return None;
        };
        let Node::ResourceArgument(resource, ResourceArgument::Block(index)) =
            self.analysis.graph.node(node)
        else {
            return None;
        };
        let module = &self.analysis.module;
        let nested = &module[resource].blocks[index as usize];
        let tree = &module.file(nested.file).tree;
        let mut arguments = Vec::new();
        for site in sites {
            add_arguments_around(tree, &nested.block, tree.span(site.id), &mut arguments);
        }
        Some(arguments)
    }
}

/// Adds the argument that holds `site`, and the `for_each` of each dynamic block around it.
fn add_arguments_around(tree: &Tree, block: &Block, site: Span, arguments: &mut Vec<ExprId>) {
    for attribute in &block.body.attributes {
        if block.kind.text == "dynamic" || tree.span(attribute.value).contains(site) {
            arguments.push(attribute.value);
        }
    }
    for inner in block
        .body
        .blocks
        .iter()
        .filter(|inner| inner.span.contains(site))
    {
        add_arguments_around(tree, inner, site, arguments);
    }
}
