import json
import signal
import subprocess

import pytest
from built import CLI, ROOT

EXAMPLE = ["--cwd", ROOT / "examples/workspace", "--trust", "trusted"]


@pytest.fixture
def command(project):
    return [CLI, "--home", project.options["home"], "--managed-dir", project.options["managed_dir"]]


@pytest.fixture
def cli(command, project):
    def run(*words, stdin=None):
        return subprocess.run(
            [*command, *words], cwd=project.options["cwd"], input=stdin, capture_output=True, text=True
        )

    return run


@pytest.mark.parametrize(
    ("words", "status", "text"),
    [
        (["list"], 0, "deny Read(.env)"),
        (["review"], 0, "not-on-main.sh"),
        (["authorize", "Bash", '{"command": "git add -A"}'], 0, "allow rule Bash(git add *)"),
        (["authorize", "Bash", '{"command": "git commit -m x"}'], 1, "Make a feature branch"),
        (["explain", "Bash", '{"command": "git commit -m x"}'], 0, "not-on-main.sh"),
        (["emit", "PreToolUse", '{"tool_name": "Bash", "tool_input": {"command": "git commit"}}'], 1, "blocked"),
        (["emit", "Stop"], 0, "ok"),
        (["listing"], 0, "- release-notes:"),
        (["skill", "release-notes", "--args", "-1"], 0, "version -1 "),
        (["tools"], 0, "mcp__notes__search: Finds"),
        (["call", "mcp__notes__search", '{"text": "exports"}'], 0, "twice as fast"),
        (["call", "mcp__notes__add", '{"text": "x"}'], 1, "nobody to ask"),
    ],
)
def test_each_command_answers_people_and_programs(cli, words, status, text):
    done, as_json = cli(*EXAMPLE, *words), cli(*words, "--json", *EXAMPLE)
    assert (done.returncode, as_json.returncode, done.stderr) == (status, status, "")
    assert text in done.stdout
    assert json.loads(as_json.stdout)


@pytest.mark.parametrize(
    ("words", "kind"),
    [
        (["skill", "missing"], "unknown_skill"),
        (["authorize", "Bash", "{"], "invalid_input"),
        (["emit", "NoSuchEvent"], "invalid_input"),
        (["list", "--cwd", "missing"], "invalid_input"),
    ],
)
def test_a_request_that_cannot_be_served_exits_2(cli, words, kind):
    done, as_json = cli(*words), cli("--json", *words)
    assert (done.returncode, done.stdout, done.stderr[:6]) == (2, "", "error:")
    assert (as_json.returncode, json.loads(as_json.stdout)["error"]["kind"]) == (2, kind)


def test_the_example_follows_the_branch_once_it_is_a_repository(cli, project):
    subprocess.run(["cp", "-R", f"{ROOT}/examples/workspace/.", project.options["cwd"]], check=True)
    for branch, status in [("main", 1), ("topic", 0)]:
        subprocess.run(
            ["sh", "-c", f"git init -q && git checkout -qB {branch}"], cwd=project.options["cwd"], check=True
        )
        assert (
            cli("--trust", "trusted", "authorize", "Bash", "-", stdin='{"command": "git commit"}').returncode == status
        )


def test_a_repository_cannot_drive_the_terminal(cli, project):
    project.write("project/.claude/commands/x.md", "\x1b[2Jcleared")
    assert "\ufffd[2Jcleared" in cli("list").stdout


def test_ctrl_c_ends_a_running_hook(command, project):
    project.hang()
    words = ["--trust", "trusted", "--cwd", project.options["cwd"], "authorize", "Bash", "{}"]
    with subprocess.Popen([*command, *words], stderr=subprocess.DEVNULL) as process:
        project.wait_for_hook()
        process.send_signal(signal.SIGINT)
    assert process.returncode == 2
    project.wait_for_hook_to_end()
