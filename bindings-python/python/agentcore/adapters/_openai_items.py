"""Converts between the OpenAI Agents SDK's items and the session's messages."""

import json
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import agents
from agents.items import ModelResponse, TResponseInputItem
from pydantic_core import to_jsonable_python

from .._types import ToolResult
from . import _openai_shell as shell
from ._content import Block, Image, Part, call_block, has_image, parts_of, prompt_of, text_block, text_of, usage_of
from ._execution import Execution

_FROM_THE_HOST = ("user", "system", "developer")
_RICH_OUTPUTS = (agents.ToolOutputText, agents.ToolOutputImage, agents.ToolOutputFileContent)


def has_history(items: Sequence[Any]) -> bool:
    return any(item.get("role") not in _FROM_THE_HOST for item in items)


def prompt(items: Sequence[Any]) -> str | None:
    """Returns all that the user has said since the model or a tool last did."""
    latest = takewhile(lambda item: item.get("role") in _FROM_THE_HOST, reversed(items))
    contents = [item["content"] for item in latest if item["role"] == "user"][::-1]
    texts = [own if isinstance(own, str) else text_of(part.get("text") for part in own) for own in contents]
    return prompt_of(texts) if texts else None


def _url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.base64}"


def user(parts: Sequence[Part]) -> TResponseInputItem:
    if not has_image(parts):
        return {"role": "user", "content": text_of(parts)}
    content: list[Any] = [
        {"type": "input_text", "text": part}
        if isinstance(part, str)
        else {"type": "input_image", "image_url": _url(part), "detail": "auto"}
        for part in parts
    ]
    return {"role": "user", "content": content}


def input_of(arguments: str | None) -> Any:
    """Returns the arguments as JSON, or as they are if they cannot be read."""
    try:
        return json.loads(arguments or "{}")
    except ValueError:
        return arguments


def call_of(item: object) -> tuple[str, Any]:
    """Returns the tool and the input of a function call or a shell call."""
    call = to_jsonable_python(item)
    if call["type"] == "shell_call":
        action = call["action"]
        return shell.TOOL, shell.input_of(agents.ShellActionRequest(action["commands"], action.get("timeout_ms")))
    return call.get("name", ""), input_of(call.get("arguments"))


def reply(agent: agents.Agent[Any], response: ModelResponse) -> dict[str, Any]:
    """Returns a response as the Messages API would give it."""
    blocks: list[Block] = []
    for item in to_jsonable_python(response.output, serialize_unknown=True):
        if item["type"] == "message":
            blocks += [text_block(part.get("text") or part.get("refusal") or "") for part in item["content"]]
        elif item["type"] in ("function_call", "shell_call"):
            blocks.append(call_block(item["call_id"], *call_of(item)))
    used = response.usage
    usage = usage_of(used.input_tokens, used.output_tokens, used.input_tokens_details.cached_tokens)
    model = agent.model if isinstance(agent.model, str) else getattr(agent.model, "model", None)
    return {"content": blocks, "model": model if isinstance(model, str) else None, "usage": usage}


def _rich(part: Part) -> agents.ToolOutputText | agents.ToolOutputImage:
    return agents.ToolOutputText(text=part) if isinstance(part, str) else agents.ToolOutputImage(image_url=_url(part))


def output(result: ToolResult, execution: Execution[Any] | None) -> object:
    """Returns what a function tool gives the model."""
    if not (execution and execution.stands(result)):
        parts = parts_of(result.content)
        return [_rich(part) for part in parts] if has_image(parts) else text_of(parts)
    if not result.context:
        return execution.value
    own = execution.value if isinstance(execution.value, list) else [execution.value]
    if own and all(isinstance(item, _RICH_OUTPUTS) for item in own):
        return [*own, *map(_rich, result.context)]
    return text_of([str(execution.value), *result.context])
