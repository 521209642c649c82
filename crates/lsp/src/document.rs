//! The files that are open in the editor.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{TextDocumentContentChangeEvent, TextDocumentItem, Uri};

use crate::position::Lines;
use crate::uri;

pub struct Document {
    pub uri: Uri,
    /// With the links in its directory resolved. A linked file belongs to the module that holds the link.
    pub path: PathBuf,
    pub real_path: PathBuf,
    pub version: i32,
    pub text: Arc<str>,
    /// The root of its workspace.
    pub root: PathBuf,
}

/// By [`Document::path`].
pub type Documents = BTreeMap<PathBuf, Document>;

pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    let path = uri::to_path(uri)?;
    Some(uri::real_path(path.parent()?).join(path.file_name()?))
}

/// The documents that show a file: itself, and links to it.
pub fn showing<'a>(
    documents: &'a Documents,
    real_path: &'a Path,
) -> impl Iterator<Item = &'a Document> {
    documents
        .values()
        .filter(move |it| it.real_path == real_path)
}

impl Document {
    pub fn new(item: TextDocumentItem, path: PathBuf, root: PathBuf) -> Document {
        let real_path = uri::real_path(&path);
        Document {
            uri: item.uri,
            path,
            real_path,
            version: item.version,
            text: item.text.into(),
            root,
        }
    }

    pub fn apply(&mut self, change: TextDocumentContentChangeEvent) {
        self.text = match change
            .range
            .map(|range| Lines::new(&self.text).span(range).range())
        {
            Some(old) => [&self.text[..old.start], &change.text, &self.text[old.end..]]
                .concat()
                .into(),
            None => change.text.into(),
        };
    }
}
