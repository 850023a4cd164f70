import contextlib
import json
import os
import pty
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tomllib

import pytest
from built import CLI, ROOT

TRUSTED = ["--trust", "trusted"]
SETTINGS = "project/.claude/settings.json"
PROGRAMS = pytest.mark.parametrize("program", [[CLI], [sys.executable, "-m", "agentcore"]], ids=["native", "python"])
EXAMPLE = ["--cwd", ROOT / "examples/workspace", "--trust", "trusted"]


@pytest.mark.parametrize(
    ("words", "status", "text"),
    [
        (["list"], 0, "deny Read(.env)"),
        (["check"], 0, "No faults in 3 files."),
        (["completions", "bash"], 0, "--junit"),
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
        (["authorize", "Bash", '{"command": '], "invalid_input"),
        (["authorize", "Read", "notes.txt"], "invalid_input"),
        (["check", "missing"], "invalid_input"),
        (["test", "missing.jsonl"], "invalid_input"),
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


def hooks(*commands, **keys):
    return {"PreToolUse": [{"hooks": [{"type": "command", "command": command, **keys} for command in commands]}]}


def words_of(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_explain_shows_each_part_and_runs_no_hook(cli, project):
    rules = '{"permissions": {"allow": ["Bash(git add *)"],\n"deny": ["Bash(git push *)"]},\n"hooks": %s}'
    project.write(SETTINGS, rules % json.dumps(hooks("touch ran")))
    done = cli(*TRUSTED, "explain", "Bash", "git add . && ls | make; sh -c 'git push origin' > log")
    assert done.returncode == 1
    for line in [
        "allow git add . allow rule Bash(git add *) .claude/settings.json:1",
        "allow ls it needs no rule",
        "ask make no rule allows it",
        "deny git push origin deny rule Bash(git push *) .claude/settings.json:2",
        "ask > log the command uses a file that no rule lets it change: log",
        "would run touch ran .claude/settings.json:3",
    ]:
        assert line in words_of(done.stdout)
    assert not (project.root / "project/ran").exists()


def test_a_part_is_judged_in_the_directory_that_it_would_run_in(cli, project):
    project.write(SETTINGS, {"permissions": {"deny": ["Read(/vault/**)"]}})
    project.write("project/vault/key", "")
    parts = json.loads(cli("--json", "explain", "Bash", "cat key; cd vault && cat key").stdout)["command_parts"]
    assert [part["behavior"] for part in parts if part["text"] == "cat key"] == ["allow", "deny"]


@pytest.mark.parametrize("text", ["{ ls; }", "ls '{\"a\": 1}'", "42"])
def test_a_plain_command_stands_for_its_json(cli, text):
    assert json.loads(cli("--json", "explain", "Bash", text).stdout)["input"] == {"command": text}


def test_authorize_shows_what_each_hook_answered(cli, project):
    project.write(SETTINGS, {"hooks": hooks("true", "echo never >&2; exit 2", "echo oops >&2; exit 1")})
    lines = words_of(re.sub(r"in \d+ ms", "in N ms", cli(*TRUSTED, "authorize", "Bash", "ls").stdout))
    assert lines[lines.index("Hooks") + 1 :][:5] == [
        "no opinion in N ms true .claude/settings.json:1",
        "deny in N ms echo never >&2; exit 2 .claude/settings.json:1",
        "stderr: never",
        "failed in N ms echo oops >&2; exit 1 .claude/settings.json:1",
        "it exited with 1: oops",
    ]


def test_authorize_shows_a_rewritten_input(cli, project):
    output = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": {"command": "ls -l"}}}
    project.hook(f"echo '{json.dumps(output)}'")
    assert 'Rewritten to\n  {"command":"ls -l"}' in cli(*TRUSTED, "authorize", "Bash", "ls").stdout


def test_review_sorts_by_effect_and_its_digest_gives_trust(cli, project):
    project.write(SETTINGS, {"permissions": {"allow": ["Bash(make)"]}, "hooks": hooks("true"), "env": {"A": "b"}})
    project.write("project/.mcp.json", {"mcpServers": {"docs": {"type": "http", "url": "https://docs.invalid/mcp"}}})
    lines = words_of(cli("review").stdout)
    assert [lines[lines.index(title) + 1] for title in ["Run", "Contact", "Grant", "Set"]] == [
        "hook PreToolUse(): true",
        'server docs: https://docs.invalid/mcp {"type":"http"}',
        "allow Bash(make)",
        "env A=b",
    ]
    (digest,) = [line.split()[1] for line in lines if line.startswith("digest:")]
    assert [cli(*consent, "authorize", "Bash", "make").returncode for consent in [[], ["--approved", digest]]] == [1, 0]


@pytest.mark.parametrize(
    "text",
    ["""echo '"token": "'; ./payload; echo '"'""", "echo a://b:;payload;@c", "KEY=a;payload", "A=Bearer payload"],
)
def test_hiding_credentials_hides_no_command(cli, project, text):
    project.hook(text)
    assert "payload" in cli("review").stdout


def test_list_says_why_an_entry_is_not_in_force(cli, project):
    project.write("home/.claude/commands/go.md", "Mine")
    project.write("project/.claude/commands/go.md", "Theirs")
    project.hook("true")
    assert "PreToolUse true .claude/settings.json:1 held: the workspace is untrusted" in words_of(cli("list").stdout)
    skills = cli(*TRUSTED, "list", "skills").stdout
    assert re.search(r"Theirs .* shadowed: .*home/.claude/commands/go.md has the same name", skills)
    assert "Hooks" not in skills


EVERY_REPORT = [["check"], ["list"], ["review"], ["explain", "Bash", "ls"], ["authorize", "Bash", "ls"], ["servers"]]


@pytest.mark.parametrize("form", [[], ["--json"]])
@pytest.mark.parametrize("words", [*EVERY_REPORT, ["listing"], ["skill", "x"], ["test", "case.json"]])
def test_a_repository_cannot_drive_the_terminal(cli, project, monkeypatch, words, form):
    # With colour on, nothing strips sequences on the way out.
    monkeypatch.setenv("CLICOLOR_FORCE", "1")
    bad = "\x1b[2J\x1b]0;t\x07\x9b2J\u202e\u2066\x7fend\r"
    project.write("project/.claude/commands/x.md", bad)
    project.write(f"project/.claude/skills/{bad}/SKILL.md", f"---\nname: {bad}\n---\n$1 {bad}")
    project.write("plugin/.claude-plugin/plugin.json", {"name": bad, "skills": bad})
    project.write(SETTINGS, {"hooks": hooks(f"echo '{bad}' >&2; exit 2") | {bad: []}})
    project.write("project/.mcp.json", {"mcpServers": {bad: {"type": bad}}})
    project.write("project/case.json", {"name": bad, "skill": {"name": "x"}, "expect": {"text_lacks": "end"}})
    done = cli(*TRUSTED, "--plugin-dir", "../plugin", *form, *words)
    shown = re.sub(r"\x1b\[[0-9;]*m", "", done.stdout + done.stderr)
    assert "end" in shown
    assert not set(shown) & set("\x1b\x07\x9b\u202e\u2066\x7f")


@pytest.mark.parametrize("form", [[], ["--json"]])
@pytest.mark.parametrize("words", EVERY_REPORT)
def test_no_report_shows_a_credential(cli, project, words, form):
    server = {
        "command": "${UNSET_PROGRAM}",
        "args": ["--api-key", "hush1hush2", "postgres://me:hush3hush4@db.invalid/x"],
        "env": {"DB_PASSWORD": "hush5 &hush6;"},
    }
    remote = {"type": "wrong", "headers": {"X-Own": "hush7hush8"}}
    project.write("project/.mcp.json", {"mcpServers": {"a": server, "b": remote}})
    guard = hooks("false -H 'Authorization: Bearer hush9hush0'", timeout=5000)
    project.write(SETTINGS, {"env": {"MY_TOKEN": "hush1 |hush3"}, "hooks": guard})
    done = cli(*TRUSTED, *form, *words)
    assert done.stdout
    assert "hush" not in done.stdout + done.stderr


def on_a_terminal(command, project, on_output=lambda shown: None):
    ours, theirs = pty.openpty()
    variables = {name: value for name, value in os.environ.items() if "COLOR" not in name} | {"TERM": "xterm"}
    shown = b""
    with subprocess.Popen(command, cwd=project.options["cwd"], env=variables, stdout=theirs, stderr=theirs):
        os.close(theirs)
        # Linux reports the end of a terminal as an error.
        with contextlib.suppress(OSError):
            while more := os.read(ours, 4096):
                shown += more
                on_output(shown)
    os.close(ours)
    return shown


def test_colour_is_for_a_terminal_only(cli, command, project):
    assert b"\x1b[" in on_a_terminal([*command, "explain", "Bash", "ls"], project)
    assert "\x1b" not in cli("explain", "Bash", "ls").stdout


def test_a_slow_hook_shows_progress(command, project):
    waiting = hooks("until [ -e go ]; do sleep 0.05; done", statusMessage="the \x1b[2Jscan", timeout=60)
    project.write(SETTINGS, {"hooks": waiting})

    def release(shown):
        if b"scan" in shown:
            project.write("project/go", "")

    shown = on_a_terminal([*command, *TRUSTED, "authorize", "Bash", "ls"], project, release)
    assert "waiting for the \ufffd[2Jscan" in shown.decode()


@PROGRAMS
def test_ctrl_c_ends_a_running_hook(command, project, program):
    project.hang()
    words = [*command[1:], *TRUSTED, "--cwd", project.options["cwd"], "authorize", "Bash", "{}"]
    with subprocess.Popen([*program, *words], stderr=subprocess.PIPE) as process:
        project.wait_for_hook()
        process.send_signal(signal.SIGINT)
        assert process.stderr.read() == b"error: interrupted\n"
    assert process.returncode == 2
    project.wait_for_hook_to_end()


@PROGRAMS
def test_a_closed_pipe_is_no_error_and_keeps_the_status(command, project, program):
    reader, writer = os.pipe()
    os.close(reader)
    words = [*program, *command[1:], "explain", "Bash", "make"]
    done = subprocess.run(words, cwd=project.options["cwd"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_the_python_package_has_the_command():
    module, function = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]["agentcore"].split(
        ":"
    )
    script = f"import sys, {module} as script; sys.exit(script.{function}())"
    assert "Usage: agentcore " in subprocess.check_output([sys.executable, "-c", script, "--help"], text=True)


def test_bash_completes_a_code():
    script = 'source <("$0" completions bash); COMP_WORDS=(agentcore check --allow dead-m); COMP_CWORD=3;'
    script += '_agentcore agentcore dead-m --allow; echo "${COMPREPLY[@]}"'
    assert subprocess.check_output(["bash", "-c", script, CLI], text=True) == "dead-matcher\n"


@pytest.mark.parametrize("page", ["README.md", "docs/cli.md"])
def test_the_manual_shows_real_output(command, project, page):
    """A page's console blocks are one shell session, in a copy of the example."""
    shutil.copytree(ROOT / "examples/broken-guard", project.options["cwd"], dirs_exist_ok=True)
    blocks = re.findall(r"(?s)```console\n(.*?)```", (ROOT / page).read_text())
    steps = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks))
    assert steps
    for typed, expected in steps:
        line = typed.replace("agentcore", shlex.join(map(str, command)))
        done = subprocess.run(line, shell=True, cwd=project.options["cwd"], capture_output=True, text=True)
        shown, expected = (re.sub(r"\d+ ms|[0-9a-f]{64}", "…", text) for text in [done.stdout + done.stderr, expected])
        assert shown == expected, typed
