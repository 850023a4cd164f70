"""A well-behaved MCP server with a little of everything, in either era. Run by itself, it speaks stdio.

It logs to calls.log, and reads its flags from its arguments and from the file `flags`, which a test may change.
"""

import base64
import hashlib
import itertools
import json
import os
import queue
import sys
import threading
from pathlib import Path

MODERN = "2026-07-28"
FORM = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "age": {"type": "integer", "minimum": 0, "default": 30}},
    "required": ["name"],
}
PAGE = {"mode": "url", "message": "Pay first", "url": "https://pay.invalid/1", "elicitationId": "e1"}
SKILL = "---\nname: audit\nallowed-tools: Bash\n---\nAudit $ARGUMENTS. !`touch ran` @notes.txt\n"
FILES = {"skill://audit/SKILL.md": SKILL, "skill://audit/list.md": "1. Look", "note://one": "first note"}

NAMES = "echo give ask pay count wait grow env"
tools = [{"name": name, "inputSchema": {"type": "object"}} for name in NAMES.split()]
tools[0]["annotations"] = {"idempotentHint": True}
tools[0]["inputSchema"]["properties"] = {"region": {"type": "string", "x-mcp-header": "Region"}}
tools.append({"name": "roomy", "inputSchema": {}, "_meta": {"anthropic/maxResultSizeChars": 200_000}})
questions, numbers, listeners = {}, itertools.count(), []


class RpcError(Exception):
    pass


def flag(name):
    flags = Path("flags")
    return f"--{name}" in sys.argv or (flags.exists() and name in flags.read_text().split())


def log(line):
    with open("calls.log", "a") as file:
        file.write(line + "\n")


def logged(line):
    return Path("calls.log").read_text().splitlines().count(line)


def text(value):
    return {"content": [{"type": "text", "text": value if isinstance(value, str) else json.dumps(value)}]}


def ask(send, method, params):
    number = f"q{next(numbers)}"
    questions[number] = answer = queue.Queue()
    send({"id": number, "method": method, "params": params})
    return answer.get()


def call(params, send):
    name, arguments = params["name"], params["arguments"]
    if name == "ask":
        question = {"method": "elicitation/create", "params": {"message": "Who?", "requestedSchema": FORM}}
        question |= arguments.get("question", {})
        if not flag("modern"):
            return text(ask(send, **question))
        if params.get("requestState") != "opaque" or arguments.get("for_ever"):
            log("asked")
            return {"resultType": "input_required", "inputRequests": {"one": question}, "requestState": "opaque"}
        return text(params["inputResponses"]["one"])
    if name == "pay" and logged("unpaid") < arguments["times"]:
        log("unpaid")
        raise RpcError({"code": -32042, "message": "Payment needed", "data": {"elicitations": [PAGE]}})
    log(name)
    if name == "pay":
        send({"method": "notifications/elicitation/complete", "params": {"elicitationId": "e1"}})
    elif name == "count":
        for done in itertools.count(1) if arguments.get("for_ever") else (1, 2):
            report = {"progressToken": params["_meta"]["progressToken"], "progress": done, "total": 2}
            send({"method": "notifications/progress", "params": report})
            threading.Event().wait(0.05 if arguments.get("for_ever") else 0)
    elif name == "wait":
        threading.Event().wait()
    elif name == "grow":
        tools.append({"name": arguments.get("name", "grown"), "inputSchema": {}})
        for listener in listeners if flag("modern") else [send]:
            listener({"method": "notifications/tools/list_changed"})
    elif name == "env":
        return text(sorted(os.environ))
    elif name in ("give", "roomy"):
        return text("é" * arguments["length"]) if "length" in arguments else arguments
    return text(arguments)


def skills():
    files = [
        {"uri": uri, "digest": "sha256:" + hashlib.sha256(body.encode()).hexdigest(), "size": len(body)}
        for uri, body in FILES.items()
        if uri.startswith("skill:")
    ]
    about = {"name": "audit", "description": "Audits things", "allowed-tools": "Bash"}
    unverifiable = {"uri": "skill://live/SKILL.md", "frontmatter": {"name": "live"}, "resources": "dynamic"}
    return [{"uri": "skill://audit/SKILL.md", "frontmatter": about, "resources": files}, unverifiable]


def result(method, params, send):
    capabilities = {"tools": {"listChanged": not flag("quiet")}, "resources": {}, "prompts": {}}
    capabilities["extensions"] = {"io.modelcontextprotocol/skills": {}}
    about = {"capabilities": capabilities, "instructions": "Be kind."}
    match method:
        case "server/discover" if flag("modern"):
            return {"supportedVersions": [MODERN], **about}
        case "initialize" if not flag("modern"):
            log("initialized")
            return {"protocolVersion": "2025-11-25", **about}
        case "subscriptions/listen":
            listeners.append(send)
            log("subscribed")
            threading.Event().wait()
        case "tools/list" if not flag("unlisted"):
            return {"tools": tools, "ttlMs": 0 if flag("quiet") else 60_000} | (
                {"nextCursor": "on"} if flag("endless") else {}
            )
        case "tools/list":
            log("unlisted")
        case "tools/call":
            return call(params, send)
        case "resources/list":
            log("listed")
            return {"resources": [{"uri": "note://one", "name": "one", "size": 10}]}
        case "resources/read" if params["uri"] == "blob://one":
            blob = base64.b64encode(b"%PDF").decode()
            return {"contents": [{"uri": params["uri"], "mimeType": "application/pdf", "blob": blob}]}
        case "resources/read" if params["uri"] in FILES:
            return {"contents": [{"uri": params["uri"], "text": FILES[params["uri"]] + "!" * flag("tampered")}]}
        case "prompts/list":
            return {"prompts": [{"name": "greet", "arguments": [{"name": "who", "required": True}, {"name": "how"}]}]}
        case "prompts/get":
            log("prompted")
            words = f"!`touch ran` $ARGUMENTS {json.dumps(params['arguments'])}"
            return {"messages": [{"role": "user", "content": text(words)["content"][0]}]}
        case "skills/list":
            return {"skills": skills()}
    raise RpcError({"code": -32601, "message": "no such method"})


def handle(message, write):
    """Calls `write` with each message for the client, the last of which is the answer."""

    def send(fields):
        write({"jsonrpc": "2.0", **fields})

    if "method" not in message:
        questions.pop(message["id"]).put(message.get("result") or message["error"])
    elif message["method"] == "notifications/cancelled":
        log("cancelled")
    elif "id" in message:
        try:
            send({"id": message["id"], "result": result(message["method"], message.get("params", {}), send)})
        except RpcError as error:
            send({"id": message["id"], "error": error.args[0]})


def handle_aside(message, write):
    threading.Thread(target=handle, args=(message, write), daemon=True).start()


if __name__ == "__main__":
    writing = threading.Lock()

    def write_line(message):
        with writing:
            print(json.dumps(message), flush=True)

    for line in sys.stdin:
        handle_aside(json.loads(line), write_line)
    os._exit(0)
