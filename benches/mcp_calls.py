"""MCP calls from Python, beside the official SDK. Ours pass the gate; the SDK has none."""

import asyncio
import os
import subprocess
import sys
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path

import mcp
from measure import Job, compare

import agentcore

SERVER = str(Path(os.environ.get("CARGO_TARGET_DIR", "target")).resolve() / "release/examples/mcp_server")
PEER = "`mcp`"
SETTINGS = {"permissions": {"allow": ["mcp__s"]}, "env": {"MAX_MCP_OUTPUT_TOKENS": "1000000"}}
OUR_START = f"""
import agentcore, sys
folders = dict.fromkeys(["cwd", "home", "managed_dir"], sys.argv[1])
with agentcore.Workspace(**folders, mcp_servers={{"s": {{"command": {SERVER!r}}}}}) as workspace:
    assert len(workspace.session().tools()) == 2
"""
THEIR_START = f"""
import asyncio, mcp
async def main():
    async with mcp.Client(mcp.StdioServerParameters(command={SERVER!r})) as client:
        assert len((await client.list_tools()).tools) == 2
asyncio.run(main())
"""
# Gives the text of a tool's result.
Call = Callable[[str], Awaitable[str]]


def starting(script: str, folder: str) -> Job:
    def job(count: int) -> None:
        for _ in range(count):
            subprocess.run([sys.executable, "-c", script, folder], check=True)

    return job


def calling(runner: asyncio.Runner, call: Call, tool: str, length: int, in_flight: int = 1) -> Job:
    async def worker(count: int) -> None:
        for _ in range(count):
            assert len(await call(tool)) == length

    async def work(count: int) -> None:
        await asyncio.gather(*(worker(count // in_flight) for _ in range(in_flight)))

    return lambda count: runner.run(work(count))


def measure(wire: str, entry: dict[str, str], target: mcp.StdioServerParameters | str, folder: str) -> None:
    workspace = agentcore.Workspace(
        folder, home=folder, managed_dir=folder, settings=SETTINGS, mcp_servers={"s": entry}
    )
    with workspace, asyncio.Runner() as runner:
        session, connected, done = workspace.session(), runner.get_loop().create_future(), asyncio.Event()

        # The SDK's client must be opened and closed by one task.
        async def hold() -> None:
            async with mcp.Client(target) as client:
                connected.set_result(client)
                await done.wait()

        holder = runner.get_loop().create_task(hold())
        client = runner.get_loop().run_until_complete(connected)

        async def ours(tool: str) -> str:
            return str((await session.acall_tool(f"mcp__s__{tool}", {"text": "hello"})).content[0]["text"])

        async def theirs(tool: str) -> str:
            return str((await client.call_tool(tool, {"text": "hello"})).content[0].text)

        def blocking(count: int) -> None:
            for _ in range(count):
                assert session.call_tool("mcp__s__echo", {"text": "hello"}).content[0]["text"] == "hello"

        title = f"Python, MCP over {wire}"
        compare(f"{title}: small call, blocking", blocking, PEER, calling(runner, theirs, "echo", 5), 128)
        for job, shape, count in [
            ("small call", ("echo", 5, 1), 128),
            ("32 in flight", ("echo", 5, 32), 128),
            ("1 MB result", ("large", 1_000_070, 1), 8),
        ]:
            compare(f"{title}: {job}", calling(runner, ours, *shape), PEER, calling(runner, theirs, *shape), count)
        done.set()
        runner.get_loop().run_until_complete(holder)


with tempfile.TemporaryDirectory() as empty:
    compare("Python, MCP: start to tool list", starting(OUR_START, empty), PEER, starting(THEIR_START, empty), 1)
    measure("stdio", {"command": SERVER}, mcp.StdioServerParameters(command=SERVER), empty)
    with subprocess.Popen([SERVER, "http"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        url = server.stdout.readline().strip()
        measure("HTTP", {"type": "http", "url": url}, url, empty)
