"""Three models. Each takes a system prompt, messages and tools, and gives blocks, all in the Messages API's shapes."""

import json
import os
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

Json: TypeAlias = dict[str, Any]
Model: TypeAlias = Callable[[str, list[Json], list[Json]], list[Json]]


def scripted() -> Model:
    script = iter(json.loads(Path(__file__).with_name("script.json").read_text()))
    return lambda *_: [next(script, {"type": "text", "text": "The script has ended."})]


def post(url: str, headers: dict[str, str], body: Json) -> Any:
    request = urllib.request.Request(url, json.dumps(body).encode(), {"content-type": "application/json", **headers})
    with urllib.request.urlopen(request, timeout=600) as response:
        return json.load(response)


def anthropic(model: str, url: str | None) -> Model:
    headers = {"x-api-key": os.environ.get("ANTHROPIC_API_KEY", ""), "anthropic-version": "2023-06-01"}

    def complete(system: str, messages: list[Json], tools: list[Json]) -> list[Json]:
        offered = [
            {"name": each["name"], "description": each["description"], "input_schema": each["schema"]} for each in tools
        ]
        body = {"model": model, "max_tokens": 8192, "system": system, "messages": messages, "tools": offered}
        return list(post(f"{url or 'https://api.anthropic.com/v1'}/messages", headers, body)["content"])

    return complete


def chat_messages(message: Json) -> Iterator[Json]:
    text, calls = [], []
    for block in message["content"]:
        if block["type"] == "tool_result":
            yield {"role": "tool", "tool_call_id": block["tool_use_id"], "content": block["content"]}
        elif block["type"] == "tool_use":
            function = {"name": block["name"], "arguments": json.dumps(block["input"])}
            calls.append({"id": block["id"], "type": "function", "function": function})
        else:
            text.append(block["text"])
    if text or calls:
        yield {"role": message["role"], "content": "\n\n".join(text), **({"tool_calls": calls} if calls else {})}


def openai(model: str, url: str | None) -> Model:
    headers = {"authorization": f"Bearer {os.environ.get('OPENAI_API_KEY', '')}"}

    def complete(system: str, messages: list[Json], tools: list[Json]) -> list[Json]:
        chat = [{"role": "system", "content": system}, *(part for each in messages for part in chat_messages(each))]
        functions = [
            {"name": each["name"], "description": each["description"], "parameters": each["schema"]} for each in tools
        ]
        body = {
            "model": model,
            "messages": chat,
            "tools": [{"type": "function", "function": each} for each in functions],
        }
        reply = post(f"{url or 'https://api.openai.com/v1'}/chat/completions", headers, body)["choices"][0]["message"]
        blocks: list[Json] = [{"type": "text", "text": reply["content"]}] if reply.get("content") else []
        for call in reply.get("tool_calls") or []:
            name, input = call["function"]["name"], json.loads(call["function"]["arguments"] or "{}")
            blocks.append({"type": "tool_use", "id": call["id"], "name": name, "input": input})
        return blocks

    return complete
