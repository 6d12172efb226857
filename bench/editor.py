"""A small LSP client that plays an editor, for the protocol test and the benchmark."""

import json
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any


class Editor:
    def __init__(self, command: Sequence[str], capabilities: Any = None) -> None:
        self.server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread: list[Any] = []
        self.requests = 0
        self.version = 0
        answer = self.ask("initialize", {"capabilities": capabilities or {}})
        self.capabilities = answer["result"]["capabilities"]
        self.tell("initialized", {})

    def tell(self, method: str, params: Any, **fields: int) -> None:
        assert self.server.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **fields}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.server.stdin.flush()

    def take(self, wanted: Callable[[Any], bool]) -> Any:
        """The oldest unread message that is wanted. It waits for one."""
        assert self.server.stdout
        while not any(map(wanted, self.unread)):
            size = int(self.server.stdout.readline().split(b":")[1])
            self.server.stdout.readline()
            self.unread.append(json.loads(self.server.stdout.read(size)))
        return self.unread.pop(list(map(wanted, self.unread)).index(True))

    def ask(self, method: str, params: Any) -> Any:
        self.requests += 1
        self.tell(method, params, id=self.requests)
        return self.take(lambda message: "method" not in message and message["id"] == self.requests)

    def about(self, file: Path, method: str, **params: Any) -> Any:
        params["textDocument"] = {"uri": file.as_uri()}
        return self.ask(f"textDocument/{method}", params)["result"]

    def open(self, file: Path, text: str) -> None:
        self.version += 1
        item = {"uri": file.as_uri(), "languageId": "cuda", "version": self.version, "text": text}
        self.tell("textDocument/didOpen", {"textDocument": item})

    def change(self, file: Path, text: str) -> None:
        self.version += 1
        item = {"uri": file.as_uri(), "version": self.version}
        changes = [{"text": text}]
        self.tell("textDocument/didChange", {"textDocument": item, "contentChanges": changes})

    def diagnostics(self, file: Path, version: int | None = None) -> Any:
        """The next that are published for the last text sent, or for this version."""
        wanted = {"uri": file.as_uri(), "version": version or self.version}
        message = self.take(lambda message: wanted.items() <= message.get("params", {}).items())
        return message["params"]["diagnostics"]

    def quit(self) -> int:
        self.ask("shutdown", None)
        self.tell("exit", None)
        self.server.communicate()
        return self.server.returncode
