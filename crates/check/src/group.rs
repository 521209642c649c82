//! Modules that are loaded together, from analysis to report.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tflint_infer::{Callee, ModuleId, Ownership, Program};
use tflint_load::{Interest, Member};
use tflint_module::FileRole;
use tflint_report::{Report, RunError, Summary, guarded};
use tflint_rule_api::Location;
use tflint_settings::Level;

use crate::finding::{Finding, merge};
use crate::linter::{FixSearch, Linter};
use crate::publish::Publisher;

pub struct Group<'a> {
    pub linter: &'a Linter<'a>,
    pub program: Program<'a>,
    /// By module.
    pub members: Vec<Member>,
}

impl Group<'_> {
    pub fn find(&self, directory: &Path) -> Option<ModuleId> {
        self.program
            .ids()
            .find(|id| self.program.module(*id).directory == directory)
    }

    /// Analyses each module that is not yet, after those that it calls.
    pub fn analyse(&self) -> Vec<RunError> {
        self.analyse_where(|_| true)
    }

    /// Asks of each module just before its turn. Once `is_wanted` refuses one, it must refuse its callers too.
    pub fn analyse_where(&self, is_wanted: impl Fn(ModuleId) -> bool + Sync) -> Vec<RunError> {
        let mut heights: Vec<usize> = Vec::new();
        let mut levels: Vec<Vec<ModuleId>> = Vec::new();
        for id in self.program.ids() {
            let height = self
                .program
                .unit(id)
                .called_modules()
                .map(|it| heights[it.index()] + 1)
                .max()
                .unwrap_or(0);
            heights.push(height);
            levels.resize_with(levels.len().max(height + 1), Vec::new);
            levels[height].extend(self.program.analysis(id).is_none().then_some(id));
        }
        let analyse = |id: &ModuleId| {
            guarded(&self.program.module(*id).directory, || {
                _ = self.program.analyse(*id)
            })
            .err()
        };
        levels
            .iter()
            .flat_map(|level| {
                level
                    .par_iter()
                    .with_max_len(1)
                    .filter(|id| is_wanted(**id))
                    .filter_map(analyse)
                    .collect::<Vec<_>>()
            })
            .collect()
    }

    pub fn report(&self, fixes: FixSearch) -> Report {
        let checked: Vec<ModuleId> = self
            .program
            .ids()
            .filter(|id| self.is_checked(*id))
            .collect();
        self.report_on(&checked, fixes, |_| true)
    }

    /// What checking these modules finds, narrowed to the findings at wanted locations.
    pub fn report_on(
        &self,
        checked: &[ModuleId],
        fixes: FixSearch,
        is_wanted: impl Fn(Location) -> bool,
    ) -> Report {
        let (mut findings, errors) = self.shown_findings(checked);
        findings.retain(|finding| is_wanted(finding.draft.location));
        match fixes {
            FixSearch::Verified => (self.linter.verify_fixes)(self, &mut findings),
            FixSearch::Skipped => findings
                .iter_mut()
                .for_each(|finding| finding.draft.repairs.clear()),
        }
        self.publish(findings, errors)
    }

    /// What the user is told of these modules, with repairs that are not yet verified.
    pub fn shown_findings(&self, checked: &[ModuleId]) -> (Vec<Finding>, Vec<RunError>) {
        let (mut findings, errors) = self.findings(checked);
        findings.retain(|finding| self.is_shown(finding));
        crate::suppress::apply(self, &mut findings);
        (
            merge(
                self,
                findings
                    .into_iter()
                    .filter_map(|finding| self.with_configured_level(finding))
                    .collect(),
            ),
            errors,
        )
    }

    /// The diagnostics are in the order of the findings.
    pub fn publish(&self, findings: Vec<Finding>, errors: Vec<RunError>) -> Report {
        let mut publisher = Publisher::new(self);
        Report {
            diagnostics: findings
                .into_iter()
                .map(|it| publisher.publish(it))
                .collect(),
            errors,
            summary: self.summary(),
        }
    }

    pub fn interest(&self, id: ModuleId) -> Interest {
        self.members[id.index()].interest
    }

    pub fn is_checked(&self, id: ModuleId) -> bool {
        self.program.unit(id).ownership == Ownership::Local
    }

    /// The file of a location, as the module names it.
    pub fn path(&self, location: Location) -> PathBuf {
        let module = self.program.module(location.module);
        module
            .files
            .get(location.place.file.0 as usize)
            .map_or_else(|| module.directory.clone(), |file| file.path.clone())
    }

    /// The file of a location, with links resolved.
    pub fn real_path(&self, location: Location) -> PathBuf {
        let path = self.path(location);
        path.is_absolute()
            .then(|| self.linter.files.resolve(&path))
            .flatten()
            .unwrap_or(path)
    }

    /// A finding is shown if it, or an argument that causes it, lies in a module that was asked for.
    fn is_shown(&self, finding: &Finding) -> bool {
        let is_asked = |it: &Location| {
            self.interest(it.module) == Interest::Asked
                && !self.linter.settings.is_excluded(&self.path(*it))
        };
        let mut own = finding.callers.iter().chain([&finding.draft.location]);
        own.any(is_asked)
            || (self.interest(finding.checked) == Interest::Caller
                && self.involves_asked_module(finding))
    }

    fn involves_asked_module(&self, finding: &Finding) -> bool {
        let (id, unit) = (finding.checked, self.program.unit(finding.checked));
        let is_asked = |index: usize| matches!(unit.callees[index], Callee::Module(it) if self.interest(it) == Interest::Asked);
        let mut own = finding
            .callers
            .iter()
            .chain([&finding.draft.location])
            .filter(|it| it.module == id);
        let is_in_linked_file = |it: &Location| {
            self.find(self.real_path(*it).parent().unwrap_or(Path::new("")))
                .is_some_and(|it| self.interest(it) == Interest::Asked)
        };
        finding.rule.style().is_none()
            && own.any(|it| {
                !self.linter.settings.is_excluded(&self.path(*it))
                    && (is_in_linked_file(it)
                        || self
                            .program
                            .calls_behind(id, it.place)
                            .into_iter()
                            .any(is_asked))
            })
    }

    pub fn with_configured_level(&self, mut finding: Finding) -> Option<Finding> {
        match self.members[finding.checked.index()]
            .settings
            .level(finding.rule, &self.path(finding.draft.location))
        {
            Level::Off => return None,
            Level::On => {}
            Level::Is(severity) => finding.severity = severity,
        }
        Some(finding)
    }

    fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        for id in self
            .program
            .ids()
            .filter(|id| self.interest(*id) == Interest::Asked)
        {
            let module = self.program.module(id);
            summary.modules += usize::from(module.has_configuration());
            summary.files += module
                .files
                .iter()
                .filter(|file| file.role != FileRole::Values || file.path.is_absolute())
                .count();
            let Some(gaps) = self.program.analysis(id).map(|analysis| &analysis.gaps) else {
                continue;
            };
            summary.unchecked_calls += gaps.unavailable_calls;
            summary
                .unchecked_providers
                .extend(gaps.providers.iter().map(|it| it.to_string()));
            summary
                .limited_modules
                .extend(gaps.has_hit_limit.then(|| module.directory.clone()));
        }
        summary
    }
}
