"""Generates the Python package's methods and its exports."""

import json
import re

from .python_types import RECORDS, SCALARS, annotation
from .schema import (
    BANNER,
    CLASSES,
    DEFINITIONS,
    RESULTS,
    Method,
    Parameter,
    Schema,
    alternatives,
    description,
    fields_of,
    name_of,
    wrap,
)

# JSON Schema has no type for paths, so they are known by their names.
PATH = re.compile(r"cwd|home|(\w+_)?(path|dir)s?")
# These services get a decision, and the others a dict.
APPROVERS = ("approve", "classify")
# The package exports these types, and the result of every method.
EXPORTS = {"Behavior", "Diagnostic", "EventName", "Failure", "PermissionUpdate", "TraceEntry", "Trust"}
# These are native classes that have the generated ones' fields.
NATIVE = ["Decision", "Outcome", "ToolResult"]
PREFACE = f"""# {BANNER}
from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from ._asyncio import drive
from ._dispatch import Dispatcher, given

if TYPE_CHECKING:
    from ._dispatch import Approve, Consent, Function, StrPath
    from ._session import Session
    from ._types import """


def accepted(schema: Schema | bool, text: str = "str") -> list[str]:
    """Returns the annotations of what a caller may pass. They are wider than a result's: any mapping will do."""
    found = []
    for member in alternatives(schema):
        if "$ref" in member:
            name = name_of(member)
            found += [name] * (name in RECORDS)
            if name not in RECORDS or "properties" in DEFINITIONS[name]:
                found += accepted(DEFINITIONS[name])
        elif "enum" in member:
            found.append(annotation(member))
        elif member.get("type") == "array":
            found.append(f"Sequence[{' | '.join(accepted(member['items'], text))}]")
        elif member.get("type") == "object":
            found.append(f"Mapping[str, {' | '.join(accepted(member.get('additionalProperties') or True))}]")
        else:
            found.append({**SCALARS, "string": text}.get(member.get("type", ""), "Any"))
    return found


def declare(parameter: Parameter) -> str:
    text = "StrPath" if PATH.fullmatch(parameter.name) else "str"
    types = ["Function"] if parameter.is_function else accepted(parameter.schema, text)
    types += ["Consent"] * (parameter.name == "consent")
    if parameter.is_optional and parameter.default is None:
        types.append("None")
    default = f" = {parameter.default!r}" if parameter.is_optional else ""
    return f"{parameter.name}: {' | '.join(dict.fromkeys(types))}{default}"


def keywords(names: list[str]) -> str:
    return f"given({', '.join(f'{name}={name}' for name in names)})"


def docstring(text: str, parameters: list[Parameter]) -> list[str]:
    lines = wrap(text, 106)
    if documented := [parameter for parameter in parameters if description(parameter.schema)]:
        lines += ["", "Args:"]
        for parameter in documented:
            first, *rest = wrap(f"{parameter.name}: {description(parameter.schema)}", 104)
            lines += [f"    {first}", *(f"        {line}" for line in rest)]
    body = "\n        ".join(lines) + "\n        " * (len(lines) > 1)
    return [f'        """{body}"""']


def define(method: Method) -> list[str]:
    fields = [field for parameter in method.parameters for field in parameter.fields or []]
    positional = [declare(own) for own in method.flattened if not (own in fields and own.is_optional)]
    named = [declare(field) for field in fields if field.is_optional]
    signature = f"({', '.join(['self', *positional, *['*'][: len(named)], *named])}) -> {annotation(method.result)}:"

    arguments = [keywords([field.name for field in own.fields]) if own.fields else own.name for own in method.arguments]
    if method.function:
        arguments.append(f"{'run' if method.waits else 'keep'}={method.function.name}")
    request = f"self._dispatch({', '.join([json.dumps(method.name), *arguments])})"
    doc, result = docstring(method.description, fields), "" if method.returns_nothing else "return "

    lines = ["    @property"] * method.is_property
    lines += [f"    def {method.name}{signature}", *doc, f"        {result}{request}.wait()"]
    if method.waits:
        lines += [f"    async def a{method.name}{signature}", *doc, f"        {result}await drive({request})"]
    return lines


def constructors() -> list[str]:
    """Declares the options of a workspace and of a session as keyword arguments."""
    own, session = list(fields_of("WorkspaceOptions", without=["cwd"])), list(fields_of("SessionOptions"))
    services = DEFINITIONS["Service"]["enum"]
    functions = [f"{name}: {'Approve' if name in APPROVERS else 'Function'} | None = None" for name in services]
    return [
        f"    def __init__(self, cwd: StrPath = '.', *, {', '.join(map(declare, own))}) -> None:",
        *docstring("Loads every file. It runs nothing and connects to nothing.", own),
        f"        self._open({keywords(['cwd', *(option.name for option in own)])})",
        f"    def session(self, *, {', '.join([*map(declare, session), *functions])}) -> Session:",
        *docstring("Starts a conversation, or resumes what `Session.save()` gave. It fires no event.", session),
        f"        return self._session({keywords([option.name for option in session])}, {keywords(services)})",
        "    def _open(self, options: dict[str, Any]) -> None: raise NotImplementedError",
        "    def _session(self, options: dict[str, Any], services: dict[str, Any]) -> Session:",
        "        raise NotImplementedError",
    ]


def methods() -> list[str]:
    lines = []
    for name, own in CLASSES.items():
        lines += [f"class {name}Methods(Dispatcher):", *(constructors() if name == "Workspace" else [])]
        lines += [line for method in own if "python" not in method.custom for line in define(method)]
    code = re.sub(r'(?s)""".*?"""', "", "\n".join(lines))
    used = [name for name in RECORDS if re.search(rf"\b{name}\b", code)]
    return ['# mypy: disable-error-code="no-any-return"', PREFACE + ", ".join(used), *lines]


def exports() -> list[str]:
    types = sorted(EXPORTS | RESULTS)
    others = ["Error", "Session", "Transport", "Workspace", "__version__", "allow", "ask", "deny"]
    return [
        f"# {BANNER}",
        '''"""Claude Code's skills, hooks, permission rules, plugins and MCP servers, for any agent host."""\n''',
        "from typing import TYPE_CHECKING\n",
        "from ._answers import allow, ask, deny",
        "from ._error import Error",
        "from ._native import VERSION as __version__  # noqa: N811",
        "from ._session import Session",
        "from ._transport import Transport",
        f"from ._types import {', '.join(name for name in types if name not in NATIVE)}",
        "from ._workspace import Workspace\n",
        f"if TYPE_CHECKING:\n    from ._types import {', '.join(NATIVE)}",
        f"else:\n    from ._native import {', '.join(NATIVE)}\n",
        f"__all__ = {sorted([*types, *others])}",
    ]
