//! Applies candidates in memory and analyses the result.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use tflint_check::{Finding, Group, secrets_in};
use tflint_infer::{ModuleId, Ownership, Unit};
use tflint_module::{Call, FileId, Module, ModuleSource, SourceFile};
use tflint_parser::Span;
use tflint_rule_api::{Location, Severity};

use crate::candidate::{Candidate, Splices};
use crate::editable::{EditableFileId, EditableFiles, Holder};
use crate::splice::apply_to_text;

pub(crate) struct FixVerifier<'b, 'a> {
    /// The group whose findings are being fixed, then any other in which the fixes must hold too.
    pub groups: &'b [&'b Group<'a>],
    pub findings: &'b [Finding],
    pub editables: EditableFiles,
    /// Where the errors are that have no repair.
    lasting_errors: BTreeSet<Location>,
}

/// By group, the user's modules that an edit can affect.
pub(crate) type Reach = Vec<Vec<ModuleId>>;

/// How far the effect of an edit is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    /// The modules that hold the edited files.
    Holders,
    /// All that call them, directly or not, but without the style rules, each of which looks at one module.
    Callers,
    Everything,
}

/// The groups as they are after some edits.
pub(crate) struct Edited<'a> {
    pub groups: Vec<Group<'a>>,
    pub splices: Splices,
}

impl<'b, 'a> FixVerifier<'b, 'a> {
    pub fn new(groups: &'b [&'b Group<'a>], findings: &'b [Finding]) -> Self {
        let lasting = findings
            .iter()
            .filter(|it| it.severity == Severity::Error && it.draft.repairs.is_empty());
        let lasting_errors = lasting.map(|it| it.draft.location).collect();
        FixVerifier {
            groups,
            findings,
            editables: EditableFiles::new(groups, findings),
            lasting_errors,
        }
    }

    pub fn holds_lasting_error(&self, location: Location) -> bool {
        let (span, at) = (location.place.span, |start| {
            Holder::of(0, location).at(Span { start, end: start })
        });
        self.lasting_errors
            .range(at(span.start)..at(span.end))
            .any(|it| it.place.span.end <= span.end && it.place.span != span)
    }

    pub fn finish(&self, splices: &Splices) -> Option<Splices> {
        splices
            .iter()
            .map(|(id, it)| Some((*id, self.editables[*id].finish(it, self.groups[0])?)))
            .collect()
    }

    /// The modules to look at after an edit of these files.
    pub fn reach(
        &self,
        editables: impl IntoIterator<Item = EditableFileId>,
        depth: Depth,
    ) -> Reach {
        let editables: BTreeSet<EditableFileId> = editables.into_iter().collect();
        let mut is_reached: Vec<Vec<bool>> = self
            .groups
            .iter()
            .map(|it| vec![false; it.members.len()])
            .collect();
        for holder in editables
            .into_iter()
            .flat_map(|id| &self.editables[id].holders)
        {
            is_reached[holder.group][holder.module.index()] = true;
        }
        let spread = |(group, mut is_reached): (&&Group, Vec<bool>)| {
            let reaches = |id: &ModuleId| {
                let unit = group.program.unit(*id);
                let (is_holder, is_caller) = (
                    is_reached[id.index()],
                    unit.called_modules().any(|it| is_reached[it.index()]),
                );
                is_reached[id.index()] |= is_caller;
                unit.ownership == Ownership::Local
                    && match depth {
                        Depth::Holders => is_holder,
                        Depth::Callers => is_caller,
                        Depth::Everything => is_holder || is_caller,
                    }
            };
            group.program.ids().filter(reaches).collect()
        };
        self.groups.iter().zip(is_reached).map(spread).collect()
    }

    /// How much is analysed again to look that far.
    pub fn bytes(
        &self,
        editables: impl IntoIterator<Item = EditableFileId>,
        depth: Depth,
    ) -> usize {
        let reach = &self.reach(
            editables,
            if depth == Depth::Callers {
                Depth::Everything
            } else {
                depth
            },
        );
        let modules = self
            .groups
            .iter()
            .zip(reach)
            .flat_map(|(group, ids)| ids.iter().map(|id| group.program.module(*id)));
        modules
            .flat_map(|module| &module.files)
            .map(|file| file.text.len())
            .sum()
    }

    /// `None` if the result does not parse, or cannot be analysed as fully as the original.
    pub fn edit(&self, candidates: &[&Candidate], reach: &Reach) -> Option<Edited<'a>> {
        let mut splices = Splices::new();
        for distinct in candidates
            .iter()
            .map(|it| &it.splices)
            .collect::<BTreeSet<_>>()
        {
            distinct
                .iter()
                .for_each(|(id, own)| splices.entry(*id).or_default().extend_from_slice(own));
        }
        splices
            .values_mut()
            .for_each(|it| it.sort_by_key(|splice| splice.span));
        let splices = self.finish(&splices)?;
        let files = self.parse(&splices)?;
        let groups = reach
            .iter()
            .enumerate()
            .map(|(index, modules)| self.with_files(index, &files, modules))
            .collect::<Option<Vec<_>>>()?;
        // A value that is sensitive only before or only after would stand in the patch.
        let secrets =
            |group: &Group, it: &Holder| secrets_in(&group.program, it.module, it.file).len();
        let changes_secrets =
            |it: &Holder| secrets(&groups[it.group], it) != secrets(self.groups[it.group], it);
        (!files.iter().any(|(holder, _)| changes_secrets(holder)))
            .then_some(Edited { groups, splices })
    }

    fn parse(&self, splices: &Splices) -> Option<Vec<(Holder, Arc<SourceFile>)>> {
        let holders: Vec<_> = splices
            .keys()
            .flat_map(|id| self.editables[*id].holders.iter().map(move |it| (*id, *it)))
            .collect();
        let parse = |(id, holder): (EditableFileId, Holder)| {
            let (editable, old) = (
                &self.editables[id],
                self.groups[holder.group]
                    .program
                    .module(holder.module)
                    .file(holder.file),
            );
            let text = apply_to_text(&old.text, editable.whole(), &splices[&id]);
            let new = SourceFile::new(old.path.clone(), old.kind, old.role, text.into_bytes());
            new.tree.errors.is_empty().then(|| (holder, Arc::new(new)))
        };
        holders.into_par_iter().map(parse).collect()
    }

    fn with_files(
        &self,
        index: usize,
        files: &[(Holder, Arc<SourceFile>)],
        reach: &[ModuleId],
    ) -> Option<Group<'a>> {
        let old = self.groups[index];
        let mut own: Vec<_> = files
            .iter()
            .filter(|(holder, _)| holder.group == index)
            .collect();
        own.sort_by_key(|(holder, _)| holder.module);
        let replace = |files: &[&(Holder, Arc<SourceFile>)]| {
            let id = files[0].0.module;
            let files: Vec<(FileId, Arc<SourceFile>)> = files
                .iter()
                .map(|(holder, it)| (holder.file, it.clone()))
                .collect();
            let module = old.program.module(id).with_replaced_files(&files);
            has_same_callees(old.program.module(id), &module).then(|| {
                (
                    id,
                    Unit {
                        module: Arc::new(module),
                        ..old.program.unit(id).clone()
                    },
                )
            })
        };
        let units: Option<Vec<_>> = own
            .par_chunk_by(|(a, _), (b, _)| a.module == b.module)
            .map(replace)
            .collect();
        let linter = old.linter;
        let environment = old.program.environment.clone();
        let new = Group {
            linter,
            program: old.program.with_units(environment, units?),
            members: old.members.clone(),
        };
        let mut is_needed = vec![false; new.members.len()];
        reach.iter().for_each(|id| is_needed[id.index()] = true);
        for id in new.program.ids().rev() {
            new.program
                .unit(id)
                .called_modules()
                .for_each(|callee| is_needed[callee.index()] |= is_needed[id.index()]);
        }
        let errors =
            new.analyse_where(|id| is_needed[id.index()] && old.program.analysis(id).is_some());
        // Past a limit, a finding may be gone only because nobody looked.
        let is_limited = |group: &Group, id| {
            group
                .program
                .analysis(id)
                .is_none_or(|it| it.gaps.has_hit_limit)
        };
        let is_less_checked = reach
            .iter()
            .any(|id| is_limited(&new, *id) && !is_limited(old, *id));
        (errors.is_empty() && !is_less_checked).then_some(new)
    }
}

/// A module that a repair would bring in has not been read. A remote address is only ever respelt.
fn has_same_callees(old: &Module, new: &Module) -> bool {
    let is_same = |(old, new): (&Call, &Call)| {
        old.source == new.source
            || matches!(
                (&old.source, &new.source),
                (ModuleSource::Remote(_), ModuleSource::Remote(_))
            )
    };
    old.calls.len() == new.calls.len() && old.calls.iter().zip(&new.calls).all(is_same)
}
