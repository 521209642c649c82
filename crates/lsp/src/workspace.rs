//! One folder's configuration, session and findings.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tflint_engine::baseline::Baseline;
use tflint_engine::session::{FileWatch, Scope, Session, Subject};
use tflint_engine::{RunError, Settings};

use crate::diagnostics::{Converter, Located};
use crate::document::Documents;
use crate::transport::show_error;

pub struct Workspace {
    root: PathBuf,
    pub session: Session,
    baseline: Option<Baseline>,
    configuration: FileWatch,
    /// Those whose configuration is watched.
    directories: BTreeSet<PathBuf>,
    results: BTreeMap<Subject, Results>,
    /// Each is shown once for a configuration, and not at every keystroke.
    shown_errors: BTreeSet<RunError>,
}

/// Each finding with the first stage that gave it. It stays on show until that stage has run again.
type Results = Vec<(Scope, Located)>;

impl Workspace {
    pub fn new(root: &Path) -> Workspace {
        let mut workspace = Workspace {
            root: root.to_owned(),
            session: Session::new(Settings::plain(root), tflint_rules::all()),
            baseline: None,
            configuration: FileWatch::default(),
            directories: BTreeSet::from([root.to_owned()]),
            results: BTreeMap::new(),
            shown_errors: BTreeSet::new(),
        };
        workspace.configure();
        workspace
    }

    pub fn look_at_disk(&mut self) {
        if self.configuration.has_changed() {
            self.configure();
        }
        self.session.look_at_disk();
    }

    /// With a broken configuration, the last good one stays in use.
    fn configure(&mut self) {
        self.shown_errors.clear();
        match Settings::discover(&self.root, tflint_rules::all()) {
            Ok(settings) => self.session.reconfigure(settings),
            Err(error) => self.show(error),
        }
        let settings = self.session.settings();
        let baseline = settings
            .baseline()
            .map(|path| Baseline::read(path, settings.root()))
            .transpose();
        self.baseline = baseline.unwrap_or_else(|error| {
            self.show(error);
            None
        });
        std::mem::take(&mut self.directories)
            .iter()
            .for_each(|directory| self.watch_configuration(directory));
    }

    /// Watches each file that configures a directory, or would if it were there.
    pub fn watch_configuration(&mut self, directory: &Path) {
        self.directories.insert(directory.to_owned());
        self.session
            .settings()
            .files_for(directory)
            .iter()
            .for_each(|file| self.configuration.add(file));
    }

    fn show(&mut self, error: RunError) {
        error
            .path
            .iter()
            .filter(|path| !path.is_dir())
            .for_each(|path| self.configuration.add(path));
        if self.shown_errors.insert(error.clone()) {
            show_error(&error.to_string());
        }
    }

    pub fn check(
        &mut self,
        subject: &Subject,
        scope: Scope,
        documents: &Documents,
        is_interrupted: impl Fn() -> bool + Sync,
    ) {
        let Some(mut report) = self.session.check(subject, scope, is_interrupted) else {
            return;
        };
        if let Some(baseline) = &self.baseline {
            baseline.hide(&mut report);
        }
        let mut converter = Converter::new(&self.session, subject, documents);
        let found = report
            .diagnostics
            .iter()
            .flat_map(|it| converter.with_copies(it));
        let reached = self.session.checked(subject).unwrap_or(scope);
        let results = self.results.entry(subject.clone()).or_default();
        let (later, earlier): (Results, Results) =
            results.drain(..).partition(|(stage, _)| *stage > reached);
        let stages: HashMap<_, Scope> = earlier
            .iter()
            .map(|(stage, it)| (it.key(), *stage))
            .collect();
        results.extend(
            found
                .map(|it| (stages.get(&it.key()).copied().unwrap_or(reached), it))
                .chain(later),
        );
        report.errors.into_iter().for_each(|error| self.show(error));
    }

    pub fn found(&self) -> impl Iterator<Item = &Located> {
        self.results.values().flatten().map(|(_, it)| it)
    }

    /// Also drops the findings whose ranges the edit has moved.
    pub fn set_text(&mut self, path: &Path, text: Option<Arc<str>>) {
        let file = crate::uri::real_path(path);
        self.session.set_text(path, text);
        let stale = self
            .results
            .iter_mut()
            .filter(|(subject, _)| self.session.checked(subject).is_none());
        stale.for_each(|(_, results)| results.retain(|(_, it)| it.file != file));
    }

    pub fn retain(&mut self, is_open: impl Fn(&Subject) -> bool) {
        self.results.retain(|subject, _| is_open(subject));
        self.session.retain(is_open);
    }
}
