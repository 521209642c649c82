//! What is open, and what is left to check.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lsp_types::{CodeAction, DidChangeTextDocumentParams, Range, TextDocumentItem, Uri};
use tflint_engine::repository_root;
use tflint_engine::session::{Inspection, Scope, Subject};

use crate::actions::code_actions;
use crate::diagnostics::Published;
use crate::document::{Document, Documents, path_of};
use crate::workspace::Workspace;

#[derive(Default)]
pub struct Editor {
    /// Each plays the part of the working directory for the files under it.
    pub folders: Vec<PathBuf>,
    workspaces: BTreeMap<PathBuf, Workspace>,
    documents: Documents,
    /// The document that was edited last, whose module goes first.
    latest: PathBuf,
    published: Published,
}

/// A subject that is not yet checked this far.
pub struct Task {
    root: PathBuf,
    subject: Subject,
    scope: Scope,
}

impl Editor {
    pub fn open(&mut self, item: TextDocumentItem) {
        let is_terraform = |path: &PathBuf| {
            path.file_name().and_then(tflint_module::classify).is_some()
                || path.extension().is_some_and(|ending| ending == "hcl")
        };
        let Some(path) = path_of(&item.uri).filter(is_terraform) else {
            return;
        };
        let directory = path.parent().unwrap_or(&path);
        let folder = self
            .folders
            .iter()
            .filter(|it| path.starts_with(it))
            .max_by_key(|it| it.as_os_str().len());
        let root = folder
            .cloned()
            .unwrap_or_else(|| repository_root(directory));
        let workspace = self.workspaces.entry(root.clone()).or_insert_with(|| {
            let mut workspace = Workspace::new(&root);
            self.documents
                .values()
                .for_each(|it| workspace.set_text(&it.path, Some(it.text.clone())));
            workspace
        });
        workspace.watch_configuration(directory);
        self.documents
            .insert(path.clone(), Document::new(item, path.clone(), root));
        self.share_text(path);
    }

    pub fn change(&mut self, params: DidChangeTextDocumentParams) {
        let path = path_of(&params.text_document.uri);
        let Some(document) = path.and_then(|path| self.documents.get_mut(&path)) else {
            return;
        };
        document.version = params.text_document.version;
        params
            .content_changes
            .into_iter()
            .for_each(|change| document.apply(change));
        let path = document.path.clone();
        self.share_text(path);
    }

    pub fn close(&mut self, uri: &Uri) {
        let Some(closed) = path_of(uri).and_then(|path| self.documents.remove(&path)) else {
            return;
        };
        self.workspaces.retain(|root, _| {
            self.folders.contains(root) || self.documents.values().any(|it| it.root == *root)
        });
        self.share_text(closed.path);
    }

    /// Any workspace may call into any other, so each sees every buffer.
    fn share_text(&mut self, path: PathBuf) {
        let text = self.documents.get(&path).map(|it| it.text.clone());
        for workspace in self.workspaces.values_mut() {
            workspace.set_text(&path, text.clone());
        }
        self.latest = path;
    }

    pub fn note_written(&mut self, uri: &Uri) {
        if let Some(path) = path_of(uri) {
            self.workspaces
                .values_mut()
                .for_each(|workspace| workspace.session.note_written(&path));
        }
    }

    pub fn look_at_disk(&mut self) {
        self.workspaces
            .values_mut()
            .for_each(Workspace::look_at_disk);
    }

    /// The edited module, then the other open ones, then the callers of each.
    pub fn next_task(&self) -> Option<Task> {
        let documents = self
            .documents
            .get(&self.latest)
            .into_iter()
            .chain(self.documents.values());
        documents
            .flat_map(|document| self.tasks_for(document))
            .min_by_key(|task| task.scope)
    }

    fn tasks_for(&self, document: &Document) -> Vec<Task> {
        let Some(Workspace { session, .. }) = self.workspaces.get(&document.root) else {
            return Vec::new();
        };
        let task = |subject| {
            let scope = match session.checked(&subject) {
                None => Scope::Interfaces,
                Some(Scope::Interfaces) => Scope::Module,
                Some(Scope::Module) => Scope::WithCallers,
                Some(Scope::WithCallers) => return None,
            };
            Some(Task {
                root: document.root.clone(),
                subject,
                scope,
            })
        };
        session
            .subjects_of(&document.path)
            .into_iter()
            .filter_map(task)
            .collect()
    }

    pub fn perform(&mut self, task: &Task, is_interrupted: impl Fn() -> bool + Sync) {
        if let Some(workspace) = self.workspaces.get_mut(&task.root) {
            workspace.check(&task.subject, task.scope, &self.documents, is_interrupted);
        }
        self.publish();
    }

    pub fn publish(&mut self) {
        for (root, workspace) in &mut self.workspaces {
            let own = self.documents.values().filter(|it| it.root == *root);
            let open: Vec<Subject> = own
                .flat_map(|it| workspace.session.subjects_of(&it.path))
                .collect();
            workspace.retain(|subject| open.contains(subject));
        }
        let is_waiting = |it: &&Document| {
            self.tasks_for(it)
                .iter()
                .any(|task| task.scope == Scope::Interfaces)
        };
        let waiting: Vec<&Path> = self
            .documents
            .values()
            .filter(is_waiting)
            .map(|it| it.path.as_path())
            .collect();
        let found = self.workspaces.values().flat_map(Workspace::found);
        self.published
            .update(found, &self.documents, |path| !waiting.contains(&path));
    }

    /// Brings a document's own diagnostics up to date, so that a request about it does not hold them back.
    fn check_document(&mut self, path: &Path) {
        let is_own = |task: &Task| task.scope < Scope::WithCallers;
        while let Some(task) = self
            .documents
            .get(path)
            .and_then(|it| self.tasks_for(it).into_iter().find(is_own))
        {
            self.perform(&task, || false);
        }
    }

    pub fn inspect<T>(&mut self, uri: &Uri, look: impl FnOnce(&Inspection) -> T) -> Option<T> {
        self.check_document(&path_of(uri)?);
        let document = self.documents.get(&path_of(uri)?)?;
        let session = &mut self.workspaces.get_mut(&document.root)?.session;
        let subject = session.subjects_of(&document.path).into_iter().next()?;
        session.inspect(&subject, &document.real_path, look)
    }

    pub fn code_actions(&mut self, uri: &Uri, range: Range) -> Option<Vec<CodeAction>> {
        self.check_document(&path_of(uri)?);
        let document = self.documents.get(&path_of(uri)?)?;
        let session = &mut self.workspaces.get_mut(&document.root)?.session;
        let subject = session.subjects_of(&document.path).into_iter().next()?;
        Some(code_actions(
            session,
            &subject,
            &self.documents,
            document,
            self.published.of(&document.uri),
            range,
        ))
    }
}
