"""Carries a framework's own tool through `call_tool`, which takes only JSON and makes every error a result."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any, Generic, TypeVar

from .._session import Run

T = TypeVar("T")


class ToolError(Exception):
    """A failure that the framework gave as a value."""


class _Suspension(BaseException):
    """Not an `Exception`, so that it ends `call_tool` as Ctrl-C does."""


class Execution(Generic[T]):
    """Keeps what the tool returned or raised, while the hooks get what `describe` makes of it."""

    value: T

    def __init__(
        self,
        tool: Callable[[dict[str, Any]], Any],
        describe: Callable[[T], object],
        signals: tuple[type[Exception], ...] = (),
    ) -> None:
        """`describe` gives JSON or raises `ToolError`. `signals` are the exceptions by which a tool pauses."""
        self._tool, self._describe, self._signals = tool, describe, signals
        self.has_returned = False
        self.error: Exception | None = None
        self.description: object = None
        self._signal: Exception | None = None

    @contextmanager
    def running(self) -> Iterator[Run]:
        """Gives `call_tool` its `run`. A tool that pauses leaves with no after-hook: it has not ended, nor failed."""

        def run(input: dict[str, Any]) -> object:
            try:
                value = self._tool(input)
            except self._signals as signal:
                self._signal = signal
                raise _Suspension from None
            except Exception as error:
                raise self._raised(error) from None
            return self._returned(value)

        try:
            yield run
        except _Suspension as suspension:
            raise self._signal or suspension from None

    @asynccontextmanager
    async def arunning(self) -> AsyncIterator[Run]:
        async def run(input: dict[str, Any]) -> object:
            try:
                value = await self._tool(input)
            except self._signals as signal:
                self._signal = signal
                # This is a task of its own, so it has the call cancelled, and waits to be cancelled in turn.
                scope.reschedule(0)
                return await asyncio.Future()
            except Exception as error:
                raise self._raised(error) from None
            return self._returned(value)

        try:
            async with asyncio.timeout(None) as scope:
                yield run
        except TimeoutError as timeout:
            raise self._signal or timeout from None

    def _returned(self, value: T) -> object:
        self.value, self.has_returned = value, True
        self.description = self._describe(value)
        return self.description

    def _raised(self, error: Exception) -> ToolError:
        self.error = error
        return ToolError(str(error) or type(error).__name__)
