from collections.abc import Mapping, Sequence
from typing import Any, Self
from weakref import WeakValueDictionary

from . import _log, _native
from ._asyncio import drive
from ._callbacks import Callbacks, Registry
from ._dispatch import Function
from ._methods import WorkspaceMethods
from ._session import Session
from ._transport import Transport


class Workspace(WorkspaceMethods, Callbacks):
    """What is on disk, loaded and frozen, and the MCP connections. Any number of sessions and threads can share one.

    Loading runs nothing and connects to nothing. `docs/api.md` describes the options.
    """

    def _open(self, options: dict[str, Any]) -> None:
        consent = options.pop("consent", False)
        # The core cannot tell a stated "untrusted" from its default.
        self._native = _native.Workspace({**options, "consent": bool(consent) and "trust" not in options})
        self._sessions: WeakValueDictionary[int, Session] = WeakValueDictionary()
        self._cwd = options.get("cwd")
        if callable(consent) and (review := self.pending_review()) and (answer := consent(review)) is not None:
            if not isinstance(answer, bool):
                raise TypeError("consent must return True, False or None; to ask later, pass consent=True")
            self.record_consent(review.digest, answer)
        _log.loaded(self._native.diagnostics)

    def _session(self, options: dict[str, Any], services: dict[str, Any]) -> Session:
        session = Session(self._native, options, services)
        self._sessions[id(session)] = session
        return session

    def _unended(self) -> list[Session]:
        # `valuerefs` makes a copy, so another thread may start a session meanwhile.
        sessions = (reference() for reference in self._sessions.valuerefs())
        return [session for session in sessions if session and session.needs_end]

    def _registry(self) -> Registry:
        return self._native

    def _dispatch(
        self, method: str, *arguments: object, run: Function | None = None, keep: Function | None = None
    ) -> "_native.Operation[Any]":
        return self._native._dispatch(method, *arguments, run=run, keep=keep)

    def reload(self, approved: str | None = None) -> None:
        """Reads every file again. With a digest, it trusts them if they match it, and otherwise raises."""
        super().reload(approved)
        _log.loaded(self._native.diagnostics)

    def serve_tools(self, server: str, tools: Sequence[Mapping[str, Any]]) -> None:
        """Gives a server of the type `sdk` its tools: each has a `name`, `description` and `schema`, and `run`."""
        served = [({key: tool[key] for key in tool if key != "run"}, tool.get("run")) for tool in tools]
        self._native.serve_tools(server, served)

    def attach(self, server: str) -> Transport:
        """Has you carry the messages of a server of the type `sdk`, for one connection."""
        return Transport(self._native.attach(server))

    def close(self) -> None:
        """Ends its sessions, servers and hooks, and waits for them. Each session that `needs_end` fires SessionEnd."""
        try:
            for session in self._unended():
                session.close()
        finally:
            self._native.close().wait()

    async def aclose(self) -> None:
        try:
            for session in self._unended():
                await session.aclose()
        finally:
            await drive(self._native.close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def __repr__(self) -> str:
        return f"<agentcore.Workspace {self._cwd}>"
