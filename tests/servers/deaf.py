"""An MCP server that lists one tool, and then stops reading: it closes its stdin, or drops each large request."""

import json
import os
import sys
import time
from http.server import BaseHTTPRequestHandler

RESULTS = {
    "initialize": {"protocolVersion": "2025-03-26", "capabilities": {"tools": {}}},
    "tools/list": {"tools": [{"name": "echo", "inputSchema": {"type": "object"}}]},
}


def answer(request):
    result = RESULTS.get(request["method"])
    body = {"result": result} if result else {"error": {"code": -32601, "message": "no such method"}}
    return json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}) if "id" in request else ""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        if (length := int(self.headers["Content-Length"])) > 10_000:
            return
        body = answer(json.loads(self.rfile.read(length)))
        self.send_response(200 if body else 202)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    for line in sys.stdin:
        if is_last := "tools/list" in line:
            os.close(0)
        if body := answer(json.loads(line)):
            print(body, flush=True)
        if is_last:
            time.sleep(1)
            break
