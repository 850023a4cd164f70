"""The OpenAI Agents SDK has no middleware, so this copies an agent with gated tools, and loops around its runner."""

import copy
import inspect
import json
import weakref
from collections.abc import AsyncIterator
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, TypeAlias, TypeGuard, TypeVar

import agents
from agents import Agent, FunctionTool, Handoff, RunContextWrapper, RunResult, RunResultStreaming, RunState, ShellTool
from agents.agent_tool_state import get_agent_tool_state_scope, peek_agent_tool_run_result
from agents.items import ModelResponse, ToolApprovalItem, TResponseInputItem
from agents.sandbox import SandboxAgent
from agents.tool import maybe_invoke_function_tool_failure_error_function, set_function_tool_failure_error_function
from agents.tool_context import ToolContext
from pydantic_core import to_jsonable_python

from .._error import Error
from .._session import Session
from .._types import Decision, Tool, ToolResult
from . import _openai_items as items
from . import _openai_shell as shell
from ._content import additions, text_of
from ._execution import Execution, ToolError
from ._user import Display, Show, Stopped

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


class _InnerPause(Exception):  # noqa: N818
    """An agent that is used as a tool waits for a person, which the SDK treats as that tool's return."""


def _is_approved(context: RunContextWrapper[Any], tool: str, id: str) -> bool:
    """Whether a person approved this very call. `always_approve` covers any id, and so calls that nobody saw."""
    return bool(context.is_tool_approved(tool, id) and not context.is_tool_approved(tool, f"not {id}"))


def _is_hosted(tool: agents.Tool) -> bool:
    return isinstance(tool, _RUN_BY_THE_PROVIDER) or (isinstance(tool, ShellTool) and tool.executor is None)


async def _always_asks(tool: FunctionTool | ShellTool, *call: Any) -> bool:
    own: Any = tool.needs_approval(*call) if callable(tool.needs_approval) else tool.needs_approval
    return bool(await own if inspect.isawaitable(own) else own)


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


class _RunHooks(agents.RunHooks[Any]):
    """Shows the session each reply, and calls the host's own hooks. An agent that is used as a tool has other hooks."""

    def __init__(self, extensions: "Extensions", own: agents.RunHooks[Any] | None) -> None:
        self._extensions, self._own = extensions, own or agents.RunHooks()
        for name in dir(agents.RunHooks):
            if name.startswith("on_") and name not in vars(_RunHooks):
                setattr(self, name, getattr(self._own, name))

    # A state resumes with its own agent, whichever the runner is given, and only these hooks tell which that is.
    async def on_tool_start(self, context: RunContextWrapper[Any], agent: Agent[Any], tool: agents.Tool) -> None:
        self._extensions._require_attached(agent)
        await self._own.on_tool_start(context, agent, tool)

    async def on_llm_start(self, context: RunContextWrapper[Any], agent: Agent[Any], *request: Any) -> None:
        self._extensions._require_attached(agent)
        await self._own.on_llm_start(context, agent, *request)

    async def on_llm_end(self, context: RunContextWrapper[Any], agent: Agent[Any], response: ModelResponse) -> None:
        await self._extensions._observe(agent, response)
        await self._own.on_llm_end(context, agent, response)


class Extensions:
    """Gives agents one session's hooks, rules, skills and MCP tools.

    A call that needs a person is an interruption. With `pause=False` it goes to the session's `approve` instead. A
    blocked prompt or a hook's stop raises `Stopped`.
    """

    def __init__(self, session: Session, *, show: Show | None = None, pause: bool = True) -> None:
        self._session, self._display, self._pause = session, Display(show), pause
        self._system: str | None = None
        # Context for calls that raised, and so left no result to put it in.
        self._context: list[str] = []
        # By the id of an original or its copy. The original is held so that its id stays its own.
        self._attached: dict[int, tuple[Agent[Any], Agent[Any]]] = {}
        # The tools, handoffs and instructions made here, which a clone of an attached agent has too.
        self._gated: dict[int, object] = {}

    async def attach(self, agent: Agent[Context]) -> Agent[Context]:
        """A copy of the agent, and of all that it hands off to, behind the gate. A tool that cannot be gated raises."""
        tools = await self._session.atools()
        known = dict(self._attached)
        try:
            return self._attach(agent, tools, set())
        except BaseException:
            # No copy that was left half made may be found later.
            self._attached = known
            raise

    async def decision(self, interruption: ToolApprovalItem) -> Decision:
        """What to show the person. Its `input` is what will run, whereas the interruption has the model's own."""
        tool, input = items.call_of(interruption.raw_item)
        return await self._session.aauthorize(tool, input, id=interruption.call_id)

    async def run(self, agent: Agent[Any], input: Input, **options: Any) -> RunResult:
        """`Runner.run` with the prompt and Stop hooks. After a Stop hook's block, the result is the last run's."""
        step: Input | None = await self._open(input)
        agent = await self.attach(agent)
        while step is not None:
            result = await agents.Runner.run(agent, step, **self._with_hooks(options))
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
            result = agents.Runner.run_streamed(agent, step, **self._with_hooks(options))
            yield result
            agent, step = result.last_agent, await self._continuation(result, options)

    def _with_hooks(self, options: dict[str, Any]) -> dict[str, Any]:
        return {**options, "hooks": _RunHooks(self, options.get("hooks"))}

    async def _start(self, has_history: bool) -> str:
        self._system = self._display(await self._session.astart("resume" if has_history else None)).system
        return self._system

    async def _open(self, input: Input) -> Input:
        if isinstance(input, RunState):
            for interruption in input.get_interruptions():
                await self.attach(self._require_attached(interruption.agent))
            await self._start(has_history=True)
            return input
        said = [items.user([input])] if isinstance(input, str) else input
        await self._start(items.has_history(said))
        if (prompt := items.prompt(said)) is None:
            return said
        step = self._display(await self._session.aprompt(prompt))
        if step.status == "done":
            raise Stopped(step.messages[-1])
        added = additions(step, prompt)
        return [*said, items.user(added)] if added else said

    async def _instructions(self) -> list[str]:
        """The SDK asks for instructions before each request, and has no other place to add to one or to end a turn."""
        system = self._system or await self._start(has_history=False)
        outcome = self._display(await self._session.aproceed())
        if outcome.stopped:
            raise Stopped(outcome.reason)
        context, self._context = self._context, []
        return [system, *context, *outcome.context]

    async def _observe(self, agent: Agent[Any], response: ModelResponse) -> None:
        self._display(await self._session.aobserve_only(items.reply(agent, response)))

    async def _continuation(self, result: RunResult | RunResultStreaming, options: dict[str, Any]) -> Input | None:
        if result.interruptions:
            return None
        step = self._display(await self._session.astop(str(result.final_output)))
        if step.status == "done":
            return None
        options.setdefault("context", result.context_wrapper.context)
        if options.get("previous_response_id") or options.get("auto_previous_response_id"):
            options["previous_response_id"] = result.last_response_id
        is_kept = any(options.get(name) is not None for name in ("session", "conversation_id", "previous_response_id"))
        return [*([] if is_kept else result.to_input_list()), items.user(additions(step))]

    def _is_attached(self, agent: object) -> TypeGuard[Agent[Any]]:
        return id(agent) in self._attached and self._attached[id(agent)][1] is agent

    def _require_attached(self, agent: object) -> Agent[Any]:
        if not self._is_attached(agent):
            raise Error("invalid_input", "the state's agent is not gated; restore it with the one from attach")
        return agent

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
            return text_of([await agent.get_system_prompt(context) or "", *await self._instructions()])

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
        if id(tool) in self._gated or _is_hosted(tool):
            return tool
        if isinstance(tool, ShellTool):
            return self._keep(self._shell_behind_gate(tool))
        if not isinstance(tool, FunctionTool):
            raise Error("invalid_input", f"{tool.name}: a {type(tool).__name__} cannot be gated; use a function tool")
        # The SDK makes only the name of a tool's agent public, which a copy shares with its original.
        if tool._agent_instance is not None and not self._is_attached(tool._agent_instance):
            raise Error("invalid_input", f"{tool.name}: its agent is not gated; attach that before calling as_tool")
        return self._keep(self._behind_gate(tool))

    def _offer(self, tool: Tool) -> FunctionTool:
        async def invoke(context: ToolContext[Any], arguments: str) -> object:
            return await self._invoke(offered, context, arguments, None)

        async def needs_approval(_: RunContextWrapper[Any], input: dict[str, Any], id: str) -> bool:
            return await self._asks(tool.name, input, id, always=False)

        offered = FunctionTool(
            tool.name, tool.description, tool.schema, invoke, strict_json_schema=False, needs_approval=needs_approval
        )
        return offered

    def _behind_gate(self, tool: FunctionTool) -> FunctionTool:
        async def invoke(context: ToolContext[Any], arguments: str) -> object:
            return await self._invoke(tool, context, arguments, _execution(tool, context))

        async def needs_approval(context: RunContextWrapper[Any], input: dict[str, Any], id: str) -> bool:
            return await self._asks(tool.name, input, id, await _always_asks(tool, context, input, id))

        return replace(tool, on_invoke_tool=invoke, needs_approval=needs_approval)

    def _shell_behind_gate(self, tool: ShellTool) -> ShellTool:
        async def execute(request: agents.ShellCommandRequest) -> shell.Output:
            id, execution = request.data.call_id, shell.execution(tool, request)
            approved = _is_approved(request.ctx_wrapper, tool.name, id)
            result = await self._run(shell.TOOL, shell.input_of(request.data.action), id, execution, approved)
            return shell.output(result, execution)

        async def needs_approval(context: RunContextWrapper[Any], action: agents.ShellActionRequest, id: str) -> bool:
            always = await _always_asks(tool, context, action, id)
            return await self._asks(shell.TOOL, shell.input_of(action), id, always)

        return replace(tool, executor=execute, needs_approval=needs_approval)

    async def _asks(self, tool: str, input: dict[str, Any], id: str, always: bool) -> bool:
        question = self._session.aquestion_always if always else self._session.aquestion
        return (self._pause or always) and await question(tool, input, id=id) is not None

    async def _run(
        self, tool: str, input: dict[str, Any], id: str, execution: Execution[Any] | None, approved: bool
    ) -> ToolResult:
        """Runs one call. With no `execution`, the tool is the session's."""
        with execution.running() if execution else nullcontext():
            run = execution.arun if execution else None
            result = self._display(await self._session.arun_call(tool, input, run, id=id, approved=approved))
        if execution and execution.error:
            self._context += result.context
            raise execution.error
        return result

    async def _invoke(
        self, tool: FunctionTool, context: ToolContext[Any], arguments: str, execution: Execution[Any] | None
    ) -> object:
        id, input = context.tool_call_id, items.input_of(arguments)
        if not isinstance(input, dict):
            return "The arguments cannot be read, because they are not a JSON object."
        try:
            result = await self._run(tool.name, input, id, execution, _is_approved(context, tool.qualified_name, id))
        except _InnerPause:
            return None
        return items.output(result, execution)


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
