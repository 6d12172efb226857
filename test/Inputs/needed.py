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


def verdicts(source: Path, flags: list[str]) -> list[tuple[str, str]]:
    command = ["gpurace", "--format=json", "--repairs=0", str(source), *flags]
    run = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    return [(kernel["name"], kernel["verdict"]) for kernel in json.loads(run.stdout)["kernels"]]


def main() -> int:
    copy, source, flags = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]
    lines = source.read_text().splitlines(keepends=True)
    needed: dict[str, list[int]] = {}
    for index, line in enumerate(lines):
        if "// Needed" in line:
            needed.setdefault(KERNEL.findall("".join(lines[:index]))[-1], []).append(index)

    wrong = [] if needed else ["no line is marked as needed"]
    wrong += [f"{name} is {got}" for name, got in verdicts(source, flags) if got != "verified"]
    # Compiling takes longest, so each run leaves out one line of every kernel.
    while left_out := {name: rest.pop() for name, rest in needed.items() if rest}:
        kept = ("\n" if index in left_out.values() else line for index, line in enumerate(lines))
        copy.write_text("".join(kept))
        found = verdicts(copy, [*(f"--kernel={name}" for name in left_out), *flags])
        for name, index in left_out.items():
            got = {verdict for kernel, verdict in found if kernel.split("<")[0] == name}
            if got != {"defect"}:
                wrong.append(f"without line {index + 1}, {name} is {got or 'missing'}")
    print(*wrong, sep="\n")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
