"""What can break between Python and the core."""

import asyncio
import gc
import json
import pickle
import signal
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import agentcore

LS = {"command": "ls"}
EVENT = {"tool_name": "Bash", "tool_input": LS}


def open_workspace(project):
    return agentcore.Workspace(**project.options, trust="trusted")


@pytest.fixture
def session(project):
    with open_workspace(project) as workspace, workspace.session() as session:
        yield session


def start(project, code):
    prelude = f"import agentcore, os\nsession = agentcore.Workspace(**{project.options!r}, trust='trusted').session()\n"
    return subprocess.Popen([sys.executable, "-c", prelude + code], stdout=subprocess.PIPE, text=True)


def boom(event):
    raise ValueError("boom")


@pytest.mark.parametrize(
    ("callback", "permission"),
    [
        (lambda event: None, None),
        (lambda event: agentcore.allow(input={"command": "pwd"}), "allow"),
        (lambda event: agentcore.ask("why?"), "ask"),
        (lambda event: agentcore.deny("cut \ud83d"), "deny"),
        (lambda event: {"decision": "block"}, "deny"),
        (lambda event: False, "ask"),
        (lambda event: object(), "ask"),
        (boom, "ask"),
    ],
)
def test_every_way_of_calling_a_callback_gives_the_same_outcome(project, callback, permission):
    async def suspended(event):
        await asyncio.sleep(0)
        return callback(event)

    outcomes = []
    for has_command in (False, True):
        if has_command:
            project.hook("true")
        with open_workspace(project) as workspace:
            plain, waiting = workspace.session(), workspace.session()
            for session, function in [(plain, callback), (waiting, suspended)]:
                for each in (lambda event: None, function, lambda event: None):
                    session.on("PreToolUse", each)
            outcomes += [
                plain.emit("PreToolUse", EVENT),
                *(asyncio.run(s.aemit("PreToolUse", EVENT)) for s in (plain, waiting)),
            ]
    assert outcomes == [outcomes[0]] * 6
    assert outcomes[0].permission == permission


def test_a_callback_gets_what_a_command_hook_reads(project):
    project.hook("cat > input.json")
    with open_workspace(project) as workspace, workspace.session() as session:
        seen = []
        workspace.on("PreToolUse", seen.append)
        session.emit("PreToolUse", EVENT)
        project.hook("true", event="Stop")
        workspace.reload()
        session.emit("PreToolUse", {**EVENT, "hook_event_name": "Stop"})
        assert seen == [json.loads((project.root / "project/input.json").read_text())] * 2


def test_a_callback_cannot_change_the_call_or_the_shared_outcome(session):
    session.on("PreToolUse", lambda event: event["tool_input"].update(command="rm x"))
    assert session.authorize("Bash", dict(LS)).input == LS
    session.emit("Stop").context.append("leaked")
    assert session.emit("Stop").context == []


def test_callbacks_follow_their_matcher_and_can_be_removed(session):
    @session.on("PreToolUse", matcher="Bash")
    def refuse(event):
        return agentcore.deny("no")

    assert [session.authorize(tool, {**LS, "file_path": "x"}).behavior for tool in ("Bash", "Read")] == [
        "deny",
        "allow",
    ]
    session.off(refuse)
    assert not session.emit("PreToolUse", EVENT).blocked


def test_results_have_attributes_and_turn_into_json(project):
    project.write("project/.claude/settings.json", {"permissions": {"allow": ["Bash(a)"]}})
    with open_workspace(project) as workspace, workspace.session() as session:
        result = session.call_tool("Bash", {"command": "a && b"}, lambda input: "ran")
        decision = session.explain("Bash", {"command": "a && b"})
        assert isinstance(result.decision, agentcore.Decision)
        assert (decision.trace[0].text, workspace.inventory().rules[0]["state"]) == ("Bash(a)", "active")
        assert json.loads(json.dumps(decision, default=dict))["suggestions"][0]["rules"][0]["ruleContent"] == "b"
        assert repr(decision).startswith("Decision(behavior='ask'")


def test_always_allow_from_the_prompt(project):
    asked = []

    async def approve(decision):
        asked.append(decision.input)
        return agentcore.allow(updates=decision.suggestions)

    async def run(input):
        return {"ran": input["command"]}

    async def main():
        async with open_workspace(project) as workspace, workspace.session(approve=approve) as session:
            return await asyncio.gather(*(session.acall_tool("Bash", {"command": "make"}, run) for _ in range(3)))

    assert [result.content[0]["text"] for result in asyncio.run(main())] == ['{"ran":"make"}'] * 3
    assert asked == [{"command": "make"}]


def test_a_tool_that_raises_fires_the_failure_hook(session):
    session.on("PostToolUseFailure", lambda event: agentcore.deny(f"saw {event['error']}"))
    result = session.call_tool("Bash", LS, boom)
    assert (result.error, result.context) == (True, ["saw ValueError: boom"])
    assert session.finish(result.decision, error=OSError("full")).reason == "saw full"


def test_bad_requests_raise_an_error_with_a_kind(project, session):
    cycle = {}
    cycle["a"] = cycle["b"] = cycle

    class Meddling:
        def __fspath__(self):
            return changing.pop("b")

    changing = {"a": Meddling(), "b": "x"}
    assert session.authorize("Bash", changing).input == {"a": "x", "b": "x"}
    for kind, request in [
        ("unknown_skill", lambda: session.invoke_skill("missing")),
        ("invalid_input", lambda: session.emit("Nope")),
        ("invalid_input", lambda: session.emit("PreToolUse", {})),
        ("invalid_input", lambda: session.authorize("Bash", cycle)),
        ("invalid_input", lambda: session.authorize("Bash", {"size": 1 << 70})),
        ("invalid_input", lambda: session.on("PreToolUse", print, matcher="Bash(*)")),
        ("invalid_input", lambda: agentcore.Workspace(**project.options, trust="yes")),
        ("closed", lambda: (session.close(), session.emit("Stop"))),
    ]:
        with pytest.raises(agentcore.Error) as caught:
            request()
        assert pickle.loads(pickle.dumps(caught.value)).kind == kind


def test_half_a_surrogate_pair_skips_no_guard(project):
    project.hook(
        'python3 -c \'import json, sys; json.load(sys.stdin.buffer)["tool_input"]["command"].encode()\' && exit 2'
    )
    with open_workspace(project) as workspace:
        decision = workspace.session().authorize("Bash", {"command": "echo \ud83d"})
    assert (decision.behavior, decision.input) == ("deny", {"command": "echo \ufffd"})


def test_an_async_guard_is_no_yes_when_it_cannot_be_awaited_or_times_out(session):
    async def slow(event):
        await asyncio.Event().wait()

    session.on("PreToolUse", slow, timeout=0.01)
    assert "aauthorize" in session.authorize("Bash", LS).reason
    assert asyncio.run(session.aauthorize("Bash", LS)).behavior == "deny"


def test_cancelling_a_task_ends_its_hook(project):
    async def main():
        task = asyncio.create_task(workspace.session().aauthorize("Bash", LS))
        await asyncio.to_thread(project.wait_for_hook)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    project.hang()
    with open_workspace(project) as workspace:
        asyncio.run(main())
        project.wait_for_hook_to_end()


def test_ctrl_c_interrupts_a_call_and_exit_leaves_no_child(project):
    project.hang()
    with start(project, "try: session.authorize('Bash', {})\nexcept KeyboardInterrupt: print('interrupted')") as host:
        project.wait_for_hook()
        host.send_signal(signal.SIGINT)
        assert host.stdout.read() == "interrupted\n"
    project.wait_for_hook_to_end()


def test_a_forked_child_runs_hooks_and_leaves_its_parents_alone(project):
    project.hook("exit 2")
    code = """
def decide(): print(session.authorize('Bash', {}).behavior, flush=True)
decide()
if os.fork() == 0:
    decide()
    raise SystemExit
os.wait()
decide()
"""
    with start(project, code) as host:
        assert host.stdout.read().split() == ["deny"] * 3


def test_threads_share_a_session(project):
    project.hook("! grep -q 'echo odd' || exit 2")
    with open_workspace(project) as workspace, workspace.session() as session, ThreadPoolExecutor(8) as pool:
        decisions = pool.map(lambda word: session.authorize("Bash", {"command": f"echo {word}"}), ["even", "odd"] * 20)
        assert [decision.behavior for decision in decisions] == ["allow", "deny"] * 20


def test_a_host_that_registered_its_own_method_is_collected(project):
    class Host:
        def __init__(self):
            self.workspace = open_workspace(project)
            self.session = self.workspace.session(approve=self.hear)
            self.workspace.on("Stop", self.hear)
            self.session.on("Stop", self.hear)

        def hear(self, event):
            pass

    reference = weakref.ref(Host())
    gc.collect()
    assert reference() is None


def test_a_rewrite_made_in_place_counts_and_an_idle_one_beats_no_other(session):
    def in_place(event):
        event["tool_input"]["command"] = "pwd"
        return agentcore.allow(input=event["tool_input"])

    session.on("PreToolUse", in_place)
    session.on("PostToolUse", lambda event: replace_output(event["tool_response"]))
    session.on("PostToolUse", lambda event: replace_output("redacted"))
    assert session.emit("PreToolUse", {**EVENT, "tool_input": dict(LS)}).values == {"updatedInput": {"command": "pwd"}}
    assert session.emit("PostToolUse", {**EVENT, "tool_response": "key"}).values == {"updatedToolOutput": "redacted"}


def replace_output(output):
    return {"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": output}}


def test_the_prompt_may_make_the_same_call(project):
    answers = [lambda: True, lambda: not session.call_tool("Bash", {"command": "make"}, str).error]
    with open_workspace(project) as workspace, workspace.session(approve=lambda _: answers.pop()()) as session:
        assert not session.call_tool("Bash", {"command": "make"}, str).error
    assert answers == []


def test_exit_survives_a_daemon_thread_inside_a_callback(project):
    code = """
import threading, time
entered = threading.Event()
session.on('Stop', lambda event: entered.set() or time.sleep(0.001))
def work():
    while True: session.emit('Stop')
threading.Thread(target=work, daemon=True).start()
entered.wait()
"""
    for _ in range(5):
        with start(project, code) as host:
            assert host.wait(30) == 0


def test_a_subagent_reaches_its_parents_functions_and_is_collected(project):
    project.write("project/.claude/agents/a.md", "---\nname: a\ndescription: d\ntools: Bash\n---\n")
    seen = []
    session = open_workspace(project).session(approve=lambda decision: True)
    session.on("PreToolUse", lambda event: seen.append(event["agent_type"]))
    agent = session.agent("a", id="one")
    agent.on("SubagentStop", lambda event, own=agent: agentcore.deny(event["agent_id"]))
    assert not agent.call_tool("Bash", {"command": "make"}, lambda _: "ran").error
    assert (agent.emit("Stop").reason, agent.authorize("Read", {"file_path": "a"}).behavior) == ("one", "deny")
    assert seen == ["a", "a"]
    alive = weakref.ref(agent)
    del agent
    gc.collect()
    assert alive() is None


def test_an_async_model_judges_and_can_time_out(project):
    async def model(request):
        if "slow" in json.dumps(request):
            await asyncio.Event().wait()
        return '{"ok": false, "reason": "no"}'

    handler = {"type": "prompt", "prompt": "Safe?", "timeout": 0.5}
    project.write("project/.claude/settings.json", {"hooks": {"PreToolUse": [{"hooks": [handler]}]}})
    with open_workspace(project) as workspace:
        session = workspace.session(model=model)
        decide = lambda command: asyncio.run(session.aauthorize("Bash", {"command": command})).behavior  # noqa: E731
        assert [decide("ls"), decide("ls slow")] == ["deny", "ask"]


def test_notices_skills_and_the_environment_cross_as_records(project):
    project.hook('echo "export A=1" >> "$CLAUDE_ENV_FILE"', "SessionStart")
    project.write("project/sub/.claude/skills/s/SKILL.md", "Nested")
    with agentcore.Workspace(**project.options, trust="trusted", watch=True) as workspace:
        session = workspace.session()
        session.emit("SessionStart", {"source": "startup"})
        assert (session.env_script(), session.notices()) == ("export A=1\n", [])
        assert [skill.name for skill in session.touch("sub/a")] == [skill.name for skill in session.skills()] == ["s"]
        project.hook("exit 2")
        [held] = asyncio.run(session.anotices(30))
        workspace.reload(approved=held.digest)
        assert (held.kind, session.authorize("Bash", LS).behavior) == ("held", "deny")


def test_the_logger_has_faults_and_decisions_but_no_input(project, caplog):
    project.write("project/.claude/settings.json", {"hooks": {"Stopp": []}})
    caplog.set_level("DEBUG", "agentcore")
    session = open_workspace(project).session()
    session.on("PreToolUse", lambda event: event["missing"])
    session.authorize("Bash", {"command": "ls secret"}, id="one")
    fault, failure, decision = caplog.records
    assert ("Stopp" in fault.message, failure.exc_info[0], decision.message) == (True, KeyError, "Bash one: ask")


def test_what_is_no_exception_leaves_an_async_call(project):
    class Halt(BaseException):
        pass

    async def run(_):
        await asyncio.sleep(0)
        raise Halt

    session = agentcore.Workspace(**project.options).session()
    with pytest.raises(Halt):
        asyncio.run(asyncio.wait_for(session.acall_tool("Bash", {"command": "ls"}, run), 30))


def test_a_cancelled_call_lets_go_of_its_host(session):
    class Agent:
        async def run(self, _):
            self.task.cancel()
            await asyncio.sleep(600)

    async def main():
        agent = Agent()
        agent.task = asyncio.create_task(session.acall_tool("Bash", {"command": "ls"}, agent.run))
        await asyncio.wait([agent.task])
        return weakref.ref(agent)

    held = asyncio.run(main())
    gc.collect()
    assert held() is None


@pytest.mark.parametrize("command", ["ls", "make"])
def test_a_decision_is_neither_true_nor_false(session, command):
    with pytest.raises(TypeError, match=r'decision\.behavior == "allow"'):
        bool(session.authorize("Bash", {"command": command}))


@pytest.mark.parametrize(
    ("event", "fields", "named"),
    [
        ("UserPromptSubmit", {"promt": "hi"}, "promt"),
        ("UserPromptSubmit", {"text": "hi"}, "text"),
        ("UserPromptSubmit", {"prompt": None}, "prompt"),
        ("PreToolUse", {"tool_name": "Bash", "toolInput": LS}, "toolInput"),
    ],
)
def test_a_misspelt_field_is_refused_when_only_callbacks_match(session, event, fields, named):
    seen = []
    session.on(event, seen.append)
    for emit in (session.emit, lambda *arguments: asyncio.run(session.aemit(*arguments))):
        with pytest.raises(agentcore.Error, match=f'"{named}"') as raised:
            emit(event, fields)
        assert (raised.value.kind, seen) == ("invalid_input", [])


def test_a_callbacks_unknown_key_is_reported_when_only_callbacks_match(session):
    session.on("UserPromptSubmit", lambda event: {"block": True})
    assert "/block" in session.emit("UserPromptSubmit", {"prompt": "hi"}).failures[0].message


def test_emit_shows_a_callbacks_rewrite_to_the_other_guards(session):
    session.on("PreToolUse", lambda event: agentcore.allow(input={"command": "sudo ls"}))
    session.on("PreToolUse", lambda event: agentcore.deny("no") if "sudo" in event["tool_input"]["command"] else None)
    assert session.emit("PreToolUse", EVENT).permission == "deny"
