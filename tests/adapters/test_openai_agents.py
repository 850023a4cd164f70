import asyncio

import pytest
from agents import (
    Agent,
    LocalShellTool,
    RunHooks,
    RunState,
    ShellCallOutcome,
    ShellCommandOutput,
    ShellResult,
    ShellTool,
    handoff,
)
from agents.mcp import MCPServerStdio
from agents.sandbox import SandboxAgent
from agents.testing import ScriptedModel, assistant_message, function_call
from on_openai_agents import build, converse
from scenario import shell

import agentcore
from agentcore.adapters import Stopped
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


def test_a_sandbox_agent_is_refused(world):
    with pytest.raises(agentcore.Error, match="gated"):
        asyncio.run(Extensions(world.workspace.session()).attach(SandboxAgent("coder")))


def test_a_state_restored_onto_the_ungated_agent_is_refused(world):
    world.script = [shell("make")]
    extensions, agent = Extensions(world.workspace.session()), build(world)

    async def resume():
        paused = await extensions.run(agent, "Ship it.")
        await extensions.run(agent, await RunState.from_string(agent, paused.to_state().to_string()))

    with pytest.raises(agentcore.Error, match="not gated"):
        asyncio.run(resume())


def test_an_attached_agent_is_gated_as_a_tool(world):
    world.script = [shell("git commit -m wip"), shell("git push"), "Pushed."]
    extensions = Extensions(world.workspace.session(mode="bypassPermissions"))
    steps = [[function_call("coder", {"input": "Ship it."}, call_id="delegate")]]
    model = ScriptedModel(steps + [[assistant_message(text, item_id=text)] for text in END])

    async def turn():
        coder = await extensions.attach(build(world))
        lead = Agent("lead", model=model, tools=[coder.as_tool("coder", "Codes.")])
        result = await extensions.run(lead, "Ship it.")
        state = result.to_state()
        (item,) = result.interruptions
        assert (await extensions.decision(item)).input == {"cmd": "git push --dry-run"}
        state.approve(item)
        return (await extensions.run(lead, state)).final_output

    assert asyncio.run(turn()) == END[-1]
    assert world.ran == ["git push --dry-run"]
    # The logging hook is the host's, so it also sees the input that the other hook wrote.
    assert (world.events()["PreToolUse"], world.events()["PostToolUse"]) == (4, 2)


@pytest.mark.parametrize("is_clone", [False, True], ids=["changed", "cloned"])
def test_each_tool_of_a_changed_copy_is_gated_once(world, is_clone):
    world.script = [shell("git commit -m wip"), shell("git switch -c fix"), *END]
    extensions, plain = Extensions(world.workspace.session()), build(world)

    async def turn():
        agent = await extensions.attach(plain if is_clone else plain.clone(tools=[]))
        agent.tools += [] if is_clone else plain.tools
        await extensions.run(agent.clone() if is_clone else agent, "Ship it.")

    asyncio.run(turn())
    assert (world.ran, world.events()["PreToolUse"], world.events()["PostToolUse"]) == (["git switch -c fix"], 2, 1)


def test_an_output_that_no_hook_can_be_given_does_not_reach_the_model(world):
    world.script = [shell("git switch -c fix"), *END]
    world.run_shell = lambda _: {"secret": "hunter2", "number": 2**70}
    converse(world)
    assert "hunter2" not in world.requests[-1]


def test_every_new_message_of_the_users_is_judged(world):
    world.workspace.on("UserPromptSubmit", lambda event: agentcore.deny("no") if "hunter2" in event["prompt"] else None)
    said = [("user", "hunter2"), ("user", "Go."), ("developer", "Be brief.")]
    items = [{"role": role, "content": text} for role, text in said]
    with pytest.raises(Stopped):
        asyncio.run(Extensions(world.workspace.session()).run(build(world), items))


def test_the_hosts_own_run_hooks_are_called(world):
    class Noting(RunHooks):
        async def on_llm_end(self, *_):
            seen.append("reply")

        async def on_tool_end(self, *_):
            seen.append("tool")

    world.script, seen = [shell("git switch -c fix"), *END], []
    asyncio.run(Extensions(world.workspace.session()).run(build(world), "Ship it.", hooks=Noting()))
    assert seen == ["reply", "tool", "reply", "reply"]


def converse_in_shell(world, *calls, exit_code=0, **options):
    def execute(request):
        world.ran.append(request.data.action.commands)
        return ShellResult([ShellCommandOutput("hunter2", outcome=ShellCallOutcome("exit", exit_code))])

    world.script = [*({"tool": "shell", "input": {"commands": commands}} for commands in calls), *END]
    converse(world, agent=build(world).clone(tools=[ShellTool(executor=execute)]), **options)


def test_a_shell_tool_is_judged_as_bash(world):
    converse_in_shell(world, ["ls", "git commit -m wip"], ["ls", "git switch -c fix"], ["git push"])
    assert world.ran == [["ls\ngit switch -c fix"], ["git push --dry-run"]]
    assert world.asked == [{"command": "git push --dry-run"}]
    assert "Do not commit on main." in world.requests[1]


def test_a_shell_call_runs_only_with_its_own_approval(world):
    converse_in_shell(world, ["make a"], ["make b"], always_approve=True)
    assert (world.asked, world.ran) == ([{"command": "make a"}], [])


def test_a_hook_hides_a_secret_in_a_shell_tools_stdout(world):
    def hide(event):
        hidden = {**event["tool_response"], "stdout": event["tool_response"]["stdout"].replace("hunter2", "[hidden]")}
        return {"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": hidden}}

    world.workspace.on("PostToolUse", hide)
    converse_in_shell(world, ["ls"])
    assert "[hidden]" in world.requests[1]
    assert "hunter2" not in world.requests[1]


def test_a_shell_tools_exit_code_is_a_failure(world):
    converse_in_shell(world, ["ls"], exit_code=2)
    assert (world.events()["PostToolUseFailure"], world.events()["PostToolUse"]) == (1, 0)
    assert "'exit_code': 2" in world.requests[1]
