"""Hosts that exit while a hook, a callback and an MCP server are all at work."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import wait_until

ROOT = Path(__file__).parent.parent
EXITS = int(os.environ.get("TEST_EXITS", "20"))

PYTHON = """
import asyncio, json, sys, threading, time
from agentcore import Workspace

options, delay = json.loads(sys.argv[1]), float(sys.argv[2])
workspace = Workspace(**options, trust="trusted")
session = workspace.session()
session.on("Stop", lambda event: time.sleep(0.001))

def repeat(work):
    try:
        while True:
            work()
    except Exception:
        pass

for work in (
    lambda: session.authorize("Bash", {}),
    lambda: asyncio.run(session.aauthorize("Bash", {})),
    lambda: session.emit("Stop"),
    session.tools,
):
    threading.Thread(target=repeat, args=(work,), daemon=True).start()
time.sleep(delay)
"""

NODE = f"""
const {{ Workspace }} = require({json.dumps(str(ROOT))});
const session = new Workspace({{ ...JSON.parse(process.argv[1]), trust: "trusted" }}).session();
session.on("Stop", () => new Promise(setImmediate));
const repeat = (work) => work().then(() => repeat(work));
[() => session.authorize("Bash", {{}}), () => session.emit("Stop"), () => session.tools()].forEach(repeat);
setTimeout(process.exit, 1000 * process.argv[2]);
"""


@pytest.mark.parametrize("command", [[sys.executable, "-c", PYTHON], ["node", "-e", NODE]], ids=["python", "node"])
def test_exit_with_work_pending_is_silent_and_leaves_no_child(project, command):
    pids = project.root / "pids"
    hang = f"echo $$ >> '{pids}'; exec sleep 600"
    project.hook(hang)
    project.write("home/.claude.json", {"mcpServers": {"s": {"command": "sh", "args": ["-c", hang]}}})
    options = json.dumps(project.options)
    options = options.replace("managed_dir", "managedDir") if command[0] == "node" else options
    for run in range(EXITS):
        # The exit falls before, during and after the start of the children.
        delay = 0.05 * (run / EXITS) ** 2
        host = subprocess.run([*command, options, str(delay)], capture_output=True, text=True, timeout=60)
        assert (host.returncode, host.stdout, host.stderr) == (0, "", "")
    states = ["ps", "-o", "stat=", "-p", ",".join(pids.read_text().split())]
    wait_until(
        lambda: all(state[0] == "Z" for state in subprocess.run(states, capture_output=True, text=True).stdout.split())
    )
