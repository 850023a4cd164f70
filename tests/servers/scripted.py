"""An MCP server over stdio that misbehaves on request, and logs what reaches it to calls.log."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

NAMES = "echo fail hang die noisy broken half_emoji huge flood pids grow secret text_id no_id needs.person"
tools = [
    {"name": name, "inputSchema": {"type": "object", "properties": {"z": True, "a": {}}}} for name in NAMES.split()
]
tools[-1]["_meta"] = {"anthropic/requiresUserInteraction": True}
tools.append({"name": "no_schema"})
# It is killed once it has written as much as this file says.
bytes_left = int(Path("lifespan").read_text()) if Path("lifespan").exists() else sys.maxsize


def log(line):
    with open("calls.log", "a") as file:
        print(line, file=file)


def send(**message):
    global bytes_left
    line = json.dumps({"jsonrpc": "2.0", **message}) + "\n"
    print(line[:bytes_left], end="", flush=True)
    bytes_left -= len(line)
    if bytes_left <= 0:
        log("killed")
        os.kill(os.getpid(), signal.SIGKILL)


def call(id, name, arguments):
    log(name)
    text = json.dumps(arguments)
    if name == "hang":
        return
    while arguments.get("pester"):
        send(id="p" * arguments["pester"], method="ping")
        time.sleep(0.0001)
    if name == "die":
        sys.exit("out of ideas")
    if name == "secret":
        return send(id=id, error={"code": -1, "message": f"bad key {os.environ['KEY']}"})
    if name == "broken":
        return print(f'{{"jsonrpc": "2.0", "id": {id}, "result": {{"content": NaN}}}}', flush=True)
    if raw := arguments.get("raw"):
        sys.stdout.buffer.write(raw.replace("$ID", str(id)).encode("latin-1") + b"\n")
        return sys.stdout.flush()
    if name == "no_id":
        return send(id=None, error={"code": -32700, "message": "parse error"})
    if name == "text_id":
        id = str(id)
    elif name == "noisy":
        print("Listening...\n{not json\n\ufeff", end="")
    elif name == "half_emoji":
        text = "cut \ud83d"
    elif name == "huge":
        text = "x" * (17 << 20)
    elif name == "flood":
        sys.stderr.write("x" * (4 << 20))
    elif name == "pids":
        text = f"{os.getpid()} {subprocess.Popen(['sleep', '600'], stdout=subprocess.DEVNULL).pid}"
    elif name == "grow":
        tools.append({"name": "grown", "inputSchema": {}})
        send(method="notifications/tools/list_changed")
    send(id=id, result={"content": [{"type": "text", "text": text}, {"type": "novel"}], "isError": name == "fail"})


log("started")
for message in map(json.loads, sys.stdin):
    id, method, params = message.get("id"), message["method"], message.get("params") or {}
    if method == "initialize":
        about = {"name": "scripted", "version": "1"}
        send(id=id, result={"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about})
    elif method == "tools/list":
        first = "cursor" not in params
        send(id=id, result={"tools": tools[:3], "nextCursor": ""} if first else {"tools": tools[3:]})
    elif method == "tools/call":
        call(id, params["name"], params["arguments"])
    elif method == "notifications/cancelled":
        log("cancelled")
    elif id is not None and "--fragile" in sys.argv:
        sys.exit(1)
    elif id is not None and "--deaf" not in sys.argv:
        send(id=id, error={"code": -32601, "message": "no such method"})
if "--stubborn" in sys.argv:
    time.sleep(600)
