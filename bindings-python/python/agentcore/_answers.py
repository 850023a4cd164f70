"""What a callback, or the `approve` prompt, can answer."""

from collections.abc import Mapping, Sequence
from typing import Any

from ._types import PermissionUpdate


def allow(
    reason: str | None = None,
    *,
    input: Mapping[str, Any] | None = None,
    updates: Sequence[PermissionUpdate | Mapping[str, Any]] | None = None,
) -> dict[str, Any]:
    """Let the call run, with another `input` if given. From a prompt, `updates` are applied too: "always allow"."""
    return {"behavior": "allow", "message": reason, "updatedInput": input, "updatedPermissions": updates}


def ask(reason: str | None = None) -> dict[str, Any]:
    """Prompt the user, whatever allows the call."""
    return {"behavior": "ask", "message": reason}


def deny(reason: str | None = None) -> dict[str, Any]:
    """Refuse the call, or block the event."""
    return {"behavior": "deny", "message": reason}
