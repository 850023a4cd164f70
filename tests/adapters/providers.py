"""A loopback server that speaks three model APIs from one script, and refuses the requests that providers refuse."""

import json
import re
from http.server import BaseHTTPRequestHandler, HTTPServer

KEY = "test-key"


def check_fields(value, required, optional=""):
    assert set(required.split()) <= set(value), f"{value} lacks one of: {required}"
    assert set(value) <= {*required.split(), *optional.split()}, f"{value} has an unknown field"


def check_content(content, kind):
    """Checks that `content` is text, or a list of text blocks of this type, and that no text is blank."""
    assert content, "the content is empty"
    for block in [{"type": kind, "text": content}] if isinstance(content, str) else content:
        check_fields(block, "type text")
        assert block["type"] == kind, f"{block} has another type than {kind}"
        assert block["text"].strip(), "a text block is empty"


def check_tool(tool, schema):
    assert re.fullmatch(r"[\w-]{1,64}", tool["name"]), f"{tool['name']} is no valid name"
    assert tool[schema]["type"] == "object", f"the schema of {tool['name']} is not that of an object"


def check_order(entries):
    """Checks that the calls of a reply all get their results before anything else is said.

    Each entry is `("call", id)`, `("result", id)` or `("text", role)`.
    """
    open_calls = set()
    for kind, name in entries:
        if kind == "call":
            open_calls.add(name)
        elif kind == "result":
            assert name in open_calls, f"the result {name} answers no open call"
            open_calls.remove(name)
        else:
            assert not open_calls, f"the calls {open_calls} have no result"
    assert not open_calls, f"the calls {open_calls} have no result"
    assert entries[-1] != ("text", "assistant"), "the last message is the model's"


def read_messages(body):
    check_fields(body, "model max_tokens messages", "system tools")
    for tool in body["tools"]:
        check_fields(tool, "name input_schema", "description")
        check_tool(tool, "input_schema")
    for message in body["messages"]:
        check_fields(message, "role content")
        assert message["content"], "a message is empty"
        for block in message["content"]:
            if (message["role"], block["type"]) == ("assistant", "tool_use"):
                check_fields(block, "type id name input")
                yield "call", block["id"]
            elif (message["role"], block["type"]) == ("user", "tool_result"):
                check_fields(block, "type tool_use_id content", "is_error")
                check_content(block["content"], "text")
                yield "result", block["tool_use_id"]
            else:
                check_content([block], "text")
                yield "text", message["role"]


def read_chat(body):
    check_fields(body, "model messages", "tools")
    for tool in body["tools"]:
        check_fields(tool, "type function")
        check_fields(tool["function"], "name parameters", "description")
        check_tool(tool["function"], "parameters")
    for message in body["messages"]:
        if message["role"] == "tool":
            check_fields(message, "role tool_call_id content")
            yield "result", message["tool_call_id"]
            continue
        check_fields(message, "role", "content tool_calls" if message["role"] == "assistant" else "content")
        assert message.get("tool_calls") != [], "tool_calls is empty"
        if "tool_calls" not in message:
            check_content(message["content"], "text")
        yield "text", message["role"]
        for call in message.get("tool_calls", []):
            check_fields(call, "id type function")
            yield "call", call["id"]


def read_responses(body):
    check_fields(body, "model input", "instructions tools")
    for tool in body["tools"]:
        check_fields(tool, "type name parameters", "description strict")
        check_tool(tool, "parameters")
    for item in body["input"]:
        if item.get("type") == "function_call":
            check_fields(item, "type call_id name arguments", "id status")
            yield "call", item["call_id"]
        elif item.get("type") == "function_call_output":
            check_fields(item, "type call_id output")
            yield "result", item["call_id"]
        elif item["role"] == "assistant":
            check_fields(item, "role content", "type id status")
            for part in item["content"]:
                check_fields(part, "type text annotations")
            yield "text", "assistant"
        else:
            check_fields(item, "role content", "type")
            check_content(item["content"], "input_text")
            yield "text", "user"


def messages_reply(text, calls):
    blocks = [{"type": "tool_use", "id": id, "name": name, "input": input} for id, name, input in calls]
    content = [{"type": "text", "text": text, "citations": None}, *blocks]
    return {"type": "message", "role": "assistant", "content": content, "stop_sequence": None}


def chat_reply(text, calls):
    functions = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(input)}}
        for id, name, input in calls
    ]
    message = {"role": "assistant", "content": text or None, "refusal": None, "annotations": []}
    return {"choices": [{"index": 0, "message": message | {"tool_calls": functions}}]}


def responses_reply(text, calls):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    said = [{"type": "message", "id": "msg", "status": "completed", "role": "assistant", "content": content}]
    functions = [
        {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(input)}
        for id, name, input in calls
    ]
    return {"object": "response", "output": (said if text else []) + functions}


APIS = {
    "/v1/messages": (read_messages, messages_reply),
    "/v1/chat/completions": (read_chat, chat_reply),
    "/v1/responses": (read_responses, responses_reply),
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        try:
            status, reply = 200, self.answer(body)
        except (AssertionError, LookupError) as error:
            status, reply = 400, {"error": {"type": "invalid_request_error", "message": repr(error)}}
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def answer(self, body):
        read, write = APIS[self.path]
        assert self.headers["authorization"] == f"Bearer {KEY}" or self.headers["x-api-key"] == KEY, "the key is wrong"
        check_order(list(read(json.loads(body))))
        self.server.requests.append(body)
        text, *calls = self.server.script.pop(0)
        turn = len(self.server.requests)
        return write(text, [(f"call_{turn}_{index}", *call) for index, call in enumerate(calls)])


class Provider(HTTPServer):
    """Each reply of `script` is a list: its text, and then a name and an input for each of its calls."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.requests = [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
