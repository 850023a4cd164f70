"""LangChain middleware: `create_agent(model, tools, middleware=[Extensions(workspace)], checkpointer=…)`.

Each thread has a session, whose state rides in the checkpoint. A call is decided in the model's step, so that the
verdict is stored before the next step asks a person, and no tool starts until every question has its answer.
"""

import threading
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Annotated, Any, NotRequired, TypeAlias, TypedDict

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse, hook_config
from langchain.agents.middleware.types import ExtendedModelResponse, PrivateStateAttr
from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    RemoveMessage,
    SystemMessage,
    ToolMessage,
    convert_to_messages,
)
from langchain_core.tools import BaseTool
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.runtime import Runtime
from langgraph.types import Command, interrupt

from .._error import Error
from .._types import Decision, Tool
from .._workspace import Workspace
from ._bridge import Bridge, Call, Reply, Show, json_of
from ._content import Part, has_image, text_of
from ._execution import Execution, ToolError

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
    stop_reason: str | None


class _Question(TypedDict):
    call: dict[str, Any]
    decision: dict[str, Any]


class _State(AgentState[Any]):
    # Private, so that no input to the graph can supply a grant or an approval.
    agentcore: NotRequired[Annotated[_Saved, PrivateStateAttr]]
    agentcore_questions: NotRequired[Annotated[list[_Question], PrivateStateAttr]]
    agentcore_approved: NotRequired[Annotated[list[dict[str, Any]], PrivateStateAttr]]


def _from_hooks(text: str | None) -> list[BaseMessage]:
    return [HumanMessage(text, additional_kwargs={_FROM_HOOKS: True})] if text else []


def _prompts(state: _State) -> list[BaseMessage]:
    """The user's messages since the model last spoke."""
    prompts: list[BaseMessage] = []
    for message in reversed(state["messages"]):
        if isinstance(message, AIMessage | ToolMessage) or _FROM_HOOKS in message.additional_kwargs:
            break
        if isinstance(message, HumanMessage):
            prompts.insert(0, message)
    return prompts


def _has_history(state: _State) -> bool:
    return any(isinstance(message, AIMessage) for message in state["messages"])


def _answer(state: _State) -> str:
    return next((str(message.text) for message in reversed(state["messages"]) if isinstance(message, AIMessage)), "")


def _name(tool: BaseTool | dict[str, Any]) -> str | None:
    return tool.name if isinstance(tool, BaseTool) else tool.get("function", tool).get("name")


def _extend(request: ModelRequest[Any], bridge: Bridge, ours: Sequence[Tool]) -> ModelRequest[Any]:
    taken = {_name(tool) for tool in request.tools}
    added = [
        {
            "type": "function",
            "function": {"name": tool.name, "description": tool.description, "parameters": tool.schema},
        }
        for tool in ours
        if tool.name not in taken
    ]
    system = request.system_message
    if listing := bridge.instructions():
        system = system.model_copy(update={"content": _append(system, listing)}) if system else SystemMessage(listing)
    return request.override(tools=[*request.tools, *added], system_message=system)


def _calls(request: ModelRequest[Any], response: ModelResponse[Any]) -> list[Call]:
    """The calls of tools that were offered, which leaves out structured output."""
    offered = {_name(tool) for tool in request.tools}
    calls = [call for message in response.result if isinstance(message, AIMessage) for call in message.tool_calls]
    return [Call(call["name"], call["args"], call["id"]) for call in calls if call["name"] in offered]


def _block(part: Part) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    return {"type": "image", "base64": part.base64, "mime_type": part.media_type}


def _content(parts: list[Part]) -> Any:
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


class _ToolStep:
    """One call's way through `wrap_tool_call`."""

    def __init__(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any], ours: Sequence[Tool]):
        made = request.tool_call
        self.call = Call(made["name"], made["args"], made["id"])
        self.approved = self.call._asdict() in request.state.get("agentcore_approved", [])
        self.execution: Execution[Result] | None = None
        if request.tool is not None or all(tool.name != made["name"] for tool in ours):
            self.execution = Execution(
                lambda input: handler(request.override(tool_call={**made, "args": input})),
                self._describe,
                (GraphBubbleUp,),
            )

    def _describe(self, result: Result) -> object:
        message = _tool_message(result, self.call.id)
        if message and message.status == "error":
            raise ToolError(message.text)
        return message.content if message else None

    def result(self, reply: Reply, bridge: Bridge) -> Result:
        execution = self.execution
        if execution and execution.error:
            bridge.keep_context(reply.context)
            raise execution.error
        message = _tool_message(execution.value, self.call.id) if execution and execution.has_returned else None
        if not (execution and execution.has_returned) or (message is None and reply.content is not None):
            status = "error" if reply.error else "success"
            return ToolMessage(_content(reply.parts), name=self.call.tool, tool_call_id=self.call.id, status=status)
        if message is None:
            bridge.keep_context(reply.context)
            return execution.value
        content = _append(message, reply.context) if reply.content is None else _content(reply.parts)
        result: Result = _swap(execution.value, message.model_copy(update={"content": content}))
        return result


class Extensions(AgentMiddleware[_State, Any, Any]):
    """Gives an agent a workspace's hooks, rules, skills and MCP tools. List it last, so that it judges what will run.

    Calls that need a person are one interrupt, in the form of `HumanInTheLoopMiddleware`'s. With `pause=False` they go
    to the session's `approve` instead. Other keyword arguments are those of `Workspace.session`.
    """

    state_schema = _State

    def __init__(self, workspace: Workspace, *, show: Show | None = None, pause: bool = True, **session: Any) -> None:
        if shared := session.keys() & {"id", "state"}:
            raise Error("invalid_input", f"each thread has its own {min(shared)}, so it cannot be given here")
        self._open: Callable[[str | None], Bridge] = lambda state: Bridge(
            workspace.session(state=state, **session), show, pause
        )
        self._live: OrderedDict[str, tuple[_Saved, Bridge]] = OrderedDict()
        self._lock = threading.Lock()

    def _bridge(self, state: Any) -> Bridge:
        """The thread's session: the one in memory, unless another process or a rewind has changed the checkpoint."""
        saved: _Saved | None = state.get("agentcore")
        if saved is None:
            return self._open(None)
        with self._lock:
            known, bridge = self._live.get(saved["id"], (None, None))
            if bridge is None or known != saved:
                bridge = self._open(saved["session"])
                bridge.has_started, bridge.stop_reason = True, saved["stop_reason"]
                self._remember(saved, bridge)
            return bridge

    def _remember(self, saved: _Saved, bridge: Bridge) -> None:
        self._live[saved["id"]] = (saved, bridge)
        self._live.move_to_end(saved["id"])
        if len(self._live) > _LIVE_SESSIONS:
            self._live.popitem(last=False)

    def _save(self, bridge: Bridge, **update: Any) -> Update:
        saved = _Saved(id=bridge.session.id, session=bridge.session.save(), stop_reason=bridge.stop_reason)
        with self._lock:
            self._remember(saved, bridge)
        return {"agentcore": saved, **update}

    @hook_config(can_jump_to=["end"])
    def before_agent(self, state: _State, runtime: Runtime[Any]) -> Update:
        bridge, prompts = self._bridge(state), _prompts(state)
        if prompts:
            bridge.submit(text_of(prompt.text for prompt in prompts), _has_history(state))
        return self._opened(bridge, prompts)

    @hook_config(can_jump_to=["end"])
    async def abefore_agent(self, state: _State, runtime: Runtime[Any]) -> Update:
        bridge, prompts = self._bridge(state), _prompts(state)
        if prompts:
            await bridge.asubmit(text_of(prompt.text for prompt in prompts), _has_history(state))
        return self._opened(bridge, prompts)

    def _opened(self, bridge: Bridge, prompts: list[BaseMessage]) -> Update:
        context = _from_hooks(bridge.take_context())
        if bridge.stop_reason is None:
            return self._save(bridge, messages=context)
        dropped = [RemoveMessage(prompt.id) for prompt in prompts if prompt.id]
        return self._save(bridge, messages=[*dropped, *context], jump_to="end")

    @hook_config(can_jump_to=["end"])
    def before_model(self, state: _State, runtime: Runtime[Any]) -> Update:
        bridge = self._bridge(state)
        jump = None if bridge.stop_reason is None else "end"
        return self._save(bridge, messages=_from_hooks(bridge.take_context()), agentcore_approved=[], jump_to=jump)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        bridge = self._bridge(request.state)
        request = _extend(request, bridge, bridge.session.tools())
        response = handler(request)
        return self._decided(bridge, response, [(call, bridge.question(call)) for call in _calls(request, response)])

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ExtendedModelResponse[Any]:
        bridge = self._bridge(request.state)
        request = _extend(request, bridge, await bridge.session.atools())
        response = await handler(request)
        verdicts = [(call, await bridge.aquestion(call)) for call in _calls(request, response)]
        return self._decided(bridge, response, verdicts)

    def _decided(
        self, bridge: Bridge, response: ModelResponse[Any], verdicts: list[tuple[Call, Decision | None]]
    ) -> ExtendedModelResponse[Any]:
        questions = [
            _Question(call=call._asdict(), decision=json_of(decision))
            for call, decision in verdicts
            if decision is not None and bridge.stop_reason is None
        ]
        return ExtendedModelResponse(response, Command(update=self._save(bridge, agentcore_questions=questions)))

    def after_model(self, state: _State, runtime: Runtime[Any]) -> Update | None:
        if not (questions := state.get("agentcore_questions")):
            return None
        decisions = [question["decision"] for question in questions]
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
        for question, answer in zip(questions, interrupt(request)["decisions"], strict=True):
            call = question["call"]
            if answer["type"] == "approve":
                approved.append(call)
            else:
                reason = answer.get("message") or "The user did not approve this call."
                refusals.append(ToolMessage(reason, name=call["tool"], tool_call_id=call["id"], status="error"))
        return {"messages": refusals, "agentcore_approved": approved, "agentcore_questions": []}

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]) -> Result:
        bridge = self._bridge(request.state)
        step = _ToolStep(request, handler, [] if request.tool else bridge.session.tools())
        return step.result(bridge.call(step.call, step.execution, step.approved), bridge)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        bridge = self._bridge(request.state)
        step = _ToolStep(request, handler, [] if request.tool else await bridge.session.atools())
        return step.result(await bridge.acall(step.call, step.execution, step.approved), bridge)

    @hook_config(can_jump_to=["model"])
    def after_agent(self, state: _State, runtime: Runtime[Any]) -> Update:
        bridge = self._bridge(state)
        return self._ended(bridge, bridge.stop(_answer(state)))

    @hook_config(can_jump_to=["model"])
    async def aafter_agent(self, state: _State, runtime: Runtime[Any]) -> Update:
        bridge = self._bridge(state)
        return self._ended(bridge, await bridge.astop(_answer(state)))

    def _ended(self, bridge: Bridge, continuation: str | None) -> Update:
        return self._save(bridge, messages=_from_hooks(continuation), jump_to="model" if continuation else None)
