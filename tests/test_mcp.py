"""What of the MCP client can break between Python and the core, and between C and the core."""

import asyncio
import gc
import json
import os
import subprocess
import sys
import weakref
from urllib.request import ProxyHandler, build_opener

import pytest
from built import ROOT

import agentcore

ALLOWED = {"permissions": {"allow": ["mcp__s"]}}
FEATURES = {"command": sys.executable, "args": [str(ROOT / "tests/servers/features.py")]}


def serving(project, entry, **options):
    return agentcore.Workspace(**project.options, settings=ALLOWED, mcp_servers={"s": entry}, **options)


def test_functions_are_tools_and_are_let_go_when_replaced(project, caplog):
    # A captured traceback would hold the function.
    caplog.set_level("CRITICAL", "agentcore")

    async def add(input):
        await asyncio.sleep(0)
        return {"sum": input["a"] + input["b"]}

    with serving(project, {"type": "sdk"}) as workspace:
        session, held = workspace.session(), weakref.ref(add)
        workspace.serve_tools("s", [{"name": "add", "description": "Adds", "run": add}])
        del add
        with pytest.raises(agentcore.Error, match="not callable"):
            workspace.serve_tools("s", [{"name": "bare"}])
        assert asyncio.run(session.acall_tool("mcp__s__add", {"a": 1, "b": 2})).content[0]["text"] == '{"sum":3}'
        assert "KeyError" in asyncio.run(session.acall_tool("mcp__s__add", {})).content[0]["text"]
        workspace.serve_tools("s", [{"name": "one", "run": lambda _: "1"}])
        gc.collect()
        assert (held(), [tool.name for tool in session.tools()]) == (None, ["mcp__s__one"])


def test_a_host_carries_a_real_servers_messages_on_the_same_loop(project):
    async def main():
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": project.options["cwd"]}
        server = await asyncio.create_subprocess_exec(FEATURES["command"], *FEATURES["args"], **pipes)

        async def to_server():
            while (message := await transport.areceive()) is not None:
                server.stdin.write(message.encode() + b"\n")
            server.stdin.close()

        async def from_server():
            async for line in server.stdout:
                transport.send(line.decode())

        async def elicit(question):
            return {"action": "accept", "content": {"name": question["message"]}}

        async with asyncio.TaskGroup() as tasks, serving(project, {"type": "sdk"}) as workspace:
            transport = workspace.attach("s")
            tasks.create_task(to_server())
            tasks.create_task(from_server())
            session = workspace.session(elicit=elicit)
            results = await asyncio.gather(*(session.acall_tool("mcp__s__echo", {"n": n}) for n in range(32)))
            assert [json.loads(result.content[0]["text"])["n"] for result in results] == list(range(32))
            assert '"name": "Who?"' in (await session.acall_tool("mcp__s__ask", {})).content[0]["text"]
        await server.wait()

    asyncio.run(main())


def test_signing_in_with_the_hosts_own_store(project):
    vault, pipes = {}, {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}

    def secrets(request):
        if request["action"] != "get":
            vault[request["key"]] = request.get("value")
        return vault.get(request["key"])

    def open_url(page):
        build_opener(ProxyHandler({})).open(page["url"]).close()

    command = [sys.executable, ROOT / "tests/servers/remote.py", "--oauth"]
    with (
        subprocess.Popen(command, cwd=project.options["cwd"], **pipes) as server,
        serving(project, {"type": "http", "url": server.stdout.readline().strip() + "/mcp"}) as workspace,
    ):
        session = workspace.session(open_url=open_url, secrets=secrets, authenticate=lambda _: {"client_id": "mine"})
        assert [status.state for status in session.servers() + session.connect_all()] == ["idle", "needs_auth"]
        assert asyncio.run(session.alogin("s")).state == "connected"
        assert [json.loads(record)["client_id"] for record in vault.values()] == ["mine"]
        assert (session.logout("s").state, list(vault.values())) == ("idle", [None])


def test_event_loops_leave_no_descriptor_behind(project):
    with serving(project, FEATURES, mcp={"max_output_chars": 5}) as workspace:
        session = workspace.session()

        def descriptors_after_a_loop():
            assert asyncio.run(session.acall_tool("mcp__s__give", {"length": 6})).raw["content"][0]["text"] == "é" * 6
            gc.collect()
            return len(os.listdir("/dev/fd"))

        first, *_, last = (descriptors_after_a_loop() for _ in range(10))
        assert last <= first
