"""`agentcore login`, `logout` and `servers`, against a server with OAuth."""

import json
import os
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from built import CLI, ROOT


@pytest.fixture
def cli(project):
    script, options = ROOT / "tests/servers/remote.py", project.options
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, script, "--oauth"], cwd=options["cwd"], **pipes) as server:
        entry = {"type": "http", "url": server.stdout.readline().strip() + "/mcp"}
        project.write("home/.claude.json", {"mcpServers": {"s": entry}})
        yield [
            CLI,
            "--json",
            "--trust=restricted",
            *(f"--{name.replace('_', '-')}={path}" for name, path in options.items()),
        ]


def run(*command, **env):
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | env)
    assert "-token-" not in done.stdout + done.stderr
    return done.returncode, json.loads(done.stdout)


def test_a_login_serves_later_processes_until_logout(project, cli):
    opener = "urllib.request.build_opener(urllib.request.ProxyHandler({}))"
    project.write("browser", f"#!{sys.executable}\nimport sys, urllib.request\n{opener}.open(sys.argv[1])")
    status, servers = run(*cli, "servers")
    assert (status, servers[0]["state"]) == (1, "needs_auth")
    assert run(*cli, "login", "s", BROWSER=str(project.root / "browser"))[1]["state"] == "connected"

    project.write("project/flags", "rejects-1")
    calls = [
        subprocess.Popen([*cli, "--yes", "call", "mcp__s__echo", "{}"], stdout=subprocess.DEVNULL) for _ in range(4)
    ]
    assert [call.wait() for call in calls] == [0] * 4
    log = (project.root / "project/calls.log").read_text().splitlines()
    assert (log.count("refresh_token"), log.count("echo")) == (1, 4)

    assert run(*cli, "logout", "s")[0] == 0
    assert run(*cli, "servers")[0] == 1
    assert run(*cli, "login", "other")[0] == 2


def test_the_address_can_be_pasted(cli):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*cli, "login", "s", "--paste"], text=True, **pipes) as login:
        page = urlsplit(next(line for line in login.stderr if line.startswith("http")))
        browser = HTTPConnection(page.netloc)
        browser.request("GET", f"{page.path}?{page.query}")
        output, _ = login.communicate(browser.getresponse().headers["Location"] + "\n")
        browser.close()
    assert json.loads(output)["state"] == "connected"
