//! One bad input is one mistake, however many places fail for it.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::mem::{Discriminant, discriminant};

use rustc_hash::FxHashMap;
use tflint_types::Marks;

use crate::event::Event;
use crate::graph::NodeId;
use crate::problem::{Cause, Problem};
use crate::program::Program;
use crate::site::{ModuleId, Site};

/// Events with the same key and the same evidence are one finding.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct RepeatKey {
    /// Where the bad inputs are written or declared.
    inputs: Vec<Site>,
    user: Option<NodeId>,
    problem: Discriminant<Problem>,
}

impl RepeatKey {
    /// `declaration` is the local, output, call or resource that holds the event.
    pub fn of(event: &Event, declaration: NodeId) -> Option<RepeatKey> {
        if !event.evidence.is_failure() || !event.problem.hangs_on_value() {
            return None;
        }
        let null = event.problem.culprit().filter(|culprit| culprit.is_null());
        let is_omitted = null.is_some_and(|null| null.marks.contains(Marks::OMITTED));
        // A default is mended in one place, but each user of an optional attribute needs its own
        // guard.
        let (inputs, user) = match null.and_then(|null| Site::of_origin(null.origin)) {
            Some(source) => (vec![source], is_omitted.then_some(declaration)),
            None if event.inputs.is_empty() => return None,
            None => (event.inputs.iter().map(|input| input.site).collect(), None),
        };
        Some(RepeatKey {
            inputs,
            user,
            problem: discriminant(&event.problem),
        })
    }
}

impl RepeatKey {
    /// An unknown that is handed to a module is one mistake, however many blocks there need it.
    fn of_unknown(event: &Event) -> Option<RepeatKey> {
        let Problem::UnknownAtPlan { value, .. } = &event.problem else {
            return None;
        };
        let source = Site::of_origin(value.unknown_part()?.provenance.source)?;
        (!event.callers.is_empty()).then(|| RepeatKey {
            inputs: vec![source],
            user: None,
            problem: discriminant(&event.problem),
        })
    }

    /// Changes that one reader sees are mended together, there or at their source.
    fn of_loss(event: &Event) -> Option<RepeatKey> {
        let reader = event.observer?.site;
        let is_conditional = matches!(
            event.problem,
            Problem::Loss {
                cause: Cause::Conditional(_),
                ..
            }
        );
        is_conditional.then(|| RepeatKey {
            inputs: vec![reader],
            user: None,
            problem: discriminant(&event.problem),
        })
    }
}

impl Program<'_> {
    /// The events of a module with their final evidence, and with repeats merged.
    pub fn findings(&self, id: ModuleId) -> Vec<Cow<'_, Event>> {
        let Some(analysis) = self.analysis(id) else {
            return Vec::new();
        };
        let mut findings: Vec<Cow<Event>> = Vec::new();
        let mut firsts = FxHashMap::default();
        let misuses = self
            .demands(id)
            .into_iter()
            .flat_map(|demands| &demands.events);
        let events = analysis.events.iter().chain(misuses);
        for event in events.filter(|event| self.applies(id, event)) {
            let evidence = self.evidence(id, event);
            let key = match analysis.repeat_keys.get(&event.key()) {
                Some(key) => Some(Cow::Borrowed(key)),
                None => RepeatKey::of_loss(event)
                    .or_else(|| RepeatKey::of_unknown(event))
                    .map(Cow::Owned),
            };
            if let Some(key) = key {
                match firsts.entry((key, evidence)) {
                    Entry::Occupied(first) => {
                        let first: &mut Cow<Event> = &mut findings[*first.get()];
                        first.to_mut().repeats.push(event.site);
                        continue;
                    }
                    Entry::Vacant(entry) => _ = entry.insert(findings.len()),
                }
            }
            let mut finding = Cow::Borrowed(event);
            if evidence != event.evidence {
                finding.to_mut().evidence = evidence;
            }
            findings.push(finding);
        }
        findings
    }
}
