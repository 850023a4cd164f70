from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Protocol, TypeAlias, TypeVar, overload

from ._types import EventName, OnFailure

Answer: TypeAlias = Mapping[str, Any] | None
# Annotate its argument as a dict, or with one of the types in `agentcore.events`.
Callback: TypeAlias = Callable[[Any], Answer | Awaitable[Answer]]
C = TypeVar("C", bound=Callback)


class Registry(Protocol):
    def _on(self, event: str, callback: Callback, options: Mapping[str, Any]) -> None: ...
    def _off(self, callback: Callback) -> None: ...


class Callbacks:
    """Hooks written in Python, which workspaces and sessions both take."""

    def _registry(self) -> Registry:
        raise NotImplementedError

    @overload
    def on(
        self,
        event: EventName,
        callback: C,
        *,
        matcher: str | None = None,
        timeout: float | None = None,
        on_failure: OnFailure | None = None,
    ) -> C: ...
    @overload
    def on(
        self,
        event: EventName,
        *,
        matcher: str | None = None,
        timeout: float | None = None,
        on_failure: OnFailure | None = None,
    ) -> Callable[[C], C]: ...
    def on(
        self,
        event: EventName,
        callback: C | None = None,
        *,
        matcher: str | None = None,
        timeout: float | None = None,
        on_failure: OnFailure | None = None,
    ) -> C | Callable[[C], C]:
        """Registers `callback`, or is a decorator that does.

        It gets the event as a hook would read it. It returns nothing, a hook's JSON output, or `allow()`, `ask()` or
        `deny()`. Only an async one can time out.
        """

        def register(callback: C) -> C:
            self._registry()._on(event, callback, {"matcher": matcher, "timeout": timeout, "on_failure": on_failure})
            return callback

        return register if callback is None else register(callback)

    def off(self, callback: Callback) -> None:
        """Removes every registration of `callback`."""
        self._registry()._off(callback)
