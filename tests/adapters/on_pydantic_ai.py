"""A host on pydantic-ai."""

import asyncio
import json

from pydantic_ai import Agent, DeferredToolRequests, ModelRetry, Tool
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import DeltaToolCall, FunctionModel
from pydantic_ai.usage import RequestUsage
from scenario import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS

from agentcore.adapters.pydantic_ai import Extensions


def scripted(world):
    def reply(messages, info):
        return world.reply([info.instructions, messages], [tool.name for tool in info.function_tools])

    def whole(messages, info):
        text, calls = reply(messages, info)
        parts = [ToolCallPart(call["tool"], call["input"], call["id"]) for call in calls]
        usage = RequestUsage(input_tokens=INPUT_TOKENS, cache_read_tokens=CACHED_TOKENS, output_tokens=OUTPUT_TOKENS)
        return ModelResponse([TextPart(text), *parts] if text else parts, usage=usage)

    async def streamed(messages, info):
        text, calls = reply(messages, info)
        if text:
            yield text
        for index, call in enumerate(calls):
            yield {index: DeltaToolCall(call["tool"], json.dumps(call["input"]), tool_call_id=call["id"])}

    return FunctionModel(whole, stream_function=streamed)


def build(world, *tools, pause=True, always_asks=False, **session):
    world.session = world.workspace.session(**session)

    def run_shell(cmd: str, timeout: int = 60) -> str:
        try:
            return world.run_shell(cmd)
        except OSError as error:
            raise ModelRetry(str(error)) from error

    return Agent(
        scripted(world),
        tools=[Tool(run_shell, requires_approval=always_asks), *tools],
        output_type=[str, DeferredToolRequests],
        capabilities=[Extensions(world.session, show=world.shown.append, pause=pause)],
    )


def converse(world, stream=False, **options):
    agent = build(world, **options)

    async def run(*prompt, **resume):
        if not stream:
            return await agent.run(*prompt, **resume)
        async with agent.run_stream_events(*prompt, **resume) as events:
            return [event async for event in events][-1].result

    async def turn(prompt, history):
        result = await run(prompt, message_history=history)
        while isinstance(requests := result.output, DeferredToolRequests):
            approvals = {id: world.ask(about["decision"]["input"]) for id, about in requests.metadata.items()}
            answers = requests.build_results(approvals=approvals)
            result = await run(message_history=result.all_messages(), deferred_tool_results=answers)
        return result

    result = None
    with world.session:
        for prompt in world.prompts:
            result = asyncio.run(turn(prompt, result and result.all_messages()))
    return result.output
