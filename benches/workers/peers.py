"""A Python peer's side of a job. The peer is named after the job's file."""

import asyncio
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import cycle, islice
from types import SimpleNamespace
from typing import Any

from protocol import JOB, aserve, callbacks, report, serve

SKILLS = JOB["options"]["cwd"] + "/.claude/skills"


def with_pluggy() -> None:
    import pluggy

    manager = pluggy.PluginManager("bench")
    specification: Any = SimpleNamespace(fire=pluggy.HookspecMarker("bench")(lambda event: None))
    manager.add_hookspecs(specification)
    for callback in callbacks():
        manager.register(type("Plugin", (), {"fire": staticmethod(pluggy.HookimplMarker("bench")(callback))})())
    # A loop of its own: it takes only keywords, and a wrapper would count against it.
    fire, calls = manager.hook.fire, cycle(JOB["calls"])
    gist = bool(fire(event=next(calls)[1]))
    for count in map(int, sys.stdin):
        start = time.perf_counter()
        for _, fields in islice(calls, count):
            assert bool(fire(event=fields)) == gist
        report(start, gist)


def with_subprocess() -> None:
    def run(_: str, fields: Any) -> int:
        command = ["/bin/sh", "-c", "true"]
        return subprocess.run(command, input=json.dumps(fields), capture_output=True, text=True).returncode

    serve((run, bool))


def with_skills_ref() -> None:
    from skills_ref_rs import read_properties

    serve((lambda *_: [read_properties(f"{SKILLS}/{name}") for name in os.listdir(SKILLS)], len))


def with_deepagents() -> None:
    from deepagents.backends import FilesystemBackend
    from deepagents.middleware.skills import _list_skills

    backend = FilesystemBackend(root_dir=SKILLS, virtual_mode=False)
    serve((lambda *_: _list_skills(backend, SKILLS), len))


async def with_mcp() -> None:
    import mcp

    server = JOB["options"]["mcp_servers"]["s"]
    async with mcp.Client(server.get("url") or mcp.StdioServerParameters(command=server["command"])) as client:
        JOB["calls"] = [(tool.removeprefix("mcp__s__"), input) for tool, input in JOB["calls"]]
        await aserve((client.call_tool, lambda result: len(result.content[0].text)))


PEERS: dict[str, Callable[[], None]] = {
    "pluggy": with_pluggy,
    "subprocess.run": with_subprocess,
    "skills-ref-rs": with_skills_ref,
    "deepagents": with_deepagents,
    "mcp": lambda: asyncio.run(with_mcp()),
}
PEERS[sys.argv[2]]()
