"""Generates the Python package's results, its events, and the signatures of `on`.

General generators emit pydantic models or dataclasses, and importing either takes longer than loading a workspace.
"""

import json

from .schema import BANNER, DEFINITIONS, RESULTS, Schema, alternatives, name_of, with_dependencies

SCALARS = {"string": "str", "boolean": "bool", "integer": "int", "number": "float", "null": "None"}
# What Python hands back. Options are keyword arguments there, and need no class.
RECORDS = with_dependencies([*RESULTS, "ErrorKind", "Invoker", "OnFailure"])
FUTURE = f"# {BANNER}\nfrom __future__ import annotations\n\n"
ON_PREFACE = """# mypy: disable-error-code="performance-limit"
from collections.abc import Awaitable, Callable
from typing import Any, Literal, Protocol, TypeAlias, TypeVar, Unpack, overload

from . import events
from ._callbacks import Answer
from ._callbacks import CallbackOptions as _Options
from ._types import EventName

_E = TypeVar("_E")
_Hook: TypeAlias = Callable[[_E], Answer | Awaitable[Answer]]
_Plain: TypeAlias = _Hook[dict[str, Any]]

class _Decorator(Protocol[_E]):
    @overload
    def __call__(self, callback: _Hook[_E], /) -> _Hook[_E]: ...
    @overload
    def __call__(self, callback: _Plain, /) -> _Plain: ...

class On(Protocol):"""


def annotation(schema: Schema | bool) -> str:
    def member(own: Schema) -> str:
        if "$ref" in own:
            return name_of(own)
        if "enum" in own:
            return f"Literal{json.dumps(own['enum'])}"
        if own.get("type") == "array":
            return f"list[{annotation(own['items'])}]"
        return {**SCALARS, "object": "dict[str, Any]"}.get(own.get("type", ""), "Any")

    return " | ".join(map(member, alternatives(schema)))


def docstring(schema: Schema | bool, indent: str) -> list[str]:
    text = None if isinstance(schema, bool) else schema.get("description")
    return [f'{indent}"""{text}"""'.replace("\n", f"\n{indent}")] if text else []


def declaration(name: str, base: str, optional: str) -> str:
    """`optional` is how to write a field's annotation when it may be absent."""
    schema = DEFINITIONS[name]
    if "properties" not in schema:
        return "\n".join([f"{name}: TypeAlias = {annotation(schema)}", *docstring(schema, "")])
    lines = [f"class {name}({base}):", *docstring(schema, "    ")]
    inherited = DEFINITIONS.get(base, {}).get("properties", {})
    for field, member in (item for item in schema["properties"].items() if item[0] not in inherited):
        form = "{}" if field in schema.get("required", []) else optional
        lines += [f"    {field}: {form.format(annotation(member))}", *docstring(member, "    ")]
    return "\n".join(lines)


def results() -> list[str]:
    imports = f"{FUTURE}from typing import Any, Literal, TypeAlias\n\nfrom ._record import Record\n"
    return [imports, *(declaration(name, "Record", "{} = None") for name in RECORDS)]


def events() -> list[str]:
    inputs = [f"{event}Input" for event in DEFINITIONS["EventName"]["enum"]]
    outputs = [f"{event}Output" for event in DEFINITIONS["EventName"]["enum"]]
    others = with_dependencies(["CommonInput", *(name for name in outputs if "properties" in DEFINITIONS[name])])
    return [
        f"{FUTURE}from typing import Any, Literal, NotRequired, TypeAlias, TypedDict\n",
        *(declaration(name, "TypedDict", "NotRequired[{}]") for name in others),
        *(declaration(name, "CommonInput", "NotRequired[{}]") for name in inputs),
    ]


def on() -> list[str]:
    def signature(event: str, callback: str | None, result: str) -> str:
        taken = f"callback: {callback}, " if callback else ""
        parameters = f"self, event: {event}, {taken}**options: Unpack[_Options]"
        return f"    @overload\n    def __call__({parameters}) -> {result}: ..."

    lines = [f"# {BANNER}", ON_PREFACE]
    for event in DEFINITIONS["EventName"]["enum"]:
        name, hook = f'Literal["{event}"]', f"_Hook[events.{event}Input]"
        lines += [signature(name, hook, hook), signature(name, None, f"_Decorator[events.{event}Input]")]
    return [*lines, signature("EventName", "_Plain", "_Plain"), signature("EventName", None, "_Decorator[Any]")]
