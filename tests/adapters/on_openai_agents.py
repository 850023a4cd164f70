"""A host on the OpenAI Agents SDK."""

import asyncio

from agents import Agent, RunState, function_tool
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

from agentcore.adapters.openai_agents import Extensions


def build(world, always_asks=False):
    def respond(request):
        step = world.reply([request.system_instructions, request.input], [tool.name for tool in request.tools])
        if isinstance(step, str):
            return [assistant_message(step)]
        return [function_call(call["tool"], call["input"], call_id=call["id"]) for call in step]

    @function_tool(needs_approval=always_asks, failure_error_function=lambda _, error: str(error))
    def run_shell(cmd: str, timeout: int = 60) -> str:
        return world.run_shell(cmd)

    model = ScriptedModel([ModelStep.respond(respond) for _ in world.script])
    return Agent("coder", instructions="Be brief.", model=model, tools=[run_shell])


def converse(world, stream=False, pause=True, always_asks=False, always_approve=False, agent=None, **session):
    extensions = Extensions(world.workspace.session(**session), show=world.shown.append, pause=pause)

    async def run(agent, input):
        if not stream:
            return await extensions.run(agent, input)
        streamed = extensions.run_streamed(agent, input)
        assert [event async for event in streamed.stream_events()]
        return streamed.result

    async def turn(agent):
        agent = await extensions.attach(agent)
        result = await run(agent, "Ship it.")
        while result.interruptions:
            state = await RunState.from_string(agent, result.to_state().to_string())
            for item in state.get_interruptions():
                if world.ask((await extensions.decision(item)).input):
                    state.approve(item, always_approve=always_approve)
                else:
                    state.reject(item)
            result = await run(agent, state)
        return result.final_output

    return asyncio.run(turn(agent or build(world, always_asks)))
