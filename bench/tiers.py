"""Checks some corpora with each tier of the solver switched off, and prints what that costs."""

import argparse
import json
import re
import subprocess
from pathlib import Path

from bench.speed import ROOT, Source, read_manifest

OWN_TIERS = ["ranges", "arithmetic", "cases", "local-search"]
# Without the memo, one Z3 context serves all queries of a kernel.
TRIALS = [
    [],
    ["memo"],
    *(["memo", tier] for tier in [*OWN_TIERS, "radix", "lemmas", "z3"]),
    ["memo", *OWN_TIERS],
]


def check(source: Source, command: list[str]) -> tuple[list[str], float]:
    """The verdicts of a file, and the solver's CPU time."""
    run = subprocess.run(
        [*command, source.path, *source.flags],
        cwd=source.folder,
        capture_output=True,
        text=True,
        check=False,
    )
    kernels = json.loads(run.stdout)["kernels"] if run.stdout else []
    spent = re.search(r"([\d.]+) s  the solver", run.stderr)
    return [kernel["verdict"] for kernel in kernels], float(spent[1]) if spent else 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=ROOT / "build" / "bin")
    parser.add_argument("--timeout", default="1", help="seconds for one kernel")
    parser.add_argument(
        "--corpus", nargs=2, type=Path, action="append", metavar=("MANIFEST", "CHECKOUT")
    )
    options = parser.parse_args()
    sources = [source for corpus in options.corpus for source in read_manifest(*corpus)]
    program = [str(options.bin / "gpurace"), "--format=json", "--time-report", "--repairs=0"]
    print(f"{'without':48}{'proved':>8}{'defect':>8}{'undecided':>10}{'solver':>10}")
    for off in TRIALS:
        flags = [f"--timeout={options.timeout}", *(f"--no-tier={tier}" for tier in off)]
        results = [check(source, [*program, "-j1", *flags]) for source in sources]
        verdicts = [verdict for found, _ in results for verdict in found]
        proved = verdicts.count("verified") + verdicts.count("conditional")
        defects = verdicts.count("defect")
        seconds = sum(spent for _, spent in results)
        print(
            f"{', '.join(off) or 'nothing':48}{proved:8}{defects:8}"
            f"{len(verdicts) - proved - defects:10}{seconds:8.1f} s",
            flush=True,
        )


if __name__ == "__main__":
    main()
