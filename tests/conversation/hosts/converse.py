"""Holds the scripted conversation. The arguments are an optional `--async`, the workspace options and the script."""

import asyncio
import json
import sys

import agentcore

options, script = map(json.loads, sys.argv[-2:])
replies = iter(script["replies"])


def run(call):
    if call["command"] not in script["outputs"]:
        raise RuntimeError(script["error"])
    return script["outputs"][call["command"]]


async def arun(call):
    await asyncio.sleep(0)
    return run(call)


def converse():
    with agentcore.Workspace(**options) as workspace, workspace.session() as session:
        session.add_tool(run=run, **script["tool"])
        for prompt in script["prompts"]:
            step = session.prompt(prompt)
            while step.status != "done":
                step = session.resolve(step.pending[0].id, True) if step.pending else session.answer(next(replies))


async def aconverse():
    async with agentcore.Workspace(**options) as workspace, workspace.session() as session:
        session.add_tool(run=arun, **script["tool"])
        for prompt in script["prompts"]:
            step = await session.aprompt(prompt)
            while step.status != "done":
                if step.pending:
                    step = await session.aresolve(step.pending[0].id, True)
                else:
                    step = await session.aanswer(next(replies))


if "--async" in sys.argv:
    asyncio.run(aconverse())
else:
    converse()
