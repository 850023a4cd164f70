"""A host on the OpenAI Agents SDK."""

import asyncio

from agents import Agent, RunState, Usage, function_tool
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from openai.types.responses import ResponseFunctionShellToolCall
from scenario import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS

from agentcore.adapters.openai_agents import Extensions


def item_of(call):
    if call["tool"] != "shell":
        return function_call(call["tool"], call["input"], call_id=call["id"])
    return ResponseFunctionShellToolCall(
        type="shell_call", id=call["id"], call_id=call["id"], action=call["input"], status="completed"
    )


def build(world, always_asks=False):
    def respond(request):
        text, calls = world.reply([request.system_instructions, request.input], [tool.name for tool in request.tools])
        said = [assistant_message(text, item_id=f"message-{len(world.script)}")] if text else []
        usage = Usage(requests=1, input_tokens=INPUT_TOKENS, output_tokens=OUTPUT_TOKENS)
        usage.input_tokens_details.cached_tokens = CACHED_TOKENS
        return ModelStep(output=[*said, *map(item_of, calls)], usage=usage)

    @function_tool(needs_approval=always_asks, failure_error_function=lambda _, error: str(error))
    def run_shell(cmd: str, timeout: int = 60) -> str:
        return world.run_shell(cmd)

    model = ScriptedModel([ModelStep.respond(respond) for _ in world.script])
    return Agent("coder", instructions="Be brief.", model=model, tools=[run_shell])


def converse(world, stream=False, pause=True, always_asks=False, always_approve=False, agent=None, **options):
    session = world.workspace.session(**options)
    extensions = Extensions(session, show=world.shown.append, pause=pause)

    async def run(agent, input):
        if not stream:
            return await extensions.run(agent, input)
        streamed = extensions.run_streamed(agent, input)
        assert [event async for event in streamed.stream_events()]
        return streamed.result

    async def turn(agent, input):
        agent = await extensions.attach(agent)
        result = await run(agent, input)
        while result.interruptions:
            state = await RunState.from_string(agent, result.to_state().to_string())
            for item in state.get_interruptions():
                if world.ask((await extensions.decision(item)).input):
                    state.approve(item, always_approve=always_approve)
                else:
                    state.reject(item)
            result = await run(agent, state)
        return result

    agent, history = agent or build(world, always_asks), []
    with session:
        for prompt in world.prompts:
            result = asyncio.run(turn(agent, [*history, {"role": "user", "content": prompt}]))
            history = result.to_input_list()
    return result.final_output
