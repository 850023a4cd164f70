from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, Self, TypeAlias

from . import _log, _native
from ._asyncio import drive
from ._callbacks import Callbacks, Registry
from ._types import Decision, EventName, Invocation, Invoker, Notice, Outcome, ServerStatus, Tool, ToolResult

StrPath: TypeAlias = str | PathLike[str]
Input: TypeAlias = Mapping[str, Any]
Parts: TypeAlias = Sequence[Input]
Run: TypeAlias = Callable[[dict[str, Any]], Any]


class Session(_native.Session, Callbacks):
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

    def explain(self, tool: str, input: Input, *, cwd: StrPath | None = None, parts: Parts | None = None) -> Decision:
        """What the rules and the mode say, with the hooks that would run in its trace. It runs nothing."""
        return self._explain((tool, input, None, cwd, parts))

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
        run: Run | None = None,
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
        run: Run | None = None,
        *,
        id: str | None = None,
        cwd: StrPath | None = None,
        parts: Parts | None = None,
        approved: bool = False,
    ) -> ToolResult:
        return await drive(self._call_tool((tool, input, id, cwd, parts), run, approved))

    def tools(self) -> list[Tool]:
        """`Skill` and every MCP tool, for the model. This starts the servers."""
        return self._tools().wait()

    async def atools(self) -> list[Tool]:
        return await drive(self._tools())

    def connect_all(self) -> list[ServerStatus]:
        """Connects every MCP server that may start, and gives how they stand."""
        return self._connect_all().wait()

    async def aconnect_all(self) -> list[ServerStatus]:
        return await drive(self._connect_all())

    def login(self, server: str) -> ServerStatus:
        """Signs in to an MCP server with OAuth, and connects. The session's `open_url` gets the page to open."""
        return self._login(server).wait()

    async def alogin(self, server: str) -> ServerStatus:
        return await drive(self._login(server))

    def logout(self, server: str) -> ServerStatus:
        """Forgets an MCP server's tokens, and asks their issuer to revoke them."""
        return self._logout(server).wait()

    async def alogout(self, server: str) -> ServerStatus:
        return await drive(self._logout(server))

    def invoke_skill(self, name: str, args: str = "", by: Invoker = "user") -> Invocation:
        """Renders a skill, and adds its grants and hooks to the session. `name` may be the user's line as typed."""
        return self._invoke_skill(name, args, by).wait()

    async def ainvoke_skill(self, name: str, args: str = "", by: Invoker = "user") -> Invocation:
        return await drive(self._invoke_skill(name, args, by))

    def agent(self, name: str, *, id: str | None = None, skill: str | None = None) -> "Session":
        """A subagent's session, with the tools and hooks of the agent of that name, and of the `skill` that forked."""
        return Session((self, name), {"id": id, "skill": skill}, {})

    def notices(self, wait: float = 0) -> list[Notice]:
        """Takes what has happened between calls. If there is nothing yet, it waits for up to `wait` seconds."""
        return self._notices(wait).wait()

    async def anotices(self, wait: float = 0) -> list[Notice]:
        return await drive(self._notices(wait))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        agent = f", agent {self.agent_id}" if self.agent_id else ""
        return f"<agentcore.Session {self.id}{agent}>"
