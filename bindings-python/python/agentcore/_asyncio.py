"""Drives an operation on the running event loop."""

from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar
from weakref import WeakKeyDictionary, ref

from ._native import Doorbell

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop, Future

    from ._native import Operation

T = TypeVar("T")
Waiting: TypeAlias = "dict[int, Future[None]]"

_doorbells: "WeakKeyDictionary[AbstractEventLoop, tuple[Doorbell, Waiting]]" = WeakKeyDictionary()
_numbers = count()


def _listen(weak_loop: "ref[AbstractEventLoop]", doorbell: Doorbell, ring: Callable[[list[int]], None]) -> None:
    """Polls for a loop that cannot, as Windows' default one, until that is closed or collected."""
    from select import select

    while (loop := weak_loop()) and not loop.is_closed():
        if numbers := doorbell.take():
            # It may have been closed just now.
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(ring, numbers)
        del loop
        select([doorbell.fileno()], [], [], 1)


def _install(loop: "AbstractEventLoop") -> tuple[Doorbell, Waiting]:
    doorbell = Doorbell()
    waiting: Waiting = {}

    def ring(numbers: list[int]) -> None:
        for number in numbers:
            if (woken := waiting.pop(number, None)) and not woken.done():
                woken.set_result(None)

    try:
        loop.add_reader(doorbell.fileno(), lambda: ring(doorbell.take()))
    except NotImplementedError:
        from threading import Thread

        Thread(target=_listen, args=(ref(loop), doorbell, ring), name="agentcore", daemon=True).start()
    return _doorbells.setdefault(loop, (doorbell, waiting))


def _result(task: "Future[Any]") -> Any:
    if task.cancelled():
        raise RuntimeError("it was cancelled")
    return task.result()


async def drive(operation: "Operation[T]") -> T:
    try:
        return (operation.advance() or await _wait(operation))[0]
    finally:
        operation.cancel()
        # A callback can time out before its coroutine is started, and Python would warn that it was never awaited.
        for _, awaitable in operation.suspended:
            if isinstance(awaitable, Coroutine):
                awaitable.close()


async def _wait(operation: "Operation[T]") -> tuple[T]:
    # Imported here, since it takes longer than all the rest and a blocking host never needs it.
    import asyncio

    loop = asyncio.get_running_loop()
    doorbell, waiting = _doorbells.get(loop) or _install(loop)
    tasks: dict[int, Future[Any]] = {}
    operation.watch(doorbell, number := next(_numbers))

    def wake(_: object) -> None:
        if not woken.done():
            woken.set_result(None)

    try:
        while (done := operation.advance()) is None:
            for ticket, awaitable in operation.suspended:
                tasks[ticket] = asyncio.ensure_future(awaitable)
                tasks[ticket].add_done_callback(wake)
            operation.suspended.clear()
            waiting[number] = woken = loop.create_future()
            await woken
            # Settled here, so that what is not an `Exception` reaches the caller.
            for ticket in [ticket for ticket, task in tasks.items() if task.done()]:
                operation.settle(ticket, partial(_result, tasks.pop(ticket)))
        return done
    finally:
        waiting.pop(number, None)
        for task in tasks.values():
            task.cancel()
