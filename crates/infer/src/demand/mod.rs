//! What a module does with each of its variables, and so what an untyped one must be.
//!
//! The walk goes backwards: each expression is told how its value will be used, and tells its operands. That passes
//! through locals, loops and module calls, and ends at a variable or at an object that is written out. Whatever it does
//! not understand uses the whole value, so a key that it calls unread is never read.

mod conflicts;
mod example;
mod expressions;
mod forwarding;
mod functions;
mod literal;
mod misuse;
mod suggestion;
mod tree;
mod walk;

use tflint_types::Type;

use crate::analysis::Analysis;
use crate::environment::InputSearch;
use crate::event::Event;
use crate::program::{Ownership, Program};
use crate::site::ModuleId;

pub(crate) use example::Examples;
pub use misuse::{Misuse, Use};
use tree::{Budget, Demand};

/// A variable whose demand has more parts than this counts as used whole.
const MAX_PARTS: usize = 50_000;

/// Empty if no finding needs them, or if they would take too long to find.
#[derive(Clone, Default)]
pub(crate) struct Demands {
    variables: Vec<Demand>,
    pub events: Vec<Event>,
}

pub(crate) fn analyse(program: &Program, id: ModuleId, analysis: &Analysis) -> Demands {
    if !is_needed(program, id, analysis) {
        return Demands::default();
    }
    let Demands {
        mut variables,
        mut events,
    } = uses(program, id, analysis).clone();
    for (variable, demand) in analysis.module.variable_ids().zip(&mut variables) {
        let reference = analysis.receiver(id, variable).variable;
        let constraint = &analysis.constraints[variable.index()];
        let budget = Budget::new(MAX_PARTS);
        if !demand.fits(&budget) {
            *demand = Demand::whole();
        }
        events.extend(conflicts::find(analysis, &reference, constraint, demand));
        events.extend(forwarding::find(analysis, &reference, constraint, demand));
        if constraint.has_dynamic() {
            demand.set_reader(&reference.into());
        } else {
            *demand = Demand::default();
        }
    }
    if program.unit(id).ownership != Ownership::Local {
        events.clear();
    }
    Demands { variables, events }
}

/// As the walk finds them, which happens once.
fn uses<'a>(program: &Program, id: ModuleId, analysis: &'a Analysis) -> &'a Demands {
    analysis.uses.get_or_init(|| {
        let (variables, events) = walk::walk(program, id, analysis).unwrap_or_default();
        Demands { variables, events }
    })
}

fn is_needed(program: &Program, id: ModuleId, analysis: &Analysis) -> bool {
    let is_loose = |analysis: &Analysis| analysis.constraints.iter().any(Type::has_dynamic);
    let mut callees = program
        .unit(id)
        .called_modules()
        .filter_map(|callee| program.analysis(callee));
    let has_objects = analysis.constraints.iter().any(tree::has_object);
    program.environment.input_search == InputSearch::On
        && !analysis.module.has_unread_declarations
        && program.context(id).driver.is_none()
        && (is_loose(analysis) || callees.any(|callee| has_objects || is_loose(callee)))
}
