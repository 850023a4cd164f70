"""A host on LangChain. As a program, it resumes the thread in a folder's database, approving what was asked."""

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import StructuredTool, ToolException
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command
from scenario import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, World

from agentcore.adapters.langchain import Extensions

THREAD = {"configurable": {"thread_id": "1"}}
PROMPT = {"messages": [("user", "Ship it.")]}


class Scripted(BaseChatModel):
    world: Any
    _llm_type = "scripted"

    def bind_tools(self, tools, **_):
        return self.bind(tools=[convert_to_openai_tool(tool)["function"]["name"] for tool in tools])

    def _generate(self, messages, stop=None, run_manager=None, tools=()):
        text, calls = self.world.reply(messages, tools)
        usage = {
            "input_tokens": INPUT_TOKENS,
            "output_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
            "input_token_details": {"cache_read": CACHED_TOKENS},
        }
        calls = [{"name": call["tool"], "args": call["input"], "id": call["id"]} for call in calls]
        message = AIMessage(text, tool_calls=calls, usage_metadata=usage)
        return ChatResult(generations=[ChatGeneration(message=message)])


def build(world, *tools, checkpointer=None, middleware=(), **options):
    world.extensions = Extensions(world.workspace, show=world.shown.append, **options)

    def run_shell(cmd: str, timeout: int = 60) -> str:
        """Runs a command."""
        try:
            return world.run_shell(cmd)
        except OSError as error:
            raise ToolException(error) from error

    return create_agent(
        Scripted(world=world),
        [StructuredTool.from_function(run_shell, handle_tool_error=True), *tools],
        system_prompt="Be brief.",
        middleware=[*middleware, world.extensions],
        checkpointer=checkpointer or InMemorySaver(),
    )


def answers(world, agent):
    """What resumes the thread, if it is paused."""
    for pause in agent.get_state(THREAD).interrupts:
        verdicts = [world.ask(action["args"]) for action in pause.value["action_requests"]]
        return Command(resume={"decisions": [{"type": "approve" if yes else "reject"} for yes in verdicts]})
    return None


def last_text(agent):
    return next((message.text for message in reversed(agent.get_state(THREAD).values["messages"])), None)


def converse(world, stream=False, is_async=False, **options):
    agent = build(world, **options)

    async def drain(input):
        return [chunk async for chunk in agent.astream(input, THREAD, stream_mode=["messages", "updates"])]

    def run(input):
        if is_async:
            assert asyncio.run(drain(input) if stream else agent.ainvoke(input, THREAD))
        elif stream:
            assert list(agent.stream(input, THREAD, stream_mode=["messages", "updates"]))
        else:
            agent.invoke(input, THREAD)

    for prompt in world.prompts:
        run({"messages": [("user", prompt)]})
        while resume := answers(world, agent):
            run(resume)
    state = agent.get_state(THREAD).values
    asyncio.run(world.extensions.aend(state)) if is_async else world.extensions.end(state)
    return last_text(agent)


if __name__ == "__main__":
    world = World(Path(sys.argv[1]))
    world.script = json.loads(sys.argv[2])
    with world.workspace, SqliteSaver.from_conn_string(str(world.root / "threads.db")) as database:
        agent = build(world, checkpointer=database)
        agent.invoke(answers(world, agent), THREAD)
        print(json.dumps({"ran": world.ran, "asked": world.asked, "answer": last_text(agent), "seen": world.requests}))
