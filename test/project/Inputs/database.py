"""Writes build/compile_commands.json from lines of `FILE COMMAND` on standard input."""

import json
import sys
from pathlib import Path

build = Path("build").resolve()
build.mkdir(exist_ok=True)
rows = [line.strip().split(maxsplit=1) for line in sys.stdin if line.strip()]
entries = [{"directory": str(build), "file": file, "command": command} for file, command in rows]
(build / "compile_commands.json").write_text(json.dumps(entries))
