from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypedDict

from ._types import OnFailure

if TYPE_CHECKING:
    from ._on import On

Answer: TypeAlias = Mapping[str, Any] | None
Callback: TypeAlias = Callable[[Any], Answer | Awaitable[Answer]]


class CallbackOptions(TypedDict, total=False):
    matcher: str | None
    timeout: float | None
    on_failure: OnFailure | None


class Registry(Protocol):
    def _on(self, event: str, callback: Callback, options: Mapping[str, Any]) -> None: ...
    def _off(self, callback: Callback) -> None: ...


class Callbacks:
    """Hooks written in Python, which workspaces and sessions both take."""

    def _registry(self) -> Registry:
        raise NotImplementedError

    def _on_any(self, event: str, callback: Callback | None = None, **options: Any) -> Callback:
        """Registers `callback`, or is a decorator that does. It takes `matcher`, `timeout` and `on_failure`.

        The callback gets the event as a hook would read it, which `agentcore.events` has a type for. It returns
        nothing, a hook's JSON output, or `allow()`, `ask()` or `deny()`. Only an async one can time out.
        """

        def register(callback: Callback) -> Any:
            self._registry()._on(event, callback, options)
            return callback

        registered: Callback = register if callback is None else register(callback)
        return registered

    if TYPE_CHECKING:
        on: On
    else:
        on = _on_any

    def off(self, callback: Callback) -> None:
        """Removes every registration of `callback`."""
        self._registry()._off(callback)
