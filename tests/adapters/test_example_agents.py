"""The agents in examples/agent, each on its provider's SDK and a loopback server."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from built import ROOT, WARNINGS, library
from providers import KEY, Provider

AGENTS = ROOT / "examples/agent"
MODULES = Path(__file__).resolve().parent / "node_modules"
SHORT = ["agent.py", "agent_openai.py", "agent.ts", "agent_openai.ts"]
# For each language, the text that names the workspace's folder, and the same text with a managed folder.
OPTIONS = {
    ".py": ('Workspace("."', 'Workspace(".", managed_dir="../managed"'),
    ".ts": ('cwd: "."', 'cwd: ".", managedDir: "../managed"'),
    ".c": (r"\"cwd\": \".\"", r"\"cwd\": \".\", \"managed_dir\": \"../managed\""),
}


def hooks(**commands):
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": own}]}] for event, own in commands.items()}}


def bash(command):
    return "Bash", {"command": command}


def write_settings(folder, settings):
    (folder / ".claude").mkdir(exist_ok=True)
    (folder / ".claude/settings.json").write_text(json.dumps(settings))


def prepare(name, folder):
    """Returns the command for a copy of the agent, which differs only in not reading the machine's managed folder."""
    copy, source = folder / name, (AGENTS / name).read_text()
    plain, isolated = OPTIONS[copy.suffix]
    assert source.count(plain) == 1
    copy.write_text(source.replace(plain, isolated))
    if copy.suffix == ".py":
        return [sys.executable, copy]
    if copy.suffix == ".ts":
        (folder / "package.json").write_text((AGENTS / "package.json").read_text())
        (folder / "node_modules").symlink_to(MODULES)
        return [MODULES / ".bin/tsx", copy]
    built = library("c").parent
    flags = [f"-I{ROOT}/include", f"-L{built}", f"-Wl,-rpath,{built}", "-lagentcore_c"]
    subprocess.run(["cc", *WARNINGS, copy, *flags, "-o", folder / "agent"], check=True)
    return [folder / "agent"]


@pytest.fixture
def provider():
    with Provider() as provider:
        threading.Thread(target=provider.serve_forever, args=[0.01]).start()
        yield provider
        provider.shutdown()


@pytest.fixture(params=[*SHORT, "agent.c"])
def agent(request, tmp_path, provider):
    for name in ("home", "managed", "project"):
        (tmp_path / name).mkdir()
    command = prepare(request.param, tmp_path)
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path / "home"),
        "ANTHROPIC_API_KEY": KEY,
        "ANTHROPIC_BASE_URL": provider.url,
        "OPENAI_API_KEY": KEY,
        "OPENAI_BASE_URL": f"{provider.url}/v1",
    }

    def run(typed, script):
        provider.script += script
        options = {"cwd": tmp_path / "project", "env": environment, "text": True, "timeout": 120}
        output = subprocess.check_output(command, input="".join(f"{line}\n" for line in typed), **options)
        assert provider.script == []
        return output

    return run


@pytest.mark.parametrize("name", SHORT)
def test_an_agent_has_at_most_40_lines(name):
    lines = (AGENTS / name).read_text().splitlines()
    assert len(lines) <= 40
    assert max(map(len, lines)) <= 120


def test_the_users_hooks_run_in_a_project_without_configuration(agent, provider, tmp_path):
    project, guard = tmp_path / "project", "! grep -q secret || { echo Leave that alone. >&2; exit 2; }"
    write_settings(tmp_path / "home", hooks(PreToolUse=guard, SessionEnd="touch ~/ended"))
    (project / "a.txt").write_text("Zebras sleep standing.\n")
    (project / "secret.txt").write_text("hunter2\n")
    edit = {"file_path": str(project / "a.txt"), "old_string": "Zebras", "new_string": "Horses"}
    script = [
        ["", ("Read", {"file_path": str(project / "a.txt")}), bash("cat secret.txt"), ("Missing", {})],
        ["I will edit it.", ("Edit", edit), bash("touch refused"), bash("true")],
        ["It is edited."],
        ["You are welcome."],
    ]
    output = agent(["Fix a.txt.", "y", "n", "Thanks."], script)

    assert "Trust this project?" not in output
    assert output.count("[y/N]") == 2
    for text in ("Allow Edit", "touch refused", "It is edited.", "You are welcome."):
        assert text in output
    for text in ("Fix a.txt.", "Zebras sleep standing.", "Leave that alone.", "It is edited.", "Thanks."):
        assert text in provider.requests[-1]
    assert "hunter2" not in provider.requests[-1]
    assert (project / "a.txt").read_text() == "Horses sleep standing.\n"
    assert sorted(os.listdir(project)) == ["a.txt", "secret.txt"]
    assert (tmp_path / "home/ended").exists()


@pytest.mark.parametrize("answer", ["y", "n"])
def test_a_project_is_asked_about_once(agent, provider, tmp_path, answer):
    write_settings(tmp_path / "home", hooks(UserPromptSubmit="echo From the user."))
    write_settings(tmp_path / "project", hooks(UserPromptSubmit="echo From the project."))
    assert "echo From the project." in agent([answer, "Hello."], [["Hello."]])
    assert "Trust this project?" not in agent(["Hello."], [["Hello."]])
    for request in provider.requests:
        assert ("From the user." in request, "From the project." in request) == (True, answer == "y")


def test_with_nobody_at_the_keyboard_nothing_is_approved(agent, tmp_path):
    agent(["Make a file."], [["", bash("touch made")], ["I may not."]])
    assert os.listdir(tmp_path / "project") == []
