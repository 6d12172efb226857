#!/usr/bin/env python3
"""Replays racy kernels and their fixed twins on a GPU, beside compute-sanitizer, and compares
the outputs of race-free generated kernels with the interpreter's.

`prepare` needs a build of gpurace and no card. `replay` needs a card and the CUDA toolkit, and only
the folder that `prepare` wrote. It prints the figures of docs/gpu.md.
"""

import argparse
import itertools
import json
import re
import shutil
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

SANITIZER_SECONDS = 30
# Most of the time goes to the driver's compiler, on the CPU.
PROCESSES = 6


def prepare(build: Path, folders: list[Path], out: Path) -> None:
    out.mkdir(parents=True)
    shutil.copy(build / "bin" / "gpurace-run", out)
    sources = (path for folder in folders for path in sorted(folder.glob("*.c[ul]")))
    for racy in (path for path in sources if path.stem.endswith((".racy", ".faulty"))):
        name = racy.name.split(".")[0]
        case = out / racy.parent.name / name
        case.mkdir(parents=True)
        source = shutil.copy(racy, case / f"racy{racy.suffix}")
        twin = racy.with_name(f"{name}.fixed{racy.suffix}")
        flags = ["--repairs=0", f"--emit-repro={case / 'racy'}", "-o", str(case / "report.txt")]
        subprocess.run([build / "bin" / "gpurace", source, *flags], check=False)
        # It refuses a twin whose header has no block size, and the table then says "no bundle".
        subprocess.run([build / "test" / "bundle-launch", case / "fixed", twin, racy], check=False)


def generate(build: Path, count: int, out: Path) -> None:
    seeds = itertools.count(1)
    while count:
        seed = next(seeds)
        flags = ["--print", f"--seed={seed}", "--count=1", *(["--modern"] if seed % 2 else [])]
        text = subprocess.check_output([build / "bin" / "gpurace-fuzz", *flags], text=True)
        if not text.startswith("//pass"):
            continue
        source = out / "generated" / str(seed) / "kernel.cu"
        source.parent.mkdir(parents=True)
        source.write_text(text)
        bundles, number = source.with_name("launch"), str(seed % 7 + 1)
        # It refuses inputs under which the kernel overflows, say.
        subprocess.run([build / "test" / "bundle-launch", bundles, source, number], check=False)
        count -= bundles.exists()


def sanitize(runner: Path, case: Path, synccheck: bool) -> str:
    """What compute-sanitizer says of nvcc's build, under the first witness."""
    bundles = sorted(case.glob("racy/*"))
    if not bundles or not (case / "racy.cu").exists():
        return "-"
    source, ptx = case / "racy.cu", case / "nvcc.ptx"
    tool = "synccheck" if "BARRIER_DIVERGENCE" in source.read_text() else "racecheck"
    if tool == "synccheck" and not synccheck:
        return "not run"
    # A barrier whose phases were not proved may hang, and nvcc's build has no guard.
    if re.search("deadlock|the proof stopped at", (case / "report.txt").read_text()):
        return "can hang"
    arch = "sm_90a" if "--arch=sm_90a" in source.read_text() else "native"
    subprocess.run(
        ["nvcc", "-w", f"-arch={arch}", "-lineinfo", "-ptx", source, "-o", ptx], check=True
    )
    launch = [str(runner), "--repeat=1", f"--ptx={ptx}", str(bundles[0])]
    command = ["timeout", str(SANITIZER_SECONDS), "compute-sanitizer", f"--tool={tool}", *launch]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    (case / "sanitizer.txt").write_text(done.stdout + done.stderr)
    if re.search("RACECHECK SUMMARY: [1-9]|Barrier error detected", done.stdout):
        return f"{tool}: reported"
    if "did not end in time" in done.stdout + done.stderr:
        return f"{tool}: deadlock"
    return f"{tool}: nothing" if "nothing seen" in done.stdout else f"{tool}: failed"


def describe(replays: list[dict[str, Any]]) -> str:
    if not replays:
        return "no bundle"
    if any(replay["error"] for replay in replays):
        return "error"
    seen = sum(replay["sightings"] > 0 for replay in replays)
    if seen:
        return f"{seen} of {len(replays)} seen"
    return "nothing, cut short" if any(replay["gap"] for replay in replays) else "nothing"


def compare_outputs(replays: list[dict[str, Any]]) -> str:
    compared = {each["matchesCpu"] for each in replays} - {None}
    return "-" if not compared else "same" if all(compared) else "differ"


def run_bundles(runner: Path, bundles: list[Path], repeat: int) -> Any:
    command: list[str | Path] = [runner, "--format=json", f"--repeat={repeat}", *bundles]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    if report["unavailable"]:
        raise SystemExit(report["unavailable"])
    return report


def replay(out: Path, repeat: int, sanitizer: bool, synccheck: bool) -> None:
    runner = out.resolve() / "gpurace-run"
    bundles = sorted(path.parent for path in out.glob("*/*/*/*/witness.json"))
    shares = [bundles[first::PROCESSES] for first in range(min(PROCESSES, len(bundles)))]
    cases = sorted(path.parent for path in out.glob("*/*/racy.c[ul]"))
    with ThreadPoolExecutor(PROCESSES) as pool:
        reports = list(pool.map(lambda share: run_bundles(runner, share, repeat), shares))
        report = reports[0] | {"bundles": [each for part in reports for each in part["bundles"]]}
        (out / "replay.json").write_text(json.dumps(report, indent=1))
        verdicts = ["not run"] * len(cases)
        if sanitizer:
            verdicts = list(pool.map(lambda case: sanitize(runner, case, synccheck), cases))

    print(f"{report['device']}, {repeat} launches of each bundle\n")
    print("| case | findings | harm | fixed twin | outputs | compute-sanitizer |")
    print("| --- " * 6 + "|")
    for case, verdict in zip(cases, verdicts, strict=True):
        racy, fixed = (
            [each for each in report["bundles"] if Path(each["path"]).parent == case / side]
            for side in ("racy", "fixed")
        )
        harm = [
            word
            for word, key in [("read", "readVaries"), ("outputs", "outputsVary")]
            if any(each[key] for each in racy)
        ]
        cells = [
            str(case.relative_to(out)),
            describe(racy),
            ", ".join(harm) or "-",
            describe(fixed),
        ]
        print("| " + " | ".join([*cells, compare_outputs(fixed), verdict]) + " |")

    print("\n| generated kernels | defects | outputs |\n| --- | --- | --- |")
    generated = [[each] for each in report["bundles"] if Path(each["path"]).match("launch/*")]
    tally = Counter((describe(each), compare_outputs(each)) for each in generated)
    for (defects, outputs), count in tally.most_common():
        print(f"| {count} | {defects} | {outputs} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    first = commands.add_parser("prepare")
    first.add_argument("out", type=Path)
    first.add_argument("folders", type=Path, nargs="+")
    first.add_argument("--build", type=Path, default=Path("build"))
    first.add_argument("--generated", type=int, default=0, metavar="COUNT")
    second = commands.add_parser("replay")
    second.add_argument("out", type=Path)
    second.add_argument("--repeat", type=int, default=6)
    second.add_argument(
        "--sanitizer",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="also launch nvcc's build, which has no guards, under compute-sanitizer",
    )
    second.add_argument(
        "--synccheck",
        action="store_true",
        help="also launch divergent barriers with no guard, which can block the card for a while",
    )
    asked = parser.parse_args()
    if asked.command == "prepare":
        prepare(asked.build, asked.folders, asked.out)
        generate(asked.build, asked.generated, asked.out)
    else:
        replay(asked.out, asked.repeat, asked.sanitizer, asked.synccheck)


if __name__ == "__main__":
    main()
