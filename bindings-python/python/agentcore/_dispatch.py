"""What the generated methods are built on."""

from collections.abc import Awaitable, Callable
from os import PathLike
from typing import Any, TypeAlias

from ._callbacks import Answer
from ._native import Operation
from ._types import Decision, Review

StrPath: TypeAlias = str | PathLike[str]
Function: TypeAlias = Callable[[dict[str, Any]], Any]
Consent: TypeAlias = Callable[[Review], bool | None]
Approve: TypeAlias = Callable[[Decision], bool | Answer | Awaitable[bool | Answer]]


class Dispatcher:
    def _dispatch(
        self, method: str, *arguments: object, run: Function | None = None, keep: Function | None = None
    ) -> "Operation[Any]":
        """Starts a method of the core's facade. The operation holds `run`, and this object holds `keep`."""
        raise NotImplementedError


def given(**fields: object) -> dict[str, Any]:
    """Leaves out the fields that are `None`, so that they take the core's defaults."""
    return {name: value for name, value in fields.items() if value is not None}
