"""A pydantic-ai capability: `Agent(model, capabilities=[Extensions(session)])`."""

from __future__ import annotations

from base64 import b64decode
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic_ai import AgentRunResult, ApprovalRequired, CallDeferred, DeferredToolRequests, RunContext, ToolDefinition
from pydantic_ai.capabilities import AbstractCapability, AgentNode, CapabilityOrdering, NodeResult
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import BinaryContent, ModelResponse, ToolReturn, UserContent, UserPromptPart
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset
from pydantic_core import SchemaValidator, core_schema, to_json, to_jsonable_python
from pydantic_graph import End

from .._session import Session
from ._bridge import Bridge, Call, Reply, Show, json_of
from ._content import Part, has_image, text_of
from ._execution import Execution

__all__ = ["Extensions"]

# Keys of a tool's metadata.
_IS_OURS = "agentcore.is_ours"
_ALWAYS_ASKS = "agentcore.always_asks"
_ANY_OBJECT = SchemaValidator(core_schema.dict_schema())


def _json(value: object) -> Any:
    return to_jsonable_python(value, bytes_mode="base64", inf_nan_mode="strings", serialize_unknown=True)


def _input(arguments: dict[str, Any], tool: ToolDefinition) -> dict[str, Any]:
    """The validated arguments in the shape of the tool's schema, which spreads a lone model parameter."""
    input: dict[str, Any] = _json(arguments)
    properties = tool.parameters_json_schema.get("properties", {})
    match list(input.items()):
        case [(name, dict(fields))] if name not in properties and fields and fields.keys() <= properties.keys():
            return fields
    # A parameter with an alias has that name in the schema, at the same place.
    if len(input) == len(properties):
        names = dict(zip(input, properties, strict=True))
        if all(own == name or (own not in properties and name not in input) for own, name in names.items()):
            return {names[own]: value for own, value in input.items()}
    return input


def _output(value: object) -> object:
    if isinstance(value, ToolReturn):
        value = {"output": value.return_value, "attached": value.content} if value.content else value.return_value
    return _json(value)


def _content(part: Part) -> UserContent:
    return part if isinstance(part, str) else BinaryContent(b64decode(part.base64), media_type=part.media_type)


def _result(reply: Reply, original: object) -> ToolReturn[Any]:
    result = original if isinstance(original, ToolReturn) else ToolReturn(original)
    if reply.content is not None:
        value = [_content(part) for part in reply.content] if has_image(reply.content) else text_of(reply.content)
        result = replace(result, return_value=value, content=None)
    if reply.context:
        earlier = [result.content] if isinstance(result.content, str) else result.content or []
        result = replace(result, content=[*earlier, reply.context])
    return result


def _prompt(ctx: RunContext[Any]) -> str | None:
    """The user's text, of which a UI may have put some at the end of the history. None when a paused run resumes."""
    prompts: list[str | Sequence[UserContent]] = [] if ctx.prompt is None else [ctx.prompt]
    for message in reversed(ctx.messages):
        if isinstance(message, ModelResponse) or any(hasattr(part, "tool_call_id") for part in message.parts):
            break
        prompts[:0] = [part.content for part in message.parts if isinstance(part, UserPromptPart)]
    parts = [part for prompt in prompts for part in ([prompt] if isinstance(prompt, str) else prompt)]
    return text_of(part for part in parts if isinstance(part, str)) if prompts else None


@dataclass
class _Gate(WrapperToolset[Any]):
    """A toolset, since that is the last place to see a call's arguments before the tool does."""

    bridge: Bridge

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        tools = dict(await super().get_tools(ctx))
        for name, tool in tools.items():
            # The framework would ask before the hooks had their say, so the gate asks in its place.
            if tool.tool_def.kind == "unapproved":
                metadata = {**(tool.tool_def.metadata or {}), _ALWAYS_ASKS: True}
                tools[name] = replace(tool, tool_def=replace(tool.tool_def, kind="function", metadata=metadata))
        for ours in await self.bridge.session.atools():
            definition = ToolDefinition(
                name=ours.name,
                description=ours.description,
                parameters_json_schema=ours.schema,
                metadata={_IS_OURS: True},
            )
            tool = ToolsetTool(toolset=self, tool_def=definition, max_retries=1, args_validator=_ANY_OBJECT)
            tools.setdefault(ours.name, tool)
        return tools

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> ToolReturn[Any]:
        metadata = tool.tool_def.metadata or {}
        input = tool_args if _IS_OURS in metadata else _input(tool_args, tool.tool_def)
        call = Call(name, input, ctx.tool_call_id)
        decision = None if ctx.tool_call_approved else await self.bridge.aquestion(call, _ALWAYS_ASKS in metadata)
        if decision is not None:
            raise ApprovalRequired({"decision": json_of(decision)})

        async def run(allowed: dict[str, Any]) -> Any:
            arguments = tool_args if allowed == input else tool.args_validator.validate_python(allowed)
            return await self.wrapped.call_tool(name, arguments, ctx, tool)

        execution = Execution(run, _output, (ApprovalRequired, CallDeferred))
        reply = await self.bridge.acall(call, None if _IS_OURS in metadata else execution, ctx.tool_call_approved)
        if execution.error:
            if reply.context:
                ctx.enqueue(reply.context)
            raise execution.error
        if reply.error:
            raise ToolFailed(text_of(reply.parts))
        return _result(reply, execution.value if execution.has_returned else None)


class Extensions(AbstractCapability[Any]):
    """Gives an agent one session's hooks, rules, skills and MCP tools.

    A call that needs a person is a deferred approval, with the decision in its metadata. With `pause=False` it goes to
    the session's `approve` instead. A blocked prompt or a hook's stop raises `Stopped`.
    """

    def __init__(self, session: Session, *, show: Show | None = None, pause: bool = True) -> None:
        self._bridge = Bridge(session, show, pause)
        self._unheard: str | None = None

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    def get_instructions(self) -> Callable[[], str]:
        return self._bridge.instructions

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _Gate(toolset, self._bridge)

    async def before_run(self, ctx: RunContext[Any]) -> None:
        if (prompt := _prompt(ctx)) is not None:
            await self._bridge.asubmit(prompt, any(isinstance(message, ModelResponse) for message in ctx.messages))
            self._bridge.raise_if_stopped()
            if context := self._bridge.take_context():
                ctx.enqueue(context)

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        self._bridge.raise_if_stopped()
        self._unheard = None
        return request_context

    async def after_node_run(
        self, ctx: RunContext[Any], *, node: AgentNode[Any], result: NodeResult[Any]
    ) -> NodeResult[Any]:
        if isinstance(result, End) and not isinstance(output := result.data.output, DeferredToolRequests):
            answer = output if isinstance(output, str) else to_json(_json(output)).decode()
            if continuation := await self._bridge.astop(answer):
                ctx.enqueue(continuation)
                self._unheard = continuation
        return result

    async def after_run(self, ctx: RunContext[Any], *, result: AgentRunResult[Any]) -> AgentRunResult[Any]:
        # `run_stream` commits to the first answer that it streams.
        if self._unheard:
            self._bridge.show(f"A Stop hook asked for more, but this run cannot go on: {self._unheard}")
            self._unheard = None
        return result
