"""A host on pydantic-ai."""

import asyncio
import json

from pydantic_ai import Agent, DeferredToolRequests, ModelRetry, Tool
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from agentcore.adapters.pydantic_ai import Extensions


def scripted(world):
    def reply(messages, info):
        return world.reply([info.instructions, messages], [tool.name for tool in info.function_tools])

    def whole(messages, info):
        if isinstance(step := reply(messages, info), str):
            return ModelResponse([TextPart(step)])
        return ModelResponse([ToolCallPart(call["tool"], call["input"], call["id"]) for call in step])

    async def streamed(messages, info):
        if isinstance(step := reply(messages, info), str):
            yield step
            return
        for index, call in enumerate(step):
            yield {index: DeltaToolCall(call["tool"], json.dumps(call["input"]), tool_call_id=call["id"])}

    return FunctionModel(whole, stream_function=streamed)


def build(world, *tools, pause=True, always_asks=False, **session):
    def run_shell(cmd: str, timeout: int = 60) -> str:
        try:
            return world.run_shell(cmd)
        except OSError as error:
            raise ModelRetry(str(error)) from error

    return Agent(
        scripted(world),
        tools=[Tool(run_shell, requires_approval=always_asks), *tools],
        output_type=[str, DeferredToolRequests],
        capabilities=[Extensions(world.workspace.session(**session), show=world.shown.append, pause=pause)],
    )


def converse(world, stream=False, **options):
    agent = build(world, **options)

    async def run(*prompt, **resume):
        if not stream:
            return await agent.run(*prompt, **resume)
        async with agent.run_stream_events(*prompt, **resume) as events:
            return [event async for event in events][-1].result

    async def turn():
        result = await run("Ship it.")
        while isinstance(requests := result.output, DeferredToolRequests):
            approvals = {id: world.ask(about["decision"]["input"]) for id, about in requests.metadata.items()}
            answers = requests.build_results(approvals=approvals)
            result = await run(message_history=result.all_messages(), deferred_tool_results=answers)
        return result.output

    return asyncio.run(turn())
