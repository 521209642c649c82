//! What an evaluation says about one hazard.

use smallvec::{SmallVec, smallvec};
use tflint_module::{ExprRef, Module};
use tflint_parser::Expr;
use tflint_types::{MismatchKind, Value};

use super::tag::{InputId, Tag, deep_inventor, inventor};
use super::{Hazard, Search};
use crate::eval::{Raised, Reach};
use crate::event::Event;
use crate::graph::{Node, Reference};
use crate::problem::{FallbackFault, Fault, IndexFault, Problem, Role};
use crate::severity::is_placeholder;
use crate::site::Site;

pub(super) enum Verdict {
    /// It is safe, is not reached, or fails in a way that tells nothing.
    Harmless,
    Fails,
    /// The inputs that decide whether it fails, and then those that decide whether it is reached.
    WaitsFor(SmallVec<[InputId; 4]>),
    /// It fails if it is reached, which these inputs, or something else, decide.
    FailsIfReached(SmallVec<[InputId; 4]>),
}

/// Whether the event is a failure of the operation at `site`, or of an operand that it refuses.
pub(crate) fn is_failure_of(module: &Module, site: ExprRef, event: &Event) -> bool {
    let Some(failing) = event
        .site
        .anchor
        .expr()
        .filter(|failing| failing.file == site.file)
    else {
        return false;
    };
    let mut is_operand = false;
    if matches!(event.problem, Problem::Unfit { .. }) {
        module
            .expr(site)
            .for_each_child(&mut |child| is_operand |= child == failing.id);
    }
    failing == site || is_operand
}

/// Whether the event is of a kind that the search looks for.
pub(crate) fn is_outcome(event: &Event) -> bool {
    event.evidence.is_certain()
        || matches!(
            event.problem,
            Problem::Fallback(FallbackFault::DiscardedValue)
        )
}

impl Search<'_, '_, '_> {
    pub(super) fn judge(&self, hazard: &Hazard, raised: &[Raised]) -> Verdict {
        let input = |origin| Tag::of(origin).map(|tag| tag.input);
        let mut blockers = SmallVec::new();
        let mut fails_if_reached = false;
        let mut guards: SmallVec<[InputId; 4]> = SmallVec::new();
        for raised in raised {
            let event = &raised.event;
            if !is_failure_of(&self.analysis.module, hazard.site, event) {
                continue;
            }
            match event.problem {
                Problem::Hazard { input: blocker } if blocker.is_some() => {
                    if event.site.anchor.expr() == Some(hazard.site) {
                        blockers.extend(input(blocker));
                        guards.extend(input(raised.guard));
                    }
                }
                _ if !self.is_telling(hazard, raised) => {}
                _ if raised.reach == Reach::Sure => {
                    return match self.assignment.open_container() {
                        Some(container) => Verdict::WaitsFor(smallvec![container]),
                        None => Verdict::Fails,
                    };
                }
                _ => {
                    fails_if_reached = true;
                    guards.extend(input(raised.guard));
                }
            }
        }
        if fails_if_reached {
            guards.extend(self.assignment.open_container());
            return Verdict::FailsIfReached(guards);
        }
        blockers.extend(guards);
        if blockers.is_empty() {
            Verdict::Harmless
        } else {
            Verdict::WaitsFor(blockers)
        }
    }

    /// The search knows a call's outputs only for any input, so the whole evaluation may decide more.
    pub(super) fn is_guarded_by_call(&self, hazard: &Hazard) -> bool {
        let graph = &self.analysis.graph;
        let repetition =
            graph.repetition_around(&self.analysis.module, self.steps.node(hazard.step));
        let read = graph.nodes_read(
            &self.analysis.module,
            Vec::from_iter(repetition),
            self.steps.node(hazard.step),
        );
        let is_known_call = |node| matches!(graph.node(node), Node::Call(call) if self.analysis.callee_versions[call.index()].is_some());
        graph.with_dependencies(read).into_iter().any(is_known_call)
    }

    /// Whether a failure is news, and is about the module rather than about data that we made up.
    fn is_telling(&self, hazard: &Hazard, raised: &Raised) -> bool {
        let event = &raised.event;
        if matches!(event.problem, Problem::Hazard { .. }) {
            // Only evaluating the callee can tell.
            return true;
        }
        if !is_outcome(event) || self.analysis.evidence_at.contains_key(&event.key()) {
            return false;
        }
        match &event.problem {
            Problem::Fallback(_) => true,
            Problem::Index {
                base,
                key,
                fault: IndexFault::NoSuchKey | IndexFault::OutOfRange,
            } => match inventor(key) {
                Some(tag) => self.is_telling_key(hazard, raised, base, tag.input),
                None => inventor(base).is_none() && !self.is_input(base),
            },
            Problem::Attribute { base, .. } => {
                inventor(base).is_none() && !self.is_call(hazard.site)
            }
            Problem::Unfit {
                fault: Fault::Null,
                value,
                ..
            } => deep_inventor(value).is_none(),
            Problem::Unfit {
                fault: Fault::Value(_),
                role: Role::Argument { function, .. },
                ..
            } => match function.as_str() {
                // Two inputs may be meant to have one length. An input and a list in the code
                // hardly are.
                "zipmap" => {
                    self.has_argument(hazard.site, |argument| matches!(argument, Expr::Tuple(_)))
                }
                "one" | "element" => self.has_argument(hazard.site, |argument| {
                    matches!(argument, Expr::Splat { .. })
                }),
                _ => false,
            },
            // The inputs' types decide this, whatever we made up.
            Problem::Unfit {
                fault: Fault::Mismatch(mismatch),
                role: Role::Input { .. } | Role::ResourceArgument { .. },
                ..
            } if matches!(mismatch.kind, MismatchKind::Type { .. }) => true,
            Problem::Unfit {
                fault: Fault::Kind(_) | Fault::Mismatch(_),
                value,
                role,
            } => {
                let is_refused_whole =
                    matches!(role, Role::Input { .. } | Role::ResourceArgument { .. });
                (is_refused_whole || !event.problem.hangs_on_value())
                    && deep_inventor(value).is_none()
            }
            _ => false,
        }
    }

    /// Any table lacks a made-up key. That tells something only if the key is taken from what
    /// also fills the table, or if a guard was meant to keep it out.
    fn is_telling_key(
        &self,
        hazard: &Hazard,
        raised: &Raised,
        table: &Value,
        key: InputId,
    ) -> bool {
        let input = self.assignment.inputs.get(key);
        let module = &self.analysis.module;
        let Expr::Index {
            base, key: written, ..
        } = module.expr(hazard.site)
        else {
            return false;
        };
        let is_empty = table.is_empty_collection();
        // A name inside an element may refer to anything.
        if is_empty && input.attribute.is_none() {
            let sources = self.analysis.graph.variables_behind(
                module,
                vec![hazard.site.with(*base)],
                raised.node,
            );
            return sources.contains(&input.variable);
        }
        // Its default is one of the keys, and nothing keeps the user to them.
        let is_open_choice = input
            .default
            .as_ref()
            .is_some_and(|default| !is_placeholder(default))
            && matches!(
                self.analysis.reference(hazard.site.with(*written)),
                Some(Reference::Variable(_))
            );
        (input.is_compared || is_open_choice)
            && hazard.is_guarded
            && inventor(table).is_none()
            && table.as_mapping().is_some()
    }

    /// Whether an index is applied to an input itself. Whoever turns a feature on is meant to fill
    /// in the list that it takes an element from.
    fn is_input(&self, base: &Value) -> bool {
        let module = &self.analysis.module;
        let Some(site) = Site::of_origin(base.origin) else {
            return false;
        };
        let Some(made) = site.anchor.expr().filter(|_| site.module == self.id) else {
            return false;
        };
        let made = module.place(made);
        let mut declarations = self
            .assignment
            .refined()
            .map(|input| &module[self.assignment.inputs.get(input).variable].declaration);
        declarations.any(|declaration| {
            declaration.file == made.file && declaration.block.span.contains(made.span)
        })
    }

    fn is_call(&self, site: ExprRef) -> bool {
        matches!(self.analysis.module.expr(site), Expr::Call(_))
    }

    fn has_argument(&self, call: ExprRef, is_wanted: fn(&Expr) -> bool) -> bool {
        let module = &self.analysis.module;
        let mut found = false;
        module.expr(call).for_each_child(&mut |argument| {
            found |= is_wanted(module.expr(call.with(argument)));
        });
        found
    }
}
