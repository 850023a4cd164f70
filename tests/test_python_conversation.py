"""What can break between Python and the core's conversation API."""

import asyncio
import gc
import json
import weakref

import pytest

import agentcore

USAGE = {"input_tokens": 3, "output_tokens": 2}
DONE = {"role": "assistant", "content": [{"type": "text", "text": "Done."}]}


def calling(tool, **input):
    return {"role": "assistant", "content": [{"type": "tool_use", "id": "call_1", "name": tool, "input": input}]}


@pytest.fixture
def workspace(project):
    with agentcore.Workspace(**project.options, trust="trusted") as workspace:
        yield workspace


def test_a_turn_runs_a_tool_of_the_hosts(workspace):
    session = workspace.session()
    session.add_tool("double", lambda input: input["number"] * 2, description="Doubles.", mapping="safe")
    start = session.start()
    steps = [session.prompt("Double 21."), session.answer(calling("double", number=21)), session.answer(DONE)]

    assert [step.status for step in steps] == ["continue", "continue", "done"]
    history = [message for step in steps for message in step.history]
    assert [message["role"] for message in history] == ["user", "assistant", "user", "assistant"]
    assert history[2]["content"][0]["tool_use_id"] == "call_1"
    assert isinstance(steps[1].calls[0], agentcore.ToolResult)
    assert steps[1].calls[0].content[0]["text"] == "42"
    # Without a `default`, this takes only plain lists and dicts.
    assert json.loads(json.dumps([history, start.tools])) == [history, start.tools]
    assert [tool["description"] for tool in start.tools if tool["name"] == "double"] == ["Doubles."]


def test_the_format_shapes_the_tools(workspace):
    session = workspace.session(format="openai-chat")
    session.add_tool("clock", lambda _: "noon")
    assert "clock" in [tool["function"]["name"] for tool in session.start().tools]


def test_another_session_resolves_a_pending_call(workspace):
    first, second_ran = workspace.session(), []
    first.add_tool("deploy", lambda _: pytest.fail("it ran before anyone had approved it"))
    first.prompt("Deploy.")
    step = first.answer(calling("deploy", target="live"))
    assert (step.status, step.pending[0].input) == ("waiting", {"target": "live"})
    with pytest.raises(TypeError, match="neither true nor false"):
        bool(step.pending[0])

    second = workspace.session(state=first.save())
    second.add_tool("deploy", second_ran.append)
    assert second.pending() == step.pending
    with pytest.raises(agentcore.Error, match="approve"):
        second.resolve("call_1", "no")
    assert second.resolve("call_1", True, by="Ada").status == "continue"
    assert second_ran == [{"target": "live"}]


def test_a_framework_runs_one_call_at_a_time(workspace):
    session = workspace.session()
    session.prompt("Build.")
    assert session.observe(calling("Bash", command="make")).status == "continue"
    assert session.question("Bash", {"command": "ls"}) is None
    assert session.question("Bash", {"command": "make"}, id="call_1").behavior == "ask"
    result = session.run_call("Bash", {"command": "make"}, lambda _: "built", id="call_1", approved=True)
    assert (result.error, result.content[0]["text"]) == (False, "built")


def test_compaction_and_records_reach_hooks(workspace):
    session, seen = workspace.session(), []
    session.on("PreCompact", seen.append)
    session.record("assistant", "Hello.", model="small", usage=USAGE)
    assert not session.before_compact("manual", instructions="Be brief.").blocked
    assert (seen[0]["trigger"], seen[0]["custom_instructions"]) == ("manual", "Be brief.")
    with open(seen[0]["transcript_path"]) as transcript:
        message = json.loads(transcript.readline())["message"]
    assert (message["model"], message["usage"]["output_tokens"]) == ("small", 2)
    assert "We said hello." in json.dumps(session.after_compact("We said hello.").history)


@pytest.mark.parametrize("closed", ["session", "workspace"])
def test_closing_fires_session_end_once(workspace, closed):
    session, unstarted, reasons = workspace.session(), workspace.session(), []
    workspace.on("SessionEnd", lambda event: reasons.append(event["reason"]))
    session.start()
    assert (session.needs_end, unstarted.needs_end) == (True, False)
    with session if closed == "session" else workspace:
        pass
    assert reasons == ["other"]
    workspace.close()
    assert reasons == ["other"]


@pytest.mark.parametrize("closed", ["session", "workspace"])
def test_the_async_twins_await_tools_and_callbacks(workspace, closed):
    session, reasons = workspace.session(), []

    async def clock(_):
        await asyncio.sleep(0)
        return "noon"

    async def note(event):
        await asyncio.sleep(0)
        reasons.append(event["reason"])

    async def main():
        async with session if closed == "session" else workspace:
            await session.astart()
            await session.aprompt("What time is it?")
            await session.aanswer(calling("clock"))
            return await session.aresolve("call_1", True)

    session.add_tool("clock", clock)
    session.on("SessionEnd", note)
    assert asyncio.run(main()).calls[0].content[0]["text"] == "noon"
    assert reasons == ["other"]


def test_a_cancelled_answer_ends_its_hook_and_its_call_gets_a_result(project, workspace):
    project.hang()
    workspace.reload()
    session = workspace.session()
    session.add_tool("clock", lambda _: "noon", mapping="safe")

    async def main():
        await session.aprompt("What time is it?")
        task = asyncio.create_task(session.aanswer(calling("clock")))
        await asyncio.to_thread(project.wait_for_hook)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(main())
    project.wait_for_hook_to_end()
    blocks = [block for message in session.prompt("Never mind.").history for block in message["content"]]
    assert [(own["tool_use_id"], own["is_error"]) for own in blocks if own["type"] == "tool_result"] == [
        ("call_1", True)
    ]


def test_a_tool_is_held_only_while_it_is_needed(workspace):
    def held_after(use):
        def tool(_):
            return session

        session, reference = workspace.session(), weakref.ref(tool)
        use(session, tool)
        return reference

    def refused(session, tool):
        with pytest.raises(agentcore.Error, match="name"):
            session.add_tool("not a name", tool)
        kept.append(session)

    kept = []
    references = [held_after(refused), held_after(lambda session, tool: session.add_tool("clock", tool))]
    gc.collect()
    assert [reference() for reference in references] == [None, None]
