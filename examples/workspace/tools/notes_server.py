"""An MCP server over stdio that searches and extends notes.txt. It needs only the standard library."""

import json
import sys
from pathlib import Path
from typing import Any

NOTES = Path(__file__).parent.parent / "notes.txt"
SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
TOOLS = [
    {"name": "search", "description": "Finds the notes that hold a text.", "inputSchema": SCHEMA},
    {"name": "add", "description": "Adds a note.", "inputSchema": SCHEMA},
]


def call(name: str, text: str) -> str:
    if name == "add":
        with NOTES.open("a", encoding="utf-8") as notes:
            notes.write(text + "\n")
        return "Added."
    return "\n".join(line for line in NOTES.read_text(encoding="utf-8").splitlines() if text.lower() in line.lower())


def answer(method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        about = {"name": "notes", "version": "1.0.0"}
        return {"result": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": about}}
    if method == "tools/list":
        return {"result": {"tools": TOOLS}}
    if method != "tools/call":
        return {"error": {"code": -32601, "message": f"no method {method}"}}
    if not isinstance(text := params.get("arguments", {}).get("text"), str):
        return {"error": {"code": -32602, "message": "text is required"}}
    return {"result": {"content": [{"type": "text", "text": call(params["name"], text)}]}}


for message in map(json.loads, sys.stdin.buffer):
    if "id" in message:
        reply = answer(message["method"], message.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
