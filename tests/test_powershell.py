"""Hooks and inline commands that run in PowerShell. These tests need `pwsh` on the PATH."""

import shutil

import pytest

import agentcore

pytestmark = pytest.mark.skipif(not shutil.which("pwsh"), reason="pwsh is not on the PATH")

REFUSES = '[Console]::Error.WriteLine("no"); exit 2'
COMMAND = "echo 日本語 é"


def guard(command):
    return {"PreToolUse": [{"hooks": [{"type": "command", "shell": "powershell", "command": command}]}]}


@pytest.fixture
def decide(project):
    project.write("project/refuses.ps1", REFUSES)
    project.write("project/fails.ps1", "exit 1")
    project.write("project/broken.ps1", "if (")

    def decide(command, **env):
        settings = {"hooks": guard(command), "env": env}
        with agentcore.Workspace(**project.options, trust="trusted", settings=settings) as workspace:
            return workspace.session().authorize("Bash", {"command": COMMAND})

    return decide


@pytest.mark.parametrize(
    "command",
    [
        REFUSES,
        '& "$env:CLAUDE_PROJECT_DIR/refuses.ps1"',
        '& "${CLAUDE_PROJECT_DIR}/refuses.ps1" # it\u2019s a comment',
        "$input | ./refuses.ps1 | Out-Null",
        "if (Test-Path 'refuses.ps1') { ./refuses.ps1 }",
        "using namespace System.IO\npwsh -NoProfile -File refuses.ps1",
    ],
)
def test_exit_2_denies(decide, command):
    decision = decide(command)
    assert (decision.behavior, decision.reason.endswith(": no")) == ("deny", True)


@pytest.mark.parametrize("command", ["./fails.ps1", "throw 'oops'", "Get-Item gone.txt", "exit 1"])
def test_exit_1_is_only_reported(decide, command):
    decision = decide(command)
    assert (decision.behavior, len(decision.failures)) == ("allow", 1)


def test_an_exit_code_that_the_hook_has_handled_is_no_failure(decide):
    decision = decide("./refuses.ps1; Write-Output handled")
    assert (decision.behavior, decision.failures) == ("allow", [])


@pytest.mark.parametrize(
    "command",
    [
        '& "${CLAUDE_PROJECT_DIR}/gone.ps1"',
        "$ErrorActionPreference = 'Stop'; ./gone.ps1",
        "pwsh -NoProfile -File gone.ps1",
        "node gone.js",
        "./broken.ps1",
        "if (",
    ],
)
def test_a_guard_that_cannot_start_asks(decide, command):
    assert decide(command).behavior == "ask"


@pytest.mark.parametrize("read", ["[Console]::In.ReadToEnd()", "$input"])
def test_input_and_output_are_utf_8_in_any_locale(decide, read):
    command = f"$line = ({read} | ConvertFrom-Json).tool_input.command; "
    command += '[Console]::Error.WriteLine("$line $($line.Length)"); exit 2'
    assert decide(command, LC_ALL="en_US.ISO-8859-1").reason.endswith(f"{COMMAND} {len(COMMAND)}")


@pytest.mark.parametrize(("respects", "bypasses"), [("0", True), ("1", False)])
def test_the_execution_policy_is_bypassed_unless_a_variable_says_not_to(decide, respects, bypasses):
    command = "[Console]::Error.WriteLine([Environment]::GetCommandLineArgs()[3..4] -join ' '); exit 2"
    reason = decide(command, CLAUDE_CODE_POWERSHELL_RESPECT_EXECUTION_POLICY=respects).reason
    assert reason.endswith(": -ExecutionPolicy Bypass") == bypasses


def test_a_plugins_guard_finds_its_folder(project):
    project.write("my kit/refuses.ps1", REFUSES)
    project.write("my kit/hooks/hooks.json", {"hooks": guard('& "${CLAUDE_PLUGIN_ROOT}/refuses.ps1"')})
    with agentcore.Workspace(**project.options, trust="trusted", plugin_dirs=[project.root / "my kit"]) as workspace:
        assert workspace.session().authorize("Bash", {"command": "ls"}).behavior == "deny"


def test_a_skills_inline_command_keeps_its_quotes(project):
    header = "---\nshell: powershell\nallowed-tools: PowerShell\n---\n"
    project.write("project/.claude/commands/c.md", header + "!`Write-Output 'it''s é'`")
    with agentcore.Workspace(**project.options, trust="trusted") as workspace:
        assert workspace.session().invoke_skill("c").text == "it's é"
