//! A whole run: select, load, analyse, word and filter, on all cores.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use tflint_cache::Needs;
use tflint_check::{FixSearch, Group, Linter, Request};
use tflint_infer::Reuse;
use tflint_load::Batch;
use tflint_module::Files;
use tflint_report::{Report, RunError, guarded};
use tflint_rule_api::Rule;
use tflint_settings::Settings;
use tflint_walk::Recursion;

/// The stack that every thread which checks needs, rayon's included. Expressions nest, and calls nest them again.
pub const STACK_BYTES: usize = 64 << 20;

pub struct Checker<'a> {
    linter: Linter<'a>,
    progress: Option<&'a Progress>,
    lifetime: Lifetime,
}

/// What the process does after the check.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lifetime {
    Lasting,
    AboutToEnd,
}

/// Counts modules, for another thread to show.
#[derive(Debug, Default)]
pub struct Progress {
    pub done: AtomicUsize,
    pub total: AtomicUsize,
}

impl<'a> Checker<'a> {
    pub fn new(
        settings: &'a Settings,
        files: &'a dyn Files,
        rules: &'static [&'static Rule],
    ) -> Self {
        Checker {
            linter: Linter::new(settings, files, rules, tflint_fix::verify),
            progress: None,
            lifetime: Lifetime::Lasting,
        }
    }

    pub fn with_progress(self, progress: &'a Progress) -> Self {
        Checker {
            progress: Some(progress),
            ..self
        }
    }

    /// Tries repairs only where that costs little. The others are offered untried: see [`Fix::is_verified`].
    ///
    /// [`Fix::is_verified`]: tflint_report::Fix::is_verified
    pub fn with_brief_fix_search(mut self) -> Self {
        self.linter.verify_fixes = tflint_fix::verify_briefly;
        self
    }

    /// Evaluates everything afresh each time. That is slower, and must find the same.
    pub fn without_reuse(mut self) -> Self {
        self.linter.reuse = Reuse::Off;
        self
    }

    /// Leaves the last modules in memory, since the end of the process frees them much faster.
    pub fn before_exit(self) -> Self {
        Checker {
            lifetime: Lifetime::AboutToEnd,
            ..self
        }
    }

    /// One batch is in memory for each thread, so memory follows the largest batch and not the repository.
    pub fn check(&self, request: &Request) -> Report {
        let (batches, errors) = self.linter.batches(request);
        if let Some(progress) = self.progress {
            progress.total.fetch_add(
                batches.iter().map(|batch| batch.modules.len()).sum(),
                Ordering::Relaxed,
            );
        }
        let waiting = AtomicUsize::new(batches.len());
        let needs_room =
            || self.lifetime == Lifetime::Lasting || waiting.load(Ordering::Relaxed) > 0;
        let check = |(index, batch): (usize, Batch)| {
            waiting.fetch_sub(1, Ordering::Relaxed);
            (index, self.check_batch(&batch, request.fixes, needs_room))
        };
        let mut parts: Vec<(usize, Report)> = batches
            .into_iter()
            .enumerate()
            .par_bridge()
            .map(check)
            .collect();
        parts.sort_by_key(|(index, _)| *index);
        let mut report = Report {
            errors,
            ..Report::default()
        };
        parts.into_iter().for_each(|(_, part)| report.absorb(part));
        report.sort();
        report
    }

    /// The remote modules and providers that the roots of a request need, as far as can be read.
    pub fn needs(&self, request: &Request) -> (Needs, Vec<RunError>) {
        let (batches, mut errors) = self.linter.batches(request);
        let needs_of = |batch: &Batch| tflint_load::needs(&self.linter.loader(), batch);
        let mut needs = Needs::default();
        for (part, part_errors) in batches.par_iter().map(needs_of).collect::<Vec<_>>() {
            needs.modules.extend(part.modules);
            needs.providers.extend(part.providers);
            errors.extend(part_errors);
        }
        (needs, errors)
    }

    /// Checks these module directories, and looks at no other unless they call it. They need not be on disk.
    pub fn check_modules(&self, directories: &[PathBuf], fixes: FixSearch) -> Report {
        let mut report = self.check_batch(&Batch::of_modules(directories), fixes, || true);
        report.sort();
        report
    }

    /// Loads and analyses these module directories, and what they call.
    pub fn analyse(&'a self, directories: &[PathBuf]) -> (Group<'a>, Vec<RunError>) {
        let (group, mut errors) = self.linter.load(&Batch::of_modules(directories));
        errors.extend(group.analyse());
        (group, errors)
    }

    /// As [`Checker::analyse`] for one directory, with its callers in the repository.
    pub fn analyse_with_callers(&'a self, directory: &Path) -> (Group<'a>, Vec<RunError>) {
        let request = Request {
            paths: vec![directory.to_owned()],
            recursion: Recursion::TopOnly,
            fixes: FixSearch::Skipped,
        };
        // The directory's own faults show when it is loaded.
        let batch = self.linter.batches(&request).0.pop();
        let batch = batch.unwrap_or_else(|| Batch::of_modules(&request.paths));
        let (group, mut errors) = self.linter.load(&batch);
        errors.extend(group.analyse());
        (group, errors)
    }

    fn check_batch(
        &self,
        batch: &Batch,
        fixes: FixSearch,
        needs_room: impl Fn() -> bool,
    ) -> Report {
        let first = batch
            .modules
            .first()
            .map_or(Path::new("."), |(directory, _)| directory);
        let files = batch.prescanned.over(self.linter.files);
        let linter = self.linter.reading(&files);
        let report = guarded(first, || {
            let (group, mut errors) = linter.load(batch);
            errors.extend(group.analyse());
            let mut report = group.report(fixes);
            report.errors.extend(errors);
            if !needs_room() {
                std::mem::forget(group);
            }
            report
        });
        if let Some(progress) = self.progress {
            progress
                .done
                .fetch_add(batch.modules.len(), Ordering::Relaxed);
        }
        report.unwrap_or_else(|error| Report {
            errors: vec![error],
            ..Report::default()
        })
    }
}
