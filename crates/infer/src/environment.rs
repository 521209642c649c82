//! What lies outside the modules: provider schemas, and the files that expressions read.

mod absence;
mod template;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::Gitignore;
use smol_str::SmolStr;
use tflint_builtins::{DataFormat, DecodeError, normalize_text};
use tflint_module::{Files, UnreadReason};
use tflint_schemas::Schemas;
use tflint_types::{Origin, Value};

pub(crate) use template::Template;

use crate::bounded_cache::BoundedCache;

/// The largest file that `file`, `templatefile` and their kin read.
pub const MAX_DATA_FILE_BYTES: u64 = 1 << 20;

/// About what one part of a value, or one expression, takes in memory.
const PART_BYTES: usize = 160;

/// A clone shares what has been read.
#[derive(Clone)]
pub struct Environment<'a> {
    pub files: &'a dyn Files,
    pub schemas: &'a Schemas,
    /// While it returns true, a call takes its callee's outputs for any input. That is quick, and finds less.
    pub is_hurried: &'a (dyn Fn() -> bool + Sync),
    pub reuse: Reuse,
    pub input_search: InputSearch,
    /// Links resolved. Nothing outside it is read.
    root: PathBuf,
    memory: Arc<Memory>,
}

/// Whether the evaluator takes over earlier results, and reads values in place. That changes only how long it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reuse {
    On,
    Off,
}

/// Whether failing inputs are searched for, and the uses of untyped ones followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputSearch {
    On,
    Off,
}

#[derive(Default)]
struct Memory {
    real_paths: BoundedCache<OsString, Option<PathBuf>>,
    /// `None` for a file that is not text.
    texts: BoundedCache<OsString, Result<Option<SmolStr>, Unavailable>>,
    templates: BoundedCache<OsString, Result<Arc<Template>, Unavailable>>,
    /// By directory, what its `.gitignore` says. `None` if that cannot be told.
    ignores: BoundedCache<OsString, Option<Arc<Gitignore>>>,
    /// By format, origin and text.
    decoded: BoundedCache<(DataFormat, Origin, SmolStr), Decoded>,
}

type Decoded = Result<Value, DecodeError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unavailable {
    /// It may be generated before Terraform runs, so its contents are only unknown.
    Absent,
    TooLarge,
}

impl<'a> Environment<'a> {
    pub fn new(files: &'a dyn Files, schemas: &'a Schemas, root: &Path) -> Self {
        let root = files.resolve(root).unwrap_or_else(|| root.to_owned());
        Environment {
            files,
            schemas,
            is_hurried: &|| false,
            reuse: Reuse::On,
            input_search: InputSearch::On,
            root,
            memory: Arc::default(),
        }
    }

    /// The real path, if it exists inside the repository.
    pub(crate) fn locate(&self, path: &Path) -> Option<PathBuf> {
        let locate = || {
            self.files
                .resolve(path)
                .filter(|real| real.starts_with(&self.root))
        };
        self.memory
            .real_paths
            .get_or(path.into(), locate, |_| path.as_os_str().len())
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>, Unavailable> {
        let real = self.locate(path).ok_or(Unavailable::Absent)?;
        self.files
            .read(&real, MAX_DATA_FILE_BYTES)
            .map_err(|reason| match reason {
                UnreadReason::TooLarge { .. } => Unavailable::TooLarge,
                _ => Unavailable::Absent,
            })
    }

    /// `None` for a file that is not text.
    pub(crate) fn text(&self, path: &Path) -> Result<Option<SmolStr>, Unavailable> {
        let read = || {
            Ok(String::from_utf8(self.read(path)?)
                .ok()
                .map(|text| SmolStr::from(normalize_text(text))))
        };
        self.memory.texts.get_or(path.into(), read, |text| {
            text.iter().flatten().map(SmolStr::len).sum()
        })
    }

    /// Loops and passes decode the same document again and again.
    pub(crate) fn decoded(&self, format: DataFormat, text: &SmolStr, start: Origin) -> Decoded {
        let decode = || format.decode(text, start);
        self.memory
            .decoded
            .get_or((format, start, text.clone()), decode, |decoded| {
                text.len() + PART_BYTES * decoded.as_ref().map_or(0, Value::weight) as usize
            })
    }

    pub(crate) fn template(&self, path: &Path) -> Result<Arc<Template>, Unavailable> {
        let parse = || {
            let text = String::from_utf8(self.read(path)?).map_err(|_| Unavailable::Absent)?;
            Ok(Arc::new(Template::parse(text)))
        };
        self.memory
            .templates
            .get_or(path.into(), parse, |template| {
                template.as_ref().map_or(0, |it| {
                    2 * it.text.len() + PART_BYTES * it.tree.expr_count()
                })
            })
    }
}
