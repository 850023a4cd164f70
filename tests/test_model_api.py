"""The built-in model client, on a scripted loopback server. The providers' SDK types check what crosses the wire."""

import json
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from anthropic.types import Message
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import ConfigDict, TypeAdapter

import agentcore

KEY = "key-that-is-secret"
READ = {"name": "Read", "description": "Reads a file", "schema": {"type": "object", "properties": {"file_path": {}}}}
NO = ("StructuredOutput", {"ok": False, "reason": "not yet"})


def anthropic_answer(step):
    block = (
        {"type": "text", "text": step}
        if isinstance(step, str)
        else {"type": "tool_use", "id": "use_1", "name": step[0], "input": step[1]}
    )
    usage = {"input_tokens": 1, "output_tokens": 1}
    return Message(id="1", type="message", role="assistant", model="m", content=[block], usage=usage)


def openai_answer(step):
    message = {"role": "assistant", "content": step if isinstance(step, str) else None}
    if not isinstance(step, str):
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        message["tool_calls"] = [{"id": "use_1", "type": "function", "function": function}]
    choice = {"index": 0, "finish_reason": "stop", "message": message}
    return ChatCompletion(id="1", object="chat.completion", created=0, model="m", choices=[choice])


PROVIDERS = {
    "anthropic": ("/v1/messages", ("x-api-key", KEY), MessageCreateParamsNonStreaming, anthropic_answer),
    "openai": (
        "/chat/completions",
        ("authorization", f"Bearer {KEY}"),
        CompletionCreateParamsNonStreaming,
        openai_answer,
    ),
}


def exhaust(value):
    """Pydantic checks an `Iterable` only as it is read."""
    if isinstance(value, dict):
        return {key: exhaust(member) for key, member in value.items()}
    return [exhaust(item) for item in value] if isinstance(value, list | Iterator) else value


@pytest.fixture(params=PROVIDERS)
def api(request, project):
    """Gives a function that runs one Stop hook on a script, and returns the outcome and the checked requests."""
    path, (header, credential), shape, answer = PROVIDERS[request.param]
    steps, seen = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            seen.append(
                (self.path, self.headers[header], json.loads(self.rfile.read(int(self.headers["content-length"]))))
            )
            step = steps.pop(0)
            is_error = isinstance(step, int)
            body = json.dumps({"error": {"message": f"bad {KEY}"}}) if is_error else answer(step).model_dump_json()
            self.send_response(step if is_error else 200)
            self.end_headers()
            self.wfile.write(body.encode())

    def run(handler, *script):
        steps[:], seen[:] = script, []
        project.write(
            "project/.claude/settings.json", {"hooks": {"Stop": [{"hooks": [{"prompt": "Done?", **handler}]}]}}
        )
        model_api = {
            "provider": request.param,
            "url": f"http://127.0.0.1:{server.server_port}",
            "key": KEY,
            "model": "small",
            "aliases": {"opus": "large"},
        }
        with agentcore.Workspace(**project.options, trust="trusted", model_api=model_api) as workspace:
            outcome = workspace.session(agent_tools=[READ], run_tool=lambda call: "two failures").emit("Stop")
        adapter = TypeAdapter(list[shape], config=ConfigDict(arbitrary_types_allowed=True))
        bodies = [body for _, _, body in seen]
        # Validation drops the keys that the type lacks.
        assert exhaust(adapter.validate_python(bodies)) == bodies
        assert {(own, value) for own, value, _ in seen} == {(path, credential)}
        return outcome, bodies

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield run
        server.shutdown()


def test_a_prompt_hook_is_one_request_to_the_named_model(api):
    for name, model in [(None, "small"), ("haiku", "small"), ("opus", "large"), ("exact-1", "exact-1")]:
        outcome, [body] = api({"type": "prompt", "model": name}, NO)
        assert (outcome.blocked, outcome.reason, body["model"]) == (True, "not yet", model)


def test_an_agent_hook_carries_tool_calls_and_results(api):
    outcome, bodies = api({"type": "agent"}, ("Read", {"file_path": "log"}), "Hm.", NO)
    assert outcome.reason == "not yet"
    assert all(
        text in json.dumps(bodies[-1]["messages"]) for text in ("log", "two failures", "Hm.", "Call StructuredOutput")
    )


def test_a_busy_provider_is_tried_again_and_an_error_hides_the_key(api):
    outcome, bodies = api({"type": "prompt"}, 429, 401)
    assert (len(bodies), outcome.failures[0].message) == (2, "the model's API answered 401 Unauthorized: bad [hidden]")
