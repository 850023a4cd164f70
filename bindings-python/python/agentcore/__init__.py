"""Claude Code's skills, hooks, permission rules, plugins and MCP servers, for any agent host."""

from typing import TYPE_CHECKING

from ._answers import allow, ask, deny
from ._error import Error
from ._native import VERSION as __version__  # noqa: N811
from ._session import Session
from ._transport import Transport
from ._types import (
    AvailableSkill,
    Behavior,
    Diagnostic,
    EventName,
    Failure,
    Inventory,
    Invocation,
    Mode,
    Notice,
    PermissionUpdate,
    Review,
    ServerStatus,
    Tool,
    TraceEntry,
    Trust,
)
from ._workspace import Workspace

# These are native classes with the generated ones' fields.
if TYPE_CHECKING:
    from ._types import Decision, Outcome, ToolResult
else:
    from ._native import Decision, Outcome, ToolResult

__all__ = [
    "AvailableSkill",
    "Behavior",
    "Decision",
    "Diagnostic",
    "Error",
    "EventName",
    "Failure",
    "Inventory",
    "Invocation",
    "Mode",
    "Notice",
    "Outcome",
    "PermissionUpdate",
    "Review",
    "ServerStatus",
    "Session",
    "Tool",
    "ToolResult",
    "TraceEntry",
    "Transport",
    "Trust",
    "Workspace",
    "__version__",
    "allow",
    "ask",
    "deny",
]
