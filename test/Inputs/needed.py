"""Expects every kernel of a file to be verified, and to have a defect without any one of the lines
that are marked `// Needed`. Such a line belongs to the last kernel that starts above it.

Usage: needed.py COPY SOURCE [FLAG...]
"""

import json
import re
import subprocess
import sys
from pathlib import Path

KERNEL = re.compile(r"__global__ void(?: __\w+__\(.*?\))?\s+(\w+)\(")


def expect(verdict: str, what: str, source: Path, flags: list[str]) -> bool:
    command = ["gpurace", "--format=json", "--repairs=0", str(source), *flags]
    run = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    kernels = json.loads(run.stdout)["kernels"]
    wrong = [kernel for kernel in kernels if kernel["verdict"] != verdict]
    for kernel in wrong:
        print(f"{what}: {kernel['name']} is {kernel['verdict']}, not {verdict}")
    if not kernels:
        print(f"{what}: no kernel")
    return bool(kernels) and not wrong


def main() -> int:
    copy, source, flags = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]
    lines = source.read_text().splitlines(keepends=True)
    results = [expect("verified", "as it is", source, flags)]
    for index, line in enumerate(lines):
        if "// Needed" in line:
            name = KERNEL.findall("".join(lines[:index]))[-1]
            copy.write_text("".join([*lines[:index], "\n", *lines[index + 1 :]]))
            what = f"without line {index + 1}"
            results.append(expect("defect", what, copy, [f"--kernel={name}", *flags]))
    if len(results) == 1:
        print("no line is marked as needed")
    return 0 if all(results) and len(results) > 1 else 1


if __name__ == "__main__":
    sys.exit(main())
