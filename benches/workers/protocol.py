"""A worker's end of the protocol that `sides.mjs` states."""

import asyncio
import json
import sys
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from typing import Any

JOB = json.loads(Path(sys.argv[1]).read_text())
# What to call with each of the job's pairs of arguments, and how to get the gist of what it returns.
Op = tuple[Callable[[Any, Any], Any], Callable[[Any], Any]]


def report(start: float, gist: Any) -> None:
    print(json.dumps([time.perf_counter() - start, gist]), flush=True)


def serve(op: Op) -> None:
    (call, gist_of), calls = op, cycle(JOB["calls"])
    gist = gist_of(call(*next(calls)))
    for count in map(int, sys.stdin):
        start = time.perf_counter()
        for name, input in islice(calls, count):
            assert gist_of(call(name, input)) == gist
        report(start, gist)


async def aserve(op: Op) -> None:
    (call, gist_of), calls = op, cycle(JOB["calls"])
    gist = gist_of(await call(*next(calls)))

    async def in_turn(count: int) -> None:
        for name, input in islice(calls, count):
            assert gist_of(await call(name, input)) == gist

    for count in map(int, sys.stdin):
        start = time.perf_counter()
        await asyncio.gather(*(in_turn(count // JOB["in_flight"]) for _ in range(JOB["in_flight"])))
        report(start, gist)


def callbacks() -> list[Callable[[Any], Any]]:
    from agentcore import deny

    return [(lambda event: deny("not now")) if kind == "deny" else (lambda event: None) for kind in JOB["callbacks"]]
