"""The Python snippets of docs/adapters.md, in the page's order."""

import functools
from types import SimpleNamespace

import on_langchain
import on_openai_agents
import on_pydantic_ai
import pytest
from langgraph.checkpoint.memory import InMemorySaver
from manual import run_python, snippets
from scenario import shell

import agentcore

SET_UP, PYDANTIC_AI, OPENAI_AGENTS, LANGCHAIN = (code for code, _ in snippets("docs/adapters.md", "python"))
SURROUNDINGS = {
    PYDANTIC_AI: lambda world: {"model": on_pydantic_ai.scripted(world)},
    OPENAI_AGENTS: lambda world: {"agent": on_openai_agents.build(world)},
    LANGCHAIN: lambda world: {
        "model": on_langchain.Scripted(world=world),
        "checkpointer": InMemorySaver(),
        "thread": on_langchain.THREAD,
    },
}


@pytest.mark.parametrize("code", SURROUNDINGS, ids=["pydantic-ai", "openai-agents", "langchain"])
def test_a_call_runs_once_it_is_approved(world, monkeypatch, code):
    def run_shell(cmd: str) -> str:
        """Runs a command."""
        return world.run_shell(cmd)

    monkeypatch.chdir(world.root / "project")
    world.script = [shell("make"), shell("cat .env"), "Done."]
    workspace = functools.partial(agentcore.Workspace, home=world.root / "home", managed_dir=world.root / "managed")
    names = {
        "agentcore": SimpleNamespace(Workspace=workspace),
        "run_shell": run_shell,
        "ask": lambda *call: world.ask(call),
    }
    run_python(SET_UP + code, names | SURROUNDINGS[code](world))["workspace"].close()
    assert (len(world.asked), world.ran, world.script) == (1, ["make"], [])
