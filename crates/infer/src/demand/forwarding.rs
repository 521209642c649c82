//! An attribute of a typed variable that the module only hands on, to a type that drops it.

use smol_str::SmolStr;
use tflint_module::{ExprRef, closest};
use tflint_parser::{Expr, ExprId};
use tflint_types::{Attribute, Members, Path, Step, Type};

use super::misuse::Misuse;
use super::tree::{Budget, Demand, Form, has_object};
use crate::analysis::Analysis;
use crate::event::{Event, Evidence};
use crate::graph::Reference;
use crate::problem::{Problem, VariableRef};
use crate::site::Anchor;

/// The parts of demands that may be copied for one variable.
const BUDGET: usize = 20_000;

pub(super) fn find(
    analysis: &Analysis,
    variable: &VariableRef,
    constraint: &Type,
    demand: &Demand,
) -> Vec<Event> {
    let mut search = Search {
        analysis,
        variable,
        budget: Budget::new(BUDGET),
        path: Path::default(),
        events: Vec::new(),
    };
    if is_handed_on(demand) {
        search.visit(constraint, demand);
    }
    if search.budget.is_spent() {
        return Vec::new();
    }
    // The conversion itself reports a name that is close to one that it wants.
    let is_reported = |event: &Event| {
        let Problem::Misuse(Misuse::ForwardedInVain { path, .. }) = &event.problem else {
            return false;
        };
        analysis.events.iter().any(|known| match &known.problem {
            Problem::DroppedAttribute { name, given, .. } => {
                *given == event.site && path.0.last() == Some(&Step::Key(name.clone()))
            }
            _ => false,
        })
    };
    search.events.retain(|event| !is_reported(event));
    search.events
}

fn is_handed_on(demand: &Demand) -> bool {
    let mut parts = demand.attributes.values().chain(&demand.element);
    !demand.escapes && (demand.types().any(has_object) || parts.any(|part| is_handed_on(part)))
}

/// Whether it is a variable, `each`, a part of one, or a choice between such a value and another.
fn is_part_of_input(analysis: &Analysis, at: ExprRef) -> bool {
    if let Some(reference) = analysis.reference(at) {
        return matches!(reference, Reference::Variable(_) | Reference::Instance);
    }
    let is_part = |id: &ExprId| is_part_of_input(analysis, at.with(*id));
    match analysis.module.expr(at) {
        Expr::Attribute { base, .. } | Expr::Index { base, .. } | Expr::Parenthesized(base) => {
            is_part(base)
        }
        Expr::Conditional {
            then, otherwise, ..
        } => is_part(then) || is_part(otherwise),
        Expr::Call(call) if matches!(&*call.name.text, "try" | "coalesce") => {
            call.arguments.iter().any(is_part)
        }
        _ => false,
    }
}

struct Search<'a> {
    analysis: &'a Analysis,
    variable: &'a VariableRef,
    budget: Budget,
    path: Path,
    events: Vec<Event>,
}

impl Search<'_> {
    fn visit(&mut self, ty: &Type, demand: &Demand) {
        if demand.escapes || !has_object(ty) {
            return;
        }
        if let Some(element) = ty.element() {
            self.under(Step::Each, element, &demand.any_part(&self.budget));
        }
        let Type::Object(attributes) = ty else { return };
        for attribute in attributes.iter() {
            let keeps = |target: &Type| !matches!(target, Type::Object(kept) if kept.named(&attribute.name).is_none());
            let is_used = demand.element.is_some()
                || demand.attributes.contains_key(&attribute.name)
                || demand.types().any(keeps);
            if is_used {
                let part = demand.attribute(&attribute.name, &self.budget);
                self.under(Step::Key(attribute.name.clone()), &attribute.ty, &part);
            } else {
                self.note_dropped(attribute, attributes, demand);
            }
        }
    }

    fn under(&mut self, step: Step, ty: &Type, demand: &Demand) {
        self.path.0.push(step);
        self.visit(ty, demand);
        self.path.0.pop();
    }

    fn note_dropped(
        &mut self,
        attribute: &Attribute,
        declared: &Members<Attribute>,
        demand: &Demand,
    ) {
        let conversion = demand.needs.iter().find_map(|need| match &need.form {
            Form::Typed(Type::Object(kept), Some(receiver))
                if need.site.module == self.variable.module =>
            {
                Some((need.site, kept, receiver))
            }
            _ => None,
        });
        let Some((site, kept, receiver)) = conversion else {
            return;
        };
        let unset = kept
            .iter()
            .map(|wanted| wanted.name.as_str())
            .filter(|name| declared.named(name).is_none());
        let mut path = self.path.clone();
        path.0.push(Step::Key(attribute.name.clone()));
        let suggestion = closest(&attribute.name, unset);
        // What is bundled with other values is usually a shared context, of which each module takes a part.
        let is_direct = matches!(site.anchor, Anchor::Expr(argument) if is_part_of_input(self.analysis, argument));
        let evidence = if is_direct || suggestion.is_some() {
            Evidence::ChangesData
        } else {
            Evidence::MayBeIntended
        };
        let misuse = Misuse::ForwardedInVain {
            variable: self.variable.clone(),
            path,
            receiver: (**receiver).clone(),
            suggestion: suggestion.map(SmolStr::new),
        };
        self.events
            .push(Event::new(site, Problem::Misuse(misuse), evidence));
    }
}
