//! What the two sides can do, as they say at the start.

use std::path::PathBuf;

use lsp_types::notification::{DidChangeWatchedFiles, Notification};
use lsp_types::{MarkupKind, TextDocumentSyncKind};
use serde_json::{Value, json};

use crate::uri;

#[derive(Default)]
pub struct Client {
    pub folders: Vec<PathBuf>,
    pub watches_files: bool,
    pub refreshes_hints: bool,
    reads_markdown: bool,
}

impl Client {
    /// Picks out the few fields that matter, so that an odd one elsewhere cannot fail the handshake.
    pub fn from_initialize(params: &Value) -> Client {
        let can = |pointer: &str| {
            params["capabilities"]
                .pointer(pointer)
                .unwrap_or(&Value::Null)
        };
        let folders = params["workspaceFolders"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|folder| &folder["uri"]);
        let folders = folders
            .chain([&params["rootUri"]])
            .filter_map(|it| uri::to_path(&it.as_str()?.parse().ok()?));
        Client {
            folders: folders.map(|path| uri::real_path(&path)).collect(),
            watches_files: can("/workspace/didChangeWatchedFiles/dynamicRegistration") == true,
            refreshes_hints: can("/workspace/inlayHint/refreshSupport") == true,
            reads_markdown: can("/textDocument/hover/contentFormat")
                .as_array()
                .is_some_and(|it| it.contains(&json!("markdown"))),
        }
    }

    pub fn markup(&self) -> MarkupKind {
        if self.reads_markdown {
            MarkupKind::Markdown
        } else {
            MarkupKind::PlainText
        }
    }
}

pub fn server_capabilities() -> Value {
    json!({
        "serverInfo": { "name": crate::NAME, "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "positionEncoding": "utf-16",
            // With whole texts, one lost message cannot put the two sides out of step for good.
            "textDocumentSync": { "openClose": true, "change": TextDocumentSyncKind::FULL, "save": true },
            "hoverProvider": true,
            "inlayHintProvider": true,
            "codeActionProvider": { "codeActionKinds": ["quickfix"] },
            "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
        },
    })
}

pub fn watched_files() -> Value {
    let watchers = json!([{ "globPattern": "**/*.{tf,tofu,tfvars,json,hcl,toml}" }]);
    let method = DidChangeWatchedFiles::METHOD;
    json!({ "registrations": [{ "id": "files", "method": method, "registerOptions": { "watchers": watchers } }] })
}
