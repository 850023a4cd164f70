import asyncio

import pytest
from agents import Agent, LocalShellTool, handoff
from agents.mcp import MCPServerStdio
from agents.testing import ScriptedModel, function_call
from on_openai_agents import build, converse
from scenario import shell

import agentcore
from agentcore.adapters.openai_agents import Extensions

END = ["Done.", "The tests pass."]


@pytest.mark.parametrize("target", [lambda agent: agent, handoff], ids=["agent", "handoff"])
def test_a_handoff_is_gated_across_a_stored_pause(world, target):
    world.script = [shell("git commit -m wip"), shell("git push"), *END]
    model = ScriptedModel([[function_call("transfer_to_coder", {}, call_id="transfer")]])
    converse(world, agent=Agent("triage", model=model, handoffs=[target(build(world))]))
    assert world.ran == ["git push --dry-run"]


def test_always_approve_answers_no_ask(world):
    world.script = [shell("make a"), shell("make b"), *END]
    converse(world, always_approve=True)
    assert (world.asked, world.ran) == ([{"cmd": "make a"}], [])


@pytest.mark.parametrize(
    "ungated",
    [
        {"tools": [LocalShellTool(executor=print)]},
        {"mcp_servers": [MCPServerStdio({"command": "false"})]},
        {"tools": [Agent("helper").as_tool("helper", "Helps.")]},
    ],
    ids=["shell", "mcp", "agent"],
)
def test_what_cannot_be_gated_is_refused_every_time(world, ungated):
    extensions, agent = Extensions(world.workspace.session()), Agent("triage", handoffs=[Agent("coder", **ungated)])
    for _ in range(2):
        with pytest.raises(agentcore.Error, match="gated"):
            asyncio.run(extensions.attach(agent))
