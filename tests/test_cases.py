"""Every case of cases/, through `agentcore test`: in its own process, and with a host in every language."""

import shlex
import subprocess
import sys

import pytest
from built import CLI, ROOT

HOSTS = ROOT / "tests/hosts"
COMMANDS = {
    "cli": [sys.executable, "-S", HOSTS / "cli.py", CLI],
    "python": [sys.executable, HOSTS / "host.py"],
    "asyncio": [sys.executable, HOSTS / "host.py", "--async"],
    "node": ["node", HOSTS / "host.cjs"],
    "c": [sys.executable, "-S", HOSTS / "c/run"],
    "cpp": [sys.executable, "-S", HOSTS / "cpp/run"],
    "kotlin": [sys.executable, "-S", HOSTS / "kotlin/run"],
}
NAMES = [pytest.param(name, marks=pytest.mark.full) if name in ("cpp", "kotlin") else name for name in COMMANDS]
FILES = sorted(ROOT.glob("tests/cases/*.jsonl"))


@pytest.mark.parametrize("host", ["itself", *NAMES])
@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_cases(file, host):
    through = ["--host", shlex.join(map(str, COMMANDS[host]))] if host in COMMANDS else []
    done = subprocess.run([CLI, "test", file, *through], capture_output=True, text=True, timeout=1800)
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"{len(file.read_bytes().splitlines())} cases passed" in done.stdout
