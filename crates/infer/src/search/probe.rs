//! Watches an evaluation for the search: which open input each result waits for, which
//! operations may yet fail, and what the inputs are compared with.

use std::rc::Rc;

use smallvec::SmallVec;
use tflint_parser::{Expr, ExprId};
use tflint_types::{Origin, Reason, Type, Value};

use super::Weakness;
use super::fallbacks::lost_fallback;
use super::focus::{Focus, Relevance};
use super::hazard::{has_open_form, hazard, misfit, null_blocker, null_heads};
use super::hints::Hints;
use super::steps::StepId;
use super::tag::{Relation, Tag, blocker, deep_blocker, inventor, is_open};
use super::uneven::may_clash;
use crate::eval::{Evaluator, ExprContext, Reach};
use crate::event::{Circumstance, Evidence};
use crate::problem::Problem;

#[derive(Default)]
pub(crate) struct Probe {
    /// The results of the expressions whose parent is still being evaluated.
    pub(super) operands: Vec<Operand>,
    /// The first open input that decides how often a dynamic block repeats.
    pub(super) loop_blocker: Option<Tag>,
    pub(super) step: StepId,
    /// How many expressions are under way.
    depth: u32,
    /// Set while only parts of the step are evaluated, and taken away inside one of them.
    pub(super) focus: Option<Rc<Focus>>,
    /// Each `try` and `lookup` that would lose its fallback's type gives the fallback.
    pub(super) takes_fallbacks: bool,
    /// Collected by the first evaluation only.
    pub(super) hints: Option<Hints>,
}

pub(super) struct Operand {
    pub id: ExprId,
    pub value: Value,
    /// How many of its steps may fail.
    pub risks: u32,
    /// For a `coalesce` that reads an instance, the open input that it waits for.
    pub coalesced: Option<Tag>,
}

impl Probe {
    /// Whether only some parts of the expression under way are to be evaluated.
    pub fn is_focused(&self) -> bool {
        self.focus.is_some()
    }

    pub(super) fn is_first_evaluation(&self) -> bool {
        self.hints.is_some()
    }

    /// For an expression whose value does not matter. A failure silences what receives an argument.
    fn stand_in(&self) -> Value {
        if self.depth == 0 {
            Value::failed()
        } else {
            Value::unknown(Reason::Computed)
        }
    }
}

impl Evaluator<'_, '_> {
    /// Evaluates an expression, and tags its value.
    pub(crate) fn probed(&mut self, id: ExprId) -> Value {
        let at = self.at(id);
        let probe = self.probe();
        match probe.focus.as_ref().map(|focus| focus.relevance(at)) {
            None => self.probed_whole(id),
            Some(Relevance::Whole) => {
                let focus = probe.focus.take();
                let value = self.probed_whole(id);
                self.probe().focus = focus;
                value
            }
            Some(Relevance::Enclosing) => self.probed_enclosing(id),
            Some(Relevance::None) => probe.stand_in(),
        }
    }

    fn probed_enclosing(&mut self, id: ExprId) -> Value {
        let start = self.raised.len();
        let first_operand = self.probe().operands.len();
        self.probe().depth += 1;
        self.eval_plain(id);
        self.probe().depth -= 1;
        let expr = self.tree().expr(id);
        let mut stack = std::mem::take(&mut self.probe().operands);
        let operands = &stack[first_operand..];
        for (head, tag) in null_heads(expr, operands) {
            self.note_hazard(head, tag);
        }
        self.note_guard(start, || deciding_blocker(expr, operands));
        stack.truncate(first_operand);
        self.probe().operands = stack;
        self.probe().stand_in()
    }

    fn probed_whole(&mut self, id: ExprId) -> Value {
        let start = self.checkpoint();
        let probe = self.probe();
        let first_operand = probe.operands.len();
        probe.depth += 1;
        let mut value = self.eval_plain(id);
        self.probe().depth -= 1;
        let risks = self.risks.saturating_sub(start.risks);
        let mut coalesced = None;
        if self.probe().operands.len() > first_operand {
            let mut stack = std::mem::take(&mut self.probe().operands);
            let operands = &stack[first_operand..];
            let waiting = operands.iter().find_map(|operand| blocker(&operand.value));
            if self.probe().is_first_evaluation() {
                self.note_hints(id, operands, &value);
            }
            if self.probe().takes_fallbacks
                && let Some(fallback) = lost_fallback(self.tree().expr(id), operands, &value)
            {
                value = fallback.clone();
            }
            // Where no operand waits for an input, nothing can turn out otherwise.
            if waiting.is_some() || operands[0].coalesced.is_some() {
                let inherited_risks: u32 = operands.iter().map(|operand| operand.risks).sum();
                self.note_risks(id, operands, start.raised, risks > inherited_risks);
                coalesced = waiting.filter(|_| self.coalesces_instance(id));
            }
            value.origin = self.result_origin(id, operands, &value);
            stack.truncate(first_operand);
            self.probe().operands = stack;
        }
        self.probe().operands.push(Operand {
            id,
            value: value.clone(),
            risks,
            coalesced,
        });
        value
    }

    /// Notes how an operation may fail, and what guards all that it raised from `start` on.
    fn note_risks(&mut self, id: ExprId, operands: &[Operand], start: usize, has_own_risk: bool) {
        let expr = self.tree().expr(id);
        self.note_guard(start, || deciding_blocker(expr, operands));
        for tag in hazard(self.tree(), expr, operands, has_own_risk) {
            self.note_hazard(id, tag);
        }
        for (head, tag) in null_heads(expr, operands) {
            self.note_hazard(head, tag);
        }
    }

    /// Notes a collection that a dynamic block goes through.
    pub(crate) fn probe_collection(&mut self, id: ExprId, collection: &Value) {
        let Some(probe) = &mut self.run.probe else {
            return;
        };
        if is_open(collection) {
            probe.loop_blocker = probe.loop_blocker.or(deep_blocker(collection));
        }
        if let Some(tag) = null_blocker(collection) {
            self.note_hazard(id, tag);
        }
    }

    /// Notes an argument of a resource or a call. False if converting it can be spared.
    pub(crate) fn probe_argument(
        &mut self,
        id: ExprId,
        value: &Value,
        wanted: Option<&Type>,
        weakness: Option<&Weakness>,
    ) -> bool {
        let Some(probe) = &self.run.probe else {
            return true;
        };
        let is_first_evaluation = probe.is_first_evaluation();
        let may_not_fit = wanted.is_some_and(|ty| ty.class().is_some()) && has_open_form(value);
        let selected =
            blocker(value).filter(|tag| tag.relation == Relation::Selected && may_not_fit);
        let null =
            null_blocker(value).filter(|_| weakness.is_some_and(|weakness| weakness.fails_on_null));
        let key =
            blocker(value).filter(|_| weakness.is_some_and(|weakness| !weakness.tables.is_empty()));
        let key = key.map(|tag| Tag::new(tag.input, Relation::Computed));
        let misfit = wanted
            .and_then(|ty| misfit(value, ty))
            .filter(|part| !std::ptr::eq(*part, value));
        let computed = |tag: Tag| Tag::new(tag.input, Relation::Computed);
        if let Some(source) = misfit.and_then(|part| Tag::of(part.origin)) {
            self.note_hazard(id, computed(source));
        }
        let part = misfit.and_then(|_| deep_blocker(value)).map(computed);
        if let Some(tag) = selected.or(key).or(part).or(null) {
            self.note_hazard(id, tag);
        } else if weakness.is_some_and(|weakness| weakness.is_hit_by(value)) {
            let evidence = Evidence::FailsSometimes(Circumstance::Reached);
            self.raise(
                id,
                Problem::Hazard {
                    input: Origin::NONE,
                },
                evidence,
            );
        }
        !is_first_evaluation && !value.holds_failure()
    }

    pub(super) fn note_hazard(&mut self, id: ExprId, tag: Tag) {
        // As a failure that is not certain, it is caught and weakened like any other.
        let evidence = Evidence::FailsSometimes(Circumstance::Reached);
        self.raise(
            id,
            Problem::Hazard {
                input: tag.origin(),
            },
            evidence,
        );
    }

    /// Gives a guard to what was raised from `start` on, may not be reached, and has none yet.
    pub(super) fn note_guard(&mut self, start: usize, guard: impl Fn() -> Option<Tag>) {
        for raised in self.raised.iter_mut().skip(start) {
            if raised.reach != Reach::Sure && !raised.guard.is_some() {
                raised.guard = guard().map_or(Origin::NONE, Tag::origin);
            }
        }
    }

    pub(super) fn probe(&mut self) -> &mut Probe {
        self.run.probe.get_or_insert_default()
    }

    fn result_origin(&self, id: ExprId, operands: &[Operand], value: &Value) -> Origin {
        let expr = self.tree().expr(id);
        if !is_open(value) {
            let is_constructor = matches!(expr, Expr::Tuple(_) | Expr::Object(_));
            if value.origin != self.origin(id) || is_constructor {
                return value.origin;
            }
            let invented = operands.iter().find_map(|operand| inventor(&operand.value));
            return invented.map_or(value.origin, Tag::origin);
        }
        let own = blocker(value);
        let deciding = deciding_blocker(expr, operands);
        let is_try = matches!(expr, Expr::Call(call) if call.name.text == "try");
        let reads_untyped = operands
            .first()
            .is_some_and(|operand| operand.value.is_unknown());
        let tag = match (expr, own, deciding) {
            (Expr::Conditional { .. }, _, Some(test)) => {
                Some(Tag::new(test.input, Relation::Selected))
            }
            (Expr::Conditional { .. } | Expr::Parenthesized(_) | Expr::Interpolation(_), ..) => own,
            (Expr::Call(call), _, Some(tag)) if call.name.text == "one" => {
                Some(Tag::new(tag.input, Relation::Selected))
            }
            (Expr::Call(call), _, Some(tag))
                if call.name.text == "length" && tag.relation == Relation::Is =>
            {
                Some(Tag::new(tag.input, Relation::Length))
            }
            (_, _, Some(tag)) if is_try && value.may_be_null() => {
                Some(Tag::new(tag.input, Relation::MayBeNull))
            }
            // What `try` gives is null for other reasons too, and an untyped input has no known parts.
            (_, _, Some(tag)) if is_try || reads_untyped => {
                Some(Tag::new(tag.input, Relation::Computed))
            }
            // A part of an input is an input itself.
            (_, Some(own), Some(whole))
                if own.relation == Relation::Is && whole.relation == Relation::Is =>
            {
                Some(own)
            }
            (Expr::Attribute { .. }, Some(own), _) | (Expr::Index { .. }, Some(own), None) => {
                Some(own)
            }
            (Expr::Attribute { .. }, None, Some(tag))
                if matches!(tag.relation, Relation::Selected | Relation::MayBeNull) =>
            {
                Some(tag)
            }
            // It is an attribute, or the default, that may be null.
            (Expr::Call(call), Some(own), _)
                if call.name.text == "lookup"
                    && value.may_be_null()
                    && own.relation != Relation::Computed =>
            {
                Some(Tag::new(own.input, Relation::MayBeNull))
            }
            (Expr::Attribute { .. }, None, None) => None,
            (_, _, Some(tag)) => Some(Tag::new(tag.input, Relation::Computed)),
            (_, Some(own), None) => Some(own),
            (_, None, None) => operands
                .iter()
                .find_map(|operand| deep_blocker(&operand.value))
                .map(|tag| Tag::new(tag.input, Relation::Computed)),
        };
        tag.map_or(value.origin, Tag::origin)
    }

    fn note_hints(&mut self, id: ExprId, operands: &[Operand], result: &Value) {
        let expr = self.tree().expr(id);
        let site = self.at(id);
        let is_own_code = matches!(self.context, ExprContext::Configuration);
        let step = self.probe().step;
        let Some(hints) = &mut self.probe().hints else {
            return;
        };
        let values: SmallVec<[&Value; 4]> = operands
            .iter()
            .take(4)
            .map(|operand| &operand.value)
            .collect();
        hints.collect(site, expr, &values, result);
        if !is_own_code {
            return;
        }
        if lost_fallback(expr, operands, result).is_some_and(|fallback| !fallback.is_null()) {
            hints.fallbacks.push(step);
        }
        if let (Expr::Conditional { .. }, [first, second, ..]) = (expr, operands) {
            for (branch, other) in [(first, second), (second, first)] {
                if may_clash(&branch.value, &other.value) {
                    hints
                        .uneven_branches
                        .push((step, site, site.with(branch.id)));
                }
            }
        }
    }
}

impl Weakness {
    fn is_hit_by(&self, value: &Value) -> bool {
        let Some(key) = value.as_str().filter(|_| inventor(value).is_none()) else {
            return self.fails_on_null && value.is_null();
        };
        let mut tables = self.tables.iter().filter_map(Value::as_mapping);
        tables.any(|table| table.field(key).is_none())
    }
}

/// The open input that decides which parts of the expression run, or else what it gives.
fn deciding_blocker(expr: &Expr, operands: &[Operand]) -> Option<Tag> {
    let decides = |operand: &&Operand| match expr {
        Expr::Conditional { condition, .. } => operand.id == *condition,
        Expr::For(each) => operand.id != each.value,
        _ => true,
    };
    let mut deciding = operands.iter().filter(decides);
    deciding.find_map(|operand| blocker(&operand.value))
}
