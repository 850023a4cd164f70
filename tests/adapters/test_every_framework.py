"""What holds in each Python framework."""

import json
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import on_langchain
import on_openai_agents
import on_pydantic_ai
import pytest
from conversation import expected as scripted
from scenario import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, SCENARIO, World, shell

import agentcore
from agentcore.adapters import Stopped

HOSTS = {
    "pydantic-ai": on_pydantic_ai.converse,
    "openai-agents": on_openai_agents.converse,
    "langchain": on_langchain.converse,
    "langchain-async": partial(on_langchain.converse, is_async=True),
}
END = ["Done.", "The tests pass."]
SWITCH = shell("git switch -c fix")
STOP = {"continue": False, "stopReason": "Out of budget."}


@pytest.fixture(params=HOSTS)
def host(request):
    return HOSTS[request.param]


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def converse(request, host):
    return partial(host, stream=request.param)


def says(event, **output):
    return lambda _: {"hookSpecificOutput": {"hookEventName": event, **output}}


def test_the_scenario(world, converse):
    answer, expected = converse(world), SCENARIO["expected"]
    assert (answer, world.ran, world.asked) == (expected["answer"], expected["ran"], expected["asked"])
    assert world.events() == expected["events"]
    assert [text for text in expected["seen"] if text not in world.requests[-1]] == []
    assert "The branch is main." in world.requests[0]
    assert {"run_shell", "Skill", "mcp__notes__search"} <= set(world.offered)


def test_the_events_are_those_of_every_other_host(tmp_path, converse):
    def part(block):
        return block["text"] if block["type"] == "text" else {**shell(block["input"]["command"]), "id": block["id"]}

    def run_shell(command):
        if command not in scripted.SCRIPT["outputs"]:
            raise OSError(scripted.SCRIPT["error"])
        return scripted.SCRIPT["outputs"][command]

    scripted.copy_project(tmp_path / "project")
    world = World(tmp_path.resolve(), settings={})
    world.prompts, world.run_shell = scripted.SCRIPT["prompts"], run_shell
    world.script = [list(map(part, reply["content"])) for reply in scripted.SCRIPT["replies"]]
    with world.workspace:
        converse(world)
    scripted.check_events(tmp_path / "project")
    assert [input["cmd"] for input in world.asked] == ["git tag v1.2"]


def test_a_typed_skill_is_expanded_and_its_restrictions_hold(world, host):
    skill = world.root / "project/.claude/skills/audit/SKILL.md"
    skill.parent.mkdir()
    skill.write_text("---\ndescription: Audits.\ndisallowed-tools: Bash(git switch *)\n---\nAudit $ARGUMENTS closely.")
    world.workspace.reload()
    world.prompts, world.script = ["/audit src"], [SWITCH, *END]
    host(world)
    assert "Audit src closely." in world.requests[0]
    assert (world.ran, world.asked) == ([], [])


def test_a_plain_prompt_reaches_the_model_once(world, host):
    world.script = [*END]
    host(world)
    assert world.requests[0].count("Ship it.") == 1


def test_the_transcript_has_each_call_once_with_its_result_and_the_usage(world, host):
    world.script, world.approves, texts = [SWITCH, shell("git commit -m wip"), shell("make"), *END], False, []
    world.workspace.on("Stop", lambda event: texts.append(Path(event["transcript_path"]).read_text()))
    host(world)
    messages = [json.loads(line)["message"] for line in texts[0].splitlines()]
    blocks = [message["content"][0] for message in messages if isinstance(message["content"], list)]
    commands = [(block["name"], block["input"]["command"]) for block in blocks if block["type"] == "tool_use"]
    assert commands == [("Bash", "git switch -c fix"), ("Bash", "git commit -m wip"), ("Bash", "make")]
    assert [block["is_error"] for block in blocks if block["type"] == "tool_result"] == [False, True, True]
    names = ["input_tokens", "cache_read_input_tokens", "output_tokens"]
    usages = [[message["usage"][name] for name in names] for message in messages if "usage" in message]
    assert usages == [[INPUT_TOKENS - CACHED_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS]] * 4


def test_a_persons_refusal_fires_its_events_before_the_next_request(world, converse):
    world.script, world.approves, denied = [shell("make"), *END], False, []
    world.workspace.on("PermissionDenied", lambda _: denied.append(len(world.requests)))
    world.workspace.on("PostToolBatch", says("PostToolBatch", additionalContext="Try another way."))
    converse(world)
    assert (denied, world.events()["PreToolUse"]) == ([1], 1)
    assert "Try another way." in world.requests[1]


def test_a_session_with_approve_still_pauses_by_default(world, host):
    world.script = [shell("make"), *END]
    host(world, approve=lambda _: False)
    assert (len(world.asked), world.ran) == (1, ["make"])


@pytest.mark.parametrize("format", ["openai-chat", "openai-responses"])
def test_a_session_with_a_format_is_refused(world, host, format):
    with pytest.raises(agentcore.Error, match="no format"):
        host(world, format=format)


def test_only_the_approved_one_of_parallel_calls_runs(world, host):
    world.script = [[shell("make a"), shell("make b"), SWITCH], *END]
    world.ask = lambda input: input["cmd"] == "make b"
    host(world)
    assert sorted(world.ran) == ["git switch -c fix", "make b"]
    assert world.events()["PreToolUse"] == 3


def test_our_own_tool_runs_once_a_person_approves(world, host):
    world.script = [{"tool": "mcp__notes__add", "input": {"text": "Faster."}}, *END]
    host(world)
    assert world.asked == [{"text": "Faster."}]
    assert (world.root / "project/notes.txt").read_text().count("Faster.") == 1


def test_a_deferred_call_does_not_run(world, host):
    world.script = [SWITCH, *END]
    world.workspace.on("PreToolUse", says("PreToolUse", permissionDecision="defer"))
    host(world)
    assert (world.ran, world.asked) == ([], [])
    assert "deferred" in world.requests[-1]


@pytest.mark.parametrize(("event", "ran"), [("PreToolUse", []), ("PostToolUse", ["git switch -c fix"])])
def test_a_stop_ends_the_turn_before_the_next_model_call(world, converse, event, ran):
    world.script = [SWITCH, *END]
    world.workspace.on(event, lambda _: STOP)
    with suppress(Stopped):
        converse(world)
    assert (world.ran, world.script, world.shown) == (ran, END, ["Out of budget."])
    assert "Stop" not in world.events()


def test_a_blocked_prompt_reaches_no_model(world, converse):
    world.workspace.on("UserPromptSubmit", lambda _: {"decision": "block", "reason": "It holds a secret."})
    with suppress(Stopped):
        converse(world)
    assert (world.requests, world.shown) == ([], ["It holds a secret."])
    assert "Stop" not in world.events()


def test_an_after_hook_replaces_the_output_and_adds_context(world, host):
    world.script = [SWITCH, *END]
    world.workspace.on("PostToolUse", says("PostToolUse", updatedToolOutput="[hidden]", additionalContext="Lint it."))
    host(world)
    assert "[hidden]" in world.requests[1]
    assert "Lint it." in world.requests[1]
    assert "ran git switch" not in world.requests[1]


def test_an_image_reaches_the_model_as_one(world, host):
    world.script = [SWITCH, *END]
    image = {"type": "image", "mimeType": "image/png", "data": "aW1hZ2U="}
    world.workspace.on("PostToolUse", says("PostToolUse", updatedToolOutput=[image]))
    host(world)
    forms = ["BinaryContent(", "BinaryImage(", "data:image/png;base64,aW1hZ2U=", "'base64': 'aW1hZ2U='"]
    assert any(form in world.requests[1] for form in forms)


def test_a_failed_tool_fires_the_failure_hooks(world, host):
    world.script = [shell("git switch broken"), *END]
    world.workspace.on("PostToolUseFailure", says("PostToolUseFailure", additionalContext="Free some space."))
    host(world)
    assert (world.events()["PostToolUseFailure"], world.events()["PostToolUse"]) == (1, 0)
    assert "the disk is full" in world.requests[1]
    assert "Free some space." in world.requests[1]


def test_without_pausing_the_sessions_approve_is_asked(world, host):
    world.script, decisions = [shell("git push"), *END], []
    host(world, pause=False, approve=lambda decision: decisions.append(decision.input) or True)
    assert (world.asked, decisions, world.ran) == ([], [{"cmd": "git push --dry-run"}], ["git push --dry-run"])


def test_without_pausing_or_anyone_to_ask_nothing_runs(world, host):
    world.script = [shell("make"), *END]
    host(world, pause=False)
    assert world.ran == []
    assert "nobody to ask" in world.requests[1]


@pytest.mark.parametrize("name", ["pydantic-ai", "openai-agents"])
def test_a_tools_own_need_of_approval_holds_and_shows_the_rewrite(world, name):
    world.script, world.approves = [shell("git commit -m wip"), SWITCH, *END], False
    world.workspace.on(
        "PreToolUse",
        lambda event: agentcore.allow(input={"command": "ls"}) if "switch" in event["tool_input"]["command"] else None,
    )
    HOSTS[name](world, always_asks=True)
    assert (world.asked, world.ran) == ([{"cmd": "ls"}], [])


def test_importing_agentcore_imports_no_adapter():
    code = "import sys, agentcore; assert 'agentcore.adapters' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
