"""Expects each kernel of a file to get the verdict that the nearest comment above it starts with,
as in `// defect: the mask omits the caller`.

Usage: verdicts.py SOURCE [FLAG...]
"""

import json
import re
import subprocess
import sys
from pathlib import Path

LABEL = re.compile(r"^// (verified|conditional|defect|possible|unknown)\b", re.MULTILINE)


def main() -> int:
    source = Path(sys.argv[1])
    lines = source.read_text().splitlines(keepends=True)
    command = ["gpurace", "--format=json", "--repairs=0", *sys.argv[1:]]
    run = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    kernels = json.loads(run.stdout)["kernels"]

    wrong = []
    for kernel in kernels:
        expected = LABEL.findall("".join(lines[: kernel["line"]]))[-1]
        if kernel["verdict"] != expected:
            wrong.append(f"'{kernel['name']}' is {kernel['verdict']}, and not {expected}")
    written = len(re.findall(r"__global__|\bkernel void", "".join(lines)))
    if len({kernel["line"] for kernel in kernels}) != written:
        wrong.append(f"not all {written} kernels have a verdict")
    print("\n".join(wrong))
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
