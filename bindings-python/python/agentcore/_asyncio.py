"""Drives an operation on the running event loop."""

from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar
from weakref import WeakKeyDictionary

from ._native import Doorbell

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop, Future

    from ._native import Operation

T = TypeVar("T")
Waiting: TypeAlias = "dict[int, Future[None]]"

_doorbells: "WeakKeyDictionary[AbstractEventLoop, tuple[Doorbell, Waiting]]" = WeakKeyDictionary()
_numbers = count()


def _install(loop: "AbstractEventLoop") -> tuple[Doorbell, Waiting]:
    doorbell = Doorbell()
    waiting: Waiting = {}

    def ring() -> None:
        for number in doorbell.take():
            if (woken := waiting.pop(number, None)) and not woken.done():
                woken.set_result(None)

    loop.add_reader(doorbell.fileno(), ring)
    return _doorbells.setdefault(loop, (doorbell, waiting))


def _result(task: "Future[Any]") -> Any:
    if task.cancelled():
        raise RuntimeError("it was cancelled")
    return task.result()


def _settle(operation: "Operation[Any]", ticket: int, task: "Future[Any]") -> None:
    operation.settle(ticket, partial(_result, task))


async def drive(operation: "Operation[T]") -> T:
    try:
        return (operation.advance() or await _wait(operation))[0]
    finally:
        operation.cancel()


async def _wait(operation: "Operation[T]") -> tuple[T]:
    # Imported here, since it takes longer than all the rest and a blocking host never needs it.
    import asyncio

    loop = asyncio.get_running_loop()
    doorbell, waiting = _doorbells.get(loop) or _install(loop)
    tasks: list[Future[Any]] = []
    operation.watch(doorbell, number := next(_numbers))
    try:
        while (done := operation.advance()) is None:
            for ticket, awaitable in operation.suspended:
                tasks.append(asyncio.ensure_future(awaitable))
                tasks[-1].add_done_callback(partial(_settle, operation, ticket))
            operation.suspended.clear()
            waiting[number] = woken = loop.create_future()
            await woken
        return done
    finally:
        waiting.pop(number, None)
        for task in tasks:
            task.cancel()
