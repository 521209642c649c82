#!/usr/bin/env python3
"""Measures the time from an edit to its diagnostics in the language server.

Each FILE is opened in a server of its own, in its git repository, and a local is typed at its end, one character
at a time. Nothing is written to disk. Times are in milliseconds:

  open      from didOpen to the first diagnostics
  edit      from didChange to the first diagnostics of that version: the median, the 95th percentile and the slowest
  whole     from the last didChange until every callee and caller is checked too
"""

import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path

TYPED = 'concat(["one", "two"], [for n in [1, 2] : "x${n}"])'


class Server:
    def __init__(self, binary, root):
        self.process = subprocess.Popen([binary, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.request("initialize", {"rootUri": root.as_uri(), "capabilities": {}})
        self.send(method="initialized", params={})

    def send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.process.stdin.flush()

    def wait_for(self, is_wanted):
        while header := self.process.stdout.readline():
            self.process.stdout.readline()
            message = json.loads(self.process.stdout.read(int(header.split(b":")[1])))
            if message.get("method") == "window/showMessage":
                raise SystemExit(message["params"]["message"])
            if is_wanted(message):
                return
        raise SystemExit("the server ended early")

    def request(self, method, params):
        self.send(id=method, method=method, params=params)
        self.wait_for(lambda message: message.get("id") == method)

    def time_diagnostics(self, method, params):
        version = params["textDocument"]["version"]
        start = time.perf_counter()
        self.send(method=method, params=params)
        self.wait_for(lambda message: message.get("params", {}).get("version") == version)
        return milliseconds_since(start)


def milliseconds_since(start):
    return (time.perf_counter() - start) * 1000


def measure(binary, file, root, pause):
    root = root or next((it for it in file.parents if (it / ".git").exists()), Path.cwd())
    server, text, uri = Server(binary, root.resolve()), file.read_text(encoding="utf-8"), file.as_uri()
    document = {"uri": uri, "languageId": "terraform", "version": 0, "text": text}
    opening = server.time_diagnostics("textDocument/didOpen", {"textDocument": document})
    edits = []
    for length in range(1, len(TYPED) + 1):
        time.sleep(pause)
        change = {"text": f"{text}\nlocals {{\n  benchmark = {TYPED[:length]}\n}}\n"}
        params = {"textDocument": {"uri": uri, "version": length}, "contentChanges": [change]}
        start = time.perf_counter()
        edits.append(server.time_diagnostics("textDocument/didChange", params))
    # The server finishes its work before it answers this.
    server.request("shutdown", None)
    whole = milliseconds_since(start)
    server.send(method="exit")
    server.process.wait()
    return opening, statistics.median(edits), statistics.quantiles(edits, n=20)[-1], max(edits), whole


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("files", metavar="FILE", nargs="+", type=Path)
    parser.add_argument("--root", type=Path, help="the workspace (default: the git repository, else this directory)")
    parser.add_argument("--pause", type=float, default=0.1, help="seconds between keystrokes (default: 0.1)")
    arguments = parser.parse_args()
    print(f"{'open':>7} {'edit':>7} {'95th':>7} {'slowest':>7} {'whole':>7}  file")
    for file in arguments.files:
        times = measure(arguments.binary, file.resolve(), arguments.root, arguments.pause)
        print(" ".join(f"{it:7.1f}" for it in times), "", file, flush=True)


if __name__ == "__main__":
    main()
