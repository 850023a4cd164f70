import asyncio
from typing import Annotated

from on_pydantic_ai import build
from pydantic import BaseModel, Field
from pydantic_ai import CallDeferred, ToolReturn

import agentcore


class Move(BaseModel):
    source: str
    target: str


def test_a_lone_model_parameter_is_judged_and_rewritten_by_its_fields(world):
    def move(request: Move) -> None:
        world.ran.append(request)

    world.script = [{"tool": "move", "input": {"source": "a", "target": "b"}}, "Done.", "Done."]
    world.workspace.on("PreToolUse", lambda event: agentcore.allow(input={**event["tool_input"], "target": "c"}))
    asyncio.run(build(world, move).run("Move it."))
    assert world.ran == [Move(source="a", target="c")]


def test_a_tool_that_defers_itself_has_not_failed(world):
    def later() -> None:
        raise CallDeferred

    world.script = [{"tool": "later", "input": {}}]
    result = asyncio.run(build(world, later, mode="bypassPermissions").run("Later."))
    assert [call.tool_name for call in result.output.calls] == ["later"]
    assert world.events() == {"SessionStart": 1, "UserPromptSubmit": 1, "PreToolUse": 1}


def test_run_stream_is_gated_and_says_that_it_cannot_go_on(world):
    async def stream():
        async with build(world).run_stream("Ship it.") as result:
            return await result.get_output()

    world.script = [*world.script[:2], "Done.", "The tests pass."]
    assert asyncio.run(stream()) == "Done."
    assert world.ran == ["git switch -c fix"]
    assert "Run the tests first." in world.shown[0]


def test_hooks_see_a_parameter_by_its_alias_and_all_that_is_returned(world):
    def read(path: Annotated[str, Field(alias="filePath")]) -> ToolReturn:
        return ToolReturn(path, content="hunter2")

    world.script, seen = [{"tool": "read", "input": {"filePath": "a"}}, "Done.", "Done."], []
    world.workspace.on("PostToolUse", lambda event: seen.extend([event["tool_input"], event["tool_response"]]))
    asyncio.run(build(world, read, mode="bypassPermissions").run("Read it."))
    assert seen == [{"filePath": "a"}, {"output": "a", "attached": "hunter2"}]


def test_structured_output_fires_stop(world):
    world.script = [{"tool": "final_result", "input": {"source": "a", "target": target}} for target in "bc"]
    result = asyncio.run(build(world).run("Move it.", output_type=Move))
    assert (result.output.target, world.events()["Stop"], world.events()["PreToolUse"]) == ("c", 2, 0)
