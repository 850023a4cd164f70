"""Checked, not run. Each ignored error fails the check if the types become so loose that it goes away."""

from typing import assert_type

import agents
import pydantic_ai
from langchain.agents import create_agent

import agentcore
from agentcore import events
from agentcore.adapters import Stopped, langchain, openai_agents
from agentcore.adapters.pydantic_ai import Extensions


def on_stop(event: events.StopInput) -> None:
    assert_type(event["stop_hook_active"], bool)


def plain(workspace: agentcore.Workspace) -> None:
    with workspace.session(mode="plan", approve=lambda decision: decision.tool == "clock") as session:
        session.on("Stop", on_stop)
        session.on("PreToolUse", on_stop)  # type: ignore[call-overload]
        assert_type(session.authorize("run_shell", {"cmd": "ls"}, id="1").behavior, agentcore.Behavior)
    workspace.session(mode="careful")  # type: ignore[arg-type]


async def on_pydantic_ai(session: agentcore.Session) -> str:
    agent = pydantic_ai.Agent("test", capabilities=[Extensions(session, show=print)])
    try:
        return (await agent.run("Hi.")).output
    except Stopped as stopped:
        return str(stopped)


async def on_openai_agents(session: agentcore.Session, agent: agents.Agent[int]) -> None:
    extensions = openai_agents.Extensions(session)
    assert_type(await extensions.attach(agent), agents.Agent[int])
    for item in (await extensions.run(agent, "Hi.", context=1)).interruptions:
        assert_type(await extensions.decision(item), agentcore.Decision)
    async for event in extensions.run_streamed(agent, "Hi.").stream_events():
        print(event.type)


def on_langchain() -> None:
    workspace = agentcore.Workspace(
        tools={"run_shell": {"tool": "Bash", "fields": {"cmd": "command"}}, "clock": "safe"}
    )
    create_agent("model", middleware=[langchain.Extensions(workspace, mode="acceptEdits")])
