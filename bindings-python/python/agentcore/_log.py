"""The logger `agentcore`. It is silent unless the host has set up logging, and never holds a tool's input."""

import sys
from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from logging import Logger

    from ._types import Decision

DEBUG, WARNING = 10, 30


@cache
def _own() -> "Logger":
    import logging

    logger = logging.getLogger("agentcore")
    logger.addHandler(logging.NullHandler())
    return logger


def _logger(level: int) -> "Logger | None":
    # Importing it takes as long as importing us, and a host that has not done so has no handler.
    return _own() if "logging" in sys.modules and _own().isEnabledFor(level) else None


def loaded(diagnostics: Callable[[], Iterable[str]]) -> None:
    if logger := _logger(WARNING):
        for diagnostic in diagnostics():
            logger.warning("%s", diagnostic)


def raised(error: BaseException) -> None:
    if logger := _logger(WARNING):
        logger.warning("a function of the host's raised", exc_info=error)


def decided(decision: "Decision") -> "Decision":
    if logger := _logger(DEBUG):
        logger.debug("%s %s: %s", decision.tool, decision.id, decision.behavior)
    return decision
