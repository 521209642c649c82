//! The files that repairs edit: which may be, and what must survive in them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use tflint_check::{Finding, Group, secrets_in};
use tflint_infer::{InputOrigin, ModuleId};
use tflint_load::Interest;
use tflint_module::{FileId, FileRole, MAX_FILE_BYTES, Place, SourceFile};
use tflint_parser::{FileKind, Span};
use tflint_rule_api::Location;

use crate::layout::Layout;
use crate::splice::{Splice, overlapping};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct EditableFileId(usize);

/// A file as one module has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Holder {
    pub module: ModuleId,
    pub file: FileId,
}

/// A real file, however many modules link to it.
pub(crate) struct EditableFile {
    pub path: PathBuf,
    pub source: Arc<SourceFile>,
    pub holders: Vec<Holder>,
    /// Both are worked out only for a file whose repairs are tried.
    secrets: OnceLock<Vec<Span>>,
    layout: OnceLock<Layout>,
}

/// Those that may be edited, of the files that some repair edits.
pub(crate) struct EditableFiles {
    all: Vec<EditableFile>,
    by_holder: FxHashMap<Holder, EditableFileId>,
}

impl Holder {
    pub fn of(location: Location) -> Holder {
        Holder {
            module: location.module,
            file: location.place.file,
        }
    }

    pub fn at(self, span: Span) -> Location {
        Location {
            module: self.module,
            place: Place {
                file: self.file,
                span,
            },
        }
    }

    fn source<'g>(self, group: &'g Group) -> Option<&'g Arc<SourceFile>> {
        group
            .program
            .module(self.module)
            .files
            .get(self.file.0 as usize)
    }
}

impl EditableFiles {
    pub fn new(group: &Group, findings: &[Finding]) -> EditableFiles {
        let edits = findings
            .iter()
            .flat_map(|it| &it.draft.repairs)
            .flat_map(|repair| &repair.edits);
        let edited: FxHashSet<Holder> = edits.map(|(location, _)| Holder::of(*location)).collect();
        // Resolving a path is slow, and a link is as long as its file.
        let lengths: FxHashSet<usize> = edited
            .iter()
            .filter_map(|it| Some(it.source(group)?.text.len()))
            .collect();
        let mut by_path: FxHashMap<PathBuf, Vec<Holder>> = FxHashMap::default();
        for module in group.program.ids() {
            for file in group.program.module(module).file_ids() {
                let holder = Holder { module, file };
                let length = holder.source(group).map(|source| source.text.len());
                if length.is_some_and(|length| lengths.contains(&length)) {
                    let path = group.real_path(holder.at(Span::default()));
                    by_path.entry(path).or_default().push(holder);
                }
            }
        }
        let mut wanted: Vec<_> = by_path
            .into_iter()
            .filter(|(_, all)| all.iter().any(|it| edited.contains(it)))
            .collect();
        wanted.sort_by(|(a, _), (b, _)| a.cmp(b));
        let all: Vec<EditableFile> = wanted
            .into_par_iter()
            .filter_map(|(path, holders)| EditableFile::new(group, path, holders))
            .collect();
        let by_holder = all.iter().enumerate().flat_map(|(id, it)| {
            it.holders
                .iter()
                .map(move |holder| (*holder, EditableFileId(id)))
        });
        EditableFiles {
            by_holder: by_holder.collect(),
            all,
        }
    }

    pub fn find(&self, holder: Holder) -> Option<EditableFileId> {
        self.by_holder.get(&holder).copied()
    }
}

impl std::ops::Index<EditableFileId> for EditableFiles {
    type Output = EditableFile;

    fn index(&self, id: EditableFileId) -> &EditableFile {
        &self.all[id.0]
    }
}

impl EditableFile {
    fn new(group: &Group, path: PathBuf, holders: Vec<Holder>) -> Option<EditableFile> {
        let asked = holders
            .iter()
            .find(|holder| is_editable(group, **holder, &path))?;
        let source = asked.source(group)?.clone();
        // A file that could not be read has no text.
        if source.text.is_empty()
            || holders
                .iter()
                .any(|it| it.source(group).is_none_or(|it| it.text != source.text))
        {
            return None;
        }
        Some(EditableFile {
            path,
            source,
            holders,
            secrets: OnceLock::new(),
            layout: OnceLock::new(),
        })
    }

    /// Sorted and disjoint.
    pub fn secrets(&self, group: &Group) -> &[Span] {
        self.secrets.get_or_init(|| {
            let mut secrets = Vec::new();
            for holder in &self.holders {
                secrets.extend(secrets_in(&group.program, holder.module, holder.file));
            }
            secrets.retain(|secret| secret.start < secret.end);
            join_touching(&mut secrets);
            secrets
        })
    }

    /// `None` for JSON.
    fn layout(&self) -> Option<&Layout> {
        let is_native = self.source.kind == FileKind::Native;
        is_native.then(|| self.layout.get_or_init(|| Layout::new(&self.source.text)))
    }

    pub fn whole(&self) -> Span {
        Span::new(0, self.source.text.len())
    }

    pub fn lines_of_longest_block(&self) -> usize {
        self.layout().map_or(0, |layout| layout.longest_section)
    }

    /// `None` if the span is not one of this file.
    pub fn splice(&self, span: Span, new: &str) -> Option<Splice> {
        let text = &self.source.text;
        let old = text.get(span.range())?;
        if !new.contains('\n') {
            let text = new.to_owned();
            return Some(Splice { span, text });
        }
        let near = text[span.start as usize..]
            .find('\n')
            .map(|it| it + span.start as usize)
            .or_else(|| text.rfind('\n'));
        // Where line endings are mixed, those that the repair quotes stay as they are.
        let is_crlf = near.is_some_and(|it| text[..it].ends_with('\r'))
            && old.matches('\n').count() == old.matches("\r\n").count();
        Some(Splice {
            span,
            text: if is_crlf {
                new.replace("\r\n", "\n").replace('\n', "\r\n")
            } else {
                new.to_owned()
            },
        })
    }

    /// The smallest splices that do what the sorted `splices` do and keep the file's layout, unless they would touch
    /// a line with a secret or lose a byte that is not UTF-8.
    pub fn finish(&self, splices: &[Splice], group: &Group) -> Option<Vec<Splice>> {
        let (text, comments) = (&self.source.text, &self.source.tree.comments);
        let trim = |splices: &[Splice]| {
            splices
                .iter()
                .flat_map(|it| it.trimmed(text, comments))
                .collect::<Vec<_>>()
        };
        let mut splices = trim(splices);
        if let Some(layout) = self.layout() {
            splices = trim(&layout.complete(text, &splices));
        }
        let secrets = self.secrets(group);
        let is_harmful = |splice: &Splice| {
            self.is_beside_secret(splice, secrets) || self.loses_foreign_bytes(splice.span, group)
        };
        (!splices.iter().any(is_harmful)).then_some(splices)
    }

    /// A patch shows whole lines, and `git apply` needs one more after them.
    fn is_beside_secret(&self, splice: &Splice, secrets: &[Span]) -> bool {
        if secrets.is_empty() {
            return false;
        }
        let (before, after) = (
            &self.source.text[..splice.span.start as usize],
            &self.source.text[splice.span.end as usize..],
        );
        let start = before.rfind('\n').map_or(0, |it| it + 1);
        let is_line_start = |text: &str| text.is_empty() || text.ends_with('\n');
        let spares_next_line = is_line_start(&self.source.text[..splice.span.end as usize])
            && is_line_start(if splice.text.is_empty() {
                before
            } else {
                &splice.text
            });
        let rest: usize = after
            .split_inclusive('\n')
            .take(if spares_next_line { 1 } else { 2 })
            .map(str::len)
            .sum();
        !overlapping(secrets, Span::new(start, splice.span.end as usize + rest)).is_empty()
    }

    /// The text has `?` for a byte that is not UTF-8, so a comment that is written anew could differ from the file's.
    fn loses_foreign_bytes(&self, span: Span, group: &Group) -> bool {
        let text = &self.source.text;
        let in_span = |comment: &Span| {
            &text[comment.start.max(span.start) as usize..comment.end.min(span.end) as usize]
        };
        overlapping(&self.source.tree.comments, span)
            .iter()
            .any(|it| in_span(it).contains('?'))
            && !group
                .linter
                .files
                .read(&self.path, MAX_FILE_BYTES)
                .is_ok_and(|bytes| str::from_utf8(&bytes).is_ok())
    }
}

/// Sorts the spans, and makes one of those that overlap or touch.
pub(crate) fn join_touching(spans: &mut Vec<Span>) {
    spans.sort();
    spans.dedup_by(|span, joined| {
        let touches = span.start <= joined.end;
        if touches {
            *joined = joined.cover(*span);
        }
        touches
    });
}

fn is_editable(group: &Group, holder: Holder, real: &Path) -> bool {
    let (settings, module) = (group.linter.settings, group.program.module(holder.module));
    let source = module.file(holder.file);
    let root = group
        .linter
        .files
        .resolve(settings.root())
        .unwrap_or_else(|| settings.root().to_owned());
    let data_directory = module.directory.join(settings.data_directory());
    let is_installed = |it: &Path| {
        it.ends_with(".terraform")
            || it.ends_with(settings.data_directory())
            || it == data_directory
    };
    let is_off_limits = |path: &Path| {
        let is_fetched = settings.downloads().is_some_and(|cache| cache.holds(path));
        !path.starts_with(&root)
            || is_fetched
            || settings.is_excluded(path)
            || path.ancestors().any(is_installed)
    };
    // A values file may serve modules that are not at hand.
    let has_all_users = || {
        let mapped = settings.modules_for_values(&source.path);
        (source.path.starts_with(&module.directory)
            || is_matched(group, holder)
            || !mapped.is_empty())
            && mapped
                .iter()
                .all(|directory| group.find(directory).is_some())
    };
    group.interest(holder.module) == Interest::Asked
        && !is_off_limits(real)
        && !is_off_limits(&source.path)
        && (source.role != FileRole::Values || has_all_users())
}

/// Whether it is a tfvars file that was found to be one environment of this module.
fn is_matched(group: &Group, holder: Holder) -> bool {
    let roots = group.program.roots_of(holder.module);
    roots
        .flat_map(|root| &root.inputs)
        .any(|layer| layer.origin == InputOrigin::MatchedFile && layer.file == holder.file)
}
