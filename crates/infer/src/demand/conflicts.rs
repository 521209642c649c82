//! Two uses of an untyped variable that no value can satisfy.

use smallvec::SmallVec;
use tflint_types::{Class, Path, Step, Type};

use super::misuse::{Misuse, Use};
use super::tree::{Demand, Need, Reach};
use crate::analysis::Analysis;
use crate::event::{Circumstance, Event, Evidence};
use crate::problem::{Problem, VariableRef, type_at};
use crate::site::Site;

pub(super) fn find(
    analysis: &Analysis,
    variable: &VariableRef,
    constraint: &Type,
    demand: &Demand,
) -> Vec<Event> {
    let mut events = Vec::new();
    if !constraint.has_dynamic() {
        return events;
    }
    let mut pending = vec![(Path::default(), demand)];
    while let Some((path, demand)) = pending.pop() {
        let is_untyped = || matches!(type_at(constraint, &path), Type::Dynamic);
        if let Some(needs) = conflict_in(demand, variable).filter(|_| is_untyped()) {
            // Some value that the evaluator tried has already failed at one of them.
            let is_reported =
                |need: &&Need| analysis.events.iter().any(|event| event.site == need.site);
            if !needs.iter().any(is_reported) {
                events.push(event(analysis, variable, path, needs));
            }
            continue;
        }
        let attributes = demand
            .attributes
            .iter()
            .map(|(name, part)| (Step::Key(name.clone()), &**part));
        for (step, part) in
            attributes.chain(demand.element.as_deref().map(|part| (Step::Each, part)))
        {
            if part.has_parts() || part.needs.len() > 1 {
                let mut deeper = path.clone();
                deeper.0.push(step);
                pending.push((deeper, part));
            }
        }
    }
    events
}

/// A value whose type is tested somewhere may have several on purpose, so then both uses must be sure.
fn conflict_in<'u>(demand: &'u Demand, variable: &VariableRef) -> Option<[&'u Need; 2]> {
    let is_probed = demand.needs.iter().any(|need| need.reach >= Reach::Merged);
    let weakest = if is_probed {
        Reach::Sure
    } else {
        Reach::Repeated
    };
    let needs: SmallVec<[&Need; 4]> = demand
        .needs
        .iter()
        .filter(|need| need.reach <= weakest)
        .collect();
    for (index, first) in needs.iter().enumerate() {
        for second in &needs[index + 1..] {
            let is_in_one_callee =
                first.site.module == second.site.module && first.site.module != variable.module;
            if !first.form.overlaps(&second.form) && !is_in_one_callee {
                let mut pair = [*first, *second];
                pair.sort_by_key(|need| (need.site.module == variable.module, need.site));
                return Some(pair);
            }
        }
    }
    None
}

fn event(analysis: &Analysis, variable: &VariableRef, path: Path, needs: [&Need; 2]) -> Event {
    let circumstance = if needs.iter().any(|need| need.reach != Reach::Sure) {
        Circumstance::Reached
    } else if path.0.contains(&Step::Each) {
        Circumstance::NotEmpty
    } else {
        Circumstance::NotNull
    };
    let declaration = Site {
        module: variable.module,
        anchor: analysis.module.variables[variable.index]
            .declaration
            .header()
            .into(),
    };
    let own = Some(needs[1].site).filter(|site| site.module == variable.module);
    let uses = needs.map(|need| {
        let classes = [Class::String, Class::Sequence, Class::Mapping].into_iter();
        Use {
            site: need.site,
            classes: classes.filter(|class| need.form.admits(*class)).collect(),
        }
    });
    let misuse = Misuse::ConflictingUses {
        variable: variable.clone(),
        path,
        uses: Box::new(uses),
    };
    Event::new(
        own.unwrap_or(declaration),
        Problem::Misuse(misuse),
        Evidence::FailsSometimes(circumstance),
    )
}
