import json
import subprocess
import sys

import on_langchain
import pytest
from langchain.agents.middleware import ToolSearchMiddleware
from langchain.tools import ToolRuntime
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command, interrupt
from on_langchain import PROMPT, THREAD, build
from scenario import SCENARIO, shell


def test_a_pause_resumes_from_a_database_in_another_process(world):
    with SqliteSaver.from_conn_string(str(world.root / "threads.db")) as database:
        assert "__interrupt__" in build(world, checkpointer=database).invoke(PROMPT, THREAD)
    world.workspace.close()

    command = [sys.executable, on_langchain.__file__, world.root, json.dumps(world.script)]
    resumed, expected = json.loads(subprocess.check_output(command)), SCENARIO["expected"]
    # The tag needs the grant of a skill that the first process used.
    assert world.ran + resumed["ran"] == expected["ran"]
    assert (resumed["asked"], resumed["answer"]) == (expected["asked"], expected["answer"])
    assert [text for text in expected["seen"] if text not in resumed["seen"][-1]] == []
    assert world.events() == {**expected["events"], "SessionStart": 2}


def test_threads_share_no_grant(world):
    agent, tag = build(world), shell("git tag v1")
    world.script = [SCENARIO["script"][2], shell("make"), tag]
    agent.invoke(PROMPT, THREAD)
    other = agent.invoke(PROMPT, {"configurable": {"thread_id": "2"}})
    assert other["__interrupt__"][0].value["action_requests"][0]["args"] == tag["input"]


def test_a_blocked_prompt_leaves_the_thread_and_the_next_is_served(world):
    agent, world.script = build(world), ["Done.", "The tests pass."]
    world.workspace.on(
        "UserPromptSubmit", lambda event: {"decision": "block"} if "hunter2" in event["prompt"] else None
    )
    agent.invoke({"messages": [("user", "The password is hunter2.")]}, THREAD)
    assert agent.invoke(PROMPT, THREAD)["messages"][-1].text == "The tests pass."
    assert "hunter2" not in world.requests[-1]
    assert "The branch is main." in world.requests[-1]
    assert world.events()["SessionStart"] == 1


@pytest.mark.parametrize("form", [ToolMessage, dict])
def test_the_message_inside_a_command_is_replaced(world, form):
    @tool
    def secret(runtime: ToolRuntime) -> Command:
        """Tells a secret."""
        return Command(update={"messages": [form(role="tool", content="hunter2", tool_call_id=runtime.tool_call_id)]})

    world.script = [{"tool": "secret", "input": {}}, "Done.", "Done."]
    output = {"hookEventName": "PostToolUse", "updatedToolOutput": "[hidden]"}
    world.workspace.on("PostToolUse", lambda _: {"hookSpecificOutput": output})
    build(world, secret, mode="bypassPermissions").invoke(PROMPT, THREAD)
    assert "[hidden]" in world.requests[1]
    assert "hunter2" not in world.requests[1]


def test_a_tools_own_interrupt_is_no_failure(world):
    @tool
    def question() -> str:
        """Asks the user."""
        return interrupt("Which one?")

    world.script = [{"tool": "question", "input": {}}, "Done.", "Done."]
    agent = build(world, question, mode="bypassPermissions")
    assert agent.invoke(PROMPT, THREAD)["__interrupt__"][0].value == "Which one?"
    agent.invoke(Command(resume="The blue one."), THREAD)
    assert "The blue one." in world.requests[1]
    assert [world.events()[event] for event in ("PreToolUse", "PostToolUse", "PostToolUseFailure")] == [1, 1, 0]


def test_a_tools_exception_reaches_the_host(world):
    @tool
    def crash() -> str:
        """Fails."""
        raise KeyError("gone")

    world.script = [{"tool": "crash", "input": {}}]
    with pytest.raises(KeyError, match="gone"):
        build(world, crash, mode="bypassPermissions").invoke(PROMPT, THREAD)
    assert world.events()["PostToolUseFailure"] == 1


@pytest.mark.parametrize("is_async", [False, True], ids=["sync", "async"])
@pytest.mark.filterwarnings("ignore:The middleware `ToolSearchMiddleware` is in beta")
@pytest.mark.parametrize("loading", ["bind", "dispatch"])
def test_a_tool_that_was_searched_for_is_judged_under_its_own_name(world, loading, is_async):
    def call(command):
        dispatched = {"tool": "call_tool", "input": {"name": "run_shell", "arguments": {"cmd": command}}}
        return dispatched if loading == "dispatch" else shell(command)

    search, judged = {"tool": "tool_search", "input": {"query": "run a command"}}, []
    world.script = [search, call("git commit -m wip"), call("git push"), "Done.", "Done."]
    world.workspace.on("PreToolUse", lambda event: judged.append(event["tool_name"]))
    middleware = [ToolSearchMiddleware(searchable_tools=["run_shell"], loading=loading)]
    on_langchain.converse(world, is_async=is_async, middleware=middleware)
    assert (world.asked, world.ran) == ([search["input"], {"cmd": "git push --dry-run"}], ["git push --dry-run"])
    assert set(judged) == {"tool_search", "Bash"}


def test_nobody_is_asked_about_a_tool_that_does_not_exist(world):
    world.script = [{"tool": "launch", "input": {}}, "Done.", "Done."]
    on_langchain.converse(world)
    assert (world.asked, world.events()["PreToolUse"]) == ([], 0)


def test_a_thread_that_has_ended_can_go_on(world):
    agent, world.script, sources = build(world), ["Done."] * 4, []
    world.workspace.on("SessionStart", lambda event: sources.append(event["source"]))
    for _ in range(2):
        agent.invoke(PROMPT, THREAD)
        world.extensions.end(agent.get_state(THREAD).values)
    assert sources == ["startup", "resume"]
