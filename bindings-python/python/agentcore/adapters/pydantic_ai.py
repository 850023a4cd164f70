"""A pydantic-ai capability: `Agent(model, capabilities=[Extensions(session)])`."""

from __future__ import annotations

from base64 import b64decode
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic_ai import AgentRunResult, ApprovalRequired, CallDeferred, DeferredToolRequests, RunContext, ToolDefinition
from pydantic_ai.capabilities import AbstractCapability, AgentNode, CapabilityOrdering, NodeResult
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import (
    BinaryContent,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturn,
    UserContent,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset
from pydantic_core import SchemaValidator, core_schema, to_json, to_jsonable_python
from pydantic_graph import End

from .._session import Session
from .._types import ToolResult
from ._content import Block, Part, additions, call_block, has_image, parts_of, prompt_of, text_block, text_of, usage_of
from ._execution import Execution
from ._user import Display, Show, Stopped, json_of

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


def _result(result: ToolResult, execution: Execution[Any]) -> ToolReturn[Any]:
    original = execution.value if execution.has_returned else None
    returned = original if isinstance(original, ToolReturn) else ToolReturn(original)
    if not execution.stands(result):
        parts = parts_of(result.content)
        value = [_content(part) for part in parts] if has_image(parts) else text_of(parts)
        return replace(returned, return_value=value, content=None)
    earlier = [returned.content] if isinstance(returned.content, str) else returned.content or []
    return replace(returned, content=[*earlier, *result.context]) if result.context else returned


def _reply(response: ModelResponse) -> dict[str, Any]:
    """Returns a response as the Messages API would give it."""
    blocks: list[Block] = []
    for part in response.parts:
        if isinstance(part, TextPart):
            blocks.append(text_block(part.content))
        elif isinstance(part, ToolCallPart):
            blocks.append(call_block(part.tool_call_id, part.tool_name, _json(part.args_as_dict())))
    used = response.usage
    usage = usage_of(used.input_tokens, used.output_tokens, used.cache_read_tokens, used.cache_write_tokens)
    return {"content": blocks, "model": response.model_name, "usage": usage}


def _prompt(ctx: RunContext[Any]) -> str | None:
    """The user's text, of which a UI may have put some at the end of the history. None when a paused run resumes."""
    prompts: list[str | Sequence[UserContent]] = [] if ctx.prompt is None else [ctx.prompt]
    for message in reversed(ctx.messages):
        if isinstance(message, ModelResponse) or any(hasattr(part, "tool_call_id") for part in message.parts):
            break
        prompts[:0] = [part.content for part in message.parts if isinstance(part, UserPromptPart)]
    parts = [part for prompt in prompts for part in ([prompt] if isinstance(prompt, str) else prompt)]
    return prompt_of(part for part in parts if isinstance(part, str)) if prompts else None


@dataclass
class _Gate(WrapperToolset[Any]):
    """A toolset, since that is the last place to see a call's arguments before the tool does."""

    session: Session
    display: Display
    pause: bool

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        tools = dict(await super().get_tools(ctx))
        for name, tool in tools.items():
            # The framework would ask before the hooks had their say, so the gate asks in its place.
            if tool.tool_def.kind == "unapproved":
                metadata = {**(tool.tool_def.metadata or {}), _ALWAYS_ASKS: True}
                tools[name] = replace(tool, tool_def=replace(tool.tool_def, kind="function", metadata=metadata))
        for ours in await self.session.atools():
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
        id, approved, always_asks = ctx.tool_call_id, ctx.tool_call_approved, _ALWAYS_ASKS in metadata
        if not approved and (self.pause or always_asks):
            question = self.session.aquestion_always if always_asks else self.session.aquestion
            if (decision := await question(name, input, id=id)) is not None:
                raise ApprovalRequired({"decision": json_of(decision)})

        async def run(allowed: dict[str, Any]) -> Any:
            arguments = tool_args if allowed == input else tool.args_validator.validate_python(allowed)
            return await self.wrapped.call_tool(name, arguments, ctx, tool)

        execution = Execution(run, _output, (ApprovalRequired, CallDeferred))
        with execution.running():
            own = None if _IS_OURS in metadata else execution.arun
            result = self.display(await self.session.arun_call(name, input, own, id=id, approved=approved))
        if execution.error:
            ctx.enqueue(*result.context)
            raise execution.error
        if result.error:
            raise ToolFailed(text_of(parts_of(result.content)))
        return _result(result, execution)


class Extensions(AbstractCapability[Any]):
    """Gives an agent one session's hooks, rules, skills and MCP tools.

    A call that needs a person is a deferred approval, with the decision in its metadata. With `pause=False` it goes to
    the session's `approve` instead. A blocked prompt or a hook's stop raises `Stopped`.
    """

    def __init__(self, session: Session, *, show: Show | None = None, pause: bool = True) -> None:
        self._session, self._display, self._pause = session, Display(show), pause
        self._system = ""
        self._unheard: str | None = None

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    def get_instructions(self) -> Callable[[], str]:
        return lambda: self._system

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _Gate(toolset, self._session, self._display, self._pause)

    async def before_run(self, ctx: RunContext[Any]) -> None:
        has_history = any(isinstance(message, ModelResponse) for message in ctx.messages)
        self._system = self._display(await self._session.astart("resume" if has_history else None)).system
        if (prompt := _prompt(ctx)) is not None:
            step = self._display(await self._session.aprompt(prompt))
            if step.status == "done":
                raise Stopped(step.messages[-1])
            ctx.enqueue(*map(_content, additions(step, prompt)))

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        outcome = self._display(await self._session.aproceed())
        if outcome.stopped:
            raise Stopped(outcome.reason)
        ctx.enqueue(*outcome.context)
        self._unheard = None
        return request_context

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        self._display(await self._session.aobserve_only(_reply(response)))
        return response

    async def after_node_run(
        self, ctx: RunContext[Any], *, node: AgentNode[Any], result: NodeResult[Any]
    ) -> NodeResult[Any]:
        if isinstance(result, End) and not isinstance(output := result.data.output, DeferredToolRequests):
            answer = output if isinstance(output, str) else to_json(_json(output)).decode()
            if feedback := text_of(additions(self._display(await self._session.astop(answer)))):
                ctx.enqueue(feedback)
                self._unheard = feedback
        return result

    async def after_run(self, ctx: RunContext[Any], *, result: AgentRunResult[Any]) -> AgentRunResult[Any]:
        # `run_stream` commits to the first answer that it streams.
        if self._unheard:
            self._display.show(f"A Stop hook asked for more, but this run cannot go on: {self._unheard}")
            self._unheard = None
        return result
