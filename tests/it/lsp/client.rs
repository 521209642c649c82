//! A scripted client for the language server.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::Project;

/// Ends a test that would otherwise hang.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Client {
    pub project: Project,
    server: Child,
    replies: Receiver<Value>,
    requests: i32,
    /// The text and version of each open file.
    buffers: BTreeMap<String, (String, i32)>,
    /// The latest `publishDiagnostics` for each URI.
    published: BTreeMap<String, Value>,
    pub messages: Vec<String>,
}

impl Client {
    pub fn start(files: &[(&str, &str)]) -> Client {
        let mut client = Client::spawn(files, "lsp");
        client.request(
            "initialize",
            json!({ "rootUri": client.uri(""), "capabilities": {} }),
        );
        client.notify("initialized", json!({}));
        client
    }

    pub fn spawn(files: &[(&str, &str)], arguments: &str) -> Client {
        let project = Project::new(files);
        let mut server = project
            .command(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut output, (sender, replies)) =
            (BufReader::new(server.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            let mut header = String::new();
            while output.read_line(&mut header).unwrap() > 0
                && output.read_line(&mut header).unwrap() > 0
            {
                let mut body = vec![0; header["Content-Length:".len()..].trim().parse().unwrap()];
                output.read_exact(&mut body).unwrap();
                _ = sender.send(serde_json::from_slice(&body).unwrap());
                header.clear();
            }
        });
        let (buffers, published) = (BTreeMap::new(), BTreeMap::new());
        Client {
            project,
            server,
            replies,
            requests: 0,
            buffers,
            published,
            messages: Vec::new(),
        }
    }

    pub fn uri(&self, file: &str) -> String {
        let path = self
            .project
            .path(file)
            .display()
            .to_string()
            .replace('\\', "/");
        format!(
            "file:///{}",
            path.trim_start_matches(['/', '?']).replace(' ', "%20")
        )
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.server
            .stdin
            .as_ref()
            .unwrap()
            .write_all(bytes.as_ref())
            .unwrap();
    }

    pub fn send(&mut self, body: impl ToString) {
        let body = body.to_string();
        self.write(format!("Content-Length: {}\r\n\r\n{body}", body.len()));
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    /// The whole response.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        self.send(
            json!({ "jsonrpc": "2.0", "id": self.requests, "method": method, "params": params }),
        );
        loop {
            let message = self.receive();
            if message["id"] == self.requests && message["method"].is_null() {
                return message;
            }
        }
    }

    pub fn receive(&mut self) -> Value {
        let message = self
            .replies
            .recv_timeout(PATIENCE)
            .unwrap_or_else(|it| panic!("{it}: {:#?}", self.published));
        let params = &message["params"];
        match message["method"].as_str() {
            Some("textDocument/publishDiagnostics") => {
                self.published
                    .insert(params["uri"].as_str().unwrap().to_owned(), params.clone());
            }
            Some("window/showMessage") => self
                .messages
                .push(params["message"].as_str().unwrap().to_owned()),
            _ => {}
        }
        message
    }

    pub fn open(&mut self, file: &str) {
        self.open_as(file, &self.project.read(file));
    }

    pub fn open_as(&mut self, file: &str, text: &str) {
        self.buffers.insert(file.to_owned(), (text.to_owned(), 1));
        let document =
            json!({ "uri": self.uri(file), "languageId": "terraform", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn edit(&mut self, file: &str, text: &str) {
        self.buffers.get_mut(file).unwrap().0 = text.to_owned();
        self.change(file, json!({ "text": text }));
    }

    pub fn change(&mut self, file: &str, change: Value) {
        self.buffers.get_mut(file).unwrap().1 += 1;
        let document = json!({ "uri": self.uri(file), "version": self.buffers[file].1 });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [change] }),
        );
    }

    pub fn close(&mut self, file: &str) {
        self.buffers.remove(file);
        self.notify(
            "textDocument/didClose",
            json!({ "textDocument": { "uri": self.uri(file) } }),
        );
    }

    /// Writes a file as another program would, and reports it.
    pub fn write_on_disk(&mut self, file: &str, text: &str) {
        self.project.write(file, text);
        self.notify(
            "workspace/didChangeWatchedFiles",
            json!({ "changes": [{ "uri": self.uri(file), "type": 2 }] }),
        );
    }

    /// Waits until the file, in its latest version, has exactly these diagnostics, each as `line rule`.
    pub fn expect(&mut self, file: &str, expected: &[&str]) -> Vec<Value> {
        let version = json!(self.buffers.get(file).map(|(_, version)| version));
        loop {
            if let Some(params) = self
                .published
                .get(&self.uri(file))
                .filter(|it| it["version"] == version)
            {
                let diagnostics = params["diagnostics"].as_array().unwrap();
                let line = |it: &Value| it["range"]["start"]["line"].as_u64().unwrap() + 1;
                let found: Vec<String> = diagnostics
                    .iter()
                    .map(|it| format!("{} {}", line(it), it["code"].as_str().unwrap()))
                    .collect();
                if found == expected {
                    return diagnostics.clone();
                }
            }
            self.receive();
        }
    }

    /// The position of the first `needle` in an open file.
    pub fn position(&self, file: &str, needle: &str) -> Value {
        let text = &self.buffers[file].0;
        let before = &text[..text.find(needle).unwrap()];
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        json!({ "line": before.matches('\n').count(), "character": column })
    }

    pub fn hover(&mut self, file: &str, needle: &str) -> String {
        let params = json!({ "textDocument": { "uri": self.uri(file) }, "position": self.position(file, needle) });
        let text = &self.request("textDocument/hover", params)["result"]["contents"]["value"];
        text.as_str().unwrap_or_default().replace("\n\n", " / ")
    }

    /// Each code action at `needle`: its title, and the file's text after it.
    pub fn actions(&mut self, file: &str, needle: &str) -> Vec<(String, String)> {
        let (uri, at) = (self.uri(file), self.position(file, needle));
        let params = json!({ "textDocument": { "uri": uri }, "range": { "start": at, "end": at }, "context": { "diagnostics": [] } });
        let response = self.request("textDocument/codeAction", params);
        let apply = |action: &Value| {
            let edits = action["edit"]["changes"][&uri].as_array().unwrap();
            (
                action["title"].as_str().unwrap().to_owned(),
                edited(&self.buffers[file].0, edits),
            )
        };
        response["result"]
            .as_array()
            .unwrap()
            .iter()
            .map(apply)
            .collect()
    }

    pub fn exit(mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

/// Applies text edits, which are in the order of the file.
pub fn edited(text: &str, edits: &[Value]) -> String {
    let offset = |position: &Value| {
        let lines = text
            .split_inclusive('\n')
            .take(position["line"].as_u64().unwrap() as usize);
        lines.flat_map(str::encode_utf16).count() + position["character"].as_u64().unwrap() as usize
    };
    let mut units: Vec<u16> = text.encode_utf16().collect();
    for edit in edits.iter().rev() {
        let range = offset(&edit["range"]["start"])..offset(&edit["range"]["end"]);
        units.splice(range, edit["newText"].as_str().unwrap().encode_utf16());
    }
    String::from_utf16(&units).unwrap()
}
