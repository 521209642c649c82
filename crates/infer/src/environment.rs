//! What lies outside the modules: provider schemas, and the files that expressions read.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use tflint_module::{Files, UnreadReason};
use tflint_parser::{ExprId, Tree};
use tflint_schemas::Schemas;

/// The largest file that `file`, `templatefile` and their kin read.
pub const MAX_DATA_FILE_BYTES: u64 = 1 << 20;

pub struct Environment<'a> {
    pub files: &'a dyn Files,
    pub schemas: &'a Schemas,
    /// While it returns true, a call takes its callee's outputs for any input. That is quick, and finds less.
    pub is_hurried: &'a (dyn Fn() -> bool + Sync),
    /// Links resolved. Nothing outside it is read.
    root: PathBuf,
    templates: Mutex<FxHashMap<PathBuf, Result<Arc<Template>, Unavailable>>>,
}

pub(crate) struct Template {
    pub text: String,
    pub tree: Tree,
    pub root: ExprId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unavailable {
    /// It may be generated before Terraform runs, so this is never a finding.
    Absent,
    TooLarge,
}

impl<'a> Environment<'a> {
    pub fn new(files: &'a dyn Files, schemas: &'a Schemas, root: &Path) -> Self {
        let root = files.resolve(root).unwrap_or_else(|| root.to_owned());
        Environment { files, schemas, is_hurried: &|| false, root, templates: Mutex::default() }
    }

    /// The real path, if it exists inside the repository.
    pub(crate) fn locate(&self, path: &Path) -> Option<PathBuf> {
        self.files.resolve(path).filter(|real| real.starts_with(&self.root))
    }

    pub(crate) fn read(&self, path: &Path) -> Result<Vec<u8>, Unavailable> {
        let real = self.locate(path).ok_or(Unavailable::Absent)?;
        self.files.read(&real, MAX_DATA_FILE_BYTES).map_err(|reason| match reason {
            UnreadReason::TooLarge { .. } => Unavailable::TooLarge,
            _ => Unavailable::Absent,
        })
    }

    pub(crate) fn template(&self, path: &Path) -> Result<Arc<Template>, Unavailable> {
        let cache = || self.templates.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(cached) = cache().get(path) {
            return cached.clone();
        }
        let text = self.read(path).and_then(|bytes| String::from_utf8(bytes).map_err(|_| Unavailable::Absent));
        let template = text.map(|text| Arc::new(Template::parse(text)));
        cache().insert(path.to_owned(), template.clone());
        template
    }
}

impl Template {
    pub fn parse(text: String) -> Template {
        let (tree, root) = tflint_parser::parse_template(&text);
        Template { text, tree, root }
    }

    pub fn line_at(&self, offset: u32) -> usize {
        1 + self.text.bytes().take(offset as usize).filter(|byte| *byte == b'\n').count()
    }
}
