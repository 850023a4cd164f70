import os

import pytest
from scenario import World, create_project

# Set before any framework is imported.
os.environ |= {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "PYDANTIC_AI_NO_BANNER": "1",
}


@pytest.fixture
def world(tmp_path):
    create_project(tmp_path.resolve())
    world = World(tmp_path.resolve())
    with world.workspace:
        yield world
