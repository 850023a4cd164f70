"""The workspace and the scripted conversation that every framework is put through."""

import json
import shutil
from collections import Counter
from pathlib import Path

import agentcore

EXAMPLES = Path(__file__).parents[2] / "examples"
SCENARIO = json.loads(Path(__file__).with_name("scenario.json").read_text())
# What each scripted model reports for a reply. The cached tokens are among the input tokens.
INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 100, 30, 7


def shell(command):
    return {"tool": "run_shell", "input": {"cmd": command}}


def create_project(root):
    shutil.copytree(EXAMPLES / "workspace", root / "project")
    (root / "home").mkdir()
    (root / "managed").mkdir()


class World:
    """A host's surroundings: the workspace, a shell that runs nothing, a model's script and a person."""

    def __init__(self, root, settings=SCENARIO["settings"]):
        self.root = root
        self.workspace = agentcore.Workspace(
            root / "project",
            trust="trusted",
            home=root / "home",
            managed_dir=root / "managed",
            tools=SCENARIO["tools"],
            settings=settings,
        )
        self.script = list(SCENARIO["script"])
        self.prompts, self.approves = ["Ship it."], True
        self.ran, self.asked, self.shown, self.requests, self.offered = [], [], [], [], []

    def run_shell(self, cmd):
        self.ran.append(cmd)
        if "broken" in cmd:
            raise OSError("the disk is full")
        return f"ran {cmd}"

    def reply(self, request, tools):
        """The model's next reply, as its text and its calls with their ids."""
        self.requests.append(str(request))
        self.offered = list(tools)
        step = self.script.pop(0)
        parts = step if isinstance(step, list) else [step]
        calls = [part for part in parts if isinstance(part, dict)]
        text = "".join(part for part in parts if isinstance(part, str))
        return text, [{"id": f"call-{len(self.script)}-{index}", **call} for index, call in enumerate(calls)]

    def ask(self, input):
        self.asked.append(input)
        return self.approves

    def events(self):
        lines = (self.root / "project/hooks.jsonl").read_text().splitlines()
        return Counter(json.loads(line)["hook_event_name"] for line in lines if line)
