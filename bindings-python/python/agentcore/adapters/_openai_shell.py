"""Makes a call of the OpenAI Agents SDK's `ShellTool` into one Bash call.

The call's commands become the lines of one script, and the executor gets that script as its only command. Judging them
joined and running them apart would be unsafe, since a quote that one command opens could hide the next.
"""

import inspect
from dataclasses import replace
from typing import Any, TypeAlias

from agents import ShellActionRequest, ShellCallOutcome, ShellCommandOutput, ShellCommandRequest, ShellResult, ShellTool

from .._types import ToolResult
from ._content import parts_of, text_of
from ._execution import Execution, ToolError

TOOL = "Bash"

Output: TypeAlias = str | ShellResult


def input_of(action: ShellActionRequest) -> dict[str, Any]:
    return {"command": "\n".join(action.commands)} | ({"timeout": action.timeout_ms} if action.timeout_ms else {})


def _describe(value: Output) -> object:
    if not isinstance(value, ShellResult):
        return str(value)
    stdout, stderr = text_of(own.stdout for own in value.output), text_of(own.stderr for own in value.output)
    for own in value.output:
        if own.status == "timeout" or own.exit_code:
            cause = "The command timed out." if own.status == "timeout" else f"Exit code {own.exit_code}"
            raise ToolError("\n".join(filter(None, [cause, stdout, stderr])))
    return {"stdout": stdout, "stderr": stderr, "interrupted": False, "isImage": False}


def execution(tool: ShellTool, request: ShellCommandRequest) -> Execution[Output]:
    async def run(input: dict[str, Any]) -> object:
        action = replace(request.data.action, commands=[input["command"]], timeout_ms=input.get("timeout"))
        # `raw` would still hold the model's own commands, which a hook may have rewritten.
        allowed = replace(request, data=replace(request.data, action=action, raw=None))
        value = tool.executor(allowed) if tool.executor else None
        return await value if inspect.isawaitable(value) else value

    return Execution(run, _describe)


def output(result: ToolResult, execution: Execution[Output]) -> Output:
    """Returns what the tool gives the model."""
    if not execution.stands(result):
        text, outcome = text_of(parts_of(result.content)), ShellCallOutcome("exit", int(result.error))
        stdout, stderr = ("", text) if result.error else (text, "")
        return ShellResult([ShellCommandOutput(stdout, stderr, outcome)])
    value = execution.value
    if not isinstance(value, ShellResult):
        return text_of([str(value), *result.context])
    *earlier, last = value.output or [ShellCommandOutput()]
    return replace(value, output=[*earlier, replace(last, stdout=text_of([last.stdout, *result.context]))])
