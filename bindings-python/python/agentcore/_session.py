from collections.abc import Mapping, Sequence
from typing import Any, Self, TypeAlias

from . import _log, _native
from ._asyncio import drive
from ._callbacks import Callbacks, Registry
from ._dispatch import Function, StrPath
from ._methods import SessionMethods
from ._types import Decision, EventName, Outcome, ToolResult

Input: TypeAlias = Mapping[str, Any]
Parts: TypeAlias = Sequence[Input]


class Session(_native.Session, SessionMethods, Callbacks):
    """One conversation. Get one from `Workspace.session()`. Each method that can wait has an async twin."""

    def _registry(self) -> Registry:
        return self

    async def aemit(self, event: EventName, fields: Input | None = None) -> Outcome:
        started = self._emit(event, fields)
        return await drive(started) if isinstance(started, _native.Operation) else started

    def authorize(
        self, tool: str, input: Input, *, id: str | None = None, cwd: StrPath | None = None, parts: Parts | None = None
    ) -> Decision:
        """Decides a call short of asking the user, so the answer may be `ask`.

        With the same `id` and input, asking again before `finish` runs no hook twice. `cwd` is where your shell stands.
        `parts` are the known calls that this one amounts to, each with a `tool` and an `input`.
        """
        return _log.decided(self._authorize((tool, input, id, cwd, parts)).wait())

    async def aauthorize(
        self, tool: str, input: Input, *, id: str | None = None, cwd: StrPath | None = None, parts: Parts | None = None
    ) -> Decision:
        return _log.decided(await drive(self._authorize((tool, input, id, cwd, parts))))

    def finish(
        self, decision: Decision | Input, *, output: object = None, error: str | BaseException | None = None
    ) -> Outcome:
        """Fires the after-hooks for a call that you ran, with its output or its error."""
        return self._finish(decision, output, error).wait()

    async def afinish(
        self, decision: Decision | Input, *, output: object = None, error: str | BaseException | None = None
    ) -> Outcome:
        return await drive(self._finish(decision, output, error))

    def call_tool(
        self,
        tool: str,
        input: Input,
        run: Function | None = None,
        *,
        id: str | None = None,
        cwd: StrPath | None = None,
        parts: Parts | None = None,
        approved: bool = False,
    ) -> ToolResult:
        """Decides a call, asks the user if need be, runs it and fires the after-hooks.

        `run` takes the input and gives the output; without it the tool must be one of `tools()`. A call that is denied
        or fails gives a result with `error` set. `approved` says that a person has approved this very call already.
        """
        return self._call_tool((tool, input, id, cwd, parts), run, approved).wait()

    async def acall_tool(
        self,
        tool: str,
        input: Input,
        run: Function | None = None,
        *,
        id: str | None = None,
        cwd: StrPath | None = None,
        parts: Parts | None = None,
        approved: bool = False,
    ) -> ToolResult:
        return await drive(self._call_tool((tool, input, id, cwd, parts), run, approved))

    def agent(self, name: str, *, id: str | None = None, skill: str | None = None) -> "Session":
        """A subagent's session, with the tools and hooks of the agent of that name, and of the `skill` that forked."""
        return Session((self, name), {"id": id, "skill": skill}, {})

    def close(self) -> None:
        """Fires SessionEnd if `needs_end`. The session then lets go of your functions, and refuses further calls."""
        try:
            if self.needs_end:
                self.end()
        finally:
            self._close()

    async def aclose(self) -> None:
        try:
            if self.needs_end:
                await self.aend()
        finally:
            self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def __repr__(self) -> str:
        agent = f", agent {self.agent_id}" if self.agent_id else ""
        return f"<agentcore.Session {self.id}{agent}>"
