//! Guesses which edit caused a new finding. A wrong guess costs a fix, and never lets a bad one through.

use rustc_hash::{FxHashMap, FxHashSet};
use tflint_check::{Finding, Group};
use tflint_infer::{Callee, ModuleId};
use tflint_parser::Span;
use tflint_rule_api::Location;

use crate::candidate::{Candidate, Kind, is_about_style};
use crate::editable::EditableFileId;
use crate::verifier::FixVerifier;

/// Candidates by a name in one module of one group.
type ByName<'c> = FxHashMap<(usize, ModuleId, &'c str), Vec<&'c Candidate>>;

pub(crate) struct Suspects<'c> {
    all: &'c [&'c Candidate],
    /// Those that remove the declaration of the name.
    undeclaring: ByName<'c>,
    /// Those that take away a mention of it.
    unmentioning: ByName<'c>,
}

impl<'c> Suspects<'c> {
    pub fn new(verifier: &'c FixVerifier, all: &'c [&'c Candidate]) -> Self {
        let (mut undeclaring, mut unmentioning) = (ByName::default(), ByName::default());
        for &candidate in all {
            let reported = text_at(
                verifier.groups[0],
                verifier.findings[candidate.finding].draft.location,
            );
            let declared = names(reported)
                .next_back()
                .filter(|_| candidate.kind == Kind::Removal);
            for (id, splices) in &candidate.splices {
                let editable = &verifier.editables[*id];
                let kept: FxHashSet<&str> = splices.iter().flat_map(|it| names(&it.text)).collect();
                let old = splices
                    .iter()
                    .flat_map(|it| names(&editable.source.text[it.span.range()]));
                let lost: FxHashSet<&str> = old.filter(|name| !kept.contains(name)).collect();
                for holder in &editable.holders {
                    let key = |name| (holder.group, holder.module, name);
                    declared
                        .into_iter()
                        .for_each(|name| undeclaring.entry(key(name)).or_default().push(candidate));
                    lost.iter().for_each(|name| {
                        unmentioning.entry(key(name)).or_default().push(candidate)
                    });
                }
            }
        }
        Suspects {
            all,
            undeclaring,
            unmentioning,
        }
    }

    /// The finding is one of the edited `group`, and `places` are those that it points at, in the old text.
    pub fn of(
        &self,
        (index, group): (usize, &'c Group),
        finding: &Finding,
        places: impl Iterator<Item = (EditableFileId, Span)> + Clone,
    ) -> Vec<&'c Candidate> {
        let location = finding.draft.location;
        let by_name = match is_about_style(finding) {
            true => names(text_at(group, location))
                .next_back()
                .and_then(|it| self.unmentioning.get(&(index, location.module, it))),
            false => self.removing_what_it_names((index, group), finding),
        };
        let editing = |(id, span): (EditableFileId, Span)| -> Vec<&Candidate> {
            let meets = |(own, claim): (EditableFileId, Span)| {
                own == id && claim.start < span.end && span.start < claim.end
            };
            self.all
                .iter()
                .copied()
                .filter(|it| it.claims().any(meets))
                .collect()
        };
        let editing_nearby = |(id, _): (EditableFileId, Span)| -> Vec<&Candidate> {
            self.all
                .iter()
                .copied()
                .filter(|it| it.splices.contains_key(&id))
                .collect()
        };
        // Failing all else it is one of those in the same file. Alone there, it must be tried before it is blamed.
        let is_several =
            |found: &Vec<&Candidate>| found.iter().any(|it| it.splices != found[0].splices);
        let by_place = || places.clone().map(editing).find(|found| !found.is_empty());
        let by_file = || places.clone().map(editing_nearby).find(is_several);
        by_name
            .cloned()
            .or_else(by_place)
            .or_else(by_file)
            .unwrap_or_default()
    }

    /// A declaration may look unused only because its one use is misspelt. Then the correction wins.
    pub fn removing_what_it_names(
        &self,
        (index, group): (usize, &'c Group),
        finding: &Finding,
    ) -> Option<&Vec<&'c Candidate>> {
        let location = finding.draft.location;
        let modules = [Some(location.module), callee_at(group, location)];
        let names = names(text_at(group, location)).filter(|_| !is_about_style(finding));
        let mut keys = names.flat_map(|name| {
            modules
                .into_iter()
                .flatten()
                .map(move |it| (index, it, name))
        });
        keys.find_map(|key| self.undeclaring.get(&key))
    }
}

fn text_at<'g>(group: &'g Group, location: Location) -> &'g str {
    let file = group
        .program
        .module(location.module)
        .files
        .get(location.place.file.0 as usize);
    file.and_then(|it| it.text.get(location.place.span.range()))
        .unwrap_or_default()
}

fn names(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && !"_-".contains(it))
        .filter(|name| !name.is_empty())
}

/// What the `module` block around a location calls.
fn callee_at(group: &Group, location: Location) -> Option<ModuleId> {
    let (unit, place) = (group.program.unit(location.module), location.place);
    let blocks = unit.module.calls.iter().map(|call| &call.declaration);
    blocks
        .zip(&unit.callees)
        .find_map(|(it, callee)| match callee {
            Callee::Module(id) if it.file == place.file && it.block.span.contains(place.span) => {
                Some(*id)
            }
            _ => None,
        })
}
