//! Turns findings into diagnostics that stand on their own and hold no secret.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tflint_infer::ModuleId;
use tflint_module::{FileId, Place};
use tflint_parser::{LineIndex, Span};
use tflint_report::{Diagnostic, Edit, Fix, FixState, Label, MaskedFile, Position, Range};
use tflint_rule_api::{Location, Repair};

use crate::data::{DataLabel, Visibility};
use crate::finding::Finding;
use crate::group::Group;
use crate::secrets::{masked, secrets_of, spans_in, without};

pub(crate) struct Publisher<'g> {
    group: &'g Group<'g>,
    files: FxHashMap<(ModuleId, FileId), Published>,
    data_files: FxHashMap<(PathBuf, Visibility), Published>,
    secrets: FxHashMap<ModuleId, Vec<Place>>,
}

struct Published {
    source: Arc<MaskedFile>,
    lines: LineIndex,
}

impl Published {
    fn new(path: PathBuf, text: &str, secrets: Vec<Span>) -> Published {
        let lines = LineIndex::new(text);
        let text = masked(text, &secrets);
        Published {
            source: Arc::new(MaskedFile {
                path,
                text,
                secrets,
            }),
            lines,
        }
    }

    fn range(&self, span: Span) -> Range {
        let position = |offset: u32| Position {
            line: 1 + self.lines.line_at(offset as usize),
            column: 1 + self.lines.column_at(offset as usize),
        };
        Range {
            source: self.source.clone(),
            span,
            start: position(span.start),
            end: position(span.end),
        }
    }
}

impl<'g> Publisher<'g> {
    pub fn new(group: &'g Group<'g>) -> Self {
        Publisher {
            group,
            files: FxHashMap::default(),
            data_files: FxHashMap::default(),
            secrets: FxHashMap::default(),
        }
    }

    pub fn publish(&mut self, mut finding: Finding) -> Diagnostic {
        let data = finding.data.take();
        let mut diagnostic = self.publish_in_code(finding);
        let Some(data) = data else {
            return diagnostic;
        };
        let label = Label {
            range: self.data_range(&data),
            text: data.text.clone(),
        };
        if data.is_at_fault() {
            let mut reader = std::mem::replace(&mut diagnostic.primary, label);
            reader.text = "it is read here".to_owned();
            diagnostic.related.insert(0, reader);
        } else {
            diagnostic.related.push(label);
        }
        diagnostic
    }

    fn data_range(&mut self, data: &DataLabel) -> Range {
        let file = self.data_files.entry((data.path.clone(), data.visibility));
        let file = file.or_insert_with(|| {
            Published::new(
                data.path.clone(),
                &data.place.text,
                data.secrets(&self.group.program),
            )
        });
        file.range(data.span)
    }

    fn publish_in_code(&mut self, finding: Finding) -> Diagnostic {
        let draft = finding.draft;
        let related = draft.related.iter().map(|(location, _)| location);
        let mut secrets = Vec::new();
        for location in related.chain(&finding.callers).chain([&draft.location]) {
            secrets.extend(self.secrets_around(*location));
        }
        // The longest first, since one may hold another.
        secrets.sort_by_key(|secret| Reverse(secret.len()));
        let clean = |text: String| {
            secrets
                .iter()
                .fold(text, |text, secret| without(&text, secret))
        };
        let range = match draft.file_name {
            Some(name) => self.top_of(draft.location.module, &name),
            None => self.range(draft.location),
        };
        let repair = draft.repairs.into_iter().next();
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
        let text = self.text(location);
        let span = location.place.span;
        let secrets = &self.file(location).source.secrets;
        let first = secrets.partition_point(|secret| secret.end <= span.start);
        let overlapping = secrets[first..]
            .iter()
            .take_while(|secret| secret.start < span.end);
        let texts = overlapping.filter_map(|secret| text.get(secret.range()));
        texts.filter(|text| text.len() > 1).collect()
    }

    fn file(&mut self, location: Location) -> &Published {
        let (group, text) = (self.group, self.text(location));
        self.files
            .entry((location.module, location.place.file))
            .or_insert_with(|| {
                let in_module = self.secrets.entry(location.module);
                let in_module =
                    in_module.or_insert_with(|| secrets_of(&group.program, location.module));
                let secrets = spans_in(in_module, location.place.file);
                Published::new(group.real_path(location), text, secrets)
            })
    }

    fn range(&mut self, location: Location) -> Range {
        self.file(location).range(location.place.span)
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
