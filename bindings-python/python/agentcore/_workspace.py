from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Literal, Self, TypeAlias

from . import _log, _native
from ._asyncio import drive
from ._callbacks import Answer, Callbacks, Registry
from ._session import Session, StrPath
from ._transport import Transport
from ._types import Decision, Effort, Inventory, Mode, Review, Tool, Trust

Approve: TypeAlias = Callable[[Decision], bool | Answer | Awaitable[bool | Answer]]
Service: TypeAlias = Callable[[dict[str, Any]], Any]
SERVICES = (
    "approve",
    "classify",
    "model",
    "run_tool",
    "run_shell",
    "progress",
    "elicit",
    "open_url",
    "authenticate",
    "secrets",
)


class Workspace(Callbacks):
    """What is on disk, loaded and frozen, and the MCP connections. Any number of sessions and threads can share one.

    Loading runs nothing and connects to nothing. `docs/api.md` describes the options.
    """

    def __init__(
        self,
        cwd: StrPath = ".",
        *,
        trust: Trust = "untrusted",
        approved: str | None = None,
        tools: Mapping[str, str | Mapping[str, Any]] | None = None,
        sandbox: Literal["external"] | None = None,
        sources: Sequence[Literal["user", "project", "local"]] | None = None,
        home: StrPath | None = None,
        config_dir: StrPath | None = None,
        managed_dir: StrPath | None = None,
        add_dirs: Sequence[StrPath] | None = None,
        plugin_dirs: Sequence[StrPath] | None = None,
        settings: Mapping[str, Any] | None = None,
        mcp_servers: Mapping[str, Any] | None = None,
        approved_servers: Sequence[str] | None = None,
        mcp: Mapping[str, Any] | None = None,
        programs: Mapping[str, Any] | None = None,
        hooks: Mapping[str, Any] | None = None,
        skills: Mapping[str, Any] | None = None,
        agents: Mapping[str, Mapping[str, Any]] | None = None,
        model_api: Mapping[str, Any] | None = None,
        watch: bool = False,
        withhold_env: Sequence[str] | None = None,
    ) -> None:
        options = {name: value for name, value in locals().items() if value is not None and name != "self"}
        self._native = _native.Workspace(options)
        self._cwd = cwd
        _log.loaded(self._native.diagnostics)

    def _registry(self) -> Registry:
        return self._native

    def session(
        self,
        *,
        mode: Mode | None = None,
        approve: Approve | None = None,
        state: str | None = None,
        id: str | None = None,
        transcript_path: StrPath | None = None,
        agent: str | None = None,
        output_dir: StrPath | None = None,
        agent_tools: Sequence[Tool | Mapping[str, Any]] | None = None,
        effort: Effort | None = None,
        context_window: int | None = None,
        skill_uses: Mapping[str, int] | None = None,
        early_deny: bool = False,
        max_continuations: int | None = None,
        classify: Approve | None = None,
        model: Service | None = None,
        run_tool: Service | None = None,
        run_shell: Service | None = None,
        progress: Service | None = None,
        elicit: Service | None = None,
        open_url: Service | None = None,
        authenticate: Service | None = None,
        secrets: Service | None = None,
    ) -> Session:
        """Starts a conversation, or resumes what `Session.save()` gave. `approve` asks the user about a call."""
        options = {name: value for name, value in locals().items() if value is not None and name != "self"}
        services = {name: options.pop(name) for name in SERVICES if name in options}
        return Session(self._native, options, services)

    def inventory(self) -> Inventory:
        """What was loaded, and what was wrong with it."""
        return self._native.inventory()

    def review(self) -> Review:
        """What trusting the workspace would run and grant, with the digest to pass as `approved`."""
        return self._native.review()

    def reload(self, *, approved: str | None = None) -> None:
        """Reads every file again. With a digest, it trusts them if they match it, and otherwise raises."""
        self._native.reload(approved)
        _log.loaded(self._native.diagnostics)

    def serve_tools(self, server: str, tools: Sequence[Mapping[str, Any]]) -> None:
        """Gives a server of the type `sdk` its tools: each has a `name`, `description` and `schema`, and `run`."""
        served = [({key: tool[key] for key in tool if key != "run"}, tool.get("run")) for tool in tools]
        self._native.serve_tools(server, served)

    def attach(self, server: str) -> Transport:
        """Has you carry the messages of a server of the type `sdk`, for one connection."""
        return Transport(self._native.attach(server))

    def close(self) -> None:
        """Ends its sessions, servers and hooks, and waits for them."""
        self._native.close().wait()

    async def aclose(self) -> None:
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
