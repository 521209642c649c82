//! `tflint-ignore` comments.

mod comments;
mod unused;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use tflint_infer::{Evidence, ModuleId, Ownership};
use tflint_module::{FileId, Place, SourceFile};
use tflint_parser::Span;
use tflint_rule_api::{Check, Location, Severity};

use crate::finding::Finding;
use crate::group::Group;
use comments::{Ignore, Reach, ignores_in, ignores_in_data};

const ALL_RULES: &str = "all";

/// A file with ignore comments, as one module holds it.
struct IgnoringFile<'a> {
    module: ModuleId,
    id: FileId,
    source: &'a SourceFile,
    real_path: PathBuf,
    ignores: Vec<Ignore<'a>>,
    /// The indexes of the ignores that reach the whole file, and of those that reach lines.
    for_file: Vec<usize>,
    for_lines: Vec<usize>,
    is_used: Vec<bool>,
    /// The declarations that a module which was not read may bear on. Sorted.
    using_unread_calls: OnceCell<Vec<Span>>,
}

struct Suppressor<'a> {
    group: &'a Group<'a>,
    files: BTreeMap<(ModuleId, FileId), IgnoringFile<'a>>,
}

/// Drops the findings that a comment hides, and adds one for each comment that hides nothing.
pub(crate) fn apply(group: &Group, findings: &mut Vec<Finding>) {
    apply_in(group, group.program.ids(), findings);
}

/// The same, with the comments of these modules alone.
pub fn apply_in(
    group: &Group,
    modules: impl Iterator<Item = ModuleId>,
    findings: &mut Vec<Finding>,
) {
    let mut suppressor = Suppressor::new(group, modules);
    findings.retain(|finding| !is_ignored_in_data(group, finding));
    if !suppressor.files.is_empty() {
        findings.retain(|finding| !suppressor.hides(finding));
        findings.extend(
            suppressor
                .unused()
                .into_iter()
                .filter(|finding| !suppressor.hides(finding)),
        );
    }
}

fn is_ignored_in_data(group: &Group, finding: &Finding) -> bool {
    let Some(data) = finding.faulty_data() else {
        return false;
    };
    let hides = |ignore: &Ignore| {
        [finding.rule.name, ALL_RULES].contains(&ignore.name) && ignore.covers(data.span.start)
    };
    let settings = &group.members[finding.checked.index()].settings;
    settings.is_ignorable(finding.rule) && ignores_in_data(&data.place.text).iter().any(hides)
}

impl<'a> Suppressor<'a> {
    fn new(group: &'a Group<'a>, modules: impl Iterator<Item = ModuleId>) -> Self {
        let own = modules.filter(|id| group.program.unit(*id).ownership == Ownership::Local);
        let files = own.flat_map(|module| {
            group
                .program
                .module(module)
                .file_ids()
                .map(move |id| (module, id))
        });
        Suppressor {
            group,
            files: files
                .filter_map(|(module, id)| {
                    Some(((module, id), IgnoringFile::read(group, module, id)?))
                })
                .collect(),
        }
    }

    /// Marks every comment that names the finding as used, even if its rule cannot be ignored.
    fn hides(&mut self, finding: &Finding) -> bool {
        let mut is_hidden = false;
        for location in self.place_of(finding).iter().chain(&finding.callers) {
            if let Some(file) = self.files.get_mut(&(location.module, location.place.file)) {
                is_hidden |= file.hides(finding.rule.name, location.place.span.start);
            }
        }
        let settings = &self.group.members[finding.checked.index()].settings;
        is_hidden && settings.is_ignorable(finding.rule)
    }

    /// Where the user sees the finding, unless that is in a file that does not exist.
    fn place_of(&self, finding: &Finding) -> Option<Location> {
        let location = finding.draft.location;
        let Some(name) = &finding.draft.file_name else {
            return Some(location);
        };
        let module = self.group.program.module(location.module);
        let file = module
            .file_ids()
            .find(|id| module.file(*id).path.ends_with(name))?;
        Some(Location {
            place: Place {
                file,
                span: Span::default(),
            },
            ..location
        })
    }

    /// A name in a linked file counts only if every module that holds the file has no use for it.
    fn unused(&self) -> Vec<Finding> {
        let Some(&rule) = self
            .group
            .linter
            .rules
            .iter()
            .find(|it| matches!(it.check, Check::UnusedIgnore))
        else {
            return Vec::new();
        };
        let mut holders: FxHashMap<&Path, Vec<&IgnoringFile>> = FxHashMap::default();
        self.files
            .values()
            .for_each(|file| holders.entry(&file.real_path).or_default().push(file));
        let complaint = |file: &IgnoringFile, index: usize| {
            unused::complaint(
                self.group,
                file,
                file.ignores.get(index).filter(|_| !file.is_used[index])?,
            )
        };
        let mut findings = Vec::new();
        for file in self.files.values() {
            let Some((_, others)) = holders[&*file.real_path]
                .split_first()
                .filter(|(first, _)| std::ptr::eq(**first, file))
            else {
                continue;
            };
            for index in (0..file.ignores.len())
                .filter(|index| others.iter().all(|it| complaint(it, *index).is_some()))
            {
                let severity = Severity::of(Evidence::MayBeIntended);
                findings.extend(complaint(file, index).map(|draft| Finding {
                    rule,
                    severity,
                    draft,
                    callers: Vec::new(),
                    checked: file.module,
                    data: None,
                }));
            }
        }
        findings
    }
}

impl<'a> IgnoringFile<'a> {
    fn read(group: &'a Group<'a>, module: ModuleId, id: FileId) -> Option<Self> {
        let source = group.program.module(module).file(id);
        let ignores = Some(ignores_in(source)).filter(|it| !it.is_empty())?;
        let effective = (0..ignores.len()).filter(|index| ignores[*index].reach.is_ok());
        let (for_file, for_lines) =
            effective.partition(|index| ignores[*index].reach == Ok(Reach::File));
        let real_path = group.real_path(Location {
            module,
            place: Place {
                file: id,
                span: Span::default(),
            },
        });
        Some(IgnoringFile {
            module,
            id,
            source,
            real_path,
            for_file,
            for_lines,
            using_unread_calls: OnceCell::new(),
            is_used: vec![false; ignores.len()],
            ignores,
        })
    }

    fn hides(&mut self, rule: &str, offset: u32) -> bool {
        let ignores = &self.ignores;
        let first = self.for_lines.partition_point(
            |index| matches!(ignores[*index].reach, Ok(Reach::Lines(lines)) if lines.end < offset),
        );
        let nearby = self.for_lines[first..]
            .iter()
            .take_while(|index| ignores[**index].covers(offset));
        let mut is_hidden = false;
        for &index in self
            .for_file
            .iter()
            .chain(nearby)
            .filter(|index| [rule, ALL_RULES].contains(&ignores[**index].name))
        {
            (self.is_used[index], is_hidden) = (true, true);
        }
        is_hidden
    }
}
