"""The GoogleTest programs, which are built as build/test/NAME-test."""

from pathlib import Path
from typing import Any

import lit.formats

config: Any = globals()["config"]
lit_config: Any = globals()["lit_config"]

build = Path(lit_config.params.get("build", Path(__file__).parents[2] / "build")).resolve()

config.name = "unit"
config.test_source_root = config.test_exec_root = str(build / "test")
config.test_format = lit.formats.GoogleTest(".", "-test")
config.environment["XDG_CACHE_HOME"] = str(build / "test-cache")
