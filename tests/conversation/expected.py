"""Sets up the scripted conversation's project, and checks the events that its hooks have logged."""

import json
import shutil
from pathlib import Path

HERE = Path(__file__).resolve().parent
SCRIPT = json.loads((HERE / "script.json").read_text())
EVENTS = json.loads((HERE / "events.json").read_text())


def copy_project(folder):
    shutil.copytree(HERE / "project", folder, dirs_exist_ok=True)


def narrowed(actual, expected):
    """Returns `actual` without the fields that `expected` does not name."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        return {key: narrowed(actual[key], value) for key, value in expected.items() if key in actual}
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        return list(map(narrowed, actual, expected))
    return actual


def check_events(folder):
    logged = [json.loads(line) for line in Path(folder, "events.jsonl").read_text().splitlines()]
    names = [event["hook_event_name"] for event in logged]
    assert names == [event["hook_event_name"] for event in EVENTS], names
    for actual, expected in zip(logged, EVENTS, strict=True):
        assert narrowed(actual, expected) == expected, actual
