"""The main job on the example workspace: the gate, a skill and an MCP tool, in one session."""

import tempfile
from pathlib import Path
from typing import Any

import agentcore

PROJECT = Path(__file__).parent / "workspace"


def no_sudo(event: dict[str, Any]) -> dict[str, Any] | None:
    return agentcore.deny("no sudo here") if "sudo" in event["tool_input"]["command"] else None


def decide(session: agentcore.Session, command: str) -> None:
    decision = session.authorize("Bash", {"command": command})
    print(f"{command} -> {decision.behavior}", *filter(None, [decision.reason, *decision.context]), sep="\n    ")


# An empty home and managed folder make the output the same on any machine. A real host leaves both out.
with (
    tempfile.TemporaryDirectory() as empty,
    agentcore.Workspace(PROJECT, trust="trusted", home=empty, managed_dir=empty) as workspace,
    workspace.session() as session,
):
    session.on("PreToolUse", no_sudo, matcher="Bash")
    for command in ["git add -A", "git commit -m wip", "sudo make install", "cat .env", "git tag v1.2.0"]:
        decide(session, command)

    print(f"\n{session.skill_listing()}\n")
    print(session.invoke_skill("release-notes", "1.2.0").text)
    decide(session, "git tag v1.2.0")

    for tool in ["mcp__notes__search", "mcp__notes__add"]:
        result = session.call_tool(tool, {"text": "parser"})
        print(f"{tool} -> {result.decision.behavior}\n    {result.content[0]['text']}")
