"""Every case of cases/, through every language."""

import json
import subprocess
import sys

import pytest
from built import CLI, ROOT

HOSTS = ROOT / "tests/hosts"
COMMANDS = {
    "cli": [sys.executable, "-S", HOSTS / "cli.py", CLI],
    "python": [sys.executable, HOSTS / "host.py"],
    "asyncio": [sys.executable, HOSTS / "host.py", "--async"],
    "node": ["node", HOSTS / "host.cjs"],
    "c": [sys.executable, "-S", HOSTS / "c/run"],
}
LINES = [line.decode() for file in sorted(ROOT.glob("tests/cases/*.jsonl")) for line in file.read_bytes().splitlines()]


def steps(case):
    if "call" in case:
        return [{"op": "authorize", **case["call"]}]
    if "event" in case:
        fields = {"tool_use_id": "call_1", **case["event"].get("input", {})}
        return [{"op": "emit", "event": case["event"]["name"], "fields": fields}]
    skill = {"op": "skill", "args": "", "by": "user", **case["skill"]}
    return [{"op": "listing"}, skill, *({"op": "authorize", **call} for call in case.get("then", []))]


def observe(case, results):
    """The results under the names that `expect` uses."""
    if "skill" in case:
        listing, invocation, *calls = results
        return {
            "error": "error" in invocation,
            "text": invocation.get("text", ""),
            "listing": listing["text"],
            "decisions": [call["behavior"] for call in calls],
        }
    (result,) = results
    return {**result, "decision": result.get("behavior"), "context": "\n".join(result["context"])}


@pytest.mark.parametrize("host", COMMANDS)
@pytest.mark.parametrize("line", LINES, ids=lambda line: json.loads(line)["name"])
def test_case(project, line, host):
    case = json.loads(line.replace("${ROOT}", str(project.root)))
    for name, content in case.get("files", {}).items():
        project.write(name, content)
    for name, target in case.get("symlinks", {}).items():
        (project.root / name).parent.mkdir(parents=True, exist_ok=True)
        (project.root / name).symlink_to(target)
    request = json.dumps({**project.options, "mode": case.get("mode"), "steps": steps(case)})
    output = subprocess.run(
        COMMANDS[host], input=request.encode(), stdout=subprocess.PIPE, check=True, timeout=120
    ).stdout
    seen = observe(case, json.loads(output))

    assert seen.get("error", False) == case["expect"].get("error", False)
    for key, wanted in case["expect"].items():
        subject, _, test = key.rpartition("_")
        if test in ("has", "lacks"):
            for text in [wanted] if isinstance(wanted, str) else wanted:
                assert (text in (seen[subject] or "")) == (test == "has"), (key, text, seen[subject])
        elif subject == "files":
            assert [name for name in wanted if (project.root / name).exists()] == (wanted if test == "exist" else [])
        elif key == "file_lines":
            assert {name: (project.root / name).read_text().count("\n") for name in wanted} == wanted
        else:
            assert seen[key] == wanted, key
