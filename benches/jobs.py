"""Does one named job for `workers.mjs`. Each function sets its job up, and gives one checked run of it."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from itertools import cycle
from pathlib import Path

import agentcore

# Where `run` installs the peers.
sys.path.insert(0, "target/peers")

Run = Callable[[], bool]
OPTIONS = json.loads(sys.argv[2])
EVENT = {"tool_name": "Bash", "tool_input": {"command": "ls -la"}, "tool_use_id": "call_1"}
SKILLS = Path(OPTIONS["cwd"], ".claude/skills")
NAMES = os.listdir(SKILLS) if SKILLS.exists() else []


def hook() -> Run:
    session = agentcore.Workspace(**OPTIONS).session()
    return lambda: not session.emit("PreToolUse", EVENT).failures


def run_subprocess() -> Run:
    command = ["/bin/sh", "-c", "true"]
    return lambda: subprocess.run(command, input=json.dumps(EVENT), capture_output=True, text=True).returncode == 0


def deny() -> Run:
    session = agentcore.Workspace(**OPTIONS).session()
    session.on("PreToolUse", lambda _: agentcore.deny("not now"))
    return lambda: session.emit("PreToolUse", EVENT).blocked


def load() -> Run:
    return lambda: agentcore.Workspace(**OPTIONS).session().skill_listing().count("\n") == len(NAMES) - 1


def skills_ref() -> Run:
    from skills_ref_rs import read_properties  # type: ignore[import-not-found, unused-ignore]

    return lambda: len([read_properties(f"{SKILLS}/{name}") for name in os.listdir(SKILLS)]) == len(NAMES)


def deepagents() -> Run:
    from deepagents.backends import FilesystemBackend  # type: ignore[import-not-found, unused-ignore]
    from deepagents.middleware.skills import _list_skills  # type: ignore[import-not-found, unused-ignore]

    backend = FilesystemBackend(root_dir=SKILLS, virtual_mode=False)
    return lambda: len(_list_skills(backend, str(SKILLS))) == len(NAMES)


def invoke() -> Run:
    session, names = agentcore.Workspace(**OPTIONS).session(), cycle(NAMES)
    return lambda: "# Fix parser" in session.invoke_skill(next(names), "parser").text


def read() -> Run:
    names = cycle(NAMES)
    return lambda: "# Fix parser" in (SKILLS / next(names) / "SKILL.md").read_text().replace("$ARGUMENTS", "parser")


JOBS = {job.__name__: job for job in (hook, deny, load, skills_ref, deepagents, invoke, read)}
run = {**JOBS, "subprocess": run_subprocess}[sys.argv[1]]()
for (count,) in map(json.loads, sys.stdin):
    assert all(run() for _ in range(count))
    print("done", flush=True)
