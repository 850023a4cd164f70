"""The agent's own tools. tools.json says what rules and hooks call each of them, and its fields."""

import json
import subprocess
from pathlib import Path
from typing import Any

import agentcore

TOOLS = json.loads(Path(__file__).with_name("tools.json").read_text())
MAPPING: dict[str, Any] = {name: {"tool": tool["tool"], "fields": tool["fields"]} for name, tool in TOOLS.items()}
DEFINITIONS = [
    {
        "name": name,
        "description": tool["description"],
        "schema": {
            "type": "object",
            "properties": {field: {"type": "string"} for field in tool["fields"]},
            "required": list(tool["fields"]),
        },
    }
    for name, tool in TOOLS.items()
]


class Tools:
    def __init__(self, folder: Path, session: agentcore.Session) -> None:
        self.folder, self.session = folder, session

    def run_shell(self, input: dict[str, Any]) -> str:
        command = ["bash", "-c", f"exec 2>&1\n{self.session.env_script()}\n{input['cmd']}"]
        ran = subprocess.run(command, cwd=self.folder, input="", capture_output=True, errors="replace", timeout=120)
        if ran.returncode:
            raise RuntimeError(f"Exit code {ran.returncode}\n{ran.stdout}")
        return ran.stdout

    def read_file(self, input: dict[str, Any]) -> str:
        return self._path(input).read_text(encoding="utf-8")

    def write_file(self, input: dict[str, Any]) -> str:
        self._path(input).parent.mkdir(parents=True, exist_ok=True)
        self._path(input).write_text(input["content"], encoding="utf-8")
        return "Written."

    def edit_file(self, input: dict[str, Any]) -> str:
        text = self.read_file(input)
        if text.count(input["old"]) != 1:
            raise ValueError("The file must hold the old text exactly once.")
        return self.write_file({**input, "content": text.replace(input["old"], input["new"])})

    def _path(self, input: dict[str, Any]) -> Path:
        # The tool must open the very file that the rules judged, and they may take `~` for a home folder.
        if input["path"].startswith("~"):
            raise ValueError("Spell the path out, without ~.")
        return self.folder / str(input["path"])
