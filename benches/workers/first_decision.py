"""Imports us or claude-agent-sdk, loads a project, and prints the seconds and the KiB that this added.

We also decide a call. The SDK is only connected, since it would need a model to come to one.
"""

import json
import os
import sys
import time
from pathlib import Path

PROJECT = json.loads(sys.argv[2])


def resident(pid: int) -> int:
    """With its descendants."""
    own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") // 1024
    children = [
        child for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
    ]
    return own + sum(resident(int(child)) for child in children)


def report() -> None:
    print(json.dumps([time.perf_counter() - start, resident(os.getpid()) - before]))


def ours() -> None:
    import agentcore

    with agentcore.Workspace(**PROJECT) as workspace:
        assert workspace.session().authorize("Bash", {"command": "cargo test --workspace"}).behavior == "allow"
        report()


async def theirs() -> None:
    from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient

    # It gets a server of ours for its model, and is told to contact nothing else.
    env = {
        "HOME": PROJECT["home"],
        "ANTHROPIC_API_KEY": "none",
        "ANTHROPIC_BASE_URL": sys.argv[3],
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    async with ClaudeSDKClient(
        ClaudeAgentOptions(cwd=PROJECT["cwd"], setting_sources=["user", "project"], env=env)
    ) as client:
        assert "landmark" in json.dumps(await client.get_server_info())
        report()


before, start = resident(os.getpid()), time.perf_counter()
if sys.argv[1] == "ours":
    ours()
else:
    import asyncio

    asyncio.run(theirs())
