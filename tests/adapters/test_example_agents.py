"""The agents in examples/agent, offline and on a loopback server that speaks each API."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from scenario import EXAMPLES

SCRIPT = json.loads((EXAMPLES / "agent/script.json").read_text())
TRANSCRIPT = """\
read_file: deny
Allow Skill {"skill":"release-notes","args":"1.2.0"}? [y/N] Skill: allow
mcp__notes__search: allow
Allow write_file {"path":"RELEASE.md","content":"Exports are twice as fast.\\n"}? [y/N] write_file: allow
Allow edit_file {"path":"RELEASE.md","old":"Exports","new":"In 1.2.0, exports"}? [y/N] edit_file: allow
run_shell: allow
run_shell: deny
The notes are in RELEASE.md. A hook refused the commit on main.
"""


@pytest.fixture(params=[[sys.executable, "agent.py"], ["node", "agent.mjs"]], ids=["python", "node"])
def agent(request, tmp_path):
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "OPENAI_API_KEY": "o", "ANTHROPIC_API_KEY": "a"}
    return lambda *arguments, typed="y\ny\ny\n": subprocess.check_output(
        [*request.param, *arguments], cwd=EXAMPLES / "agent", env=environment, input=typed, text=True
    )


def chat_completion(block):
    if block["type"] == "text":
        return {"choices": [{"message": {"content": block["text"]}}]}
    call = {"id": block["id"], "function": {"name": block["name"], "arguments": json.dumps(block["input"])}}
    return {"choices": [{"message": {"content": None, "tool_calls": [call]}}]}


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            block = SCRIPT[len(server.requests)]
            server.requests.append((self.headers, json.loads(self.rfile.read(int(self.headers["content-length"])))))
            reply = {"/v1/messages": {"content": [block]}, "/v1/chat/completions": chat_completion(block)}[self.path]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_offline(agent):
    assert agent("Write the notes.") == TRANSCRIPT


def test_with_nobody_at_the_keyboard_nothing_is_approved(agent):
    assert "write_file: deny" in agent("Write the notes.", typed="")


@pytest.mark.parametrize(
    ("api", "header", "key"), [("anthropic", "x-api-key", "a"), ("openai", "authorization", "Bearer o")]
)
def test_on_an_endpoint(agent, server, api, header, key):
    url = f"http://127.0.0.1:{server.server_port}/v1"
    output = agent("--api", api, "--model", "m", "--url", url, typed="/release-notes 1.1.0\ny\ny\ny\n")
    assert output == f"> {TRANSCRIPT}> "
    headers, body = server.requests[-1]
    assert (headers[header], body["model"]) == (key, "m")
    assert "mcp__notes__search" in json.dumps(body["tools"])
    for text in ["notes for version 1.1.0", "In 1.2.0, exports are twice as fast.", "Do not commit on main."]:
        assert text in json.dumps(body["messages"])
