#!/usr/bin/env python3
"""Replays racy kernels and their fixed twins on a GPU, beside compute-sanitizer.

`prepare` needs a build of gpurace and no card. `replay` needs a card and the CUDA toolkit, and only
the folder that `prepare` wrote. It prints the table of docs/gpu.md.
"""

import argparse
import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

SANITIZER_SECONDS = 30


def prepare(build: Path, folders: list[Path], out: Path) -> None:
    out.mkdir(parents=True)
    shutil.copy(build / "bin" / "gpurace-run", out)
    for racy in (path for folder in folders for path in sorted(folder.glob("*.racy.cu"))):
        name = racy.name.removesuffix(".racy.cu")
        case = out / racy.parent.name / name
        case.mkdir(parents=True)
        source = shutil.copy(racy, case / "racy.cu")
        twin = racy.with_name(f"{name}.fixed.cu")
        flags = ["--repairs=0", f"--emit-repro={case / 'racy'}", "-o", str(case / "report.txt")]
        subprocess.run([build / "bin" / "gpurace", source, *flags], check=False)
        subprocess.run([build / "test" / "bundle-launch", case / "fixed", twin, racy], check=True)


def sanitize(runner: Path, case: Path) -> str:
    """What the tool for this kind of defect says of nvcc's build, under the first witness."""
    bundles = sorted(case.glob("racy/*"))
    if not bundles:
        return "-"
    source, ptx = case / "racy.cu", case / "nvcc.ptx"
    subprocess.run(
        ["nvcc", "-w", "-arch=native", "-lineinfo", "-ptx", source, "-o", ptx], check=True
    )
    tool = "synccheck" if "BARRIER_DIVERGENCE" in source.read_text() else "racecheck"
    command = [
        "compute-sanitizer",
        f"--tool={tool}",
        runner,
        "--repeat=1",
        f"--ptx={ptx}",
        bundles[0],
    ]
    done = subprocess.run(
        ["timeout", str(SANITIZER_SECONDS), *map(str, command)],
        capture_output=True,
        text=True,
        check=False,
    )
    (case / "sanitizer.txt").write_text(done.stdout + done.stderr)
    if re.search(r"(RACECHECK|ERROR) SUMMARY: [1-9]", done.stdout):
        return f"{tool}: reports it"
    return f"{tool}: " + ("nothing" if "nothing seen" in done.stdout else "did not run")


def describe(replays: list[dict[str, Any]]) -> str:
    if not replays:
        return "no bundle"
    if any(replay["error"] for replay in replays):
        return "error"
    seen = sum(replay["sightings"] > 0 for replay in replays)
    return f"{seen} of {len(replays)} seen" if seen else "nothing"


def replay(out: Path, repeat: int) -> None:
    runner = out.resolve() / "gpurace-run"
    bundles = sorted(path.parent for path in out.glob("*/*/*/*/witness.json"))
    command: list[str | Path] = [runner, "--format=json", f"--repeat={repeat}", *bundles]
    printed = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    (out / "replay.json").write_text(printed)
    report = json.loads(printed)
    if report["unavailable"]:
        raise SystemExit(report["unavailable"])
    cases = sorted(path.parent for path in out.glob("*/*/racy.cu"))
    with ThreadPoolExecutor(4) as pool:
        verdicts = list(pool.map(lambda case: sanitize(runner, case), cases))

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
        compared = {each["matchesCpu"] for each in fixed} - {None}
        outputs = "-" if not compared else "same" if all(compared) else "differ"
        cells = [
            str(case.relative_to(out)),
            describe(racy),
            ", ".join(harm) or "-",
            describe(fixed),
        ]
        print("| " + " | ".join([*cells, outputs, verdict]) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    first = commands.add_parser("prepare")
    first.add_argument("out", type=Path)
    first.add_argument("folders", type=Path, nargs="+")
    first.add_argument("--build", type=Path, default=Path("build"))
    second = commands.add_parser("replay")
    second.add_argument("out", type=Path)
    second.add_argument("--repeat", type=int, default=6)
    asked = parser.parse_args()
    if asked.command == "prepare":
        prepare(asked.build, asked.folders, asked.out)
    else:
        replay(asked.out, asked.repeat)


if __name__ == "__main__":
    main()
