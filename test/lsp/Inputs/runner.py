"""Runs the tests of a script in the order of their definitions, since they may share a server."""

import signal
from typing import Any


def run_tests(definitions: dict[str, Any]) -> None:
    # A server that never answers must not hold the test run.
    signal.alarm(600)
    for name, test in list(definitions.items()):
        if name.startswith("test_"):
            print(name, flush=True)
            test()
