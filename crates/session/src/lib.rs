//! Checks modules again and again while they are edited, and redoes only what an edit changes.

mod calls;
mod kept;
mod stages;
mod watched;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tflint_check::{FixSearch, Group, Linter, secrets_in};
use tflint_infer::{ModuleId, Program, Trace};
use tflint_load::{Batch, RepositoryGraph, is_automatic, mentions_state};
use tflint_module::{
    Disk, FileId, FileRole, Files, Overlay, Place, SourceFile, classify, is_test_file,
};
use tflint_parser::Span;
use tflint_report::{Diagnostic, Report, RunError, guarded};
use tflint_rule_api::{Location, Rule};
use tflint_settings::Settings;

use crate::kept::Kept;
use crate::stages::{analyse_with_callees, with_callers};
use crate::watched::{DiskChange, WatchedDisk};

/// Paths are absolute, with the links in their directories resolved.
pub struct Session {
    settings: Settings,
    rules: &'static [&'static Rule],
    disk: WatchedDisk,
    buffers: FxHashMap<PathBuf, Arc<str>>,
    /// Built when it is first needed.
    graph: Option<RepositoryGraph>,
    /// Whether a file that Terragrunt may read was edited since the graph was built.
    has_stale_units: bool,
    kept: FxHashMap<Subject, Kept>,
}

/// What is checked for an open file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Subject {
    Module(PathBuf),
    /// A tfvars file that is neither automatic nor mapped, a test file, or one of Terragrunt's files.
    LooseFile(PathBuf),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// The module, without evaluating what it calls for the arguments that it gives.
    Interfaces,
    Module,
    /// All that `check` reports for a file of the module.
    WithCallers,
}

/// An open file, with what is known of its module for any input.
pub struct Inspection<'a> {
    pub program: &'a Program<'a>,
    pub module: ModuleId,
    pub file: FileId,
    pub trace: &'a Trace,
}

/// Tells whether files that the settings were read from have changed.
#[derive(Default)]
pub struct FileWatch(WatchedDisk);

impl FileWatch {
    /// The file need not exist.
    pub fn add(&self, path: &Path) {
        self.0.watch(path);
    }

    pub fn has_changed(&self) -> bool {
        !matches!(self.0.changes(), DiskChange::Contents(written) if written.is_empty())
    }
}

impl Inspection<'_> {
    /// The literals in one of the program's files that are given to something sensitive.
    pub fn secrets(&self, module: ModuleId, file: FileId) -> Vec<Span> {
        secrets_in(self.program, module, file)
    }
}

impl Session {
    pub fn new(settings: Settings, rules: &'static [&'static Rule]) -> Session {
        let (buffers, kept) = (FxHashMap::default(), FxHashMap::default());
        Session {
            settings,
            rules,
            disk: WatchedDisk::default(),
            buffers,
            graph: None,
            has_stale_units: false,
            kept,
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Keeps the buffers, and nothing that was worked out.
    pub fn reconfigure(&mut self, settings: Settings) {
        *self = Session {
            buffers: std::mem::take(&mut self.buffers),
            ..Session::new(settings, self.rules)
        };
    }

    /// None for a file that neither Terraform nor Terragrunt reads.
    pub fn subjects_of(&self, file: &Path) -> Vec<Subject> {
        let Some((directory, name)) = file.parent().zip(file.file_name()) else {
            return Vec::new();
        };
        match classify(name) {
            None if is_hcl(file) => vec![Subject::LooseFile(file.to_owned())],
            None => Vec::new(),
            Some((_, FileRole::Values)) => {
                let mut owners = self.settings.modules_for_values(file);
                if is_automatic(&name.to_string_lossy()) && self.is_module(directory) {
                    owners.push(directory.to_owned());
                }
                let subjects: Vec<Subject> = owners.into_iter().map(Subject::Module).collect();
                if subjects.is_empty() {
                    vec![Subject::LooseFile(file.to_owned())]
                } else {
                    subjects
                }
            }
            Some(_) => vec![Subject::Module(directory.to_owned())],
        }
    }

    /// Sets a file's unsaved text or, with `None`, goes back to what is on disk.
    pub fn set_text(&mut self, file: &Path, text: Option<Arc<str>>) {
        if is_hcl(file) || file.extension().is_some_and(|ending| ending == "tfvars") {
            self.has_stale_units = true;
        } else if let Some(text) = &text {
            self.learn(file, text.as_bytes());
        }
        let was_open = match text {
            Some(text) => self.buffers.insert(file.to_owned(), text).is_some(),
            None => self.buffers.remove(file).is_some(),
        };
        match self.disk.resolve(file) {
            None if was_open != self.buffers.contains_key(file) => self.kept.clear(),
            real => self.update(real.as_deref().unwrap_or(file)),
        }
    }

    /// Takes in what other programs have done to the files that were read.
    pub fn look_at_disk(&mut self) {
        let DiskChange::Contents(written) = self.disk.changes() else {
            return self.start_afresh();
        };
        for real in written
            .into_iter()
            .map(|path| self.disk.resolve(&path).unwrap_or(path))
            .collect::<Vec<_>>()
        {
            // A template or a data file may be read by any module.
            if real.file_name().and_then(classify).is_none() {
                return self.start_afresh();
            }
            self.update(&real);
            self.note_written(&real);
        }
    }

    /// Takes in the calls of a file that may not have been read yet.
    pub fn note_written(&mut self, file: &Path) {
        if self.graph.is_some()
            && !is_hcl(file)
            && let Ok(text) = Disk.read(file, tflint_module::MAX_FILE_BYTES)
        {
            // The graph matches readers and backends as they are on disk.
            match mentions_state(&text) {
                true => self.start_afresh(),
                false => self.learn(file, &text),
            }
        }
    }

    /// Frees what is kept for subjects that are no longer open.
    pub fn retain(&mut self, is_open: impl Fn(&Subject) -> bool) {
        self.kept.retain(|subject, _| is_open(subject));
    }

    /// How far a subject has been checked since it last changed.
    pub fn checked(&self, subject: &Subject) -> Option<Scope> {
        self.kept.get(subject)?.checked
    }

    /// Checks at least as far as `scope`, and offers no fixes.
    ///
    /// Past the first scope it gives up once `is_interrupted`, which must then stay true.
    pub fn check(
        &mut self,
        subject: &Subject,
        scope: Scope,
        is_interrupted: impl Fn() -> bool + Sync,
    ) -> Option<Report> {
        let report = self.with_group(subject, |group, kept| {
            let (reached, mut report) = match kept.subject {
                Some(id) => stages::check(group, id, scope, &is_interrupted)?,
                None => (Scope::WithCallers, Report::default()),
            };
            kept.checked = Some(reached);
            report.errors.extend(kept.errors.iter().cloned());
            report.sort();
            Some(report)
        });
        report.unwrap_or_else(|error| {
            self.kept.insert(subject.clone(), Kept::failed());
            Some(Report {
                errors: vec![error],
                ..Report::default()
            })
        })
    }

    /// The findings that touch a span of a file, each with its verified fix if it has one.
    pub fn fixes(&mut self, subject: &Subject, real: &Path, span: Span) -> Vec<Diagnostic> {
        let report = self.with_group(subject, |group, kept| {
            let holders = kept.files.get(real).map_or(&[][..], |held| &held.holders);
            let is_wanted = |Location {
                                 module,
                                 place: Place { file, span: found },
                             }| {
                holders.contains(&(module, file))
                    && found.start <= span.end
                    && span.start <= found.end
            };
            group.analyse();
            group.report_on(&with_callers(group), FixSearch::Verified, is_wanted)
        });
        report.map(|it| it.diagnostics).unwrap_or_default()
    }

    pub fn inspect<T>(
        &mut self,
        subject: &Subject,
        real: &Path,
        look: impl FnOnce(&Inspection) -> T,
    ) -> Option<T> {
        let found = self.with_group(subject, |group, kept| {
            let &(module, file) = kept
                .files
                .get(real)?
                .holders
                .iter()
                .find(|(id, _)| Some(*id) == kept.subject)?;
            analyse_with_callees(group, module);
            let trace = kept
                .trace
                .get_or_insert_with(|| group.program.trace(module));
            Some(look(&Inspection {
                program: &group.program,
                module,
                file,
                trace,
            }))
        });
        found.ok().flatten()
    }

    /// The file that a subject's spans refer to, with no secret masked.
    pub fn file(&self, subject: &Subject, real: &Path) -> Option<&SourceFile> {
        Some(&self.kept.get(subject)?.files.get(real)?.file)
    }

    /// A module that has gained a caller must be loaded again.
    fn learn(&mut self, file: &Path, text: &[u8]) {
        if let Some(graph) = &mut self.graph {
            for directory in graph.learn(&self.settings, &Disk, file, text) {
                self.kept.remove(&Subject::Module(directory));
            }
        }
    }

    fn is_module(&self, directory: &Path) -> bool {
        let is_configuration =
            |name: &OsStr| classify(name).is_some_and(|(_, role)| role.is_configuration());
        let unsaved = self
            .buffers
            .keys()
            .filter(|file| file.parent() == Some(directory));
        let entries = Disk.list(directory).unwrap_or_default();
        let saved = entries.iter().map(|entry| entry.name.as_os_str());
        saved
            .chain(unsaved.filter_map(|file| file.file_name()))
            .any(is_configuration)
    }

    fn start_afresh(&mut self) {
        self.kept.clear();
        self.graph = None;
    }

    fn update(&mut self, real: &Path) {
        let files = overlay(&self.disk, &self.buffers);
        let linter = Linter::new(&self.settings, &files, self.rules, tflint_fix::verify);
        self.kept.retain(|_, kept| {
            kept.subject.is_some()
                && matches!(guarded(real, || kept.update(&linter, real)), Ok(Ok(())))
        });
    }

    fn with_group<T>(
        &mut self,
        subject: &Subject,
        work: impl FnOnce(&mut Group, &mut Kept) -> T,
    ) -> Result<T, RunError> {
        let kept = self
            .kept
            .remove(subject)
            .ok_or_else(|| self.batch_for(subject));
        let files = overlay(&self.disk, &self.buffers);
        let linter = Linter::new(&self.settings, &files, self.rules, tflint_fix::verify);
        let (Subject::Module(path) | Subject::LooseFile(path)) = subject;
        let (kept, result) = guarded(path, || {
            let mut kept = kept.unwrap_or_else(|batch| Kept::load(&linter, &batch));
            let result = kept.with_group(&linter, work);
            (kept, result)
        })?;
        self.kept.insert(subject.clone(), kept);
        Ok(result)
    }

    fn batch_for(&mut self, subject: &Subject) -> Batch {
        let is_stale = std::mem::take(&mut self.has_stale_units);
        let may_have_units = |graph: &RepositoryGraph| {
            graph.has_units() || matches!(subject, Subject::LooseFile(file) if is_hcl(file))
        };
        self.graph
            .take_if(|graph| is_stale && may_have_units(graph));
        let graph = self.graph.get_or_insert_with(|| {
            let files = overlay(&self.disk, &self.buffers);
            let linter = Linter::new(&self.settings, &files, self.rules, tflint_fix::verify);
            let mut graph = RepositoryGraph::of_repository(&linter.loader(), &Disk);
            for (file, text) in self.buffers.iter().filter(|(file, _)| !is_hcl(file)) {
                graph.learn(&self.settings, &Disk, file, text.as_bytes());
            }
            graph
        });
        match subject {
            Subject::Module(directory) => graph.batch_for(directory),
            Subject::LooseFile(file) if file.file_name().is_some_and(is_test_file) => {
                let files = overlay(&self.disk, &self.buffers);
                let linter = Linter::new(&self.settings, &files, self.rules, tflint_fix::verify);
                graph.batch_for_test(&linter.loader(), file)
            }
            Subject::LooseFile(file) => match graph.batch_of_readers(file) {
                Some(batch) => batch,
                None if is_hcl(file) => Batch::default(),
                None => Batch::of_loose_files(vec![file.clone()]),
            },
        }
    }
}

/// Any such file may be one that a Terragrunt unit reads.
fn is_hcl(file: &Path) -> bool {
    file.extension().is_some_and(|ending| ending == "hcl")
}

fn overlay<'a>(disk: &'a WatchedDisk, buffers: &FxHashMap<PathBuf, Arc<str>>) -> Overlay<'a> {
    let mut files = Overlay::new(disk);
    buffers
        .iter()
        .for_each(|(path, text)| files.insert(path.clone(), text.as_bytes().to_vec()));
    files
}
