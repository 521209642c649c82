//! Evaluates a unit's files, in the order that Terragrunt does.

mod body;
mod dependency;
mod functions;
mod generate;
mod include;
mod locals;
mod names;
mod spelling;
mod stack;

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tflint_infer::{Anchor, Effects, ModuleId, Site, Worded};
use tflint_module::{
    ExprRef, FileId, FileRole, Place, SourceFile, absent_submodule, is_git_ignored, relative_path,
};
use tflint_parser::{ExprId, Span};
use tflint_types::{Field, Value};

use crate::config::Config;
use crate::host::Host;
use crate::inputs::{object_of, unknown};
use crate::layout::{Layout, Lost, unparsed};
use crate::unit::{Entry, Gap, GapReason};

use dependency::Dependencies;
pub(crate) use dependency::Producer;
use include::Include;
use locals::Locals;
pub(crate) use locals::locals_read;
use names::{Constants, FileScope};
pub(crate) use stack::STACK_DIRECTORY;

pub(crate) const UNIT_FILE: &str = "terragrunt.hcl";
pub(crate) const STACK_FILE: &str = "terragrunt.stack.hcl";
const VALUES_FILE: &str = "terragrunt.values.hcl";

/// Files that read files, this many deep.
const MAX_READ_DEPTH: usize = 32;
/// One unit reads no more files than this.
const MAX_READS: usize = 1000;

pub(crate) struct Reader<'a> {
    pub host: Host<'a>,
    pub effects: Effects,
    pub gaps: Vec<Gap>,
    /// The units whose outputs some file reads.
    pub producers: Vec<PathBuf>,
    /// The files that some file includes.
    pub included: Vec<PathBuf>,
    pub data_files: RefCell<Vec<PathBuf>>,
    /// Where a dependency is read, with its module.
    pub output_reads: RefCell<Vec<(Place, ModuleId)>>,
    /// Whether `values` was read where no stack gives it.
    pub lacks_values: Cell<bool>,
    repository: &'a Path,
    producer_at: &'a dyn Fn(&Path) -> Option<Producer>,
    /// The directory of the unit.
    original: PathBuf,
    /// Each directory that a stack would generate, with the one that it is a copy of.
    copies: Vec<(PathBuf, PathBuf)>,
    /// The files of the stacks that lead here.
    stacks: Vec<PathBuf>,
    /// `None` while the file is being read.
    answers: FxHashMap<Request, Option<Value>>,
    /// What the expression being evaluated has asked for in vain.
    requests: RefCell<Vec<Request>>,
    depth: usize,
}

/// A file that a function wants evaluated.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Request {
    Config {
        path: PathBuf,
        /// Whether `try` or `can` hides what is wrong in it.
        is_caught: bool,
    },
    Variables(PathBuf),
}

/// What an entry file comes to.
pub(crate) struct Reading {
    /// Where Terragrunt finds the file, which for a stack's unit is in a copy.
    pub path: PathBuf,
    pub file: FileId,
    pub config: Config,
    /// The units that it waits for.
    pub dependencies: Vec<(ExprRef, PathBuf)>,
    /// For a stack, the blocks that lead to a directory of the repository.
    pub components: Vec<usize>,
}

/// One file, while it is evaluated.
#[derive(Clone)]
struct Frame {
    file: FileId,
    source: Arc<SourceFile>,
    lost: Lost,
    /// Where `file` and its kin start.
    file_directory: PathBuf,
    /// Where every other path starts. In an included file, that is the including file's directory.
    directory: PathBuf,
    is_included: bool,
    stage: Stage,
    includes: Vec<Include>,
    locals: Locals,
    features: Value,
    values: Option<Value>,
    /// `None` while they are not known.
    dependencies: Option<Rc<Dependencies>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Includes,
    Locals,
    Body,
}

impl<'a> Reader<'a> {
    pub fn new(
        host: Host<'a>,
        repository: &'a Path,
        producer_at: &'a dyn Fn(&Path) -> Option<Producer>,
    ) -> Self {
        Reader {
            host,
            effects: Effects::default(),
            gaps: Vec::new(),
            producers: Vec::new(),
            included: Vec::new(),
            data_files: RefCell::default(),
            output_reads: RefCell::default(),
            lacks_values: Cell::new(false),
            repository,
            producer_at,
            original: PathBuf::new(),
            copies: Vec::new(),
            stacks: Vec::new(),
            answers: FxHashMap::default(),
            requests: RefCell::default(),
            depth: 0,
        }
    }

    /// `None` if a file on the way cannot be read.
    pub fn read_entry(&mut self, entry: &Entry) -> Option<Reading> {
        let mut path = entry.path.clone();
        let mut values = None;
        for block in &entry.blocks {
            (path, values) = self.enter_component(&path, values, *block)?;
        }
        if path.ends_with(STACK_FILE) {
            return self.read_stack(&path, values);
        }
        self.original = path.parent()?.to_owned();
        let request = Request::Config {
            path: path.clone(),
            is_caught: false,
        };
        self.answers.insert(request, None);
        Some(self.read_config(&path, values)?.0)
    }

    pub fn report(&mut self, problem: Worded) {
        self.effects.report(self.host.id(), problem);
    }

    pub fn site(&self, anchor: impl Into<Anchor>) -> Site {
        Site {
            module: self.host.id(),
            anchor: anchor.into(),
        }
    }

    /// Where the file lies that Terragrunt finds at `path`.
    pub fn locate(&self, path: &Path) -> PathBuf {
        for (copy, original) in self.copies.iter().rev() {
            if let Ok(inside) = path.strip_prefix(copy) {
                return original.join(inside).components().collect();
            }
        }
        path.to_owned()
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.host.files().resolve(&self.locate(path)).is_some()
    }

    /// Whether `path` is absent, and no other checkout or later step is meant to provide it.
    pub fn is_missing(&self, path: &Path) -> bool {
        let files = self.host.files();
        let real = self.locate(path);
        !self.exists(path)
            && real.starts_with(self.repository)
            && !is_git_ignored(files, self.repository, &real)
            && absent_submodule(files, self.repository, &real).is_none()
    }

    /// A path as a message shows it, from the top of the repository.
    pub fn shown(&self, path: &Path) -> PathBuf {
        relative_path(path, self.repository)
    }

    /// The arguments of a file that holds nothing else, such as a tfvars file.
    pub fn read_variables(&mut self, path: &Path) -> Option<(FileId, Value)> {
        let file = self.open(path, FileRole::Values)?;
        let source = self.host.source(file);
        let mut fields = Vec::new();
        for attribute in &source.tree.body.attributes {
            let id = attribute.value;
            let expr = ExprRef { file, id };
            let (value, effects) = self.evaluate_constant(self.site(expr));
            self.effects.append(effects);
            fields.push(self.field(&attribute.name.text, expr, value));
        }
        Some((file, object_of(fields, !source.tree.errors.is_empty())))
    }

    pub fn evaluate_constant(&self, site: Site) -> (Value, Effects) {
        let program = self.host.program();
        match site.anchor.expr() {
            Some(expr) => program.evaluate_in(site.module, expr, &Constants),
            None => (unknown(), Effects::default()),
        }
    }

    fn note_gap(&mut self, path: &Path, reason: GapReason) {
        let path = self.locate(path);
        self.gaps.push(Gap { path, reason });
    }

    fn open(&mut self, path: &Path, role: FileRole) -> Option<FileId> {
        let file = self.host.open(&self.locate(path), role);
        if file.is_none() {
            self.note_gap(path, GapReason::UnreadFile);
        }
        file
    }

    /// Without a `layout`, something else checks that.
    fn open_frame(
        &mut self,
        path: &Path,
        layout: Option<&Layout>,
        values: Option<Value>,
    ) -> Option<Frame> {
        let file = self.open(path, FileRole::External)?;
        let source = self.host.source(file);
        let (problems, lost) = match layout {
            Some(layout) => layout.check(file, &source),
            None => (Vec::new(), unparsed(&source)),
        };
        for problem in problems {
            self.report(problem);
        }
        let directory = path.parent()?.to_owned();
        let values = values.or_else(|| self.values_beside(&directory));
        Some(Frame {
            file,
            source,
            lost,
            file_directory: directory.clone(),
            directory,
            is_included: false,
            stage: Stage::Includes,
            includes: Vec::new(),
            locals: Locals::default(),
            features: unknown(),
            values,
            dependencies: None,
        })
    }

    fn values_beside(&mut self, directory: &Path) -> Option<Value> {
        let path = directory.join(VALUES_FILE);
        if !self.exists(&path) {
            return None;
        }
        Some(
            self.read_variables(&path)
                .map_or_else(unknown, |read| read.1),
        )
    }

    /// An attribute that stands for `name = expr` in a file. What failed is reported there.
    fn field(&self, name: &str, expr: ExprRef, value: Value) -> Field {
        Field {
            origin: self.site(expr).origin(),
            ..Field::new(name, without_failures(value))
        }
    }

    fn evaluate(&mut self, frame: &Frame, id: ExprId) -> Value {
        let (value, effects) = self.try_evaluate(frame, id);
        self.effects.append(effects);
        value
    }

    /// Evaluates again until the files that the expression asks for are at hand.
    fn try_evaluate(&mut self, frame: &Frame, id: ExprId) -> (Value, Effects) {
        loop {
            let scope = FileScope {
                reader: self,
                frame,
            };
            let program = self.host.program();
            let result = program.evaluate_in(self.host.id(), frame.expr(id), &scope);
            let requests = self.requests.take();
            if requests.is_empty() {
                return result;
            }
            if self.depth >= MAX_READ_DEPTH || self.answers.len() + requests.len() > MAX_READS {
                self.note_gap(&frame.source.path, GapReason::Limit);
                return result;
            }
            self.depth += 1;
            for request in requests {
                self.answer(request);
            }
            self.depth -= 1;
        }
    }

    fn answer(&mut self, request: Request) {
        if self.answers.contains_key(&request) {
            return;
        }
        self.answers.insert(request.clone(), None);
        let earlier = std::mem::take(&mut self.effects);
        let value = match &request {
            Request::Variables(path) => self.read_variables(path).map(|read| read.1),
            Request::Config { path, .. } if path.ends_with(STACK_FILE) => None,
            Request::Config { path, .. } if path.ends_with(VALUES_FILE) => {
                self.read_variables(path).map(|read| read.1)
            }
            Request::Config { path, .. } => self.read_config(path, None).map(|read| read.1),
        };
        let mut value = value.unwrap_or_else(unknown);
        let effects = std::mem::replace(&mut self.effects, earlier);
        match request {
            Request::Config {
                is_caught: true, ..
            } if effects.has_failure() => value = unknown(),
            _ => self.effects.append(effects),
        }
        self.answers.insert(request, Some(value));
    }
}

impl Frame {
    fn expr(&self, id: ExprId) -> ExprRef {
        let file = self.file;
        ExprRef { file, id }
    }

    fn place(&self, span: Span) -> Place {
        let file = self.file;
        Place { file, span }
    }
}

/// Puts an unknown in place of each part that failed, so that the other parts can still be read.
fn without_failures(value: Value) -> Value {
    if !value.holds_failure() {
        return value;
    }
    let Some(mapping) = value.as_mapping() else {
        return unknown();
    };
    let fields = mapping.fields.iter();
    let fields = fields.map(|field| field.with_value(without_failures(field.value.clone())));
    object_of(fields.collect(), !mapping.has_known_keys()).made_at(value.origin)
}
