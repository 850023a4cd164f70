"""LangChain middleware: `create_agent(model, tools, middleware=[Extensions(workspace)], checkpointer=…)`.

Each thread has a session, whose state rides in the checkpoint. A reply's calls are decided in a task, so that what
hooks said is stored before a person is asked. No tool starts until every question has its answer.
"""

import threading
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, NotRequired, TypeAlias, TypedDict

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse, hook_config
from langchain.agents.middleware.types import ExtendedModelResponse, PrivateStateAttr
from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    RemoveMessage,
    SystemMessage,
    ToolCall,
    ToolMessage,
    convert_to_messages,
)
from langchain_core.tools import BaseTool
from langgraph.errors import GraphBubbleUp
from langgraph.func import task
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.runtime import Runtime
from langgraph.types import Command, interrupt

from .._error import Error
from .._session import Session
from .._types import Decision, Outcome, Step, Tool, ToolResult
from .._workspace import Workspace
from ._content import Part, additions, call_block, has_image, parts_of, prompt_of, text_block, text_of, usage_of
from ._execution import Execution, ToolError
from ._user import Display, Show, json_of

__all__ = ["Extensions"]

Update: TypeAlias = dict[str, Any]
Result: TypeAlias = ToolMessage | Command[Any]

# A session that has been dropped from memory is resumed from its checkpoint.
_LIVE_SESSIONS = 256
# Marks the messages that hooks add, which are not the user's prompt.
_FROM_HOOKS = "agentcore"


class _Saved(TypedDict):
    id: str
    session: str


class _State(AgentState[Any]):
    # Private, so that no input to the graph can supply a grant or an approval.
    agentcore: NotRequired[Annotated[_Saved, PrivateStateAttr]]
    agentcore_approved: NotRequired[Annotated[list[dict[str, Any]], PrivateStateAttr]]
    # The ids of the last reply's calls of tools that the model was not offered. Nobody is asked about those.
    agentcore_unoffered: NotRequired[Annotated[list[str | None], PrivateStateAttr]]


class _Review(TypedDict):
    """What the session made of a reply."""

    saved: _Saved
    questions: list[dict[str, Any]]


@dataclass
class _Thread:
    """A thread's session, while it is in memory."""

    session: Session
    saved: _Saved | None
    # Context for calls that left no message to put it in.
    context: list[str] = field(default_factory=list)


def _from_hooks(parts: Sequence[Part]) -> list[BaseMessage]:
    return [HumanMessage(_content(parts), additional_kwargs={_FROM_HOOKS: True})] if parts else []


def _prompts(state: _State) -> list[BaseMessage]:
    """The user's messages since the model last spoke."""
    prompts: list[BaseMessage] = []
    for message in reversed(state["messages"]):
        if isinstance(message, AIMessage | ToolMessage) or _FROM_HOOKS in message.additional_kwargs:
            break
        if isinstance(message, HumanMessage):
            prompts.insert(0, message)
    return prompts


def _last_reply(state: _State) -> AIMessage | None:
    return next((message for message in reversed(state["messages"]) if isinstance(message, AIMessage)), None)


def _source(state: _State) -> str | None:
    return None if _last_reply(state) is None else "resume"


def _answer(state: _State) -> str:
    return str((_last_reply(state) or AIMessage("")).text)


def _reply(state: _State) -> dict[str, Any]:
    """Returns the model's last message as the Messages API would give it."""
    message = _last_reply(state) or AIMessage("")
    calls = [call_block(call["id"], call["name"], call["args"]) for call in message.tool_calls]
    reply = {"content": [text_block(str(message.text)), *calls], "model": message.response_metadata.get("model_name")}
    if used := message.usage_metadata:
        cached = used.get("input_token_details", {})
        counts = used["input_tokens"], used["output_tokens"]
        reply["usage"] = usage_of(*counts, cached.get("cache_read") or 0, cached.get("cache_creation") or 0)
    return reply


def _identity(call: ToolCall) -> dict[str, Any]:
    return {"tool": call["name"], "input": call["args"], "id": call["id"]}


def _name(tool: BaseTool | dict[str, Any]) -> str | None:
    return tool.name if isinstance(tool, BaseTool) else tool.get("function", tool).get("name")


def _extend(request: ModelRequest[Any], instructions: str, ours: Sequence[Tool]) -> ModelRequest[Any]:
    taken = {_name(tool) for tool in request.tools}
    added = [
        {
            "type": "function",
            "function": {"name": tool.name, "description": tool.description, "parameters": tool.schema},
        }
        for tool in ours
        if tool.name not in taken
    ]
    own = request.system_message
    system = own.model_copy(update={"content": _append(own, instructions)}) if own else SystemMessage(instructions)
    return request.override(tools=[*request.tools, *added], system_message=system)


def _noting_unoffered(request: ModelRequest[Any], response: ModelResponse[Any]) -> ExtendedModelResponse[Any]:
    """Structured output is among the calls that this notes. A call through tool search's `call_tool` is not."""
    offered = {_name(tool) for tool in request.tools}
    calls = [call for message in response.result if isinstance(message, AIMessage) for call in message.tool_calls]
    ids = [call["id"] for call in calls if call["name"] not in offered]
    return ExtendedModelResponse(response, Command(update={"agentcore_unoffered": ids}))


def _block(part: Part) -> dict[str, Any]:
    if isinstance(part, str):
        return text_block(part)
    return {"type": "image", "base64": part.base64, "mime_type": part.media_type}


def _content(parts: Sequence[Part]) -> Any:
    return [_block(part) for part in parts] if has_image(parts) else text_of(parts)


def _append(message: BaseMessage, text: str) -> Any:
    if isinstance(message.content, str):
        return text_of([message.content, text])
    return [*message.content, _block(text)] if text else message.content


def _tool_message(result: object, id: str | None) -> ToolMessage | None:
    """The message for the model, wherever in a tool's result it is."""
    match result:
        case ToolMessage() if result.tool_call_id == id:
            return result
        case dict() if result.get("tool_call_id") == id:
            return _tool_message(convert_to_messages([result]), id)
        case Command(update={"messages": messages}):
            return _tool_message(messages, id)
        case list():
            return next(filter(None, (_tool_message(item, id) for item in result)), None)
    return None


def _swap(result: Any, new: ToolMessage) -> Any:
    match result:
        case Command(update=dict(update)) if "messages" in update:
            return replace(result, update={**update, "messages": _swap(update["messages"], new)})
        case list():
            return [_swap(item, new) for item in result]
    return new if _tool_message(result, new.tool_call_id) else result


def _execution(request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Execution[Result]:
    def describe(result: Result) -> object:
        message = _tool_message(result, request.tool_call["id"])
        if message and message.status == "error":
            raise ToolError(message.text)
        return message.content if message else None

    def run(input: dict[str, Any]) -> Any:
        return handler(request.override(tool_call={**request.tool_call, "args": input}))

    return Execution(run, describe, (GraphBubbleUp,))


def _result(call: ToolCall, result: ToolResult, execution: Execution[Result], thread: _Thread) -> Result:
    if execution.error:
        thread.context += result.context
        raise execution.error
    message = _tool_message(execution.value, call["id"]) if execution.has_returned else None
    if execution.stands(result):
        if message is None:
            thread.context += result.context
            return execution.value
        content = _append(message, text_of(result.context))
    else:
        content = _content(parts_of(result.content))
        if message is None:
            status = "error" if result.error else "success"
            return ToolMessage(content, name=call["name"], tool_call_id=call["id"], status=status)
    swapped: Result = _swap(execution.value, message.model_copy(update={"content": content}))
    return swapped


def _ask(review: _Review) -> Update:
    """Puts the questions to a person, and returns the update that holds their answers."""
    decisions = [question["decision"] for question in review["questions"]]
    request = {
        "action_requests": [
            {"name": each["tool"], "args": each["input"], "description": each["reason"], "decision": each}
            for each in decisions
        ],
        "review_configs": [
            {"action_name": each["tool"], "allowed_decisions": ["approve", "reject"]} for each in decisions
        ],
    }
    approved, refusals = [], []
    answers = interrupt(request)["decisions"] if decisions else []
    for question, answer in zip(review["questions"], answers, strict=True):
        call = question["call"]
        if answer["type"] == "approve":
            approved.append(call)
        else:
            reason = answer.get("message") or "The user did not approve this call."
            refusals.append(ToolMessage(reason, name=call["tool"], tool_call_id=call["id"], status="error"))
    return {"agentcore": review["saved"], "agentcore_approved": approved, "messages": refusals}


class Extensions(AgentMiddleware[_State, Any, Any]):
    """Gives an agent a workspace's hooks, rules, skills and MCP tools. List it last, so that it judges what will run.

    Calls that need a person are one interrupt, in the form of `HumanInTheLoopMiddleware`'s. With `pause=False` they go
    to the session's `approve` instead. Other keyword arguments are those of `Workspace.session`.
    """

    state_schema = _State

    def __init__(self, workspace: Workspace, *, show: Show | None = None, pause: bool = True, **session: Any) -> None:
        if shared := session.keys() & {"id", "state"}:
            raise Error("invalid_input", f"each thread has its own {min(shared)}, so it cannot be given here")
        self._workspace, self._options, self._display, self._pause = workspace, session, Display(show), pause
        self._live: OrderedDict[str, _Thread] = OrderedDict()
        self._lock = threading.Lock()

    def end(self, state: Mapping[str, Any], reason: str | None = None) -> None:
        """Fires SessionEnd for a thread, given `agent.get_state(thread).values`. A later run resumes the session."""
        if "agentcore" in state:
            with self._release(state) as session:
                self._display(session.end(reason))

    async def aend(self, state: Mapping[str, Any], reason: str | None = None) -> None:
        if "agentcore" in state:
            async with self._release(state) as session:
                self._display(await session.aend(reason))

    def _release(self, state: Mapping[str, Any]) -> Session:
        session = self._thread(state).session
        with self._lock:
            self._live.pop(session.id, None)
        return session

    def _thread(self, state: Mapping[str, Any]) -> _Thread:
        """Returns the thread that is in memory, unless another process or a rewind has changed the checkpoint."""
        saved: _Saved | None = state.get("agentcore")
        if saved is None:
            return _Thread(self._workspace.session(**self._options), None)
        with self._lock:
            thread = self._live.get(saved["id"])
            if thread is None or thread.saved != saved:
                thread = _Thread(self._workspace.session(state=saved["session"], **self._options), saved)
                self._remember(thread)
            return thread

    def _remember(self, thread: _Thread) -> None:
        self._live[thread.session.id] = thread
        self._live.move_to_end(thread.session.id)
        if len(self._live) > _LIVE_SESSIONS:
            self._live.popitem(last=False)

    def _save(self, thread: _Thread) -> _Saved:
        saved = _Saved(id=thread.session.id, session=thread.session.save())
        with self._lock:
            thread.saved = saved
            self._remember(thread)
        return saved

    @hook_config(can_jump_to=["end"])
    def before_agent(self, state: _State, runtime: Runtime[Any]) -> Update:
        thread, prompts = self._thread(state), _prompts(state)
        self._display(thread.session.start(_source(state)))
        text = prompt_of(prompt.text for prompt in prompts)
        return self._opened(thread, prompts, text, thread.session.prompt(text) if prompts else None)

    @hook_config(can_jump_to=["end"])
    async def abefore_agent(self, state: _State, runtime: Runtime[Any]) -> Update:
        thread, prompts = self._thread(state), _prompts(state)
        self._display(await thread.session.astart(_source(state)))
        text = prompt_of(prompt.text for prompt in prompts)
        return self._opened(thread, prompts, text, await thread.session.aprompt(text) if prompts else None)

    def _opened(self, thread: _Thread, prompts: list[BaseMessage], text: str, step: Step | None) -> Update:
        saved = self._save(thread)
        if step is None:
            return {"agentcore": saved}
        if self._display(step).status == "continue":
            return {"agentcore": saved, "messages": _from_hooks(additions(step, text))}
        dropped = [RemoveMessage(prompt.id) for prompt in prompts if prompt.id]
        return {"agentcore": saved, "messages": dropped, "jump_to": "end"}

    @hook_config(can_jump_to=["end"])
    def before_model(self, state: _State, runtime: Runtime[Any]) -> Update:
        thread = self._thread(state)
        return self._proceeded(thread, thread.session.proceed())

    @hook_config(can_jump_to=["end"])
    async def abefore_model(self, state: _State, runtime: Runtime[Any]) -> Update:
        thread = self._thread(state)
        return self._proceeded(thread, await thread.session.aproceed())

    def _proceeded(self, thread: _Thread, outcome: Outcome) -> Update:
        context, thread.context = [*thread.context, *self._display(outcome).context], []
        return {
            "agentcore": self._save(thread),
            "agentcore_approved": [],
            "messages": _from_hooks(context),
            "jump_to": "end" if outcome.stopped else None,
        }

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        session = self._thread(request.state).session
        request = _extend(request, self._display(session.start()).system, session.tools())
        return _noting_unoffered(request, handler(request))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ExtendedModelResponse[Any]:
        session = self._thread(request.state).session
        request = _extend(request, self._display(await session.astart()).system, await session.atools())
        return _noting_unoffered(request, await handler(request))

    # Only now is a reply final, since tool search turns its `call_tool` into the real call on the way out. After an
    # interrupt this node runs again, and the task gives its stored result.
    def after_model(self, state: _State, runtime: Runtime[Any]) -> Update:
        @task
        def agentcore_review() -> _Review:
            thread = self._thread(state)
            self._display(thread.session.observe_only(_reply(state)))
            return self._review(thread, [(call, thread.session.question(**call)) for call in self._calls(state)])

        update = _ask(agentcore_review().result())
        # The answer may have come to another process, whose session has yet to start.
        if update["agentcore_approved"] or update["messages"]:
            self._display(self._thread(update).session.start())
        return update

    async def aafter_model(self, state: _State, runtime: Runtime[Any]) -> Update:
        @task
        async def agentcore_review() -> _Review:
            thread = self._thread(state)
            self._display(await thread.session.aobserve_only(_reply(state)))
            return self._review(thread, [(call, await thread.session.aquestion(**call)) for call in self._calls(state)])

        update = _ask(await agentcore_review())
        if update["agentcore_approved"] or update["messages"]:
            self._display(await self._thread(update).session.astart())
        return update

    def _calls(self, state: _State) -> list[dict[str, Any]]:
        """Returns the calls that a person may be asked about."""
        reply, unoffered = _last_reply(state), state.get("agentcore_unoffered", [])
        calls = reply.tool_calls if reply and self._pause else []
        return [_identity(call) for call in calls if call["id"] not in unoffered]

    def _review(self, thread: _Thread, decided: list[tuple[dict[str, Any], Decision | None]]) -> _Review:
        questions = [{"call": call, "decision": json_of(asked)} for call, asked in decided if asked is not None]
        return _Review(saved=self._save(thread), questions=questions)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]) -> Result:
        thread, call, execution = (
            self._thread(request.state),
            _identity(request.tool_call),
            _execution(request, handler),
        )
        approved = call in request.state.get("agentcore_approved", [])
        with execution.running():
            result = thread.session.run_call(**call, run=execution.run if request.tool else None, approved=approved)
        return _result(request.tool_call, self._display(result), execution, thread)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        thread, call, execution = (
            self._thread(request.state),
            _identity(request.tool_call),
            _execution(request, handler),
        )
        approved = call in request.state.get("agentcore_approved", [])
        with execution.running():
            run = execution.arun if request.tool else None
            result = await thread.session.arun_call(**call, run=run, approved=approved)
        return _result(request.tool_call, self._display(result), execution, thread)

    @hook_config(can_jump_to=["model"])
    def after_agent(self, state: _State, runtime: Runtime[Any]) -> Update:
        thread = self._thread(state)
        return self._stopped(thread, thread.session.stop(_answer(state)))

    @hook_config(can_jump_to=["model"])
    async def aafter_agent(self, state: _State, runtime: Runtime[Any]) -> Update:
        thread = self._thread(state)
        return self._stopped(thread, await thread.session.astop(_answer(state)))

    def _stopped(self, thread: _Thread, step: Step) -> Update:
        jump = "model" if self._display(step).status == "continue" else None
        return {"agentcore": self._save(thread), "messages": _from_hooks(additions(step)), "jump_to": jump}
