"""The scripted conversation of conversation/, with a host in every language but Rust, which has its own test."""

import json
import subprocess
import sys

import pytest
from built import ROOT, compile_c, compile_kotlin
from conversation.expected import SCRIPT, check_events, copy_project

HOSTS = ROOT / "tests/conversation/hosts"
COMMANDS = {
    "python": lambda: [sys.executable, HOSTS / "converse.py"],
    "asyncio": lambda: [sys.executable, HOSTS / "converse.py", "--async"],
    "node": lambda: ["node", HOSTS / "converse.mjs"],
    "c": lambda: [compile_c(HOSTS / "converse.c")],
    "cpp": lambda: [compile_c(HOSTS / "converse.cpp")],
    "kotlin": lambda: compile_kotlin(HOSTS / "converse.kt"),
}
NAMES = [pytest.param(name, marks=pytest.mark.full) if name in ("cpp", "kotlin") else name for name in COMMANDS]


@pytest.mark.parametrize("host", NAMES)
def test_every_language_gives_the_same_events(project, host):
    copy_project(project.options["cwd"])
    arguments = [json.dumps(project.options | {"trust": "trusted"}), json.dumps(SCRIPT)]
    subprocess.run([*COMMANDS[host](), *arguments], check=True, timeout=120)
    check_events(project.options["cwd"])
