"""Drives an operation on the running event loop."""

from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from asyncio import Future

    from ._native import Operation

T = TypeVar("T")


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

    loop, woken = asyncio.get_running_loop(), asyncio.Event()
    tasks: list[Future[Any]] = []
    descriptor = operation.descriptor()
    loop.add_reader(descriptor, woken.set)
    try:
        while (done := operation.advance()) is None:
            for ticket, awaitable in operation.suspended:
                tasks.append(asyncio.ensure_future(awaitable))
                tasks[-1].add_done_callback(partial(_settle, operation, ticket))
            operation.suspended.clear()
            await woken.wait()
            woken.clear()
        return done
    finally:
        loop.remove_reader(descriptor)
        for task in tasks:
            task.cancel()
