"""Carries a framework's own tool through `run_call`, which takes only JSON and makes every error a result."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from .._types import ToolResult

T = TypeVar("T")


class ToolError(Exception):
    """A failure that the framework gave as a value."""


class _Suspension(BaseException):
    """Not an `Exception`, so that it ends `run_call` as Ctrl-C does."""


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
        self._has_returned_failure = False
        self.error: Exception | None = None
        self._signal: Exception | None = None

    @contextmanager
    def running(self) -> Iterator[None]:
        """Goes around `run_call`. A tool that pauses leaves with no after-hook: it has not ended, nor failed."""
        try:
            yield
        except _Suspension as suspension:
            raise self._signal or suspension from None

    def stands(self, result: ToolResult) -> bool:
        """Returns whether the model may have `value` as it is. If not, it must get the result's `content`."""
        # After any other error, such as an output that is not JSON, no hook has seen what the tool returned.
        return not result.replaced and (self._has_returned_failure if result.error else self.has_returned)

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
            self._has_returned_failure = True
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
