"""Checks what LSP 3.17 and JSON-RPC ask of messages and their order. Usage: lifecycle.py FILE"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from runner import run_tests

from bench.editor import Editor

file = Path(sys.argv[1]).resolve()
RACY = "__global__ void k(int *a) { a[0] += 1; }\n"
DOCUMENT = {"textDocument": {"uri": file.as_uri()}}
OPEN = {"textDocument": {"uri": file.as_uri(), "languageId": "cuda", "version": 1, "text": RACY}}
LINE = {"start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 9}}


def message(method: str, **fields: Any) -> str:
    return json.dumps({"jsonrpc": "2.0", "method": method, **fields})


def session(*bodies: str) -> tuple[list[Any], int]:
    """The id and the error code of each message that comes back, and the exit status."""
    sent = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies).encode()
    done = subprocess.run(["gpurace-lsp"], input=sent, stdout=subprocess.PIPE, check=False)
    parts = done.stdout.split(b"Content-Length")[1:]
    answers = [json.loads(part.split(b"\r\n\r\n")[1]) for part in parts]
    return [(a.get("id"), a.get("error", {}).get("code")) for a in answers], done.returncode


def test_order_of_messages() -> None:
    assert session(
        message("textDocument/codeLens", id=1, params=DOCUMENT),
        message("textDocument/didOpen", params=OPEN),
        message("initialize", id=2, params={"capabilities": {}}),
        message("initialize", id=3, params={"capabilities": {}}),
        message("textDocument/didClose", params=DOCUMENT),
        message("shutdown", id=4),
        message("textDocument/didOpen", params=OPEN),
        message("textDocument/didClose", params=DOCUMENT),
        message("textDocument/codeLens", id=5, params=DOCUMENT),
        message("shutdown", id=6),
        message("exit"),
    ) == ([(1, -32002), (2, None), (3, -32600), (4, None), (5, -32600), (6, -32600)], 0)
    assert session(message("exit"), message("initialize", id=1)) == ([], 1)


def test_malformed_messages() -> None:
    assert session(
        message("initialize", id=1, params={"capabilities": {}}),
        "{",
        "[]",
        json.dumps({"id": 2, "method": "shutdown"}),
        message("textDocument/didOpen"),
        message("textDocument/codeLens", id=3),
        message("textDocument/codeLens", id=4, params={"textDocument": {"uri": "untitled:1"}}),
        message("exit"),
    ) == ([(1, None), (None, -32700), (None, -32600), (2, -32600), (3, -32602), (4, None)], 1)


def test_refresh_has_no_params() -> None:
    editor = Editor(["gpurace-lsp"], {"workspace": {"codeLens": {"refreshSupport": True}}})
    assert editor.capabilities["codeActionProvider"] is True
    editor.open(file, RACY)
    refresh = editor.take(lambda sent: sent.get("method") == "workspace/codeLens/refresh")
    assert refresh.keys() == {"jsonrpc", "id", "method"}, refresh

    def actions(**context: Any) -> Any:
        return editor.about(file, "codeAction", range=LINE, context={"diagnostics": [], **context})

    assert actions(only=["quickfix"]) and not actions(only=["source.organizeImports"])
    assert editor.quit() == 0


run_tests(globals())
