"""Edits kernels as a user would, and checks what the server says. Usage: session.py FOLDER"""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

from runner import run_tests

from bench.editor import Editor

folder = Path(sys.argv[1]).resolve()
file = folder / "kernel.cu"
settings = folder / ".gpurace.toml"
SETTINGS = 'version = 1\nflags = ["--blockDim=64", "--gridDim=1"]\n'
settings.write_text(SETTINGS)
STORE = "__global__ void k(int *a) { a[threadIdx.x * STEP] = threadIdx.x; }\n"
RACY = """__global__ void flip(int *out) {
  __shared__ int s[64];
  s[threadIdx.x] = 1;
  /* 𝛼 é */ out[threadIdx.x] = s[63 - threadIdx.x];
}
"""
FIXED = RACY.replace("= 1;\n", "= 1;\n  __syncthreads();\n")
editor = Editor(["gpurace-lsp"])


def codes(version: int | None = None) -> list[str]:
    return [diagnostic["code"] for diagnostic in editor.diagnostics(file, version)]


def lenses() -> list[str]:
    return [lens["command"]["title"] for lens in editor.about(file, "codeLens")]


def actions(diagnostic: Any) -> Any:
    context = {"diagnostics": [diagnostic]}
    return editor.about(file, "codeAction", range=diagnostic["range"], context=context)


def applied(action: Any, text: str) -> str:
    (edit,) = action["edit"]["changes"][file.as_uri()]
    start = edit["range"]["start"]
    assert edit["range"]["end"] == start and start["character"] == 0, edit
    lines = text.splitlines(keepends=True)
    lines.insert(start["line"], edit["newText"])
    return "".join(lines)


def test_race_and_its_actions() -> None:
    editor.open(file, RACY)
    (race,) = editor.diagnostics(file)
    assert (race["code"], race["severity"]) == ("read-write-race", 1), race
    assert race["range"]["start"] == {"line": 3, "character": 32}, race
    assert race["range"]["end"] == {"line": 3, "character": 51}, race
    assert "blockDim = 64" in race["message"], race
    other = race["relatedInformation"][0]["location"]
    assert (other["uri"], other["range"]["start"]["line"]) == (file.as_uri(), 2), other
    assert lenses()[0].startswith("gpurace: defect")

    repair, suppress = actions(race)
    assert applied(repair, RACY) == FIXED
    editor.change(file, FIXED)
    assert codes() == [] and lenses()[0].startswith("gpurace: verified")
    editor.change(file, applied(suppress, RACY))
    assert codes() == [] and "(suppressed)" in lenses()[0]


def test_one_cause_is_one_diagnostic() -> None:
    steps = "".join(f"    s[t] += s[t + {step}];\n" for step in (16, 8, 4))
    head = "__global__ void k(volatile int *s) {\n  if (int t = threadIdx.x; t < 32) {\n"
    editor.change(file, head + steps + "  }\n}\n")
    (race,) = editor.diagnostics(file)
    assert "have one cause" in json.dumps(race["relatedInformation"]), race
    last = {"start": {"line": 4, "character": 4}, "end": {"line": 4, "character": 4}}
    assert "__syncwarp" in json.dumps(actions({**race, "range": last})[0])


def test_compile_errors_are_one_line() -> None:
    editor.change(file, RACY.replace("threadIdx", "missing"))
    assert codes() == ["not-checked"]
    editor.change(file, RACY + "__global__ void broken() { missing(); }\n")
    assert codes() == ["not-checked", "read-write-race"]


def test_only_the_last_text_counts() -> None:
    for text in [FIXED, RACY] * 10:
        editor.change(file, text)
    assert codes() == ["read-write-race"]


def test_edited_kernel_comes_first() -> None:
    second = FIXED.replace("flip", "flop")
    editor.change(file, FIXED + second)
    assert len(lenses()) == 2
    editor.change(file, RACY + RACY.replace("flip", "flop"))
    assert [len(codes()), len(codes())] == [1, 2]


def test_unsaved_header_reaches_its_includer() -> None:
    header = folder / "step.cuh"
    header.write_text("#define STEP 1\n")
    editor.change(file, '#include "step.cuh"\n' + STORE)
    version = editor.version
    assert len(lenses()) == 1
    editor.unread.clear()
    editor.open(header, "#define STEP 0\n")
    assert codes(version) == ["write-write-race"]


def test_header_changes_on_disk() -> None:
    header = folder / "outside.h"
    header.write_text("#define STEP 1\n")
    editor.change(file, '#include "outside.h"\n' + STORE)
    assert codes() == []
    header.write_text("#define STEP 0\n")
    assert codes() == ["write-write-race"]
    # An answer is never older than the question.
    header.write_text("#define STEP 2\n")
    assert lenses()[0].startswith("gpurace: verified")


def test_missing_header_appears() -> None:
    editor.change(file, '#include "later.h"\n' + STORE)
    assert codes() == ["not-checked"]
    (folder / "later.h").write_text("#define STEP 0\n")
    assert codes() == ["write-write-race"]


def test_flags_change_on_disk() -> None:
    editor.change(file, "#ifndef STEP\n#define STEP 1\n#endif\n" + STORE)
    assert lenses()[0].startswith("gpurace: verified")
    database = folder / "compile_commands.json"
    command = {"directory": str(folder), "file": file.name, "command": "nvcc -DSTEP=0 kernel.cu"}
    database.write_text(json.dumps([command]))
    assert lenses()[0].startswith("gpurace: defect")
    settings.write_text(SETTINGS.replace("64", "1"))
    assert lenses()[0].startswith("gpurace: verified")
    settings.write_text(SETTINGS)
    assert lenses()[0].startswith("gpurace: defect")
    database.unlink()
    assert lenses()[0].startswith("gpurace: verified")


def test_baseline_of_the_settings() -> None:
    baseline = folder / "known.json"
    settings.write_text(SETTINGS + f'baseline = "{baseline.name}"\n')
    editor.change(file, RACY)
    assert codes() == ["not-checked"]
    file.write_text(RACY)
    subprocess.run(["gpurace", file, f"--write-baseline={baseline}"], check=True)
    assert lenses()[0].startswith("gpurace: defect (in the baseline)")
    editor.change(file, RACY + "#define STEP 0\n" + STORE)
    assert len(lenses()) == 2
    assert codes() == ["write-write-race"]
    settings.write_text(SETTINGS)


def test_crash_leaves_the_server_standing() -> None:
    # The check waits for this pipe for ever, so it is certain to be running.
    os.mkfifo(folder / "pipe.h")
    editor.change(file, '#include "pipe.h"\n' + RACY)
    with (folder / "pipe.h").open("w"):
        server = editor.server.pid
        (check,) = Path(f"/proc/{server}/task/{server}/children").read_text().split()
        os.kill(int(check), signal.SIGKILL)
        (message,) = editor.diagnostics(file)
    assert "the check crashed" in message["message"], message
    editor.change(file, RACY)
    assert codes() == ["read-write-race"]


def test_opencl_and_hip() -> None:
    sources = {
        "kernel.cl": "kernel void k(global int *a) { a[0] = get_local_id(0); }\n",
        "kernel.hip": "__global__ void k(int *a) { a[warpSize] = threadIdx.x; }\n",
    }
    for name, text in sources.items():
        editor.open(folder / name, text)
        (race,) = editor.diagnostics(folder / name)
        assert race["code"] == "write-write-race", race
        assert ("work-item" in race["message"]) == name.endswith(".cl"), race
        editor.tell("textDocument/didClose", {"textDocument": {"uri": (folder / name).as_uri()}})


def test_closing_clears() -> None:
    assert editor.ask("textDocument/hover", {})["error"]["code"] == -32601
    editor.unread.clear()
    editor.tell("textDocument/didClose", {"textDocument": {"uri": file.as_uri()}})
    cleared = {"uri": file.as_uri(), "diagnostics": []}
    editor.take(lambda message: message.get("params") == cleared)
    assert editor.quit() == 0


run_tests(globals())
