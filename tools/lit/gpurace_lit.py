"""A lit format in which a kernel with a `//pass` or `//xfail` first line is a test.

In a lit.cfg.py, with this folder on `sys.path`:

    import gpurace_lit
    config.suffixes = [".cu", ".hip", ".cl"]
    config.test_format = gpurace_lit.HeaderTest("gpurace")

A file with `RUN:` lines is an ordinary shell test.
"""

import json
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import lit.formats
import lit.Test

MARK = b"// conflict"


def is_on_marked_lines(finding: dict[str, Any], source: Path, marked: set[int]) -> bool:
    """A race has both accesses there. A barrier's other thread may be anywhere."""
    hits = [
        any(Path(frame["file"]) == source and frame["line"] in marked for frame in site["stack"])
        for site in finding["sites"]
    ]
    return any(hits) if finding["kind"] == "barrier-divergence" else all(hits)


class HeaderTest(lit.formats.ShTest):  # type: ignore[misc]
    """Expects the verdict of line 1 and, where lines are marked `// conflict`, an error on them."""

    def __init__(self, gpurace: str = "gpurace", flags: Sequence[str] = ()) -> None:
        super().__init__()
        self.command = [gpurace, "--check-header", "--format=json", *flags]

    def execute(self, test: Any, lit_config: Any) -> Any:
        source = Path(test.getSourcePath())
        text = source.read_bytes()
        if b"RUN:" in text:
            return super().execute(test, lit_config)

        command = [*self.command, str(source)]
        run = subprocess.run(command, capture_output=True, env=test.config.environment, check=False)
        log = f"$ {shlex.join(command)}\n{run.stderr.decode(errors='replace')}"
        kernels = json.loads(run.stdout or "{}").get("kernels", [])
        findings = [finding for kernel in kernels for finding in kernel["findings"]]
        for finding in findings:
            log += f"{finding['message']}, lines {[site['line'] for site in finding['sites']]}\n"
        for obstacle in (obstacle for kernel in kernels for obstacle in kernel["obstacles"]):
            log += f"line {obstacle['line']}: {obstacle['message']}\n"
        if run.returncode != 0:
            return lit.Test.Result(lit.Test.FAIL, log)

        marked = {number for number, line in enumerate(text.splitlines(), 1) if MARK in line}
        errors = [finding for finding in findings if finding["severity"] == "error"]
        if marked and not any(is_on_marked_lines(error, source, marked) for error in errors):
            return lit.Test.Result(lit.Test.FAIL, f"{log}no error is on lines {sorted(marked)}\n")
        return lit.Test.Result(lit.Test.PASS, log)
