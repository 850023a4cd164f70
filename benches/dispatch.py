"""Callback dispatch from Python, beside pluggy."""

import tempfile
from collections.abc import Callable
from itertools import cycle, islice
from types import MappingProxyType, SimpleNamespace
from typing import Any

import pluggy
from measure import Job, compare

import agentcore

Event = dict[str, Any]
Callback = Callable[[Event], Any]
COUNT = 20_000
EVENTS = [
    {"tool_name": tool, "tool_input": {"command": "ls -la", "description": "List files"}, "tool_use_id": "call_1"}
    for tool in ("Bash", "Read", "Edit", "Grep", "mcp__tracker__get_issue")
]


def ours(workspace: agentcore.Workspace, callbacks: list[Callback], *, blocks: bool, inline: bool = True) -> Job:
    session = workspace.session()
    for callback in callbacks:
        session.on("PreToolUse", callback)
    # Only a dict takes the inline path.
    events = [event if inline else MappingProxyType(event) for event in EVENTS]

    def job(count: int) -> None:
        for event in islice(cycle(events), count):
            assert session.emit("PreToolUse", event).blocked is blocks

    return job


def theirs(callbacks: list[Callback], *, blocks: bool) -> Job:
    manager = pluggy.PluginManager("bench")
    manager.add_hookspecs(SimpleNamespace(pre_tool_use=pluggy.HookspecMarker("bench")(lambda event: None)))  # type: ignore[arg-type]
    for callback in callbacks:
        manager.register(type("Plugin", (), {"pre_tool_use": staticmethod(pluggy.HookimplMarker("bench")(callback))})())
    hook = manager.hook

    def job(count: int) -> None:
        for event in islice(cycle(EVENTS), count):
            assert (not hook.pre_tool_use(event=event)) is not blocks

    return job


def silent(count: int) -> list[Callback]:
    return [lambda event: None for _ in range(count)]


def refuse(event: Event) -> Any:
    return agentcore.deny("not now")


CASES: dict[str, list[Callback]] = {
    "1 silent callback": silent(1),
    "5 silent callbacks": silent(5),
    "1 callback that denies": [refuse],
}

with tempfile.TemporaryDirectory() as empty, agentcore.Workspace(empty, home=empty, managed_dir=empty) as workspace:
    for title, callbacks in CASES.items():
        blocks = refuse in callbacks
        compare(
            f"Python, {title}",
            ours(workspace, callbacks, blocks=blocks),
            "pluggy",
            theirs(callbacks, blocks=blocks),
            COUNT,
        )
    inline, full = (ours(workspace, silent(1), blocks=False, inline=inline) for inline in (True, False))
    compare("Python, 1 silent callback", inline, "our full path", full, COUNT)
