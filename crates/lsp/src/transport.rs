//! Frames in and out. Nothing that a client sends ends the stream but its end.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, channel};

use lsp_server::{ErrorCode, Message, Notification, RequestId};
use lsp_types::{MessageType, ShowMessageParams, notification};
use serde_json::{Value, json};

const MAX_MESSAGE_BYTES: u64 = 64 << 20;
const MAX_HEADER_BYTES: u64 = 4096;
const LENGTH_HEADER: &str = "content-length:";

pub enum Incoming {
    Message(Message),
    Malformed {
        id: Option<RequestId>,
        code: ErrorCode,
        reason: String,
    },
}

/// The messages that have arrived and are not yet handled.
pub struct Inbox {
    receiver: Receiver<Incoming>,
    received: VecDeque<Incoming>,
    waiting: Arc<AtomicUsize>,
}

impl Inbox {
    /// Reads standard input on a thread of its own, so that work can stop for the next keystroke.
    pub fn start() -> io::Result<Inbox> {
        let (sender, receiver) = channel();
        let waiting = Arc::new(AtomicUsize::new(0));
        let count = waiting.clone();
        std::thread::Builder::new().spawn(move || {
            let mut input = io::stdin().lock();
            while let Some(incoming) = read(&mut input) {
                count.fetch_add(1, Ordering::SeqCst);
                _ = sender.send(incoming);
            }
        })?;
        Ok(Inbox {
            receiver,
            received: VecDeque::new(),
            waiting,
        })
    }

    /// Waits for a message. `None` at the end of the input.
    pub fn take(&mut self) -> Option<Incoming> {
        let incoming = self
            .received
            .pop_front()
            .or_else(|| self.receiver.recv().ok())?;
        self.waiting.fetch_sub(1, Ordering::SeqCst);
        Some(incoming)
    }

    /// Once true, it stays so until a message is taken.
    pub fn has_mail(&self) -> impl Fn() -> bool + Sync + use<> {
        let waiting = self.waiting.clone();
        move || waiting.load(Ordering::SeqCst) > 0
    }

    pub fn waiting_notifications(&mut self) -> impl Iterator<Item = &Notification> {
        self.received.extend(self.receiver.try_iter());
        self.received.iter().filter_map(|incoming| match incoming {
            Incoming::Message(Message::Notification(notification)) => Some(notification),
            _ => None,
        })
    }
}

fn read(input: &mut impl BufRead) -> Option<Incoming> {
    let malformed = |id, code, reason| Some(Incoming::Malformed { id, code, reason });
    let length = read_headers(input)?;
    if length > MAX_MESSAGE_BYTES {
        let reason = format!(
            "the message is larger than the limit of {} MiB",
            MAX_MESSAGE_BYTES >> 20
        );
        return malformed(None, ErrorCode::ParseError, reason);
    }
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).ok()?;
    let value: Value = match serde_json::from_slice(&body) {
        Ok(value) => value,
        Err(error) => {
            return malformed(
                None,
                ErrorCode::ParseError,
                format!("the message is not JSON: {error}"),
            );
        }
    };
    let id = value
        .get("id")
        .and_then(|id| serde_json::from_value(id.clone()).ok());
    match value.is_object().then(|| serde_json::from_value(value)) {
        Some(Ok(message)) => Some(Incoming::Message(message)),
        _ => malformed(
            id,
            ErrorCode::InvalidRequest,
            "the message is not a request, response or notification".into(),
        ),
    }
}

/// Skips whatever comes before a length header, even on its line: that finds the next frame after a broken one.
fn read_headers(input: &mut impl BufRead) -> Option<u64> {
    let (mut length, mut line) = (None, Vec::new());
    loop {
        if input
            .take(MAX_HEADER_BYTES)
            .read_until(b'\n', &mut line)
            .ok()?
            == 0
        {
            return None;
        }
        if !line.ends_with(b"\n") {
            line.drain(..line.len().saturating_sub(MAX_HEADER_BYTES as usize));
            continue;
        }
        let text = String::from_utf8_lossy(&line).to_ascii_lowercase();
        match text.rsplit_once(LENGTH_HEADER) {
            Some((_, digits)) => length = digits.trim().parse().ok(),
            None if text.trim().is_empty() && length.is_some() => return length,
            None => {}
        }
        line.clear();
    }
}

/// A client that has gone closes our input as well, so a failed write needs no handling.
pub fn send(message: impl Into<Message>) {
    _ = message.into().write(&mut io::stdout().lock());
}

pub fn notify<N: notification::Notification>(params: N::Params) {
    send(Notification::new(N::METHOD.to_owned(), params));
}

pub fn show_error(message: &str) {
    notify::<notification::ShowMessage>(ShowMessageParams {
        typ: MessageType::ERROR,
        message: message.to_owned(),
    });
}

/// Unlike a `Response`, this can have the null id of a request that could not be read.
pub fn refuse(id: Option<RequestId>, code: ErrorCode, reason: &str) {
    let body =
        json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code as i32, "message": reason } })
            .to_string();
    let mut out = io::stdout().lock();
    _ = write!(out, "Content-Length: {}\r\n\r\n{body}", body.len()).and_then(|()| out.flush());
}
