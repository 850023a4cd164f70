"""Carries a framework's own tool through `call_tool`, which takes only JSON and makes every error a result."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class ToolError(Exception):
    """A failure that the framework gave as a value."""


class Suspension(BaseException):
    """Leaves `call_tool` with no after-hook, since the tool has neither ended nor failed."""

    def __init__(self, signal: Exception) -> None:
        self.signal = signal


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

    def run(self, input: dict[str, Any]) -> object:
        try:
            value = self._tool(input)
        except Exception as error:
            raise self._raised(error) from None
        return self._returned(value)

    async def arun(self, input: dict[str, Any]) -> object:
        try:
            value = await self._tool(input)
        except Exception as error:
            raise self._raised(error) from None
        return self._returned(value)

    def _returned(self, value: T) -> object:
        self.value, self.has_returned = value, True
        self.description = self._describe(value)
        return self.description

    def _raised(self, error: Exception) -> BaseException:
        if isinstance(error, self._signals):
            return Suspension(error)
        self.error = error
        return ToolError(str(error) or type(error).__name__)
