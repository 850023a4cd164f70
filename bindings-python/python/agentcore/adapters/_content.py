"""Converts between the session's messages and the text and images that every framework takes."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

from .._error import Error
from .._types import Step

Block: TypeAlias = dict[str, Any]


class Image(NamedTuple):
    media_type: str
    base64: str


Part: TypeAlias = str | Image


def _part(block: Block) -> Part:
    match block:
        case {"type": "text", "text": str(text)} | {"type": "resource", "resource": {"text": str(text)}}:
            return text
        case {"type": "image", "mimeType": str(media_type), "data": str(data)}:
            return Image(media_type, data)
        case {"type": "image", "source": {"media_type": str(media_type), "data": str(data)}}:
            return Image(media_type, data)
        case {"type": "resource_link"}:
            return json.dumps(block)
    return f"[{block.get('type')} content left out]"


def parts_of(blocks: Iterable[Block]) -> list[Part]:
    """Reads the content blocks of MCP or of the Messages API."""
    return [_part(block) for block in blocks]


def text_of(parts: Iterable[Part]) -> str:
    return "\n\n".join(part for part in parts if isinstance(part, str) and part)


def has_image(parts: Iterable[Part]) -> bool:
    return any(isinstance(part, Image) for part in parts)


def prompt_of(texts: Iterable[Part]) -> str:
    """Joins what the user has said. A message that holds only a file is a prompt too, so it gets a stand-in."""
    text = text_of(texts)
    return text if text.strip() else "(no text)"


def additions(step: Step, prompt: str | None = None) -> list[Part]:
    """Returns what a step has for the model. The user's own `prompt` is left out, since the framework has that."""
    contents = [message["content"] for message in step.history]
    if any(isinstance(content, str) or content[-1]["type"].startswith("input_") for content in contents):
        raise Error("invalid_input", "an adapter converts messages by itself, so give its session no format")
    parts = parts_of(block for content in contents for block in content)
    return parts[:-1] if parts[-1:] == [prompt] else parts


def text_block(text: str) -> Block:
    return {"type": "text", "text": text}


def call_block(id: str | None, tool: str, input: object) -> Block:
    return {"type": "tool_use", "id": id or "", "name": tool, "input": input}


def usage_of(input: int, output: int, cache_read: int = 0, cache_write: int = 0) -> dict[str, int]:
    """Frameworks count cached tokens as `input`, and the Messages API counts them apart."""
    return {
        "input_tokens": max(input - cache_read - cache_write, 0),
        "output_tokens": output,
        "cache_read_input_tokens": cache_read,
        "cache_creation_input_tokens": cache_write,
    }
