//! The protocol: its life cycle, and which method does what.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::notification::{
    Cancel, DidChangeTextDocument, DidChangeWatchedFiles, DidChangeWorkspaceFolders,
    DidCloseTextDocument, DidOpenTextDocument, DidSaveTextDocument, Exit, Initialized,
    Notification as _,
};
use lsp_types::request::{
    CodeActionRequest, HoverRequest, Initialize, InlayHintRefreshRequest, InlayHintRequest,
    RegisterCapability, Request as _, Shutdown,
};
use lsp_types::{CodeActionKind, CodeActionOrCommand};
use serde_json::{Value, json};

use crate::client::{Client, server_capabilities, watched_files};
use crate::editor::Editor;
use crate::hints::inlay_hints;
use crate::hover::hover;
use crate::transport::{Inbox, Incoming, refuse, send, show_error};
use crate::uri;

/// While the user is at work, files that were read are looked at again this often.
const DISK_INTERVAL: Duration = Duration::from_secs(2);
const INTERNAL_ERROR: &str = "internal error; this is a bug in tflint-rs, please report it";

pub struct Server {
    inbox: Inbox,
    state: State,
    client: Client,
    editor: Editor,
    next_look_at_disk: Instant,
    /// An edit to one file can change the hints in another, which the editor must be told to ask for again.
    has_stale_hints: bool,
    requests_sent: i32,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    New,
    Running,
    ShutDown,
}

type Answer = Result<Value, (ErrorCode, String)>;

impl Server {
    pub fn new(inbox: Inbox) -> Server {
        let (client, editor) = (Client::default(), Editor::default());
        let (state, next_look_at_disk) = (State::New, Instant::now());
        Server {
            inbox,
            state,
            client,
            editor,
            next_look_at_disk,
            has_stale_hints: false,
            requests_sent: 0,
        }
    }

    /// Checks only while no message waits, so a burst of edits costs one check.
    pub fn serve(mut self) -> ExitCode {
        loop {
            self.guarded(|server| server.work_until(server.inbox.has_mail()));
            match self.inbox.take() {
                None => break,
                Some(Incoming::Message(Message::Notification(it))) if it.method == Exit::METHOD => {
                    break;
                }
                Some(Incoming::Message(Message::Notification(it))) => {
                    _ = self.guarded(|server| server.notice(it))
                }
                Some(Incoming::Message(Message::Request(request))) => self.respond(request),
                Some(Incoming::Message(Message::Response(_))) => {}
                Some(Incoming::Malformed { id, code, reason }) => refuse(id, code, &reason),
            }
        }
        if self.state == State::ShutDown {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        }
    }

    fn guarded<T>(&mut self, work: impl FnOnce(&mut Server) -> T) -> Option<T> {
        catch_unwind(AssertUnwindSafe(|| work(self)))
            .inspect_err(|_| show_error(INTERNAL_ERROR))
            .ok()
    }

    fn work_until(&mut self, is_interrupted: impl Fn() -> bool + Sync) {
        while self.state == State::Running && !is_interrupted() {
            if let Some(task) = self.editor.next_task() {
                self.editor.perform(&task, &is_interrupted);
                self.has_stale_hints = true;
            } else if Instant::now() >= self.next_look_at_disk {
                self.look_at_disk();
            } else {
                if std::mem::take(&mut self.has_stale_hints) && self.client.refreshes_hints {
                    self.ask(InlayHintRefreshRequest::METHOD, Value::Null);
                }
                return;
            }
        }
    }

    fn look_at_disk(&mut self) {
        self.editor.look_at_disk();
        self.next_look_at_disk = Instant::now() + DISK_INTERVAL;
    }

    fn ask(&mut self, method: &str, params: Value) {
        self.requests_sent = self.requests_sent.wrapping_add(1);
        send(Request {
            id: self.requests_sent.into(),
            method: method.to_owned(),
            params,
        });
    }

    /// A notification cannot be answered, so one that makes no sense is dropped.
    fn notice(&mut self, Notification { method, params }: Notification) -> Option<()> {
        fn read<N: lsp_types::notification::Notification>(params: Value) -> Option<N::Params> {
            serde_json::from_value(params).ok()
        }
        match method.as_str() {
            _ if self.state != State::Running => {}
            Initialized::METHOD if self.client.watches_files => {
                self.ask(RegisterCapability::METHOD, watched_files())
            }
            DidOpenTextDocument::METHOD => self
                .editor
                .open(read::<DidOpenTextDocument>(params)?.text_document),
            DidChangeTextDocument::METHOD => {
                self.editor.change(read::<DidChangeTextDocument>(params)?)
            }
            DidCloseTextDocument::METHOD => {
                self.editor
                    .close(&read::<DidCloseTextDocument>(params)?.text_document.uri);
                self.editor.publish();
            }
            DidSaveTextDocument::METHOD => self.look_at_disk(),
            DidChangeWatchedFiles::METHOD => {
                read::<DidChangeWatchedFiles>(params)?
                    .changes
                    .iter()
                    .for_each(|it| self.editor.note_written(&it.uri));
                self.look_at_disk();
            }
            DidChangeWorkspaceFolders::METHOD => {
                let event = read::<DidChangeWorkspaceFolders>(params)?.event;
                let path = |folder: &lsp_types::WorkspaceFolder| {
                    Some(uri::real_path(&uri::to_path(&folder.uri)?))
                };
                self.editor
                    .folders
                    .retain(|known| event.removed.iter().filter_map(path).all(|it| it != *known));
                self.editor
                    .folders
                    .extend(event.added.iter().filter_map(path));
            }
            _ => {}
        }
        Some(())
    }

    fn respond(&mut self, request: Request) {
        let id = request.id.clone();
        match self.guarded(|server| server.answer(request)) {
            Some(Ok(result)) => send(Response::new_ok(id, result)),
            Some(Err((code, reason))) => refuse(Some(id), code, &reason),
            None => refuse(Some(id), ErrorCode::InternalError, INTERNAL_ERROR),
        }
    }

    fn answer(&mut self, Request { id, method, params }: Request) -> Answer {
        if method == InlayHintRequest::METHOD {
            // Editors ask for hints after each keystroke. They can wait, and the next keystroke cannot.
            self.work_until(self.inbox.has_mail());
        }
        let refusal = |code, reason: &str| Err((code, reason.to_owned()));
        match (self.state, method.as_str()) {
            (State::New, Initialize::METHOD) => {
                (self.state, self.client) = (State::Running, Client::from_initialize(&params));
                self.editor.folders = self.client.folders.clone();
                Ok(server_capabilities())
            }
            (State::New, _) => refusal(
                ErrorCode::ServerNotInitialized,
                "the first request must be `initialize`",
            ),
            (State::ShutDown, _) => {
                refusal(ErrorCode::InvalidRequest, "the server has been shut down")
            }
            (_, Initialize::METHOD) => refusal(
                ErrorCode::InvalidRequest,
                "the server is already initialized",
            ),
            (_, Shutdown::METHOD) => {
                // A script that sends all its messages at once still gets its diagnostics.
                self.work_until(|| false);
                self.state = State::ShutDown;
                Ok(Value::Null)
            }
            _ if self.is_cancelled(&id) => {
                refusal(ErrorCode::RequestCanceled, "the request was cancelled")
            }
            (_, InlayHintRequest::METHOD) if self.is_edited_next(&params) => {
                refusal(ErrorCode::ContentModified, "the document has changed")
            }
            (_, InlayHintRequest::METHOD) => handle::<InlayHintRequest>(params, |params| {
                self.editor.inspect(&params.text_document.uri, |it| {
                    inlay_hints(it, params.range)
                })
            }),
            (_, HoverRequest::METHOD) => handle::<HoverRequest>(params, |params| {
                let (at, markup) = (params.text_document_position_params, self.client.markup());
                self.editor
                    .inspect(&at.text_document.uri, |it| hover(it, at.position, markup))
                    .flatten()
            }),
            (_, CodeActionRequest::METHOD) => handle::<CodeActionRequest>(params, |params| {
                let wants_fixes = params
                    .context
                    .only
                    .is_none_or(|kinds| kinds.contains(&CodeActionKind::QUICKFIX));
                let actions = wants_fixes.then(|| {
                    self.editor
                        .code_actions(&params.text_document.uri, params.range)
                });
                Some(
                    actions
                        .flatten()
                        .into_iter()
                        .flatten()
                        .map(CodeActionOrCommand::CodeAction)
                        .collect(),
                )
            }),
            _ => Err((
                ErrorCode::MethodNotFound,
                format!("unknown method `{method}`"),
            )),
        }
    }

    fn is_cancelled(&mut self, id: &RequestId) -> bool {
        let id = json!(id);
        self.inbox
            .waiting_notifications()
            .any(|it| it.method == Cancel::METHOD && it.params["id"] == id)
    }

    fn is_edited_next(&mut self, params: &Value) -> bool {
        let mut edits = self
            .inbox
            .waiting_notifications()
            .filter(|it| it.method == DidChangeTextDocument::METHOD);
        edits.any(|it| it.params["textDocument"]["uri"] == params["textDocument"]["uri"])
    }
}

fn handle<R: lsp_types::request::Request>(
    params: Value,
    answer: impl FnOnce(R::Params) -> R::Result,
) -> Answer {
    let params = serde_json::from_value(params);
    let params = params.map_err(|error| {
        (
            ErrorCode::InvalidParams,
            format!("invalid parameters: {error}"),
        )
    })?;
    Ok(json!(answer(params)))
}
