//! Findings about a value that comes from a YAML, JSON or CSV file.

use std::path::PathBuf;

use rustc_hash::FxHashSet;
use tflint_infer::{DataPlace, Event, Fault, IndexFault, ModuleId, Problem, Program, Role};
use tflint_module::closest;
use tflint_parser::Span;
use tflint_rule_api::Draft;
use tflint_types::{Class, MismatchKind, Value};

use crate::group::Group;
use crate::secrets::takes_secrets;

/// A label reaches no further along its line than this.
const MAX_LABEL_BYTES: usize = 80;

#[derive(Clone, Debug)]
pub struct DataLabel {
    pub(crate) place: DataPlace,
    /// With links resolved.
    pub(crate) path: PathBuf,
    pub(crate) span: Span,
    pub(crate) text: String,
    pub(crate) blame: Blame,
    pub(crate) visibility: Visibility,
}

/// Which side must change, and so has the finding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Blame {
    Data,
    Reader,
}

/// How much of the file may be printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Visibility {
    Everything,
    /// Some value of it may end up in a secret.
    Keys,
    Nothing,
}

impl Group<'_> {
    /// Where the event's value is written. If the data is at fault, advice for the reader is dropped.
    pub(crate) fn data_label(
        &self,
        checked: ModuleId,
        event: &Event,
        draft: &mut Draft,
    ) -> Option<DataLabel> {
        let program = &self.program;
        let place = program.data_place(event.problem.data_origin()?)?;
        let mut label = DataLabel {
            path: self.linter.files.resolve(&place.path)?,
            span: rest_of_line(&place),
            text: "the value is written here".to_owned(),
            blame: Blame::Reader,
            visibility: visibility(program, checked, event),
            place,
        };
        match &event.problem {
            Problem::Attribute { base, name } => label.lacking_key(program, base, name, draft),
            Problem::Index {
                key,
                fault: IndexFault::NoSuchKey,
                ..
            } if program.data_place(key.origin).is_some() => {
                label.blame_data("there is no entry of this name");
                draft.repairs.clear();
            }
            Problem::Index { base, key, .. } => {
                label.lacking_key(program, base, key.as_str()?, draft);
            }
            Problem::DroppedDataKey { name, .. } => {
                label.span = key_span(&label.place, name);
                label.blame_data("never reaches the module");
            }
            Problem::Respelt { .. } => label.blame_data("this is read as a number"),
            Problem::DuplicateKey { .. } => label.blame_data("an earlier entry has this too"),
            Problem::Unfit { role, fault, value } if is_fault_of_entry(role, fault, value) => {
                label.blame_data("");
                draft.help = None;
                draft.repairs.clear();
            }
            _ => {}
        }
        Some(label)
    }
}

impl DataLabel {
    pub(crate) fn is_at_fault(&self) -> bool {
        self.blame == Blame::Data
    }

    fn blame_data(&mut self, text: &str) {
        self.blame = Blame::Data;
        self.text = text.to_owned();
    }

    /// If other entries have the key, the reader is right to ask for it.
    fn lacking_key(&mut self, program: &Program, entry: &Value, name: &str, draft: &mut Draft) {
        if self.visibility == Visibility::Nothing || !program.has_data_key_near(&self.place, name) {
            return;
        }
        draft.repairs.clear();
        draft.label.clear();
        let fields = entry.as_mapping().map_or(&[][..], |entry| &entry.fields);
        let slip = closest(name, fields.iter().map(|field| field.name.as_str()));
        let slip = slip.and_then(|slip| entry.as_mapping()?.field(slip));
        match slip.and_then(|slip| Some((slip, program.data_place(slip.origin)?))) {
            Some((slip, place)) if place.path == self.place.path => {
                self.span = key_span(&place, &slip.name);
                self.blame_data(&format!("other entries have `{name}`"));
                draft.help = Some(format!("did you mean `{name}`?"));
            }
            _ => {
                self.blame_data(&format!("this entry has no `{name}`"));
                draft.help = Some(format!(
                    "add `{name}` to it or, if that is optional, read it with try()"
                ));
            }
        }
    }

    /// What must not be printed. Sorted.
    pub(crate) fn secrets(&self, program: &Program) -> Vec<Span> {
        let text = &self.place.text;
        let mut keys = match self.visibility {
            Visibility::Everything => return Vec::new(),
            Visibility::Keys => program.data_keys(&self.place),
            Visibility::Nothing => Vec::new(),
        };
        keys.sort_unstable_by_key(|(_, offset)| *offset);
        let shown = keys.iter().filter_map(|(name, offset)| {
            let written = text.get(*offset..)?;
            let quotes = 2 * usize::from(written.starts_with(['"', '\'']));
            let end = text.floor_char_boundary(offset + name.len() + quotes);
            Some(*offset..end + usize::from(text[end..].starts_with(':')))
        });
        let mut secrets = Vec::new();
        let mut start = 0;
        for key in shown.chain(std::iter::once(text.len()..text.len())) {
            if start < key.start {
                add_trimmed_lines(text, start..key.start, &mut secrets);
            }
            start = start.max(key.end);
        }
        secrets
    }
}

fn add_trimmed_lines(text: &str, range: std::ops::Range<usize>, spans: &mut Vec<Span>) {
    let mut start = range.start;
    for line in text[range].split_inclusive('\n') {
        let first = start + line.len() - line.trim_start().len();
        let length = line.trim().len();
        spans.extend((length > 0).then(|| Span::new(first, first + length)));
        start += line.len();
    }
}

/// A whole collection of the wrong kind, such as a list for `for_each`, is the reader's to convert.
fn is_fault_of_entry(role: &Role, fault: &Fault, value: &Value) -> bool {
    let is_inside = match fault {
        Fault::Mismatch(mismatch) => {
            let lacks_attribute = matches!(mismatch.kind, MismatchKind::MissingAttribute { .. });
            lacks_attribute || !mismatch.path.is_empty()
        }
        _ => false,
    };
    let is_single = value.class().is_none_or(Class::is_primitive);
    is_inside || is_single && !matches!(role, Role::Expansion)
}

fn visibility(program: &Program, checked: ModuleId, event: &Event) -> Visibility {
    let is_secret = match &event.problem {
        Problem::Unfit { value, .. } | Problem::Validation { value, .. } => value.holds_secret(),
        other => other.culprit().is_some_and(Value::holds_secret),
    };
    if is_secret {
        return Visibility::Nothing;
    }
    let mut seen = FxHashSet::default();
    let callers = program.calls_to(checked).iter().map(|(caller, _)| *caller);
    let mut pending: Vec<ModuleId> = callers.chain([checked]).collect();
    while let Some(id) = pending.pop() {
        if seen.insert(id) {
            if takes_secrets(program, id) {
                return Visibility::Keys;
            }
            pending.extend(program.unit(id).called_modules());
        }
    }
    Visibility::Everything
}

fn rest_of_line(place: &DataPlace) -> Span {
    let line = place.text[place.offset..]
        .lines()
        .next()
        .unwrap_or_default();
    let line = &line[..line.floor_char_boundary(MAX_LABEL_BYTES)];
    Span::new(place.offset, place.offset + line.trim_end().len())
}

fn key_span(place: &DataPlace, name: &str) -> Span {
    let line = rest_of_line(place);
    match place.text[line.range()].find(name) {
        Some(start) => Span::new(place.offset + start, place.offset + start + name.len()),
        None => line,
    }
}
