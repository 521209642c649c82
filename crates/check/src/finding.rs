//! Runs the rules, and makes one finding of what is one mistake.

use std::path::PathBuf;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use tflint_infer::{ModuleId, Ownership, Problem, Program};
use tflint_load::Interest;
use tflint_report::{RunError, guarded};
use tflint_rule_api::{Check, Context, Draft, LinkedFiles, Location, Rule, Severity};

use crate::data::DataLabel;
use crate::evidence::with_evidence;
use crate::group::Group;

/// A finding names no more callers than this.
const MAX_CALLERS: usize = 8;

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub draft: Draft,
    pub callers: Vec<Location>,
    /// The module whose check gave it.
    pub checked: ModuleId,
    pub(crate) data: Option<DataLabel>,
}

impl Finding {
    /// Set if the finding is shown in a data file, and its own location is the reader.
    pub(crate) fn faulty_data(&self) -> Option<&DataLabel> {
        self.data.as_ref().filter(|data| data.is_at_fault())
    }
}

impl Group<'_> {
    pub(crate) fn context(&self, id: ModuleId) -> Context<'_> {
        let options = self.members[id.index()].settings.options_by_rule();
        Context::new(
            &self.program,
            id,
            options,
            self.linter.settings.working_directory(),
        )
    }

    /// Everything that the rules say of these modules, before ignore comments and configured levels.
    pub fn findings(&self, modules: &[ModuleId]) -> (Vec<Finding>, Vec<RunError>) {
        let check = |id: &ModuleId| {
            guarded(&self.program.module(*id).directory, || {
                self.findings_of(*id)
            })
        };
        let (mut findings, mut errors) = (Vec::new(), Vec::new());
        for result in modules.par_iter().map(check).collect::<Vec<_>>() {
            let (found, failed) = result.unwrap_or_else(|error| (Vec::new(), vec![error]));
            findings.extend(found);
            errors.extend(failed);
        }
        (findings, errors)
    }

    fn findings_of(&self, id: ModuleId) -> (Vec<Finding>, Vec<RunError>) {
        let cx = self.context(id);
        let (mut findings, mut errors) = (Vec::new(), Vec::new());
        for &rule in self.linter.rules {
            let plain = |severity, draft| Finding {
                rule,
                severity,
                draft,
                callers: Vec::new(),
                checked: id,
                data: None,
            };
            match &rule.check {
                Check::Loading(check) => findings.extend(
                    check(&cx)
                        .into_iter()
                        .map(|(it, draft)| plain(Severity::of(it), draft)),
                ),
                Check::Style(style)
                    if self.interest(id) >= Interest::Sharer
                        && self.is_first_unit(id)
                        && cx.module.has_configuration()
                        && self.members[id.index()].settings.may_be_on(rule) =>
                {
                    match (style.run)(&cx) {
                        Ok(drafts) => findings
                            .extend(drafts.into_iter().map(|draft| plain(style.severity, draft))),
                        Err(message) => {
                            errors.push(RunError::new(format!("rule {}: {message}", rule.name)))
                        }
                    }
                }
                _ => {}
            }
        }
        for event in &self.program.findings(id) {
            let at_site = cx.in_module(event.site.module);
            let mut rules = self.linter.rules.iter();
            let worded = rules.find_map(|rule| match (&event.problem, &rule.check) {
                (Problem::Worded(problem), _) => (rule.name == problem.rule)
                    .then(|| (*rule, crate::worded::draft(&at_site, event, problem))),
                (_, Check::Event(word)) => Some((*rule, word(&at_site, event)?)),
                _ => None,
            });
            findings.extend(worded.map(|(rule, draft)| {
                let callers = event.callers.iter().map(|site| cx.at_site(*site)).collect();
                let mut draft = with_evidence(&cx, event, draft);
                let data = self.data_label(id, event, &mut draft);
                in_own_code(
                    &self.program,
                    Finding {
                        rule,
                        severity: Severity::of(event.evidence),
                        draft,
                        callers,
                        checked: id,
                        data,
                    },
                )
            }));
        }
        let findings = findings.into_iter();
        let findings = findings.filter_map(|finding| self.in_written_files(finding));
        (findings.collect(), errors)
    }
}

/// Moves a finding inside someone else's module to the user's argument that causes it.
fn in_own_code(program: &Program, mut finding: Finding) -> Finding {
    let is_own = |location: &Location| program.unit(location.module).ownership == Ownership::Local;
    finding
        .draft
        .repairs
        .retain(|repair| repair.edits.iter().all(|(location, _)| is_own(location)));
    if !is_own(&finding.draft.location)
        && let Some(first) = finding.callers.iter().position(is_own)
    {
        let inner = std::mem::replace(&mut finding.draft.location, finding.callers[first]);
        let label = std::mem::replace(
            &mut finding.draft.label,
            "this argument causes it".to_owned(),
        );
        let location = finding.draft.location;
        finding.draft.related.retain(|(it, _)| *it != location);
        finding.draft.related.insert(
            0,
            (
                inner,
                if label.is_empty() {
                    "in the called module".to_owned()
                } else {
                    label
                },
            ),
        );
        finding.callers.drain(..=first);
        // The rule's advice is about the code that fails, which is not the user's to edit.
        if finding.faulty_data().is_none() {
            finding.draft.help = Some("change this argument to suit the module".to_owned());
        }
    }
    finding
}

/// Keeps one finding for a rule at a place: the gravest, with the callers of all.
pub(crate) fn merge(group: &Group, mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    let mut merged: Vec<Finding> = Vec::new();
    let mut places = FxHashMap::default();
    let mut real_paths = FxHashMap::default();
    for finding in findings {
        let location = finding.draft.location;
        let path = match &finding.draft.file_name {
            Some(name) => group.program.module(location.module).directory.join(name),
            None => real_paths
                .entry((location.module, location.place.file))
                .or_insert_with(|| group.real_path(location))
                .clone(),
        };
        // A block's header can have several things missing from it, and a style rule several things to say.
        let is_plain = !matches!(finding.rule.check, Check::Event(_))
            || finding.callers.is_empty() && finding.draft.label.is_empty();
        let detail = is_plain.then(|| finding.draft.message.clone());
        let entry = finding
            .faulty_data()
            .map(|data| (data.path.clone(), data.span));
        let index = *places
            .entry((path, location.place.span, finding.rule.name, detail, entry))
            .or_insert(merged.len());
        match merged.get_mut(index) {
            None => merged.push(finding),
            Some(first) => {
                if first.severity == finding.severity && !first.callers.is_empty() {
                    let new: Vec<Location> = finding
                        .callers
                        .into_iter()
                        .filter(|it| !first.callers.contains(it))
                        .collect();
                    first.callers.extend(new);
                    first.callers.truncate(MAX_CALLERS);
                }
            }
        }
    }
    without_superseded(group, merged)
}

/// In a file that is linked into several modules, some findings count only if all of them agree.
pub(crate) fn drop_unless_in_every_module(group: &Group, findings: &mut Vec<Finding>) {
    let key = |finding: &Finding| {
        let style = finding.rule.style()?;
        let location = finding.draft.location;
        let needs_all =
            style.linked_files == LinkedFiles::InEveryModule && finding.draft.file_name.is_none();
        needs_all.then(|| {
            (
                group.real_path(location),
                location.place.span,
                finding.rule.name,
            )
        })
    };
    let keys: Vec<_> = findings.iter().map(key).collect();
    let mut agreeing: FxHashMap<_, FxHashSet<ModuleId>> = FxHashMap::default();
    for (key, finding) in keys.iter().zip(&*findings) {
        if let Some(key) = key {
            agreeing.entry(key).or_default().insert(finding.checked);
        }
    }
    if agreeing.is_empty() {
        return;
    }
    let holders = modules_by_file(group);
    let mut keys = keys.iter();
    findings.retain(|_| match keys.next() {
        Some(Some(key)) => agreeing[key].len() >= holders.get(&key.0).copied().unwrap_or(1),
        _ => true,
    });
}

/// Where a style rule and a type rule point at the same thing, the type rule knows more.
fn without_superseded(group: &Group, mut findings: Vec<Finding>) -> Vec<Finding> {
    let superseding = |finding: &Finding| {
        finding
            .rule
            .style()
            .map_or(&[][..], |style| style.superseded_by)
    };
    let names: FxHashSet<&str> = findings.iter().flat_map(superseding).copied().collect();
    let mut typed: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for Finding { rule, draft, .. } in findings
        .iter()
        .filter(|finding| names.contains(finding.rule.name))
    {
        typed
            .entry((rule.name, group.real_path(draft.location)))
            .or_default()
            .push(draft.location.place.span);
    }
    findings.retain(|finding| {
        let location = finding.draft.location;
        let spans = superseding(finding)
            .iter()
            .filter_map(|name| typed.get(&(*name, group.real_path(location))));
        !spans
            .flatten()
            .any(|it| it.start < location.place.span.end && location.place.span.start < it.end)
    });
    findings
}

/// How many of the group's own modules hold each file, through links or directly.
fn modules_by_file(group: &Group) -> FxHashMap<PathBuf, usize> {
    let mut counts = FxHashMap::default();
    for id in group.program.ids() {
        if group.program.unit(id).ownership == Ownership::Local && group.is_first_unit(id) {
            for file in &group.program.module(id).files {
                let real = group.linter.files.resolve(&file.path);
                *counts
                    .entry(real.unwrap_or_else(|| file.path.clone()))
                    .or_default() += 1;
            }
        }
    }
    counts
}
