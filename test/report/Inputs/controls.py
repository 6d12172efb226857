"""Checks that no character which commands a terminal is printed. Usage: controls.py FOLDER"""

import json
import os
import subprocess
import sys
import unicodedata
from pathlib import Path

CONTROLS = "\x1b\x7f\x9b\u061c\u200f\u2028\u202e\u2066\U000e0001"
NAME = f"a{CONTROLS}\n.cu"


def output(*command: str) -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    text = done.stdout.decode()
    assert not set(text) & set(CONTROLS), ascii((command, text))
    return text


os.chdir(sys.argv[1])
Path(NAME).write_text(
    "#define STORE(to) to = threadIdx.x\n"
    f"__global__ void k(int *a) {{ /* {CONTROLS} 漢\té */ a[0] = threadIdx.x; }} // {CONTROLS}\n"
    f"__global__ void quiet(int *a) {{ STORE(a[0]); }} // gpurace: ignore(race): {CONTROLS} why\n"
    f"// gpurace: ignore({CONTROLS}): no such kind\n",
    encoding="utf-8",
)

lines = output("gpurace", NAME, "-v").splitlines()
source = next(line for line in lines if "a[0] = threadIdx.x" in line)
caret = lines[lines.index(source) + 1]
before = source[: source.index("a[0]")]
assert "<U+202E>" in before and "漢" in before, before
assert caret.index("^") == sum(1 + (unicodedata.east_asian_width(c) == "W") for c in before), lines

assert "<U+009B>" in output("gpurace", f"absent{CONTROLS}.cu")
assert "<U+009B>" in output("gpurace", NAME, f"--flag{CONTROLS}")
assert "<U+009B>" in output("gpurace-lsp", f"--flag{CONTROLS}")
assert "<U+009B>" in output("gpurace-run", CONTROLS)
assert "U+009B" in output("gpurace", NAME, "--format=html")
assert "\\u009b" in output("gpurace-run", "--format=json", CONTROLS)

# JSON keeps them, as escapes.
output("gpurace", NAME, "--format=sarif", "-o", "report")
(run,) = json.loads(output("cat", "report"))["runs"]
(suppressed,) = run["properties"]["suppressedResults"]
assert suppressed["suppressions"][0]["justification"] == f"{CONTROLS} why"
