"""The OpenAI Agents SDK has no middleware, so this copies an agent with gated tools, and loops around its runner."""

import copy
import inspect
import json
import weakref
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any, TypeAlias, TypeGuard, TypeVar

import agents
from agents import Agent, FunctionTool, Handoff, RunContextWrapper, RunResult, RunResultStreaming, RunState
from agents.agent_tool_state import get_agent_tool_state_scope, peek_agent_tool_run_result
from agents.items import ToolApprovalItem, TResponseInputItem
from agents.sandbox import SandboxAgent
from agents.tool import maybe_invoke_function_tool_failure_error_function, set_function_tool_failure_error_function
from agents.tool_context import ToolContext
from pydantic_core import to_jsonable_python

from .._error import Error
from .._session import Session
from .._types import Decision, Tool
from ._bridge import Bridge, Call, Reply, Show
from ._content import Part, has_image, text_of
from ._execution import Execution, ToolError

__all__ = ["Extensions", "Stream"]

T = TypeVar("T")
Context = TypeVar("Context")
Input: TypeAlias = str | list[TResponseInputItem] | RunState[Any]

_RUN_BY_THE_PROVIDER = (
    agents.CodeInterpreterTool,
    agents.FileSearchTool,
    agents.HostedMCPTool,
    agents.ImageGenerationTool,
    agents.ToolSearchTool,
    agents.WebSearchTool,
)
_RICH_OUTPUTS = (agents.ToolOutputText, agents.ToolOutputImage, agents.ToolOutputFileContent)


class _InnerPause(Exception):  # noqa: N818
    """An agent that is used as a tool waits for a person, which the SDK treats as that tool's return."""


def _call(tool: str, arguments: str | None, id: str | None) -> Call:
    input = json.loads(arguments or "{}")
    if not isinstance(input, dict):
        raise ValueError("they are not a JSON object")
    return Call(tool, input, id)


def _is_approved(context: ToolContext[Any], tool: FunctionTool) -> bool:
    """Whether a person approved this very call. `always_approve` covers any id, and so calls that nobody saw."""
    name, id = tool.qualified_name, context.tool_call_id
    return bool(context.is_tool_approved(name, id) and not context.is_tool_approved(name, f"not {id}"))


def _rich(part: Part) -> agents.ToolOutputText | agents.ToolOutputImage:
    if isinstance(part, str):
        return agents.ToolOutputText(text=part)
    return agents.ToolOutputImage(image_url=f"data:{part.media_type};base64,{part.base64}")


def _result(reply: Reply, original: object = None) -> object:
    if reply.content is not None:
        return [_rich(part) for part in reply.parts] if has_image(reply.parts) else text_of(reply.parts)
    if not reply.context:
        return original
    items = original if isinstance(original, list) else [original]
    if items and all(isinstance(item, _RICH_OUTPUTS) for item in items):
        return [*items, _rich(reply.context)]
    return text_of([str(original), reply.context])


def _execution(tool: FunctionTool, context: ToolContext[Any]) -> Execution[Any]:
    # The SDK turns a tool's exception into text, which would pass for success unless it is seen on the way.
    failures: list[Exception] = []

    async def note_failure(context: RunContextWrapper[Any], error: Exception) -> Any:
        failures.append(error)
        return await maybe_invoke_function_tool_failure_error_function(function_tool=tool, context=context, error=error)

    def describe(value: object) -> object:
        if failures:
            raise ToolError(str(failures[0]))
        return to_jsonable_python(value, bytes_mode="base64", inf_nan_mode="strings", serialize_unknown=True)

    watched = set_function_tool_failure_error_function(copy.copy(tool), note_failure)

    async def run(input: dict[str, Any]) -> object:
        value = await watched.on_invoke_tool(context, json.dumps(input))
        scope = get_agent_tool_state_scope(context)
        inner = context.tool_call and peek_agent_tool_run_result(context.tool_call, scope_id=scope)
        if getattr(inner, "interruptions", None):
            raise _InnerPause
        return value

    return Execution(run, describe, (_InnerPause,))


def _prompt(items: Sequence[Any]) -> str | None:
    """All that the user has said since the model or a tool last did."""
    latest = takewhile(lambda item: item.get("role") in ("user", "system", "developer"), reversed(items))
    contents = [item["content"] for item in latest if item["role"] == "user"][::-1]
    texts = [own if isinstance(own, str) else text_of(part.get("text") for part in own) for own in contents]
    return text_of(texts) if texts else None


def _user(text: str) -> TResponseInputItem:
    return {"role": "user", "content": text}


class Extensions:
    """Gives agents one session's hooks, rules, skills and MCP tools.

    A call that needs a person is an interruption. With `pause=False` it goes to the session's `approve` instead. A
    blocked prompt or a hook's stop raises `Stopped`.
    """

    def __init__(self, session: Session, *, show: Show | None = None, pause: bool = True) -> None:
        self._bridge = Bridge(session, show, pause)
        # By the id of an original or its copy. The original is held so that its id stays its own.
        self._attached: dict[int, tuple[Agent[Any], Agent[Any]]] = {}
        # The tools, handoffs and instructions made here, which a clone of an attached agent has too.
        self._gated: dict[int, object] = {}

    async def attach(self, agent: Agent[Context]) -> Agent[Context]:
        """A copy of the agent, and of all that it hands off to, behind the gate. A tool that cannot be gated raises."""
        tools = await self._bridge.session.atools()
        known = dict(self._attached)
        try:
            return self._attach(agent, tools, set())
        except BaseException:
            # No copy that was left half made may be found later.
            self._attached = known
            raise

    async def decision(self, interruption: ToolApprovalItem) -> Decision:
        """What to show the person. Its `input` is what will run, whereas the interruption has the model's own."""
        call = _call(interruption.name or "", interruption.arguments, interruption.call_id)
        return await self._bridge.session.aauthorize(call.tool, call.input, id=call.id)

    async def run(self, agent: Agent[Any], input: Input, **options: Any) -> RunResult:
        """`Runner.run` with the prompt and Stop hooks. After a Stop hook's block, the result is the last run's."""
        step: Input | None = await self._open(input)
        agent = await self.attach(agent)
        while step is not None:
            result = await agents.Runner.run(agent, step, **options)
            agent, step = result.last_agent, await self._continuation(result, options)
        return result

    def run_streamed(self, agent: Agent[Any], input: Input, **options: Any) -> "Stream":
        """The same for `Runner.run_streamed`. Nothing runs until the stream is read."""
        return Stream(self._stream(agent, input, options))

    async def _stream(
        self, agent: Agent[Any], input: Input, options: dict[str, Any]
    ) -> AsyncIterator[RunResultStreaming]:
        step: Input | None = await self._open(input)
        agent = await self.attach(agent)
        while step is not None:
            result = agents.Runner.run_streamed(agent, step, **options)
            yield result
            agent, step = result.last_agent, await self._continuation(result, options)

    async def _open(self, input: Input) -> Input:
        if isinstance(input, RunState):
            # The runner resumes the state's own agent, whichever it is given.
            if not self._is_attached(input._current_agent):
                raise Error("invalid_input", "the state's agent is not gated; restore it with the one from attach")
            await self.attach(input._current_agent)
            return input
        items = [_user(input)] if isinstance(input, str) else input
        if (prompt := _prompt(items)) is None:
            return items
        has_history = any(item.get("role") not in ("user", "system", "developer") for item in items)
        await self._bridge.asubmit(prompt, has_history)
        self._bridge.raise_if_stopped()
        context = self._bridge.take_context()
        return [*items, _user(context)] if context else items

    async def _continuation(self, result: RunResult | RunResultStreaming, options: dict[str, Any]) -> Input | None:
        if result.interruptions or not (continuation := await self._bridge.astop(str(result.final_output))):
            return None
        options.setdefault("context", result.context_wrapper.context)
        if options.get("previous_response_id") or options.get("auto_previous_response_id"):
            options["previous_response_id"] = result.last_response_id
        is_kept = any(options.get(name) is not None for name in ("session", "conversation_id", "previous_response_id"))
        return [*([] if is_kept else result.to_input_list()), _user(continuation)]

    def _is_attached(self, agent: object) -> TypeGuard[Agent[Any]]:
        return id(agent) in self._attached and self._attached[id(agent)][1] is agent

    def _keep(self, gated: T) -> T:
        self._gated[id(gated)] = gated
        return gated

    def _attach(self, agent: Agent[Any], ours: list[Tool], seen: set[int]) -> Agent[Any]:
        attached = self._attached[id(agent)][1] if id(agent) in self._attached else self._copy(agent, ours)
        # Each time, since the host may have added to the copy. Handoffs may lead back here.
        if id(attached) not in seen:
            seen.add(id(attached))
            if attached.mcp_servers:
                raise Error(
                    "invalid_input", f"{agent.name}: its mcp_servers cannot be gated; give them to the Workspace"
                )
            attached.tools = [self._gate(tool) for tool in attached.tools]
            attached.handoffs = [
                self._attach(target, ours, seen) if isinstance(target, Agent) else self._handoff(target, ours, seen)
                for target in attached.handoffs
            ]
        return attached

    def _copy(self, agent: Agent[Any], ours: list[Tool]) -> Agent[Any]:
        if isinstance(agent, SandboxAgent) or type(agent).get_all_tools is not Agent.get_all_tools:
            raise Error("invalid_input", f"{agent.name}: it adds tools as it runs, and those cannot be gated")

        async def instructions(context: RunContextWrapper[Any], _: Agent[Any]) -> str:
            # This is asked for before each model call, so it is also where a turn can end.
            self._bridge.raise_if_stopped()
            return text_of([await agent.get_system_prompt(context) or "", self._bridge.instructions()])

        taken = {tool.name for tool in agent.tools}
        attached = agent.clone(
            instructions=agent.instructions if id(agent.instructions) in self._gated else self._keep(instructions),
            tools=[*agent.tools, *(self._keep(self._offer(tool)) for tool in ours if tool.name not in taken)],
        )
        self._attached[id(agent)] = self._attached[id(attached)] = (agent, attached)
        return attached

    def _handoff(self, handoff: Handoff[Any, Any], ours: list[Tool], seen: set[int]) -> Handoff[Any, Any]:
        if id(handoff) in self._gated:
            return handoff

        async def invoke(context: RunContextWrapper[Any], arguments: str) -> Agent[Any]:
            return await self.attach(await handoff.on_invoke_handoff(context, arguments))

        gated = copy.copy(handoff)
        gated.on_invoke_handoff = invoke
        # A stored run finds its agent again through this reference, which must not lead to the ungated one.
        if handoff._agent_ref and isinstance(target := handoff._agent_ref(), Agent):
            gated._agent_ref = weakref.ref(self._attach(target, ours, seen))
        return self._keep(gated)

    def _gate(self, tool: agents.Tool) -> agents.Tool:
        if id(tool) in self._gated or isinstance(tool, _RUN_BY_THE_PROVIDER):
            return tool
        if not isinstance(tool, FunctionTool):
            raise Error("invalid_input", f"{tool.name}: a {type(tool).__name__} cannot be gated; use a function tool")
        if tool._agent_instance is not None and not self._is_attached(tool._agent_instance):
            raise Error("invalid_input", f"{tool.name}: its agent is not gated; attach that before calling as_tool")
        return self._keep(self._behind_gate(tool))

    def _offer(self, tool: Tool) -> FunctionTool:
        async def invoke(context: ToolContext[Any], arguments: str) -> object:
            return await self._invoke(offered, context, arguments, None)

        async def needs_approval(_: RunContextWrapper[Any], input: dict[str, Any], id: str) -> bool:
            return await self._bridge.aquestion(Call(tool.name, input, id)) is not None

        offered = FunctionTool(
            tool.name, tool.description, tool.schema, invoke, strict_json_schema=False, needs_approval=needs_approval
        )
        return offered

    def _behind_gate(self, tool: FunctionTool) -> FunctionTool:
        async def invoke(context: ToolContext[Any], arguments: str) -> object:
            return await self._invoke(tool, context, arguments, _execution(tool, context))

        async def needs_approval(context: RunContextWrapper[Any], input: dict[str, Any], id: str) -> bool:
            own: Any = tool.needs_approval(context, input, id) if callable(tool.needs_approval) else tool.needs_approval
            insist = bool(await own if inspect.isawaitable(own) else own)
            return await self._bridge.aquestion(Call(tool.name, input, id), insist) is not None

        return replace(tool, on_invoke_tool=invoke, needs_approval=needs_approval)

    async def _invoke(
        self, tool: FunctionTool, context: ToolContext[Any], arguments: str, execution: Execution[Any] | None
    ) -> object:
        try:
            call = _call(tool.name, arguments, context.tool_call_id)
        except ValueError as error:
            return f"The arguments cannot be read: {error}"
        try:
            reply = await self._bridge.acall(call, execution, _is_approved(context, tool))
        except _InnerPause:
            return None
        if execution and execution.error:
            self._bridge.keep_context(reply.context)
            raise execution.error
        return _result(reply, execution.value if execution and execution.has_returned else None)


class Stream:
    """The events of every run in a turn."""

    result: RunResultStreaming
    """The run under way, and at the end the last one."""

    def __init__(self, runs: AsyncIterator[RunResultStreaming]) -> None:
        self._runs = runs

    async def stream_events(self) -> AsyncIterator[agents.StreamEvent]:
        async for run in self._runs:
            self.result = run
            async for event in run.stream_events():
                yield event
