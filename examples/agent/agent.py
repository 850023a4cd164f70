"""A small coding agent. With no options, a scripted model works on a copy of the example workspace."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import agent_models
from agent_models import Json, Model
from agent_tools import DEFINITIONS, MAPPING, Tools

import agentcore


def read_line(question: str) -> str:
    try:
        return input(question).strip()
    except EOFError:
        return ""


def approve(decision: agentcore.Decision) -> bool:
    return read_line(f"Allow {decision.tool} {json.dumps(decision.input, separators=(',', ':'))}? [y/N] ") == "y"


def ask_for_trust(workspace: agentcore.Workspace) -> None:
    review = workspace.review()
    for entry in review.entries:
        print(f"  {entry.kind}: {json.dumps(entry.text)}")
    if review.entries and read_line("Let this folder run and grant these? [y/N] ") == "y":
        workspace.reload(approved=review.digest)


class Agent:
    def __init__(self, session: agentcore.Session, model: Model, folder: Path) -> None:
        self.session, self.model, self.tools = session, model, Tools(folder, session)
        self.messages: list[Json] = []
        # Blocks for the model's next message.
        self.pending: list[Json] = []

    def tell(self, *texts: str | None) -> None:
        self.pending += [{"type": "text", "text": text} for text in texts if text]

    def heed(self, result: agentcore.Outcome | agentcore.ToolResult | agentcore.Notice | agentcore.Invocation) -> None:
        for line in [*result.messages, *(f"{failure.hook}: {failure.message}" for failure in result.failures)]:
            print(f"! {line}")
        self.tell(*result.context)

    def fire(self, event: agentcore.EventName, **fields: str) -> agentcore.Outcome:
        outcome = self.session.emit(event, fields)
        self.heed(outcome)
        print(outcome.values.get("terminalSequence", ""), end="")
        if outcome.reason:
            print(f"! {outcome.reason}")
        return outcome

    def turn(self, prompt: str) -> None:
        submitted = self.fire("UserPromptSubmit", prompt=prompt)
        if submitted.blocked or submitted.stopped:
            return
        if prompt.startswith("/"):
            skill = self.session.invoke_skill(prompt)
            self.heed(skill)
            prompt = skill.text
        self.tell(prompt)
        while self.step():
            pass

    def step(self) -> bool:
        """One model call and its tools. Says whether the turn goes on."""
        for notice in self.session.notices():
            if notice.kind != "server":
                self.heed(notice)
        # Results must come before any text.
        self.add("user", sorted(self.pending, key=lambda block: block["type"] != "tool_result"))
        self.pending = []
        system = f"You are a coding agent in {self.tools.folder}. Skills:\n{self.session.skill_listing()}"
        blocks = self.model(system, self.messages, [*DEFINITIONS, *map(dict, self.session.tools())])
        self.add("assistant", blocks)
        if answer := "".join(block.get("text", "") for block in blocks):
            print(answer)

        if calls := [block for block in blocks if block["type"] == "tool_use"]:
            stopped = False
            for call in calls:
                if stopped:
                    self.answer(call, "A hook stopped the agent.", True)
                else:
                    stopped = self.call(call)
            return not stopped
        stop = self.fire("Stop", last_assistant_message=answer)
        if goes_on := stop.blocked and not stop.stopped:
            self.tell(stop.reason or "Go on.")
        return goes_on

    def call(self, call: Json) -> bool:
        """Says whether a hook stopped the agent."""
        run = getattr(self.tools, call["name"]) if call["name"] in MAPPING else None
        result = self.session.call_tool(call["name"], call["input"], run, id=call["id"])
        print(f"{call['name']}: {result.decision.behavior}")
        self.answer(call, "\n".join(block.get("text", f"[{block['type']}]") for block in result.content), result.error)
        self.heed(result)
        return result.stopped

    def answer(self, call: Json, text: str, is_error: bool) -> None:
        self.pending.append({"type": "tool_result", "tool_use_id": call["id"], "content": text, "is_error": is_error})

    def add(self, role: Any, content: list[Json]) -> None:
        if content:
            self.messages.append({"role": role, "content": content})
            self.session.record(role, content)


def converse(agent: Agent, prompt: str | None) -> None:
    start = agent.fire("SessionStart", source="startup")
    if start.stopped:
        return
    if first := start.values.get("initialUserMessage"):
        agent.turn(first)
    for line in [prompt] if prompt else iter(lambda: read_line("> "), ""):
        try:
            agent.turn(line)
        except agentcore.Error as error:
            print(f"! {error}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", help="without it, prompts are read until an empty line")
    parser.add_argument("--api", choices=["anthropic", "openai"])
    parser.add_argument("--model")
    parser.add_argument("--url", help="the API's base, such as http://localhost:8080/v1")
    parser.add_argument("--folder", type=Path, help="the project to work in")
    options = parser.parse_args()
    if options.api and not options.model:
        parser.error("--api needs --model")
    model = getattr(agent_models, options.api)(options.model, options.url) if options.api else agent_models.scripted()

    with tempfile.TemporaryDirectory() as scratch:
        if options.folder:
            folder = options.folder.resolve()
            workspace = agentcore.Workspace(folder, tools=MAPPING)
            ask_for_trust(workspace)
        else:
            folder = shutil.copytree(Path(__file__).parent.parent / "workspace", Path(scratch) / "project")
            workspace = agentcore.Workspace(folder, tools=MAPPING, trust="trusted", home=scratch, managed_dir=scratch)
        with workspace, workspace.session(approve=approve) as session:
            agent = Agent(session, model, folder)
            try:
                converse(agent, options.prompt)
            finally:
                agent.fire("SessionEnd", reason="other")


if __name__ == "__main__":
    main()
