"""Our side of a job, in Python. With `async` after the job's file, it uses each method's async twin."""

import asyncio
import sys
from itertools import count
from operator import attrgetter
from types import MappingProxyType
from typing import Any

from protocol import JOB, Op, aserve, callbacks, serve

from agentcore import Decision, Session, ToolResult, Workspace

workspace, ids = Workspace(**JOB["options"]), map(str, count())
kept: list[Session] = []
session = workspace.session()
for callback in callbacks():
    session.on("PreToolUse", callback)
behavior, mode = attrgetter("behavior"), attrgetter("mode")
# Reading a second field would cost a tenth of the whole dispatch, and no callback fails here.
blocked = attrgetter("blocked") if JOB["callbacks"] else lambda outcome: outcome.failures or outcome.blocked


def length(result: ToolResult) -> Any:
    return result.content if result.error else len(result.content[0]["text"])


def lines(text: str) -> int:
    return text.count("\n") + bool(text)


def is_rendered(invocation: Any) -> bool:
    return "Fix parser" in invocation.text


def turn(tool: str, input: Any) -> Decision:
    session.finish(decision := session.authorize(tool, input, id=next(ids)), output="done")
    return decision


async def aturn(tool: str, input: Any) -> Decision:
    await session.afinish(decision := await session.aauthorize(tool, input, id=next(ids)), output="done")
    return decision


def connect(*_: Any) -> Any:
    with Workspace(**JOB["options"]) as fresh:
        return fresh.session().tools()


def idle(tool: str, input: Any) -> Decision:
    kept.append(workspace.session())
    return kept[-1].authorize(tool, input)


def apply(_: str, updates: Any) -> Session:
    session.apply(updates)
    return session


def is_none(value: None) -> bool:
    return value is None


OPS: dict[str, Op] = {
    "authorize": (session.authorize, behavior),
    "emit": (session.emit, blocked),
    # Only a dict takes the inline path.
    "emit_in_full": (lambda event, fields: session.emit(event, MappingProxyType(fields)), blocked),
    "explain": (session.explain, behavior),
    "turn": (turn, behavior),
    "call": (session.call_tool, length),
    "run": (lambda tool, input: session.call_tool(tool, input, lambda _: "done"), length),
    "tools": (lambda *_: session.tools(), len),
    "servers": (lambda *_: session.connect_all(), len),
    "connect": (connect, len),
    "start": (lambda tool, input: Workspace(**JOB["options"]).session().explain(tool, input), behavior),
    "load": (lambda *_: Workspace(**JOB["options"]).session().skill_listing(), lines),
    "reload": (lambda *_: workspace.reload(), is_none),
    "inventory": (lambda *_: workspace.inventory().skills, len),
    "review": (lambda *_: workspace.review().entries, len),
    "listing": (lambda *_: session.skill_listing(), lines),
    "skills": (lambda *_: session.skills(), len),
    "invoke": (lambda name, _: session.invoke_skill(name, "parser"), is_rendered),
    "touch": (lambda path, _: session.touch(path), len),
    "session": (lambda *_: workspace.session(), mode),
    "idle": (idle, behavior),
    "resume": (lambda *_: workspace.session(state=session.save()), mode),
    "agent": (lambda name, _: session.agent(name), mode),
    "apply": (apply, mode),
    "record": (session.record, is_none),
    "notices": (lambda *_: session.notices(), len),
}
ASYNC_OPS: dict[str, Op] = {
    "authorize": (session.aauthorize, behavior),
    "emit": (session.aemit, blocked),
    "turn": (aturn, behavior),
    "call": (session.acall_tool, length),
    "run": (lambda tool, input: session.acall_tool(tool, input, lambda _: "done"), length),
    "tools": (lambda *_: session.atools(), len),
    "servers": (lambda *_: session.aconnect_all(), len),
    "invoke": (lambda name, _: session.ainvoke_skill(name, "parser"), is_rendered),
    "notices": (lambda *_: session.anotices(), len),
}

with workspace:
    if "async" in sys.argv:
        asyncio.run(aserve(ASYNC_OPS[JOB["op"]]))
    else:
        serve(OPS[JOB["op"]])
