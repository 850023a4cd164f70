"""MCP content blocks, reduced to the text and images that every framework takes."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias


class Image(NamedTuple):
    media_type: str
    base64: str


Part: TypeAlias = str | Image


def _part(block: dict[str, Any]) -> Part:
    match block:
        case {"type": "text", "text": str(text)} | {"type": "resource", "resource": {"text": str(text)}}:
            return text
        case {"type": "image", "mimeType": str(media_type), "data": str(data)}:
            return Image(media_type, data)
        case {"type": "resource_link"}:
            return json.dumps(block)
    return f"[{block.get('type')} content left out]"


def parts_of(blocks: Iterable[dict[str, Any]]) -> list[Part]:
    return [_part(block) for block in blocks]


def text_of(parts: Iterable[Part]) -> str:
    return "\n\n".join(part for part in parts if isinstance(part, str) and part)


def has_image(parts: Iterable[Part]) -> bool:
    return any(isinstance(part, Image) for part in parts)
