"""What each system does in its own way. It needs only pytest and the package, so it runs against a wheel anywhere."""

import asyncio
import json
import socket
import sys

import pytest

import agentcore

IS_WINDOWS = sys.platform == "win32"
IGNORES_CASE = IS_WINDOWS or sys.platform == "darwin"
# It connects to the port in its argument, and holds on until the other end lets go.
HOLDER = "import socket, sys; socket.create_connection(('127.0.0.1', int(sys.argv[1]))).recv(1)"


@pytest.fixture
def workspace(tmp_path):
    folders = {name: tmp_path.resolve() / name for name in ["cwd", "home", "managed_dir", "config_dir"]}
    for folder in folders.values():
        folder.mkdir()
    return lambda **settings: agentcore.Workspace(**folders, trust="trusted", settings=settings)


def guard(command, **fields):
    return {"PreToolUse": [{"hooks": [{"type": "command", "command": command, **fields}]}]}


def behavior(workspace, tool, **tool_input):
    with workspace, workspace.session() as session:
        return session.authorize(tool, tool_input).behavior


def test_a_hook_in_the_shell_reads_its_input_and_denies(workspace):
    with workspace(hooks=guard("cat >&2; exit 2")) as opened, opened.session() as session:
        decision = session.authorize("Bash", {"command": "echo 日本語"})
    assert decision.behavior == "deny"
    assert "echo 日本語" in decision.reason


def test_closing_ends_what_a_hook_left_running(workspace):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        child = json.dumps([sys.executable, "-c", HOLDER, str(server.getsockname()[1])])
        hooks = guard(sys.executable, args=["-c", f"import subprocess; subprocess.Popen({child})"])
        with workspace(hooks=hooks) as opened, opened.session() as session:
            session.authorize("Bash", {"command": "ls"})
            connection, _ = server.accept()
        with connection:
            connection.settimeout(60)
            try:
                left = connection.recv(1)
            except ConnectionResetError:
                left = b""
    assert left == b""


def test_a_loop_that_cannot_poll_a_socket_is_woken(workspace):
    class Unpolling(asyncio.SelectorEventLoop):
        def add_reader(self, *_):
            raise NotImplementedError

    hooks = guard("sleep 0.1; exit 2")
    with workspace(hooks=hooks) as opened, opened.session() as session:
        for loop_factory in [None, Unpolling]:
            with asyncio.Runner(loop_factory=loop_factory) as runner:
                for _ in range(2):
                    assert runner.run(session.aauthorize("Bash", {"command": "ls"})).behavior == "deny"


@pytest.mark.parametrize("path", ["secrets/key", "SECRETS/Key", *[r"secrets\key", r".\x\..\Secrets\key"] * IS_WINDOWS])
def test_no_spelling_gets_past_a_rule_on_a_path(workspace, path):
    rules = {"allow": ["Read", "Bash"], "deny": ["Read(secrets/**)"]}
    assert behavior(workspace(permissions=rules), "Read", file_path=path) == "deny"
    assert behavior(workspace(permissions=rules), "Bash", command=f"cat '{path}'") == "deny"


@pytest.mark.skipif(not IGNORES_CASE, reason="these name other programs here")
@pytest.mark.parametrize(
    "command", ["RM x", "NICE rm x", "rscript x", *["rm.exe x", r"'C:\bin\RM.EXE' x"] * IS_WINDOWS]
)
def test_no_spelling_gets_past_a_rule_on_a_program(workspace, command):
    rules = {"allow": ["Bash"], "deny": ["Bash(rm *)", "Bash(Rscript *)"]}
    assert behavior(workspace(permissions=rules), "Bash", command=command) != "allow"


@pytest.mark.skipif(not IS_WINDOWS, reason="these are plain names here")
@pytest.mark.parametrize("path", ["SECRET~1", "key::$DATA", "key.", "CON", "C:key", "/tmp/key"])
def test_a_path_whose_meaning_is_not_certain_asks(workspace, path):
    rules = {"allow": ["Read", "Bash"]}
    assert behavior(workspace(permissions=rules), "Read", file_path=path) == "ask"
    assert behavior(workspace(permissions=rules), "Bash", command=f"cat '{path}'") == "ask"
