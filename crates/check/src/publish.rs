//! Turns findings into diagnostics that stand on their own and hold no secret.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tflint_infer::ModuleId;
use tflint_module::FileId;
use tflint_parser::Span;
use tflint_report::{Diagnostic, Edit, Fix, FixState, Label, MaskedFile, Position, Range};
use tflint_rule_api::{Location, Repair};

use crate::finding::Finding;
use crate::group::Group;
use crate::secrets::{masked, secrets_in};

const BYTE_ORDER_MARK: char = '\u{feff}';

pub(crate) struct Publisher<'g> {
    group: &'g Group<'g>,
    files: FxHashMap<(ModuleId, FileId), Published>,
}

struct Published {
    source: Arc<MaskedFile>,
    line_starts: Vec<usize>,
}

impl<'g> Publisher<'g> {
    pub fn new(group: &'g Group<'g>) -> Self {
        Publisher {
            group,
            files: FxHashMap::default(),
        }
    }

    pub fn publish(&mut self, finding: Finding) -> Diagnostic {
        let draft = finding.draft;
        let secrets = self.secrets_around(draft.location);
        let clean = |text: String| {
            secrets
                .iter()
                .fold(text, |text, secret| text.replace(secret, "(sensitive)"))
        };
        let range = match draft.file_name {
            Some(name) => self.top_of(draft.location.module, &name),
            None => self.range(draft.location),
        };
        let is_printable = |repair: &Repair| {
            repair
                .edits
                .iter()
                .all(|(_, text)| !secrets.iter().any(|it| text.contains(it)))
        };
        let repair = draft.repairs.into_iter().next().filter(is_printable);
        Diagnostic {
            rule: finding.rule,
            severity: finding.severity,
            message: clean(draft.message),
            primary: Label {
                range,
                text: clean(draft.label),
            },
            related: draft
                .related
                .into_iter()
                .map(|(at, text)| Label {
                    range: self.range(at),
                    text: clean(text),
                })
                .collect(),
            callers: finding
                .callers
                .into_iter()
                .map(|at| self.range(at))
                .collect(),
            notes: draft.notes.into_iter().map(clean).collect(),
            help: draft.help.map(clean),
            fix: repair.map(|repair| {
                self.fix(Repair {
                    title: clean(repair.title),
                    ..repair
                })
            }),
        }
    }

    fn fix(&mut self, repair: Repair) -> Fix {
        let edits = repair
            .edits
            .into_iter()
            .map(|(location, text)| Edit {
                range: self.range(location),
                text,
            })
            .collect();
        Fix {
            title: repair.title,
            safety: repair.safety,
            edits,
            state: FixState::Offered,
        }
    }

    fn text(&self, location: Location) -> &'g str {
        self.group
            .program
            .module(location.module)
            .files
            .get(location.place.file.0 as usize)
            .map_or("", |file| &file.text)
    }

    /// The sensitive literals that a rule may have quoted, since they lie in the code that it speaks of.
    fn secrets_around(&mut self, location: Location) -> Vec<&'g str> {
        let (text, span) = (self.text(location), location.place.span);
        let overlapping = self
            .file(location)
            .source
            .secrets
            .iter()
            .filter(|it| it.start < span.end && span.start < it.end);
        overlapping
            .filter_map(|it| text.get(it.range()))
            .filter(|it| it.len() > 1)
            .collect()
    }

    fn file(&mut self, location: Location) -> &Published {
        let (group, text) = (self.group, self.text(location));
        self.files
            .entry((location.module, location.place.file))
            .or_insert_with(|| {
                let secrets = if text.is_empty() {
                    Vec::new()
                } else {
                    secrets_in(&group.program, location.module, location.place.file)
                };
                let first = text.len() - text.trim_start_matches(BYTE_ORDER_MARK).len();
                let line_starts = [first]
                    .into_iter()
                    .chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1))
                    .collect();
                Published {
                    source: Arc::new(MaskedFile {
                        path: group.real_path(location),
                        text: masked(text, &secrets),
                        secrets,
                    }),
                    line_starts,
                }
            })
    }

    fn range(&mut self, location: Location) -> Range {
        let (text, span) = (self.text(location), location.place.span);
        let file = self.file(location);
        let position = |offset: u32| {
            let line = file
                .line_starts
                .partition_point(|start| *start <= offset as usize)
                .max(1);
            Position {
                line,
                column: 1 + text
                    .get(file.line_starts[line - 1]..offset as usize)
                    .map_or(0, |it| it.chars().count()),
            }
        };
        Range {
            source: file.source.clone(),
            span,
            start: position(span.start),
            end: position(span.end),
        }
    }

    fn top_of(&self, module: ModuleId, name: &str) -> Range {
        let path = self.group.program.module(module).directory.join(name);
        let start = Position { line: 1, column: 1 };
        Range {
            source: Arc::new(MaskedFile {
                path,
                text: String::new(),
                secrets: Vec::new(),
            }),
            span: Span::default(),
            start,
            end: start,
        }
    }
}
