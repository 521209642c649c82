//! To judge an operation, only it and the conditions and loops around it are evaluated.

use std::rc::Rc;

use smallvec::SmallVec;
use tflint_module::{ExprRef, Place};
use tflint_parser::{BinaryOperator, Block, Expr, ExprId, Span};

use super::Search;
use super::steps::{Step, StepId, Steps};
use crate::eval::{Evaluator, Raised};
use crate::graph::{Node, ResourceArgument};

/// The expressions of one step that some operations need.
#[derive(Clone, Default)]
pub(super) struct Focus {
    /// The operations, and what decides whether they are reached. Sorted.
    whole: Vec<ExprRef>,
    /// The expressions around the operations. Sorted.
    enclosing: Vec<ExprRef>,
    /// The steps that those read.
    pub operands: Vec<StepId>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Relevance {
    Whole,
    /// It is evaluated for the sake of a part, and its value does not matter.
    Enclosing,
    None,
}

impl Focus {
    /// `None` if the step must be evaluated whole.
    fn on(steps: &Steps, step: StepId, site: ExprRef) -> Option<Focus> {
        let module = &steps.analysis.module;
        let tree = &module.file(site.file).tree;
        let mut guards = Vec::new();
        let mut focus = Focus::default();
        match (
            steps.step(step),
            steps.analysis.graph.node(steps.node(step)),
        ) {
            (Step::CallArgument(call, _), _) => focus.whole.extend(module[call].repetition.expr()),
            (_, Node::ResourceArgument(resource, ResourceArgument::Block(index))) => {
                let block = &module[resource].blocks[index as usize].block;
                add_dynamic_heads(block, tree.span(site.id), &mut guards);
            }
            (_, Node::Local(_) | Node::ResourceArgument(..)) => {}
            (_, Node::Output(output)) if module[output].preconditions.is_empty() => {}
            _ => return None,
        }
        let mut part = site.id;
        while let Some(parent) = tree.parent(part) {
            add_guards(tree.expr(parent), part, &mut guards);
            focus.enclosing.push(site.with(parent));
            part = parent;
        }
        focus.whole.push(site);
        focus.whole.extend(guards.iter().map(|id| site.with(*id)));
        focus.operands = steps.operands_of_parts(step, focus.whole.clone());
        focus.whole.sort_unstable();
        focus.enclosing.sort_unstable();
        Some(focus)
    }

    fn union<'f>(all: impl Iterator<Item = &'f Focus>) -> Focus {
        let mut union = Focus::default();
        for focus in all {
            union.whole.extend(&focus.whole);
            union.enclosing.extend(&focus.enclosing);
            union.operands.extend(&focus.operands);
        }
        union.whole.sort_unstable();
        union.enclosing.sort_unstable();
        union
    }

    /// For an expression that lies inside no whole one.
    pub fn relevance(&self, expr: ExprRef) -> Relevance {
        if self.whole.binary_search(&expr).is_ok() {
            Relevance::Whole
        } else if self.enclosing.binary_search(&expr).is_ok() {
            Relevance::Enclosing
        } else {
            Relevance::None
        }
    }
}

impl Evaluator<'_, '_> {
    /// Whether the search wants nothing of the argument or the block at `place`.
    pub(crate) fn is_out_of_focus(&self, place: Place) -> bool {
        let focus = self.run.probe.as_ref().and_then(|it| it.focus.as_ref());
        let lies_within = |expr: &ExprRef| {
            expr.file == place.file && place.span.contains(self.module.place(*expr).span)
        };
        focus.is_some_and(|focus| !focus.whole.iter().any(lies_within))
    }
}

impl Search<'_, '_, '_> {
    /// What a step raises under the choices so far, at least for these of its hazards.
    pub(super) fn raised_at(&mut self, step: StepId, hazards: &[usize]) -> Rc<[Raised]> {
        let focuses: Option<SmallVec<[Rc<Focus>; 4]>> =
            hazards.iter().map(|index| self.focus_of(*index)).collect();
        let Some(focuses) = focuses else {
            self.refresh(step);
            return self.results.raised(step);
        };
        let focus = match &focuses[..] {
            [only] => only.clone(),
            several => Rc::new(Focus::union(several.iter().map(Rc::as_ref))),
        };
        self.results
            .raised_within(&self.steps, self.run, (step, hazards), focus)
    }

    fn focus_of(&self, hazard: usize) -> Option<Rc<Focus>> {
        let hazard = &self.hazards[hazard];
        let find = || Focus::on(&self.steps, hazard.step, hazard.site).map(Rc::new);
        hazard.focus.get_or_init(find).clone()
    }
}

/// Adds the parts of `expr` that decide whether and how often its `part` runs.
fn add_guards(expr: &Expr, part: ExprId, guards: &mut Vec<ExprId>) {
    let mut add = |id| guards.extend(Some(id).filter(|id| *id != part));
    match expr {
        Expr::Conditional { condition, .. } => add(*condition),
        Expr::For(each) if part != each.head.collection => {
            add(each.head.collection);
            each.filter.into_iter().for_each(add);
        }
        Expr::Splat { base, .. } => add(*base),
        Expr::Call(call) if call.name.text == "try" => expr.for_each_child(&mut add),
        Expr::Template(_)
        | Expr::Binary {
            operator: BinaryOperator::And | BinaryOperator::Or,
            ..
        } => expr.for_each_child(&mut add),
        _ => {}
    }
    // A directive's condition or collection gives its value to the rest of the template.
    if matches!(expr, Expr::Template(_)) {
        guards.push(part);
    }
}

/// Adds the `for_each` of each dynamic block whose content holds `site`.
fn add_dynamic_heads(block: &Block, site: Span, heads: &mut Vec<ExprId>) {
    let mut nested = block.body.blocks.iter();
    let Some(inner) = nested.find(|inner| inner.span.contains(site)) else {
        return;
    };
    if block.kind.text == "dynamic" {
        heads.extend(block.body.attribute("for_each").map(|head| head.value));
    }
    add_dynamic_heads(inner, site, heads);
}
