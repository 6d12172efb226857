"""Checks SARIF on standard input for what GitHub requires, and prints the alerts that it opens."""

import json
import sys

(run,) = json.load(sys.stdin)["runs"]
rules = run["tool"]["driver"]["rules"]
for rule in rules:
    assert rule["help"]["text"], rule
    for field in ("shortDescription", "fullDescription"):
        assert 0 < len(rule[field]["text"]) <= 1024, rule
for result in run["results"]:
    assert rules[result["ruleIndex"]]["id"] == result["ruleId"] and result["message"]["text"]
    places = [at["physicalLocation"] for at in result["locations"] + result["relatedLocations"]]
    for place in places:
        assert place["region"].keys() == {"startLine", "startColumn", "endLine", "endColumn"}, place
    file, line = places[0]["artifactLocation"]["uri"], places[0]["region"]["startLine"]
    print(f"{file}:{line}: {result['ruleId']}, {result.get('baselineState', 'no baseline')}")
