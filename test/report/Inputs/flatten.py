"""Prints `path = value` for each leaf of the JSON on standard input, for FileCheck to read."""

import json
import sys
from typing import Any


def walk(value: Any, path: str) -> None:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            walk(item, f"{path}.{key}")
    else:
        print(f"{path} = {json.dumps(value, ensure_ascii=False)}")


walk(json.load(sys.stdin), "")
