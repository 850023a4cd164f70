"""features.py over streamable HTTP and SSE, with faults on request. It prints its origin, and ends with its stdin.

A call's argument `fault` says what goes wrong, and `times` how often. It is a proxy for any host, too.
"""

import json
import os
import queue
import sys
import threading
import uuid
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import features
import issuer
from features import flag, log

sessions, streams, faults, unsent = set(), {}, Counter(), {}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.0" if flag("no-keep-alive") else "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", headers=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def begin_stream(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Connection", "close")
        self.end_headers()

    def event(self, message, fields=""):
        self.wfile.write(f"{fields}data: {message if isinstance(message, str) else json.dumps(message)}\n\n".encode())

    def is_refused(self, scope="read"):
        given, key = self.headers.get("Authorization", ""), Path("key")
        if flag("down") or (flag("waking") and faults["waking"] < 3):
            faults["waking"] += 1
            self.reply(503)
        elif key.exists() and given != key.read_text():
            log("refused")
            self.reply(403 if flag("forbids") else 401, given.encode())
        elif flag("oauth") and scope not in (granted := issuer.scopes(given) or ()):
            error = 'error="insufficient_scope", ' if granted else ""
            self.reply(403 if granted else 401, b"", {"WWW-Authenticate": f'Bearer {error}scope="{scope}"'})
        else:
            return False
        return True

    def fault_before(self, fault, id):
        """Gives whether the request was turned away."""
        match fault:
            case "expired":
                self.reply(404, {"jsonrpc": "2.0", "id": None, "error": {"code": -32001, "message": "gone"}})
            case "not_found" | "unauthorized":
                self.reply(404 if fault == "not_found" else 401)
            case "mismatch" | "busy":
                code = -32020 if fault == "mismatch" else -32001
                self.reply(400, {"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": fault}})
            case "moved" | "moved_away":
                host = "localhost" if fault == "moved_away" else "127.0.0.1"
                self.reply(307, b"", {"Location": f"http://{host}:{self.server.server_port}/mcp"})
            case _:
                return False
        return True

    def fault_after(self, fault, answer):
        match fault:
            case "reset":
                self.close_connection = True
            case "crash":
                self.reply(500)
            case "garbage":
                self.reply(200, b"<html>")
            case "huge":
                self.reply(200, b" " * (17 << 20))
            case "huge_event":
                self.begin_stream()
                self.event("x" * (17 << 20))
            case "cut":
                self.begin_stream()
            case "latin":
                self.begin_stream()
                answer["result"]["content"] = [{"type": "text", "text": "café"}]
                self.wfile.write(f"data: {json.dumps(answer, ensure_ascii=False)}\n\n".encode("latin-1"))
            case "resumable":
                unsent["7"] = answer
                self.begin_stream()
                self.event("", "id: 7\nretry: 10\n")
            case "leak":
                error = {"code": 1, "message": f"bad {self.headers['Authorization'].split()[1]} at {self.path}"}
                self.reply(200, {"jsonrpc": "2.0", "id": answer["id"], "error": error})
            case "held":
                self.begin_stream()
                self.rfile.read(1)
                log("hung up")

    def serve(self, message):
        method, params, session = message.get("method"), message.get("params", {}), self.headers["Mcp-Session-Id"]
        arguments = params.get("arguments", {})
        fault = arguments.get("fault") or ("cut" if method == "resources/read" and flag("cuts-reads") else None)
        faults[fault] += 1
        fault = fault if faults[fault] <= arguments.get("times", 2 if method == "resources/read" else 1) else None
        if self.is_refused(arguments.get("scope", "read")) or self.fault_before(fault, message.get("id")):
            return
        if not flag("modern") and method != "initialize" and session not in sessions:
            return self.reply(404 if session else 400)
        if method is None or "id" not in message:
            features.handle(message, None)
            return self.reply(202)
        if region := self.headers["Mcp-Param-Region"]:
            log(f"{self.headers['Mcp-Method']} {self.headers['Mcp-Name']} {region}")
        if not fault and method in ("tools/call", "subscriptions/listen"):
            self.begin_stream()
            return features.handle(message, self.event)
        answers = []
        features.handle(message, answers.append)
        if fault:
            return self.fault_after(fault, answers[-1])
        sessions.add(fresh := uuid.uuid4().hex)
        self.reply(200, answers[-1], {"Mcp-Session-Id": fresh} if method == "initialize" else {})

    def serve_sse(self):
        streams[name := uuid.uuid4().hex] = messages = queue.Queue()
        self.begin_stream()
        self.event(f"{'http://localhost:1' if flag('foreign') else ''}/messages?to={name}", "event: endpoint\n")
        while message := messages.get():
            self.event(message)

    def route(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
        form = dict(parse_qsl(url.query or body))
        if self.headers["Referer"]:
            log("referer")
        if url.netloc:
            log(f"proxied to {url.netloc}")
        match self.command, url.path:
            case "POST", "/mcp":
                self.serve(json.loads(body))
            case "GET", "/mcp" if answer := unsent.pop(self.headers["Last-Event-ID"], None):
                self.begin_stream()
                self.event(answer)
            case "GET", "/mcp" if flag("loses-stream") and self.headers["Last-Event-ID"]:
                self.reply(401)
            case "GET", "/mcp" if flag("loses-stream"):
                self.begin_stream()
                self.event("", "id: 1\nretry: 10\n")
            case "GET", "/mcp" if flag("no-resource"):
                self.begin_stream()
                self.rfile.read(1)
            case "GET", "/mcp":
                self.reply(405)
            case "DELETE", "/mcp":
                log("deleted")
                self.reply(200)
            case "GET", "/sse" if flag("gone"):
                log("turned away")
                self.reply(404)
            case "GET", "/sse":
                self.is_refused() or self.serve_sse()
            case "POST", "/messages":
                stream = streams[form["to"]]
                features.handle_aside(
                    json.loads(body), (lambda _: stream.put(None)) if '"reset"' in body else stream.put
                )
                self.reply(202)
            case _:
                self.reply(*issuer.answer(origin, url.path, form))

    do_GET = do_POST = do_DELETE = route  # noqa: N815


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *details):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(*details)


server = Server(("127.0.0.1", int(os.environ.get("PORT", "0"))), Handler)
print(origin := f"http://127.0.0.1:{server.server_port}", flush=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
sys.stdin.read()
os._exit(0)
