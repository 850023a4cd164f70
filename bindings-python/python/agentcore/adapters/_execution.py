"""Carries a framework's own tool through `call_tool`, which takes only JSON and makes every error a result."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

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
        self.has_returned_failure = False
        self.error: Exception | None = None
        self._signal: Exception | None = None

    @contextmanager
    def running(self) -> Iterator[None]:
        """Goes around `call_tool`. A tool that pauses leaves with no after-hook: it has not ended, nor failed."""
        try:
            yield
        except _Suspension as suspension:
            raise self._signal or suspension from None

    def run(self, input: dict[str, Any]) -> object:
        with self._keeping_errors():
            value = self._tool(input)
        return self._returned(value)

    async def arun(self, input: dict[str, Any]) -> object:
        with self._keeping_errors():
            value = await self._tool(input)
        return self._returned(value)

    def _returned(self, value: T) -> object:
        self.value, self.has_returned = value, True
        try:
            return self._describe(value)
        except ToolError:
            self.has_returned_failure = True
            raise

    @contextmanager
    def _keeping_errors(self) -> Iterator[None]:
        try:
            yield
        except self._signals as signal:
            self._signal = signal
            raise _Suspension from None
        except Exception as error:
            self.error = error
            raise ToolError(str(error) or type(error).__name__) from None
