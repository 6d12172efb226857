"""The tests that are files. A folder named Inputs holds what tests read, and no test."""

import os
import shutil
import sys
from pathlib import Path
from typing import Any

config: Any = globals()["config"]
lit_config: Any = globals()["lit_config"]

root = Path(__file__).resolve().parent.parent
build = Path(lit_config.params.get("build", root / "build")).resolve()
sys.path.append(str(root / "tools" / "lit"))

import gpurace_lit  # noqa: E402

config.name = "gpurace"
config.suffixes = [".cu", ".hip", ".cl", ".test", ".ll"]
config.excludes = ["Inputs"]
config.test_source_root = str(root / "test")
config.test_exec_root = str(build / "lit")
config.test_format = gpurace_lit.HeaderTest(str(build / "bin" / "gpurace"))

llvm_tools = (build / "test" / "llvm-tools.txt").read_text().splitlines()
folders = [build / "bin", build / "test", *llvm_tools, config.environment["PATH"]]
config.environment["PATH"] = os.pathsep.join(map(str, folders))
config.environment["XDG_CACHE_HOME"] = str(build / "test-cache")
# Headers are worth keeping, while a result from the last run would change what a test sees.
shutil.rmtree(build / "test-cache" / "gpurace" / "results", ignore_errors=True)

# `%exits 3 COMMAND` passes when the command exits with 3, and joins its two outputs.
config.substitutions.append(("%exits", f"sh {root / 'test' / 'Inputs' / 'exits.sh'}"))
# `%needed FILE [FLAG...]` passes when the file is verified, and not without any needed line.
needed = f"%python {root / 'test' / 'Inputs' / 'needed.py'} %t.cu"
config.substitutions.append(("%needed", needed))
# `%verdicts FILE [FLAG...]` passes when each kernel gets the verdict of the comment above it.
config.substitutions.append(("%verdicts", f"%python {root / 'test' / 'Inputs' / 'verdicts.py'}"))
# `%paste FILE COPY [FLAG...]` passes when the statements of its conditions make each kernel verify.
config.substitutions.append(("%paste", f"%python {root / 'test' / 'Inputs' / 'paste.py'}"))
config.substitutions.append(("%python", sys.executable))
config.substitutions.append(("%examples", str(root / "examples")))
config.substitutions.append(("%root", str(root)))
config.substitutions.append(("%build", str(build)))

if Path("/dev/nvidiactl").exists():
    config.available_features.add("gpu")
