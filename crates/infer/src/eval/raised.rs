//! Problems on their way up, while an enclosing conditional, loop or `try` may still catch them.

use rustc_hash::FxHashMap;
use tflint_parser::ExprId;
use tflint_types::{Certainty, Origin, Reason, Value};

use super::{Evaluator, ExprContext};
use crate::event::{Event, Evidence, TemplateLine};
use crate::graph::NodeId;
use crate::problem::Problem;
use crate::site::{Anchor, Site};

#[derive(Clone, Debug)]
pub(crate) struct Raised {
    pub event: Box<Event>,
    pub reach: Reach,
    /// The node of the module being evaluated from which it came.
    pub node: NodeId,
    /// While the search runs, the open input that decides whether it is reached.
    pub guard: Origin,
}

/// Whether the code that raised it runs whenever the enclosing expression does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    Sure,
    /// If a collection that we do not know has an element.
    PerElement,
    /// If a condition that we cannot decide allows.
    Guarded,
}

impl Raised {
    pub fn surely_fails(&self) -> bool {
        self.reach == Reach::Sure && self.event.evidence.is_certain()
    }
}

/// The state before an expression, to which its effects can be undone.
#[derive(Clone, Copy)]
pub(crate) struct Checkpoint {
    pub raised: usize,
    pub risks: u32,
    postponed_risks: u32,
}

/// An expression's value, with its effects held back.
pub(crate) struct Attempt {
    pub value: Value,
    pub raised: Vec<Raised>,
    pub may_fail: bool,
    /// Whether it may fail before apply.
    pub may_fail_at_plan: bool,
}

impl Attempt {
    pub fn surely_fails(&self) -> bool {
        self.raised.iter().any(Raised::surely_fails)
    }

    /// It reads something whose failure is reported elsewhere, so nothing can be said of it.
    pub fn is_poisoned(&self) -> bool {
        self.value.holds_failure() && !self.surely_fails()
    }
}

impl Evaluator<'_, '_> {
    #[cold]
    pub fn raise_at(&mut self, anchor: impl Into<Anchor>, problem: Problem, evidence: Evidence) {
        let event = Box::new(Event::new(
            Site {
                module: self.id,
                anchor: anchor.into(),
            },
            problem,
            evidence,
        ));
        self.raised.push(Raised {
            event,
            reach: Reach::Sure,
            node: self.node,
            guard: Origin::NONE,
        });
    }

    #[cold]
    pub fn raise(&mut self, id: ExprId, problem: Problem, evidence: Evidence) {
        self.raise_at(self.at(id), problem, evidence);
        if let (ExprContext::Template { template, .. }, Some(raised)) =
            (self.context, self.raised.last_mut())
        {
            let line = template.line_at(template.tree.span(id).start);
            raised.event.template = Some(TemplateLine {
                path: Default::default(),
                line,
            });
        }
    }

    #[cold]
    pub fn fail(&mut self, id: ExprId, problem: Problem) -> Value {
        self.fail_with(id, problem, Evidence::AlwaysFails)
    }

    #[cold]
    pub fn fail_unless(&mut self, id: ExprId, problem: Problem, certainty: Certainty) -> Value {
        self.fail_with(id, problem, Evidence::of(certainty))
    }

    #[cold]
    pub fn fail_with(&mut self, id: ExprId, problem: Problem, evidence: Evidence) -> Value {
        self.raise(id, problem, evidence);
        self.risks += 1;
        if evidence.is_certain() {
            Value::failed()
        } else {
            Value::unknown(Reason::Computed)
        }
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            raised: self.raised.len(),
            risks: self.risks,
            postponed_risks: self.postponed_risks,
        }
    }

    /// Notes that a plan takes none of the steps since `start`.
    pub fn postpone_risks(&mut self, start: Checkpoint) {
        self.postponed_risks = start.postponed_risks + (self.risks - start.risks);
    }

    pub fn attempt(&mut self, compute: impl FnOnce(&mut Self) -> Value) -> Attempt {
        let start = self.checkpoint();
        let value = compute(self);
        let risks = std::mem::replace(&mut self.risks, start.risks) - start.risks;
        let postponed = std::mem::replace(&mut self.postponed_risks, start.postponed_risks)
            - start.postponed_risks;
        Attempt {
            value,
            raised: self.raised.split_off(start.raised),
            may_fail: risks > 0,
            may_fail_at_plan: risks > postponed,
        }
    }

    /// Lets an attempt take effect. A failure that may not be reached leaves an unknown value.
    pub fn accept(&mut self, attempt: Attempt, reach: Reach) -> Value {
        let is_caught = reach != Reach::Sure && attempt.surely_fails();
        let start = self.raised.len();
        if !attempt.raised.is_empty() {
            self.raised.extend(attempt.raised);
            self.weaken(start, reach);
        }
        self.risk_if(attempt.may_fail);
        self.postponed_risks += u32::from(attempt.may_fail && !attempt.may_fail_at_plan);
        if is_caught {
            Value::unknown(Reason::Computed)
        } else {
            attempt.value
        }
    }

    pub fn weaken(&mut self, start: usize, reach: Reach) {
        self.raised[start..]
            .iter_mut()
            .for_each(|raised| raised.reach = raised.reach.max(reach));
    }

    /// Ends a loop that ran once for each known element. `starts` holds where each round's problems begin.
    ///
    /// What may not be reached, and what speaks of the code as such, counts only if every round raised it.
    pub fn settle_rounds(&mut self, starts: &[usize]) {
        let Some(&first) = starts
            .first()
            .filter(|first| starts.len() > 1 && **first < self.raised.len())
        else {
            return;
        };
        let key = |raised: &Raised| {
            let conversion = match raised.event.problem {
                Problem::Observed { conversion, .. } => Some(conversion),
                _ => None,
            };
            let line = raised.event.template.as_ref().map(|it| it.line);
            (
                raised.event.site,
                line,
                std::mem::discriminant(&raised.event.problem),
                conversion,
            )
        };
        let mut rounds: FxHashMap<_, (usize, usize)> = FxHashMap::default();
        for (index, raised) in self.raised.iter().enumerate().skip(first) {
            let round = starts.partition_point(|start| *start <= index);
            let (count, last) = rounds.entry(key(raised)).or_default();
            *count += usize::from(std::mem::replace(last, round) != round);
        }
        let mut kept = rustc_hash::FxHashSet::default();
        let mut raised = self.raised.split_off(first);
        raised.retain(|it| {
            let is_weak_failure = it.event.evidence.is_failure() && it.reach == Reach::Guarded;
            let needs_every_round = is_weak_failure
                || (it.event.problem.must_hold_for_all_inputs() && !it.surely_fails());
            (!needs_every_round || rounds[&key(it)].0 == starts.len())
                && kept.insert((key(it), it.surely_fails(), it.event.problem.data_origin()))
        });
        self.raised.append(&mut raised);
    }
}
