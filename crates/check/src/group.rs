//! Modules that are loaded together, from analysis to report.

use std::path::{Path, PathBuf};

use tflint_infer::{ModuleId, Ownership, Program};
use tflint_load::{Interest, Member};
use tflint_module::Problem;
use tflint_parser::Span;
use tflint_report::{Report, RunError, Summary, guarded};
use tflint_rule_api::Location;
use tflint_settings::Level;

use crate::finding::{Finding, drop_unless_in_every_module, merge};
use crate::linter::{FixSearch, Linter};
use crate::publish::Publisher;
use crate::schedule::{self, Stage};
use crate::shown::Shown;

pub struct Group<'a> {
    pub linter: &'a Linter<'a>,
    pub program: Program<'a>,
    /// By module.
    pub members: Vec<Member>,
}

impl Group<'_> {
    /// The first unit of a directory.
    pub fn find(&self, directory: &Path) -> Option<ModuleId> {
        let own = self
            .program
            .ids()
            .filter(|id| self.program.module(*id).directory == directory);
        own.min_by_key(|id| self.program.unit(*id).ownership != Ownership::Local)
    }

    /// Analyses each module that is not yet, after those that it calls.
    pub fn analyse(&self) -> Vec<RunError> {
        self.analyse_where(|_| true)
    }

    /// Asks of each module just before each of its stages. Once `is_wanted` refuses one, it must refuse its callers too.
    pub fn analyse_where(&self, is_wanted: impl Fn(ModuleId) -> bool + Sync) -> Vec<RunError> {
        let is_due = |id: ModuleId| {
            self.members[id.index()].is_needed && self.program.analysis(id).is_none()
        };
        let analyse = |id: ModuleId, stage: Stage| {
            let directory = &self.program.module(id).directory;
            let work = || self.analyse_stage(id, stage);
            is_wanted(id).then(|| guarded(directory, work))?.err()
        };
        schedule::run(&self.program, is_due, analyse)
    }

    fn analyse_stage(&self, id: ModuleId, stage: Stage) {
        match stage {
            Stage::Evaluation => self.program.evaluate(id),
            // What has failed is not tried again.
            Stage::Search if !self.program.is_evaluated(id) => {}
            Stage::Search => {
                self.program.analyse(id);
                if self.is_checked(id) {
                    self.program.analyse_uses(id);
                }
            }
        }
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
        drop_unless_in_every_module(self, &mut findings);
        crate::suppress::apply(self, &mut findings);
        let shown = Shown::new(self);
        findings.retain(|finding| shown.includes(finding));
        let findings = findings
            .into_iter()
            .filter_map(|finding| self.with_configured_level(finding));
        (merge(self, findings.collect()), errors)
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

    /// What does not depend on the root is done for one unit of a directory.
    pub fn is_first_unit(&self, id: ModuleId) -> bool {
        self.program.context(id).first_unit == id
    }

    pub fn is_checked(&self, id: ModuleId) -> bool {
        self.program.unit(id).ownership == Ownership::Local
            && self.members[id.index()].is_involved()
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
        // What lies behind a link that was not followed is not ours to name.
        let is_unread = |problem: &Problem| matches!(problem, Problem::Unread { place, .. } if place.file == location.place.file);
        let module = self.program.module(location.module);
        if location.place.span == Span::default() && module.problems.iter().any(is_unread) {
            return path;
        }
        path.is_absolute()
            .then(|| self.linter.files.resolve(&path))
            .flatten()
            .unwrap_or(path)
    }

    /// TFLint's users have comments and baselines for its rule, which does not read tfvars.
    fn is_left_to_style_rule(&self, finding: &Finding) -> bool {
        if finding.rule.name != "duplicate_key" {
            return false;
        }
        let location = finding.draft.location;
        let file = self
            .program
            .module(location.module)
            .file(location.place.file);
        let settings = &self.members[finding.checked.index()].settings;
        let mut rules = self.linter.rules.iter();
        let style_rule = rules.find(|rule| rule.name == "terraform_map_duplicate_keys");
        file.role.is_configuration()
            && style_rule.is_some_and(|rule| settings.level(rule, &file.path) != Level::Off)
    }

    pub fn with_configured_level(&self, mut finding: Finding) -> Option<Finding> {
        if self.is_left_to_style_rule(&finding) {
            return None;
        }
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
        let mut summary = Summary {
            coverage: self.coverage(),
            ..Summary::default()
        };
        let mut counted = rustc_hash::FxHashSet::default();
        for id in self
            .program
            .ids()
            .filter(|id| self.interest(*id) == Interest::Asked && self.is_first_unit(*id))
        {
            let module = self.program.module(id);
            summary.modules += usize::from(module.has_configuration());
            summary.files += module
                .files
                .iter()
                .filter(|file| file.path.is_absolute() && counted.insert(file.path.as_os_str()))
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
