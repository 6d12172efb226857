"""Expects each kernel of a file to be conditional, and verified once its statements are pasted in.

Prints the statements. Usage: paste.py SOURCE COPY [FLAG...]
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any


def check(path: Path) -> list[dict[str, Any]]:
    command = ["gpurace", "--format=json", "--repairs=0", str(path), *sys.argv[3:]]
    run = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    kernels: list[dict[str, Any]] = json.loads(run.stdout)["kernels"]
    return kernels


def others(kernels: list[dict[str, Any]], verdict: str) -> list[str]:
    return [f"'{k['name']}' is {k['verdict']}" for k in kernels if k["verdict"] != verdict]


def main() -> int:
    source, copy = Path(sys.argv[1]), Path(sys.argv[2])
    lines = source.read_text().splitlines(keepends=True)
    kernels = check(source)
    for kernel in sorted(kernels, key=lambda k: -k["line"]):
        statements = [condition["statement"] for condition in kernel["conditions"]]
        print(f"{kernel['name']}:", " | ".join(statements))
        body = next(i for i in range(kernel["line"] - 1, len(lines)) if "{" in lines[i])
        lines[body] = lines[body].replace("{", "\n".join(["{", *statements, ""]), 1)
    copy.write_text("#include <cassert>\n" + "".join(lines))

    wrong = others(kernels, "conditional") + others(check(copy), "verified")
    print(*wrong, sep="\n", file=sys.stderr)
    return 1 if wrong or not kernels else 0


if __name__ == "__main__":
    sys.exit(main())
