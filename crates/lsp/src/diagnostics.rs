//! The engine's findings in the protocol's terms, and what the editor has been told.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use lsp_types::notification::PublishDiagnostics;
use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, NumberOrString,
    PublishDiagnosticsParams, Range, Uri,
};
use tflint_engine::session::{Session, Subject};
use tflint_engine::{self as engine, Severity};

use crate::document::{Documents, showing};
use crate::position::Lines;
use crate::{transport, uri};

pub struct Located {
    /// With links resolved.
    pub file: PathBuf,
    pub diagnostic: Diagnostic,
}

impl Located {
    /// The same for one finding at every stage of a check.
    pub fn key(&self) -> (PathBuf, Range, Option<NumberOrString>) {
        (
            self.file.clone(),
            self.diagnostic.range,
            self.diagnostic.code.clone(),
        )
    }
}

/// Converts what one subject's check has just found.
pub struct Converter<'a> {
    session: &'a Session,
    subject: &'a Subject,
    documents: &'a Documents,
    files: HashMap<PathBuf, (Option<Uri>, Lines<'a>)>,
}

impl<'a> Converter<'a> {
    pub fn new(session: &'a Session, subject: &'a Subject, documents: &'a Documents) -> Self {
        Converter {
            session,
            subject,
            documents,
            files: HashMap::new(),
        }
    }

    /// The finding, then a copy at each argument that causes it, since that is where the user may be typing.
    pub fn with_copies(&mut self, finding: &engine::Diagnostic) -> Vec<Located> {
        let diagnostic = self.diagnostic(finding);
        let origin = self.related(&finding.primary.range, "it happens here");
        let mut all = vec![Located {
            file: finding.primary.range.source.path.clone(),
            diagnostic: diagnostic.clone(),
        }];
        let callers = finding
            .callers
            .iter()
            .map(|caller| (caller, "in the called module"));
        let reader = finding.reader().map(|reader| (reader, "in the data file"));
        all.extend(callers.chain(reader).map(|(caller, place)| {
            let copy = Diagnostic {
                range: self.range(caller),
                message: format!("{place}: {}", diagnostic.message),
                related_information: Some(origin.iter().cloned().collect()),
                ..diagnostic.clone()
            };
            Located {
                file: caller.source.path.clone(),
                diagnostic: copy,
            }
        }));
        all
    }

    pub fn diagnostic(&mut self, finding: &engine::Diagnostic) -> Diagnostic {
        let labels = finding
            .related
            .iter()
            .map(|label| (&label.range, label.text.as_str()));
        let callers = finding
            .callers
            .iter()
            .map(|range| (range, "this argument causes it"));
        let related: Vec<_> = labels
            .chain(callers)
            .filter_map(|(range, text)| self.related(range, text))
            .collect();
        let lines = [&finding.message, &finding.primary.text]
            .into_iter()
            .chain(&finding.notes)
            .cloned();
        let lines = lines.chain(finding.help.iter().map(|help| format!("help: {help}")));
        Diagnostic {
            range: self.range(&finding.primary.range),
            severity: Some(match finding.severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
                Severity::Notice => DiagnosticSeverity::INFORMATION,
            }),
            code: Some(NumberOrString::String(finding.rule.name.to_owned())),
            source: Some(crate::NAME.to_owned()),
            message: lines
                .filter(|line| !line.is_empty())
                .collect::<Vec<_>>()
                .join("\n"),
            related_information: (!related.is_empty()).then_some(related),
            ..Diagnostic::default()
        }
    }

    /// `None` for a value from the command line or the environment.
    pub fn location(&mut self, range: &engine::Range) -> Option<Location> {
        Some(Location::new(
            self.file(&range.source.path).0.clone()?,
            self.range(range),
        ))
    }

    fn related(
        &mut self,
        range: &engine::Range,
        text: &str,
    ) -> Option<DiagnosticRelatedInformation> {
        let message = if text.is_empty() { "related" } else { text }.to_owned();
        Some(DiagnosticRelatedInformation {
            location: self.location(range)?,
            message,
        })
    }

    fn range(&mut self, range: &engine::Range) -> Range {
        // The session holds no data file.
        if self
            .session
            .file(self.subject, &range.source.path)
            .is_none()
        {
            return Lines::of_saved(&range.source.text).range(range.span);
        }
        self.file(&range.source.path).1.range(range.span)
    }

    /// A finding's own text has its secrets masked byte by byte, so columns come from the session's.
    fn file(&mut self, path: &Path) -> &(Option<Uri>, Lines<'a>) {
        self.files.entry(path.to_owned()).or_insert_with(|| {
            let text = self
                .session
                .file(self.subject, path)
                .map_or("", |file| &file.text);
            match showing(self.documents, path).next() {
                Some(document) => (Some(document.uri.clone()), Lines::new(text)),
                None => (uri::from_path(path), Lines::of_saved(text)),
            }
        })
    }
}

/// What the editor was last told, by URI.
#[derive(Default)]
pub struct Published(BTreeMap<String, PublishDiagnosticsParams>);

impl Published {
    /// Sends what differs, the open documents first. A new version of a document always gets an answer.
    pub fn update<'a>(
        &mut self,
        found: impl Iterator<Item = &'a Located>,
        documents: &Documents,
        is_ready: impl Fn(&Path) -> bool,
    ) {
        let mut by_file: BTreeMap<&Path, Vec<Diagnostic>> = BTreeMap::new();
        found.for_each(|it| {
            by_file
                .entry(&it.file)
                .or_default()
                .push(it.diagnostic.clone())
        });
        for diagnostics in by_file.values_mut() {
            // Two open modules can find the same thing.
            diagnostics.sort_by(|a, b| {
                (place(a), &a.message, a.severity).cmp(&(place(b), &b.message, b.severity))
            });
            diagnostics
                .dedup_by(|a, b| (a.range, &a.code, &a.message) == (b.range, &b.code, &b.message));
        }
        let mut before = std::mem::take(&mut self.0);
        for document in documents.values() {
            let key = document.uri.as_str();
            if is_ready(&document.path) {
                let diagnostics = by_file
                    .get(document.real_path.as_path())
                    .cloned()
                    .unwrap_or_default();
                let params = PublishDiagnosticsParams::new(
                    document.uri.clone(),
                    diagnostics,
                    Some(document.version),
                );
                self.send(params, &mut before);
            } else {
                self.0.extend(before.remove_entry(key));
            }
        }
        for (file, diagnostics) in by_file
            .into_iter()
            .filter(|(file, _)| showing(documents, file).next().is_none())
        {
            if let Some(uri) = uri::from_path(file) {
                self.send(
                    PublishDiagnosticsParams::new(uri, diagnostics, None),
                    &mut before,
                );
            }
        }
        for cleared in before.into_values().filter(|it| !it.diagnostics.is_empty()) {
            // An editor may spell a URI otherwise than we did before the file was opened.
            let is_open = crate::document::path_of(&cleared.uri)
                .is_some_and(|path| documents.contains_key(&path));
            if !is_open {
                transport::notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(
                    cleared.uri,
                    Vec::new(),
                    None,
                ));
            }
        }
    }

    pub fn of(&self, uri: &Uri) -> &[Diagnostic] {
        self.0
            .get(uri.as_str())
            .map_or(&[], |params| &params.diagnostics)
    }

    fn send(
        &mut self,
        params: PublishDiagnosticsParams,
        before: &mut BTreeMap<String, PublishDiagnosticsParams>,
    ) {
        let key = params.uri.as_str().to_owned();
        if before.remove(&key).as_ref() != Some(&params) {
            transport::notify::<PublishDiagnostics>(params.clone());
        }
        self.0.insert(key, params);
    }
}

fn place(diagnostic: &Diagnostic) -> impl Ord {
    (diagnostic.range.start, diagnostic.range.end)
}
