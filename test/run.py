"""Runs lit on the tests, and prints their tally last. Usage: run.py BUILD [lit's arguments]"""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path


def main() -> int:
    build, *arguments = sys.argv[1:]
    if not any(Path(argument).exists() for argument in arguments):
        arguments.append(str(Path(__file__).parent))
    results = Path(build) / "test-results.json"
    results.unlink(missing_ok=True)
    command = ["lit", "-sv", f"--param=build={build}", f"--output={results}", *arguments]
    status = subprocess.run(command, check=False).returncode
    if results.exists():
        codes = Counter(test["code"] for test in json.loads(results.read_text())["tests"])
        passed = codes["PASS"] + codes["XFAIL"]
        not_run = codes["UNSUPPORTED"] + codes["SKIPPED"] + codes["EXCLUDED"]
        print(f"{passed} passed, {codes.total() - passed - not_run} failed")
    return status


if __name__ == "__main__":
    sys.exit(main())
