"""What an adapter has for the user: lines to show, decisions to approve, and the end of a turn."""

import json
import logging
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from .._types import Decision, Outcome, Start, Step, ToolResult

Show: TypeAlias = Callable[[str], object]
"""Takes a line of text for the user."""

Report = TypeVar("Report", Start, Step, Outcome, ToolResult)


class Stopped(Exception):  # noqa: N818
    """A hook blocked the prompt or stopped the agent. The message is for the user."""


class Display:
    """Passes lines to the host's `show`, or else to the log."""

    def __init__(self, show: Show | None) -> None:
        self.show = show or logging.getLogger("agentcore").warning

    def __call__(self, report: Report) -> Report:
        """Shows the report's messages, and returns the report."""
        for line in report.messages:
            self.show(line)
        return report


def json_of(decision: Decision) -> Any:
    """Returns a decision as plain data, which a framework can store."""
    return json.loads(json.dumps(decision, default=dict))
